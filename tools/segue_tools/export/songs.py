"""The `songs` file: cells, profiles, indexes and names.

Songs are stored by neighbourhood, so that a seed need read only the cells near it. The kernel itself measures how far
a search must reach, and each song's hub term.
"""

import os
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segue import layout
from segue._kernel import ffi, lib
from segue.details import Details
from segue.layout import MAX_CELL_SONGS, NEIGHBOURS, PROFILE_BYTES, SOUND_BYTES, Head, SongsHeader
from segue.reader import Storage
from segue_tools.clusters import cluster_means, k_means, nearest_centre

Sounds = NDArray[np.int8]
Floats = NDArray[np.float32]
Rows = NDArray[np.intp]

_CELLS_PER_ROOT = 2.8  # 400 cells for 20,000 songs
_SAMPLE_PER_CELL = 50


_MAX_RUNS = 192  # the kernel reads so many cells and no more, so a longer reach would find nothing new
_RECALL = 0.97
_RECALL_SEEDS = 200
_REACH_GROWTH = 1.2


# On a pocket player a seed may read 320 KiB: this many profiles, and the cells of a library of this size.
POCKET_REACH = 3000
POCKET_SONGS = 20_000

_MAX_HUB = 0xFFFF


@dataclass(frozen=True)
class Cells:
    order: Rows  # the songs, cell by cell
    centres: Sounds
    sizes: Rows


def no_cells(sound: Sounds) -> Cells:
    return Cells(np.arange(len(sound)), sound[:0], np.zeros(0, np.intp))


def make_cells(sound: Sounds) -> Cells:
    """Part the songs into k-means cells, with neighbouring cells side by side so that reads are few and long."""
    random = np.random.default_rng(0)
    count = min(len(sound), round(_CELLS_PER_ROOT * len(sound) ** 0.5))
    centres = k_means(sound[random.permutation(len(sound))[: count * _SAMPLE_PER_CELL]], count)
    centres = centres[_tour(centres)]
    cell = nearest_centre(sound, centres)
    sizes = np.bincount(cell)
    sizes = sizes[sizes > 0]
    # A cell too big for the kernel's count becomes several with one centre.
    pieces = -(-sizes // MAX_CELL_SONGS)
    piece_sizes = np.full(pieces.sum(), MAX_CELL_SONGS)
    piece_sizes[pieces.cumsum() - 1] = sizes - (pieces - 1) * MAX_CELL_SONGS
    centre_bytes = np.rint(cluster_means(sound, cell)).astype(np.int8)
    return Cells(np.argsort(cell, kind="stable"), np.repeat(centre_bytes, pieces, axis=0), piece_sizes)


def _tour(centres: Floats) -> Rows:
    """Order centres so that near ones stay together: halve along the widest direction, and join the near ends."""
    if len(centres) < 3:
        return np.arange(len(centres))
    centred = centres - centres.mean(axis=0)
    along = np.argsort(centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1], kind="stable")
    first, second = (half[_tour(centres[half])] for half in np.array_split(along, 2))
    joins = [(a, b) for a in (first, first[::-1]) for b in (second, second[::-1])]
    return np.concatenate(min(joins, key=lambda join: float(((centres[join[0][-1]] - centres[join[1][0]]) ** 2).sum())))


