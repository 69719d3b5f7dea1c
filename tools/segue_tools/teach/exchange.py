"""Tests as JSON Lines of paths, to move between desktops or to make from other data."""

import json
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from segue.errors import SegueError
from segue.lookup import relative_to
from segue.text import simplify_path
from segue_tools.catalogue.store import Catalogue
from segue_tools.files import read_text, replace_file
from segue_tools.teach.store import ListeningTest, editing_tests, in_rows, load_tests
from segue_tools.teach.triplets import Sorting

_ADVICE = (
    'Write one test a line, such as {"target": "a.flac", "near": ["b.flac"], "far": ["c.flac"]}, '
    "with no comments, list or commas around them."
)
_SHOWN = 200  # characters of a path in a message


def add_tests(catalogue: Catalogue, read: list[Sorting]) -> int:
    """Store what `read_tests` gave, and return how many were new. One that was set aside comes back."""
    with editing_tests(catalogue) as tests:
        before = len(tests)
        places = {_unordered(in_rows(catalogue, test.answers)): place for place, test in enumerate(tests)}
        for rows in read:
            place = places.setdefault(_unordered(rows), len(tests))
            if place < len(tests):
                tests[place] = replace(tests[place], set_aside=False)
            else:
                near, far = (tuple(catalogue.songs[row].id for row in side) for side in (rows.near, rows.far))
                tests.append(ListeningTest(Sorting(catalogue.songs[rows.target].id, near, far)))
    return len(tests) - before


def export_tests(catalogue: Catalogue, path: Path) -> int:
    """Write this library's tests under their songs' present paths, and return how many."""
    lines = []
    for test in load_tests(catalogue):
        if (rows := in_rows(catalogue, test.answers)) and (rows.near or rows.far):
            near, far = ([catalogue.songs[row].path for row in side] for side in (rows.near, rows.far))
            record = {"target": catalogue.songs[rows.target].path, "near": near, "far": far}
            lines.append(json.dumps(record, ensure_ascii=False) + "\n")
    if not lines:
        raise SegueError("This library has no tests to export. Take one with `segue teach`.")
    if path.suffix.lower() not in (".jsonl", ".ndjson", ".json", ".txt") or path.resolve().parent == catalogue.state:
        raise SegueError(f"Tests are not written to {path}. Name a file of your own, such as tests.jsonl.")
    # A name that is not UTF-8 holds lone surrogates, which this turns into JSON's own escapes.
    replace_file(path, "".join(lines).encode(errors="backslashreplace"))
    return len(lines)


def read_tests(catalogue: Catalogue, path: Path) -> list[Sorting]:
    """The file's tests, in the catalogue's rows."""
    paths = _Paths(catalogue)
    tests = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            if text := line.strip().removeprefix("\ufeff"):  # files joined end to end keep their byte order marks
                tests.append(_parse(text, paths))
        except SegueError as error:
            raise SegueError(f"{path}, line {number}: {error} Nothing was imported.") from error
    if not tests:
        raise SegueError(f"{path} holds no tests. {_ADVICE}")
    return tests


class _Paths:
    def __init__(self, catalogue: Catalogue) -> None:
        self._music = str(catalogue.music)
        self._exact = {song.path: row for row, song in enumerate(catalogue.songs)}
        self._folded = defaultdict(list)
        for path, row in self._exact.items():
            self._folded[simplify_path(path)].append(row)

    def row(self, path: str) -> int:
        """From the music folder or absolute; case, Unicode form and the kind of slash may differ."""
        if path in self._exact:
            return self._exact[path]
        try:
            inside = relative_to(self._music, path) or path
        except ValueError:  # no file can have this name
            inside = path
        if inside in self._exact:
            return self._exact[inside]
        rows = self._folded.get(simplify_path(inside).removeprefix("./").strip(), [])
        if len(rows) != 1:
            problem = "could be several songs" if rows else "is not a song of this library"
            raise SegueError(f"{path[:_SHOWN]!r} {problem}. Give its exact path from {self._music}.")
        return rows[0]


def _parse(line: str, paths: _Paths) -> Sorting:
    try:
        record = json.loads(line, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        column = error.colno if isinstance(error, json.JSONDecodeError) else 1
        near = line[max(column - 15, 0) : column + 15]
        raise SegueError(f"not JSON at column {column}, near {near!r}. {_ADVICE}") from error
    if not isinstance(record, dict) or not isinstance(record.get("target"), str):
        raise SegueError(f'there is no "target" path. {_ADVICE}')
    for side in ("near", "far"):
        if not isinstance(record.get(side), list) or not all(isinstance(path, str) for path in record[side]):
            raise SegueError(f'"{side}" must be a list of paths.')
    named = {paths.row(record["target"]): "target"}
    for side in ("near", "far"):
        for path in record[side]:
            if (first := named.setdefault(paths.row(path), side)) != side:
                raise SegueError(f'{path[:_SHOWN]!r} is under both "{first}" and "{side}". Keep one.')
    nears, fars = (tuple(row for row in named if named[row] == side) for side in ("near", "far"))
    return Sorting(next(iter(named)), nears, fars)


def _without_repeats(fields: list[tuple[str, object]]) -> dict[str, object]:
    record = dict(fields)
    if len(record) < len(fields):
        raise SegueError("a key is given twice. Keep one.")
    return record


def _unordered(sorting: Sorting | None) -> object:
    return sorting and (sorting.target, frozenset(sorting.near), frozenset(sorting.far))
