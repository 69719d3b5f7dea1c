"""What `segue playlist` was asked for, in a form that can be kept, and made again for any player."""

import os
import shlex
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from segue import Library, Mood, NothingToPlayError, Rules, SegueError, Selection, Song, SongNotFoundError
from segue.filters import Typed, as_arguments, rules_from
from segue.rules import selected
from segue_tools import m3u
from segue_tools.messages import QUIET, Progress

_STAND_INS = 2000  # neighbours of a seed that a player lacks, among which the nearest one that it has is sought
_STOOD_IN_FOR = 16  # seeds


class Named(NamedTuple):
    """A song, by what finds it again after a move and on another player."""

    id: int
    path: str
    name: str

    @classmethod
    def of(cls, song: Song) -> Self:
        return cls(song.id, song.path, song.name)

    def find(self, library: Library) -> Song | None:
        return library.song_with_id(self.id) or library.song_with_path(self.path)


@dataclass(frozen=True)
class Request:
    songs: Sequence[Named] = ()  # seeds, like the next three
    places: Sequence[str] = ()  # folders and playlists
    artist: str | None = None
    album: str | None = None
    mood: Mood | None = None
    end: Named | Mood | None = None  # of a journey
    shuffle: bool = False
    count: int | None = None
    minutes: float | None = None
    guest: bool = False
    filters: Typed = field(default_factory=dict)

    def __str__(self) -> str:
        """Write it as the arguments of `segue playlist`."""
        end = self.end.name if isinstance(self.end, Named) else self.end
        options: dict[str, Any] = {
            "artist": self.artist,
            "album": self.album,
            "mood": self.mood,
            "to": end,
            "shuffle": self.shuffle,
        }
        options |= {"count": self.count, "minutes": self.minutes and f"{self.minutes:g}", "guest": self.guest}
        given = {key: value for key, value in options.items() if value} | dict(self.filters)
        return shlex.join([*(song.name for song in self.songs), *self.places, *as_arguments(given)])

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        request = cls(**record)
        end = Named(*request.end) if isinstance(request.end, list) else request.end
        return replace(request, songs=[Named(*song) for song in request.songs], end=end)


class Made(NamedTuple):
    songs: list[Song]
    seeds: list[Song]  # or a journey's ends


def read_playlist(library: Library, path: str, progress: Progress = QUIET) -> list[Song]:
    """Find the songs of a playlist, and say if some of its entries are none."""
    playlist = m3u.read(Path(path), library)
    if playlist.unknown:
        progress.say(f"{path}: {len(playlist.unknown)} not in this library, such as {playlist.unknown[0]}")
    return playlist.songs


def make_playlist(
    request: Request,
    library: Library,
    *,
    whole: Library | None = None,
    unfit: Collection[Song] = (),
    cue_tracks: bool = True,
    random_seed: int | None = None,
    progress: Progress = QUIET,
) -> Made:
    """Make the mix, journey or shuffle that was asked for, from the songs of `library` that are not `unfit`.

    Where `library` is a player's, the request's names mean songs of the `whole` library.
    """
    names = whole or library
    rules = rules_from(names, request.filters, lambda path: read_playlist(names, path, progress))
    seeds = _seeds(request, names, progress)
    goal = _found([request.end], names) if isinstance(request.end, Named) else []
    if whole:
        twin = _twins(library)
        rules = rules._replace(within=_moved(rules.within, whole, twin), outside=_moved(rules.outside, whole, twin))
        seeds, goal = (_or_stand_ins(songs, whole, twin, unfit) for songs in (seeds, goal))
    if unfit:
        rules = rules._replace(outside=rules.outside._replace(songs=[*(rules.outside.songs or ()), *unfit]))
    if rules.random_seed is None:
        rules = rules._replace(random_seed=random_seed)
    try:
        songs = _pick(request, library, seeds, goal, rules._replace(cue_tracks=cue_tracks))
    except NothingToPlayError as error:
        if cue_tracks or all(song.file == song.path for song in library.songs()):
            raise
        raise NothingToPlayError(f"{error} A playlist file can't name tracks of CUE sheets; --mpd can.") from error
    return Made([song for song in songs if song not in unfit], seeds + goal)


def _pick(request: Request, library: Library, seeds: list[Song], goal: list[Song], rules: Rules) -> list[Song]:
    shape: dict[str, Any] = {"minutes": request.minutes, "rules": rules, "remember": not request.guest}
    if request.shuffle:
        return library.shuffle(request.count, mood=request.mood, **shape)
    if request.end:
        end = goal[0] if isinstance(request.end, Named) else request.end
        return library.journey(request.mood or seeds[0], end, request.count, **shape)
    return library.playlist(seeds, request.count, mood=request.mood, **shape)


def _seeds(request: Request, library: Library, progress: Progress) -> list[Song]:
    seeds = _found(request.songs, library)
    for place in request.places:
        if os.path.isfile(place):
            seeds += read_playlist(library, place, progress)
        elif songs := selected(library, Selection(folders=[place])):
            seeds += songs
        else:
            raise SegueError(f"{place} is neither a playlist nor a folder with songs of this library.")
    seeds += library.by_artist(request.artist) if request.artist else []
    return seeds + (library.on_album(request.album, request.artist or "") if request.album else [])


def _found(songs: Sequence[Named], library: Library) -> list[Song]:
    """Find those of the songs that are still there. One at least must be."""
    found = [song for named in songs if (song := named.find(library))]
    if songs and not found:
        raise SongNotFoundError(f"{songs[0].name} is not in this library.")
    return found


Twin = Callable[[Song], Song | None]


def _twins(player: Library) -> Twin:
    """Return what finds the player's file of a song."""
    by_recording = {song.recording: song for song in player.songs() if not song.is_copy}
    return lambda song: by_recording.get(song.recording)


def _moved(selection: Selection, whole: Library, twin: Twin) -> Selection:
    """Put the player's own songs in place of a selection's folders and songs, since its folders may differ."""
    if not selection.folders and selection.songs is None:
        return selection
    songs = selected(whole, Selection(selection.folders, selection.songs))
    return selection._replace(folders=(), songs=list(filter(None, map(twin, songs))))


def _or_stand_ins(seeds: list[Song], whole: Library, twin: Twin, unfit: Collection[Song]) -> list[Song]:
    """Find the seeds on the player. If it has none of them, take the songs there that sound most like them."""

    def there(songs: Iterable[Song]) -> Iterable[Song]:
        return (song for song in map(twin, songs) if song and song not in unfit)

    found = list(there(seeds))
    for seed in () if found else seeds[:: len(seeds) // _STOOD_IN_FOR + 1]:
        with suppress(StopIteration):
            found.append(next(iter(there(match.song for match in whole.similar(seed, _STAND_INS)))))
    if seeds and not found:
        raise NothingToPlayError("The player has nothing like its songs.")
    return found
