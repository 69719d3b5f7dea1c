"""What a library's songs are called: genres gathered into classes, other label sets, and guesses for the untagged."""
