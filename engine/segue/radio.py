"""A radio that learns from the skip button. Its logic is the kernel's; this carries it across exports."""

import contextlib
from collections import deque
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from segue._kernel import lib
from segue.errors import SongNotFoundError, UnwritableError
from segue.history import REACTIONS, Ending, History, Reaction, kernel_play, kernel_time
from segue.open_export import OpenExport
from segue.reader import Export
from segue.rules import Mood, Rules, settled
from segue.song import Song, SongName
from segue.tastes import find_tastes
from segue.tuner import Tuner

if TYPE_CHECKING:
    from datetime import datetime

    from segue.why import Reason

_BEGAN = -1  # in the journal, beside the kernel's reactions
_JOURNAL = 512  # entries: the kernel's 256 recent songs, and how each ended
_LIKED = 20  # songs that a pick is explained by


class Peek(NamedTuple):
    if_played: Song
    if_skipped: Song


class Radio:
    """Made by `Library.radio`. Iterate over it, or call `next`; say how each song went with `feedback`."""

    def __init__(
        self, library: OpenExport, seeds: Sequence[Song], *, mood: Mood | None, rules: Rules, remember: bool
    ) -> None:
        self.library = library
        self.steps: int | None = None  # background steps after each pick; None for all that there are
        self._seeds = seeds
        self._favourites: list[Song] | None = None  # two of each taste; with no seed it starts from the first
        self._mood = mood
        self._rules = rules
        self._remember = remember
        self._journal: deque[tuple[Song, int]] = deque(maxlen=_JOURNAL)
        self._aside: set[Song] = set()
        self._relaxed = 0
        with library.lock:
            export = library.export()
            self._load_history(export)
            self._tuner = self._tune(export)

    def __iter__(self) -> "Radio":
        return self

    def next(self) -> Song:
        """Pick the song to play now."""
        with self.library.lock:
            tuner = self._ready()
            song = tuner.export.song(tuner.next())
            self._relaxed = tuner.settings.relaxed
            self._journal.append((song, _BEGAN))
            self._work(tuner)
            return song

    __next__ = next

    def peek(self) -> Peek:
        """Tell what `next` will give once the latest song is played to its end, and once it is skipped early."""
        with self.library.lock:
            tuner = self._ready()
            return Peek(*map(tuner.export.song, tuner.peek()))

    def feedback(
        self,
        song: SongName,
        played_seconds: float,
        ending: Ending | None = None,
        time: "float | datetime | None" = None,
    ) -> Reaction:
        """Say how long a song played, and get what that amounted to. With no `ending`, a short play is a skip.

        `time` is when it ended, now by default. The record is written at once, and flushed in the background.
        If it can't be written, the radio changes course all the same, and UnwritableError is raised.
        """
        played = kernel_play(played_seconds, ending)

        reactions: list[Reaction] = []

        def steer(export: Export) -> None:
            index = self.library.index_in(export, song)
            reaction = export.check(lib.segue_radio_feedback(self._follow(export).radio, index, *played))
            self._journal.append((export.song(index), reaction))
            reactions.append(REACTIONS[reaction])

        def steer_and_save(export: Export) -> None:
            export.load_history(kernel_time(time))
            export.save_history()  # a log left full by a power cut is compacted first
            steer(export)
            export.save_history()

        with self.library.lock:
            try:
                self.library.write(steer_and_save) if self._remember else steer(self.library.export())
            except UnwritableError:
                if not reactions:
                    steer(self._ready().export)
                raise
        return reactions[0]

    def play(self, song: SongName) -> None:
        """Say that this song is playing, though `next` did not give it. It counts for spacing and repeats."""
        self._tell(song, _BEGAN)

    def steer(self, song: SongName) -> None:
        """Head towards a song, as when the listener queues one. Nothing is written."""
        self._tell(song, lib.SEGUE_REPLAYED)

    def love(self, song: SongName) -> None:
        """Head towards a song now, and play it more often from now on."""
        self._tell(song, lib.SEGUE_LOVED)
        if self._remember:
            History(self.library).love(song)

    def ban(self, song: SongName) -> None:
        """Head away from a song, and never pick it again. A guest's ban lasts as long as this radio."""
        self._tell(song, lib.SEGUE_BANNED)
        if self._remember:
            History(self.library).ban(song)
        else:
            self.set_aside(self.library.find(song))

    def change(self, *, mood: Mood | None = None, rules: Rules | None = None) -> None:
        """Go on under another mood and other rules, with all that this run has learned.

        If they leave no song, NothingToPlayError is raised and the old ones stay.
        """
        with self.library.lock:
            before = self._ready(), self._mood, self._rules
            try:
                self._mood, self._rules = mood, settled(self.library, rules)
                self._tuner = self._tune(self._tuner.export)
                self._tuner.peek()
            except BaseException:
                self._tuner, self._mood, self._rules = before
                raise

    def set_aside(self, song: Song) -> None:
        """Keep a song out of this radio, with no opinion of it: the player lacks the file, say."""
        self._aside.add(song)
        self._mark(song, Tuner.set_aside)

    def bring_back(self, song: Song) -> None:
        self._aside.discard(song)
        self._mark(song, Tuner.bring_back)

    def _mark(self, song: Song, change: Callable[[Tuner, int], None]) -> None:
        with self.library.lock, contextlib.suppress(SongNotFoundError):
            tuner = self._ready()
            change(tuner, self.library.index_in(tuner.export, song))
            self._work(tuner)

    def why(self, song: SongName) -> "Reason":
        """Say which of the seeds and the songs kept since this one is most like, and in what.

        After a run of skips, say instead what the radio is moving away from.
        """
        from segue import why

        with self.library.lock:
            found = self.library.find(song)
            kept = [other for other, reaction in self._journal if lib.SEGUE_PLAYED <= reaction <= lib.SEGUE_LOVED]
            skipped: list[Song] = []  # since the last song that was kept
            for other, reaction in self._journal:
                if reaction in (lib.SEGUE_EARLY_SKIP, lib.SEGUE_LATE_SKIP, lib.SEGUE_BANNED):
                    skipped.append(other)
                elif lib.SEGUE_PLAYED <= reaction <= lib.SEGUE_LOVED:
                    skipped.clear()
            starts = (self._seeds or self._favourites or [])[:_LIKED]
            liked = [other for other in [*starts, *kept[-_LIKED:]] if self.library.song_with_id(other.id)]
            latest = next((other for other, reaction in reversed(self._journal) if reaction == _BEGAN), None)
            relaxed = self._relaxed if found == latest else 0
            return why.explain(self.library, found, liked, skipped=skipped, relaxed=relaxed)

    def work(self, steps: int | None = None) -> None:
        """Look for candidates, as firmware does while a song plays. Needed only where `steps` holds this back."""
        with self.library.lock:
            tuner = self._ready()
            tuner.export.run(lib.segue_radio_fill, tuner.radio, steps)

    def _tell(self, song: SongName, reaction: int) -> None:
        with self.library.lock:
            tuner = self._ready()
            index = self.library.index_in(tuner.export, song)
            self._apply(tuner, index, reaction)
            self._journal.append((tuner.export.song(index), reaction))
            self._work(tuner)

    def _apply(self, tuner: Tuner, index: int, reaction: int) -> None:
        if reaction == _BEGAN:
            tuner.play(index)
        else:
            tuner.steer(index, reaction)

    def _ready(self) -> Tuner:
        export = self.library.export()
        self._load_history(export)
        return self._follow(export)

    def _load_history(self, export: Export) -> None:
        if self._remember:
            export.load_history(kernel_time())

    def _follow(self, export: Export) -> Tuner:
        if self._tuner.export is not export:
            self._tuner = self._tune(export)
        return self._tuner

    def _tune(self, export: Export) -> Tuner:
        """Start on this export, and hear again what was heard on earlier ones."""
        seeds = [index for seed in self._seeds if (index := export.index_of_id(seed.id)) is not None]
        music = export.music or self.library.folder
        tuner = Tuner(export, music, seeds, mood=self._mood, rules=self._rules, remember=self._remember)
        if not self._seeds and self._remember:
            self._start_from_favourites(tuner)
        for song, reaction in self._journal:
            with contextlib.suppress(SongNotFoundError):
                self._apply(tuner, self.library.index_in(export, song), reaction)
        for song in self._aside:
            if (index := export.index_of_id(song.id)) is not None:
                tuner.set_aside(index)
        export.run(lib.segue_radio_fill, tuner.radio)
        return tuner

    def _start_from_favourites(self, tuner: Tuner) -> None:
        """Head for one of the listener's tastes, and for the same one again after an export."""
        if self._favourites is None:
            tastes = find_tastes(self.library, tuner)
            self._favourites = [tuner.export.song(index) for taste in tastes for index in taste.songs]
        if there := [
            index for song in self._favourites[:2] if (index := tuner.export.index_of_id(song.id)) is not None
        ]:
            tuner.aim(tuner.mean_sound(there))

    def _work(self, tuner: Tuner) -> None:
        # Not segue_radio_step: the history may be written only under the write lock.
        tuner.export.run(lib.segue_radio_fill, tuner.radio, self.steps)
