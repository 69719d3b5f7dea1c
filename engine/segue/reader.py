"""Reading one export in `.segue/` through the kernel: its storage callbacks, its records and its errors.

This is the one place where the kernel's error codes become exceptions.
"""

import bisect
import contextlib
import functools
import itertools
import mmap
import os
import struct
import sys
import zlib
from array import array
from collections.abc import Iterator, Sequence
from io import FileIO
from typing import TYPE_CHECKING, Any

from segue import commit, layout
from segue._kernel import ffi, lib
from segue.diary import Diary
from segue.errors import (
    LibraryError,
    NewerFormatError,
    NothingToPlayError,
    SegueError,
    SongNotFoundError,
    UnwritableError,
)
from segue.layout import Head, SongsHeader
from segue.song import Song

if TYPE_CHECKING:
    from queue import SimpleQueue


_SHORTEST, _LONGEST = layout.NAMES.size, layout.ADDED_STRIDE
_NO_ID = bytes(8)
_BLOCK = 1024
_SIEVED = 16  # records that a search by words rules out at once


class Storage:
    """Opens files as the kernel asks for them, and counts the traffic that is not served from a mapping."""

    def __init__(self, directory: str) -> None:
        self.directory = directory
        self.handle = ffi.new_handle(self)
        self.failure: OSError | None = None  # behind the kernel's latest read or write error
        self.reads = self.bytes_read = self.bytes_written = 0
        self._files: dict[int, FileIO] = {}
        self._maps: list[tuple[mmap.mmap, Any, int]] = []  # each with its pointer and its guard
        self.diary: Diary | None = None
        self._writer: FileIO | None = None
        self._unsynced = False

    def path(self, file: int) -> str:
        return os.path.join(self.directory, ffi.string(lib.segue_file_name(file)).decode())

    def file(self, file: int) -> FileIO:
        if file not in self._files:
            self._files[file] = FileIO(self.path(file), opener=commit.open_shared)
        return self._files[file]

    def map(self, kernel: Any, file: int) -> mmap.mmap:
        mapping = mmap.mmap(self.file(file).fileno(), 0, access=mmap.ACCESS_READ)
        pointer = ffi.from_buffer(mapping)
        self._maps.append((mapping, pointer, lib.guard_mapping(pointer, len(mapping))))
        lib.segue_library_map(kernel, file, pointer, min(len(mapping), 0xFFFFFFFF))
        return mapping

    def is_cut_off(self) -> bool:
        """Tell whether a mapped file is shorter than it was, or was so when it was read."""
        return any(lib.guard_was_needed(guard) or mapping.size() < len(mapping) for mapping, _, guard in self._maps)

    def read(self, file: int, offset: int, buffer: Any) -> int:
        if file == lib.SEGUE_FILE_OWN_DIARY and self.diary:
            return self.diary.read(offset, buffer)
        source = self.file(file)
        source.seek(offset)
        size = source.readinto(buffer)
        self.reads += 1
        self.bytes_read += size
        return size

    def write(self, file: int, offset: int, data: Any) -> int:
        if file >= lib.SEGUE_FILE_DIARY:
            return self.diary.write(offset, data) if file == lib.SEGUE_FILE_OWN_DIARY and self.diary else 0
        if self._writer is None:
            self._writer = FileIO(self.path(file), "r+", opener=commit.open_shared)
        self._writer.seek(offset)
        size = self._writer.write(data)
        self.bytes_written += size
        return size

    def sync(self, wait: bool) -> None:
        if wait:
            self._unsynced = False
            if self._writer:
                commit.sync_file(self._writer.fileno())
            if self.diary:
                self.diary.sync()
        elif not self._unsynced:
            self._unsynced = True
            _flusher(os.getpid()).put(self)

    def close(self) -> None:
        try:
            if self._unsynced:
                self.sync(wait=True)
        finally:
            for mapping, pointer, guard in self._maps:
                lib.guard_release(guard)
                ffi.release(pointer)
                mapping.close()
            for file in filter(None, [*self._files.values(), self._writer, self.diary]):
                file.close()
            self._maps.clear()


