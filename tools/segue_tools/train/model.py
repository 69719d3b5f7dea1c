"""Fitting a model to a library: which songs are read, and how the 64 values are mixed.

However large the library, training reads a few thousand songs.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from segue.analysis.classifier import Classifier
from segue.analysis.features import Features
from segue.analysis.linear import Doubles, Linear
from segue.analysis.model import SIZE, Model, in_batches, ingredients, side_by_side
from segue.analysis.musicnn import Network
from segue.analysis.space import Space
from segue.errors import SegueError
from segue_tools.train.classifier import Examples, fit_classifier
from segue_tools.train.space import fit_space, principal_axes

_MOST_LABEL_SETS = 4  # keeps the model small, and most of the profile for the sound itself


Rows = NDArray[np.intp]

_LIBRARY_SONGS = 2500  # each becomes a landmark
_LABELLED_SONGS = 2500
_MOST_CLASSES = 32
_LEAST_SONGS = 3  # in a class


GENRE = "genre"

# Each group's share of the squared distance between two songs, against timbre's.
_SHARES = {"timbre": 1.0, "rhythm": 0.3, "tonal": 0.05, "tempo": 0.02, "equalisation": 0.02, "loudness": 0.02}
_SHARES |= {"place": 0.8, "tags": 0, GENRE: 1.0, "labels": 0.5}  # genres, and any other labels, at full trust
_NETWORK_SHARES = {"place": 2.2, "tags": 0.8, GENRE: 5.0, "labels": 1.0, "rhythm": 0.2}
_STYLE_VALUES = 14
_LABEL_VALUES = 4  # for each other label set
_ASSUMED_SONGS = 4
_LEAST_VALUES = 2  # that each group keeps, however weak


def train(
    read: Callable[[NDArray[np.intp]], Features],
    artists: Sequence[str],
    labels: Mapping[str, Sequence[tuple[str, ...]]],
    *,
    network: Network | None = None,
) -> Model:
    """Train a model of the songs whose features `read` gives by row. The same songs and labels give the same model.

    `artists` holds a key for each song, "" if unknown, and `labels` each song's classes in each label set. With a
    network, the features must hold its activations.
    """
    if not artists:
        raise SegueError("There are no songs to train on. Run `segue scan` on a folder of music first.")
    features = read(library_sample(len(artists)))
    space = fit_space(features, network)
    classifiers = {}
    for name, classes in labels.items():
        if sample := labelled_sample(name, classes, artists):
            labelled = read(sample.rows)
            bearings = in_batches(lambda batch: space(batch).bearings, labelled)
            examples = Examples(labelled, bearings, sample.members, sample.artists)
            classifiers[name] = fit_classifier(sample.classes, examples)
    kept = sorted(classifiers, key=lambda name: (name != GENRE, -classifiers[name].trust))[:_MOST_LABEL_SETS]
    return mixed(space, {name: classifiers[name] for name in kept}, features)


@dataclass(frozen=True)
class Labelled:
    classes: tuple[str, ...]
    rows: Rows
    members: Doubles  # by song and class: equal shares in each of a song's classes
    artists: Rows  # songs with one number are held out together


def library_sample(songs: int) -> Rows:
    return np.sort(np.random.default_rng(0).permutation(songs)[:_LIBRARY_SONGS])


def labelled_sample(name: str, labels: Sequence[tuple[str, ...]], artists: Sequence[str]) -> Labelled | None:
    """Sample songs of the commonest classes, or None if there are not two classes to tell apart.

    Where there are too many songs, the largest classes give up theirs first.
    """
    sizes = Counter(label for song in labels for label in song)
    classes = sorted(label for label, size in sizes.most_common(_MOST_CLASSES) if size >= _LEAST_SONGS)
    if len(classes) < 2:
        return None
    taken = dict.fromkeys(classes, 0)
    turns = {}
    for row in np.random.default_rng(0).permutation(len(labels)).tolist():
        if known := [label for label in labels[row] if label in taken]:
            turns[row] = min(taken[label] for label in known)
            for label in known:
                taken[label] += 1
    rows = sorted(sorted(turns, key=turns.__getitem__)[:_LABELLED_SONGS])
    members = np.array([[label in labels[row] for label in classes] for row in rows], np.float64)
    # An artist cannot be recognised without being heard, so that label set alone is tried on held-out songs.
    keys = [artists[row] if artists[row] and name != "artist" else row for row in rows]
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    shares = members / members.sum(axis=1, keepdims=True)
    return Labelled(tuple(classes), np.array(rows), shares, np.array([numbers[key] for key in keys]))


def mixed(space: Space, classifiers: Mapping[str, Classifier], features: Features) -> Model:
    """Make the model whose values are centred on these songs, the widest first."""
    position, supports = ingredients(space, classifiers, features)
    shares = _SHARES | _NETWORK_SHARES if space.network else _SHARES
    # The neighbour graph, the network's tags and the genres say much the same, so they share the values called style.
    style = [(position.place, shares["place"]), (position.tags, shares["tags"])]
    blocks = []
    for name, support in supports.items():
        if name == GENRE:
            style.append((support, shares[GENRE] * classifiers[name].trust))
        else:
            blocks.append((name, _compressed([(support, shares["labels"] * classifiers[name].trust)], _LABEL_VALUES)))
    blocks.insert(0, ("style", _compressed(style, _STYLE_VALUES)))
    blocks += [(name, np.sqrt(shares[name]) * np.eye(values.shape[1])) for name, values in position.groups.items()]

    joined = side_by_side(position, supports)
    matrix = linalg.block_diag(*(block for _, block in blocks))
    names = [name for name, block in blocks for _ in block.T]
    # A handful of songs say little about the spread of those that will be added, so a few typical ones are assumed.
    typical = np.concatenate([np.square(block).sum(axis=0) / block.shape[1] for _, block in blocks])
    variance = np.average([(joined @ matrix).var(axis=0), typical], axis=0, weights=[len(joined), _ASSUMED_SONGS])
    spread = np.sqrt(variance)
    guaranteed = np.concatenate([np.arange(block.shape[1]) < _LEAST_VALUES for _, block in blocks])
    chosen = np.lexsort((-spread, ~guaranteed))[:SIZE]
    chosen = chosen[np.argsort(-spread[chosen], kind="stable")]
    mix = Linear.of(matrix[:, chosen], -Linear.of(matrix[:, chosen])(joined).mean(axis=0))
    return Model(space, classifiers, mix, tuple(names[value] for value in chosen), spread[chosen].astype(np.float32))


def _compressed(parts: list[tuple[Doubles, float]], count: int) -> Doubles:
    """Build a matrix from the parts, side by side and each at its share, to their `count` principal axes."""
    scale = np.concatenate([np.full(values.shape[1], np.sqrt(share)) for values, share in parts])
    points = np.hstack([values for values, _ in parts]) * scale
    axes, _ = principal_axes(points - points.mean(axis=0), count)
    return np.asarray(scale[:, None] * axes)
