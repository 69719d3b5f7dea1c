"""The `songs` file: cells, profiles, indexes and names.

Songs are stored by neighbourhood, so that a seed need read only the cells near it. The kernel itself measures how far
a search must reach, and each song's hub term.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from segue import layout
from segue.details import Details
from segue.exporting import Draft
from segue.layout import MAX_CELL_SONGS, NEIGHBOURS, PROFILE_BYTES, SOUND_BYTES, SongsHeader
from segue.text import simplify_path
from segue_tools.clusters import cluster_means, k_means, nearest_centre

Sounds = NDArray[np.int8]
Floats = NDArray[np.float32]
Rows = NDArray[np.intp]

_CELLS_PER_ROOT = 2.8  # 400 cells for 20,000 songs
_SAMPLE_PER_CELL = 50
_UNTANGLINGS = 4  # passes over the order of the cells

_RECALL = 0.97
_RECALL_SEEDS = 200
_REACH_GROWTH = 1.2

# On a pocket player a seed may read 320 KiB: this many profiles, and the cells of a library of this size.
POCKET_REACH = 3500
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
    centres = _untangle(centres[_tour(centres)])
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


def _untangle(centres: Floats) -> Floats:
    """Shorten a tour by turning parts of it round, wherever that joins nearer ends."""
    centres = centres.copy()
    steps = np.append(np.linalg.norm(np.diff(centres, axis=0), axis=1), np.float32(0))  # to the next; none at the end
    squares = (centres**2).sum(axis=1)
    for _ in range(_UNTANGLINGS):
        for at in range(len(centres) - 2):
            pair, later = slice(at, at + 2), slice(at + 2, None)
            apart = np.sqrt(np.abs(squares[pair, None] + squares[later] - 2 * centres[pair] @ centres[later].T))
            to_last, to_next = apart[0], np.append(apart[1, 1:], np.float32(0))
            gains = steps[at] + steps[later] - to_last - to_next
            if gains[best := int(gains.argmax())] > 0:
                last = at + 2 + best
                for each, part in ((centres, last + 1), (squares, last + 1), (steps, last)):
                    each[at + 1 : part] = each[at + 1 : part][::-1]
                steps[at], steps[last] = to_last[best], to_next[best]
    return centres


def _distances_to_nearest(draft: Draft, songs: Sequence[int], *, exact: bool = False) -> NDArray[np.uint32]:
    """Measure, by song and rank, the squared distance to each of its neighbours."""
    count = min(NEIGHBOURS, draft.songs - 1)
    return np.frombuffer(draft.nearest(songs, count, exact=exact), np.uint32).reshape(len(songs), count, 2)[:, :, 1]


def _spreads(draft: Draft) -> NDArray[np.float64]:
    """Measure each song's mean squared distance to its nearest."""
    distances = _distances_to_nearest(draft, range(draft.songs))
    spreads: NDArray[np.float64] = distances.sum(axis=1, dtype=np.float64) / max(distances.shape[1], 1)
    return spreads


def _widen_reach(draft: Draft) -> int:
    """Find the least reach, from the present one up, that finds nearly all of the true top ten."""
    seeds = np.random.default_rng(0).choice(draft.songs, _RECALL_SEEDS).tolist()
    tenth = _distances_to_nearest(draft, seeds, exact=True)[:, -1:]
    furthest = draft.songs * layout.MAX_NEAR_CELLS // draft.cells  # a longer reach would find nothing new
    while (_distances_to_nearest(draft, seeds) <= tenth).mean() < _RECALL and draft.reach < furthest:
        draft.set_reach(round(draft.reach * _REACH_GROWTH))
    return draft.reach


@dataclass(frozen=True)
class SongsFile:
    header: SongsHeader  # but for its generation, which is known only at the commit
    body: bytes
    ids: NDArray[np.uint64]  # in the file's order
    originals: Mapping[int, int]  # each copy's best file, by number

    def to_bytes(self, generation: int) -> bytes:
        return layout.pack_header(self.header._replace(generation=generation)) + self.body


