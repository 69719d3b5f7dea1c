"""Song ids: assigned once, and followed through moves, retagging, new rips and the loss of the catalogue."""

import hashlib
import os
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from posixpath import basename, splitext

import numpy as np

import segue
from segue.analysis.identity import album_name, credit, name_of
from segue.analysis.signature import same_length
from segue.errors import LibraryError
from segue_tools.catalogue.recordings import Clues, namesakes
from segue_tools.catalogue.signatures import matches, signatures_of
from segue_tools.catalogue.store import Catalogue, Entry

_Pairs = Iterable[tuple[Entry, Entry]]  # a file just read, and a former song that it may continue; the surest first


def identify(catalogue: Catalogue, read: Sequence[Entry], former: Sequence[Entry]) -> tuple[list[Entry], list[Entry]]:
    """Give files just read the ids of `former` songs that they continue. Returns them, and the former songs left.

    A path alone never passes an id on: another song may have taken it.
    """
    steps: list[Callable[[list[Entry], list[Entry]], _Pairs]] = [
        partial(_sharing, lambda song: (song.path, song.audio)),
        partial(_sharing, lambda song: (basename(song.path), song.audio)),
        partial(_sharing, lambda song: song.audio),
        partial(_sounding_alike, catalogue),
        partial(_sharing, _place_and_name),
        _named_alike,
        partial(_unheard, catalogue),
    ]
    unclaimed = {song.id: song for song in sorted(former, key=lambda song: -(song.gone_since or time.time()))}
    nameless = {song.path: song for song in read}
    named = []
    for step in steps:
        for song, before in step([*nameless.values()], [*unclaimed.values()]) if nameless and unclaimed else ():
            if song.path in nameless and before.id in unclaimed:
                del nameless[song.path], unclaimed[before.id]
                named.append(
                    replace(song, id=before.id, other_ids=before.other_ids, recording=before.recording, gone_since=0)
                )
    new = [replace(song, id=0, other_ids=(), recording=0) for song in nameless.values()]
    return named + new, [song for song in former if song.id in unclaimed]


def _sharing(clue: Callable[[Entry], Hashable], read: list[Entry], former: list[Entry]) -> _Pairs:
    candidates = defaultdict(list)
    for song in reversed(former):
        candidates[clue(song)].append(song)
    return [(song, candidates[key].pop()) for song in read if (key := clue(song)) and candidates.get(key)]


def _sounding_alike(catalogue: Catalogue, read: list[Entry], former: list[Entry]) -> _Pairs:
    """Pair songs with their transcodes and new rips, whatever has become of their names and tags."""
    signatures, lengths = signatures_of(catalogue, read + former), [song.duration for song in read + former]
    found = matches(signatures[: len(read)], lengths[: len(read)], signatures[len(read) :], lengths[len(read) :])
    return _in_place_first((read[a], former[b]) for _, a, b in found)


def _place_and_name(song: Entry) -> Hashable:
    """Make a key that a new edition of a song has too, whatever its length and format."""
    name = name_of(*credit(song.tags))
    is_named = name.work or (name.artist and name.title and album_name(song.tags.album))
    return is_named and (_stem(song), name)


def _named_alike(read: list[Entry], former: list[Entry]) -> _Pairs:
    found = namesakes(former, {row: Clues.of(song) for row, song in enumerate(read)})
    return [(read[row], before) for row, files in found.items() for before in files]


def _unheard(catalogue: Catalogue, read: list[Entry], former: list[Entry]) -> _Pairs:
    """Pair files by path, length and title with songs of which no signature is left to go by."""
    unsigned = [former[row] for row in np.flatnonzero(~signatures_of(catalogue, former)["notes"].any(axis=1))]
    pairs = _sharing(lambda song: (_stem(song), name_of(*credit(song.tags))), read, unsigned)
    return [(song, before) for song, before in pairs if same_length(song.duration, before.duration)]


def _in_place_first(pairs: _Pairs) -> _Pairs:
    return sorted(pairs, key=lambda pair: _stem(pair[0]) != _stem(pair[1]))


def _stem(song: Entry) -> str:
    return splitext(song.path)[0]


def with_new_ids(songs: Sequence[Entry], gone: Sequence[Entry]) -> list[Entry]:
    """Make an id for each song that has none. It comes from the audio, so a rebuilt catalogue mostly repeats it."""
    taken = {id for song in (*songs, *gone) for id in (song.id, *song.other_ids)}
    copies = Counter(song.audio for song in songs)
    named = []
    for song in songs:
        if not song.id:
            id = song.audio if copies[song.audio] == 1 else derived_id(song.audio, song.path)
            while id in taken:
                id = derived_id(id, song.path)
            taken.add(id)
            song = replace(song, id=id)
        named.append(song)
    return named


def derived_id(id: int, path: str) -> int:
    return int.from_bytes(hashlib.blake2b(id.to_bytes(8) + os.fsencode(path), digest_size=8).digest()) or 1


def displaced(folder: Path, at_their_paths: Mapping[int, Entry]) -> set[int]:
    """Tell which ids of an export are of other songs than those that now lie at their paths.

    It is for ids that the catalogue has never heard of, so there are only the export's names and lengths to go by.
    """
    others = set()
    if at_their_paths:
        with suppress(LibraryError), segue.open(folder) as library:
            for old in filter(None, map(library.song_with_id, at_their_paths)):
                new = at_their_paths[old.id].details()
                was, now = name_of(old.artist, old.title), name_of(new.artist, new.title)
                is_as_long = same_length(old.duration, new.duration)
                if not ((was == now and was.work) or (is_as_long and (was.title == now.title or not was.artist))):
                    others.add(old.id)
    return others


def adopt(songs: Sequence[Entry], gone: Sequence[Entry], exported: Mapping[int, int]) -> list[Entry]:
    """Return `songs` with the ids that an export gives their rows, where the catalogue has never heard of those.

    Such an id was made by the player, or by a catalogue since lost, and the player's history hangs on it.
    """
    adopted = list(songs)
    ours = {id for song in (*songs, *gone) for id in (song.id, *song.other_ids)}
    theirs = set(exported.values())
    while foreign := {id: row for row, id in exported.items() if id not in ours}:
        for id, row in foreign.items():
            song = adopted[row]
            had = (song.id, *song.other_ids)
            adopted[row] = replace(song, id=id, other_ids=tuple(old for old in had if old not in theirs))
            ours -= theirs.intersection(had)  # the export means another song by it, which takes it next round
            ours.add(id)
    return adopted
