"""Multidimensional scaling by random samples, in time that grows with the songs rather than with their pairs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float32]

_ROUNDS = 120
_SAMPLE = 64  # songs that every song is measured against in a round
_SETTLING = 0.6  # the last share of the rounds, whose steps shrink so that the samples' noise averages out
_STRESS_PAIRS = 200_000


@dataclass(frozen=True, eq=False)
class Layout:
    places: Points  # in units of the root mean square distance between songs
    stress: float  # 0 if every distance is kept


def lay_out(points: NDArray[np.number], dimensions: int) -> Layout:
    """Place the songs in so many dimensions, keeping their distances as well as can be.

    It starts from the principal components. Each round moves every song to where its distances to a fresh sample of
    songs would be right: Guttman's update, on a sample.
    """
    random = np.random.default_rng(0)
    songs = np.asarray(points - points.mean(axis=0), np.float32)
    songs /= np.sqrt(2 * np.square(songs).sum(axis=1).mean()) + np.float32(1e-12)
    axes = np.linalg.eigh(songs.T @ songs)[1][:, ::-1][:, :dimensions]
    places = np.pad(songs @ axes, ((0, 0), (0, dimensions - axes.shape[1])))
    lengths = np.square(songs).sum(axis=1)
    for turn in range(_ROUNDS):
        sample = random.choice(len(songs), min(_SAMPLE, len(songs)), replace=False)
        wanted = _squared_distances(songs, lengths, sample)
        now = _squared_distances(places, np.square(places).sum(axis=1), sample)
        stretch = np.sqrt(wanted / (now + np.float32(1e-6)))
        goal = places[sample].sum(axis=0) + stretch.sum(axis=1, keepdims=True) * places - stretch @ places[sample]
        step = min(1.0, 1.05 * (1 - turn / _ROUNDS) / _SETTLING) ** 2
        places += np.float32(step) * (goal / len(sample) - places)
    places -= places.mean(axis=0)
    return Layout(places, stress(songs, places))


def stress(songs: Points, places: Points) -> float:
    """Measure √(Σ (drawn − true)² / Σ true²), over all pairs of songs or a large random sample of them."""
    if len(songs) ** 2 <= 2 * _STRESS_PAIRS:
        one, other = np.triu_indices(len(songs), 1)
    else:
        one, other = np.random.default_rng(1).integers(len(songs), size=(2, _STRESS_PAIRS))
    true, drawn = (np.linalg.norm(each[one] - each[other], axis=1) for each in (songs, places))
    return float(np.linalg.norm(drawn - true) / (np.linalg.norm(true) + 1e-12))


def _squared_distances(points: Points, lengths: Points, sample: NDArray[np.integer]) -> Points:
    squares: Points = points @ (-2 * points[sample].T)
    squares += lengths[:, None]
    squares += lengths[sample]
    return np.maximum(squares, 0, out=squares)
