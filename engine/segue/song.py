"""A song in an open library."""

import os
from collections.abc import Callable, Iterable
from math import sqrt
from typing import NamedTuple

from segue.layout import (
    CHRISTMAS,
    COPY,
    FLAGS_AT,
    GENRE_IS_GUESS,
    NAMES,
    NAMES_TAIL,
    SEPARATOR,
    SPOKEN,
    STARS,
    TEXTS,
    decode_path,
)

_LEFT_OFF = bytes(TEXTS + NAMES_TAIL.size)  # the most zeros that a record may lack at its end


class Song:
    """A value that outlives its library. Two are equal when their ids are.

    It keeps the bytes of its record and decodes a field when asked, so that a list of matches costs little.
    """

    __slots__ = ("_record", "index")

    def __init__(self, index: int, record: bytes) -> None:
        self.index = index  # its place in the export that it came from
        self._record = record

    @property
    def id(self) -> int:
        """The same in every export, even when the file has moved."""
        return self._number(0)

    @property
    def path(self) -> str:
        """From the music folder, with forward slashes."""
        return decode_path(self._text(0))

    @property
    def title(self) -> str:
        return self._text(1).decode(errors="replace")

    @property
    def artist(self) -> str:
        return self._text(2).decode(errors="replace")

    @property
    def album(self) -> str:
        return self._text(3).decode(errors="replace")

    @property
    def genre(self) -> str:
        """Several are joined by ";"."""
        return self._text(4).decode(errors="replace")

    @property
    def genre_is_guess(self) -> bool:
        return bool(self._number(5) & GENRE_IS_GUESS)

    @property
    def duration(self) -> float:
        """In seconds."""
        return self._number(1) / 1000

    @property
    def year(self) -> int:
        """0 when unknown."""
        return self._number(2)

    @property
    def tempo(self) -> float:
        """Beats a minute; 0 when there is no clear beat."""
        return self._number(3) / 10

    @property
    def energy(self) -> float:
        """From 0, calm, to 1, lively."""
        return self._number(4) / 255

    @property
    def rating(self) -> int:
        """Stars in the file's tags; 0 when unrated."""
        return self._number(5) & STARS

    @property
    def christmas(self) -> bool:
        return bool(self._number(5) & CHRISTMAS)

    @property
    def artists(self) -> tuple[str, ...]:
        """Every credited name."""
        return self._several(6) or ((artist,) if (artist := self.artist) else ())

    @property
    def words(self) -> tuple[str, ...]:
        """Words that describe its sound, such as "acoustic"."""
        return self._several(7)

    @property
    def spoken(self) -> bool:
        """Whether it is a podcast or an audiobook."""
        return bool(self._record[FLAGS_AT] & SPOKEN)

    @property
    def recording(self) -> int:
        """An id that all the files of one performance share."""
        return self._in_tail(0) or self.id

    @property
    def is_copy(self) -> bool:
        """Whether its recording has a better file, which radios and mixes play in its place."""
        return bool(self._record[FLAGS_AT] & COPY)

    @property
    def original(self) -> int:
        """The `index` of its recording's best file: its own, unless it is a copy."""
        return number - 1 if self.is_copy and (number := self._in_tail(1)) else self.index

    @property
    def file(self) -> str:
        """The audio file to play. That is `path`, except for a track of a CUE sheet."""
        return decode_path(self._text(8) or self._text(0))

    @property
    def start(self) -> float:
        """Seconds into `file` at which it starts."""
        return self._in_tail(2) / 1000

    @property
    def end(self) -> float:
        """Seconds into `file` at which it ends; 0 for the file's end."""
        return self._in_tail(3) / 1000

    @property
    def name(self) -> str:
        """Artist and title, as a list shows them."""
        title = self.title or self.path
        return f"{self.artist} - {title}" if self.artist else title

    def has_id_of(self, record: bytes) -> bool:
        return self._record[:8] == record[:8]

    def _number(self, field: int) -> int:
        number: int = NAMES.unpack_from(self._record)[field]
        return number

    def _text(self, field: int) -> bytes:
        return (self._record[NAMES.size :] + _LEFT_OFF).split(b"\0", field + 1)[field]

    def _several(self, field: int) -> tuple[str, ...]:
        text = self._text(field).decode(errors="replace")
        return tuple(text.split(SEPARATOR)) if text else ()

    def _in_tail(self, field: int) -> int:
        number: int = NAMES_TAIL.unpack_from((self._record[NAMES.size :] + _LEFT_OFF).split(b"\0", TEXTS)[TEXTS])[field]
        return number

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Song) and self.has_id_of(other._record)

    def __hash__(self) -> int:
        return hash(self._record[:8])

    def __repr__(self) -> str:
        return f"Song({self.path!r})"


class Match(NamedTuple):
    song: Song
    distance: float  # 0 for the same sound; about 1 between a song and its usual neighbours in this library


def as_matches(found: Iterable[tuple[float, int, bytes]], read: Callable[[int], bytes], own: int) -> list[Match]:
    """Make matches, other than copies and the song `own`, each from its squared distance, index and record.

    An empty record must be `read`. Making the objects takes as long as the search, so this skips their constructors.
    """
    new_object, new_tuple, matches = object.__new__, tuple.__new__, []
    for squared, index, given in found:
        record = given or read(index)
        if index != own and not record[FLAGS_AT] & COPY:
            song = new_object(Song)
            song.index = index
            song._record = record
            matches.append(new_tuple(Match, (song, sqrt(squared))))
    return matches


SongName = Song | str | os.PathLike[str]  # a song, its path, or a few words of its artist and title
