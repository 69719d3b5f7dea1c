"""What Segue raises. Every message is one line that says what went wrong and what to do."""


class SegueError(Exception):
    """Something that the user can mend; commands print the message and exit with status 1."""


class LibraryError(SegueError):
    """The `.segue/` folder is missing, damaged or not Segue's."""


class NewerFormatError(LibraryError):
    """A later Segue wrote this file, so it must be neither read nor replaced."""


class UnwritableError(LibraryError):
    """`.segue/` is read-only, or its disk is full."""


class SongNotFoundError(SegueError, LookupError):
    """No song in the library, or more than one, answers to this name."""


class AmbiguousNameError(SongNotFoundError):
    """Several songs, artists or albums answer to the name."""


class NothingToPlayError(SegueError):
    """Bans and filters leave no song."""


class UnusableAudioError(SegueError):
    """A file holds no music that can be analysed. The message is the reason, without the path."""
