"""Reading what a player has recorded since its last sync: its diaries, and its history file, however damaged."""

import contextlib
import itertools
import struct
import time
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from segue import commit, diary, exporting, layout
from segue.exporting import TICK_SECONDS, HistoryFile
from segue.layout import HistoryHeader, SongsHeader
from segue.song import Song
from segue_tools.history.events import (
    MICROSECONDS,
    ZERO_SCORE,
    Events,
    Ids,
    Kind,
    Numbers,
    Source,
    is_among,
    join,
    make,
    mixed,
    now,
    undoing,
)
from segue_tools.history.standing import Songs, numbers_of
from segue_tools.history.table import FROM_JOURNAL, Entries, split_entries

_RECORD_BYTES, _ENTRY_BYTES = 20, diary.ENTRY.size + 4
_FIRST_PAGES = 8 * 2 * layout.SECTOR  # a diary fills from its start, so if these are blank the rest need not be read
_CLOCK_SLACK = 2 * MICROSECONDS


class Entry(NamedTuple):
    """An event as the kernel wrote it."""

    id: int
    song: int
    time: int
    number: int
    what: int

    @property
    def reaction(self) -> int:
        return self.what >> exporting.REACTION_SHIFT

    @property
    def microseconds(self) -> int:
        return self.what & (1 << exporting.REACTION_SHIFT) - 1


@dataclass(frozen=True)
class Diary:
    path: Path
    size: int
    since: int | None  # None if its header is damaged
    entries: list[Entry]
    used: int  # bytes, up to the last that is not 0
    source: Source


