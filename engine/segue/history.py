"""What the radio has learned: skips, plays, loves and bans. The kernel keeps it; this is its face in Python."""

import time as clock
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

from segue import commit, layout
from segue._kernel import ffi, lib
from segue.open_export import OpenExport
from segue.reader import Export
from segue.song import Song, SongName

if TYPE_CHECKING:
    from datetime import datetime


# In the order of the kernel's numbers.
Ending = Literal["finished", "skipped", "stopped", "unplayable"]
Reaction = Literal[
    "nothing", "early skip", "late skip", "heard", "played", "replayed", "loved", "banned", "forgotten", "lifted"
]
ENDINGS: tuple[Ending, ...] = get_args(Ending)
REACTIONS: tuple[Reaction, ...] = get_args(Reaction)

# How far one fresh early skip, and one fresh play, move a song's score.
EARLY_SKIP_SCORE: int = lib.SEGUE_SCORE_EARLY_SKIP
PLAYED_SCORE: int = lib.SEGUE_SCORE_PLAYED

_CLOCK_IS_SET = 1_000_000_000  # a player with no clock starts in 1970
_TICK_DAYS = lib.SEGUE_TICK_SECONDS / 86400


class Play(NamedTuple):
    song: Song
    played_seconds: float
    ending: Ending | None = None
    time: float = 0  # seconds since 1970; 0 when the player has no clock


class Event(NamedTuple):
    song: Song | None  # None when everything was forgotten
    reaction: Reaction
    time: int  # 0 when unknown


class Opinion(NamedTuple):
    score: int  # -100, often skipped, to 100, often played; it halves every 24 days
    loved: bool
    banned: bool
    days_since_played: float | None
    last_score: int  # when it last played, before any fading


def kernel_time(time: "float | datetime | None" = None) -> float:
    """Convert a time to the kernel's seconds since 1970: now by default, and 0 for a clock that is not set."""
    seconds = clock.time() if time is None else time.timestamp() if hasattr(time, "timestamp") else time
    return seconds if _CLOCK_IS_SET < seconds < 1 << 32 else 0


def kernel_play(played_seconds: float, ending: Ending | None) -> tuple[int, int]:
    if not played_seconds >= 0:
        raise ValueError(f"played_seconds must be 0 or more, not {played_seconds}")
    if ending is not None and ending not in ENDINGS:
        raise ValueError(f"ending must be one of {', '.join(ENDINGS)}, not {ending!r}")
    return int(min(played_seconds * 1000, 0xFFFFFFFF)), ENDINGS.index(ending or "skipped")


def is_heard_out(duration_seconds: float, played_seconds: float) -> bool:
    """Tell whether so much of a song was heard that it counts as played, however it ended."""
    reaction = lib.segue_history_judge(round(duration_seconds * 1000), *kernel_play(played_seconds, "stopped"), False)
    return bool(reaction == lib.SEGUE_PLAYED)


def reactions_to(plays: Iterable[Play]) -> Iterator[Reaction]:
    """Judge a row of plays, oldest first, as a radio would."""
    last_played = ffi.new("uint32_t *", lib.SEGUE_NO_SONG)
    for play in plays:
        played, duration = kernel_play(play.played_seconds, play.ending), round(play.song.duration * 1000)
        yield REACTIONS[lib.segue_history_judge_next(last_played, play.song.original, duration, *played)]


