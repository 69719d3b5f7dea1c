"""Tests as JSON Lines of paths, to move between desktops or to make from other data."""

import json
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from segue.errors import SegueError
from segue.lookup import relative_to
from segue.text import simplify_path
from segue_tools.catalogue.store import Catalogue
from segue_tools.files import ExistingFileError, read_text, replace_file
from segue_tools.teach.store import ListeningTest, editing_tests, in_rows, load_tests
from segue_tools.teach.triplets import Sorting

_ADVICE = (
    'Write one test a line, such as {"target": "a.flac", "near": ["b.flac"], "far": ["c.flac"]}, '
    "with no comments, list or commas around them."
)
_SET_ASIDE = b', "set_aside": true'  # as a line has it
_SHOWN = 200  # characters of a path in a message


def add_tests(catalogue: Catalogue, read: list[ListeningTest]) -> list[ListeningTest]:
    """Store what `read_tests` gave, and return those that were new.

    A stored test that was set aside comes back, unless the file has it set aside too.
    """
    with editing_tests(catalogue) as tests:
        before = len(tests)
        places = {_unordered(in_rows(catalogue, test.answers)): place for place, test in enumerate(tests)}
        for test in read:
            place = places.setdefault(_unordered(in_rows(catalogue, test.answers)), len(tests))
            if place == len(tests):
                tests.append(test)
            elif not test.set_aside:
                tests[place] = replace(tests[place], set_aside=False)
    return tests[before:]


def export_tests(catalogue: Catalogue, path: Path, *, force: bool = False) -> int:
    """Write this library's tests under their songs' present paths, and return how many.

    Unless forced, a file is replaced only if it is an earlier export that holds nothing more.
    """
    lines = []
    for test in load_tests(catalogue):
        if (rows := in_rows(catalogue, test.answers)) and (rows.near or rows.far):
            near, far = ([catalogue.songs[row].path for row in side] for side in (rows.near, rows.far))
            record = {"target": catalogue.songs[rows.target].path, "near": near, "far": far}
            text = json.dumps(record | ({"set_aside": True} if test.set_aside else {}), ensure_ascii=False)
            # A name that is not UTF-8 holds lone surrogates, which this turns into JSON's own escapes.
            lines.append(f"{text}\n".encode(errors="backslashreplace"))
    if not lines:
        raise SegueError("This library has no tests to export. Take one with `segue teach`.")
    if path.suffix.lower() not in (".jsonl", ".ndjson", ".json", ".txt") or path.resolve().parent == catalogue.state:
        raise SegueError(f"Tests are not written to {path}. Name a file of your own, such as tests.jsonl.")
    if path.exists() and not force and not _holds_only(path, lines):
        raise ExistingFileError(path)
    replace_file(path, *lines)
    return len(lines)


def _holds_only(path: Path, lines: list[bytes]) -> bool:
    """Tell whether each line of a file is one of these, whether or not it is set aside."""
    known = {line.replace(_SET_ASIDE, b"") for line in lines}
    with path.open("rb") as file:
        return all(line.replace(_SET_ASIDE, b"") in known for line in file)


def read_tests(catalogue: Catalogue, path: Path) -> list[ListeningTest]:
    """Read a file's tests. A bad line or an unknown song is an error that gives the line's number."""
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
        self._exact = {song.path: song.id for song in catalogue.songs}
        self._simplified = defaultdict(list)
        for path, id in self._exact.items():
            self._simplified[simplify_path(path)].append(id)

    def id_of(self, path: str) -> int:
        """Find a song by its path, from the music folder or absolute. Case, Unicode form and slashes may differ."""
        if path in self._exact:
            return self._exact[path]
        try:
            inside = relative_to(self._music, path) or path
        except ValueError:  # no file can have this name
            inside = path
        if inside in self._exact:
            return self._exact[inside]
        ids = self._simplified.get(simplify_path(inside).removeprefix("./").strip(), [])
        if len(ids) != 1:
            problem = "could be several songs" if ids else "is not a song of this library"
            raise SegueError(f"{path[:_SHOWN]!r} {problem}. Give its exact path from {self._music}.")
        return ids[0]


def _parse(line: str, paths: _Paths) -> ListeningTest:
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
    if not isinstance(set_aside := record.get("set_aside", False), bool):
        raise SegueError('"set_aside" must be true or false, without quotes.')
    named = {paths.id_of(record["target"]): "target"}
    for side in ("near", "far"):
        for path in record[side]:
            if (first := named.setdefault(paths.id_of(path), side)) != side:
                raise SegueError(f'{path[:_SHOWN]!r} is under both "{first}" and "{side}". Keep one.')
    nears, fars = (tuple(id for id in named if named[id] == side) for side in ("near", "far"))
    return ListeningTest(Sorting(next(iter(named)), nears, fars), set_aside=set_aside)


def _without_repeats(fields: list[tuple[str, object]]) -> dict[str, object]:
    record = dict(fields)
    if len(record) < len(fields):
        raise SegueError("a key is given twice. Keep one.")
    return record


def _unordered(sorting: Sorting | None) -> object:
    return sorting and (sorting.target, frozenset(sorting.near), frozenset(sorting.far))
