"""How likely the listener is to keep each song, from what was played and skipped, and in which sittings.

It is a Gaussian process over sound, artist, album and genre. A sitting in which even well-liked songs were skipped
is taken for a mood, and its skips count for little.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from segue_tools.clusters import Floats, Rows

Numbers = NDArray[np.float64]

DAY = 86400

_UNKNOWN = 0.35  # the liking for a song that is like nothing heard
_WIDTH = 0.7  # of the mean squared distance between songs
# Variances of a liking: what sound explains; what artist, album and genre each do; a song's own; and one listen's luck.
_BY_SOUND, _BY_KIN, _OWN, _LUCK = 0.1, (0.03, 0.02, 0.02), 0.08, 0.12
_HALF_LIFE = 180 * DAY

_BREAK = 3600  # seconds between two sittings
_SKIPS_A_SITTING = 10  # however many there were, they weigh no more than this
_MOODY, _KEPT_IN_A_MOOD = (
    0.15,
    0.3,
)  # the share of sittings in the wrong mood, and of the usual keeping that is left then
_MOODY_WEIGHT = 0.15

_SITS_OUT = (4, 28, 365)  # days: at least, after one skip and nothing else, and at most
_MAX_JUDGED = 1000  # songs; the solve is cubic in it
_BLOCK = 4096


@dataclass(frozen=True)
class Listens:
    """Plays and skips, the oldest first."""

    row: Rows
    kept: Numbers  # how much of a play each was
    skipped: Numbers  # and how much of a skip
    time: Numbers  # seconds since 1970


@dataclass(frozen=True)
class Liking:
    """By row."""

    chance: Numbers  # of being kept, roughly from 0 to 1
    sits_out: NDArray[np.bool_]  # lately skipped


def estimate_liking(sound: Floats, kin: Rows, listens: Listens, standing: Numbers, now: float) -> Liking:
    """Estimate the liking for each row of `sound`.

    `kin` numbers each row's artist, album and genre, with 0 for none. `standing` is what is known beside the listens,
    as so many plays or, below 0, skips: stars, a love or a ban.
    """
    count, row = len(sound), listens.row
    fading = 0.5 ** (np.maximum(now - listens.time, 0) / _HALF_LIFE)
    sitting = np.cumsum(np.diff(listens.time, prepend=0) > _BREAK).astype(np.intp)
    kept = np.bincount(row, listens.kept * fading, count).astype(np.float64) + np.maximum(standing, 0.0)
    skips = (
        listens.skipped
        * (_SKIPS_A_SITTING / np.maximum(np.bincount(sitting, listens.skipped), _SKIPS_A_SITTING))[sitting]
    )

    def skipped_by(weights: Numbers) -> Numbers:
        return np.asarray(np.bincount(row, weights * fading, count) + np.maximum(-standing, 0))

    latest = np.zeros(count)
    latest[row] = listens.time
    judged = np.flatnonzero(kept + skipped_by(skips) > 0)
    judged = judged[np.lexsort((-kept[judged], -latest[judged] // (30 * DAY)))[:_MAX_JUDGED]]
    process = _Process(sound, kin, judged)

    # What each listen would have been expected to be: by the song's neighbours, and by its other listens.
    others_kept, others_skipped = kept[row] - listens.kept * fading, skipped_by(skips)[row] - skips * fading
    expected = (others_kept + process.by_neighbours(kept, skipped_by(skips))[row]) / (others_kept + others_skipped + 1)
    mood = 1 - (1 - _MOODY_WEIGHT) * _moodiness(sitting, listens, np.clip(expected, 0.1, 0.9))[sitting]
    skipped = skipped_by(skips * mood)
    prior = np.clip(process.everywhere(kept, skipped), 0, 1)
    trust = _LUCK / _OWN  # in listens
    chance = (kept + trust * prior) / (kept + skipped + trust)

    last_skip = np.zeros(count)  # its time, if no play came after it
    last_skip[row] = listens.time * (listens.skipped > 0)
    least, usual, most = _SITS_OUT
    against = np.clip(skipped_by(listens.skipped * mood) - kept, -8, 8)
    return Liking(chance, now - last_skip < np.clip(usual * 2 ** (against - 1), least, most) * DAY)


def _moodiness(sitting: Rows, listens: Listens, expected: Numbers) -> Numbers:
    """Work out the chance that each sitting was in the wrong mood."""

    def log_likelihood(keeping: Numbers) -> Numbers:
        each = (listens.kept > 0) * np.log(keeping) + (listens.skipped > 0) * np.log(1 - keeping)
        return np.asarray(np.bincount(sitting, each))

    odds = np.log(_MOODY / (1 - _MOODY)) + log_likelihood(_KEPT_IN_A_MOOD * expected) - log_likelihood(expected)
    return np.asarray((1 + np.tanh(odds / 2)) / 2)


class _Process:
    """A Gaussian process over the `judged` rows."""

    def __init__(self, sound: Floats, kin: Rows, judged: Rows) -> None:
        self._kin, self._judged = kin, judged
        self._sound = sound / np.float32(np.sqrt(_WIDTH * 2 * sound.var(axis=0).sum()) or 1)
        self._alike = self._by_sound(self._sound[judged]).astype(np.float64)
        for share, numbers in zip(_BY_KIN, kin[judged].T, strict=True):
            self._alike += share * ((numbers[:, None] == numbers) & (numbers > 0))

    def _by_sound(self, some: Floats) -> Floats:
        judged = self._sound[self._judged]
        alike = some @ (2 * judged.T)
        alike -= (some**2).sum(axis=1)[:, None]
        alike -= (judged**2).sum(axis=1) - np.float32(np.log(_BY_SOUND))
        return np.asarray(np.exp(alike, out=alike))

    def _solve(self, kept: Numbers, skipped: Numbers) -> tuple[Numbers, Numbers]:
        """Return each judged row's weight, and what the others alone say of it."""
        listens = (kept + skipped)[self._judged]
        inverse = np.linalg.inv(self._alike + np.diag(_OWN + _LUCK / listens))
        surprise = kept[self._judged] / listens - _UNKNOWN
        weights = inverse @ surprise
        return weights, _UNKNOWN + surprise - weights / inverse.diagonal()

    def by_neighbours(self, kept: Numbers, skipped: Numbers) -> Numbers:
        """Estimate the liking for each judged row from the others."""
        liking = np.full(len(self._sound), _UNKNOWN)
        liking[self._judged] = self._solve(kept, skipped)[1]
        return liking

    def everywhere(self, kept: Numbers, skipped: Numbers) -> Numbers:
        """Estimate the liking for every row from the others."""
        weights, left_out = self._solve(kept, skipped)
        blocks = (self._sound[at : at + _BLOCK] for at in range(0, len(self._sound), _BLOCK))
        liking: Numbers = np.concatenate([self._by_sound(block) @ weights.astype(np.float32) for block in blocks])
        liking = liking.astype(np.float64) + _UNKNOWN
        for share, numbers in zip(_BY_KIN, self._kin.T, strict=True):
            liking += share * np.bincount(numbers[self._judged], weights, numbers.max() + 1)[numbers] * (numbers > 0)
        liking[self._judged] = left_out
        return liking
