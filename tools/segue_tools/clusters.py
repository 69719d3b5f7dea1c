"""k-means: gathering songs that sound alike. An export's cells and a player's mixes are both made with it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Rows = NDArray[np.intp]

_BLOCK = 2048  # songs compared with every centre at once


def k_means(sample: NDArray[Any], count: int, rounds: int = 8) -> Floats:
    """Find up to `count` centres. The search starts from the first songs of the sample, so shuffle it."""
    centres = sample[:count].astype(np.float32)
    for _ in range(rounds):
        centres = cluster_means(sample, nearest_centre(sample, centres))
    return centres


def nearest_centre(sound: NDArray[Any], centres: Floats) -> Rows:
    """Number each song by the centre that is nearest to it."""
    halves = (centres**2).sum(axis=1) / 2
    blocks = (sound[at : at + _BLOCK].astype(np.float32) for at in range(0, len(sound), _BLOCK))
    return np.concatenate([(block @ centres.T - halves).argmax(axis=1) for block in blocks])


def cluster_means(sound: NDArray[Any], cluster: Rows) -> Floats:
    """Average the songs of each cluster that has any."""
    sizes = np.bincount(cluster)
    sums = np.stack([np.bincount(cluster, column) for column in sound.T], axis=1)
    return (sums[sizes > 0] / sizes[sizes > 0, None]).astype(np.float32)
