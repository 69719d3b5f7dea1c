"""What a radio or playlist may play.

The kernel's own filter takes moods, years, tempo and genres. The rest reaches it as marks, a byte for each song, which
come from lists in the export, so that no filter need read every song's names.
"""

import bisect
import functools
import itertools
import math
import os
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple, get_args

from segue import layout
from segue._kernel import lib
from segue.errors import SegueError
from segue.lookup import relative_to
from segue.open_export import OpenExport
from segue.reader import Export
from segue.song import Song, SongName
from segue.text import simplify_path
from segue.words import MOOD_WORDS, NO_WORDS, known_word

Mood = Literal["calm", "lively", "happy", "sad", "party"]  # by energy, and then those of the network's words
MOODS: tuple[Mood, ...] = get_args(Mood)
ENERGY_MOODS = {"calm": lib.SEGUE_CALM, "lively": lib.SEGUE_LIVELY}

MOOD_CORE_SHARE = 0.1  # of the songs, by energy: where a journey to a mood ends

_OUT = lib.SEGUE_MARK_OUT
_IS_IN = bytes(not mark & _OUT for mark in range(256))
_HIGHEST = 9999  # year, or tempo


class Selection(NamedTuple):
    """Songs by where and what they are. Empty fields say nothing."""

    folders: Sequence[str | os.PathLike[str]] = ()
    songs: Collection[SongName] | None = None  # those of a playlist, say
    genres: Sequence[str] = ()
    years: tuple[int, int] | None = None  # first and last
    tempo: tuple[float, float] | None = None  # slowest and fastest, in beats a minute
    words: Sequence[str] = ()  # such as "acoustic": within, a song has them all; outside, it has none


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
    tests = [
        condition.test for condition in _conditions(_with_songs(library, selection), library.export(), library.music)
    ]
    return [song for song in library.songs() if all(test(song) for test in tests)]


class _Condition(NamedTuple):
    """One field of a selection, or one of its words."""

    field: str
    value: Any
    test: Callable[[Song], bool]


def _conditions(selection: Selection, export: Export, music: str) -> Iterator[_Condition]:
    if selection.folders:
        prefixes = tuple(_prefix(os.fspath(folder), music) for folder in _several(selection.folders))
        yield _Condition("folders", prefixes, lambda song: simplify_path(song.path).startswith(prefixes))
    if selection.songs is not None:
        yield _Condition("songs", selection.songs, frozenset(selection.songs).__contains__)
    if selection.genres:
        keys = {layout.genre_key(genre) for genre in _several(selection.genres)}
        is_wanted = functools.cache(lambda genres: not keys.isdisjoint(map(layout.genre_key, genres.split(";"))))
        if tagged := {index for key in keys for index in export.listed(layout.AS_TAGGED + key)}:
            value = tagged if all(layout.AS_TAGGED + key in export.lists for key in keys) else None
            yield _Condition("tagged", value, lambda song: song.index in tagged or is_wanted(song.genre))
        else:
            yield _Condition("genres", keys, lambda song: is_wanted(song.genre))
    if selection.years:
        years = _whole_range(*selection.years)
        yield _Condition("years", years, lambda song: song.year in years)
    if selection.tempo:
        tempos = _whole_range(*selection.tempo)
        yield _Condition("tempo", tempos, lambda song: layout.whole_tempo(song.tempo) in tempos)
    yield from map(_has_word, map(known_word, _several(selection.words)))


def _has_word(word: str) -> _Condition:
    return _Condition("word", word, lambda song: word in song.words)


def _whole_range(first: float, last: float) -> range:
    """Turn two bounds into the whole numbers between them. That leaves out 0, which stands for "unknown"."""
    return range(math.ceil(min(max(first, 1), _HIGHEST + 1)), math.floor(min(max(last, 0), _HIGHEST)) + 1)


def mark(export: Export, music: str, rules: Rules, mood: Mood | None, radio: Any = None) -> bytearray:
    """Make a byte for each song, set where it must not play.

    Given the kernel's radio, this sets its filter, and marks only what that can't hold. Calm and lively are left to
    the caller, since they depend on the marks.
    """
    if mood is not None and mood not in MOODS:
        raise ValueError(f"mood must be one of {', '.join(MOODS)}, not {mood!r}")
    within = [*_conditions(rules.within, export, music), *([_has_word(mood)] if mood in MOOD_WORDS else [])]
    marks = bytearray(export.kernel.songs)
    for conditions, is_within in ((within, True), (_conditions(rules.outside, export, music), False)):
        for condition in conditions:
            if radio and _set_filter(export, radio, condition, is_within=is_within):
                if condition.field == "genres":
                    unlisted = [*export.listed(layout.UNLISTED), *export.added]
                    _set(export, marks, _matching(export, unlisted, condition.test, wanted=not is_within), _OUT)
            elif is_within:
                others = bytearray([_OUT]) * len(marks)
                _set(export, others, _songs_with(export, condition), 0)
                marks = _either(marks, others) if _OUT in marks else others
            else:
                _set(export, marks, _songs_with(export, condition), _OUT)
    return marks


