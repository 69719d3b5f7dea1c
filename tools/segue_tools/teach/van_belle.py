"""Van Belle's training: change the weights until the metric has the listener's statistics.

Alignments and dependencies are on the scale of -1 to 1; the paper's h, a share from 0 to 1, is (1 + ours) / 2.
"""

import numpy as np
from numpy.typing import NDArray

from segue.analysis.linear import Doubles
from segue_tools.teach.triplets import Gaps, Triplets

Votes = NDArray[np.int8]

STEPS = 60
_RATE = 2.0
_DAMPING = 3.0
_BATCH = 4096  # triplets; sums of so many votes are exact in float32


def votes(gaps: Gaps, triplets: Triplets) -> Votes:
    """Let each dimension vote on each triplet: 1 where it alone agrees with the listener, -1 where it does not."""
    cast = np.empty((len(triplets), gaps.shape[1]), np.int8)
    for start in range(0, len(triplets), _BATCH):
        batch = slice(start, start + _BATCH)
        cast[batch] = np.sign(gaps[triplets.far[batch]] - gaps[triplets.near[batch]])
    return cast


def alignment(cast: Votes) -> Doubles:
    """Measure how often each dimension agrees with the listener."""
    return np.asarray(cast.sum(axis=0, dtype=np.int32) / len(cast))


def metric_alignment(cast: Votes, margins: NDArray[np.floating]) -> Doubles:
    """Measure how often each dimension would agree with a listener who had this metric.

    That listener strays from it as often as the real one does. A metric never wavers, so without that allowance no
    weights could match a human's alignments.
    """
    sides = np.sign(margins).astype(np.int8)
    return np.asarray(np.einsum("t,td->d", sides, cast, dtype=np.int32) / len(cast) * max(sides.mean(), 0))


def dependencies(cast: Votes) -> Doubles:
    """Measure how often each dimension agrees with each other one."""
    total = np.zeros((cast.shape[1], cast.shape[1]))
    for start in range(0, len(cast), _BATCH):
        batch = cast[start : start + _BATCH].astype(np.float32)
        total += batch.T @ batch
    return total / len(cast)


def match_statistics(gaps: Gaps, triplets: Triplets, *, steps: int = STEPS) -> Doubles:
    """Fit weights with a mean of 1 by w ← w · exp(2 (C + 3I)⁻¹ (h − h_metric)), the paper's update as reconstructed.

    Dividing by the dependencies C gives a group of dimensions that say the same thing one step to share.
    """
    cast = votes(gaps, triplets)
    spread_out = _RATE * np.linalg.inv(dependencies(cast) + _DAMPING * np.eye(gaps.shape[1]))
    listener, weights = alignment(cast), np.ones(gaps.shape[1])
    for _ in range(steps):
        metric = metric_alignment(cast, triplets.margins(gaps @ weights.astype(np.float32)))
        weights *= np.exp(spread_out @ (listener - metric))
        weights /= weights.mean()
    return weights
