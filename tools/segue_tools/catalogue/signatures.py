"""The signatures of a library's songs: keeping them, and finding the pairs that match.

They outlast the features that they are made from, so a song is known again years after its file has gone.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from segue.analysis.signature import LEAST_NOTES, SAME, SAME_SECONDS, SIGNATURE, Signatures, likeness, notes, sign
from segue_tools.catalogue.cache import read_records, write_records
from segue_tools.catalogue.store import Catalogue, Entry

_FILE = "signatures"
_RECORD = np.dtype([("audio", "<u8"), ("signature", SIGNATURE)])  # in order of `audio`, after a checksum
_BATCH = 256

_CROWDED = 8192  # songs of a song's length, on average, past which it is not compared with them all
_DEALS = 24
_PILE = 128  # songs of one length that a deal leaves together, if they fall evenly

Rows = NDArray[np.intp]


def signatures_of(catalogue: Catalogue, songs: Sequence[Entry]) -> Signatures:
    """Return each song's signature, making those that are not stored. One that can't be made is blank."""
    path = catalogue.state / _FILE
    stored = read_records(path, _RECORD)
    wanted = np.array([song.audio for song in songs], np.uint64)
    places, is_stored = _look_up(stored, wanted)
    if missing := sorted(audio for audio in set(wanted[~is_stored].tolist()) if audio in catalogue.cache.rows):
        made = np.empty(len(missing), _RECORD)
        made["audio"] = missing
        for at in range(0, len(missing), _BATCH):
            made["signature"][at : at + _BATCH] = sign(catalogue.cache.read(missing[at : at + _BATCH]))
        as_bytes = np.dtype((np.void, _RECORD.itemsize))  # which numpy moves many times as fast
        stored = np.insert(stored.view(as_bytes), _look_up(stored, made["audio"])[0], made.view(as_bytes)).view(_RECORD)
        write_records(path, stored)
        places, is_stored = _look_up(stored, wanted)
    signatures = np.zeros(len(songs), SIGNATURE)
    signatures[is_stored] = stored["signature"][places[is_stored]]
    return signatures


def _look_up(stored: NDArray[np.void], audio: NDArray[np.uint64]) -> tuple[Rows, NDArray[np.bool_]]:
    keys = np.append(stored["audio"], np.uint64(0))
    places = np.searchsorted(keys[:-1], audio)
    return places, keys[places] == audio


def matches(
    ours: Signatures, our_seconds: Sequence[float], theirs: Signatures, their_seconds: Sequence[float]
) -> list[tuple[float, int, int]]:
    """Find the pairs of one length whose signatures match, as likeness, our row and theirs. The surest come first."""
    found: set[tuple[float, int, int]] = set()
    our_notes, their_notes = notes(ours), notes(theirs)
    for our_places, their_places in _line_ups(our_notes, np.array(our_seconds), their_notes, np.array(their_seconds)):
        our_order, their_order = np.argsort(our_places), np.argsort(their_places)
        line, lined_notes = their_places[their_order], their_notes[their_order]
        for at in range(0, len(ours), _BATCH):
            rows = our_order[at : at + _BATCH]
            first, last = _span(line, our_places[rows[0]], our_places[rows[-1]])
            near = our_notes[rows] @ lined_notes[first:last].T > LEAST_NOTES
            down, across = np.divmod(np.flatnonzero(near), near.shape[1])  # faster than `np.nonzero`
            a, b = rows[down], their_order[first + across]
            alike = likeness(ours[a], theirs[b])
            sure = (alike >= SAME) & (np.abs(our_places[a] - their_places[b]) <= SAME_SECONDS)
            found.update(zip(alike[sure].tolist(), a[sure].tolist(), b[sure].tolist(), strict=True))
    return sorted(found, reverse=True)


def _span(line: NDArray[np.float64], least: NDArray[np.float64], most: NDArray[np.float64]) -> tuple[Rows, Rows]:
    return np.searchsorted(line, least - SAME_SECONDS), np.searchsorted(line, most + SAME_SECONDS, "right")


def _line_ups(
    ours: NDArray[np.float32],
    our_seconds: NDArray[np.float64],
    theirs: NDArray[np.float32],
    their_seconds: NDArray[np.float64],
) -> Iterator[tuple[NDArray[np.float64], NDArray[np.float64]]]:
    """Place songs on lines, on at least one of which a song lies within `SAME_SECONDS` of its copy.

    Their lengths will do, unless very many are of one length, as previews are. Those are dealt into piles by which
    side of some random planes their notes lie on, several times over, so that the work grows with the songs alone.
    """
    first, last = _span(np.sort(their_seconds), our_seconds, our_seconds)
    if (pairs := int((last - first).sum())) <= _CROWDED * max(len(ours), len(theirs)):
        yield our_seconds, their_seconds
        return
    bits = round(np.log2(pairs / len(ours) / _PILE))
    piles = (max(our_seconds.max(), their_seconds.max()) + 2 * SAME_SECONDS) * 2.0 ** np.arange(bits)
    for planes in np.random.default_rng(0).standard_normal((_DEALS, ours.shape[1], bits), np.float32):
        yield our_seconds + (ours @ planes > 0) @ piles, their_seconds + (theirs @ planes > 0) @ piles
