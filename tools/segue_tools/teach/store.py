"""A library's listening tests on the desktop. They name songs by id, so they outlast moves and new models."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from segue.errors import SegueError
from segue_tools import home
from segue_tools.catalogue.store import Catalogue
from segue_tools.files import refuse_later, replace_file
from segue_tools.teach.triplets import Sorting

FILE = "tests.jsonl"
_FORMAT = 1


@dataclass(frozen=True, slots=True)
class ListeningTest:
    answers: Sorting
    asked: tuple[int, ...] = ()  # in the page's order, while the test is under way
    left_out: tuple[int, ...] = ()
    set_aside: bool = False  # by a reset: kept, but not learned from


def load_tests(catalogue: Catalogue) -> list[ListeningTest]:
    """Oldest first."""
    path = catalogue.state / FILE
    return _read(path) if path.exists() else _left_behind(catalogue)


@contextmanager
def editing_tests(catalogue: Catalogue) -> Iterator[list[ListeningTest]]:
    """The list is on the disk, whole, when the block ends; an exception leaves the old one."""
    with FileLock(catalogue.state / f"{FILE}.lock"):
        tests = load_tests(catalogue)
        yield tests
        replace_file(catalogue.state / FILE, "".join(json.dumps(_to_record(test)) + "\n" for test in tests).encode())


def in_rows(catalogue: Catalogue, answers: Sorting) -> Sorting | None:
    """Ids become the catalogue's rows, and songs that have gone drop out. None if the target has."""
    target = catalogue.row_of(answers.target)
    near, far = (
        tuple(row for row in map(catalogue.row_of, ids) if row is not None) for ids in (answers.near, answers.far)
    )
    return None if target is None else Sorting(target, near, far)


def _left_behind(catalogue: Catalogue) -> list[ListeningTest]:
    """Desktop state goes by the music folder's path. If the whole folder has moved, its tests are under the old one."""
    for synced in home.all_synced():
        path = home.state_folder(synced.music) / FILE
        if path.exists() and not synced.music.exists():
            tests = _read(path)
            if 2 * sum(in_rows(catalogue, test.answers) is not None for test in tests) > len(tests):
                return tests
    return []


def _read(path: Path) -> list[ListeningTest]:
    tests = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            if line.strip():
                record = json.loads(line)
                refuse_later(path, record, _FORMAT)
                tests.append(_from_record(record))
        except (ValueError, KeyError, TypeError) as error:
            raise SegueError(f"{path}, line {number} is damaged. Delete that line to keep the other tests.") from error
    return tests


def _to_record(test: ListeningTest) -> dict[str, Any]:
    answers = {"target": test.answers.target, "near": test.answers.near, "far": test.answers.far}
    rest = {"asked": test.asked, "left_out": test.left_out, "set_aside": test.set_aside}
    return {"format": _FORMAT, **answers, **{name: value for name, value in rest.items() if value}}


def _from_record(record: dict[str, Any]) -> ListeningTest:
    near, far = (tuple(map(int, record[name])) for name in ("near", "far"))
    asked, left_out = (tuple(map(int, record.get(name, ()))) for name in ("asked", "left_out"))
    return ListeningTest(Sorting(int(record["target"]), near, far), asked, left_out, bool(record.get("set_aside")))
