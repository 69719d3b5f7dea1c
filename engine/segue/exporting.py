"""The kernel's help for whatever writes an export: searching a draft of it, and reading and making its history."""

from collections.abc import Sequence
from typing import Any

from segue import layout
from segue._kernel import ffi, lib
from segue.history import Opinion, opinion_from
from segue.layout import SongsHeader

TICK_SECONDS: int = lib.SEGUE_TICK_SECONDS
HALF_LIFE_SECONDS: int = lib.SEGUE_HALF_LIFE_TICKS * TICK_SECONDS
MAX_LEAP_SECONDS: int = lib.SEGUE_MAX_TICK_LEAP * TICK_SECONDS
REACTION_SHIFT: int = lib.SEGUE_REACTION_SHIFT
TICK_MASK: int = lib.SEGUE_TICK_MASK
SCORE_SHIFT: int = lib.SEGUE_SCORE_SHIFT
VERDICT_SHIFT: int = lib.SEGUE_VERDICT_SHIFT
MAX_SCORE: int = lib.SEGUE_MAX_SCORE


class Draft:
    """The cells and profiles of a songs file that is being made, in memory and open for searching."""

    def __init__(self, cells: memoryview, profiles: memoryview, reach: int) -> None:
        self.cells, self.songs = cells.nbytes // layout.PROFILE_BYTES, profiles.nbytes // layout.PROFILE_BYTES
        self._data = bytearray().join([bytes(layout.CELLS_AT), cells, profiles])
        self._kernel = ffi.new("segue_library *")
        self.set_reach(reach)

    def set_reach(self, reach: int) -> None:
        """Set how many songs a search of the nearest cells may read."""
        self.reach = reach
        header = SongsHeader(0, self.songs, self.cells, reach, scale=1, size=len(self._data), widest=0)
        self._data[: layout.HEADER.size] = layout.pack_header(header)
        _require(lib.segue_draft_open(self._kernel, ffi.from_buffer(self._data), len(self._data)))

    def nearest(self, songs: Sequence[int], count: int, *, exact: bool = False) -> Any:
        """Search from each song. Returns a buffer of words: for each match in turn, its song and squared distance."""
        matches = ffi.new("segue_match[]", len(songs) * count)
        for row, song in enumerate(songs):
            lib.segue_song_nearest(self._kernel, song, matches + row * count, count, exact)
        return ffi.buffer(matches)

    def moods(self) -> int:
        """Work out the header's word for moods."""
        return int(lib.segue_draft_moods(self._kernel))


class HistoryFile:
    """A whole history file in memory, as the kernel reads it. It needs no songs file, which may be lost."""

    def __init__(self, data: bytes) -> None:
        self._data = data  # the kernel reads it in place
        self._kernel = ffi.new("segue_library *")
        _require(lib.segue_history_open_alone(self._kernel, ffi.from_buffer(data), len(data)))
        state = lib.segue_history_describe(self._kernel)
        self.table_at: int = state.table_at  # of the live table, in the file
        self.events = [(event.what, event.tick, event.time) for event in state.events[0 : state.count]]

    def opinion(self, song: int) -> Opinion:
        opinion = ffi.new("segue_opinion *")
        _require(lib.segue_history_opinion(self._kernel, song, opinion))
        return opinion_from(opinion)


def replay(entries: memoryview, events: memoryview) -> None:
    """Apply events to a table's entries, as a player does. An event is three words: what, tick and time."""
    table, log = ffi.from_buffer("uint32_t[]", entries), ffi.from_buffer("segue_event[]", events)
    lib.segue_history_replay(table, len(table), log, len(log))


def _require(status: int) -> None:
    if status < 0:
        raise ValueError(f"the kernel refused it: {ffi.string(lib.segue_error_text(status)).decode()}")
