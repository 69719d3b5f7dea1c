"""The part of a model that needs no labels: linear views of a song's features, and the library's neighbour graph.

There is one view for each thing that a listener might name. The graph is there because songs of one style are linked by
chains of near neighbours even where they are far apart themselves. Each landmark is a song of the library that carries
the mean position of its neighbours, and a song's place is the mean of what its own nearest landmarks carry: two steps
along the graph.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from segue.analysis.arrays import Arrays, nest, require, take, under
from segue.analysis.features import FEATURES, Features
from segue.analysis.linear import Doubles, Linear, unit
from segue.analysis.rhythm import RHYTHM_SIZE
from segue.analysis.spectrum import Floats
from segue.analysis.timbre import TIMBRE_SIZE

WHOLE = "whole"  # all the statistics together; it places a song among the landmarks and is not itself in the profile
DIRECTIONS = ("timbre", "rhythm", "tonal")  # groups that are brought to unit length
AMOUNTS = ("tempo", "equalisation", "loudness")

_CLIP = 3.0  # standard deviations, so that no one statistic can make a song an outlier


STEPS = 255  # in a unit of length; a direction seldom puts more than half of its length on one axis


def inputs(features: Features) -> dict[str, Floats]:
    """Gather what each projection reads, by song, part and statistic. Those of the song as a whole have one part."""
    statistics = features["statistics"].astype(np.float32)
    deciles = features["loudness"].astype(np.float32)
    amounts = (
        np.stack([features["log_tempo"], features["clarity"]], axis=1),
        features["equalisation"].astype(np.float32),
        (deciles - deciles[..., 5:6]).reshape(-1, deciles.shape[1] * deciles.shape[2]),
    )
    return by_group(statistics) | {name: values[:, None] for name, values in zip(AMOUNTS, amounts, strict=True)}


def by_group(statistics: Floats) -> dict[str, Floats]:
    groups = np.split(statistics, [TIMBRE_SIZE, TIMBRE_SIZE + RHYTHM_SIZE], axis=-1)
    return {WHOLE: statistics, **dict(zip(DIRECTIONS, groups, strict=True))}


@dataclass(frozen=True, eq=False)
class Projection:
    centre: Floats
    scale: Floats
    linear: Linear

    def __call__(self, parts: Floats) -> Doubles:
        return self.linear(standardised(over_parts(parts), self.centre, self.scale))

    def to_arrays(self) -> Arrays:
        return {"input_centre": self.centre, "input_scale": self.scale, **self.linear.to_arrays()}

    @classmethod
    def from_arrays(cls, arrays: Arrays, name: str) -> Self:
        size = inputs(np.zeros(0, FEATURES))[name].shape[2]
        centre, scale = (take(arrays, each, np.float32, size) for each in ("input_centre", "input_scale"))
        require(np.all(scale > 1e-6))
        return cls(centre, scale, Linear.from_arrays(arrays, size))


def over_parts(parts: Floats) -> Floats:
    """Compute the mean of each song's parts, always added in the same order."""
    return sum(parts.swapaxes(0, 1)[1:], start=parts[:, 0]) / np.float32(parts.shape[1])


def standardised(values: Floats, centre: Floats, scale: Floats) -> Floats:
    return ((values - centre) / scale).clip(-_CLIP, _CLIP)


@dataclass(frozen=True, eq=False)
class Landmarks:
    directions: NDArray[np.int8]  # landmark, axis
    crowding: NDArray[np.float32]  # landmark: taken from its likeness to any song, so that hubs do not draw them all
    places: NDArray[np.int8]  # landmark, axis
    reach: int  # landmarks that count in full; twice as many more count for less, so that the place never jumps

    def __call__(self, directions: Doubles) -> Doubles:
        return unit(self.pull(directions) @ self.places.astype(np.float64), least=1.0)

    def pull(self, directions: Doubles) -> NDArray[np.float32]:
        """Weigh each landmark for each song: 0 for all but the nearest.

        The weights are whole, so that every sum is exact.
        """
        likeness = in_steps(directions).astype(np.float32) @ self.directions.T.astype(np.float32)
        likeness -= np.rint(self.crowding)
        ranked = np.sort(likeness)[:, ::-1]
        full, none = ranked[:, [self.reach - 1]], ranked[:, [min(3 * self.reach, len(self.places)) - 1]] - 1
        return np.asarray(likeness.clip(none, full) - none)

    def to_arrays(self) -> Arrays:
        return {**vars(self), "reach": np.array(self.reach, np.int16)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, axes: int) -> Self:
        directions = take(arrays, "directions", np.int8, None, axes)
        count, reach = len(directions), int(take(arrays, "reach", np.int16))
        require(0 < reach <= count)
        return cls(
            directions, take(arrays, "crowding", np.float32, count), take(arrays, "places", np.int8, count, None), reach
        )


def in_steps(directions: Doubles) -> NDArray[np.int8]:
    return np.rint(directions * STEPS).clip(-127, 127).astype(np.int8)


@dataclass(frozen=True, eq=False)
class Position:
    """Where some songs lie, a song a row."""

    direction: Doubles  # of all the statistics together; unit length
    place: Doubles  # on the neighbour graph; unit length
    groups: Mapping[str, Doubles]

    @property
    def bearings(self) -> Doubles:
        """What a classifier's linear part reads."""
        return np.hstack([self.direction, self.place])


@dataclass(frozen=True, eq=False)
class Space:
    projections: Mapping[str, Projection]
    landmarks: Landmarks

    def __call__(self, features: Features) -> Position:
        values = {name: self.projections[name](parts) for name, parts in inputs(features).items()}
        direction = unit(values[WHOLE])
        groups = {name: unit(values[name]) for name in DIRECTIONS} | {name: values[name] for name in AMOUNTS}
        return Position(direction, self.landmarks(direction), groups)

    def to_arrays(self) -> Arrays:
        arrays = dict(nest("landmarks", self.landmarks.to_arrays()))
        for name, projection in self.projections.items():
            arrays |= nest(name, projection.to_arrays())
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        projections = {
            name: Projection.from_arrays(under(name, arrays), name) for name in (WHOLE, *DIRECTIONS, *AMOUNTS)
        }
        return cls(projections, Landmarks.from_arrays(under("landmarks", arrays), projections[WHOLE].linear.outputs))
