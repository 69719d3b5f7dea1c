"""From sorted songs to triplets (a target, a song near it and one far from it), and the spaces they are measured in.

Weights are learned in two spaces: the profile's 64 values, and Van Belle's own.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from segue.analysis.features import FEATURES, Features
from segue.analysis.linear import Doubles
from segue.analysis.model import Model

Rows = NDArray[np.intp]


Gaps = NDArray[np.float32]  # pair, dimension: its part of the distance before any teaching

PAPER_SHAPES = {name: FEATURES[name].shape for name in ("log_tempo", "rhythm", "equalisation", "loudness")}

SONGS = 15  # in a test, beside the target
_BATCH = 1000  # songs or pairs


@dataclass(frozen=True, slots=True)
class Sorting:
    """The answers of one test. Songs are ids in the store, and rows of some array while learning."""

    target: int
    near: tuple[int, ...] = ()
    far: tuple[int, ...] = ()

    @property
    def songs(self) -> tuple[int, ...]:
        return self.target, *self.near, *self.far

    @property
    def triplets(self) -> int:
        return len(self.near) * len(self.far)


@dataclass(frozen=True, eq=False)
class Triplets:
    """Each near song against each far one. They share their pairs, so a test costs 15 distances rather than 112."""

    pairs: Rows  # pair: the target and another song
    near: Rows  # triplet: its pair with the near song
    far: Rows
    test: Rows  # triplet: the sorting that it came from
    worth: Doubles  # triplet: its share of the test's independent answers

    @classmethod
    def of(cls, sortings: Sequence[Sorting]) -> Self:
        pairs = np.array([(each.target, song) for each in sortings for song in each.songs[1:]], np.intp)
        nears, fars = np.array([(len(each.near), len(each.far)) for each in sortings], np.intp).reshape(-1, 2).T
        test = np.repeat(np.arange(len(sortings)), nears * fars)
        place = np.arange(len(test)) - _starts(nears * fars)[test]
        first = _starts(nears + fars)[test]
        near, far = first + place // fars[test], first + nears[test] + place % fars[test]
        return cls(pairs.reshape(-1, 2), near, far, test, 2 / (nears + fars)[test])

    def __len__(self) -> int:
        return len(self.near)

    def margins(self, distances: NDArray[np.floating]) -> NDArray[np.floating]:
        """Return how much further each triplet's far song is than its near one, given each pair's distance."""
        return distances[self.far] - distances[self.near]

    def right(self, distances: NDArray[np.floating]) -> Doubles:
        """Score 1 for each triplet that these distances order as the listener did, else 0; a tie is half."""
        return np.asarray((np.sign(self.margins(distances)) + 1) / 2, np.float64)


def _starts(sizes: Rows) -> Rows:
    return np.cumsum(sizes) - sizes


@dataclass(frozen=True, eq=False)
class MetricSpace:
    """Songs as points, whose distance is Σ weight · |difference| ^ power. Teaching starts from weights of 1."""

    points: NDArray[np.floating]
    groups: tuple[str, ...]
    power: int

    def gaps(self, pairs: Rows) -> Gaps:
        gaps = np.empty((len(pairs), len(self.groups)), np.float32)
        for start in range(0, len(pairs), _BATCH):
            one, other = pairs[start : start + _BATCH].T
            gaps[start : start + _BATCH] = np.abs(self.points[one] - self.points[other]) ** self.power
        return gaps

    def by_group(self) -> dict[str, Rows]:
        """Return each group's dimensions."""
        return {name: np.flatnonzero(np.array(self.groups) == name) for name in dict.fromkeys(self.groups)}


def profile_space(model: Model, values: Doubles) -> MetricSpace:
    return MetricSpace(values, model.groups, power=2)


def paper_space(read: Callable[[Rows], Features], rows: Rows) -> MetricSpace:
    """Build Van Belle's space: L1 over log tempo, rhythm, equalisation and loudness, which start with equal shares."""
    groups = tuple(name for name, shape in PAPER_SHAPES.items() for _ in range(int(np.prod(shape))))
    points = np.vstack([_normalised(read(rows[start : start + _BATCH])) for start in range(0, len(rows), _BATCH)])
    space = MetricSpace(points, groups, power=1)
    points -= points.mean(axis=0)
    usual = np.abs(points).mean(axis=0)
    for dimensions in space.by_group().values():
        points[:, dimensions] /= usual[dimensions].sum() + 1e-9
    return space


def _normalised(features: Features) -> NDArray[np.float32]:
    """Take the mean, in dB, off each rhythm band, the equalisation and each loudness band.

    The paper moves each loudness band to the library's mean level for that band. That level is the same for every
    song and cancels in a difference, so the band's own mean is all there is to remove.
    """
    tempo, *banded = (features[name].astype(np.float32) for name in PAPER_SHAPES)
    centred = [part - part.mean(axis=-1, keepdims=True) for part in banded]
    return np.hstack([part.reshape(len(features), -1) for part in (tempo, *centred)])
