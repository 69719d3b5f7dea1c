"""One label set's model as it is stored and applied: two trees and a linear model of the whole song, pooled.

The trees are West and Lamere's (their section 3.2): one on events, and one on rhythm.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from segue.analysis.arrays import Arrays, from_names, nest, require, take, take_names, under
from segue.analysis.features import Features
from segue.analysis.linear import Doubles, Linear, softmax
from segue.analysis.rhythm import SEGMENT_WIDTH, WINDOW_WIDTH

LEAF_UNIT = 1024  # steps in a natural logarithm


@dataclass(frozen=True, eq=False)
class Tree:
    """Each node projects a vector on its discriminants and sends it to the likelier of two Gaussians.

    Nodes are numbered from the root, and the leaves follow them. Links only point forward.
    """

    children: NDArray[np.int16]  # node, side
    axes: NDArray[Any]  # node, input, discriminant; int8 once quantised
    means: NDArray[np.float32]  # node, side, discriminant
    variances: NDArray[np.float32]  # node, side, discriminant
    leaves: NDArray[Any]  # leaf, class: log likelihoods in LEAF_UNITs; int16 once quantised

    def leaf_of(self, vectors: NDArray[np.int8]) -> NDArray[np.intp]:
        nodes = len(self.children)
        leaf = np.zeros(len(vectors), np.intp)
        waiting = [(0, np.arange(len(vectors)))]
        while waiting:
            node, rows = waiting.pop()
            if node >= nodes:
                leaf[rows] = node - nodes
            elif len(rows):
                # Sums of at most 1,024 products of bytes are exact in float32, in whatever order BLAS adds them.
                points = self.axes[node].T.astype(np.float32) @ vectors.take(rows, axis=0).astype(np.float32).T
                second = prefers_second(points, self.means[node], self.variances[node])
                waiting += zip(self.children[node].tolist(), (rows[~second], rows[second]), strict=True)
        return leaf

    def log_likelihoods(
        self, vectors: NDArray[np.int8], counts: NDArray[np.integer] | None = None
    ) -> NDArray[np.float64]:
        """Average the log likelihoods of each song's first `counts` vectors, by song and class."""
        songs, points = flattened(vectors, counts)
        cells = songs * len(self.leaves) + self.leaf_of(points)
        visits = np.bincount(cells, minlength=len(vectors) * len(self.leaves)).reshape(-1, len(self.leaves))
        totals = visits @ self.leaves.astype(np.float64)
        return np.asarray(totals / (LEAF_UNIT * visits.sum(axis=1, keepdims=True).clip(1)))

    def to_arrays(self) -> Arrays:
        return vars(self)

    @classmethod
    def from_arrays(cls, arrays: Arrays, *, inputs: int, classes: int) -> Self:
        children = take(arrays, "children", np.int16, None, 2)
        nodes = len(children)
        require(np.all(children > np.arange(nodes)[:, None]))
        require(np.array_equal(np.sort(children, axis=None), np.arange(1, 2 * nodes + 1)))
        axes = take(arrays, "axes", np.int8, nodes, inputs, None)
        means = take(arrays, "means", np.float32, nodes, 2, axes.shape[2])
        variances = take(arrays, "variances", np.float32, *means.shape)
        require(np.all(variances > 0))
        return cls(children, axes, means, variances, take(arrays, "leaves", np.int16, nodes + 1, classes))


def flattened(
    vectors: NDArray[np.int8], counts: NDArray[np.integer] | None
) -> tuple[NDArray[np.intp], NDArray[np.int8]]:
    """List each song's first `counts` vectors, or all of them. Returns the song that each is from, and the list."""
    used = np.ones(vectors.shape[:2], bool) if counts is None else np.arange(vectors.shape[1]) < counts[:, None]
    return np.nonzero(used)[0], vectors[used]


def prefers_second(
    points: NDArray[np.floating], means: NDArray[np.floating], variances: NDArray[np.floating]
) -> NDArray[np.bool_]:
    """Tell which points (discriminant, point) are likelier under the second of two diagonal Gaussians."""
    lead = np.zeros(points.shape[1])
    for values, mean, variance in zip(points, means.T.astype(np.float64), variances.T.astype(np.float64), strict=True):
        lead += np.square(values - mean[0]) / variance[0] - np.square(values - mean[1]) / variance[1]
        lead += np.log(variance[0] / variance[1])
    return lead > 0


@dataclass(frozen=True, eq=False)
class Classifier:
    classes: tuple[str, ...]
    timbre_tree: Tree
    rhythm_tree: Tree
    linear: Linear
    votes: NDArray[np.float32]  # how much each of the `opinions` counts; none is negative
    prior: NDArray[np.float32]  # by class, as a logarithm
    trust: float  # from 0 to 1: how much it counts in the profile, by what it proved on artists it had not heard

    def __call__(self, features: Features, bearings: Doubles) -> Doubles:
        """Compute degrees of support by song and class. Each song's sum to 1."""
        return softmax(sum(map(np.multiply, self.votes, self.opinions(features, bearings)), start=self.prior))

    def opinions(self, features: Features, bearings: Doubles) -> tuple[Doubles, ...]:
        return (
            self.timbre_tree.log_likelihoods(features["segments"], features["segment_count"]),
            self.rhythm_tree.log_likelihoods(features["windows"]),
            self.linear(bearings),
        )

    def to_arrays(self) -> Arrays:
        return {
            "classes": from_names(self.classes),
            **nest("timbre_tree", self.timbre_tree.to_arrays()),
            **nest("rhythm_tree", self.rhythm_tree.to_arrays()),
            **nest("linear", self.linear.to_arrays()),
            "votes": self.votes,
            "prior": self.prior,
            "trust": np.array(self.trust, np.float32),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, bearings: int) -> Self:
        classes = take_names(arrays, "classes")
        prior = take(arrays, "prior", np.float32, len(classes))
        require(classes and np.all(prior <= 0))
        return cls(
            classes,
            Tree.from_arrays(under("timbre_tree", arrays), inputs=SEGMENT_WIDTH, classes=len(classes)),
            Tree.from_arrays(under("rhythm_tree", arrays), inputs=WINDOW_WIDTH, classes=len(classes)),
            Linear.from_arrays(under("linear", arrays), bearings, len(classes)),
            take(arrays, "votes", np.float32, 3),
            prior,
            float(take(arrays, "trust", np.float32)),
        )
