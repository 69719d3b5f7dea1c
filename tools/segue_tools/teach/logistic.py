"""The weights, and the directions of feel, under which the listener's answers are likeliest.

The weights come from non-negative logistic regression. A mood is spread thinly over many values, where no weight on a
single one can reach it; so feel is a few directions through the 64 values along which near songs lie together.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit

from segue.analysis.linear import Doubles, Linear
from segue.analysis.model import FEEL_VARIANCE, Feel
from segue_tools.teach.triplets import Gaps, Sorting, Triplets

# A weight is exp(sureness + its group's term + arsinh(its own)), and these are the terms' prior standard deviations.
# The arsinh makes the prior convex in the weight. Without it, one of several like dimensions takes the weight of all.
_SURENESS, _GROUP, _OWN = 3.0, 2.0, 1.0
_STEPS = 150
_LARGEST = 15.0  # of a log weight; only a line search's wild first guess gets there


DIRECTIONS = 4
_SHARE = 2 / 3  # of the usual distance. More gains nothing, and the rest of the sound must still tell neighbours apart
_RADIUS = 2.0  # of the usual song, before `Feel` squashes it into the ball
_FEEL_SURENESS, _SOUND_SURENESS = 1.5, 0.3  # log odds of an answer for a unit of squared distance in feel, and in sound
_PRIOR = 5.0  # precision of each term, for values whose variances sum to 1
_QUIRK = 1.2  # how much of a song's place may be its own, and not explained by its sound
_FEEL_STEPS = 50


def fit_logistic(gaps: Gaps, triplets: Triplets, groups: Sequence[str]) -> Doubles:
    """Fit weights with a mean of 1. The prior keeps them even until answers say otherwise, so that none runs away."""
    _, group = np.unique(groups, return_inverse=True)
    count = len(group)
    unit = 1 / (float(gaps.mean()) * count + 1e-12)  # the usual distance becomes 1

    def weights_of(terms: Doubles) -> Doubles:
        logs = np.arcsinh(_OWN * terms[:count]) + _GROUP * terms[count:-1][group] + _SURENESS * terms[-1]
        return np.asarray(unit * np.exp(logs.clip(-_LARGEST, _LARGEST)))

    def cost(terms: Doubles) -> tuple[float, Doubles]:
        weights = weights_of(terms)
        total, by_pair = surprise(triplets, (gaps @ weights.astype(np.float32)).astype(np.float64))
        by_log = by_pair.astype(np.float32) @ gaps * weights
        by_own = by_log * _OWN / np.hypot(1, _OWN * terms[:count])
        slope = np.hstack([by_own, _GROUP * np.bincount(group, by_log), _SURENESS * by_log.sum()])
        return total + float(terms @ terms) / 2, slope + terms

    # The groups start level. From their usual balance, a small group's signal is too faint to climb towards.
    shares = np.bincount(group, gaps.mean(axis=0)) * unit * (group.max() + 1)
    start = np.hstack([np.zeros(count), -np.log(shares.clip(1e-3)) / _GROUP, 0])
    best = minimize(cost, start, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS, "ftol": 1e-6})
    weights = weights_of(best.x)
    return np.asarray(weights / weights.mean())


def surprise(triplets: Triplets, distances: Doubles) -> tuple[float, Doubles]:
    """Return minus the log likelihood of the answers, and its slope by each pair's distance. A margin is log odds."""
    margins, pairs = triplets.margins(distances), len(distances)
    pull = triplets.worth * expit(-margins)
    slope = np.bincount(triplets.near, pull, pairs) - np.bincount(triplets.far, pull, pairs)
    return float(triplets.worth @ np.logaddexp(0, -margins)), np.asarray(slope, np.float64)


def find_feel(values: NDArray[np.floating], sortings: Sequence[Sorting]) -> Feel:
    """Find the directions under which the answers are likeliest."""
    centre = values.mean(axis=0)
    scale = float(np.sqrt(values.var(axis=0).sum())) + 1e-12
    points = (values - centre) / scale
    directions = _refined(points, Triplets.of(sortings), _first_guess(points, sortings))
    directions *= _RADIUS / (np.sqrt((points @ directions).var(axis=0).sum()) + 1e-12) / scale
    return Feel(Linear.of(directions, -centre @ directions), _SHARE / (1 - _SHARE) * scale**2 / FEEL_VARIANCE)


def _first_guess(points: Doubles, sortings: Sequence[Sorting]) -> Doubles:
    """Guess the directions: the leading eigenvectors of the targets' covariance with near songs, less that with far."""
    contrasts = [points[list(each.near)].mean(axis=0) - points[list(each.far)].mean(axis=0) for each in sortings]
    together = points[[each.target for each in sortings]].T @ np.reshape(contrasts, (-1, points.shape[1]))
    return np.asarray(_RADIUS * np.linalg.eigh(together + together.T)[1][:, : -DIRECTIONS - 1 : -1])


def _refined(points: Doubles, triplets: Triplets, guess: Doubles) -> Doubles:
    """Improve a guess at the directions, until the answers are likeliest.

    Each tested song also gets a quirk, which takes up what its sound cannot explain and is then thrown away.
    """
    tested, pairs = np.unique(triplets.pairs, return_inverse=True)
    songs = points[tested]
    signs = np.tile([1.0, -1.0], len(triplets.pairs))
    subtract = csr_array((signs, pairs.ravel(), np.arange(0, pairs.size + 1, 2)), (len(triplets.pairs), len(songs)))
    spread_back = subtract.T
    in_sound = _SOUND_SURENESS * np.square(subtract @ songs).sum(axis=1)

    def cost(terms: Doubles) -> tuple[float, Doubles]:
        directions, quirks = np.split(terms.reshape(-1, DIRECTIONS), [len(guess)])
        along = songs @ directions + _QUIRK * quirks
        reach = np.sqrt(1 + np.square(along).sum(axis=1, keepdims=True))
        places = along / reach
        apart = subtract @ places
        total, by_pair = surprise(triplets, in_sound + _FEEL_SURENESS * np.square(apart).sum(axis=1))
        by_place = spread_back @ (2 * _FEEL_SURENESS * apart * by_pair[:, None])
        by_along = (by_place - places * (by_place * places).sum(axis=1, keepdims=True)) / reach
        slope = np.vstack([songs.T @ by_along, _QUIRK * by_along]).ravel()
        return total + _PRIOR * float(terms @ terms) / 2, slope + _PRIOR * terms

    start = np.vstack([guess, np.zeros((len(songs), DIRECTIONS))]).ravel()
    best = minimize(cost, start, jac=True, method="L-BFGS-B", options={"maxiter": _FEEL_STEPS, "ftol": 1e-5})
    return np.array(best.x.reshape(-1, DIRECTIONS)[: len(guess)])
