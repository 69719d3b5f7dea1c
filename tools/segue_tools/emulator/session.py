"""One sitting with the pocket player: what each button does, and all that the screen shows."""

import contextlib
import os
import random
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import segue
from segue import Ending, History, Library, NothingToPlayError, Peek, Play, Reaction, SegueError, Song, why
from segue_tools.emulator.devices import Cost
from segue_tools.emulator.handheld import Handheld

if TYPE_CHECKING:
    from segue_tools.emulator.speaker import Speaker

_LOGGED = 200
_LIKED = 20  # songs that a pick is explained by
_SEED_SECONDS = range(20, 30 * 60)  # a jingle or a long set as the seed would let in others like it
_SEED_DRAWS = 50


@dataclass(frozen=True)
class Press:
    button: str
    answer: Cost  # until the next song can start
    afterwards: Cost  # while it plays


@dataclass(frozen=True)
class Ended:
    song: Song
    reaction: Reaction
    answer: Cost


@contextlib.contextmanager
def sitting(
    storage: Path, real: Library | None, *, remember: bool, sound: bool, random_seed: int | None = None
) -> Iterator["Session"]:
    """Yield a session at the emulator. `storage` holds a copy of the `real` library's export, or a simulated one."""
    with contextlib.ExitStack() as stack:
        speaker = None
        if sound and real is not None:
            from segue_tools.emulator.speaker import open_speaker

            if speaker := open_speaker():
                stack.callback(speaker.close)
        library = stack.enter_context(segue.open(storage))
        handheld = stack.enter_context(contextlib.closing(Handheld(storage)))
        history = real.history if real is not None and remember else None
        music = None if real is None else real.music
        yield Session(library, handheld, music, history, speaker, random.Random(random_seed))


class Session:
    def __init__(
        self,
        library: Library,
        handheld: Handheld,
        music: str | None,
        history: History | None,
        speaker: "Speaker | None",
        dice: random.Random,
    ) -> None:
        self.library = library  # for names, search and reasons: its reads are not the handheld's
        self.music = music  # None for a simulated library
        self.history = history  # the listener's own, which is told what the handheld's is
        self.speaker = speaker
        self._handheld = handheld
        self._dice = dice
        self._liked: deque[Song] = deque(maxlen=_LIKED)
        self._heard = False  # this song is coming out of the speaker
        self._began = 0.0
        self._paused_at: float | None = None
        self.ended: deque[Ended] = deque(maxlen=_LOGGED)  # latest first
        self.notice = ""
        self.song: Song
        self.loved: bool
        self.reason: str
        self.up_next: Peek | None
        self.press: Press
        self.start()

    @property
    def paused(self) -> bool:
        return self._paused_at is not None

    @property
    def position(self) -> float:
        """In seconds."""
        return min((self._paused_at or time.monotonic()) - self._began, self.song.duration)

    def start(self, seed: Song | None = None) -> None:
        """Start a new radio from this song, or from one drawn at random."""
        song = seed or self._any_song()
        self.notice = ""
        answer = self._handheld.start(song.index, self._dice.getrandbits(32))
        self._liked.clear()
        self._liked.append(song)
        self._begin("play", answer)
        self.reason = f"{'your choice' if seed else 'drawn at random'}: the radio starts here"

    def skip(self) -> None:
        self._end("skip", self.position, "skipped", heard=self._heard)

    def finish(self) -> None:
        """Go on as if the song had played to its end."""
        self._end("end", self.song.duration, "finished", heard=self._heard and self.position >= self.song.duration)

    def love(self) -> None:
        if not self.loved:
            answer = self._handheld.love()
            self.loved, self.notice = True, ""
            self._liked.append(self.song)
            self._remember(lambda history: history.love(self.song))
            self._work("love", answer)

    def ban(self) -> None:
        self.notice = "Banned. `segue history` can undo that." if self.history else ""
        self._remember(lambda history: history.ban(self.song))
        self.up_next = None  # if this was the last song, the pick fails
        answer = self._handheld.ban()
        self.ended.appendleft(Ended(self.song, "banned", answer))
        self._liked = deque((song for song in self._liked if song != self.song), _LIKED)
        self._begin("ban", answer)

    def toggle_pause(self) -> None:
        if self._paused_at is None:
            self._paused_at = time.monotonic()
            if self.speaker:
                self.speaker.pause()
        else:
            self._began += time.monotonic() - self._paused_at
            self._paused_at = None
            if self._heard:
                self._sound(lambda speaker: speaker.resume())

    def _end(self, button: str, seconds: float, ending: Ending, *, heard: bool) -> None:
        self.notice = ""
        reaction, answer = self._handheld.advance(seconds, ending)
        if heard:  # a silent or wound-on song says nothing of the listener's taste
            self._remember(lambda history: history.record([Play(self.song, seconds, ending, time.time())]))
        if reaction in ("played", "replayed"):
            self._liked.append(self.song)
        self.ended.appendleft(Ended(self.song, reaction, answer))
        self._begin(button, answer)

    def _begin(self, button: str, answer: Cost) -> None:
        self.song = self.library.song_at(self._handheld.playing)
        self._work(button, answer)
        self.loved = self.library.history.opinion(self.song).loved
        self.reason = str(why.explain(self.library, self.song, self._liked, relaxed=self._handheld.relaxed))
        song = self.song
        self._sound(lambda speaker: speaker.play(os.path.join(self.music or "", song.file), song.start, song.end))
        self._began, self._paused_at = time.monotonic(), None

    def _work(self, button: str, answer: Cost) -> None:
        self.press = Press(button, answer, self._handheld.work())
        try:
            self.up_next = Peek(*map(self.library.song_at, self._handheld.up_next()))
        except NothingToPlayError:
            self.up_next = None

    def _sound(self, action: Callable[["Speaker"], None]) -> None:
        self._heard = False
        try:
            if self.speaker:
                action(self.speaker)
                self._heard = True
        except SegueError as error:
            self.notice = f"No sound for this song: {error}."

    def _remember(self, change: Callable[[History], object]) -> None:
        try:
            if self.history:
                change(self.history)
        except SegueError as error:
            self.notice = f"Not remembered. {error}"

    def _any_song(self) -> Song:
        """Draw an ordinary song that is not banned, if a few draws find one."""
        for _ in range(_SEED_DRAWS):
            song = self.library.song_at(self._dice.randrange(len(self.library)))
            ordinary = int(song.duration) in _SEED_SECONDS and not song.christmas
            if ordinary and not self.library.history.opinion(song).banned:
                break
        return song
