"""The mixes that every sync makes by itself: one for each corner of the library, and four standing ones.

Skips change what is in a mix, never whether it is there.
"""

import datetime
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from segue import Library, Song, layout
from segue.history import REACTIONS
from segue.tastes import FAVOURITE_STARS
from segue_tools.clusters import Rows
from segue_tools.history.listening import listening
from segue_tools.mixes.corners import Flags, Record, place_songs
from segue_tools.mixes.liking import DAY, Listens, Numbers, estimate_liking
from segue_tools.mixes.names import about, name_corners
from segue_tools.mixes.saved import DAILY, FORGOTTEN, NEW, STANDING, UNHEARD, Choices

MIX_SONGS = 40
LATELY_DAYS = 30  # a song is new for this long, and a favourite is forgotten after it

_SHORTEST = 20  # songs; a mix stops there, rather than go on into unlikely ones
_UNLIKELY = 0.25  # a chance of being kept
_TIRED, _TIRED_DAYS = 0.7, 3  # what a song loses by having just been heard, and how soon half of that is back
_LUCK = 0.06  # the spread of what chance adds to a song's worth
_FOCUS = 0.05  # what a song loses for each usual distance from the song that its corner's mix gathers around today
_RESTED_DAYS = 3  # before the daily mix has a favourite again
_WINDOW = 6  # the next song is the one that follows best, of so many that come first
_ARTIST_GAP, _ALBUM_GAP = 3, 5  # other songs between two, as on the radio
_LATEST_LISTENS = 20_000

# As so many plays or, below 0, skips.
_BY_STARS = np.array([0, -2, -1, 0, 1, 2])
_LOVED, _BANNED, _MOST_IMPORTED = 4, -2, 4
_KEPT = {"played": 1, "replayed": 2}
_SKIPPED = {"early skip": 1, "late skip": 0.5}


@dataclass(frozen=True)
class Mix:
    name: str
    songs: list[Song]


def make_mixes(
    library: Library,
    unfit: Collection[Song],
    random_seed: int,
    record_for: Callable[[np.ndarray], Record] = lambda _: Record(),
    choices: Choices | None = None,
) -> tuple[list[Mix], Record]:
    """Make the automatic mixes from the songs that are not `unfit`, and bring the record of the corners up to date.

    `record_for` finds the record so far, given the ids of the library's recordings.
    """
    choices = choices or Choices()
    mixer = _Mixer(library, unfit, random_seed, record_for)
    mixes = [*mixer.of_corners(choices), *mixer.standing()]
    left_out = {*choices.hidden, *choices.removed}
    return [
        Mix(choices.shown(mix.name), mix.songs) for mix in mixes if mix.songs and mix.name not in left_out
    ], mixer.record


