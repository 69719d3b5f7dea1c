"""What a radio or playlist may play. Filters and moods are worked out here, and reach the kernel as marks."""

import bisect
import functools
import itertools
import os
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import Any, Literal, NamedTuple, get_args

from segue._kernel import lib
from segue.lookup import relative_to
from segue.open_export import OpenExport
from segue.reader import Export
from segue.song import Song, SongName
from segue.text import simplify, simplify_path

Mood = Literal["calm", "lively"]
MOODS: tuple[Mood, ...] = get_args(Mood)

MOOD_SHARE = 0.4  # a mood stays within this share of the songs, by energy
MOOD_CORE_SHARE = 0.1  # and starts from this share


class Selection(NamedTuple):
    """Songs by where and what they are. Empty fields say nothing."""

    folders: Sequence[str | os.PathLike[str]] = ()
    songs: Collection[SongName] | None = None  # those of a playlist, say
    genres: Sequence[str] = ()
    years: tuple[int, int] | None = None  # first and last
    tempo: tuple[float, float] | None = None  # slowest and fastest, in beats a minute


class Rules(NamedTuple):
    within: Selection = Selection()  # a song must match every field that is given
    outside: Selection = Selection()  # and none of these
    variety: float | None = None  # 0, strict, to 1, adventurous; None leaves these three to the kernel
    artist_gap: int | None = None  # other songs between two by one artist, up to 7
    album_gap: int | None = None
    random_seed: int | None = None  # the same seed, library and history give the same run
    any_length: bool = False  # let in jingles under 20 s and sets over 30 minutes
    christmas: bool | None = None  # None: only in December
    per_artist: int | None = None  # the most songs by one artist in a playlist; a radio has no such limit
    per_album: int | None = None
    spoken: bool = False  # let in podcasts and audiobooks
    cue_tracks: bool = True  # unless the player can't start part way into a file


def settled(library: OpenExport, rules: Rules | None) -> Rules:
    """Put songs in place of the rules' names for them, which may name others after the next export."""
    rules = rules or Rules()
    return rules._replace(within=_with_songs(library, rules.within), outside=_with_songs(library, rules.outside))


def _with_songs(library: OpenExport, selection: Selection) -> Selection:
    if selection.songs is None:
        return selection
    names = _several(selection.songs)
    return selection._replace(songs=[name if isinstance(name, Song) else library.find(name) for name in names])


def selected(library: OpenExport, selection: Selection) -> list[Song]:
    """List the songs that match every field that is given."""
    tests = _tests(_with_songs(library, selection), library.music)
    return [song for song in library.songs() if all(test(song) for test in tests)]


def mark(export: Export, music: str, rules: Rules, mood: Mood | None) -> bytearray:
    """Make a byte for each song, set where it must not play."""
    marks = bytearray(export.kernel.songs)
    for selection, leaving in ((rules.within, itertools.filterfalse), (rules.outside, filter)):
        for test in _tests(selection, music):
            for song in leaving(test, export.each_song()):
                marks[song.index] = lib.SEGUE_MARK_OUT
    if mood:
        allowed = mood_core(export, marks, mood, MOOD_SHARE)
        marks = bytearray([lib.SEGUE_MARK_OUT]) * len(marks)
        for index in allowed:
            marks[index] = 0
    return marks


def mood_core(export: Export, marks: bytearray, mood: Mood, share: float) -> list[int]:
    """List this share of the calmest, or liveliest, of the songs that may play."""
    if mood not in MOODS:
        raise ValueError(f"mood must be one of {', '.join(MOODS)}, not {mood!r}")
    levels = export.energies if mood == "calm" else export.energies.translate(bytes(range(255, -1, -1)))
    out = lib.SEGUE_MARK_OUT
    allowed = [index for index, marked in enumerate(marks) if not marked & out]
    counts = Counter(map(levels.__getitem__, allowed))
    up_to = list(itertools.accumulate(counts[level] for level in range(256)))
    last = bisect.bisect_left(up_to, share * up_to[-1])
    return [index for index in allowed if levels[index] <= last]


def _tests(selection: Selection, music: str) -> list[Callable[[Song], bool]]:
    tests: list[Callable[[Song], bool]] = []
    if selection.folders:
        prefixes = tuple(_prefix(os.fspath(folder), music) for folder in _several(selection.folders))
        tests.append(lambda song: simplify_path(song.path).startswith(prefixes))
    if selection.songs is not None:
        tests.append(frozenset(selection.songs).__contains__)
    if selection.genres:
        wanted = {_genre_key(genre) for genre in _several(selection.genres)}
        is_wanted = functools.cache(lambda genres: not wanted.isdisjoint(map(_genre_key, genres.split(";"))))
        tests.append(lambda song: is_wanted(song.genre))
    if years := selection.years:
        tests.append(lambda song: song.year > 0 and years[0] <= song.year <= years[1])
    if tempo := selection.tempo:
        tests.append(lambda song: song.tempo > 0 and tempo[0] <= round(song.tempo) <= tempo[1])
    return tests


def _several(names: Any) -> Any:
    return [names] if isinstance(names, str | os.PathLike | Song) else names  # one name is not a list of letters


def _genre_key(genre: str) -> str:
    return simplify(genre).replace(" ", "")


def _prefix(folder: str, music: str) -> str:
    """Turn a folder, as typed in a shell or from the music folder, into the prefix of its songs' paths."""
    inside = relative_to(music, folder) if os.path.isdir(folder) else None
    prefix = simplify_path(folder if inside is None else inside).removeprefix("./").strip("/")
    return "" if prefix in ("", ".") else prefix + "/"
