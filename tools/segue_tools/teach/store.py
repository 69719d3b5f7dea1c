"""A library's listening tests on the desktop. They name songs by id, so they outlast moves and new models."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self, get_args

from filelock import FileLock

from segue.errors import SegueError
from segue_tools import home
from segue_tools.catalogue.store import Catalogue
from segue_tools.files import refuse_later, replace_file
from segue_tools.teach.triplets import Sorting

FILE = "tests.jsonl"
_FORMAT = 1

Answer = Literal["near", "far", "out", ""]
ANSWERS: tuple[Answer, ...] = get_args(Answer)


@dataclass(frozen=True, slots=True)
class ListeningTest:
    """One target, and how the listener sorted other songs against it.

    The last test with `asked` is under way. The one before may keep them too, so that an undo can go back to it.
    """

    answers: Sorting
    asked: tuple[int, ...] = ()  # in the page's order
    left_out: tuple[int, ...] = ()
    set_aside: bool = False  # by a reset: kept, but not learned from
    undos: tuple[tuple[int, Answer], ...] = ()  # for each answer given, oldest first: the song, and its answer before

    def answer_of(self, song: int) -> Answer:
        sides = zip(ANSWERS, (self.answers.near, self.answers.far, self.left_out), strict=False)
        return next((answer for answer, songs in sides if song in songs), "")

    def with_answer(self, song: int, answer: Answer) -> Self:
        """Return the test with this song sorted as given. The empty answer leaves it unsorted."""

        def changed(songs: tuple[int, ...], side: Answer) -> tuple[int, ...]:
            return tuple(id for id in songs if id != song) + ((song,) if answer == side else ())

        answers = Sorting(self.answers.target, changed(self.answers.near, "near"), changed(self.answers.far, "far"))
        return replace(self, answers=answers, left_out=changed(self.left_out, "out"))

    def closed(self) -> Self:
        """Return the test without what only the page needs."""
        return replace(self, asked=(), undos=())


def load_tests(catalogue: Catalogue) -> list[ListeningTest]:
    """Read the library's tests, oldest first."""
    path = catalogue.state / FILE
    return _read(path) if path.exists() else _left_behind(catalogue)


@contextmanager
def editing_tests(catalogue: Catalogue) -> Iterator[list[ListeningTest]]:
    """Lend the list of tests for changing. It is saved whole when the block ends, unless by an exception."""
    with FileLock(catalogue.state / f"{FILE}.lock"):
        tests = load_tests(catalogue)
        yield tests
        replace_file(catalogue.state / FILE, "".join(json.dumps(_to_record(test)) + "\n" for test in tests).encode())


def in_rows(catalogue: Catalogue, answers: Sorting) -> Sorting | None:
    """Turn ids into the catalogue's rows. Songs that have gone drop out; if the target has gone, return None."""
    target = catalogue.row_of(answers.target)
    near, far = (
        tuple(row for row in map(catalogue.row_of, ids) if row is not None) for ids in (answers.near, answers.far)
    )
    return None if target is None else Sorting(target, near, far)


def _left_behind(catalogue: Catalogue) -> list[ListeningTest]:
    """Find the tests of a music folder that has moved, which are stored under its old path."""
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
    rest = {"asked": test.asked, "left_out": test.left_out, "set_aside": test.set_aside, "undos": test.undos}
    return {"format": _FORMAT, **answers, **{name: value for name, value in rest.items() if value}}


def _from_record(record: dict[str, Any]) -> ListeningTest:
    near, far = (tuple(map(int, record[name])) for name in ("near", "far"))
    asked, left_out = (tuple(map(int, record.get(name, ()))) for name in ("asked", "left_out"))
    test = ListeningTest(Sorting(int(record["target"]), near, far), asked, left_out, bool(record.get("set_aside")))
    # Where the order of the answers was not stored, they are undone in the page's order.
    undos = record.get("undos", [(song, "") for song in asked if test.answer_of(song)])
    return replace(test, undos=tuple((int(song), ANSWERS[ANSWERS.index(before)]) for song, before in undos))
