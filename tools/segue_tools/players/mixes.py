"""Fresh mixes for a player that runs no radio: the history decides where they start and what they leave out.

Each mix is of one corner of the library: a group of songs that sound alike.
"""

import heapq
import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from segue import Library, NothingToPlayError, Opinion, Rules, Selection, Song
from segue.history import EARLY_SKIP_SCORE, PLAYED_SCORE
from segue.layout import SOUND_BYTES, kinds_of
from segue_tools.clusters import k_means, nearest_centre
from segue_tools.labels.sets import top_folders

Floats = NDArray[np.float32]

_MAX_JUDGED = 1000  # the solve is cubic in it
_WIDTH = 0.7  # of the mean squared distance between songs
_NOISE = 2.0  # one stray skip moves even its twin by a third only
_HABIT_SONGS = 10  # opinions that it takes to half believe how seldom the listener skips
_BLOCK = 4096


MAX_CORNERS = 12

_SAMPLE = 4000  # songs that place the corners
_NAMING = 500  # songs that name one
_GENRE_SHARE, _OTHER_SHARE = 0.4, 0.6  # of a corner, that its one or two names must cover; genre tags are often lacking
_NOTABLE_ENERGY = 0.25  # a corner's median song lies in the library's calmest or liveliest quarter


MIX_SONGS = 40
FORGOTTEN_DAYS = 30

_AVOIDED = -0.2  # the liking below which a song is too like those skipped
_SKIPPED_SCORE = -6  # below it a song sits out: 48 days after one early skip, 24 after a late one
_MOST_AVOIDED = 0.5  # of the library, however much was skipped
_RESTS_BELOW = 0.25  # a corner's mix shrinks with the share of it that is left, and below this there is none
_FAVOURITE_SCORE, _FAVOURITE_STARS = 8, 4  # more than one play
_SEEDS = 8  # as many as take turns in a mix


def estimate_liking(sound: Floats, opinions: Mapping[int, Opinion]) -> Floats:
    """Estimate the liking for each row of `sound`: below 0 where songs like it are skipped more than is usual.

    It is a Gaussian process over the latest opinions, which are given by row. A faded one is trusted less.
    """
    verdicts = {row: verdict for row, opinion in opinions.items() if (verdict := _verdict(opinion))}
    rows = heapq.nsmallest(_MAX_JUDGED, verdicts, lambda row: (opinions[row].days_since_played or 0, row))
    width = _WIDTH * 2 * float(sound.var(axis=0).sum())
    if not rows or not width:
        return np.zeros(len(sound), np.float32)
    judged = sound[rows]

    def alike(some: Floats) -> Floats:
        squared = (some**2).sum(axis=1)[:, None] + (judged**2).sum(axis=1) - 2 * some @ judged.T
        return np.asarray(np.exp(-squared / width), np.float32)

    signed = np.array([verdicts[row] for row in rows])
    usual = max(0, signed.sum() / (np.abs(signed).sum() + _HABIT_SONGS))  # skips alone still count against a song
    weights = np.linalg.solve(alike(judged) + np.diag(_NOISE / np.abs(signed)), np.sign(signed) - usual)
    blocks = (sound[at : at + _BLOCK] for at in range(0, len(sound), _BLOCK))
    return np.concatenate([alike(block) @ weights.astype(np.float32) for block in blocks])


def _verdict(opinion: Opinion) -> float:
    """Rate an opinion from -1 to 1; nearer 0 when it is less sure."""
    if opinion.loved or opinion.banned:
        return 1 if opinion.loved else -1
    return min(opinion.score / PLAYED_SCORE, 1) if opinion.score > 0 else -min(opinion.score / EARLY_SKIP_SCORE, 1)


def find_corners(sound: Floats, usual: NDArray[np.intp]) -> NDArray[np.intp]:
    """Find each song's corner. The `usual` rows place them: the same rows give the same corners."""
    sample = sound[usual[:_SAMPLE]]  # in order of id, which is as good as shuffled
    count = min(MAX_CORNERS, max(1, round(len(usual) ** 0.5 / 2)))
    return nearest_centre(sound, k_means(sample, count, rounds=30))


