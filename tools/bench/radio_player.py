"""Segue's radio through the Python API, as simulated listeners take a player."""

from segue import Radio
from segue_tools.emulator.listeners import SKIP_AFTER_SECONDS


class RadioPlayer:
    """Segue's radio, by `Song.index`."""

    def __init__(self, radio: Radio) -> None:
        self.radio = radio

    def next(self) -> int | None:
        return self.radio.next().index

    def feedback(self, song: int, kept: bool) -> None:
        played = self.radio.library.song_at(song)
        if kept:
            self.radio.feedback(played, played.duration, "finished")
        else:
            self.radio.feedback(played, min(SKIP_AFTER_SECONDS, played.duration / 3), "skipped")