class _Mixer:
    """A row is a place in `songs`, which has each recording once."""

    def __init__(
        self, library: Library, unfit: Collection[Song], random_seed: int, record_for: Callable[[np.ndarray], Record]
    ) -> None:
        self.random, self.now = np.random.default_rng(random_seed), _end_of_today()
        with library.lock:
            export, every = library.export(), library.songs()
            originals = sorted((song for song in every if not song.is_copy), key=lambda song: song.recording)
            profiles = [export.profile(song.index) for song in originals]
        row_of = np.zeros(len(every), np.intp)
        row_of[[song.index for song in originals]] = range(len(originals))
        self.row_of = row_of[[song.original for song in every]]

        self.songs, self.listable = originals.copy(), np.array([song not in unfit for song in originals])
        for song in every if unfit else ():  # a copy stands in for a file that the player can't play
            if not self.listable[row := self.row_of[song.index]] and song not in unfit:
                self.songs[row], self.listable[row] = song, True
        table = np.frombuffer(b"".join(profiles), np.int8).reshape(len(profiles), -1)
        self.sound = table[:, : layout.SOUND_BYTES].astype(np.float32)
        self.keys = np.array([layout.keys_of(profile) for profile in profiles])
        # Jingles, long sets, the spoken word and Christmas songs shape no corner, unless there is nothing else.
        kinds = np.array([layout.kinds_of(profile) for profile in profiles]) & ~layout.CUE_KIND
        self.usual = self.listable & ((kinds == 0) | ~(self.listable & (kinds == 0)).any())
        in_season = (kinds == layout.CHRISTMAS_KIND) & (time.localtime().tm_mon == 12)
        self.playable = self.usual | (self.listable & in_season)

        ids = np.array([song.recording for song in originals], np.uint64)
        self.record = record_for(ids)
        self.places = self.record.take_in(ids, datetime.date.today().toordinal())
        self._learn(library)

    def _learn(self, library: Library) -> None:
        """Work out from the history what each song is worth today."""
        count = len(self.songs)
        listens, plays, last_heard = _listens(library, self.row_of, count)
        stars = np.array([song.rating for song in self.songs])
        imported = np.clip(plays - np.bincount(listens.row, listens.kept > 0, count), 0, _MOST_IMPORTED)
        standing, loved = _BY_STARS[stars] + imported, np.zeros(count, bool)
        soured = np.zeros(count, bool)
        for song, opinion in library.history.opinions().items():
            soured[self.row_of[song.index]] = opinion.last_score < 0
            if opinion.loved or opinion.banned:
                row = self.row_of[song.index]
                standing[row] = _LOVED if opinion.loved else _BANNED
                loved[row], self.playable[row] = opinion.loved, self.playable[row] and opinion.loved
        genres = ["" if song.genre_is_guess else song.genre for song in self.songs]
        numbers = {genre: number for number, genre in enumerate(dict.fromkeys(["", *genres]))}
        kin = [np.unique(np.append(ids, 0), return_inverse=True)[1][:-1] for ids in self.keys.T[:2]]
        liking = estimate_liking(
            self.sound, np.stack([*kin, [numbers[genre] for genre in genres]], 1), listens, standing, self.now
        )

        self.chance, self.sits_out = liking.chance, liking.sits_out & ~loved
        self.days_since = (self.now - last_heard) / DAY
        self.unheard = (last_heard == 0) & (plays == 0)
        self.kept = ((plays > 0) | (standing > 0)) & (self.chance > 0.5)
        self.favourite = loved | (stars >= FAVOURITE_STARS) | (self.kept & (plays > 1) & ~soured)
        self.worth = self.chance - _TIRED * 0.5 ** (self.days_since / _TIRED_DAYS)

    def of_corners(self, choices: Choices) -> Iterator[Mix]:
        if not self.usual.any():
            return
        reserved = [*STANDING, *choices.saved, *choices.renamed.values()]

        def name(groups: Sequence[Rows], taken: Collection[str]) -> list[str]:
            library = self._songs_of(np.flatnonzero(self.usual))
            return name_corners([self._songs_of(rows) for rows in groups], library, [*taken, *reserved])

        corner = place_songs(self.record, self.places, self.sound, self.usual, name, choices.removed)
        self.record.about = {
            name: "its songs are in other mixes" for name in self.record.names if name in choices.removed
        }
        for number in np.unique(corner[self.usual]):
            title, members = self.record.names[number], self.playable & (corner == number)
            self.record.about[title] = about(self._songs_of(np.flatnonzero(self.usual & (corner == number))))
            rows = np.flatnonzero(members & ~self.sits_out if (members & ~self.sits_out).any() else members)
            if len(rows):
                yield Mix(title, self._in_order(self._likely(self._around_one(rows))))

    def standing(self) -> Iterator[Mix]:
        open_ = self.playable & ~self.sits_out
        favourites = self._best(open_ & self.kept & (self.days_since >= _RESTED_DAYS))
        unheard = self._best(open_ & self.unheard & ~self.kept)
        blend = _alternating(favourites, self._likely(unheard))
        yield Mix(DAILY, self._in_order(np.concatenate([blend, self._best(open_)])))

        arrived = self.record.songs["arrived"][self.places]
        days_here = datetime.date.today().toordinal() - arrived
        is_new = self.playable & (days_here < LATELY_DAYS)
        order = self.unheard - days_here / LATELY_DAYS
        yield Mix(NEW, self._in_order(self._best(is_new & open_ if (is_new & open_).any() else is_new, order)))
        yield Mix(FORGOTTEN, self._in_order(self._best(open_ & self.favourite & (self.days_since >= LATELY_DAYS))))
        all_over = self.random.normal(0, 2 * _LUCK, len(self.songs))
        yield Mix(UNHEARD, self._in_order(self._best(open_ & self.unheard, all_over)))

    def _best(self, among: Flags, extra: Numbers | float = 0) -> Rows:
        """List rows by their worth today, with some luck, as far as a mix could need."""
        rows = np.flatnonzero(among)
        worth = (self.worth + extra)[rows] + self.random.normal(0, _LUCK, len(rows))
        return rows[np.argsort(-worth, kind="stable")[: 5 * MIX_SONGS]]

    def _around_one(self, rows: Rows) -> Rows:
        """List a corner's rows by worth, favouring those near one of the best, so that the mix holds together."""
        among = np.zeros(len(self.songs), bool)
        among[rows] = True
        apart, extra = ((self.sound[rows] - self.sound[self._best(among)[0]]) ** 2).sum(axis=1), np.zeros(len(among))
        extra[rows] = -_FOCUS * np.log2(max(len(rows) / MIX_SONGS, 1)) * apart / (apart.mean() or 1)
        return self._best(among, extra)

    def _likely(self, rows: Rows) -> Rows:
        return rows[(self.chance[rows] >= _UNLIKELY) | (np.arange(len(rows)) < _SHORTEST)]

    def _in_order(self, rows: Rows) -> list[Song]:
        """Make a mix of the first of these rows, much in their order, but flowing and with the radio's spacing.

        The kernel ranks by nearness to one sound, and these are ranked by liking, so it can't do the picking.
        """
        waiting, mix = {row: self.keys[row].tolist() for row in rows.tolist()}, list[int]()
        artists, albums = list[int](), list[int]()  # of the mix so far, the latest first

        def crowding(row: int) -> tuple[int, int]:
            """Tell how far inside the gaps between an artist's songs, and an album's, a row would fall."""
            artist, album, _ = waiting[row]
            return (
                _ARTIST_GAP - artists.index(artist) if artist and artist in artists[:_ARTIST_GAP] else 0,
                _ALBUM_GAP - albums.index(album) if album and album in albums[:_ALBUM_GAP] else 0,
            )

        while waiting and len(mix) < MIX_SONGS:
            crowded = {row: crowding(row) for row in waiting}
            least = min(crowded.values())
            window = [row for row in waiting if crowded[row] == least][: _WINDOW if mix else 1]
            mix.append(
                window[int(((self.sound[window] - self.sound[mix[-1] if mix else 0]) ** 2).sum(axis=1).argmin())]
            )
            artist, album, work = waiting.pop(mix[-1])
            artists, albums = [artist, *artists], [album, *albums]
            waiting = {row: keys for row, keys in waiting.items() if not work or keys[2] != work}
        return self._songs_of(np.array(mix, np.intp))

    def _songs_of(self, rows: Rows) -> list[Song]:
        return [self.songs[row] for row in rows.tolist()]


