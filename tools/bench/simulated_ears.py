"""Simulated listeners who take listening tests, for measuring what is learned from them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from segue.analysis.linear import Doubles
from segue_tools.teach.learners import Hearing, Listener, by_weights
from segue_tools.teach.triplets import MetricSpace, Rows, Sorting
from segue_tools.web.sitting import choose_test


def hidden_metric(space: MetricSpace, random: np.random.Generator) -> Hearing:
    """Each weight is the product of two log-normal numbers: its own (σ = 1), and its group's (σ = 1)."""
    weights = random.lognormal(size=len(space.groups))
    for dimensions in space.by_group().values():
        weights[dimensions] *= random.lognormal()
    return by_weights(space, weights)


def misheard(hearing: Hearing, noise: float, random: np.random.Generator) -> Hearing:
    """Distances are off by `noise` times their standard deviation within the test."""

    def hear(target: int, songs: Sequence[int]) -> Doubles:
        distances = hearing(target, songs)
        return distances + random.normal(0, noise * distances.std(), len(songs))

    return hear


def chosen_tests(
    listener: Listener,
    rows: Rows,
    sound: NDArray[np.int8],
    artists: Sequence[str],
    count: int,
    random: np.random.Generator,
) -> list[Sorting]:
    """The same, on the songs among `rows` that `segue teach` would ask about."""
    asked: list[int] = []
    sortings = []
    for _ in range(count):
        target, songs = choose_test(sound[rows], [artists[row] for row in rows], asked, random)
        asked += [target, *songs]
        sortings.append(listener(int(rows[target]), rows[songs].tolist()))
    return [sorting for sorting in sortings if sorting.triplets]
