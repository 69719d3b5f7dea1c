"""A listener taking tests, and which songs they are asked about.

The test under way is in the store, so each answer is saved and any page can go on.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from segue.errors import SegueError
from segue_tools.catalogue.store import Catalogue, Entry, edit_catalogue
from segue_tools.catalogue.values import song_values
from segue_tools.messages import QUIET, Progress
from segue_tools.teach.lesson import load_lesson, taught_weights
from segue_tools.teach.store import ListeningTest, editing_tests
from segue_tools.teach.triplets import SONGS, Sorting
from segue_tools.train.stored import load_model

_LIKELY_NEAR = 4
_POOL = 100  # that those are the nearest of


Answer = Literal["near", "far", "out", ""]
ANSWERS: tuple[Answer, ...] = get_args(Answer)

_FEWEST_SONGS = 3


def choose_test(
    sound: NDArray[np.int8], artists: Sequence[str], asked_before: Sequence[int], random: np.random.Generator
) -> tuple[int, list[int]]:
    """A target and up to fifteen other songs in random order, by row.

    A song that has not been asked about teaches more than one that has, and the target's own artist teaches nothing.
    Near answers are the scarce ones, so a few songs are picked as likely to get one. The others are left to chance:
    songs picked as hard to rank leave out the very differences that directions are found in.
    """
    times_asked = np.bincount(np.array(asked_before, np.intp), minlength=len(sound))
    target, *others = np.lexsort((random.random(len(sound)), times_asked)).tolist()
    others.sort(key=lambda row: bool(artists[target]) and artists[row] == artists[target])
    pool = others[: max(SONGS, min(_POOL, len(others) // 2))]
    distances = np.square(sound[pool].astype(np.int32) - sound[target]).sum(axis=1)
    near = [pool[place] for place in np.argsort(distances)[:_LIKELY_NEAR]]
    asked = near + [row for row in pool if row not in near][: SONGS - len(near)]
    return target, random.permutation(asked).tolist()


class StaleTestError(SegueError):
    """The answer is for a test that is over."""


@dataclass(frozen=True)
class Question:
    number: int  # counts the tests that give triplets, and this one
    target: Entry
    songs: list[tuple[Entry, Answer]]


class Sitting:
    def __init__(self, catalogue: Catalogue, progress: Progress = QUIET) -> None:
        if len(catalogue.songs) < _FEWEST_SONGS:
            raise SegueError(f"A test needs at least {_FEWEST_SONGS} songs. Add some, and run `segue sync`.")
        with edit_catalogue(catalogue.music, progress) as self.catalogue:
            self._model = load_model(self.catalogue)
            self._values = song_values(self.catalogue, self._model, progress)
        self._artists = [song.artist_key for song in self.catalogue.songs]
        self._random = np.random.default_rng()

    def question(self, *, after: int | None = None) -> Question:
        """The test under way. A new one begins if there is none, or if `after` is the id of its target."""
        with editing_tests(self.catalogue) as tests:
            test = next((test for test in tests if test.asked), None)
            if not test or test.answers.target == after or self.song(test.answers.target) is None:
                begun = self._begin(tests)
                tests[:] = [*(replace(old, asked=()) for old in tests if old.answers.songs[1:]), test := begun]
            done = sum(bool(other.answers.triplets) and not other.set_aside for other in tests if other is not test)
        sides = zip(ANSWERS, (test.answers.near, test.answers.far, test.left_out, ()), strict=True)
        answers = {id: answer for answer, ids in sides for id in ids}
        target = self.song(test.answers.target)
        assert target
        return Question(done + 1, target, [(song, answers.get(id, "")) for id in test.asked if (song := self.song(id))])

    def answer(self, target: int, song: int, answer: Answer) -> None:
        """The empty answer takes one back."""

        def changed(songs: tuple[int, ...], side: Answer) -> tuple[int, ...]:
            return tuple(id for id in songs if id != song) + ((song,) if answer == side else ())

        with editing_tests(self.catalogue) as tests:
            for place, test in enumerate(tests):
                if test.answers.target == target and song in test.asked:
                    answers = Sorting(target, changed(test.answers.near, "near"), changed(test.answers.far, "far"))
                    tests[place] = replace(test, answers=answers, left_out=changed(test.left_out, "out"))
                    return
        raise StaleTestError("That test is over. Reload the page.")

    def song(self, id: int) -> Entry | None:
        return None if (row := self.catalogue.row_of(id)) is None else self.catalogue.songs[row]

    def _begin(self, tests: list[ListeningTest]) -> ListeningTest:
        songs, row_of = self.catalogue.songs, self.catalogue.row_of
        ids = (id for test in tests for id in (*test.answers.songs, *test.left_out))
        asked_before = [row for id in ids if (row := row_of(id)) is not None]
        sound = taught_weights(load_lesson(self.catalogue), self._model).quantise(self._values)
        target, asked = choose_test(sound, self._artists, asked_before, self._random)
        return ListeningTest(Sorting(songs[target].id), asked=tuple(songs[row].id for row in asked))
