"""Mixes, journeys and smart shuffles. Each only moves the target: the kernel's radio picks every song."""

import itertools
import math
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from segue import rules as rulebook
from segue._kernel import lib
from segue.history import History, kernel_time
from segue.open_export import OpenExport
from segue.rules import MOOD_CORE_SHARE, Mood, Rules
from segue.song import Song
from segue.tastes import Taste, find_tastes, group_tastes
from segue.tuner import Tuner

DEFAULT_COUNT = 25
_TURNS_UP_TO = (
    8  # seeds that each get their turn in a mix; more are grouped by their sound, and one artist's are blended
)
_CHECKED_SEEDS = 256  # for bans; among more, a banned one hardly moves the blend
_TASTE_RUN = 6  # songs in a row from a taste that has half of the favourites
_BAND = 10  # how far a journey's song may be from its due energy, of 255
_PULL = 0.5  # of the way from a journey's last song to where the next is due


class Length(NamedTuple):
    """A playlist ends at whichever comes first."""

    songs: float = math.inf
    seconds: float = math.inf

    @classmethod
    def of(cls, count: int | None = None, minutes: float | None = None, *, default: float = DEFAULT_COUNT) -> Self:
        if (count is not None and count < 0) or (minutes is not None and not minutes >= 0):
            raise ValueError("count and minutes must not be negative")
        if minutes is None:
            return cls(default if count is None else count)
        return cls(math.inf if count is None else count, minutes * 60)

    def take(self, songs: Iterator[Song]) -> list[Song]:
        """Take songs up to the count, or as near to the time as whole songs come."""
        taken: list[Song] = []
        seconds = 0.0
        while len(taken) < self.songs and seconds < self.seconds and (song := next(songs, None)):
            if taken and seconds + song.duration / 2 > self.seconds:
                break
            taken.append(song)
            seconds += song.duration
        return taken


def mix(
    library: OpenExport, seeds: Sequence[Song], length: Length, *, mood: Mood | None, rules: Rules, remember: bool
) -> list[Song]:
    """Pick songs around the seeds, or with none, around the listener's tastes.

    A few seeds take turns, and are in the mix themselves unless a ban, a filter or a cap keeps them out.
    """
    with library.lock:
        banned = {seed for seed in seeds[:_CHECKED_SEEDS] if remember and History(library).opinion(seed).banned}
        seeds = [seed for seed in seeds if seed not in banned] or seeds
        tuner = _tuner(library, seeds, mood, rules, remember)
        indexes = [library.index_in(tuner.export, seed) for seed in seeds]
        own = (index for index in indexes if seeds[0] not in banned and tuner.allows(index) and tuner.count(index))
        picks = iter(tuner.mix_one, None)
        if len(seeds) == 1:
            return _take(tuner, itertools.chain(own, picks), length)
        if len({seed.artist or seed.path for seed in seeds}) > 1:
            if len(seeds) <= _TURNS_UP_TO:
                return _take(tuner, _turns(tuner, indexes, own), length)
            return _take(tuner, _runs(tuner, group_tastes(tuner, dict.fromkeys(indexes, 1))), length)
        if not seeds and remember and (tastes := find_tastes(library, tuner)):
            return _take(tuner, _runs(tuner, tastes), length)
        return _take(tuner, picks, length)


def journey(
    library: OpenExport, start: Song | Mood, end: Song | Mood, length: Length, *, rules: Rules, remember: bool
) -> list[Song]:
    """Find a smooth way from one song or mood to another. A song at either end is played there.

    With a mood at either end, the energy too goes in even steps.
    """
    with library.lock:
        songs = [stop for stop in (start, end) if isinstance(stop, Song)]
        tuner = _tuner(library, [], None, rules, remember)
        export = tuner.export
        if songs:
            tuner.admit_kinds_of([library.index_in(export, song) for song in songs])
        tuner.mark_out()
        first, last = (
            [library.index_in(export, stop)]
            if isinstance(stop, Song)
            else rulebook.mood_core(export, tuner.marks, stop, MOOD_CORE_SHARE)
            for stop in (start, end)
        )
        if not (first and last):
            export.check(lib.SEGUE_ERR_EMPTY)
        closing = [end] if isinstance(end, Song) and end != start and length.songs >= 2 else []
        for song in dict.fromkeys([*([start] if isinstance(start, Song) else []), *closing]):
            tuner.count(library.index_in(export, song))
        if closing:
            tuner.play(last[0])  # keeps it, and its other versions, out of the way there
            length = Length(length.songs - 1, max(length.seconds - closing[0].duration, 1))
        way = _way(
            tuner, first, last, length, opens=isinstance(start, Song), arrives=not closing, graded=len(songs) < 2
        )
        return _take(tuner, way, length) + closing


