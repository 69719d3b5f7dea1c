"""Carrying song ids and the history over from an earlier export, even a damaged one, into the next."""

import contextlib
import itertools
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from segue import commit, layout
from segue.exporting import HistoryFile
from segue.layout import NO_SONG, HistoryHeader, SongsHeader
from segue.song import Song


@dataclass(frozen=True)
class Remembered:
    """A history by song id. `entries` lacks the `events`, which can still be undone; `settled` includes them."""

    header: HistoryHeader
    ids: NDArray[np.uint64]  # by the old export's song numbers, then the songs that it no longer had; 0: none
    entries: NDArray[np.uint32]
    settled: NDArray[np.uint32]
    events: list[tuple[int, int, int]]  # what, tick, time


_NOTHING_YET = Remembered(
    HistoryHeader(0, 0, 0, 0, 1, 0, 0),  # the clock starts at 1, since 0 stands for "never played"
    np.zeros(0, np.uint64),
    np.zeros(0, np.uint32),
    np.zeros(0, np.uint32),
    [],
)


def known_ids(folder: Path) -> dict[str, int]:
    """Read each path's id. Where the newest export can't be read whole, the one before it fills in."""
    directory = folder / layout.FOLDER
    head = commit.read_head(str(directory))
    ids: dict[str, int] = {}
    for slot in slots_by_age(directory):
        data = _read(directory, "songs", slot)
        for song in _exported_songs(data, directory) + _added_songs(directory, slot):
            ids.setdefault(song.path, song.id)
        if head and zlib.crc32(data) == head.songs_crc:
            break
    # A song that has moved keeps its id only at its newer path.
    paths = {song_id: path for path, song_id in reversed(ids.items())}
    return {path: song_id for song_id, path in paths.items() if song_id}


def slots_by_age(directory: Path) -> list[int]:
    """List the live slot, then the other. With no head, the live one is that whose history has come furthest."""
    if head := commit.read_head(str(directory)):
        return [head.slot & 1, 1 - head.slot & 1]

    def progress(slot: int) -> tuple[int, int]:
        history = remembered(directory, slot)
        return (history.header.sequence + len(history.events), history.header.generation) if history else (-1, -1)

    return sorted((0, 1), key=progress, reverse=True)


def last_generation(directory: Path) -> int:
    """Find the highest generation in any file. Raises NewerFormatError if one is a later Segue's."""
    headers: list[layout.Head | SongsHeader | HistoryHeader | None] = [commit.read_head(str(directory))]
    for slot in (0, 1):
        songs, history = (directory / layout.slot_name(kind, slot) for kind in ("songs", "history"))
        headers.append(layout.unpack_header(SongsHeader, _read(directory, "songs", slot, layout.SECTOR), str(songs)))
        headers.append(
            layout.live_header(HistoryHeader, _read(directory, "history", slot, layout.LOG_AT), str(history))
        )
    return max((header.generation for header in headers if header), default=0)


def remembered(directory: Path, slot: int) -> Remembered | None:
    data = _read(directory, "history", slot)
    header = layout.live_header(HistoryHeader, data, str(directory / layout.slot_name("history", slot)))
    if header is None or header.songs > layout.MAX_SONGS:
        return None
    data = data.ljust(header.size, b"\0")  # what is left of a file that is cut off still counts
    ids = _ids(directory, slot, data, header)
    if ids is None:
        return None
    history = HistoryFile(data)
    table = np.frombuffer(data, "<u4", header.songs + layout.MAX_ADDED, history.table_at)
    orphans = np.frombuffer(data, "<u4", header.orphans, header.size - 4 * header.orphans)
    events = history.events
    songs = {what & NO_SONG for what, _, _ in events}
    settled = table.copy()
    for song in songs | set(np.flatnonzero(table).tolist() if NO_SONG in songs else ()):
        if song < len(table):
            settled[song] = history.settle(song, int(table[song]))
    return Remembered(header, ids, np.append(table, orphans), np.append(settled, orphans), events)


