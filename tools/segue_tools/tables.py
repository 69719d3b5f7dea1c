"""Reading a CSV file as spreadsheets and people save it: any separator, and titles above the heading row."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median_low

from segue.errors import SegueError
from segue.text import simplify
from segue_tools.files import read_text

_SEPARATORS = ",;\t|"
_TOP_LINES = 100  # searched for the heading row

Row = tuple[int, dict[str, str]]  # line number, and a cell for every heading
Spellings = Mapping[str, Sequence[str]]  # a column's name -> the other headings that mean it

SONG_COLUMNS: Spellings = {
    "path": ("file path", "full path", "location", "file", "file name", "url", "uri"),
    "artist": ("artist name", "artists", "artist names", "track artist", "performer", "band", "album artist"),
    "album": ("album name", "album title", "release name", "release"),
    "title": ("song title", "track title", "song name", "track name", "song", "songs", "name", "track"),
}


@dataclass(frozen=True)
class Table:
    headings: list[str]  # a known column by its name; any other as typed, in lower case
    rows: list[Row]


def read_csv(path: Path, known: Spellings, *, example: str, unheaded: Sequence[str] = ()) -> Table:
    """Read the rows under a file's heading row, which is the line that names `known` columns.

    Case, spaces and punctuation in a known heading don't matter. Where several headings mean one column, the earliest
    spelling in `known` is that column, and the others are dropped. A file without a heading row has the columns
    `unheaded`; with none given it is refused, and the message shows the heading row `example`.
    """
    lines = io.StringIO(read_text(path)).readlines()
    meanings = {_bare(spelling): name for name, others in known.items() for spelling in (name, *others)}
    if found := _heading_row(lines[:_TOP_LINES], meanings):
        first, separator = found
        rows = _split(path, lines, first, separator)
        typed = next(rows)[1]
        headings = _headings(typed, meanings, f"{path}, line {first}")
    elif unheaded:
        separator = max(_SEPARATORS, key=lambda each: min(_usual_width(lines[:_TOP_LINES], each), len(unheaded)))
        rows, typed, headings = _split(path, lines, 1, separator), [], list(unheaded)
    else:
        raise SegueError(f'{path}: no heading row. Start with one such as "{example}".')

    table = Table([heading for heading in headings if heading], [])
    for line, cells in rows:
        if any(cells[len(headings) :]):
            raise SegueError(
                f"{path}, line {line}: more cells than headings. Put quotes around a cell with a separator."
            )
        if cells != typed:  # files that were joined repeat their heading row
            table.rows.append((line, dict(zip(headings, cells + [""] * len(headings), strict=False))))
    return table


def _heading_row(lines: Sequence[str], meanings: Mapping[str, str]) -> tuple[int, str] | None:
    """Find the number of the line that looks most like a heading row, and its separator.

    A title may name columns too ("My labels, by artist, album, and so on"), and so may a song.
    """
    best, found = None, None
    for number, line in enumerate(lines, 1):
        for separator in _SEPARATORS:
            cells = line.split(separator)
            is_known = [_bare(cell) in meanings for cell in cells]
            if any(is_known) and sum(bool(_bare(cell)) for cell in cells) > 1:
                likeness = (
                    1 < _usual_width(lines[number:], separator) <= len(cells),
                    not all(cell.startswith(" ") for cell in cells[1:]),  # as a sentence's commas are followed
                    is_known[0],
                    sum(is_known),
                    -max(len(cell.split()) for cell in cells) // 3,
                )
                if best is None or likeness > best:
                    best, found = likeness, (number, separator)
    return found


def _usual_width(lines: Sequence[str], separator: str) -> int:
    """Count the cells of a typical line, roughly: what stands between quotes is taken out first."""
    return median_low(["".join(line.split('"')[::2]).count(separator) + 1 for line in lines if line.strip()] or [2])


def _headings(typed: Sequence[str], meanings: Mapping[str, str], place: str) -> list[str]:
    """Name each column. One that is to be dropped has an empty name."""
    spelled = [_bare(cell) if _bare(cell) in meanings else " ".join(cell.casefold().split()) for cell in typed]
    if twice := [heading for heading in spelled if heading and spelled.count(heading) > 1]:
        raise SegueError(f'{place}: two columns are headed "{twice[0]}". Rename one.')
    chosen = {name: spelling for spelling, name in reversed(list(meanings.items())) if spelling in spelled}
    names = {spelling: name for name, spelling in chosen.items()}
    return [names.get(heading, "") if heading in meanings else heading for heading in spelled]


def _split(path: Path, lines: Sequence[str], first: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the cells of each row that is not empty, from line `first` on."""
    reader = csv.reader(
        (line.rstrip(" \n") + "\n" for line in lines[first - 1 :]),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
    )
    line = first
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        raise SegueError(f"{path}, line {line}: {error}. Check its quotation marks.") from error


def _bare(heading: str) -> str:
    return simplify(heading).replace(" ", "")
