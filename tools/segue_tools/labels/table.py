"""Reading a user's labels from a CSV file: columns that name the song, and one more for each label set."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from segue.analysis.identity import artist_key
from segue.details import Details
from segue.errors import SegueError
from segue.text import simplify
from segue_tools.labels.genres import key, names_in
from segue_tools.tables import SONG_COLUMNS, read_csv

_BLANKS = {"null", "nan"}  # as databases and data frames write an empty cell


@dataclass(frozen=True)
class Table:
    sets: dict[str, dict[int, str]]  # label set -> song id -> its labels, joined by ";"
    unmatched: list[int]  # lines that name no song of the library


def read_table(path: Path, songs: Sequence[Details]) -> Table:
    """Read a CSV file of labels.

    A row names a song by its path, or songs by any of artist, album and title. Rows for one song add up.
    """
    table = read_csv(path, SONG_COLUMNS, example='path,occasion" or "artist,title,occasion')
    rows, by_path = table.rows, "path" if "path" in table.headings else None
    naming = [by_path] if by_path else [heading for heading in SONG_COLUMNS if heading in table.headings]
    labelling = [heading for heading in table.headings if heading not in SONG_COLUMNS]
    if "folder" in labelling:
        raise SegueError(f'{path}: "folder" is a label set of Segue\'s own. Give that column another heading.')
    index = _index_paths(songs) if by_path else _index_tags(songs, naming)

    labels: dict[str, dict[int, list[str]]] = {name: defaultdict(list) for name in labelling}
    unmatched = []
    for line, row in rows:
        if by_path:
            ending = next((index[ending] for ending in _endings(row[by_path]) if ending in index), [])
            found = [song for song in ending if _same_file(row[by_path], song.path)]
            if len(found) > 1:
                raise SegueError(
                    f'{path}, line {line}: {len(found)} songs are called "{row[by_path]}". Add its folder.'
                )
        else:
            found = index.get(_tag_key(naming, [row[heading] for heading in naming]), [])
        if not found:
            unmatched.append(line)
        for name in labelling:
            for song in found:
                labels[name][song.id] += [label for label in names_in(row[name]) if key(label) not in _BLANKS]

    if len(unmatched) == len(rows):
        raise SegueError(f"{path}: no row names a song of this library. Check the {' and '.join(naming)} column.")
    sets = {
        name: {song: ";".join(dict.fromkeys(each)) for song, each in cells.items() if each}
        for name, cells in labels.items()
    }
    if not any(sets.values()):
        raise SegueError(f'{path}: there are no labels. Add a column of them, with a heading such as "occasion".')
    return Table({name: cells for name, cells in sets.items() if cells}, unmatched)


def _endings(path: str) -> list[str]:
    """List a path and its ever shorter ends, without the differences between Windows, macOS and Linux."""
    parts = unicodedata.normalize("NFC", path).casefold().replace("\\", "/").removeprefix("./").split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _same_file(one: str, other: str) -> bool:
    """Tell whether two paths name one file.

    One path may start higher up than the other, but "a/01.mp3" is not "b/01.mp3".
    """
    ones, others = _endings(one), _endings(other)
    return ones[0] in others or others[0] in ones


def _index_paths(songs: Sequence[Details]) -> dict[str, list[Details]]:
    index = defaultdict(list)
    for song in songs:
        for ending in _endings(song.path)[1:]:
            index[ending].append(song)
    return index | {_endings(song.path)[0]: [song] for song in songs}


def _index_tags(songs: Sequence[Details], headings: Sequence[str]) -> dict[str, list[Details]]:
    index = defaultdict(list)
    for song in songs:
        if found_by := _tag_key(headings, [getattr(song, heading) for heading in headings]):
            index[found_by].append(song)
    return index


def _tag_key(headings: Sequence[str], cells: Sequence[str]) -> str:
    keys = [
        artist_key(cell) if heading == "artist" else simplify(cell)
        for heading, cell in zip(headings, cells, strict=True)
    ]
    return "/".join(keys) if any(keys) else ""
