"""An open library: the way in to everything on the player."""

import contextlib
import functools
import math
import os
import struct
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from segue import layout, playlists
from segue._kernel import ffi, lib
from segue.errors import SongNotFoundError
from segue.history import History
from segue.lookup import by_artist, on_album, search
from segue.open_export import OpenExport
from segue.radio import Radio
from segue.reader import Export
from segue.rules import MOODS, Mood, Rules, settled
from segue.song import Match, Song, SongName, as_matches
from segue.words import MOOD_WORDS

if TYPE_CHECKING:
    from segue.why import Reason


_USUAL_COUNT = 64  # matches that fit the buffer kept for them
_NAMED = struct.Struct("dQ256p")  # the kernel's segue_named


class Traffic(NamedTuple):
    """Running totals since this export was opened. Reads are counted only where they are not mapped."""

    compared: int
    reads: int
    bytes_read: int
    bytes_written: int


def open(folder: str | os.PathLike[str], *, mapped: bool = True) -> "Library":
    """Open the folder that holds `.segue/`. Unless `mapped`, it is read through a small buffer, as firmware does."""
    return Library(folder, mapped=mapped)


class Library(OpenExport):
    """A library's songs, radios, playlists and history. It follows each new export, and threads may share it.

    Wherever a song is asked for, give a `Song`, its path, or a few words of its artist and title.
    """

    def __init__(self, folder: str | os.PathLike[str], *, mapped: bool = True) -> None:
        super().__init__(folder, mapped=mapped)
        self._usual_room = _Room(_USUAL_COUNT)

    @property
    def history(self) -> History:
        return History(self)

    @property
    def traffic(self) -> Traffic:
        with self.lock:
            export = self.export()
            storage = export.storage
            return Traffic(export.kernel.compared, storage.reads, storage.bytes_read, storage.bytes_written)

    def search(self, words: str, count: int = 20) -> list[Song]:
        """Find the songs whose names hold these words, best first."""
        with self.lock:
            return search(self.export(), words, count)

    def similar(self, song: SongName, count: int = 10, *, exact: bool = False) -> list[Match]:
        """Find the nearest other recordings, best first, each by its best file. `exact` reads every cell.

        No playlist rules apply. Songs that are near to everything are ranked down, so the distances need not ascend.
        """
        with self.lock:
            export = self.export()
            seed = self.index_in(export, song)
            own, asked, header = seed, count, export.header
            if export.copy_count and count > 0:  # copies take places among the nearest, so ask for that many more
                own = export.song(seed).original
                asked = (count + 2) * header.songs // max(header.songs - export.copy_count, 1)
            while True:
                size, room = (asked, self._usual_room) if 0 <= asked <= _USUAL_COUNT else _room_for(asked, export)
                found = lib.segue_song_nearest_named(
                    export.kernel, seed, room.matches, size, exact, header.widest, room.named
                )
                named = room.named_bytes[: _NAMED.size * (found if found >= 0 else export.check(found))]
                matches = as_matches(_NAMED.iter_unpack(named), export.record, own)
                if export.head.added:
                    matches = _once_each(matches, export.song(seed))
                if len(matches) >= count or found < asked:
                    del matches[count:]
                    return matches
                asked *= 2

    def nearest(self, index: int, count: int = 10, *, exact: bool = False) -> list[tuple[int, int]]:
        """Find the nearest files, copies included: from a `Song.index` to others, each with its squared distance."""
        with self.lock:
            export = self.export()
            count, room = (count, self._usual_room) if 0 <= count <= _USUAL_COUNT else _room_for(count, export)
            index = index if 0 <= index < layout.MAX_SONGS + layout.MAX_ADDED else lib.SEGUE_NO_SONG
            found = export.check(
                lib.segue_song_nearest_quickly(export.kernel, index, room.matches, count, exact, export.header.widest)
            )
            words = iter(ffi.unpack(room.match_words, 2 * found))
            return list(zip(words, words))  # noqa: B905

    def why(self, song: SongName, near: Sequence[SongName]) -> "Reason":
        """Say which of `near` the song is most like, and in what."""
        from segue import why

        return why.explain(self, self.find(song), [self.find(other) for other in near])

    def radio(
        self,
        seed: SongName | Sequence[SongName] | None = None,
        *,
        mood: Mood | None = None,
        rules: Rules | None = None,
        remember: bool = True,
    ) -> Radio:
        """Start a radio that follows on from a song, several songs, a mood or nothing at all.

        Unless it may `remember`, it is a guest, which reads and writes no history.
        """
        return Radio(self, self.seeds(seed), mood=mood, rules=settled(self, rules), remember=remember)

    def playlist(
        self,
        seed: SongName | Sequence[SongName] | None = None,
        count: int | None = None,
        *,
        minutes: float | None = None,
        mood: Mood | None = None,
        rules: Rules | None = None,
        remember: bool = True,
    ) -> list[Song]:
        """Make a mix that opens with the seed, shaped by the skip history: 25 songs, unless told otherwise.

        It comes out short rather than repeat a song.
        """
        length = playlists.Length.of(count, minutes)
        return playlists.mix(self, self.seeds(seed), length, mood=mood, rules=settled(self, rules), remember=remember)

    def journey(
        self,
        start: SongName,
        end: SongName,
        count: int | None = None,
        *,
        minutes: float | None = None,
        rules: Rules | None = None,
        remember: bool = True,
    ) -> list[Song]:
        """Make a smooth way from one song to another. Either end may be a mood instead."""
        first, last = self.song_or_mood(start), self.song_or_mood(end)
        length = playlists.Length.of(count, minutes)
        return playlists.journey(self, first, last, length, rules=settled(self, rules), remember=remember)

    def song_or_mood(self, name: SongName) -> Song | Mood:
        """Read an end of a journey. In a library with no words, "party" can only be a song."""
        with self.lock:
            if name in MOOD_WORDS and not any(each.startswith(layout.WITH_WORD) for each in self.export().lists):
                with contextlib.suppress(SongNotFoundError):
                    return self.find(name)
        return MOODS[MOODS.index(name)] if name in MOODS else self.find(name)

    def shuffle(
        self,
        count: int | None = None,
        *,
        minutes: float | None = None,
        mood: Mood | None = None,
        rules: Rules | None = None,
        remember: bool = True,
    ) -> list[Song]:
        """Shuffle the songs that the rules allow into short runs that sound alike, with artists kept apart."""
        length = playlists.Length.of(count, minutes, default=math.inf)
        return playlists.shuffle(self, length, mood=mood, rules=settled(self, rules), remember=remember)

    def seeds(self, seed: SongName | Sequence[SongName] | None) -> list[Song]:
        if seed is None:
            return []
        names = [seed] if isinstance(seed, Song | str | os.PathLike) else seed
        return list(dict.fromkeys(map(self.find, names)))

    def by_artist(self, artist: str) -> list[Song]:
        """List the songs that credit an artist, as seeds."""
        return by_artist(self.songs(), artist)

    def on_album(self, album: str, artist: str = "") -> list[Song]:
        """List an album's songs, as seeds. If several albums have the name, `artist` or more words must choose."""
        with self.lock:
            return on_album(self.export(), album, artist)

    def add(self, path: str | os.PathLike[str]) -> Song:
        """Profile a new file in the music folder with the exported model. This needs numpy and the decoders."""
        from segue import adding

        return adding.add(self, os.fspath(path))

    def model_bytes(self) -> bytes:
        with self.lock:
            export = self.export()
            return export.binary("model", export.head.model_crc)

    def weights_bytes(self) -> bytes:
        with self.lock:
            export = self.export()
            return export.binary("weights", export.head.weights_crc)


def _once_each(matches: list[Match], seed: Song) -> list[Match]:
    """Keep one match of each recording but the seed's. A file that was moved and added is there twice, and no copy."""
    first: dict[int, Match] = {}
    for match in matches:
        first.setdefault(match.song.recording, match)
    first.pop(seed.recording, None)
    return list(first.values())


class _Room:
    """Memory for the kernel's matches, which is read back as plain words or bytes."""

    def __init__(self, count: int) -> None:
        self.match_words = ffi.new("uint32_t[]", 2 * count)
        self.matches = ffi.cast("segue_match *", self.match_words)
        self._count = count

    @functools.cached_property
    def named(self) -> Any:
        return ffi.new("segue_named[]", self._count)

    @functools.cached_property
    def named_bytes(self) -> memoryview:
        return memoryview(ffi.buffer(self.named))


def _room_for(count: int, export: Export) -> tuple[int, _Room]:
    """Check an unusual count of matches, and return as many as there can be, with memory for them."""
    if count < 0:
        raise ValueError(f"count must not be negative, not {count}")
    count = min(count, export.kernel.songs)
    return count, _Room(count)
