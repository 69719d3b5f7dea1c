"""Scores of one model's rankings: Logan and Salomon's, as West and Lamere use them, and stricter ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from segue_tools.labels.folds import Rows, Truth, membership, number_keys

TOP = 10
CLOSEST = (5, 10, 20)
RESAMPLES = 1000

PerSeed = NDArray[np.float64]  # NaN for a seed to which the measure does not apply


@dataclass(frozen=True)
class Ranking:
    """What a model answers for each song of a small library. Hub terms mean that order need not follow distance."""

    order: Rows  # [seed, place]: all the other songs, best first
    distance: NDArray[Any]  # [seed, song]

    @classmethod
    def of_distances(cls, distance: NDArray[Any]) -> Self:
        # Ties are broken at random: the order of files follows artist and genre, and would pass for skill.
        seeds = np.arange(len(distance))[:, None]
        order = np.lexsort((np.random.default_rng(0).random(distance.shape), distance))
        return cls(order[order != seeds].reshape(len(distance), -1), distance)

    @classmethod
    def of_points(cls, points: NDArray[Any]) -> Self:
        return cls.of_distances(cdist(points, points))


@dataclass(frozen=True)
class Estimate:
    """A mean, and its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Scores:
    """Every measure for every seed, kept apart so that folds can be pooled and models compared seed by seed."""

    measures: dict[str, PerSeed]
    artists: Sequence[str]  # of the seeds

    @classmethod
    def pooled(cls, folds: Sequence[Self]) -> Self:
        measures = {name: np.concatenate([fold.measures[name] for fold in folds]) for name in folds[0].measures}
        return cls(measures, [artist for fold in folds for artist in fold.artists])

    def estimate(self, measure: str) -> Estimate | None:
        """Estimate a measure's mean, or return None if the tags allow it for no seed."""
        values = self.measures[measure]
        return ratio(values, np.ones(len(values)), self.artists)

    def mean(self, measure: str) -> float:
        return float(np.nanmean(self.measures[measure]))


def score(ranking: Ranking, truth: Truth) -> Scores:
    """Compute all measures of one library.

    Those of genre count only songs that have one, as seeds and as suggestions.
    """
    _, member = membership(truth.genres)
    artists, albums = number_keys(truth.artists), number_keys(truth.albums)

    # Each of these is [seed, place], as the ranking is.
    same = {
        "genre": np.take_along_axis(member.astype(np.float32) @ member.T > 0, ranking.order, axis=1),
        "artist": artists[ranking.order] == artists[:, None],
        "album": albums[ranking.order] == albums[:, None],
    }
    distance = np.take_along_axis(ranking.distance, ranking.order, axis=1)
    has_genre = np.array([bool(genres) for genres in truth.genres])
    everyone = np.ones(ranking.order.shape, bool)
    counted = {
        "genre": has_genre[ranking.order] & has_genre[:, None],
        "artist": everyone & np.array([bool(artist) for artist in truth.artists])[:, None],
        "album": everyone & np.array([bool(album) for album in truth.albums])[:, None],
    }

    measures = {"distance_all": _mean_where(distance, everyone)}
    for tag in same:
        measures[f"distance_same_{tag}"] = _mean_where(distance, same[tag])
        for count in CLOSEST:
            found = (same[tag] & _first(counted[tag], count)).sum(axis=1)
            measures[f"same_{tag}_in_{count}"] = np.where(counted[tag].any(axis=1), found, np.nan)

    by_others = counted["genre"] & ~same["artist"]
    measures["genre_by_others"] = _mean_where(same["genre"], _first(by_others, TOP))
    measures["genre_by_chance"] = _mean_where(same["genre"], by_others)
    mates = same["artist"].sum(axis=1)
    measures["own_artist"] = np.where(mates > 0, same["artist"][:, :TOP].any(axis=1), np.nan)
    measures["own_artist_by_chance"] = np.where(mates > 0, _chance_of_a_mate(mates, len(truth) - 1), np.nan)
    measures["times_suggested"] = np.bincount(ranking.order[:, :TOP].ravel(), minlength=len(truth)).astype(float)
    measures["never_suggested"] = (measures["times_suggested"] == 0).astype(float)
    return Scores(measures, truth.artists)


def lift(scores: Scores, baseline: Scores) -> Estimate | None:
    """Compute the same-genre share of the top ten by other artists, less chance, as a multiple of the baseline's."""
    ours, theirs = (each.measures["genre_by_others"] - each.measures["genre_by_chance"] for each in (scores, baseline))
    return ratio(ours, theirs, scores.artists)


def ratio(above: PerSeed, below: PerSeed, artists: Sequence[str]) -> Estimate | None:
    """Estimate the ratio of two sums over seeds.

    Whole artists are resampled, as one artist's songs succeed or fail together.
    """
    known = np.flatnonzero(~np.isnan(above + below))
    if not below[known].sum():
        return None
    groups = number_keys([artists[row] for row in known.tolist()])
    sums = np.stack([np.bincount(groups, above[known]), np.bincount(groups, below[known])], axis=1)
    draws = np.random.default_rng(0).multinomial(len(sums), np.full(len(sums), 1 / len(sums)), RESAMPLES) @ sums
    draws = draws[draws[:, 1] != 0]
    low, high = np.percentile(draws[:, 0] / draws[:, 1], [2.5, 97.5])
    return Estimate(float(sums[:, 0].sum() / sums[:, 1].sum()), float(low), float(high))


def _first(allowed: NDArray[np.bool_], count: int) -> NDArray[np.bool_]:
    return allowed & (allowed.cumsum(axis=1, dtype=np.int32) <= count)


def _mean_where(values: NDArray[Any], where: NDArray[np.bool_]) -> PerSeed:
    counts = where.sum(axis=1)
    means: PerSeed = np.sum(values, axis=1, where=where, dtype=float) / np.where(counts > 0, counts, np.nan)
    return means


def _chance_of_a_mate(mates: Rows, others: int) -> PerSeed:
    """Work out how often ten songs drawn from `others` hold at least one of `mates`."""
    misses = np.clip(1 - mates[:, None] / (others - np.arange(min(TOP, others))), 0, 1)
    chance: PerSeed = 1 - misses.prod(axis=1)
    return chance
