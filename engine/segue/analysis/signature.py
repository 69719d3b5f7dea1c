"""A signature of a recording's sound, by which a copy in another format is known with no tags to go by.

It is made from the stored features, and holds two things that a codec, a filter or a change of level leaves alone:

- The course: for each of 384 statistics, whether the first excerpt is above the second, and the third above both.
  That is an accident of the performance. Two songs agree on half of the bits, however alike they sound.
- The notes: the ripple of the spectrum below 2 kHz, which tells which pitches are played and how steadily.

Signatures are kept for good and compared between desktops, so what goes into them must not change.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from segue.analysis.features import Features
from segue.analysis.identity import Name
from segue.analysis.spectrum import Floats

# Columns of the features' `statistics`
_COURSE = np.r_[192:402, 507:627, 1490:1544]  # covariances of the cepstrum and of the bands; harmony
_MEANS, _DEVIATIONS = slice(0, 24), slice(72, 96)  # of the lower mel bands

SIGNATURE = np.dtype([("course", "u1", (2 * len(_COURSE) // 8,)), ("notes", "i1", (44,))])
Signatures = NDArray[np.void]

SAME_SECONDS = 2.0  # copies differ in length by no more: encoders pad, and rips keep more or less of a pause

# Likeness is the correlation of two courses plus three times that of the notes, over four. The weights let the notes
# vouch for a loop, whose excerpts hardly differ. Neither is enough alone.
_NOTES_SHARE = 0.75
SAME = 0.79
_SAME_DESPITE_TITLES = 0.91
LEAST_NOTES = (SAME - (1 - _NOTES_SHARE)) / _NOTES_SHARE  # with a lower correlation, no course can make a match


def same_length(a: float, b: float) -> bool:
    return abs(a - b) <= SAME_SECONDS


def sign(features: Features) -> Signatures:
    """Compute the signatures of an array of songs."""
    statistics = features["statistics"]
    first, second, third = statistics[..., _COURSE].astype(np.float32).swapaxes(0, 1)
    means, deviations = (statistics[..., bands].astype(np.float32).mean(axis=1) for bands in (_MEANS, _DEVIATIONS))
    ripple = np.hstack([np.diff(means, 2), 2 * np.diff(deviations, 2)])
    signatures = np.empty(len(features), SIGNATURE)
    signatures["course"] = np.packbits(np.hstack([first > second, 2 * third > first + second]), axis=1)
    signatures["notes"] = np.rint(127 * ripple / (np.abs(ripple).max(axis=1, keepdims=True) + 1e-6))
    return signatures


def notes(signatures: Signatures) -> Floats:
    """Scale the notes so that the product of two is their correlation."""
    values = signatures["notes"].astype(np.float32)
    values /= np.sqrt(np.vecdot(values, values))[:, None] + 1e-6
    return values


def likeness(ours: Signatures, theirs: Signatures) -> Floats:
    """Compare signatures pair by pair: 1 for equal sound, and about 0 for unrelated songs."""
    differing = np.bitwise_count(ours["course"] ^ theirs["course"]).sum(axis=1) / (2 * len(_COURSE))
    both = (1 - _NOTES_SHARE) * (1 - 2 * differing) + _NOTES_SHARE * np.vecdot(notes(ours), notes(theirs))
    return np.asarray(both, np.float32)


def is_same_recording(alike: float, ours: Iterable[Name], theirs: Iterable[Name]) -> bool:
    """Tell whether a likeness makes one recording of files of one length that have these names.

    Titles of other works call for a closer match. Other versions never match: a song and its instrumental may be
    equal where the excerpts lie.
    """
    a, b = ([name for name in names if name.work] for names in (ours, theirs))
    if a and b and set(map(_version, a)).isdisjoint(map(_version, b)):
        return False
    are_other_works = a and b and {name.work for name in a}.isdisjoint(name.work for name in b)
    return alike >= (_SAME_DESPITE_TITLES if are_other_works else SAME)


def _version(name: Name) -> frozenset[str] | str:
    """Tell which version a name is of. A song may have many mixes and takes, which only the whole title tells apart."""
    return name.version if name.version.isdisjoint({"mix", "remix", "take"}) else name.title
