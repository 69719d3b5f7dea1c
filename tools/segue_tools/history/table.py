"""The history file that a player plays from, made from the journal: a table of opinions, and the latest events."""

import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from segue import commit, diary, exporting, layout
from segue.diary import Mark, settled_at
from segue.exporting import MAX_SCORE, SCORE_SHIFT, TICK_SECONDS, VERDICT_SHIFT
from segue.history import PLAYED_SCORE
from segue.layout import HistoryHeader
from segue_tools.history.events import MICROSECONDS, ZERO_SCORE, Kind, Source, now
from segue_tools.history.journal import Journal
from segue_tools.history.standing import EVERY_SONG, Songs, Standing, play_totals, standing

Entries = NDArray[np.uint32]

FROM_JOURNAL = 0xFFFFFF  # in place of the microseconds of an entry that a sync put in the log
_LOGGED = 64  # events that go in the log, where the player can undo them, and mixes lean away from the skips

# How far a refresh moves the log's numbers on in each of its two steps. Neither then takes in a record that lies there
# from before, even after a refresh that was cut off.
_FIRST_LEAP, _SECOND_LEAP = 256, 400


@dataclass(frozen=True)
class Table:
    entries: Entries  # without the latest events
    latest: Standing
    settled: Entries  # with them
    digest: int
    since: int
    time: int


