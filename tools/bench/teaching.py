"""What listening tests teach. docs/teaching.md gives the method.

    python -m bench.teaching DATA [--emotions CSV]

DATA is as for bench.quality. CSV has a row for each file of DATA/magnatune: its name, how many of Emotify's listeners
heard it, and how many of those felt each emotion.
"""

import csv
import itertools
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random as Dice

import click
import numpy as np

import segue
from bench.quality import load
from bench.radio_player import RadioPlayer
from bench.simulated_ears import chosen_tests, hidden_metric, misheard
from segue.analysis.linear import Doubles, unit
from segue.analysis.model import Model, Weights
from segue_tools.emulator.listeners import LISTENERS, Labels, count_skips, listener_for
from segue_tools.evaluate.collection import Collection
from segue_tools.evaluate.held_out import train_on
from segue_tools.export.write import write_export
from segue_tools.labels.folds import artist_folds, membership
from segue_tools.teach import van_belle
from segue_tools.teach.learners import (
    Listener,
    Material,
    agreement,
    by_weights,
    fit,
    gather,
    judge,
    learn,
    random_tests,
    sorting_by,
)
from segue_tools.teach.methods import METHODS
from segue_tools.teach.triplets import MetricSpace, Rows, Sorting, Triplets

NOISE = 0.5
HELD_OUT_TESTS = 400
SESSIONS = 50
_RIDGE = 10.0
GATED, DEFAULT = "what the gate lets through", "default weights"

Random = np.random.Generator


@dataclass(frozen=True, eq=False)
class Split:
    """A library whose tests are taken on some artists and scored on the others."""

    collection: Collection
    material: Material
    taught: Rows
    scored: Rows

    @property
    def model(self) -> Model:
        return self.material.model

    def chosen(self, listener: Listener, count: int, random: Random) -> list[Sorting]:
        sound = Weights.default(self.model).quantise(self.material.profile.points)
        return chosen_tests(listener, self.taught, sound, self.collection.truth.artists, count, random)

    def gated(self, tests: Sequence[Sorting]) -> Weights:
        verdict = judge(self.material, tests)
        return learn(verdict.best, self.material, tests) if verdict.outcome == "better" else Weights.default(self.model)

    @contextmanager
    def exported(self, weights: Weights, rows: Rows) -> Iterator[segue.Library]:
        """A real export of these songs. A song's id is its row and 1."""
        songs = [replace(self.collection.songs[row], id=row + 1) for row in rows.tolist()]
        sound = weights.quantise(self.material.profile.points[rows])
        with tempfile.TemporaryDirectory() as folder:
            write_export(Path(folder), songs, sound, groups=weights.groups(self.model), model=b"", weights=b"")
            with segue.open(folder) as library:
                yield library

    def right(self, weights: Weights, tests: Sequence[Sorting]) -> float:
        """The share of triplets among the scored songs that the kernel's distance orders rightly."""
        triplets = Triplets.of(tests)
        with self.exported(weights, self.scored) as library:
            songs = {song.id - 1: song for song in library.songs()}
            distances = [library.distance(songs[one], songs[other]) for one, other in triplets.pairs.tolist()]
        return float(triplets.right(np.array(distances)).mean())


