"""Fitting a model to a library: which songs are read, what the starter model lends, and how the 64 values are mixed.

However large the library, training reads a few thousand songs.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from segue.analysis.classifier import Classifier
from segue.analysis.features import Features
from segue.analysis.linear import Doubles, Linear
from segue.analysis.model import SIZE, Model, in_batches, ingredients
from segue.analysis.space import Space
from segue.analysis.spectrum import Floats
from segue.errors import LibraryError, SegueError
from segue_tools.train.classifier import Examples, borrowed, fit_classifier
from segue_tools.train.space import fit_space, principal_axes

_ENOUGH_SONGS = 60  # to fit projections that serve better than the starter's
_MOST_LABEL_SETS = 4  # keeps the model under 1 MB, and most of the profile for the sound itself


Rows = NDArray[np.intp]

_LIBRARY_SONGS = 2500  # each becomes a landmark
_LABELLED_SONGS = 2500
_MOST_CLASSES = 32
_LEAST_SONGS = 3  # in a class


GENRE = "genre"

# Each group's share of the squared distance between two songs, against timbre's.
_SHARES = {"timbre": 1.0, "rhythm": 0.3, "tonal": 0.05, "tempo": 0.02, "equalisation": 0.02, "loudness": 0.02}
_PLACE_SHARE = 0.8
_GENRE_SHARE = 1.0  # at full trust
_LABEL_SHARE = 0.5  # of any other label set, at full trust
_STYLE_VALUES = 14
_LABEL_VALUES = 4  # for each other label set
_ASSUMED_SONGS = 4
_LEAST_VALUES = 2  # that each group keeps, however weak


STARTER = Path(__file__).parent / "data" / "starter.model"
DRIFT = STARTER.with_name("codecs.npy")


def train(
    read: Callable[[NDArray[np.intp]], Features],
    artists: Sequence[str],
    labels: Mapping[str, Sequence[tuple[str, ...]]],
    *,
    starter: Model | Literal["shipped"] | None = "shipped",
) -> Model:
    """Train a model of the songs whose features `read` gives by row. The same songs and labels give the same model.

    `artists` holds a key for each song, "" if unknown, and `labels` each song's classes in each label set. The
    starter lends its projections to a small library, and its genres to one that has too few of its own.
    """
    if not artists:
        raise SegueError("There are no songs to train on. Run `segue scan` on a folder of music first.")
    if starter == "shipped":
        starter = shipped_starter()
    features = read(library_sample(len(artists)))
    space = starter.space if starter and len(artists) < _ENOUGH_SONGS else fit_space(features, shipped_drift())
    classifiers = {}
    for name, classes in labels.items():
        if sample := labelled_sample(name, classes, artists):
            labelled = read(sample.rows)
            bearings = in_batches(lambda batch: space(batch).bearings, labelled)
            examples = Examples(labelled, bearings, sample.members, sample.artists)
            classifiers[name] = fit_classifier(sample.classes, examples)
    if GENRE not in classifiers and starter and GENRE in starter.classifiers:
        classifiers[GENRE] = borrowed(starter.classifiers[GENRE])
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
    place, supports, groups = ingredients(space, classifiers, features)
    # The genres and the neighbour graph say much the same, so they share the values that are called style.
    style = [(place, _PLACE_SHARE)]
    blocks = []
    for name, support in supports.items():
        if name == GENRE:
            style.append((support, _GENRE_SHARE * classifiers[name].trust))
        else:
            blocks.append((name, _compressed([(support, _LABEL_SHARE * classifiers[name].trust)], _LABEL_VALUES)))
    blocks.insert(0, ("style", _compressed(style, _STYLE_VALUES)))
    blocks += [(name, np.sqrt(_SHARES[name]) * np.eye(values.shape[1])) for name, values in groups.items()]

    joined = np.hstack([place, *supports.values(), *groups.values()])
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


def shipped_starter() -> Model | None:
    """Load the starter model, or None if the package has none for these features. Training works either way."""
    try:
        return Model.from_bytes(STARTER.read_bytes())
    except (FileNotFoundError, LibraryError):
        return None


def shipped_drift() -> Floats | None:
    """Load how codecs move the statistics. Without that, poor copies of a song lie further from it."""
    return np.load(DRIFT) if DRIFT.exists() else None