def read_diary(path: Path, source: Source = Source.PLAYER) -> Diary:
    with path.open("rb") as file:
        data = file.read(diary.ENTRIES_AT + _FIRST_PAGES)
        if data[diary.ENTRIES_AT :].strip(b"\0"):
            data += file.read()
    used = len(data.rstrip(b"\0"))
    places = range(diary.ENTRIES_AT, used, _ENTRY_BYTES)
    # A page's two sectors hold the same entries in the same places.
    places_in_turn = sorted(places, key=lambda at: ((at - diary.ENTRIES_AT) // (2 * layout.SECTOR), at % layout.SECTOR))
    return Diary(path, path.stat().st_size, diary.read_since(data), _entries(data, places_in_turn), used, source)


def _entries(data: bytes, places: Iterable[int]) -> list[Entry]:
    records = dict.fromkeys(data[at : at + _ENTRY_BYTES] for at in places)
    whole = (record for record in records if len(record) == _ENTRY_BYTES and layout.is_sealed(record))
    return [Entry(*diary.ENTRY.unpack(record[:-4])) for record in whole]


def utc_offset() -> int:
    """Return how far local time is ahead of UTC, in seconds. Rockbox keeps local time, with no zone."""
    return time.localtime(time.time()).tm_gmtoff


def new_events(entries: Sequence[Entry], since: int, source: Source, known: Events) -> Events:
    """Turn the entries that the journal lacks into events, whatever the player's clock said.

    They happened in this order, after the sync at `since` and before now. One whose time does not fit that is as late
    as it can be: just before the next that fits. Its date still stands if it is only old, as of a play noted late.
    """
    undone = undoing([entry.id for entry in entries if not entry.reaction])
    entries = [entry for entry in entries if Kind.EARLY_SKIP <= entry.reaction <= Kind.LIFTED]
    is_new = ~is_among(np.array([entry.id for entry in entries], np.uint64), known["id"])
    entries = list(itertools.compress(entries, is_new))
    offset, present = utc_offset() if source == Source.PLUGIN else 0, now()
    last_sync = min(since, present) // MICROSECONDS
    orders, times, next_order, next_time = [], [], present, present // MICROSECONDS + TICK_SECONDS
    for entry in reversed(entries):
        when = entry.time and entry.time - offset
        stamp = when * MICROSECONDS + entry.microseconds
        is_past = when > 0 and stamp <= present + _CLOCK_SLACK
        if is_past and when >= last_sync:
            next_order = min(stamp, next_order)
        if is_past and when >= last_sync - exporting.MAX_LEAP_SECONDS:
            next_time = when
        else:  # the kernel, too, counts such a play as a tick
            next_time = min(max(next_time - TICK_SECONDS * (entry.reaction < Kind.LOVED), last_sync), next_time)
        orders.append(next_order)
        times.append(min(next_time, present // MICROSECONDS))
    events = make(
        [entry.reaction for entry in entries],
        [entry.id for entry in entries],
        song=[entry.song for entry in entries],
        value=[entry.time for entry in entries],
        order=rising(orders[::-1], since),
        time=times[::-1],
        source=source,
    )
    return join([events, undone])


def rising(orders: Iterable[int], after: int) -> list[int]:
    """Move each order on, as little as will put it after the one before."""
    return list(itertools.accumulate(orders, lambda before, order: max(order, before + 1), initial=after))[1:]


class HistoryOnDisk:
    """One slot's history file. What is left of one that is cut off still counts."""

    def __init__(self, directory: Path, slot: int) -> None:
        self.directory, self.slot = directory, slot
        self.path = directory / layout.slot_name("history", slot)
        self._data = read_slot(directory, "history", slot)
        header = layout.live_header(HistoryHeader, self._data, str(self.path))
        self.header = header if header and max(header.songs, header.orphans) <= layout.MAX_SONGS else None
        self.mark = diary.read_mark(self._data)

    @property
    def exists(self) -> bool:
        return self.path.is_file()

    @cached_property
    def kernel(self) -> HistoryFile:
        assert self.header
        return HistoryFile(self._data.ljust(self.header.size, b"\0"))

    @property
    def live_table(self) -> int:
        return int(self.kernel.table_at != layout.TABLES_AT)

    @property
    def is_format_1(self) -> bool:
        """Tell whether it was made by a Segue that kept no journal."""
        at = self.live_table * layout.HEADER_STRIDE if self.header else 0
        return bool(self.header and layout.HEADER.unpack_from(self._data, at)[1] == 1)

    @property
    def position(self) -> int:
        """The number of its last record."""
        return self.header.sequence + len(self.kernel.events) if self.header else 0

    @cached_property
    def _table_is_whole(self) -> bool:
        table = self._data[self.kernel.table_at :][: self.header.table_bytes] if self.header else b""
        return bool(self.header and zlib.crc32(table) == self.header.table_crc)

    @property
    def is_whole(self) -> bool:
        return bool(self.header and self._table_is_whole and self._listed(self.header.ids_at, self._id_bytes))

    @property
    def _id_bytes(self) -> int:
        return 8 * (self.header.songs + self.header.orphans) if self.header else 0

    def _listed(self, at: int, size: int) -> bytes:
        data = self._data[at : at + size + 4]
        return data[:-4] if len(data) == size + 4 and layout.is_sealed(data) else b""

    @cached_property
    def originals(self) -> bytes:
        """The list of each song's best file, or nothing if it is damaged or of format 1."""
        return self._listed(self.header.size, 4 * self.header.songs) if self.header else b""

    @cached_property
    def added(self) -> list[Song]:
        return added_songs(self.directory, self.slot)

    @cached_property
    def songs(self) -> Songs | None:
        """The songs that its numbers stand for: from its own lists, or else from the songs file of its export."""
        if not (header := self.header):
            return None
        numbers = np.arange(header.songs + layout.MAX_ADDED)
        ids, originals = np.zeros(len(numbers), np.uint64), numbers.copy()
        listed = self._listed(header.ids_at, self._id_bytes)
        if listed and (self.originals or self.is_format_1):
            ids[: header.songs] = np.frombuffer(listed, "<u8", header.songs)
            originals[: len(self.originals) // 4] = np.frombuffer(self.originals, "<u4")
        else:
            data = read_slot(self.directory, "songs", self.slot)
            about = layout.unpack_header(SongsHeader, data, str(self.directory))
            songs = exported_songs(data, self.directory)
            if not about or about.generation != header.generation or len(songs) != header.songs:
                return None
            ids[: header.songs], originals[: header.songs] = [s.id for s in songs], [s.original for s in songs]
        for song in self.added:
            ids[header.songs + song.index] = song.id
            if song.is_copy:
                originals[header.songs + song.index] = song.original
        return Songs(ids, np.where(originals < len(numbers), originals, numbers))

    @cached_property
    def entries(self) -> list[Entry]:
        """The diary entries that the player wrote beside the log's records, oldest first."""
        places = range(layout.LOG_AT + _RECORD_BYTES, layout.TABLES_AT, layout.SECTOR)
        entries = (entry for entry in _entries(self._data, places) if entry.microseconds != FROM_JOURNAL)
        return sorted(entries, key=lambda entry: entry.number)

    def empty_log(self) -> None:
        """Blank the log of a history that is no longer live, so that no other desktop takes its events for new ones."""
        if self.entries:
            commit.write_at(str(self.path), layout.LOG_AT, bytes(layout.TABLES_AT - layout.LOG_AT))

    def table(self) -> Entries:
        """Copy the live table, which lacks the log's events."""
        assert self.header
        count, data = self.header.songs + layout.MAX_ADDED, self._data.ljust(self.header.size, b"\0")
        return np.frombuffer(data, "<u4", count, self.kernel.table_at).astype(np.uint32)

    def orphans(self) -> tuple[Ids, Entries]:
        """Read the ids and entries that format 1 kept of songs that had left the library."""
        assert self.header
        ids = np.frombuffer(self._listed(self.header.ids_at, self._id_bytes), "<u8")[self.header.songs :]
        entries = self._data.ljust(self.header.size, b"\0")[self.header.size - 4 * self.header.orphans :]
        return ids, np.frombuffer(entries, "<u4", len(ids))

    def times_of(self, ticks: Numbers) -> Numbers:
        """Date ticks of this file's clock. With no time to go by, that clock stops at the present."""
        assert self.header
        _, tick, when = (self.kernel.events or [(0, self.header.tick, self.header.time)])[-1]
        present = now() // MICROSECONDS
        ages = ((tick - ticks + (1 << 19) & exporting.TICK_MASK) - (1 << 19)) * TICK_SECONDS
        times: Numbers = np.clip(min(when or present, present) - ages, TICK_SECONDS, present)
        return times

    def missing(self, diaries: Iterable[Diary]) -> int:
        """Count the events that were compacted into the table and are in no diary, as when that was full."""
        if not (self.header and self.mark):
            return 0
        compacted = range(self.mark.last + 1, self.header.sequence + 1)
        return len(compacted) - len({e.number for each in diaries for e in each.entries if e.number in compacted})

    def changes(self, known: Events) -> Events:
        """Make events for the changes to the table that none of the known ones since the last sync explains."""
        if not (self.header and self.mark and self.songs and self._table_is_whole):
            return join([])
        data = self._data[diary.settled_at(self.header) :][: 4 * len(self.songs.ids)]
        if zlib.crc32(data) != self.mark.settled_crc:
            return join([])
        before, after = np.frombuffer(data, "<u4"), self.table()
        exporting.replay(after.data, np.array(self.kernel.events, np.uint32).data)
        lately = known[(known["order"] > self.mark.since) & (known["kind"] < Kind.UNDONE)]
        numbers = numbers_of(lately["song"], known, self.songs)
        is_listen = lately["kind"] < Kind.LOVED
        is_changed = (after != before) & (self.songs.originals == np.arange(len(after))) & (self.songs.ids != 0)
        is_heard, is_judged = (np.isin(np.arange(len(after)), numbers[which]) for which in (is_listen, ~is_listen))
        (old_ticks, old_scores, old_verdicts), (ticks, scores, verdicts) = split_entries(before), split_entries(after)
        scored = is_changed & ~is_heard & ~is_judged & (ticks != 0) & ((ticks != old_ticks) | (scores != old_scores))
        judged = is_changed & ~is_judged & (verdicts != old_verdicts)
        ids, times = mixed(self.mark.since, self.songs.ids, after), self.times_of(ticks)
        faded = old_scores / 2 ** np.clip((ticks - old_ticks) * TICK_SECONDS // exporting.HALF_LIFE_SECONDS, 0, 8)
        gains = np.clip(scores - np.trunc(faded), -ZERO_SCORE, ZERO_SCORE)
        order = max(now(), self.mark.since + 1)
        kinds = np.where(verdicts, verdicts, Kind.LIFTED)
        totals = make(Kind.SCORE, ids, song=self.songs.ids, value=gains + ZERO_SCORE, order=order, time=times)
        given = make(kinds, mixed(ids), song=self.songs.ids, order=order, time=now() // MICROSECONDS)
        return join([totals[scored], given[judged]])


def histories_by_age(directory: Path) -> list[HistoryOnDisk]:
    """List the live slot's history, then the other. With no head, the live one is that which has come furthest."""
    histories = [HistoryOnDisk(directory, slot) for slot in (0, 1)]
    if head := commit.read_head(str(directory)):
        return histories[:: -1 if head.slot & 1 else 1]
    return sorted(histories, key=lambda it: (-it.position, -it.header.generation) if it.header else (1, 1))


def exported_songs(data: bytes, directory: Path) -> list[Song]:
    """List the songs whose records are whole in a songs file that may not be."""
    header = layout.unpack_header(SongsHeader, data, str(directory / "songs"))
    if header is None or len(data) < header.genres_at:
        return []
    spans = itertools.pairwise(struct.unpack_from(f"<{header.songs + 1}I", data, header.offsets_at))
    whole = range(layout.NAMES.size + 1, layout.ADDED_STRIDE)
    return [
        Song(n, data[start:end]) for n, (start, end) in enumerate(spans) if end - start in whole and end <= len(data)
    ]


def added_songs(directory: Path, slot: int) -> list[Song]:
    """List the songs that were added on the player, numbered from 0."""
    data = read_slot(directory, "added", slot, layout.MAX_ADDED * layout.ADDED_STRIDE)
    records = (data[at : at + layout.ADDED_STRIDE] for at in range(0, len(data), layout.ADDED_STRIDE))
    whole = ((n, record) for n, record in enumerate(records) if len(record) == layout.ADDED_STRIDE)
    return [Song(n, record[layout.PROFILE_BYTES : -4]) for n, record in whole if layout.is_sealed(record)]


def read_slot(directory: Path, kind: str, slot: int, size: int = -1) -> bytes:
    with (
        contextlib.suppress(FileNotFoundError, NotADirectoryError),
        (directory / layout.slot_name(kind, slot)).open("rb") as file,
    ):
        return file.read(size)
    return b""
