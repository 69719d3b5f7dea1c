"""Listing a library's genres and label sets, and changing them. A change is checked, and gives new choices."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from segue.errors import SegueError
from segue_tools.labels.genres import genre_key, genres_in
from segue_tools.labels.sets import BUILT_IN, Choices, Tagged, class_sizes, genre_classes, label_set
from segue_tools.labels.table import Table


@dataclass(frozen=True)
class GenreClass:
    name: str
    songs: int
    artists: int
    spellings: dict[str, int]  # songs by genre as typed, commonest first


@dataclass(frozen=True)
class Genres:
    classes: list[GenreClass]  # largest first
    unused: dict[str, int]  # songs by genre that is too rare for a class, or ignored
    untagged: int
    edits: dict[str, str]


@dataclass(frozen=True)
class LabelSet:
    name: str
    in_use: bool
    songs: int
    classes: dict[str, int]  # songs by class, largest first


def list_genres(songs: Sequence[Tagged], choices: Choices) -> Genres:
    tags, assigned = genre_classes(songs, choices)
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    untagged = 0
    for tag, count in Counter(tags).items():
        untagged += 0 if genres_in(tag) else count
        for name in genres_in(tag):
            found = assigned.class_of[genre_key(name)]
            spellings[found][name if found else assigned.names[genre_key(name)]] += count
    artists = defaultdict(set)
    for song, tag in zip(songs, tags, strict=True):
        for name in assigned.classes[tag]:
            artists[name].add(song.artist)
    classes = [
        GenreClass(name, count, len(artists[name] - {""}), dict(spellings[name].most_common()))
        for name, count in class_sizes([assigned.classes[tag] for tag in tags]).most_common()
    ]
    return Genres(classes, dict(spellings[""].most_common()), untagged, dict(choices.genres))


def list_sets(songs: Sequence[Tagged], choices: Choices) -> list[LabelSet]:
    sets = {name: label_set(songs, choices, name) for name in choices.available}
    return [
        LabelSet(name, name in choices.sets, sum(map(bool, classes)), dict(class_sizes(classes).most_common()))
        for name, classes in sets.items()
    ]


def edit_genres(
    songs: Sequence[Tagged],
    choices: Choices,
    *,
    merge: Sequence[tuple[str, str]] = (),
    keep: Sequence[str] = (),
    ignore: Sequence[str] = (),
    undo: Sequence[str] = (),
    reset: bool = False,
) -> Choices:
    if reset:
        choices = replace(choices, genres={})
    for genre in undo:
        if choices.without(genre) == choices:
            raise SegueError(f'There is no edit of "{genre}" to undo. `segue genres` lists the edits.')
        choices = choices.without(genre)
    for genre, target in merge:
        if genres_in(target) != [" ".join(target.split())]:
            raise SegueError(f'"{target}" cannot name a class. Give one name, without ; , / or |, or use --ignore.')
        choices = choices.sending(_known(songs, choices, genre), genres_in(target)[0])
    for genre in keep:
        choices = choices.sending(name := _known(songs, choices, genre), name)
    for genre in ignore:
        choices = choices.sending(_known(songs, choices, genre), "")
    return choices


def edit_sets(
    choices: Choices, *, table: Table | None = None, remove: Sequence[str] = (), use: Sequence[str] | None = None
) -> Choices:
    """Remove, import and choose label sets.

    A table's columns become label sets in use, each in place of any that was imported under its name before.
    """
    for name in choices.using(remove).sets:
        if name not in choices.imported:
            raise SegueError(f'No "{name}" labels were imported. To stop training on them, choose others with --use.')
        choices = replace(
            choices,
            sets=tuple(each for each in choices.sets if each != name or each in BUILT_IN),
            imported={each: cells for each, cells in choices.imported.items() if each != name},
        )
    if table:
        choices = replace(choices, imported={**choices.imported, **table.sets}).using([*choices.sets, *table.sets])
    return choices if use is None else choices.using(use)


def _known(songs: Sequence[Tagged], choices: Choices, genre: str) -> str:
    """Return the usual spelling of a genre or class of this library."""
    _, assigned = genre_classes(songs, choices)
    present = {*assigned.class_of, *map(genre_key, filter(None, assigned.class_of.values()))}
    if genre_key(genre) in present:
        return assigned.names[genre_key(genre)]
    close = get_close_matches(genre_key(genre), present, n=1)
    hint = f'Did you mean "{assigned.names[close[0]]}"?' if close else "`segue genres` lists them."
    raise SegueError(f'No song has the genre "{genre}". {hint}')
