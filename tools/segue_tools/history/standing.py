"""What a journal says of an export's songs: which events still stand, and to which recording each belongs.

This depends on nothing but the set of events and the songs, so every desktop and player comes to the same opinions.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from segue.layout import MAX_ADDED
from segue_tools.history.events import (
    Events,
    Ids,
    Kind,
    Numbers,
    Source,
    is_among,
    make,
    mixed,
    of_kind,
    places_in,
)

ABSENT = -1  # the export lacks the song
EVERY_SONG = -2

_TWIN_SECONDS = 5  # between Rockbox's log line and the plugin's event, if a disk must spin up


@dataclass(frozen=True)
class Songs:
    """An export's songs, by number."""

    ids: Ids  # 0 where there is no song
    originals: Numbers  # the best file of each one's recording

    @classmethod
    def with_room(cls, ids: Ids, originals: Mapping[int, int]) -> Self:
        """Number an export's songs, and leave room for those that the player may add."""
        songs = cls(np.append(ids, np.zeros(MAX_ADDED, np.uint64)), np.arange(len(ids) + MAX_ADDED))
        songs.originals[list(originals)] = list(originals.values())
        return songs


@dataclass(frozen=True)
class Standing:
    """Some rows of a journal, each with the number of its recording's best file, or EVERY_SONG."""

    events: Events  # the whole journal
    rows: Numbers
    songs: Numbers

    def __getitem__(self, field: str) -> NDArray[np.int64]:
        return self.events[field][self.rows].astype(np.int64)

    def only(self, which: NDArray[np.bool_] | Numbers) -> "Standing":
        return Standing(self.events, self.rows[which], self.songs[which])

    def of_kind(self, first: Kind, last: Kind | None = None) -> "Standing":
        kinds = self.events["kind"][self.rows]
        return self.only((kinds >= first) & (kinds <= (last or first)))

    def in_order(self) -> "Standing":
        return self.only(np.lexsort((self["id"], self["order"])))

    def latest(self, count: int) -> "Standing":
        """Keep the last so many, in order."""
        orders = self["order"]
        least = np.partition(orders, -count)[-count] if len(orders) > count else 0
        ordered = self.only(orders >= least).in_order()
        return ordered.only(np.arange(len(ordered.rows))[-count:])

    def by_time(self) -> "Standing":
        """Sort by time, and within a second by order."""
        ordered = self.only(np.argsort(self["order"], kind="stable"))
        return ordered.only(np.argsort(ordered["time"], kind="stable"))

    def remembered(self, count: int) -> "Standing":
        """Drop the events that were forgotten, and the forgetting itself. `count` is how many songs there are."""
        forgettings = self.of_kind(Kind.FORGOTTEN)
        if not len(forgettings.rows):
            return self
        until = np.full(count + 2, -1)  # the last two are for EVERY_SONG and ABSENT
        np.maximum.at(until, forgettings.songs, forgettings["order"])
        return self.only(self["order"] > np.maximum(until, until[EVERY_SONG])[self.songs])

    def most(self, field: str, count: int) -> Numbers:
        """Find each song's highest value of a field, or 0."""
        highest = np.zeros(count, np.int64)
        np.maximum.at(highest, self.songs, self[field])
        return highest


def standing(events: Events, songs: Songs) -> Standing:
    """Find the events about these songs that count: each once, and none that was undone."""
    numbers = numbers_of(events["song"], events, songs)
    numbers[(events["song"] == 0) & (events["kind"] == Kind.FORGOTTEN)] = EVERY_SONG
    rows = np.flatnonzero((numbers != ABSENT) & (events["kind"] < Kind.UNDONE) & _is_first_of_its_id(events))
    found = _without_twins(Standing(events, rows, numbers[rows]))
    return found.only(~is_among(events["id"][found.rows], of_kind(events, Kind.UNDONE)["value"]))


def numbers_of(ids: Ids, events: Events, songs: Songs) -> Numbers:
    """Find the best file of the recording that each id belongs to, or ABSENT.

    An id that the export lacks, such as a deleted copy's or another desktop's, goes where its nearest link leads.
    """
    links = linked(events)
    known = np.unique(np.concatenate([songs.ids[songs.ids != 0], links["song"], links["value"]]))
    numbers = np.full(len(known) + 1, ABSENT)  # the last is for ids that are not known at all
    numbers[places_in(known, songs.ids[songs.ids != 0])] = songs.originals[songs.ids != 0]
    one, other = places_in(known, links["song"]), places_in(known, links["value"])
    starts, ends = np.append(one, other), np.append(other, one)
    while (spreads := (numbers[starts] != ABSENT) & (numbers[ends] == ABSENT)).any():
        numbers[ends[spreads]] = numbers[starts[spreads]]
    return numbers[places_in(known, ids)]