class Export:
    def __init__(self, directory: str, *, mapped: bool = True) -> None:
        """Open the newest export in `directory`.

        Unless `mapped`, the kernel reads through its own small buffer, as it does in firmware.
        """
        self.directory = directory
        self.mapped = mapped
        self.kernel = ffi.new("segue_library *")
        self.storage = Storage(directory)
        self._lock: commit.WriteLock | None = None
        self._history_is_mapped = False
        self._offsets: Any = None
        self._upgraded: list[bytearray] = []
        try:
            self._open()
        except BaseException:
            self.close()
            raise

    def _open(self) -> None:
        if not os.path.isdir(self.directory):
            folder = os.path.dirname(self.directory)
            raise LibraryError(f"{folder} has no {layout.FOLDER} folder. Run `segue sync` on your music first.")
        self.head = self._open_kernel()
        self._slot = self.head.slot & 1
        self._songs_written = self._when_songs_were_written()
        file = lib.SEGUE_FILE_SONGS + self._slot
        try:
            songs: Any = self.storage.map(self.kernel, file) if self.mapped else _Unmapped(self.storage, file)
        except ValueError as error:  # emptied just now, by a copy over it
            raise self.damaged() from error
        header = layout.unpack_header(SongsHeader, songs[0 : layout.HEADER.size], self.directory)
        if header is None or header.lists_at > header.size:
            raise self.damaged()
        self.header, self._songs = header, songs
        self.version: int = layout.HEADER.unpack(songs[0 : layout.HEADER.size])[1]  # of the format
        self.groups, self.music = layout.unpack_about(songs[layout.HEADER.size : layout.CELLS_AT])
        self._offsets = _Words(songs, header.offsets_at)
        if self.mapped and sys.byteorder == "little":  # the same, with no Python call for each
            self._offsets = memoryview(songs)[header.offsets_at :][: 4 * header.songs + 4].cast("I")
        if self.mapped and self.head.added:
            self._map_if_whole(lib.SEGUE_FILE_ADDED)

    def _open_kernel(self) -> Head:
        while True:
            self.head_bytes = commit.head_bytes(self.directory)
            head = layout.live_header(Head, self.head_bytes, os.path.join(self.directory, "head"))
            status = lib.segue_library_open(self.kernel, lib.read_at, self.storage.handle)
            if commit.head_bytes(self.directory) == self.head_bytes:  # else a commit came between the two readings
                self.check(status)
                if head is None:
                    raise self.damaged()
                return head
            self.storage.close()
            self.storage = Storage(self.directory)

    def _map_if_whole(self, file: int) -> None:
        with contextlib.suppress(OSError, ValueError):  # missing or empty: the kernel's own read reports it
            self.storage.map(self.kernel, file + self._slot)

    def close(self) -> None:
        self.kernel.asleep = 1  # its mappings are about to go
        if isinstance(self._offsets, memoryview):
            self._offsets.release()
        if self._lock:
            self._lock.close()
        self.storage.close()

    def is_current(self) -> bool:
        return commit.head_bytes(self.directory) == self.head_bytes and not self.is_overwritten()

    def is_overwritten(self) -> bool:
        """Tell whether something, such as a copy of the music, has written over the files since they were opened."""
        return self.storage.is_cut_off() or self._songs_written != self._when_songs_were_written()

    def _when_songs_were_written(self) -> tuple[int, int]:
        status = os.fstat(self.storage.file(lib.SEGUE_FILE_SONGS + self._slot).fileno())
        return status.st_size, status.st_mtime_ns

    def check(self, status: int) -> int:
        if status >= 0:
            return status
        failure = self.storage.failure
        if status == lib.SEGUE_ERR_WRITE:
            raise self.unwritable(failure)
        if status == lib.SEGUE_ERR_READ and failure and not isinstance(failure, FileNotFoundError):
            raise LibraryError(f"Can't read {self.directory}: {failure.strerror}.")
        if status == lib.SEGUE_ERR_NEWER:
            raise NewerFormatError(f"{self.directory} was written by a later Segue. Upgrade Segue.")
        if status == lib.SEGUE_ERR_EMPTY:
            raise NothingToPlayError("Bans and filters leave no song to play. Widen the filters, or lift a ban.")
        if status == lib.SEGUE_ERR_NO_SONG:
            raise SongNotFoundError("The library has no song of that number.")
        if status in (lib.SEGUE_ERR_READ, lib.SEGUE_ERR_DAMAGED):
            raise self.damaged()
        raise SegueError(f"{self.directory}: {ffi.string(lib.segue_error_text(status)).decode()}.")

    def run(self, step: Any, subject: Any, limit: int | None = None) -> None:
        """Call one of the kernel's step functions until it is done, or `limit` times."""
        self.kernel.error = 0
        if limit is None:
            while step(subject):
                pass
        else:
            all(step(subject) for _ in range(limit))
        self.check(self.kernel.error)

    def damaged(self) -> LibraryError:
        return LibraryError(f"{self.directory} is cut off, damaged or not Segue's. Run `segue sync` to rebuild it.")

    def unwritable(self, error: OSError | None) -> UnwritableError:
        reason = error.strerror if error else "write failed"
        return UnwritableError(f"Can't write to {self.directory}: {reason}. Free it for writing, or listen as a guest.")

    def write_lock(self) -> commit.WriteLock:
        if self._lock is None:
            try:
                self._lock = commit.WriteLock(self.directory)
            except OSError as error:
                raise self.unwritable(error) from error
        return self._lock

    def load_history(self, time: float) -> None:
        """Load the history afresh, since another process may have added to it."""
        if self.mapped and not self._history_is_mapped:
            self._map_if_whole(lib.SEGUE_FILE_HISTORY)
            self._history_is_mapped = True
        self.check(lib.segue_history_open(self.kernel, lib.write_at, lib.sync_file))
        self.tell_time(time)

    def tell_time(self, time: float) -> None:
        """Set the history's clock, in seconds since 1970, or 0 for a player that has none."""
        lib.segue_library_fine_time(self.kernel, int(time), int(time % 1 * 1e6))

    def note(self, index: int, reaction: int) -> None:
        """Add a reaction to the loaded history, in memory."""
        self.check(lib.segue_history_add(self.kernel, index, reaction))

    def save_history(self) -> None:
        """Write the waiting events to the history. The caller holds the write lock, and loaded the history under it."""
        self.storage.diary = self.storage.diary or Diary(self.directory, self.path("history"))
        self.run(lib.segue_history_step, self.kernel)

    def record(self, index: int) -> bytes:
        if not 0 <= index < self.kernel.songs:
            self.check(lib.SEGUE_ERR_NO_SONG)
        return self.records((index,))[0]

    def records(self, indexes: Sequence[int]) -> list[bytes]:
        """Read the name records of these songs, whose numbers the caller has checked."""
        songs, offsets, exported = self._songs, self._offsets, self.header.songs
        records = [songs[offsets[i] : offsets[i + 1]] if i < exported else self._added(i - exported) for i in indexes]
        for record in records:
            if not _SHORTEST <= len(record) < _LONGEST:
                raise self.damaged()
        return records

    def each_record(self) -> Iterator[bytes]:
        """Yield every name record, reading a block at a time so that a small player need not hold them all."""
        return itertools.chain.from_iterable(map(self.records, self._blocks(_BLOCK)))

    def _blocks(self, size: int) -> Iterator[range]:
        every = range(self.kernel.songs)
        return (every[at : at + size] for at in every[::size])

    def each_song(self) -> Iterator[Song]:
        return map(Song, itertools.count(), self.each_record())

    def holding(self, words: Sequence[str]) -> Iterator[Song]:
        """Yield at least every song whose simplified names hold all of these simplified words. It is a quick sieve."""
        needles = sorted(map(str.encode, words), key=len, reverse=True)

        def holds(records: bytes) -> bool:
            return -1 not in map(records.lower().find, needles)

        for some in self._blocks(_SIEVED):
            has_added = some.stop > self.header.songs
            if has_added or holds(self._songs[self._offsets[some.start] : self._offsets[some.stop]]):
                yield from (Song(*pair) for pair in zip(some, self.records(some), strict=True) if holds(pair[1]))

    @functools.cached_property
    def energies(self) -> bytes:
        """Each song's energy, from 0 to 255."""
        if self.version < 2 or not self.mapped:
            return bytes([record[layout.ENERGY_AT] for record in self.each_record()])
        first = self.header.profiles_at + lib.SEGUE_PROFILE_ENERGY
        exported: bytes = self._songs[first : self.header.offsets_at : layout.PROFILE_BYTES]
        return exported + bytes([record[layout.ENERGY_AT] for record in self.records(self.added)])

    @property
    def added(self) -> range:
        """The numbers of the songs that were added on the player."""
        return range(self.header.songs, self.kernel.songs)

    @functools.cached_property
    def lists(self) -> dict[str, slice]:
        """Where each of the export's lists of songs lies. Format 1 has none."""
        try:
            return layout.unpack_lists(self._songs, self.header.lists_at) if self.version > 1 else {}
        except struct.error as error:
            raise self.damaged() from error

    @functools.cached_property
    def copy_count(self) -> int:
        """How many of the exported songs are copies of others."""
        place = self.lists.get(layout.COPIES, slice(0, 0))
        return int(place.stop - place.start) // 4

    def listed(self, name: str, first: int = 0, end: int = layout.MAX_SONGS) -> Sequence[int]:
        """Read one of those lists, or a part of it. A list that is not there is empty."""
        place = self.lists.get(name, slice(0, 0))
        data = self._songs[place.start + 4 * first : min(place.start + 4 * end, place.stop)]
        numbers = array("I", data[: len(data) // 4 * 4])
        if sys.byteorder == "big":
            numbers.byteswap()
        return numbers

    def mix_number(self, genre: str) -> int:
        """Find the number that profiles here have for a mix of genres such as "Rock;Pop", or else `UNLISTED_MIX`."""
        wanted, fitting = set(genre.split(";")), (1 << layout.UNLISTED_MIX) - 2  # a bit for each listed mix
        for number, name in enumerate(self.genres):
            at = self.header.genres_at + number * layout.GENRE.size
            mixes = int.from_bytes(layout.GENRE.unpack(self._songs[at : at + layout.GENRE.size])[1], "little")
            fitting &= mixes if name in wanted else ~mixes
        return fitting.bit_length() - 1 if fitting and wanted <= set(self.genres) else layout.UNLISTED_MIX

    @functools.cached_property
    def genres(self) -> list[str]:
        """The genres that the kernel can filter by, in the order of their numbers."""
        genre = ffi.new("segue_genre *")
        names = []
        for number in range(self.kernel.genres):
            self.check(lib.segue_genre_read(self.kernel, number, genre))
            names.append(ffi.string(genre.name).decode(errors="replace"))
        return names

    def prepare_for_filters(self) -> None:
        """Give the kernel a copy of a format 1 export's profiles, with energy, year and tempo filled in."""
        if self.version > 1 or self._upgraded:
            return
        songs = bytearray(self.binary("songs", self.head.songs_crc)[: self.header.offsets_at])
        added = bytearray(len(self.added) * layout.ADDED_STRIDE)
        for song in self.each_song():
            if song.index in self.added:
                data, at = added, (song.index - self.header.songs) * layout.ADDED_STRIDE
                self.storage.read(lib.SEGUE_FILE_ADDED + self._slot, at, memoryview(data)[at:][: layout.ADDED_STRIDE])
            else:
                data, at = songs, self.header.profiles_at + song.index * layout.PROFILE_BYTES
            data[at + lib.SEGUE_PROFILE_ENERGY] = round(song.energy * 255)
            data[at + lib.SEGUE_PROFILE_YEAR] = layout.trait_byte(lib.SEGUE_YEAR, song.year)
            data[at + lib.SEGUE_PROFILE_TEMPO] = layout.trait_byte(lib.SEGUE_TEMPO, layout.whole_tempo(song.tempo))
        self._upgraded = [songs, added]  # the kernel reads them in place
        for file, data in ((lib.SEGUE_FILE_SONGS, songs), (lib.SEGUE_FILE_ADDED, added)):
            lib.segue_library_map(self.kernel, file + self._slot, ffi.from_buffer(data), len(data))
        lib.segue_library_has_traits(self.kernel)

    def song(self, index: int) -> Song:
        record = self.record(index)
        if record.startswith(_NO_ID):  # zeros stand where a copy over the file has not reached yet
            raise self.damaged()
        return Song(index, record)

    def _added(self, number: int) -> bytes:
        record = bytearray(layout.ADDED_STRIDE)
        with contextlib.suppress(FileNotFoundError):
            self.storage.read(lib.SEGUE_FILE_ADDED + self._slot, number * layout.ADDED_STRIDE, record)
        return bytes(record[layout.PROFILE_BYTES : -4]) if layout.is_sealed(bytes(record)) else b""

    def index_of_path(self, path: str) -> int | None:
        """Find the song with exactly this path."""
        index = self.index_of_path_on_fat(path)
        return index if index is not None and os.fsencode(self.song(index).path) == os.fsencode(path) else None

    def index_of_path_on_fat(self, path: str) -> int | None:
        """Find the song with this path, or else with one that FAT would take for it, such as in another case."""
        index = ffi.new("uint32_t *")
        status = lib.segue_song_find(self.kernel, os.fsencode(path), index)
        return None if status == lib.SEGUE_ERR_NO_SONG or "\0" in path else self.check(status) + int(index[0])

    def index_of_id(self, song_id: int) -> int | None:
        def entry(place: int) -> tuple[int, ...]:
            at = self.header.ids_at + place * layout.ID_ENTRY.size
            return layout.ID_ENTRY.unpack(self._songs[at : at + layout.ID_ENTRY.size])

        place = bisect.bisect_left(range(self.header.songs), song_id, key=lambda place: entry(place)[0])
        if place < self.header.songs and entry(place)[0] == song_id:
            return entry(place)[1]
        return next((index for index in self.added if self.song(index).id == song_id), None)

    def index_of_song(self, song: Song) -> int | None:
        """Find a song that may have come from another export."""
        index = song.index
        if 0 <= index < self.header.songs:
            at = self._offsets[index]
            if song.has_id_of(self._songs[at : at + 8]):
                return index
        elif index in self.added and song.has_id_of(self.record(index)):
            return index
        return self.index_of_id(song.id)

    def profile(self, index: int) -> bytes:
        profile = ffi.new("uint8_t[]", layout.PROFILE_BYTES)
        self.check(lib.segue_song_profile(self.kernel, index, profile))
        return bytes(profile)

    def binary(self, kind: str, crc: int) -> bytes:
        """Read the whole of `songs`, `model` or `weights`, checked against the head."""
        with contextlib.suppress(FileNotFoundError), open(self.path(kind), "rb") as file:
            if zlib.crc32(data := file.read()) == crc:
                return data
        raise self.damaged()

    def path(self, kind: str) -> str:
        return os.path.join(self.directory, layout.slot_name(kind, self.head.slot))


class _Unmapped:
    """Slices of a file, read when asked for."""

    def __init__(self, storage: Storage, file: int) -> None:
        self._storage = storage
        self._file = file

    def __getitem__(self, span: slice) -> bytes:
        size = os.fstat(self._storage.file(self._file).fileno()).st_size if span.stop - span.start > _LONGEST else None
        buffer = bytearray(max(min(span.stop, size or span.stop) - span.start, 0))  # a damaged span may be huge
        return bytes(buffer[: self._storage.read(self._file, span.start, buffer)])


class _Words:
    """Little-endian words from an offset on."""

    def __init__(self, data: Any, start: int) -> None:
        self._data = data
        self._start = start

    def __getitem__(self, index: int) -> int:
        at = self._start + 4 * index
        return int.from_bytes(self._data[at : at + 4], "little")


@functools.cache
def _flusher(_process: int) -> "SimpleQueue[Storage]":
    """Start a thread that puts history records on the medium once the button press has been answered."""
    import contextlib
    import queue
    import threading
    import time

    waiting: SimpleQueue[Storage] = queue.SimpleQueue()

    def flush() -> None:
        while storage := waiting.get():
            time.sleep(0.002)  # lets the next song be picked first
            with contextlib.suppress(OSError, ValueError):  # closed meanwhile, or failing: the next write will say
                storage.sync(wait=True)

    threading.Thread(target=flush, name="segue history", daemon=True).start()
    return waiting


def _attempt(storage: Storage, action: Any, *arguments: Any) -> int:
    try:
        return action(*arguments) or 0
    except OSError as error:
        storage.failure = error
        return -1


def read_at(context: Any, file: int, offset: int, data: Any, size: int) -> int:
    storage = ffi.from_handle(context)
    return _attempt(storage, storage.read, file, offset, ffi.buffer(data, size))


def write_at(context: Any, file: int, offset: int, data: Any, size: int) -> int:
    storage = ffi.from_handle(context)
    return _attempt(storage, storage.write, file, offset, ffi.buffer(data, size))


def sync_file(context: Any, _file: int, wait: int) -> int:
    storage = ffi.from_handle(context)
    return _attempt(storage, storage.sync, bool(wait))


for _callback in (read_at, write_at, sync_file):
    ffi.def_extern(error=-1)(_callback)