def name_corners(corners: Sequence[Sequence[Song]], energies: Sequence[float]) -> list[str]:
    """Name each corner, as in "Calm Jazz", "Rock and Metal" or "Lively Techno - Orbital".

    `energies` are the whole library's.
    """
    calm, lively = np.quantile(energies, [_NOTABLE_ENERGY, 1 - _NOTABLE_ENERGY])
    samples = [songs[:: len(songs) // _NAMING + 1] for songs in corners]
    every = [song for songs in samples for song in songs]
    folders = dict(zip(every, top_folders([song.path for song in every]), strict=True))
    names = []
    for songs in samples:
        energy = np.median([song.energy for song in songs])
        mood = "Calm" if energy < calm else "Lively" if energy > lively else ""
        subject = _subject(songs, (folder for song in songs for folder in folders[song]))
        names.append(f"{mood} {subject}".strip() if subject else f"{mood or 'Songs'} like {_examples(songs)[0]}")
    counts = Counter(names)
    for number, songs in enumerate(samples):
        if counts[name := names[number]] > 1:
            choices = [f"{name} - {example}" for example in _examples(songs)]
            names[number] = next((choice for choice in choices if choice not in names), choices[0])
    return names


def _subject(songs: Sequence[Song], folders: Iterable[str]) -> str:
    """Name what most of them share: a genre in their tags, else an artist, else a folder."""
    for names, share in (
        ((genre for song in songs if not song.genre_is_guess for genre in song.genre.split(";")), _GENRE_SHARE),
        ((song.artist for song in songs), _OTHER_SHARE),
        (folders, _OTHER_SHARE),
    ):
        commonest = _commonest(names)[:2]
        leaders = {name: count for name, count in commonest if 2 * count > commonest[0][1]}
        if sum(leaders.values()) >= share * len(songs):
            return " and ".join(map(_short, leaders))
    return ""


def _examples(songs: Sequence[Song]) -> list[str]:
    """List a corner's artists, the main one first; with no tags, its most typical song, which comes first."""
    return [_short(artist) for artist, _ in _commonest(song.artist for song in songs)] or [_short(songs[0].title)]


def _commonest(names: Iterable[str]) -> list[tuple[str, int]]:
    return Counter(filter(None, names)).most_common()


def _short(name: str) -> str:
    """Cut a name to as many whole words as a player's screen has room for."""
    fitting = re.match(r".{1,24}(?=\s|$)", name.strip())
    return fitting[0] if fitting else name[:24]


@dataclass(frozen=True)
class Mix:
    name: str
    songs: list[Song]  # none when its corner rests


def make_mixes(library: Library, fits: Callable[[Song], bool], random_seed: int) -> list[Mix]:
    """Make a mix for each corner of the library, then of any forgotten favourites and songs not yet heard."""
    return list(_Mixer(library, fits, random_seed).mixes())


class _Mixer:
    """A row is a place in `songs`."""

    def __init__(self, library: Library, fits: Callable[[Song], bool], random_seed: int) -> None:
        self.library, self.random = library, random.Random(random_seed)
        with library.lock:
            export = library.export()
            self.songs = sorted(library.songs(), key=lambda song: song.id)  # an order that exports do not change
            profiles = [export.profile(song.index) for song in self.songs]
            opinions = library.history.opinions()
        self.opinions = {row: opinions[song] for row, song in enumerate(self.songs) if song in opinions}
        table = np.frombuffer(b"".join(profiles), np.int8).reshape(len(profiles), -1)
        self.sound = table[:, :SOUND_BYTES].astype(np.float32)
        # Jingles, long sets and Christmas songs neither shape a corner nor start a mix, unless there is nothing else.
        self.usual = np.array([not kinds_of(profile) for profile in profiles])
        self.usual |= not self.usual.any()
        self.corner = find_corners(self.sound, np.flatnonzero(self.usual))
        self.liking = estimate_liking(self.sound, self.opinions)
        self.listable = np.array([fits(song) for song in self.songs])
        self.wanted = self.listable & (self.liking >= np.minimum(_AVOIDED, np.quantile(self.liking, _MOST_AVOIDED)))
        for row, opinion in self.opinions.items():  # a song's own record outweighs its neighbours'
            if opinion.loved or (opinion.score > 0 and not opinion.banned):
                self.wanted[row] = self.listable[row]
            elif opinion.banned or opinion.score < _SKIPPED_SCORE:
                self.wanted[row] = False

    def mixes(self) -> Iterator[Mix]:
        corners = [self._typical_first(corner) for corner in np.unique(self.corner[self.usual & self.listable])]
        shares = [float(self.wanted[rows].mean()) for rows in corners]
        # A mix is named after the songs that it draws on; a corner that rests, after all of its own.
        corners = [
            rows if share < _RESTS_BELOW else [row for row in rows if self.wanted[row]]
            for rows, share in zip(corners, shares, strict=True)
        ]
        energies = [self.songs[row].energy for row in np.flatnonzero(self.usual)]
        names = name_corners([[self.songs[row] for row in rows] for rows in corners], energies)
        for name, rows, share in zip(names, corners, shares, strict=True):
            if share < _RESTS_BELOW:
                yield Mix(name, [])
            else:
                within = np.flatnonzero(self.wanted & (self.corner == self.corner[rows[0]])).tolist()
                yield from self._mix(name, [self._seed(rows[: len(rows) // 2 + 1])], within, round(MIX_SONGS * share))
        rows = np.flatnonzero(self.wanted).tolist()
        forgotten = [row for row in rows if _is_forgotten_favourite(self.songs[row], self.opinions.get(row))]
        unheard = [row for row in rows if row not in self.opinions or self.opinions[row].days_since_played is None]
        for name, within in (("Forgotten favourites", forgotten), ("Not yet heard", unheard)):
            if seeds := self._seeds_all_over(within):
                yield from self._mix(name, seeds, within, MIX_SONGS)

    def _typical_first(self, corner: int) -> list[int]:
        rows = np.flatnonzero(self.usual & self.listable & (self.corner == corner))
        off_centre = ((self.sound[rows] - self.sound[rows].mean(axis=0)) ** 2).sum(axis=1)
        return [int(row) for row in rows[np.argsort(off_centre, kind="stable")]]

    def _seed(self, rows: Sequence[int]) -> int:
        """Choose a seed at random, from the best-liked third."""
        ranked = sorted(self.random.sample(rows, len(rows)), key=lambda row: -self.liking[row])
        return self.random.choice(ranked[: len(ranked) // 3 + 1])

    def _seeds_all_over(self, rows: Sequence[int]) -> list[int]:
        by_corner: dict[int, list[int]] = {}
        for row in rows:
            if self.usual[row]:
                by_corner.setdefault(int(self.corner[row]), []).append(row)
        return sorted(map(self._seed, by_corner.values()), key=lambda row: -self.liking[row])[:_SEEDS]

    def _mix(self, name: str, seeds: Sequence[int], within: Sequence[int], count: int) -> Iterator[Mix]:
        rules = Rules(Selection(songs=[self.songs[row] for row in within]), random_seed=self.random.getrandbits(32))
        with suppress(NothingToPlayError):
            yield Mix(name, self.library.playlist([self.songs[row] for row in seeds], count, rules=rules))


def _is_forgotten_favourite(song: Song, opinion: Opinion | None) -> bool:
    starred = song.rating >= _FAVOURITE_STARS
    if opinion is None:
        return starred
    is_forgotten = opinion.days_since_played is None or opinion.days_since_played >= FORGOTTEN_DAYS
    return is_forgotten and (starred or opinion.loved or opinion.last_score >= _FAVOURITE_SCORE)