def splits(data: Path, name: str, count: int) -> Iterator[Split]:
    """The model sees no mood, and no tag at all of the scored artists."""
    whole = replace(load(data / name), network=None)
    collection = replace(whole, sets={name: labels for name, labels in whole.sets.items() if name == "genre"})
    everything = [Sorting(row) for row in range(len(whole))]
    for number in range(count):
        is_scored = artist_folds(whole.truth.artists, whole.truth.genres, seed=number // 2) == number % 2
        taught, scored = np.flatnonzero(~is_scored), np.flatnonzero(is_scored)
        model = train_on(collection.hiding(scored))
        material, _ = gather(model, model.embed(whole.features), whole.features.__getitem__, everything)
        yield Split(whole, material, taught, scored)


def show(title: str, figures: dict[str, list[float]]) -> None:
    click.echo(f"\n{title}")
    for name, values in figures.items():
        click.echo(f"  {np.mean(values):.3f}  ({min(values):.3f} to {max(values):.3f})  {name}")


def hidden_metrics(split: Split, space_name: str, listeners: int) -> None:
    space = split.material.paper if space_name == "paper" else split.material.profile
    errors, contradicted = defaultdict(list), []
    for seed in range(listeners):
        random = np.random.default_rng(seed)
        hearing = hidden_metric(space, random)
        tests = split.chosen(sorting_by(misheard(hearing, NOISE, random)), 50, random)
        held_out = random_tests(sorting_by(hearing), split.scored, HELD_OUT_TESTS, random)
        contradicted += [np.mean(hearing(t.target, t.near)[:, None] > hearing(t.target, t.far)) for t in tests]
        learned = {method: learn(method, split.material, tests) for method in METHODS}
        for name, weights in {DEFAULT: Weights.default(split.model), **learned, GATED: split.gated(tests)}.items():
            errors[name].append(1 - agreement(weights, split.material.profile.points, held_out).mean())
        triplets = Triplets.of(held_out)
        for method in ("untrained", "statistics", "logistic") if space_name == "paper" else ():
            own = np.ones(len(space.groups)) if method == "untrained" else fit(space, tests, method)
            errors[f"in that space, not the bytes: {method}"].append(
                1 - triplets.right(space.gaps(triplets.pairs) @ own).mean()
            )
    noise = f"{np.mean(contradicted):.1%} of their triplets contradict their metric"
    show(f"Error after 50 tests: {listeners} simulated listeners, hidden in the {space_name} space ({noise})", errors)


def runaways(listeners: int) -> None:
    """Eight groups of eight near copies. The listener hears what each group shares, so an even split is 0.125."""
    largest = defaultdict(list)
    for seed in range(listeners):
        random = np.random.default_rng(seed)
        sources = MetricSpace(random.normal(size=(500, 8)), ("all",) * 8, power=1)
        space = MetricSpace(
            np.repeat(sources.points, 8, axis=1) + random.normal(0, 0.1, (500, 64)), ("all",) * 64, power=1
        )
        hearing = misheard(hidden_metric(sources, random), NOISE, random)
        tests = random_tests(sorting_by(hearing), np.arange(500), 50, random)
        triplets = Triplets.of(tests)
        longer = van_belle.match_statistics(space.gaps(triplets.pairs), triplets, steps=10 * van_belle.STEPS)
        learned = {method: fit(space, tests, method) for method in ("statistics", "logistic")}
        for name, weights in {**learned, "statistics, ten times the steps": longer}.items():
            largest[name].append(float((weights.reshape(8, 8).max(axis=1) / weights.reshape(8, 8).sum(axis=1)).max()))
    show("Largest share of its group that one of eight near copies takes (simulated; even is 0.125)", largest)


def random_answers(split: Split, listeners: int) -> None:
    random = np.random.default_rng(0)
    guessing = sorting_by(lambda target, songs: random.random(len(songs)))
    outcomes = [
        judge(split.material, split.chosen(guessing, count, random)).outcome
        for count in (5, 10, 25, 50)
        for _ in range(listeners)
    ]
    click.echo(
        f"\nRandom answers, 5 to 50 tests: the weights changed {outcomes.count('better')} times of {len(outcomes)}"
    )


def real_labels(
    title: str,
    halves: Sequence[Split],
    listener: Listener,
    build: Callable[[Split, Random], list[Sorting]] | None = None,
) -> None:
    right, gains = defaultdict(list), defaultdict(list)
    for seed, split in enumerate(halves):
        random = np.random.default_rng(seed)
        held_out = random_tests(listener, split.scored, HELD_OUT_TESTS, random)
        tests = split.chosen(listener, 100, random)
        learned = {DEFAULT: Weights.default(split.model), GATED: split.gated(tests)}
        learned |= {method: learn(method, split.material, tests) for method in METHODS}
        learned[f"{GATED}, songs drawn at random"] = split.gated(random_tests(listener, split.taught, 100, random))
        if build:
            learned[f"{GATED}, 7 near and 8 far by label"] = split.gated(build(split, random))
        for name, weights in learned.items():
            right[name].append(split.right(weights, held_out))
            if name.startswith(GATED):
                gains[f"gain of {name}"].append(right[name][-1] - right[DEFAULT][-1])
    show(f"{title}: triplets right on other artists after 100 tests, {len(halves)} halves", right | gains)


def by_label(labels: Labels) -> Listener:
    def listen(target: int, songs: Sequence[int]) -> Sorting:
        near = tuple(song for song in songs if labels[song] == labels[target])
        return Sorting(target, near, tuple(song for song in songs if song not in near))

    return listen


def moods(halves: Sequence[Split]) -> None:
    listen = by_label(halves[0].collection.sets["mood"])

    def balanced(split: Split, random: Random) -> list[Sorting]:
        targets = random.choice(split.taught, 100, replace=False).tolist()
        answers = [
            listen(target, [row for row in random.permutation(split.taught).tolist() if row != target])
            for target in targets
        ]
        return [Sorting(each.target, each.near[:7], each.far[:8]) for each in answers]

    real_labels("Moods", halves, listen, balanced)
    show("Moods: the limit", {"a ridge model told every taught song's mood": [*map(told, halves, itertools.count())]})


def told(split: Split, seed: int) -> float:
    """Triplets right when songs are placed by the moods that a linear model of their profiles gives them."""
    labels, values = split.collection.sets["mood"], split.material.profile.points
    points = (values - values.mean(axis=0)) / np.sqrt(values.var(axis=0).sum())
    taught, member = points[split.taught], membership(labels)[1][split.taught]
    matrix = np.linalg.solve(taught.T @ taught + _RIDGE * np.eye(len(taught.T)), taught.T @ (member - member.mean(0)))
    places = np.hstack([unit(points @ matrix), points / 2])
    triplets = Triplets.of(random_tests(by_label(labels), split.scored, HELD_OUT_TESTS, np.random.default_rng(seed)))
    return float(triplets.right(np.square(np.subtract(*places[triplets.pairs.T])).sum(axis=1)).mean())


def emotions(halves: Sequence[Split], table: Path) -> None:
    with table.open(newline="", encoding="utf-8") as file:
        felt = {name: np.array(counts, float) / int(heard) for name, heard, *counts in list(csv.reader(file))[1:]}
    shares: Doubles = np.array([felt[song.path] for song in halves[0].collection.songs])
    space = MetricSpace(shares, ("emotion",) * shares.shape[1], power=2)
    real_labels("Emotify", halves, sorting_by(by_weights(space, np.ones(shares.shape[1]))))


class Diary(RadioPlayer):
    """Notes what is kept and what is skipped."""

    def __init__(self, radio: segue.Radio) -> None:
        super().__init__(radio)
        self.kept: dict[int, bool] = {}

    def feedback(self, song: int, kept: bool) -> None:
        self.kept[song] = kept
        super().feedback(song, kept)


def play_history(halves: Sequence[Split], label_set: str) -> None:
    """Could skips stand in for tests? In each sixteen plays, the first kept song is the target, and skips are far."""
    labels, right = halves[0].collection.sets[label_set], defaultdict(list)
    for seed, split in enumerate(halves):
        dice, default, tests = Dice(seed), Weights.default(split.model), []
        with split.exported(default, split.taught) as library:
            rows = [song.id - 1 for song in library.songs()]
            heard = [labels[row] for row in rows]
            for first in dice.sample(range(len(rows)), SESSIONS):
                diary = Diary(library.radio(library.song_at(first), remember=False))
                count_skips(diary, listener_for(dice.choice(list(LISTENERS)), first, heard, dice), heard, dice)
                plays = [(rows[song], kept) for song, kept in diary.kept.items()]
                for start in range(0, len(plays), 16):
                    near, far = ([row for row, kept in plays[start : start + 16] if kept == side] for side in (1, 0))
                    if len(near) > 1 and far:
                        tests.append(Sorting(near[0], tuple(near[1:]), tuple(far)))
        held_out = random_tests(by_label(labels), split.scored, HELD_OUT_TESTS, np.random.default_rng(seed))
        right[DEFAULT].append(split.right(default, held_out))
        for method in ("statistics", "logistic", "feel"):
            right[method].append(split.right(learn(method, split.material, tests), held_out))
    show(f"Triplets right by {label_set} after {SESSIONS} simulated radio sessions instead of tests", right)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.option("--emotions", "table", type=click.Path(exists=True, dir_okay=False, path_type=Path), metavar="CSV")
@click.option("--runs", default=10, type=click.IntRange(1), help="Listeners, and halves of the artists (10).")
@click.option("--only", type=click.Choice(["simulated", "labels", "history"]))
def main(data: Path, table: Path | None, runs: int, only: str | None) -> None:
    if only in (None, "simulated"):
        (split,) = splits(data, "styles", 1)
        hidden_metrics(split, "profile", runs)
        hidden_metrics(split, "paper", runs)
        runaways(runs)
        random_answers(split, runs)
    if only == "simulated":
        return
    mood_halves, magnatune_halves = (list(splits(data, name, runs)) for name in ("moods", "magnatune"))
    if only in (None, "labels"):
        moods(mood_halves)
        if table:
            emotions(magnatune_halves, table)
    if only in (None, "history"):
        play_history(mood_halves, "mood")
        play_history(magnatune_halves, "genre")


if __name__ == "__main__":
    main()