class History:
    """A reaction to any file of a recording counts for them all."""

    def __init__(self, library: OpenExport) -> None:
        self._library = library

    def love(self, song: SongName) -> None:
        """Play it more often. This lifts a ban."""
        self._react(song, lib.SEGUE_LOVED)

    def ban(self, song: SongName) -> None:
        """Never pick it again. A ban does not fade."""
        self._react(song, lib.SEGUE_BANNED)

    def lift(self, song: SongName) -> None:
        """Take off a love or a ban, and keep the plays and skips."""
        self._react(song, lib.SEGUE_LIFTED)

    def forget(self, song: SongName) -> None:
        """Drop all that is known of one song: plays, skips, a love or a ban."""
        self._react(song, lib.SEGUE_FORGOTTEN)

    def forget_all(self) -> None:
        """Drop everything, here and wherever the history is synced to. `undo` brings it back."""

        def change(export: Export) -> None:
            export.load_history(kernel_time())
            _save(export, lib.SEGUE_NO_SONG, lib.SEGUE_FORGOTTEN)
            if orphans := lib.segue_history_describe(export.kernel).orphans:  # of format 1
                header = layout.HistoryHeader(0, 0, export.header.songs, orphans, 0, 0, 0)
                commit.write_at(export.path("history"), header.size - 4 * orphans, bytes(4 * orphans))

        self._library.write(change)

    def undo(self) -> Event | None:
        """Take back the latest event, and return it. At least the last 32 can be."""

        def change(export: Export) -> Event | None:
            export.load_history(kernel_time())
            latest = next(iter(_events(export)), None)
            if latest:
                export.check(lib.segue_history_undo(export.kernel))
                export.save_history()
            return latest

        return self._library.write(change)

    def record(self, plays: Iterable[Play]) -> list[Reaction]:
        """Note plays that happened elsewhere, oldest first, and return what each amounted to."""

        def change(export: Export) -> list[Reaction]:
            export.load_history(0)
            found = [play._replace(song=export.song(self._library.index_in(export, play.song))) for play in plays]
            reactions = list(reactions_to(found))
            for play, reaction in zip(found, reactions, strict=True):
                export.tell_time(kernel_time(play.time))
                _save(export, play.song.index, REACTIONS.index(reaction))
            export.storage.sync(wait=True)
            return reactions

        return self._library.write(change)

    @property
    def position(self) -> int:
        """A number that rises with each event and each sync that brings any. `undo` leaves it as it is."""
        with self._library.lock:
            state = lib.segue_history_describe(self._loaded().kernel)
            return int(state.in_table + state.count)

    def recent(self) -> list[Event]:
        """List the events that can still be undone, latest first."""
        with self._library.lock:
            return _events(self._loaded())

    def opinion(self, song: SongName) -> Opinion:
        with self._library.lock:
            export = self._loaded()
            return opinion_of(export, export.song(self._library.index_in(export, song)).original)

    def opinions(self) -> dict[Song, Opinion]:
        """List every song that has been played, skipped, loved or banned."""
        with self._library.lock:
            export = self._loaded()
            found = ffi.new("uint32_t[]", export.kernel.songs)
            known = ffi.unpack(found, export.check(lib.segue_history_known(export.kernel, found)))
            indexes = sorted({*known, *export.listed(layout.COPIES), *export.added})
            if indexes and indexes[-1] >= export.kernel.songs:
                raise export.damaged()
            opinions = (
                (song, opinion_of(export, song.original)) for song in map(Song, indexes, export.records(indexes))
            )
            return {song: opinion for song, opinion in opinions if opinion != _NO_OPINION}

    def _loaded(self) -> Export:
        export = self._library.export()
        export.load_history(kernel_time())
        return export

    def _react(self, song: SongName, reaction: int) -> None:
        found = self._library.find(song)

        def change(export: Export) -> None:
            export.load_history(kernel_time())
            _save(export, self._library.index_in(export, found), reaction)

        self._library.write(change)


_NO_OPINION = Opinion(0, False, False, None, 0)


def _save(export: Export, index: int, reaction: int) -> None:
    export.save_history()  # a log left full by a power cut is compacted first
    export.note(index, reaction)
    export.save_history()


def opinion_of(export: Export, index: int) -> Opinion:
    opinion = ffi.new("segue_opinion *")
    export.check(lib.segue_history_opinion(export.kernel, index, opinion))
    return opinion_from(opinion)


def opinion_from(opinion: Any) -> Opinion:
    """Convert the kernel's `segue_opinion`."""
    days = None if opinion.age < 0 else opinion.age * _TICK_DAYS
    loved, banned = opinion.verdict == lib.SEGUE_LOVED, opinion.verdict == lib.SEGUE_BANNED
    return Opinion(opinion.score, loved, banned, days, opinion.last_score)


def _events(export: Export) -> list[Event]:
    events = []
    state = lib.segue_history_describe(export.kernel)
    for number in reversed(range(state.count)):
        event = state.events[number]
        reaction, index = divmod(event.what, 1 << lib.SEGUE_REACTION_SHIFT)
        if not 0 < reaction < len(REACTIONS):
            continue
        everything = index == lib.SEGUE_NO_SONG
        events.append(Event(None if everything else export.song(index), REACTIONS[reaction], event.time))
        if everything:
            break
    return events