def _end_of_today() -> float:
    """Return the time from which ages are reckoned. It holds all day, so that a second sync rewrites nothing."""
    return datetime.datetime.combine(datetime.date.today(), datetime.time.max).timestamp()


def _alternating(first: Rows, second: Rows) -> Rows:
    turns = np.concatenate([np.arange(len(first)), np.arange(len(second))])
    return np.concatenate([first, second])[np.argsort(turns, kind="stable")]


def _listens(library: Library, row_of: Rows, count: int) -> tuple[Listens, Numbers, Numbers]:
    """Read the latest plays and skips; and by row, the plays in all and when it was last heard."""
    heard = listening(library)
    kept, skipped = (np.array([weights.get(each, 0) for each in REACTIONS], float) for weights in (_KEPT, _SKIPPED))
    latest = slice(-_LATEST_LISTENS, None)
    reaction = heard.reaction[latest]
    listens = Listens(row_of[heard.song[latest]], kept[reaction], skipped[reaction], heard.time[latest].astype(float))
    plays, last_heard = np.zeros(count), np.zeros(count)
    np.maximum.at(plays, row_of, heard.plays)
    np.maximum.at(last_heard, row_of, heard.last_played)
    np.maximum.at(last_heard, row_of[heard.song], heard.time)
    return listens, plays, last_heard
