"""West and Lamere's two trained models. Each places songs in a space where distance is Euclidean."""

import numpy as np
from numpy.typing import NDArray

from segue.analysis.features import Features
from segue.analysis.linear import Doubles, softmax
from segue_tools.labels.folds import Discriminant, Rows, membership
from segue_tools.labels.sets import Classes, class_sizes
from segue_tools.train.classifier import grow

CLASSES = 10


def lda_space(features: Features, labels: Classes) -> Doubles | None:
    """Compute for each song the share of its segments that Fisher's discriminant gives to each class.

    The songs that have labels are trained on. None if they hold fewer than two classes.
    """
    rows, member = _examples(labels)
    if member.shape[1] < 2:
        return None
    songs, segments = _segments(features[rows])
    discriminant = Discriminant.fit(segments, member[songs])
    songs, segments = _segments(features)
    votes = np.zeros((len(features), member.shape[1]))
    np.add.at(votes, (songs, discriminant.scores(segments).argmax(axis=1)), 1)
    return np.asarray(votes / votes.sum(axis=1, keepdims=True))


def cart_space(features: Features, labels: Classes) -> Doubles | None:
    """Compute the paper's profile: each song's likelihoods of ten classes, from a tree trained as `lda_space` is."""
    rows, member = _examples(labels)
    if member.shape[1] < 2:
        return None
    tree = grow(features["segments"][rows], features["segment_count"][rows], member.astype(float))
    return softmax(tree.log_likelihoods(features["segments"], features["segment_count"]))


def _examples(labels: Classes) -> tuple[Rows, NDArray[np.bool_]]:
    """Return the songs in the ten largest classes, and which of those classes each is in."""
    largest = {name for name, _ in class_sizes(labels).most_common(CLASSES)}
    _, member = membership([tuple(name for name in song if name in largest) for song in labels])
    rows = np.flatnonzero(member.any(axis=1))
    return rows, member[rows]


def _segments(features: Features) -> tuple[Rows, NDArray[np.float32]]:
    songs, slots = np.nonzero(np.arange(features["segments"].shape[1]) < features["segment_count"][:, None])
    return songs, features["segments"][songs, slots].astype(np.float32)
