"""Reading a user's labels from a CSV file: columns that name the song, and one more for each label set."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from segue.analysis.identity import artist_key
from segue.details import Details
from segue.errors import SegueError
from segue.text import simplify
from segue_tools.labels.genres import key, names_in
from segue_tools.paths import by_path, find_paths, partial_paths, spellings
from segue_tools.tables import SONG_COLUMNS, Row, read_csv

_BLANKS = {"null", "nan"}  # as databases and data frames write an empty cell


@dataclass(frozen=True)
class Table:
    sets: dict[str, dict[int, str]]  # label set -> song id -> its labels, joined by ";"
    unmatched: list[int]  # lines that name no song of the library


def read_table(path: Path, songs: Sequence[Details], music: str = "") -> Table:
    """Read a CSV file of labels for the `songs` of the folder `music`.

    A row names a song by its path, or songs by any of artist, album and title. Rows for one song add up.
    """
    table = read_csv(path, SONG_COLUMNS, example='path,occasion" or "artist,title,occasion')
    rows, has_paths = table.rows, "path" in table.headings
    naming = ["path"] if has_paths else [heading for heading in SONG_COLUMNS if heading in table.headings]
    labelling = [heading for heading in table.headings if heading not in SONG_COLUMNS]
    if "folder" in labelling:
        raise SegueError(f'{path}: "folder" is a label set of Segue\'s own. Give that column another heading.')
    named = _by_paths(path, rows, songs, music) if has_paths else _by_tags(rows, songs, naming)

    labels: dict[str, dict[int, list[str]]] = {name: defaultdict(list) for name in labelling}
    unmatched = []
    for (line, row), found in zip(rows, named, strict=True):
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


def _by_paths(table: Path, rows: Sequence[Row], songs: Sequence[Details], music: str) -> list[list[Details]]:
    """Find each row's songs by its path, of which a file's name is enough if no other file has it."""
    named = by_path(songs)
    meant = find_paths([row["path"] for _, row in rows], named, music, table.parent)
    ends = {} if all(meant) else partial_paths(named)
    found = []
    for (line, row), path in zip(rows, meant, strict=True):
        paths = [path] if path else next(filter(None, map(ends.get, spellings(row["path"]))), [])
        if len(paths) > 1:
            raise SegueError(f'{table}, line {line}: {len(paths)} songs are called "{row["path"]}". Add its folder.')
        found.append(named[paths[0]] if paths else [])
    return found


def _by_tags(rows: Sequence[Row], songs: Sequence[Details], headings: Sequence[str]) -> list[list[Details]]:
    index = defaultdict(list)
    for song in songs:
        if found_by := _tag_key(headings, [getattr(song, heading) for heading in headings]):
            index[found_by].append(song)
    return [index.get(_tag_key(headings, [row[heading] for heading in headings]), []) for _, row in rows]


def _tag_key(headings: Sequence[str], cells: Sequence[str]) -> str:
    keys = [
        artist_key(cell) if heading == "artist" else simplify(cell)
        for heading, cell in zip(headings, cells, strict=True)
    ]
    return "/".join(keys) if any(keys) else ""