def _set_filter(export: Export, radio: Any, condition: _Condition, *, is_within: bool) -> bool:
    """Put a condition in the kernel's filter, if that can hold it exactly. Returns whether it could."""
    if condition.field == "genres" and export.genres and "" not in condition.value:
        trait, unlisted = lib.SEGUE_GENRE, len(export.genres) - 1
        numbers = [number for number, name in enumerate(export.genres) if layout.genre_key(name) in condition.value]
        ranges = [(number, number) for number in [*numbers, *[unlisted] * is_within]]  # marks judge the unlisted
    elif condition.field in ("years", "tempo"):
        trait = lib.SEGUE_YEAR if condition.field == "years" else lib.SEGUE_TEMPO
        first, end = condition.value.start, condition.value.stop
        edges = [edge for edge in (first, end) if edge <= _HIGHEST]
        if any(layout.trait_byte(trait, edge - 1) == layout.trait_byte(trait, edge) for edge in edges):
            return False  # one byte stands for values on both sides, as for all the years before 1845
        ranges = [(first, end - 1)]
    else:
        return False
    export.prepare_for_filters()
    for place, (first, last) in enumerate(ranges):
        choice = lib.SEGUE_EXCEPT if not is_within else lib.SEGUE_ALSO if place else lib.SEGUE_ONLY
        export.check(lib.segue_radio_filter(radio, trait, choice, first, last))
    return True


def _songs_with(export: Export, condition: _Condition) -> Iterable[int]:
    """Find the songs that meet a condition: from the export's lists where it can, and else by their names."""
    if condition.field == "songs":
        return [index for song in condition.value if (index := export.index_of_song(song)) is not None]
    if condition.field == "word":
        has_words = any(name.startswith(layout.WITH_WORD) for name in export.lists)
        if not has_words and not any(export.song(index).words for index in export.added):
            raise SegueError(NO_WORDS)
        parts = [export.listed(layout.WITH_WORD + condition.value)]
    elif condition.field == "tagged" and condition.value:
        parts = [condition.value]
    elif condition.field == "folders" and export.lists:
        parts = [_in_folder(export, prefix) for prefix in condition.value]
    else:
        return (song.index for song in export.each_song() if condition.test(song))
    return itertools.chain(*parts, _matching(export, export.added, condition.test))


def _in_folder(export: Export, prefix: str) -> Sequence[int]:
    def start_of_path(place: int) -> str:
        listed = export.listed(layout.BY_PATH, place, place + 1)
        if not listed:
            raise export.damaged()
        return simplify_path(export.song(listed[0]).path)[: len(prefix)]

    places = range(export.header.songs)
    first = bisect.bisect_left(places, prefix, key=start_of_path)
    return export.listed(layout.BY_PATH, first, bisect.bisect_right(places, prefix, first, key=start_of_path))


def _matching(export: Export, songs: Iterable[int], test: Callable[[Song], bool], *, wanted: bool = True) -> list[int]:
    return [index for index in songs if test(export.song(index)) == wanted]


def _set(export: Export, marks: bytearray, songs: Iterable[int], value: int) -> None:
    try:
        deque(map(marks.__setitem__, songs, itertools.repeat(value)), maxlen=0)  # a loop would take twice as long
    except IndexError as error:
        raise export.damaged() from error


def _either(some: bytearray, others: bytearray) -> bytearray:
    return bytearray((int.from_bytes(some) | int.from_bytes(others)).to_bytes(len(some)))


def let_copies_stand_in(export: Export, marks: bytearray, is_banned: Callable[[int], bool]) -> None:
    """Where marks keep out a recording's best file but not a copy, such as one in a chosen folder, let that play.

    The best file must not be banned: until the next sync, a ban is saved for that one alone.
    """
    replaced = set()
    try:
        for copy, original in zip(export.listed(layout.COPIES), export.listed(layout.ORIGINALS), strict=False):
            if not marks[copy] and marks[original] and original not in replaced and not is_banned(original):
                marks[copy] = lib.SEGUE_MARK_STANDS_IN
                replaced.add(original)
    except IndexError as error:
        raise export.damaged() from error


def unmarked(marks: bytearray) -> list[int]:
    """List the songs that are not marked out."""
    return list(itertools.compress(range(len(marks)), marks.translate(_IS_IN)))


def mood_core(export: Export, marks: bytearray, mood: Mood, share: float) -> list[int]:
    """List this share of the calmest, or liveliest, of the songs that may play; or for a word, those that have it."""
    if mood not in ENERGY_MOODS:
        return unmarked(_either(marks, mark(export, "", Rules(), mood)))
    levels = export.energies if mood == "calm" else export.energies.translate(bytes(range(255, -1, -1)))
    allowed = bytes(itertools.compress(levels, marks.translate(_IS_IN)))

    def beyond(level: int) -> bytes:
        return bytes(level + 1) + bytes([_OUT]) * (255 - level)

    last = bisect.bisect_left(
        range(255), share * len(allowed), key=lambda level: allowed.translate(beyond(level)).count(0)
    )
    return unmarked(_either(marks, bytearray(levels.translate(beyond(last)))))


def _several(names: Any) -> Any:
    return [names] if isinstance(names, str | os.PathLike | Song) else names  # one name is not a list of letters


def _prefix(folder: str, music: str) -> str:
    """Turn a folder, as typed in a shell or from the music folder, into the prefix of its songs' paths."""
    inside = relative_to(music, folder) if os.path.isdir(folder) else None
    prefix = simplify_path(folder if inside is None else inside).removeprefix("./").strip("/")
    return "" if prefix in ("", ".") else prefix + "/"
