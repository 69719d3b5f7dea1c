"""Segue's own entries in the listener's queue. No other entry is ever removed or moved."""

import contextlib
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from mpd import CommandError, FailureResponseCode

from segue.errors import SegueError
from segue.mpd.connection import Connection, unless
from segue.mpd.status import Status
from segue.song import Song

AHEAD = 2  # the next song, and a spare for a second press that comes before we can answer the first
KEPT_BEHIND = 50  # played picks; left alone, they would fill MPD's queue


class Pick(NamedTuple):
    song: Song
    uri: str


class Picks:
    def __init__(self) -> None:
        self.heard: set[int] = set()  # the entries, anyone's, that have played
        self._waiting: dict[int, Pick] = {}  # in the order that they should play
        self._played: dict[int, Pick] = {}  # the oldest first
        self.queue: list[int] = []  # as last seen, with our changes since
        self._arranged: object = None

    def __contains__(self, entry: int | None) -> bool:
        return entry in self._waiting or entry in self._played

    def is_new_queue(self, now: Status) -> bool:
        return set(self.queue).isdisjoint(now.queue)

    def is_waiting(self, entry: int | None) -> bool:
        return entry in self._waiting

    def are_in_the_way(self, now: Status) -> bool:
        """Tell whether the picks stand before a song that the listener has just added."""
        return not self._waiting.keys().isdisjoint(now.ahead) and not set(self.queue).issuperset(now.queue)

    def ran_out(self, now: Status) -> bool:
        """Tell whether MPD stopped for want of a pick: it went past the end, or gave up at one it can't decode."""
        return self._went_past_end(now) or bool(self._failed(now))

    def _went_past_end(self, now: Status) -> bool:
        return now.entry is None and bool(self.queue) and self.queue == list(now.queue)

    def _failed(self, now: Status) -> set[int]:
        """Tell whether a pick failed to play.

        MPD steps over a broken song, unless the listener has made a seek in the one before.
        """
        own = (self._waiting | self._played).items() if now.stopped and now.error else ()
        return {entry for entry, pick in own if entry in (now.entry, now.next_entry) and pick.uri in now.error}

    def recognise(self, mpd: Connection, now: Status) -> None:
        """Find the picks again after a new connection.

        A restarted MPD restores its queue under other ids, so go by place and file.
        """
        renamed = dict(zip(self.queue, now.queue, strict=False))
        own = self._waiting | self._played
        same = {entry for entry, pick in own.items() if entry in renamed and mpd.uri_of(renamed[entry]) == pick.uri}
        self._waiting = {renamed[entry]: pick for entry, pick in self._waiting.items() if entry in same}
        self._played = {renamed[entry]: pick for entry, pick in self._played.items() if entry in same}
        intact = len(same) == len(own) and len(self.queue) == len(now.queue)
        self.heard = {renamed[entry] for entry in self.heard & renamed.keys()} if intact else set(self._played)
        self.queue = list(now.queue) if intact or same else []
        self._arranged = None

    def follow(self, mpd: Connection, now: Status) -> list[Song]:
        """Take in what has become of the queue. Returns the picks that were deleted, jumped over or failed to play."""
        present = set(now.queue)
        passed = self._passed(now)
        lost = [pick.song for entry, pick in self._waiting.items() if entry in passed or entry not in present]
        known = set(self.queue)
        added = [entry for entry in now.queue if entry not in known]
        self.queue = list(now.queue)
        if now.entry in self._waiting:
            self._played[now.entry] = self._waiting.pop(now.entry)
        self._waiting = {entry: pick for entry, pick in self._waiting.items() if entry in present}
        self._played = {entry: pick for entry, pick in self._played.items() if entry in present}
        self.heard &= present
        if now.random and now.entry is not None and now.next_entry is None:
            self.heard = present  # some played before we were here to hear them
        self._remove(mpd, passed & present)
        if added:
            self._make_way(mpd, now, added)
        behind = self._behind(now)
        self._remove(mpd, behind[: max(0, len(behind) - KEPT_BEHIND)])
        return lost

    def _passed(self, now: Status) -> set[int]:
        if self._went_past_end(now):
            return set(self._waiting)
        if failed := self._failed(now) & (self._waiting.keys() - {now.entry}):
            return failed
        if now.entry is None:
            return set()
        if now.random:
            order = list(self._waiting)
            return set(order[: order.index(now.entry)]) if now.entry in order else set()
        return self._waiting.keys() - {now.entry, *now.ahead}

    def _make_way(self, mpd: Connection, now: Status, added: Sequence[int]) -> None:
        """Move the picks so that what the listener has added plays next."""
        if now.random and self._waiting:
            with unless(FailureResponseCode.NO_EXIST):
                mpd.prioid(AHEAD + 1, added[0])  # or MPD may first repeat a song that has played
        elif not now.random and added[-1] in (ahead := now.ahead):
            self._remove(mpd, [entry for entry in ahead if entry in self._played])  # the listener had gone back

    def _behind(self, now: Status) -> list[int]:
        to_come = {now.entry, *(() if now.random else now.ahead)}
        return [entry for entry in self._played if entry not in to_come]

    def are_due(self, now: Status) -> bool:
        """Tell whether the listener's songs have run out."""
        if now.random:
            return all(entry == now.entry or entry in self or entry in self.heard for entry in self.queue)
        return now.entry is None or all(entry in self._waiting for entry in self._after(now.entry))

    def _after(self, entry: int) -> list[int]:
        return self.queue[self.queue.index(entry) + 1 :]

    def arrange(
        self, mpd: Connection, now: Status, songs: Sequence[Song], uris: Callable[[Song], Iterable[str]]
    ) -> Song | None:
        """Make these the waiting picks, adding before removing so that a next song is always there.

        It stops at a song that MPD does not have, and returns it.
        """
        if self._arranged == (songs, now.random) and {pick.song for pick in self._waiting.values()} == set(songs):
            return None  # as we left them, or as the listener has ordered them since
        old = iter(list(self._waiting) if now.random else [entry for entry in self.queue if entry in self._waiting])
        entries: list[int] = []
        for song in songs:
            entry = next((entry for entry in old if self._waiting[entry].song == song), None)
            try:
                entry = self._add(mpd, song, uris(song)) if entry is None else entry
            except CommandError as error:
                if error.errno == FailureResponseCode.ARG:
                    return None  # the queue has just shrunk, and the next status will show how
                if error.errno != FailureResponseCode.PLAYLIST_MAX:
                    raise
                self._make_room(mpd, now, entries)
                return None
            if entry is None:
                return song
            entries.append(entry)
        self._remove(mpd, self._waiting.keys() - entries)
        self._waiting = {entry: self._waiting[entry] for entry in entries}
        for rank, entry in enumerate(entries if now.random else ()):
            with unless(FailureResponseCode.NO_EXIST):
                mpd.prioid(AHEAD - rank, entry)
        self._arranged = (songs, now.random)
        return None

    def _add(self, mpd: Connection, song: Song, uris: Iterable[str]) -> int | None:
        for uri in uris:
            with unless(FailureResponseCode.NO_EXIST, FailureResponseCode.PERMISSION, FailureResponseCode.SYSTEM):
                # Naming the place makes this fail, as it should, if the listener has just cleared the queue.
                entry = mpd.add_song(song, uri, len(self.queue))
                self.queue.append(entry)
                self._waiting[entry] = Pick(song, uri)
                return entry
        return None

    def _make_room(self, mpd: Connection, now: Status, wanted: Sequence[int]) -> None:
        spare = self._behind(now)[:1] or self._waiting.keys() - wanted
        if not spare and not wanted:
            raise SegueError("MPD's queue is full, so Segue can add nothing. Remove some songs from it.")
        self._remove(mpd, spare)

    def start(self, mpd: Connection) -> bool:
        """Play the first waiting pick, if there is one."""
        if self._waiting:
            with contextlib.suppress(CommandError):  # it can't be decoded, and MPD moves on by itself
                mpd.playid(next(iter(self._waiting)))
        return bool(self._waiting)

    def withdraw(self, mpd: Connection) -> None:
        self._remove(mpd, list(reversed(self._waiting)))  # so that MPD never moves on to the spare

    def _remove(self, mpd: Connection, entries: Iterable[int]) -> None:
        for entry in entries:
            with unless(FailureResponseCode.NO_EXIST):
                mpd.deleteid(entry)
            self.queue.remove(entry)
            self._waiting.pop(entry, None)
            self._played.pop(entry, None)
