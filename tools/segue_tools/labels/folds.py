"""What the tags say about a collection, its division into folds that share no artist, and a plain classifier."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from segue.analysis.linear import Doubles

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Truth:
    """The right answers, a song a row. An empty artist, album or tuple of genres is unknown, and matches nothing."""

    genres: Sequence[tuple[str, ...]]
    artists: Sequence[str]
    albums: Sequence[str]

    def __len__(self) -> int:
        return len(self.artists)

    def take(self, rows: Rows) -> Self:
        return type(self)(
            [self.genres[row] for row in rows], [self.artists[row] for row in rows], [self.albums[row] for row in rows]
        )


def number_keys(keys: Sequence[str]) -> Rows:
    """Number the keys from 0, equal keys alike. Each empty key gets a number of its own."""
    numbers: dict[str | int, int] = {}
    return np.array([numbers.setdefault(key or row, len(numbers)) for row, key in enumerate(keys)], np.intp)


def membership(classes: Sequence[tuple[str, ...]]) -> tuple[list[str], NDArray[np.bool_]]:
    """Return the sorted class names, and whether each song (row) is in each class (column)."""
    names = sorted({name for song in classes for name in song})
    column = {name: index for index, name in enumerate(names)}
    member = np.zeros((len(classes), len(names)), bool)
    for row, song in enumerate(classes):
        member[row, [column[name] for name in song]] = True
    return names, member


def artist_folds(artists: Sequence[str], genres: Sequence[tuple[str, ...]], *, count: int = 2, seed: int = 0) -> Rows:
    """Choose each song's fold. An artist's songs stay together, and each genre is divided as evenly as that allows."""
    songs_by = defaultdict(list)
    for row, artist in enumerate(number_keys(artists)):
        songs_by[artist].append(row)
    folds = np.zeros(len(artists), np.intp)
    sizes = [0] * count
    genre_sizes: defaultdict[tuple[str, ...], list[int]] = defaultdict(lambda: [0] * count)
    for artist in np.random.default_rng(seed).permutation(len(songs_by)):
        rows = songs_by[artist]
        in_genre = genre_sizes[Counter(genres[row][:1] for row in rows).most_common(1)[0][0]]
        *_, fold = min(zip(in_genre, sizes, range(count), strict=True))
        folds[rows] = fold
        in_genre[fold] += len(rows)
        sizes[fold] += len(rows)
    return folds


@dataclass(frozen=True, eq=False)
class Discriminant:
    """Gaussian classes that share one covariance. The best score goes to the mean nearest by Mahalanobis distance,
    which is also the nearest in the space of Fisher's discriminants."""

    means: Doubles  # class, value
    directions: Doubles  # value, class

    @classmethod
    def fit(cls, points: NDArray[Any], member: NDArray[np.bool_], *, shrinkage: float = 0.01) -> Self:
        """Fit the classes' means and their shared covariance.

        `member` is by point and class, and every class needs a point.
        """
        rows, classes = np.nonzero(member)
        means = member.T @ points.astype(float) / member.sum(axis=0)[:, None]
        residuals = points[rows] - means[classes]
        within = residuals.T @ residuals / len(rows)
        within += (shrinkage * np.trace(within) / len(within) + 1e-9) * np.eye(len(within))
        return cls(means, np.asarray(np.linalg.solve(within, means.T), np.float64))

    def scores(self, points: NDArray[Any]) -> Doubles:
        """Compute log likelihoods by point and class, less a constant for each point."""
        return np.asarray(points @ self.directions - (self.means * self.directions.T).sum(axis=1) / 2)