class Draft(Storage):
    """Cells and profiles in memory, open in the kernel."""

    def __init__(self, cells: NDArray[np.uint8], profiles: NDArray[np.uint8], reach: int) -> None:
        super().__init__("")
        header = SongsHeader(0, len(profiles), len(cells), reach, 1, layout.CELLS_AT, 0)
        songs = b"".join([layout.pack_header(header).ljust(layout.CELLS_AT, b"\0"), cells.tobytes(), profiles.data])
        self._data = {lib.SEGUE_FILE_HEAD: layout.pack_header(Head(0, 0, 0, 0, 0, 0, 0)), lib.SEGUE_FILE_SONGS: songs}
        self.kernel = ffi.new("segue_library *")
        lib.segue_library_open(self.kernel, lib.read_at, self.handle)
        lib.segue_library_map(self.kernel, lib.SEGUE_FILE_SONGS, ffi.from_buffer(songs), len(songs))

    def read(self, file: int, offset: int, buffer: Any) -> int:
        data = self._data[file][offset : offset + len(buffer)]
        buffer[: len(data)] = data
        return len(data)

    def nearest(self, songs: NDArray[np.intp], *, exact: bool = False) -> NDArray[np.uint32]:
        """Find, by song and rank, each neighbour and its squared distance."""
        count = min(NEIGHBOURS, self.kernel.songs - 1)
        found = np.zeros((len(songs), count, 2), np.uint32)
        matches = ffi.from_buffer("segue_match[]", found)
        for row, song in enumerate(songs.tolist()):
            lib.segue_song_nearest(self.kernel, song, matches + row * count, count, exact)
        return found

    def spreads(self) -> NDArray[np.float64]:
        """Measure each song's mean squared distance to its nearest."""
        distances = self.nearest(np.arange(self.kernel.songs))[:, :, 1]
        spreads: NDArray[np.float64] = distances.sum(axis=1, dtype=np.float64) / max(distances.shape[1], 1)
        return spreads

    def widen_reach(self) -> int:
        """Find the least reach, from the present one up, that finds nearly all of the true top ten."""
        seeds = np.random.default_rng(0).choice(self.kernel.songs, _RECALL_SEEDS)
        tenth = self.nearest(seeds, exact=True)[:, -1:, 1]
        furthest = self.kernel.songs * _MAX_RUNS // self.kernel.cells
        while (self.nearest(seeds)[:, :, 1] <= tenth).mean() < _RECALL and self.kernel.reach < furthest:
            self.kernel.reach = round(self.kernel.reach * _REACH_GROWTH)
        return int(self.kernel.reach)


@dataclass(frozen=True)
class SongsFile:
    header: SongsHeader  # but for its generation, which is known only at the commit
    body: bytes
    ids: NDArray[np.uint64]  # in the file's order

    def to_bytes(self, generation: int) -> bytes:
        return layout.pack_header(self.header._replace(generation=generation)) + self.body


def build_songs(songs: Sequence[Details], sound: Sounds, about: bytes, reach: int | None) -> SongsFile:
    cells = make_cells(sound) if len(songs) > (reach or POCKET_REACH) else no_cells(sound)
    songs = [songs[row] for row in cells.order.tolist()]
    profiles = np.zeros((len(songs), PROFILE_BYTES), np.uint8)
    profiles[:, :SOUND_BYTES] = sound[cells.order].view(np.uint8)
    traits = np.frombuffer(b"".join(map(layout.pack_traits, songs)), np.uint8)
    profiles[:, SOUND_BYTES + 2 :] = traits.reshape(len(songs), -1)
    cell_records = _cell_records(cells)

    draft = Draft(cell_records, profiles, reach or POCKET_REACH)
    spreads = draft.spreads()
    reach = reach or (draft.widen_reach() if len(songs) > POCKET_SONGS else POCKET_REACH)
    widest = round(min(spreads.max(), spreads.min() + 2 * _MAX_HUB))
    hubs = np.array([layout.hub_term(spread, widest) for spread in spreads.tolist()], "<u2")
    profiles[:, SOUND_BYTES : SOUND_BYTES + 2] = hubs.view(np.uint8).reshape(-1, 2)

    scale = int(np.clip(spreads.mean(), 1, 0xFFFF))
    header = SongsHeader(0, len(songs), len(cell_records), reach, scale, 0, widest)
    names = [layout.pack_names(song) for song in songs]
    offsets = header.names_at + np.cumsum([0, *map(len, names)])
    ids = np.array([song.id for song in songs], np.uint64)
    path_keys = np.array([zlib.crc32(os.fsencode(song.path)) for song in songs], np.uint32)
    tables = [cell_records, profiles, offsets.astype("<u4"), _index(path_keys, "<u4"), _index(ids, "<u8")]
    body = b"".join([about, *(table.tobytes() for table in tables), *names])
    return SongsFile(header._replace(size=int(offsets[-1])), body, ids)


def _cell_records(cells: Cells) -> NDArray[np.uint8]:
    records = np.zeros((len(cells.sizes), PROFILE_BYTES), np.uint8)
    records[:, :SOUND_BYTES] = cells.centres.view(np.uint8)
    spans = np.stack([cells.sizes.cumsum() - cells.sizes, cells.sizes], axis=1).astype("<u4")
    records[:, SOUND_BYTES + 4 : SOUND_BYTES + 12] = spans.view(np.uint8)
    return records


def _index(keys: NDArray[np.unsignedinteger], key_type: str) -> NDArray[np.void]:
    index = np.empty(len(keys), [("key", key_type), ("song", "<u4")])
    index["song"] = np.argsort(keys, kind="stable")
    index["key"] = keys[index["song"]]
    return index
