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
from segue.analysis.features import WITH_NETWORK, Features
from segue.analysis.linear import Doubles, Linear, unit
from segue.analysis.musicnn import Network
from segue.analysis.rhythm import RHYTHM_SIZE
from segue.analysis.spectrum import Floats
from segue.analysis.timbre import TIMBRE_SIZE
from segue.errors import SegueError

WHOLE = "whole"  # all the statistics together; it places a song among the landmarks and is not itself in the profile
DIRECTIONS = ("timbre", "rhythm", "tonal")  # groups that are brought to unit length
AMOUNTS = ("tempo", "equalisation", "loudness")

TAGS = "tags"  # the network's, if there is one
WITH_ACTIVATIONS = (WHOLE, "timbre")  # these read the network's activations after their statistics

_TAGS_IN_DIRECTION = 0.3  # their length beside the whole's
_SUREST = 30.0  # log odds
_CLIP = 3.0  # standard deviations, so that no one statistic can make a song an outlier


STEPS = 255  # in a unit of length; a direction seldom puts more than half of its length on one axis


def inputs(features: Features, network: Network | None) -> dict[str, Floats]:
    """Gather what each projection reads, by song, part and statistic. Those of the song as a whole have one part."""
    groups = by_group(features["statistics"].astype(np.float32))
    if network:
        activations = activations_of(features)
        groups |= {name: np.concatenate([groups[name], activations], axis=2) for name in WITH_ACTIVATIONS}
        odds = np.exp(-network.tags(over_parts(activations)).clip(-_SUREST, _SUREST))
        groups[TAGS] = np.asarray(1 / np.sqrt(1 + odds), np.float32)[:, None]  # the roots of the probabilities
    deciles = features["loudness"].astype(np.float32)
    amounts = (
        np.stack([features["log_tempo"], features["clarity"]], axis=1),
        features["equalisation"].astype(np.float32),
        (deciles - deciles[..., 5:6]).reshape(-1, deciles.shape[1] * deciles.shape[2]),
    )
    return groups | {name: values[:, None] for name, values in zip(AMOUNTS, amounts, strict=True)}


def activations_of(features: Features) -> Floats:
    if features.dtype != WITH_NETWORK:
        raise SegueError("The model was trained with musicnn, which has not heard every song. Run `segue sync`.")
    return features["activations"].astype(np.float32)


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
    def from_arrays(cls, arrays: Arrays, size: int) -> Self:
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
    reach: int  # landmarks that count in full
    horizon: int  # the weights fall to 0 at so many, so that the place never jumps

    def __call__(self, directions: Doubles) -> Doubles:
        return unit(self.pull(directions) @ self.places.astype(np.float64), least=1.0)

    def pull(self, directions: Doubles) -> NDArray[np.float32]:
        """Weigh each landmark for each song: 0 for all but the nearest.

        The weights are whole, so that every sum is exact.
        """
        likeness = in_steps(directions).astype(np.float32) @ self.directions.T.astype(np.float32)
        likeness -= np.rint(self.crowding)
        ranked = np.sort(likeness)[:, ::-1]
        full, none = ranked[:, [self.reach - 1]], ranked[:, [min(self.horizon, len(self.places)) - 1]] - 1
        return np.asarray(likeness.clip(none, full) - none)

    def to_arrays(self) -> Arrays:
        return {**vars(self), "reach": np.array(self.reach, np.int16), "horizon": np.array(self.horizon, np.int16)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, axes: int) -> Self:
        directions = take(arrays, "directions", np.int8, None, axes)
        count, reach = len(directions), int(take(arrays, "reach", np.int16))
        horizon = int(take(arrays, "horizon", np.int16)) if "horizon" in arrays else 3 * reach  # format 1 has none
        require(0 < reach <= min(count, horizon))
        crowding, places = take(arrays, "crowding", np.float32, count), take(arrays, "places", np.int8, count, None)
        return cls(directions, crowding, places, reach, horizon)


def in_steps(directions: Doubles) -> NDArray[np.int8]:
    return np.rint(directions * STEPS).clip(-127, 127).astype(np.int8)


@dataclass(frozen=True, eq=False)
class Position:
    """Where some songs lie, a song a row."""

    direction: Doubles  # of all the statistics together; unit length
    place: Doubles  # on the neighbour graph; unit length
    tags: Doubles  # the network's, along their widest axes; unit length, or no columns
    groups: Mapping[str, Doubles]

    @property
    def bearings(self) -> Doubles:
        """What a classifier's linear part reads."""
        return np.hstack([self.direction, self.place, self.tags])


def direction_and_tags(values: Mapping[str, Doubles]) -> tuple[Doubles, Doubles]:
    """From the projections' outputs, make what places a song among the landmarks, and its tags at unit length."""
    whole = unit(values[WHOLE])
    if TAGS not in values:
        return whole, whole[:, :0]
    tags = unit(values[TAGS])
    return np.hstack([whole, _TAGS_IN_DIRECTION * tags]) / np.hypot(1, _TAGS_IN_DIRECTION), tags


@dataclass(frozen=True, eq=False)
class Space:
    projections: Mapping[str, Projection]
    landmarks: Landmarks
    network: Network | None

    def __call__(self, features: Features) -> Position:
        values = {name: self.projections[name](parts) for name, parts in inputs(features, self.network).items()}
        direction, tags = direction_and_tags(values)
        groups = {name: unit(values[name]) for name in DIRECTIONS} | {name: values[name] for name in AMOUNTS}
        return Position(direction, self.landmarks(direction), tags, groups)

    def to_arrays(self) -> Arrays:
        arrays = dict(nest("landmarks", self.landmarks.to_arrays()))
        for name, projection in self.projections.items():
            arrays |= nest(name, projection.to_arrays())
        return {**arrays, **nest("network", self.network.to_arrays())} if self.network else arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        network = Network.from_arrays(layers) if (layers := under("network", arrays)) else None
        projections = {
            name: Projection.from_arrays(under(name, arrays), parts.shape[2])
            for name, parts in inputs(np.zeros(0, WITH_NETWORK), network).items()
        }
        axes = sum(projections[name].linear.outputs for name in (WHOLE, TAGS) if name in projections)
        return cls(projections, Landmarks.from_arrays(under("landmarks", arrays), axes), network)