def make_table(journal: Journal, songs: Songs) -> Table:
    """Work out every song's entry, in a table with room for the songs that the player may add."""
    count = len(songs.ids)
    found = standing(journal.events, songs)
    orders, is_past = found["order"], (found["source"] >= Source.IMPORT) | (found["kind"] >= Kind.SCORE)
    latest = found.only(orders > orders[is_past].max(initial=0)).latest(_LOGGED)
    earlier = found.only(~np.isin(found.rows, latest.rows)).remembered(count)

    entries = _from_totals(earlier, count)
    _replay(entries, earlier.of_kind(Kind.EARLY_SKIP, Kind.REPLAYED).by_time())
    _replay(entries, earlier.of_kind(Kind.LOVED, Kind.LIFTED).in_order())
    settled = entries.copy()
    _replay(settled, latest)
    # A player saves reactions for best files alone, so a copy's entry is the settled one.
    settled = settled[songs.originals]
    entries = np.where(songs.originals == np.arange(count), entries, settled)
    return Table(entries, latest, settled, journal.digest, journal.next_order(), now() // MICROSECONDS)


def _from_totals(earlier: Standing, count: int) -> Entries:
    """Start each entry from its play count, and from the scores of histories that kept no single events."""
    totals, scores = earlier.of_kind(Kind.SCORE, Kind.PLAY_COUNT), earlier.of_kind(Kind.SCORE)
    times = totals.most("time", count)
    halvings = np.minimum((times[scores.songs] - scores["time"]) // exporting.HALF_LIFE_SECONDS, 8)
    summed = np.bincount(scores.songs, np.trunc((scores["value"] - ZERO_SCORE) / 2**halvings), count).astype(np.int64)
    score = np.clip(summed + PLAYED_SCORE * play_totals(earlier, count)[1], -MAX_SCORE, MAX_SCORE)
    entries: Entries = ((score & 0xFF) << SCORE_SHIFT | times // TICK_SECONDS).astype(np.uint32)
    return entries


def split_entries(entries: Entries) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """Take entries apart into ticks, scores and verdicts."""
    wide = entries.astype(np.int64)
    return wide & exporting.TICK_MASK, (wide >> SCORE_SHIFT & 0xFF ^ 0x80) - 0x80, wide >> VERDICT_SHIFT


def _for_kernel(events: Standing) -> Entries:
    songs = np.where(events.songs == EVERY_SONG, layout.NO_SONG, events.songs)
    what, times = songs | events["kind"] << exporting.REACTION_SHIFT, events["time"]
    return np.stack([what, times // TICK_SECONDS, times], axis=1).astype(np.uint32)


def _replay(entries: Entries, events: Standing) -> None:
    exporting.replay(entries.data, _for_kernel(events).data)


def build_history(table: Table, songs: Songs, generation: int, sequence: int) -> bytes:
    """Build the history file of a new export, whose log's numbers follow `sequence`."""
    header, entries = _header_and_table(table, table.entries, generation, sequence + _SECOND_LEAP)
    start = bytearray(layout.LOG_AT)
    for at, part in ((0, layout.pack_header(header)), (diary.MARK_AT, _mark(table, header))):
        start[at : at + len(part)] = part
    start[layout.HEADER_STRIDE : layout.HEADER_STRIDE + layout.HEADER.size] = layout.pack_header(header)
    return b"".join([start, _log(table, header), entries, entries, _lists(songs), _settled(table)])


def refresh_history(path: Path, table: Table, songs: Songs, old: HistoryHeader, live: int, *, lists: bool) -> None:
    """Rewrite a history file in place, where radios may have it open. A power cut at any point leaves a whole one.

    `live` is the table that `old` heads. The `lists` of songs are written too if the file lacks them.
    """

    def commit_table(copy: int, entries: Entries, sequence: int) -> HistoryHeader:
        header, data = _header_and_table(table, entries, old.generation, sequence)
        commit.write_at(str(path), layout.TABLES_AT + copy * header.table_bytes, data)
        commit.write_at(str(path), copy * layout.HEADER_STRIDE, layout.pack_header(header))
        return header

    commit.write_at(str(path), diary.MARK_AT, bytes(layout.SECTOR))
    header = commit_table(1 - live, table.settled, old.sequence + _FIRST_LEAP)  # with an empty log
    header = header._replace(sequence=old.sequence + _SECOND_LEAP)
    commit.write_at(str(path), layout.LOG_AT, _log(table, header))
    commit_table(live, table.entries, header.sequence)
    if lists:
        commit.write_at(str(path), header.ids_at, _lists(songs))
    commit.write_at(str(path), settled_at(header), _settled(table))
    commit.write_at(str(path), diary.MARK_AT, _mark(table, header))


def _header_and_table(table: Table, entries: Entries, generation: int, sequence: int) -> tuple[HistoryHeader, bytes]:
    songs = len(entries) - layout.MAX_ADDED
    header = HistoryHeader(sequence & 0xFFFFFFFF, generation, songs, 0, table.time // TICK_SECONDS, table.time, 0)
    data = entries.astype("<u4").tobytes().ljust(header.table_bytes, b"\0")
    return header._replace(table_crc=zlib.crc32(data)), data


def _log(table: Table, header: HistoryHeader) -> bytes:
    log = bytearray(layout.LOG_RECORDS * layout.SECTOR)
    events = table.latest.events[table.latest.rows]
    for number, (event, words) in enumerate(
        zip(events, _for_kernel(table.latest).tolist(), strict=True), header.sequence + 1
    ):
        what = int(event["kind"]) << exporting.REACTION_SHIFT | FROM_JOURNAL
        entry = diary.ENTRY.pack(event["id"], event["song"], event["time"], number, what)
        sector = layout.seal(struct.pack("<4I", number, *words)) + layout.seal(entry)
        at = number % layout.LOG_RECORDS * layout.SECTOR
        log[at : at + len(sector)] = sector
    return bytes(log)


def _lists(songs: Songs) -> bytes:
    ids, originals = (column[: -layout.MAX_ADDED] for column in (songs.ids, songs.originals))
    header = HistoryHeader(0, 0, len(ids), 0, 0, 0, 0)
    lists = layout.seal(ids.astype("<u8").tobytes()) + layout.seal(originals.astype("<u4").tobytes())
    return lists.ljust(settled_at(header) - header.ids_at, b"\0")


def _settled(table: Table) -> bytes:
    return table.settled.astype("<u4").tobytes()


def _mark(table: Table, header: HistoryHeader) -> bytes:
    last = header.sequence + len(table.latest.rows)
    return Mark(table.digest, table.since, table.time, last, zlib.crc32(_settled(table))).to_bytes()
