"""From a song's features to the 64 values of its profile, and from those through the weights to its 64 bytes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from segue.analysis.arrays import Arrays, from_names, nest, pack, require, take, take_names, under, unpacked
from segue.analysis.classifier import Classifier
from segue.analysis.features import VERSION, WITH_NETWORK, Features
from segue.analysis.linear import Doubles, Linear, row_sums, unit
from segue.analysis.musicnn import Network
from segue.analysis.space import Position, Space, activations_of, over_parts
from segue.errors import LibraryError
from segue.words import WORDS

SIZE = 64

_MODEL_MAGIC = b"SEGUEMDL"
_MODEL_FORMAT = 2
_UNDECIDED = 0.1  # support this near the prior points nowhere in particular
_BATCH = 512  # songs; bounds the memory, and has no bearing on the result


LIMIT = 63  # the kernel's SIMD paths rely on the difference of two values fitting a byte
FEEL = "feel"  # the group of the bytes that hold taught directions
FEEL_VARIANCE = 0.7  # summed over the directions, as songs usually lie in the ball

_WEIGHTS_MAGIC = b"SEGUEWGT"
_WEIGHTS_FORMAT = 1
_REACH = 3.0  # standard deviations of the widest value that fit within the limit


@dataclass(frozen=True, eq=False)
class Model:
    space: Space
    classifiers: Mapping[str, Classifier]  # by label set
    mix: Linear  # from the `ingredients`, side by side, to the profile
    groups: tuple[str, ...]  # what each value describes
    spread: NDArray[np.float32]  # each value's standard deviation in the library; the widest is first

    @property
    def label_sets(self) -> tuple[str, ...]:
        return tuple(self.classifiers)

    @property
    def network(self) -> Network | None:
        """What `analyse` needs, to give this model the features that it reads."""
        return self.space.network

    def words(self, features: Features) -> list[tuple[str, ...]]:
        """Find the words that hold for each song. There are none without the network."""
        return spelled(held_words(self.network, features)) if self.network else [()] * len(features)

    def embed(self, features: Features) -> Doubles:
        """Compute the 64 values of each song. A song gets the same bits alone as in any batch."""
        return in_batches(lambda batch: self.mix(_joined(self.space, self.classifiers, batch)), features)

    def likelihoods(self, features: Features, label_set: str = "genre") -> tuple[tuple[str, ...], Doubles]:
        """Return a label set's classes and each song's support for them; no classes if the model lacks that set."""
        if label_set not in self.classifiers:
            return (), np.zeros((len(features), 0))
        classifier = self.classifiers[label_set]
        return classifier.classes, in_batches(lambda batch: classifier(batch, self.space(batch).bearings), features)

    def to_bytes(self) -> bytes:
        arrays: dict[str, NDArray[Any]] = {
            "features": np.array(VERSION, np.int16),
            "groups": from_names(self.groups),
            "spread": self.spread,
            "label_sets": from_names(self.classifiers),
            **nest("space", self.space.to_arrays()),
            **nest("mix", self.mix.to_arrays()),
        }
        for number, classifier in enumerate(self.classifiers.values()):
            arrays |= nest(f"labels{number}", classifier.to_arrays())
        return pack(_MODEL_MAGIC, _MODEL_FORMAT, arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with unpacked(data, _MODEL_MAGIC, _MODEL_FORMAT, "model") as arrays:
            if take(arrays, "features", np.int16) != VERSION:
                raise LibraryError("Another version of Segue trained this model. Run `segue sync` with this one.")
            nothing = np.zeros(0, WITH_NETWORK)
            space = Space.from_arrays(under("space", arrays))
            classifiers = {
                name: Classifier.from_arrays(under(f"labels{number}", arrays), space(nothing).bearings.shape[1])
                for number, name in enumerate(take_names(arrays, "label_sets"))
            }
            mix = Linear.from_arrays(under("mix", arrays), _joined(space, classifiers, nothing).shape[1], SIZE)
            groups, spread = take_names(arrays, "groups"), take(arrays, "spread", np.float32, SIZE)
            require(len(groups) == SIZE and np.all(spread >= 0))
            return cls(space, classifiers, mix, groups, spread)


def held_words(network: Network, features: Features) -> NDArray[np.bool_]:
    """Tell which of WORDS hold for each song."""
    return network.words(over_parts(activations_of(features)))


def spelled(held: NDArray[np.bool_]) -> list[tuple[str, ...]]:
    """Turn rows of `held_words` into words. Songs with the same words share one tuple."""
    _, first, kinds = np.unique(held @ (1 << np.arange(len(WORDS))), return_index=True, return_inverse=True)
    words = [tuple(compress(WORDS, row)) for row in held[first]]
    return [words[kind] for kind in kinds.tolist()]


def ingredients(
    space: Space, classifiers: Mapping[str, Classifier], features: Features
) -> tuple[Position, Mapping[str, Doubles]]:
    """Compute what a profile is mixed from: the songs' positions, and each trusted label set's support."""
    position = space(features)
    supports = {
        name: unit(np.sqrt(classifier(features, position.bearings)) - np.exp(classifier.prior / 2), least=_UNDECIDED)
        for name, classifier in classifiers.items()
        if classifier.trust > 0
    }
    return position, supports


def side_by_side(position: Position, supports: Mapping[str, Doubles]) -> Doubles:
    return np.hstack([position.place, position.tags, *supports.values(), *position.groups.values()])


def in_batches(step: Callable[[Features], Doubles], features: Features) -> Doubles:
    return np.vstack([step(features[start : start + _BATCH]) for start in range(0, max(len(features), 1), _BATCH)])


def _joined(space: Space, classifiers: Mapping[str, Classifier], features: Features) -> Doubles:
    return side_by_side(*ingredients(space, classifiers, features))


@dataclass(frozen=True, eq=False)
class Feel:
    """Directions through the 64 values that listening tests have taught. Each takes the byte of a weak value."""

    directions: Linear = field(default_factory=lambda: Linear.of(np.zeros((SIZE, 0))))
    weight: float = 0.0

    def __call__(self, values: NDArray[np.floating]) -> Doubles:
        """Place songs in a ball of radius 1: which way a song lies says more than how far."""
        along = self.directions(values.astype(np.float32))
        return along / np.sqrt(1 + row_sums(np.square(along))) if self.directions.outputs else along


@dataclass(frozen=True, eq=False)
class Weights:
    """The squared distance between two songs' bytes is gain² · Σ weight · difference², give or take rounding."""

    values: NDArray[np.float32]
    gain: float
    feel: Feel
    kept: NDArray[np.uint8]  # the values whose bytes follow the feel's, in order

    @classmethod
    def default(cls, model: Model) -> Self:
        """Return the model's own balance between the groups."""
        return cls.of(model, np.ones(SIZE))

    @classmethod
    def of(cls, model: Model, values: ArrayLike, feel: Feel | None = None) -> Self:
        """Take these 64 weights, none negative, with the gain that makes the most of a byte.

        The widest values go first.
        """
        weights, feel = np.array(values, np.float32), feel or Feel()
        if weights.shape != (SIZE,) or not np.all(np.isfinite(weights) & (weights >= 0)):
            raise ValueError(f"weights must be {SIZE} finite numbers, none negative")
        widths = model.spread * np.sqrt(weights)
        order = np.arange(SIZE) if np.all(weights == 1) and not feel.weight else np.argsort(-widths, kind="stable")
        reach = max(_REACH * float(widths.max()), feel.weight**0.5, 1e-6)
        kept = order[: SIZE - feel.directions.outputs].astype(np.uint8)
        return cls(
            weights, float(np.float32(LIMIT / reach)), Feel(feel.directions, float(np.float32(feel.weight))), kept
        )

    def groups(self, model: Model) -> tuple[str, ...]:
        """Name what each byte describes."""
        return (FEEL,) * self.feel.directions.outputs + tuple(model.groups[value] for value in self.kept)

    def quantise(self, values: NDArray[np.floating]) -> NDArray[np.int8]:
        """Compute the bytes of sound for rows of `Model.embed`."""
        weighted = (values * np.sqrt(self.values, dtype=np.float64))[:, self.kept]
        points = np.hstack([self.feel(values) * self.feel.weight**0.5, weighted])
        return np.asarray(np.rint(points * self.gain).clip(-LIMIT, LIMIT), np.int8)

    def to_bytes(self) -> bytes:
        arrays: Arrays = {"weights": self.values, "gain": np.array(self.gain, np.float32), "kept": self.kept}
        feel = {"weight": np.array(self.feel.weight, np.float32), **self.feel.directions.to_arrays()}
        return pack(_WEIGHTS_MAGIC, _WEIGHTS_FORMAT, {**arrays, **nest(FEEL, feel)})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with unpacked(data, _WEIGHTS_MAGIC, _WEIGHTS_FORMAT, "weights") as arrays:
            values, gain = take(arrays, "weights", np.float32, SIZE), float(take(arrays, "gain", np.float32))
            feel = Feel(Linear.from_arrays(under(FEEL, arrays), SIZE), float(take(arrays, "feel.weight", np.float32)))
            kept = take(arrays, "kept", np.uint8, SIZE - feel.directions.outputs)
            require(np.all(values >= 0) and gain > 0 and feel.weight >= 0 and np.all(kept < SIZE))
            return cls(values, gain, feel, kept)
