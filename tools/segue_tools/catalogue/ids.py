"""Song ids: assigned once, and followed through moves, retagging, new rips and the loss of the catalogue."""

import hashlib
import os
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from posixpath import basename, splitext

from segue_tools.catalogue.store import Entry

_CLUES: tuple[Callable[[Entry], Hashable], ...] = (
    lambda song: (song.path, song.audio),
    # Audio comes before the bare path, or renumbered tracks would trade histories.
    lambda song: (basename(song.path), song.audio),
    lambda song: song.audio,
    lambda song: song.path,
    # A new rip in another format
    lambda song: splitext(song.path)[0],
    lambda song: song.tags.title and (song.tags.title, song.tags.artist, song.tags.album, round(song.duration / 5)),
)


def identify(read: Sequence[Entry], former: Sequence[Entry]) -> tuple[list[Entry], list[Entry]]:
    """Give files just read the ids of `former` songs that they continue. Returns them, and the former songs left."""
    unclaimed = {song.id: song for song in former}
    named, nameless = [], list(read)
    for clue in _CLUES:
        candidates = defaultdict(list)
        for song in sorted(unclaimed.values(), key=lambda song: song.gone_since or time.time()):  # latest on top
            candidates[clue(song)].append(song)
        waiting, nameless = nameless, []
        for song in waiting:
            if (key := clue(song)) and candidates.get(key):
                before = unclaimed.pop(candidates[key].pop().id)
                named.append(replace(song, id=before.id, other_ids=before.other_ids, gone_since=0))
            else:
                nameless.append(song)
    return named + [replace(song, id=0, other_ids=()) for song in nameless], list(unclaimed.values())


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
