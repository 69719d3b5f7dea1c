"""Following MPD from one status to the next: tell the radio what happened, and keep the queue fed."""

import contextlib
import time
from collections.abc import Callable, Iterator

from segue.errors import SegueError
from segue.mpd import endings
from segue.mpd.connection import Connection
from segue.mpd.dial import Dial, answer
from segue.mpd.picks import Picks
from segue.mpd.report import Report
from segue.mpd.roots import Roots
from segue.mpd.station import Station
from segue.mpd.status import Status
from segue.mpd.verdicts import Verdicts
from segue.song import Song

_REFRESH_SECONDS = 10.0  # a quiet look corrects our reckoning, and brings in a new export or a ban
_ABSENT_SECONDS = 1.5 * _REFRESH_SECONDS
_SECOND_LOOK_SECONDS = 0.02
_GRACE_SECONDS = 0.25  # for a client to finish what it is doing to the queue, or MPD to open a song
_MAX_FAILURES = 10  # picks in a row that never sound: the music is probably not mounted
_MAX_MISSES = 200  # picks that MPD does not have, for each song that plays


class Follower:
    def __init__(self, dial: Dial, report: Report, *, why: bool) -> None:
        """Follow MPD with the radios that `dial` starts."""
        self._dial = dial
        self._report = report
        self._why = why
        self._roots = Roots(dial.library)
        self._verdicts = Verdicts(dial.library, self._roots, remember=dial.remember)
        self._picks = Picks()
        self._station: Station | None = None
        self._status = Status()
        self._begun = False  # the radio has heard of the current entry
        self._song: Song | None = None  # the current entry's, if the library knows it
        self._plan: list[Song] = []
        self._plan_is_for_skip = False
        self._plan_expires = 0.0
        self._failures = self._misses = 0
        self._restarted = False  # we have just told MPD to play on

    def join(self, mpd: Connection) -> None:
        """Take up following on a new connection.

        How a song ended while we were away is not known, and teaches nothing.
        """
        self._take_verdicts(mpd, live=False)
        now = mpd.look()
        self._picks.recognise(mpd, now)
        if now.stopped or now.uri != self._status.uri or self._picks.is_new_queue(now):
            self._begun, self._song = False, None
        self._status, self._restarted = now, False
        self._respond(mpd, now, was_playing=False)

    def step(self, mpd: Connection, changed: list[str]) -> None:
        before, now = self._status, mpd.look()
        if now.entry == before.entry and self._picks.are_in_the_way(now):
            before, now = before._replace(queue=now.queue), self._let_client_finish(mpd, now)
        if not before.stopped and (now.stopped or endings.started_over(before, now)):
            time.sleep(_SECOND_LOOK_SECONDS)  # between two songs, MPD's player is briefly ahead of its queue
            now = mpd.look()._replace(at=now.at)
        elif now.entry != before.entry and endings.is_over(before, before.position_at(now.at)):
            # After a natural end, MPD shows even a broken song as playing for a moment. That would pass for a skip.
            now = _look_while(mpd, now, lambda status: status.state == "play" and not status.elapsed)
        self._status = now
        if now.wall_time - before.wall_time > _ABSENT_SECONDS:  # this machine slept, perhaps while MPD played on
            if now.stopped or now.entry != before.entry:
                self._begun, self._song = False, None
            before = Status()
        if not before.stopped:
            self._notice_ending(before, now)
        if "database" in changed and self._station:
            self._misses = self._plan_expires = 0
            with self._noting_trouble():
                self._station.bring_all_back()
        if "sticker" in changed or "stored_playlist" in changed:
            self._take_verdicts(mpd, live=True)
        if "message" in changed:
            self._take_messages(mpd)
        was_playing, self._restarted = self._restarted or not before.stopped, False
        self._respond(mpd, now, was_playing=was_playing)

    def leave(self, mpd: Connection) -> None:
        """Withdraw the picks, which would pass for the listener's songs next time."""
        self._picks.follow(mpd, mpd.look())
        self._picks.withdraw(mpd)

    def patience(self) -> float:
        """Return the seconds until the next step, if MPD says nothing."""
        status = self._status
        if self._song and status.state == "play" and status.sounding and self._expects_skip(status):
            left = endings.turning_point(status, self._song) - status.position_at(time.monotonic())
            return min(max(left, 0) + 0.05, _REFRESH_SECONDS)
        return _REFRESH_SECONDS

    def _let_client_finish(self, mpd: Connection, first: Status) -> Status:
        """Wait for another client to finish changing the queue.

        `mpc insert` adds a song and then moves it by its place, which withdrawing the picks would change.
        """
        now = _look_while(mpd, first, lambda status: status.entry == first.entry)
        if now.entry != first.entry and now.state == "play" and self._picks.is_waiting(now.entry):
            self._picks.withdraw(mpd)  # the added song was to play next, and MPD now moves on to it
            return mpd.look()
        return now

    def _take_verdicts(self, mpd: Connection, *, live: bool) -> None:
        with self._noting_trouble():
            for song, verdict in self._verdicts.take_in(mpd, self._station.radio if self._station else None, live=live):
                self._report.judged(song, verdict)
                self._plan_expires = 0

    def _take_messages(self, mpd: Connection) -> None:
        for message in mpd.readmessages():
            try:
                self._dial.change(message.get("message", ""), self._station.radio if self._station else None)
            except (SegueError, OSError) as error:
                self._report.note(f"The radio stays as it was: {error}")
                answer(mpd, None)
            else:
                self._report.note(str(self._dial))
                self._misses = self._plan_expires = 0
                answer(mpd, self._dial)

    def _notice_ending(self, before: Status, now: Status) -> None:
        song = self._song
        ending = endings.ending(before, now, song, self._picks.heard)
        if ending is None:
            return
        self._begun, self._song = False, None
        self._failures += ending == "unplayable"
        if song and self._station:
            position = min(before.position_at(now.at), before.duration or song.duration)
            reaction = None
            with self._noting_trouble():
                reaction = self._station.end(song, position, ending)
            self._report.ended(song, position, ending, reaction)

    def _respond(self, mpd: Connection, now: Status, *, was_playing: bool) -> None:
        if self._picks.is_new_queue(now):
            self._station, self._failures = None, 0
        ran_out = was_playing and self._picks.ran_out(now)
        lost = self._picks.follow(mpd, now)
        self._failures = 0 if now.sounding else self._failures + len(lost)
        begins = not self._begun and not now.stopped
        with self._noting_trouble():
            for song in lost if self._station else ():
                self._set_aside(song)
            if begins:
                self._begin(now)
            self._feed(mpd, now, ran_out=ran_out)
        self._status = now._replace(queue=self._picks.queue[:])  # a skip may come before we see our own changes
        if begins and self._song and self._station:  # after the queue is fed, since an explanation takes time
            picked = now.entry in self._picks
            with self._noting_trouble():
                why = str(self._station.radio.why(self._song)) if picked and self._why else None
                self._report.began(self._song, picked=picked, why=why)

    def _begin(self, now: Status) -> None:
        song = None if now.is_stream else self._roots.song(now.uri, now.duration, now.start)
        chosen = now.entry not in self._picks and now.entry not in self._picks.heard
        if song and (not self._station or (chosen and not self._station.seeded)):
            self._station = Station(self._dial.tune(song), seeded=True)
        elif song and self._station:
            self._station.begin(song, chosen=chosen)
        elif not now.is_stream and now.start is None and not self._roots.is_album(now.uri):
            self._report.note(f"Segue does not know {now.uri}, and passes over it. If it is new, run `segue sync`.")
        if not self._station and not now.is_stream:  # a queue of streams alone is no start for a radio
            self._station = Station(self._dial.tune(None), seeded=False)
        if now.entry is not None:
            self._picks.heard.add(now.entry)
        self._begun, self._song = True, song
        self._misses = self._plan_expires = 0

    def _feed(self, mpd: Connection, now: Status, *, ran_out: bool) -> None:
        if now.loops:
            self._report.note_once("Repeat is on, so Segue adds nothing to the queue. `mpc repeat off` lets it.")
        if now.loops or not self._picks.are_due(now):
            self._picks.withdraw(mpd)
        elif self._station and (ran_out or not now.stopped):
            if self._failures >= _MAX_FAILURES:
                raise SegueError("MPD could play none of the last picks. Check that it can read the music, then play.")
            self._queue_picks(mpd, now, self._station)
            self._restarted = ran_out and self._picks.start(mpd)

    def _queue_picks(self, mpd: Connection, now: Status, station: Station) -> None:
        """Queue the next picks.

        MPD moves on before we hear of a skip, so the song that answers one must be waiting already.
        """
        for_skip = self._expects_skip(now)
        while self._misses < _MAX_MISSES:
            if now.at >= self._plan_expires or for_skip != self._plan_is_for_skip:
                self._plan = station.plan(for_skip=for_skip)
                self._plan_is_for_skip, self._plan_expires = for_skip, now.at + _REFRESH_SECONDS / 2
            missing = self._picks.arrange(mpd, now, self._plan, lambda song: self._roots.uris(song, now.uri))
            if missing is None:
                return
            self._report.note_once("MPD lacks some of the library's songs, which are passed over. Try `mpc update`.")
            self._misses += 1
            self._set_aside(missing)
        raise SegueError("MPD has none of Segue's picks. Check that --library is the music that MPD plays.")

    def _expects_skip(self, status: Status) -> bool:
        return self._song is not None and status.elapsed < endings.turning_point(status, self._song)

    def _set_aside(self, song: Song) -> None:
        if self._station:
            self._station.set_aside(song)
            self._plan_expires = 0

    @contextlib.contextmanager
    def _noting_trouble(self) -> Iterator[None]:
        """Report a failure and go on: a share that has gone away or can't be written must not end the radio."""
        try:
            yield
        except SegueError as error:
            self._report.note_once(str(error))
        except OSError as error:
            self._report.note_once(f"Can't read the library: {error.strerror}.")


def _look_while(mpd: Connection, first: Status, unsettled: Callable[[Status], bool]) -> Status:
    """Return the first status that is settled, or the latest once the grace has run out."""
    now = first
    while now.at - first.at < _GRACE_SECONDS and unsettled(now):
        time.sleep(_SECOND_LOOK_SECONDS)
        now = mpd.look()
    return now
