"""How often simulated listeners skip, with Segue's radio, musicnn and musly. docs/radio.md gives the method.

    python -m bench.radio DATA

DATA is as for bench.quality.
"""

import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray

import segue
from bench import peers
from bench.quality import load, train_plain
from bench.radio_player import RadioPlayer
from segue.layout import SOUND_BYTES, SOUND_LIMIT
from segue_tools.emulator.listeners import KEEP, LISTENERS, ListPlayer, Player, count_skips, listener_for
from segue_tools.evaluate.collection import Collection
from segue_tools.evaluate.held_out import export_songs, train_on
from segue_tools.export.write import write_export
from segue_tools.labels.folds import Rows

Distances = NDArray[np.floating]
Players = dict[str, Callable[[int], Player]]  # each starts from a seed

SEGUE, MUSLY_LIST, MUSLY_RADIO = "Segue's radio", "musly, fixed list", "musly, Segue's rule"
MUSICNN_RADIO, PLAIN = "musicnn, Segue's rule", "Segue's radio without musicnn"
SETS = {"styles": "genre", "magnatune": "genre", "moods": "mood"}


class Pampalk:
    """Pampalk, Pohle and Widmer (2005), heuristic D: the song nearest a kept one, of those nearer a kept song than a
    skipped one; if there are none, the song with the best ratio of those two distances."""

    def __init__(self, distances: Distances, seed: int) -> None:
        self._distances = distances
        self._to_kept, self._to_skipped = distances[seed].copy(), np.full(len(distances), np.inf)
        self._unheard = np.arange(len(distances)) != seed

    def next(self) -> int | None:
        songs = np.flatnonzero(self._unheard)
        kept, skipped = self._to_kept[songs], self._to_skipped[songs]
        costs = np.where(kept < skipped, kept, np.inf) if (kept < skipped).any() else kept / (skipped + 1e-9)
        return int(songs[costs.argmin()]) if len(songs) else None

    def feedback(self, song: int, kept: bool) -> None:
        self._unheard[song] = False
        nearest = self._to_kept if kept else self._to_skipped
        np.minimum(nearest, self._distances[song], out=nearest)


def as_sound(distances: Distances) -> NDArray[np.int8]:
    """Points whose squared distances follow these (classical scaling), so that the kernel can play by them."""
    known = np.nan_to_num(distances, posinf=1)
    centred = known - known.mean(axis=0) - known.mean(axis=1, keepdims=True) + known.mean()
    values, vectors = np.linalg.eigh(-(centred + centred.T))
    points = (vectors * np.sqrt(np.maximum(values, 0)))[:, : -SOUND_BYTES - 1 : -1]
    return np.asarray(np.rint(points * SOUND_LIMIT / np.abs(points).max()), np.int8)


def players(collection: Collection, held_out: Rows, rows: Rows, stack: ExitStack) -> Players:
    """Over `rows`, the labelled songs of a fold whose tags the models never saw."""
    songs = [collection.songs[row] for row in rows]
    paths = [song.path for song in songs]
    musly, musicnn = (peers.distances(peer, collection.music).among(paths) for peer in ("musly", "musicnn"))
    folders = [Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in range(5)]
    export_songs(collection, rows, train_on(collection.hiding(held_out)), folders[0])
    export_songs(collection.hiding(), rows, train_on(collection.hiding()), folders[1])
    export_songs(collection, rows, train_plain(collection.hiding(held_out)), folders[2])
    for folder, distances in zip(folders[3:], (musly, musicnn), strict=True):
        write_export(folder, songs, as_sound(distances), groups=["timbre"] * SOUND_BYTES, model=b"", weights=b"")
    tagged, untagged, plain, by_musly, by_musicnn = (stack.enter_context(segue.open(folder)) for folder in folders)
    assert [song.id for song in tagged.songs()] == [song.id for song in songs]  # too few for cells to reorder
    sound = np.array([np.frombuffer(tagged.sound(song), np.int8) for song in tagged.songs()], float)
    ours = np.linalg.norm(sound[:, None] - sound, axis=2)

    def radio(library: segue.Library) -> Callable[[int], Player]:
        return lambda seed: RadioPlayer(
            library.radio(library.song_at(seed), rules=segue.Rules(random_seed=seed), remember=False)
        )

    def others(seed: int, order: NDArray[np.intp]) -> Player:
        return ListPlayer(order[order != seed].tolist())

    return {
        "shuffle": lambda seed: others(seed, np.random.default_rng(seed).permutation(len(rows))),
        MUSLY_LIST: lambda seed: others(seed, musly[seed].argsort()),
        "musly, Pampalk's rule": lambda seed: Pampalk(musly, seed),
        MUSLY_RADIO: radio(by_musly),
        "musicnn, fixed list": lambda seed: others(seed, musicnn[seed].argsort()),
        MUSICNN_RADIO: radio(by_musicnn),
        PLAIN: radio(plain),
        "Segue, fixed list": lambda seed: ListPlayer(song for song, _ in tagged.nearest(seed, len(rows))),
        "Segue, Pampalk's rule": lambda seed: Pampalk(ours, seed),
        f"{SEGUE}, no tags": radio(untagged),
        SEGUE: radio(tagged),
    }


def sessions(data: Path, name: str, split: int, seeds: int) -> Iterator[tuple[str, str, int]]:
    """Listener, player and skips. Seeds are songs whose label has enough others in the fold to fill a session."""
    collection = load(data / name)
    truth = collection.sets[SETS[name]]
    for held_out in collection.folds(split):
        rows = np.array([row for row in held_out if truth[row]])
        labels = [truth[row] for row in rows]
        sizes = Counter(label for each in labels for label in each)
        ample = [song for song, each in enumerate(labels) if max(map(sizes.__getitem__, each)) > KEEP]
        with ExitStack() as stack:
            start = players(collection, held_out, rows, stack)
            for seed in random.Random(split).sample(ample, min(seeds, len(ample))):
                for kind in LISTENERS if SETS[name] == "genre" else ["steady"]:
                    other = random.Random(seed)
                    listener = listener_for(kind, ample.index(seed), [labels[song] for song in ample], other)
                    for player, begin in start.items():
                        yield kind, player, count_skips(begin(seed), listener, labels, random.Random(f"{seed} {kind}"))


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.option("--seeds", default=150, help="Sessions in each fold, at most (150).")
@click.option("--split", default=0, help="Which way to halve the artists (0).")
def main(data: Path, seeds: int, split: int) -> None:
    peers.required_network()
    for name, label in SETS.items():
        skips: defaultdict[str, defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for kind, player, count in sessions(data, name, split, seeds):
            skips[player][kind].append(count)
        kinds = list(skips[SEGUE])
        click.echo(f"\n{name}, by {label}: skips until {KEEP} are kept, in {len(skips[SEGUE][kinds[0]])} sessions each")
        click.echo(f"{'':40}" + "".join(f"{kind:>16}" for kind in kinds))
        for player, by_kind in skips.items():
            cells = (f"{np.mean(each):.1f} ± {1.96 * np.std(each) / len(each) ** 0.5:.1f}" for each in by_kind.values())
            click.echo(f"{player:40}" + "".join(f"{cell:>16}" for cell in cells))
        for peer in (MUSLY_LIST, MUSLY_RADIO, MUSICNN_RADIO, PLAIN):
            ratios = (np.mean(skips[SEGUE][kind]) / np.mean(skips[peer][kind]) for kind in kinds)
            click.echo(f"{'Segue / ' + peer:40}" + "".join(f"{ratio:16.2f}" for ratio in ratios))


if __name__ == "__main__":
    main()
