"""From answers to the weights of an export, and whether they beat those in use on tests that neither was trained on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from segue.analysis.features import Features
from segue.analysis.linear import Doubles
from segue.analysis.model import SIZE, Model, Weights
from segue_tools.messages import QUIET, Progress
from segue_tools.teach.logistic import find_feel, fit_logistic
from segue_tools.teach.methods import METHODS, MIN_TESTS, Assessment, Outcome
from segue_tools.teach.triplets import SONGS, MetricSpace, Rows, Sorting, Triplets, paper_space, profile_space
from segue_tools.teach.van_belle import match_statistics

Hearing = Callable[[int, Sequence[int]], Doubles]  # how far each of some songs seems from a target
Listener = Callable[[int, Sequence[int]], Sorting]

_BACKGROUND = 1000  # songs beside the tested ones, which stand for the library
_CARRYING_TESTS = 200

_FOLDS = 5
_ABOVE_CHANCE = 4.0  # standard errors. Strict, since the best of several methods is put to it after every test
_ABOVE_BEFORE = 1.0


def by_weights(space: MetricSpace, weights: Doubles) -> Hearing:
    return lambda target, songs: np.asarray(space.gaps(np.array([(target, song) for song in songs])) @ weights)


def sorting_by(hearing: Hearing) -> Listener:
    """Make a listener who calls the nearest third of the songs near, and the rest far."""

    def listen(target: int, songs: Sequence[int]) -> Sorting:
        ranked = tuple(songs[place] for place in np.argsort(hearing(target, songs)))
        nears = max(1, len(songs) // 3)
        return Sorting(target, ranked[:nears], ranked[nears:])

    return listen


def random_tests(listener: Listener, rows: Rows, count: int, random: np.random.Generator) -> list[Sorting]:
    """Have a listener take tests on songs drawn evenly from `rows`. Those with no triplet are dropped."""
    drawn = (random.choice(rows, min(SONGS + 1, len(rows)), replace=False).tolist() for _ in range(count))
    return [sorting for target, *songs in drawn if (sorting := listener(target, songs)).triplets]


@dataclass(frozen=True, eq=False)
class Material:
    """The same songs in both spaces. Sortings name them by row."""

    model: Model
    profile: MetricSpace
    paper: MetricSpace


def gather(
    model: Model, values: Doubles, read: Callable[[Rows], Features], sortings: Sequence[Sorting]
) -> tuple[Material, list[Sorting]]:
    """Collect the tested songs and a sample of the others, and renumber the sortings to match."""
    tested = [song for sorting in sortings for song in sorting.songs]
    rows = np.union1d(np.array(tested, np.intp), np.random.default_rng(0).permutation(len(values))[:_BACKGROUND])
    place = {row: place for place, row in enumerate(rows.tolist())}.__getitem__
    renumbered = [Sorting(place(s.target), tuple(map(place, s.near)), tuple(map(place, s.far))) for s in sortings]
    return Material(model, profile_space(model, values[rows]), paper_space(read, rows)), renumbered


def fit(space: MetricSpace, sortings: Sequence[Sorting], method: str) -> Doubles:
    """Fit a weight for each dimension, by "statistics" or "logistic"."""
    triplets = Triplets.of(sortings)
    gaps = space.gaps(triplets.pairs)
    return match_statistics(gaps, triplets) if method == "statistics" else fit_logistic(gaps, triplets, space.groups)


def learn(name: str, material: Material, sortings: Sequence[Sorting]) -> Weights:
    """Learn an export's weights by one of `METHODS`. Each sorting has a near and a far song."""
    if name == "feel":
        return Weights.of(material.model, np.ones(SIZE), find_feel(material.profile.points, sortings))
    if name.startswith("paper-"):
        return carry(material, fit(material.paper, sortings, name.removeprefix("paper-")))
    return Weights.of(material.model, fit(material.profile, sortings, name))


def carry(material: Material, paper_weights: Doubles) -> Weights:
    """Carry a metric from the paper's space into the bytes: the metric takes tests, and its answers are learned."""
    teacher, rows = sorting_by(by_weights(material.paper, paper_weights)), np.arange(len(material.paper.points))
    return learn("logistic", material, random_tests(teacher, rows, _CARRYING_TESTS, np.random.default_rng(0)))


@dataclass(frozen=True)
class InUse:
    """How the present weights came about, so that they can be trained again without each fold."""

    method: str
    trained_on: Sequence[bool]  # by sorting


def judge(
    material: Material,
    sortings: Sequence[Sorting],
    in_use: InUse | None = None,
    methods: Sequence[str] = tuple(METHODS),
    progress: Progress = QUIET,
) -> Assessment:
    """Cross-validate each method. Tests with one target share a fold. Each sorting has a near and a far song."""
    sizes = np.array([(len(sorting.near), len(sorting.far)) for sorting in sortings]).reshape(-1, 2)
    targets, target = np.unique([sorting.target for sorting in sortings], return_inverse=True)
    triplets = int(sizes.prod(axis=1).sum())
    if len(targets) < MIN_TESTS:
        return Assessment("too few", len(targets), triplets)

    values = material.profile.points
    default = agreement(Weights.default(material.model), values, sortings)
    before, scores = default.copy(), {method: np.zeros(len(sortings)) for method in methods}
    progress.begin("Learning", _FOLDS * len(methods))
    for fold in range(_FOLDS):
        held = target % _FOLDS == fold
        held_out, others = _where(sortings, held), _where(sortings, ~held)
        for method in methods:
            scores[method][held] = agreement(learn(method, material, others), values, held_out)
            progress.advance()
        if in_use and (earlier := _where(sortings, ~held & in_use.trained_on)):
            before[held] = agreement(learn(in_use.method, material, earlier), values, held_out)

    chance_variance = (sizes.sum(axis=1) + 1) / (12 * sizes.prod(axis=1))  # of Mann and Whitney's statistic
    trust = 1 / (chance_variance + 0.02)  # a test with one near song says less than a balanced one
    trust /= trust.sum()

    def mean_error(deviations: Doubles) -> float:
        """Return the standard error of a mean, taking tests with one target as repeats of each other."""
        return float(np.linalg.norm(np.bincount(target, trust * deviations)))

    best = max(scores.values(), key=lambda score: float(trust @ score))
    gain = float(trust @ (best - before))
    error = mean_error(best - before - gain)
    outcome: Outcome = "better" if gain > _ABOVE_BEFORE * error else "no better"
    if trust @ best - 0.5 < _ABOVE_CHANCE * mean_error(np.sqrt(chance_variance)):
        outcome = "no pattern"
    means = {method: float(trust @ score) for method, score in scores.items()}
    return Assessment(outcome, len(sortings), triplets, float(trust @ default), float(trust @ before), means, error)


def agreement(weights: Weights, values: NDArray[np.floating], sortings: Sequence[Sorting]) -> Doubles:
    """Return, for each test, the share of its triplets that the songs' bytes order as the listener did."""
    triplets = Triplets.of(sortings)
    sound = weights.quantise(values).astype(np.float32)
    right = triplets.right(np.square(sound[triplets.pairs[:, 0]] - sound[triplets.pairs[:, 1]]).sum(axis=1))
    return np.asarray(np.bincount(triplets.test, right) / np.bincount(triplets.test))


def _where(sortings: Sequence[Sorting], chosen: NDArray[np.bool_]) -> list[Sorting]:
    return list(compress(sortings, chosen))