def linked(events: Events) -> Events:
    """List the SAME events that no later APART has ended."""
    links = of_kind(events, Kind.SAME, Kind.APART)
    links = links[np.lexsort((links["kind"], links["order"]))[::-1]]
    return of_kind(links[np.unique(mixed(links["song"], links["value"]), return_index=True)[1]], Kind.SAME)


def new_links(
    events: Events, pairs: Iterable[tuple[int, int]], recording_of: Callable[[int], int | None] | None = None
) -> Events:
    """Make the events that link these pairs of song ids, and that part any which are now different recordings."""
    links = linked(events)
    have = set(zip(links["song"].tolist(), links["value"].tolist(), strict=True))
    changes = dict.fromkeys({(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]} - have, Kind.SAME)
    if recording_of:
        changes |= {pair: Kind.APART for pair in have if len(set(map(recording_of, pair)) - {None}) == 2}
    # A link's order counts only among links, and is the same on any desktop that knows as much.
    ones, others = np.array(list(changes), np.uint64).reshape(-1, 2).T
    earlier = np.sort(mixed(*(of_kind(events, Kind.SAME, Kind.APART)[field] for field in ("song", "value"))))
    order = np.searchsorted(earlier, mixed(ones, others), "right") - np.searchsorted(earlier, mixed(ones, others))
    kinds = list(changes.values())
    return make(kinds, mixed(kinds, ones, others, order), song=ones, value=others, order=order)


def play_totals(remembered: Standing, count: int) -> tuple[Numbers, Numbers]:
    """Count each song's plays, and how many of them are known only from a play count.

    Play counts and scrobbles tell of the same past, so the highest of them counts, not their sum.
    """
    plays = remembered.of_kind(Kind.PLAYED, Kind.REPLAYED)
    imported = np.bincount(plays.songs[plays["source"] == Source.IMPORT], minlength=count)
    unlisted = np.maximum(remembered.of_kind(Kind.PLAY_COUNT).most("value", count) - imported, 0)
    return np.bincount(plays.songs, minlength=count) + unlisted, unlisted


def _is_first_of_its_id(events: Events) -> NDArray[np.bool_]:
    """Choose one version of each event that two desktops have dated differently."""
    ids = np.sort(events["id"])
    rows = np.flatnonzero(is_among(events["id"], ids[1:][ids[1:] == ids[:-1]]))
    rows = rows[np.lexsort((events["time"][rows], events["order"][rows], events["id"][rows]))]
    is_first = np.ones(len(events), bool)
    is_first[rows[1:][events["id"][rows[1:]] == events["id"][rows[:-1]]]] = False
    return is_first


def _without_twins(found: Standing) -> Standing:
    """Drop each logged listen that Rockbox's plugin recorded too. With no clock, they pair off by song."""
    sources, is_listen = found["source"], found["kind"] <= Kind.REPLAYED
    recorded, logged = (np.flatnonzero(is_listen & (sources == source)) for source in (Source.PLUGIN, Source.LOG))
    if not (len(recorded) and len(logged)):
        return found
    moments = found.songs << 33 | found["value"]
    logged = logged[np.lexsort((found["order"][logged], moments[logged]))]
    return found.only(np.delete(np.arange(len(moments)), logged[pair_off(moments[logged], moments[recorded])]))


def pair_off(moments: Numbers, others: Numbers, within: Numbers | int = _TWIN_SECONDS) -> NDArray[np.bool_]:
    """Tell which of these sorted moments have a partner of their own among the others, no further off than that."""
    others = np.sort(others)
    first, end = np.searchsorted(others, moments - within), np.searchsorted(others, moments + within, "right")
    is_paired, free = np.zeros(len(moments), bool), 0
    near = np.flatnonzero(first < end)
    for row, low, high in zip(near.tolist(), first[near].tolist(), end[near].tolist(), strict=True):
        if (partner := max(low, free)) < high:
            is_paired[row], free = True, partner + 1
    return is_paired
