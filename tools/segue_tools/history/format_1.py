"""Bringing what format 1 stored into the journal: a history that stood alone, and its ledger of imported log lines."""

import struct
from pathlib import Path

import numpy as np

from segue import exporting, layout
from segue.errors import NewerFormatError
from segue.exporting import TICK_SECONDS
from segue.layout import NO_SONG
from segue_tools.history.events import MICROSECONDS, ZERO_SCORE, Events, Kind, chosen, join, make, mixed
from segue_tools.history.recorded import HistoryOnDisk, rising
from segue_tools.history.table import split_entries

_LEDGER_COPIES = ("imported.0", "imported.1")
_LEDGER_HEADER = struct.Struct("<4sIQ")  # magic, version, when it was written
_LEDGER_ENTRY = np.dtype([("key", "<u8"), ("position", "<u4")])  # that the history has once the line is in it


def events_of(history: HistoryOnDisk) -> Events:
    """Make events of all that a history holds. Its forgettings are applied here: they knew of no other history."""
    if not (history.header and history.songs):
        return join([])
    count, entries = len(history.songs.ids), history.table()
    log = np.array(history.kernel.events, np.int64).reshape(-1, 3)
    reactions, songs = np.divmod(log[:, 0], 1 << exporting.REACTION_SHIFT)
    stands = (reactions > 0) & (reactions != Kind.FORGOTTEN) & (reactions <= Kind.LIFTED) & (songs < count)
    for row in np.flatnonzero(reactions == Kind.FORGOTTEN):
        stands[:row] &= (songs[:row] != songs[row]) & (songs[row] != NO_SONG)
        entries[(np.arange(count) == songs[row]) | (songs[row] == NO_SONG)] = 0
    orphans, their_entries = history.orphans()
    ids, entries = np.append(history.songs.ids, orphans), np.append(entries, their_entries)

    rows = np.flatnonzero(stands)
    times = history.times_of(log[rows, 1])
    times = np.where(abs(log[rows, 2] - times) < 2 * TICK_SECONDS, log[rows, 2], times)  # the same, but finer
    first = int(times.min(initial=history.times_of(np.array([history.header.tick]))[0])) * MICROSECONDS
    logged = make(
        reactions[rows],
        mixed(history.header.sequence + rows, ids[songs[rows]], reactions[rows], log[rows, 1], log[rows, 2]),
        song=ids[songs[rows]],
        order=rising((times * MICROSECONDS).tolist(), first),
        time=times,
    )
    ticks, scores, verdicts = split_entries(entries)
    played = {"value": scores + ZERO_SCORE, "time": history.times_of(ticks)}
    totals = make(Kind.SCORE, mixed(Kind.SCORE, ids, ticks, scores + ZERO_SCORE), song=ids, order=first, **played)
    given = make(verdicts, mixed(verdicts, ids, *history.header), song=ids, order=first, time=first // MICROSECONDS)
    events = join([totals[ticks != 0], given[np.isin(verdicts, (Kind.LOVED, Kind.BANNED))], logged])
    return chosen(events, events["song"] != 0)


def ledger_events(directory: Path, history: HistoryOnDisk) -> Events:
    """Make an event for each log line that is in this history, so that it is not imported again."""
    entries = _read_ledger(directory)
    if entries is None:
        return join([])
    return make(Kind.SEEN, entries["key"][entries["position"] <= history.position])


def has_damaged_ledger(directory: Path) -> bool:
    return any((directory / name).exists() for name in _LEDGER_COPIES) and _read_ledger(directory) is None


def drop_ledger(directory: Path, *, even_if_damaged: bool = False) -> None:
    if even_if_damaged or not has_damaged_ledger(directory):
        for name in (*_LEDGER_COPIES, "imported.lock"):
            (directory / name).unlink(missing_ok=True)


def _read_ledger(directory: Path) -> Events | None:
    for copy in filter(Path.exists, (directory / name for name in _LEDGER_COPIES)):
        data = copy.read_bytes()
        if len(data) >= _LEDGER_HEADER.size + 4 and data.startswith(b"SGIM") and layout.is_sealed(data):
            if _LEDGER_HEADER.unpack_from(data)[1] > 1:
                raise NewerFormatError(f"A later Segue wrote {copy}. Upgrade Segue.")
            return np.frombuffer(data[_LEDGER_HEADER.size : -4], _LEDGER_ENTRY)
    return None
