"""The radio behind one queue: what it is told, and which songs it would have next."""

import contextlib

from segue.errors import NothingToPlayError, SongNotFoundError
from segue.history import Ending, Reaction
from segue.radio import Radio
from segue.song import Song

_MAX_ASIDE = 5000  # songs, of about 300 bytes each


class Station:
    def __init__(self, radio: Radio, *, seeded: bool) -> None:
        self.radio = radio
        self.seeded = seeded
        self._aside: set[Song] = set()
        self._dry = False

    def begin(self, song: Song, *, chosen: bool) -> None:
        """Note that a song has begun, `chosen` by the listener or not."""
        if self._dry or len(self._aside) > _MAX_ASIDE:
            self.bring_all_back()
        if chosen:
            self.radio.steer(song)
        self.radio.play(song)

    def end(self, song: Song, position: float, ending: Ending) -> Reaction:
        if ending == "unplayable":
            self.set_aside(song)
        with contextlib.suppress(SongNotFoundError):  # a sync has dropped it since it began
            return self.radio.feedback(song, position, ending)
        return "nothing"

    def plan(self, *, for_skip: bool) -> list[Song]:
        """Pick the next song and, unless the library has no other, a spare."""
        self._dry = True
        peek = self.radio.peek()
        self._dry = False
        first = peek.if_skipped if for_skip else peek.if_played
        self.radio.set_aside(first)
        try:
            return [first, self.radio.peek().if_played]
        except NothingToPlayError:
            return [first]
        finally:
            self.radio.bring_back(first)

    def set_aside(self, song: Song) -> None:
        """Leave it out for now. This is no opinion of the song, and nothing is written."""
        self.radio.set_aside(song)
        self._aside.add(song)

    def bring_all_back(self) -> None:
        while self._aside:
            self.radio.bring_back(self._aside.pop())
