"""From a folder of files to a catalogue of songs with their features."""