def _ids(directory: Path, slot: int, data: bytes, header: HistoryHeader) -> NDArray[np.uint64] | None:
    """Read the ids from the history's own list; if that is damaged, from the songs file of the same export."""
    listed = data[header.ids_at : header.size - 4 * header.orphans]
    if layout.is_sealed(listed):
        ids = np.frombuffer(listed[:-4], "<u8")
    else:
        songs_data = _read(directory, "songs", slot)
        songs = _exported_songs(songs_data, directory)
        songs_header = layout.unpack_header(SongsHeader, songs_data, str(directory))
        if not songs_header or songs_header.generation != header.generation or len(songs) != header.songs:
            return None
        ids = np.array([song.id for song in songs] + [0] * header.orphans, np.uint64)
    added = np.zeros(layout.MAX_ADDED, np.uint64)
    for song in _added_songs(directory, slot):
        added[song.index] = song.id
    return np.concatenate([ids[: header.songs], added, ids[header.songs :]])


def _exported_songs(data: bytes, directory: Path) -> list[Song]:
    header = layout.unpack_header(SongsHeader, data, str(directory / "songs"))
    if header is None or len(data) < header.genres_at:
        return []
    spans = itertools.pairwise(struct.unpack_from(f"<{header.songs + 1}I", data, header.offsets_at))
    whole = range(layout.NAMES.size + 1, layout.ADDED_STRIDE)
    return [
        Song(n, data[start:end]) for n, (start, end) in enumerate(spans) if end - start in whole and end <= len(data)
    ]


def _added_songs(directory: Path, slot: int) -> list[Song]:
    data = _read(directory, "added", slot, layout.MAX_ADDED * layout.ADDED_STRIDE)
    records = (data[at : at + layout.ADDED_STRIDE] for at in range(0, len(data), layout.ADDED_STRIDE))
    whole = ((n, record) for n, record in enumerate(records) if len(record) == layout.ADDED_STRIDE)
    return [Song(n, record[layout.PROFILE_BYTES : -4]) for n, record in whole if layout.is_sealed(record)]


def _read(directory: Path, kind: str, slot: int, size: int = -1) -> bytes:
    with (
        contextlib.suppress(FileNotFoundError, NotADirectoryError),
        (directory / layout.slot_name(kind, slot)).open("rb") as file,
    ):
        return file.read(size)
    return b""


def build_history(ids: NDArray[np.uint64], generation: int, old: Remembered | None) -> bytes:
    """Build the history file of a new export.

    Songs that have left the library are kept as orphans, so that their history is there if they come back.
    """
    old = old or _NOTHING_YET
    by_id = np.argsort(ids)
    moved_to = by_id[np.searchsorted(ids, old.ids, sorter=by_id) % len(ids)]
    stays = ids[moved_to] == old.ids
    orphaned = ~stays & (old.settled != 0) & (old.ids != 0)

    header = old.header._replace(generation=generation, songs=len(ids), orphans=int(orphaned.sum()))
    table = np.zeros(header.table_bytes // 4, "<u4")
    table[moved_to[stays]] = old.entries[stays]
    header = header._replace(table_crc=zlib.crc32(table.data))

    data = bytearray(layout.TABLES_AT)
    for at in (0, layout.HEADER_STRIDE):
        data[at : at + layout.HEADER.size] = layout.pack_header(header)
    for sequence, (what, tick, time) in enumerate(old.events, header.sequence + 1):
        song = what & NO_SONG
        if song != NO_SONG:
            what = what - song + int(moved_to[song]) if song < len(stays) and stays[song] else 0
        record = layout.seal(struct.pack("<4I", sequence & 0xFFFFFFFF, what, tick, time))
        at = layout.LOG_AT + sequence % layout.LOG_RECORDS * layout.SECTOR
        data[at : at + len(record)] = record
    data += table.tobytes() * 2
    data += layout.seal(np.append(ids, old.ids[orphaned]).astype("<u8").tobytes())
    data += old.settled[orphaned].astype("<u4").tobytes()
    return bytes(data)