def build_songs(songs: Sequence[Details], sound: Sounds, about: bytes, reach: int | None) -> SongsFile:
    cells = make_cells(sound) if len(songs) > (reach or POCKET_REACH) else no_cells(sound)
    songs, originals = _link_copies([songs[row] for row in cells.order.tolist()])
    mixes, genres = _number_genres(songs)
    profiles = np.zeros((len(songs), PROFILE_BYTES), np.uint8)
    profiles[:, :SOUND_BYTES] = sound[cells.order].view(np.uint8)
    artists = layout.short_ids(song.artist_key for song in songs)
    albums = layout.short_ids(song.album_key for song in songs)
    traits = b"".join(
        layout.pack_traits(
            song, mixes.get(song.genre, layout.UNLISTED_MIX), artists[song.artist_key], albums[song.album_key]
        )
        for song in songs
    )
    profiles[:, -layout.TRAITS.size :] = np.frombuffer(traits, np.uint8).reshape(len(songs), -1)
    cell_records = _cell_records(cells)

    draft = Draft(cell_records.data, profiles.data, reach or POCKET_REACH)
    spreads = _spreads(draft)
    reach = reach or (_widen_reach(draft) if len(songs) > POCKET_SONGS else POCKET_REACH)
    widest = round(min(spreads.max(), spreads.min() + 2 * _MAX_HUB))
    hubs = np.array([layout.hub_term(spread, widest) for spread in spreads.tolist()], "<u2")
    profiles[:, SOUND_BYTES : SOUND_BYTES + 2] = hubs.view(np.uint8).reshape(-1, 2)

    scale = int(np.clip(spreads.mean(), 1, 0xFFFF))
    header = SongsHeader(0, len(songs), len(cell_records), reach, scale, 0, widest, len(genres), draft.moods())
    lists = _lists(songs, originals, mixes)
    names = [layout.pack_names(song, originals.get(number)) for number, song in enumerate(songs)]
    offsets = header.lists_at + len(lists) + np.cumsum([0, *map(len, names)])
    ids = np.array([song.id for song in songs], np.uint64)
    path_keys = np.array([layout.path_key(song.path) for song in songs], np.uint32)
    tables = [cell_records, profiles, offsets.astype("<u4"), _index(path_keys, "<u4"), _index(ids, "<u8")]
    body = b"".join([about, *(table.tobytes() for table in tables), *genres, lists, *names])
    return SongsFile(header._replace(size=int(offsets[-1])), body, ids, originals)


def _link_copies(songs: list[Details]) -> tuple[list[Details], dict[int, int]]:
    """Find the number of each copy's best file, and give the two one work, so that a mix never holds both.

    Where the export lacks the best file, as a player's may, the first copy takes its place.
    """
    copies = [number for number, song in enumerate(songs) if song.is_copy]
    if not copies:
        return songs, {}
    best = {song.recording or song.id: number for number, song in enumerate(songs) if not song.is_copy}
    originals = {}
    for number in copies:
        copy, recording = songs[number], songs[number].recording or songs[number].id
        at = best.setdefault(recording, number)
        if at == number:
            songs[number] = replace(copy, is_copy=False)
            continue
        originals[number] = at
        if not songs[at].work_key:
            songs[at] = replace(songs[at], work_key=f"recording {recording}")
        if copy.work_key != songs[at].work_key or not copy.artist_key:
            songs[number] = replace(copy, work_key=songs[at].work_key, artist_key=songs[at].artist_key)
    return songs, originals


def _number_genres(songs: Sequence[Details]) -> tuple[dict[str, int], list[bytes]]:
    """Number the commonest mixes of genres, such as "Rock;Pop", from 1. Returns those, and each genre's record."""
    counts = Counter(song.genre for song in songs if song.genre)
    listed = [mix for mix, _ in counts.most_common() if len(mix.encode(errors="replace")) <= layout.MAX_MIX_BYTES]
    numbers = dict(zip(listed, range(1, layout.UNLISTED_MIX), strict=False))
    masks: defaultdict[str, int] = defaultdict(int)
    sizes: Counter[str] = Counter()
    for mix, number in numbers.items():
        for genre in filter(None, dict.fromkeys(mix.split(";"))):
            masks[genre] |= 1 << number
            sizes[genre] += counts[mix]
    in_order = [*((genre, masks[genre]) for genre, _ in sizes.most_common()), ("", 1 << layout.UNLISTED_MIX)]
    return numbers, [layout.pack_genre(genre, mask) for genre, mask in in_order]


def _lists(songs: Sequence[Details], originals: Mapping[int, int], mixes: Mapping[str, int]) -> bytes:
    """Pack the lists of songs that spare Python's filters a pass over the names."""
    paths = [simplify_path(song.path) for song in songs]
    lists = {
        layout.BY_PATH: sorted(range(len(songs)), key=paths.__getitem__),
        layout.COPIES: list(originals),
        layout.ORIGINALS: list(originals.values()),
        layout.UNLISTED: [number for number, song in enumerate(songs) if song.genre and song.genre not in mixes],
    }
    classes = {"", *(layout.genre_key(name) for mix in {song.genre for song in songs} for name in mix.split(";"))}
    tags = {song.tagged_genres for song in songs}
    other_genres = {names: sorted(set(map(layout.genre_key, names)) - classes) for names in tags}
    for number, song in enumerate(songs):
        for key in other_genres[song.tagged_genres]:
            lists.setdefault(layout.AS_TAGGED + key, []).append(number)
        for word in song.words:
            lists.setdefault(layout.WITH_WORD + word, []).append(number)
    return layout.pack_lists({name: np.array(numbers, "<u4").tobytes() for name, numbers in lists.items()})


def _cell_records(cells: Cells) -> NDArray[np.uint8]:
    records = np.zeros((len(cells.sizes), PROFILE_BYTES), np.uint8)
    records[:, :SOUND_BYTES] = cells.centres.view(np.uint8)
    words = records.view("<u4")
    words[:, layout.CELL_FIRST_AT // 4] = cells.sizes.cumsum() - cells.sizes
    words[:, layout.CELL_COUNT_AT // 4] = cells.sizes
    return records


def _index(keys: NDArray[np.unsignedinteger], key_type: str) -> NDArray[np.void]:
    index = np.empty(len(keys), [("key", key_type), ("song", "<u4")])
    index["song"] = np.argsort(keys, kind="stable")
    index["key"] = keys[index["song"]]
    return index
