"""The journal's events. Each has an id of its own and never changes, so merging two journals is taking their union."""

import hashlib
import os
import time
from collections.abc import Iterable
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike, NDArray

Events = NDArray[np.void]
Ids = NDArray[np.uint64]
Numbers = NDArray[np.int64]

EVENT = np.dtype(
    {
        "names": ["id", "song", "value", "order", "time", "kind", "source", "spare"],
        "formats": ["<u8", "<u8", "<u8", "<u8", "<u4", "u1", "u1", "<u2"],
    }
)
"""`song` is a song id, or 0 for none or all. `time` is in seconds since 1970, or 0.

`order` says which of two events is the later. It is the time in microseconds, but always past that of every event that
was known where this one happened, so that no wrong clock can make a new verdict lose to the one that it replaces.
"""

_WHOLE = np.dtype((np.void, EVENT.itemsize))  # numpy copies these many times faster than field by field

MICROSECONDS = 1_000_000
ZERO_SCORE = 128
_SIEVE = 1 << 18


class Kind(IntEnum):
    # The kernel's reactions. A listen's `value` is the time on the player's own clock.
    EARLY_SKIP = 1
    LATE_SKIP = 2
    HEARD = 3
    PLAYED = 4
    REPLAYED = 5
    LOVED = 6
    BANNED = 7
    FORGOTTEN = 8
    LIFTED = 9
    # Totals, in `value`, where single events are not to be had
    SCORE = 16  # plus ZERO_SCORE
    PLAY_COUNT = 17
    STARS = 18
    # Bookkeeping
    UNDONE = 32  # `value` is the event taken back
    SAME = 33  # `song` and `value` are ids of one recording
    APART = 34  # and now they are not
    SEEN = 35  # the id is that of a log or a line of one that has been read


class Source(IntEnum):
    PLAYER = 0
    COMMAND = 1
    PLUGIN = 2  # Rockbox's, which sees the plays that Rockbox also logs
    LOG = 3  # Rockbox's playback.log
    SCROBBLER_LOG = 4
    IMPORT = 5
    TAGS = 6


def make(kind: ArrayLike, id: ArrayLike, **fields: ArrayLike) -> Events:
    """Make an event for each id. Any other field is one value for all, or a list."""
    ids = np.asarray(id, np.uint64)
    events = np.zeros(len(ids), EVENT)
    events["id"], events["kind"] = ids, kind
    for name, values in fields.items():
        events[name] = np.asarray(values, EVENT[name])
    return events


def join(parts: Iterable[Events]) -> Events:
    return np.concatenate([part.view(_WHOLE) for part in (np.zeros(0, EVENT), *parts)]).view(EVENT)


def chosen(events: Events, which: NDArray[np.bool_]) -> Events:
    return events.view(_WHOLE)[which].view(EVENT)


def of_kind(events: Events, *kinds: Kind) -> Events:
    wanted = np.zeros(256, bool)
    wanted[list(kinds)] = True
    return chosen(events, wanted[events["kind"]])


def mixed(*columns: ArrayLike) -> Ids:
    """Hash rows of numbers into ids, so that every desktop gives one fact the same id."""
    ids = np.zeros(1, np.uint64)
    for column in columns:
        ids = (ids + np.asarray(column, np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        ids ^= ids >> np.uint64(29)
        ids *= np.uint64(0xBF58476D1CE4E5B9)
        ids ^= ids >> np.uint64(32)
    return ids


def key_of(*parts: object) -> int:
    """Hash texts into an id."""
    text = "\n".join(map(str, parts)).encode(errors="surrogateescape")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest())


def new_ids(count: int) -> Ids:
    return np.frombuffer(os.urandom(8 * count), np.uint64)


def undoing(ids: ArrayLike) -> Events:
    return make(Kind.UNDONE, mixed(Kind.UNDONE, ids), value=ids)


def now() -> int:
    """Read the clock, in microseconds since 1970."""
    return round(time.time() * MICROSECONDS)


def places_in(ordered: Ids, wanted: Ids) -> Numbers:
    """Find where each wanted id is in a sorted array, or -1."""
    if not len(ordered):
        return np.full(len(wanted), -1)
    places = np.searchsorted(ordered, wanted) % len(ordered)
    return np.where(ordered[places] == wanted, places, -1)


def is_among(wanted: Ids, others: Ids) -> NDArray[np.bool_]:
    """Tell which of the wanted ids are among the others."""
    if not (len(wanted) and len(others)):
        return np.zeros(len(wanted), bool)
    few, many = sorted((wanted, others), key=len)
    sieve = np.zeros(_SIEVE, bool)  # ids are hashes, so this spares sorting or searching for most of the many
    sieve[few % np.uint64(_SIEVE)] = True
    rows = np.flatnonzero(sieve[many % np.uint64(_SIEVE)])
    if few is wanted:
        return places_in(np.sort(others[rows]), wanted) >= 0
    found = np.zeros(len(wanted), bool)
    found[rows] = places_in(np.sort(others), wanted[rows]) >= 0
    return found