def shuffle(library: OpenExport, length: Length, *, mood: Mood | None, rules: Rules, remember: bool) -> list[Song]:
    """List each song once, in a new order each time."""
    from segue.shuffle import shuffled  # late, since it imports `random`

    with library.lock:
        tuner = _tuner(library, [], mood, rules, remember)
        return _take(tuner, shuffled(tuner), length)


def _tuner(library: OpenExport, seeds: Sequence[Song], mood: Mood | None, rules: Rules, remember: bool) -> Tuner:
    export = library.export()
    if remember:
        export.load_history(kernel_time())
    indexes = [library.index_in(export, seed) for seed in seeds]
    return Tuner(export, export.music or library.folder, indexes, mood=mood, rules=rules, remember=remember)


def _take(tuner: Tuner, indexes: Iterator[int], length: Length) -> list[Song]:
    if length.seconds == math.inf:  # the names can then be read all at once, which shows in a long shuffle
        taken = list(itertools.islice(indexes, None if length.songs > sys.maxsize else math.ceil(length.songs)))
        songs = list(map(Song, taken, tuner.export.records(taken)))
    else:
        songs = length.take(map(tuner.export.song, indexes))
    if not songs and length.songs and length.seconds:
        tuner.export.check(lib.SEGUE_ERR_EMPTY)
    return songs


def _toward(tuner: Tuner, sound: Sequence[float]) -> int | None:
    tuner.aim(sound)
    return tuner.mix_one()


def _turns(tuner: Tuner, seeds: Sequence[int], opening: Iterator[int]) -> Iterator[int]:
    for seed in opening:
        tuner.play(seed)
        yield seed
    for sound in itertools.cycle([tuner.mean_sound([seed]) for seed in seeds]):
        if (song := _toward(tuner, sound)) is None:
            return
        yield song


def _runs(tuner: Tuner, tastes: Sequence[Taste]) -> Iterator[int]:
    """Yield a few songs of each taste in turn, and more of a larger one."""
    for taste in itertools.cycle(tastes):
        tuner.aim(tuner.mean_sound(taste.songs))
        for _ in range(math.ceil(2 * _TASTE_RUN * min(taste.share, 0.5))):
            if (song := tuner.mix_one()) is None:
                return
            yield song


def _way(
    tuner: Tuner, first: Sequence[int], last: Sequence[int], length: Length, *, opens: bool, arrives: bool, graded: bool
) -> Iterator[int]:
    """Yield a journey's songs. It `opens` with `first`, `arrives` at `last` by itself, and is `graded` by energy."""
    origin, goal = tuner.mean_sound(first), tuner.mean_sound(last)
    levels = [sum(map(tuner.export.energies.__getitem__, end)) / len(end) if graded else 0 for end in (first, last)]
    stops = min(length.songs, tuner.marks.count(0) + tuner.marks.count(lib.SEGUE_MARK_STANDS_IN)) - arrives
    seconds = 0.0
    song: int | None = None
    for number in itertools.count():
        ahead = seconds / number if arrives and number else 0  # the last song starts this long before the end
        along = min(1, max(number / max(stops, 1), seconds / max(length.seconds - ahead, 1)))
        sound = _between(origin, goal, along)
        if opens and not number:
            tuner.play(song := first[0])
        elif graded:
            sound = sound if song is None else _between(tuner.mean_sound([song]), sound, _PULL)
            song = _at_energy(tuner, sound, round(levels[0] + (levels[1] - levels[0]) * along))
        else:
            song = _toward(tuner, sound)
        if song is None:
            return
        seconds += tuner.export.song(song).duration
        yield song


def _between(start: Sequence[float], end: Sequence[float], along: float) -> list[float]:
    return [a + (b - a) * along for a, b in zip(start, end, strict=True)]


def _at_energy(tuner: Tuner, sound: Sequence[float], level: int) -> int | None:
    """Pick a song near this sound from a band of energy, which widens until a song in it keeps every rule."""
    bands = [_BAND << doublings for doublings in range(6)]
    for band, strict in [*((band, True) for band in bands[:3]), *((band, False) for band in bands)]:
        tuner.keep_energy(level - band, level + band)
        tuner.aim(sound)
        if (song := tuner.mix_one(strict=strict)) is not None:
            return song
    return None
