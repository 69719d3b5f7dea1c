"""A listener taking tests, and which songs they are asked about.

The test under way is in the store, so each answer is saved and any page can go on.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from segue.errors import SegueError
from segue_tools.catalogue.store import Catalogue, Entry, edit_catalogue
from segue_tools.catalogue.values import song_values
from segue_tools.messages import QUIET, Progress, some
from segue_tools.teach.lesson import load_lesson, taught_weights
from segue_tools.teach.methods import MIN_TESTS
from segue_tools.teach.store import Answer, ListeningTest, editing_tests, load_tests
from segue_tools.teach.triplets import SONGS, Sorting
from segue_tools.train.stored import load_model
from segue_tools.web.clips import Excerpt

_LIKELY_NEAR = 4
_POOL = 100  # that those are the nearest of


def choose_test(
    sound: NDArray[np.int8],
    artists: Sequence[str],
    asked_before: Sequence[int],
    random: np.random.Generator,
    targets_before: Sequence[int] = (),
) -> tuple[int, list[int]]:
    """Choose a target and up to fifteen other songs in random order, by row.

    A song that has not been asked about teaches more than one that has, and the target's own artist teaches nothing.
    Near answers are the scarce ones, so a few songs are picked as likely to get one. The others are left to chance:
    songs picked as hard to rank leave out the very differences that directions are found in.
    """
    times_asked, times_target = (
        np.bincount(np.array(rows, np.intp), minlength=len(sound)) for rows in (asked_before, targets_before)
    )
    others = np.lexsort((random.random(len(sound)), times_asked)).tolist()
    target = others.pop(times_target[others].argmin())  # learning counts tests with one target as one
    others.sort(key=lambda row: bool(artists[target]) and artists[row] == artists[target])
    pool = others[: max(SONGS, min(_POOL, len(others) // 2))]
    distances = np.square(sound[pool].astype(np.int32) - sound[target]).sum(axis=1)
    near = [pool[place] for place in np.argsort(distances)[:_LIKELY_NEAR]]
    asked = near + [row for row in pool if row not in near][: SONGS - len(near)]
    return target, random.permutation(asked).tolist()


@dataclass(frozen=True)
class Question:
    """The test under way, as the page shows it."""

    number: int  # counts the tests that give triplets, and this one
    target: Entry
    songs: list[tuple[Entry, Answer]]
    can_undo: bool


class Sitting:
    """Gives one library's tests to any number of pages, and stores their answers."""

    def __init__(self, catalogue: Catalogue, progress: Progress = QUIET) -> None:
        with edit_catalogue(catalogue.music, progress) as self.catalogue:
            self._model = load_model(self.catalogue)
            values = song_values(self.catalogue, self._model, progress)
        # Tests ask about music only, and about one file of each recording.
        rows = {_recording(song): row for row, song in enumerate(self.catalogue.songs) if not song.tags.spoken}
        self._songs = [self.catalogue.songs[row] for row in rows.values()]
        self._values = values[list(rows.values())]
        if len(self._songs) < MIN_TESTS:
            raise SegueError(
                f"Learning takes tests of {MIN_TESTS} different targets, and this library has only "
                f"{some(len(self._songs), 'song')}. Add some, and run `segue sync`."
            )
        self._rows = {recording: row for row, recording in enumerate(rows)}
        self._latest = self.catalogue  # read again when a file is not where it was
        self._artists = [song.artist_key for song in self._songs]
        self._random = np.random.default_rng()

    def question(self, *, after: int | None = None) -> Question:
        """Return the test under way. A new one begins if there is none, or if `after` is the id of its target."""
        if (question := self._under_way(load_tests(self.catalogue))) and question.target.id != after:
            return question  # pages ask every second, so this writes nothing
        with editing_tests(self.catalogue) as tests:
            while not (question := self._under_way(tests)) or question.target.id == after:
                self._begin(tests)
                after = None
        return question

    def answer(self, target: int, song: int, answer: Answer) -> None:
        """Store an answer to the test under way, which must have this target."""
        with editing_tests(self.catalogue) as tests:
            place = next(iter(self._open_places(tests)), None)
            question = self._under_way(tests)
            if place is None or not question or question.target.id != target:
                raise SegueError("That answer was not saved: another page has gone on to another test.")
            test = tests[place]
            if (id := next((id for id in test.asked if (entry := self.song(id)) and entry.id == song), None)) is None:
                raise SegueError("That answer was not saved: the song is not in this test.")
            tests[place] = replace(test.with_answer(id, answer), undos=(*test.undos, (id, test.answer_of(id))))

    def undo(self) -> Entry | None:
        """Take back the last answer, and return its song. If the test has none, go back to the test before."""
        with editing_tests(self.catalogue) as tests:
            places = self._open_places(tests)
            if places and (test := tests[places[0]]).undos:
                song, before = test.undos[-1]
                tests[places[0]] = replace(test.with_answer(song, before), undos=test.undos[:-1])
                return self.song(song)
            if places[1:]:
                del tests[places[0]]
        return None

    def song(self, id: int) -> Entry | None:
        """Find the song that has, or once had, this id."""
        return None if (row := self.catalogue.row_of(id)) is None else self.catalogue.songs[row]

    def find_sound(self, id: int) -> Excerpt | None:
        """Find where a song is now, which a sync may have changed since the sitting began."""
        if not (song := self.song(id)):
            return None
        if not (excerpt := excerpt_of(self._latest, song)).path.exists():
            self._latest = Catalogue(self.catalogue.music)
            return excerpt_of(self._latest, song)
        return excerpt

    def _open_places(self, tests: list[ListeningTest]) -> list[int]:
        """Return the places of the test under way and of the one that an undo can go back to, in that order."""
        places = reversed(range(len(tests)))
        return [place for place in places if tests[place].asked and self.song(tests[place].answers.target)]

    def _under_way(self, tests: list[ListeningTest]) -> Question | None:
        places = self._open_places(tests)
        if not places or not (target := self.song((test := tests[places[0]]).answers.target)):
            return None
        done = sum(bool(other.answers.triplets) and not other.set_aside for other in tests if other is not test)
        songs = [(song, test.answer_of(id)) for id in test.asked if (song := self.song(id))]
        return Question(done + 1, target, songs, can_undo=bool(test.undos or places[1:]))

    def _begin(self, tests: list[ListeningTest]) -> None:
        """Add a new test. Of the others, those with no answer go, and only the latest open one stays open."""

        def rows(ids: Iterable[int]) -> list[int]:
            recordings = map(_recording, filter(None, map(self.song, ids)))
            return [self._rows[recording] for recording in recordings if recording in self._rows]

        asked_before = rows(id for test in tests for id in (*test.answers.songs, *test.left_out))
        targets_before = rows(test.answers.target for test in tests if test.answers.triplets or test.asked)
        sound = taught_weights(load_lesson(self.catalogue), self._model).quantise(self._values)
        target, asked = choose_test(sound, self._artists, asked_before, self._random, targets_before)

        tests[:] = [test for test in tests if test.answers.songs[1:] or test.left_out]
        latest = self._open_places(tests)[:1]
        tests[:] = [test if place in latest else test.closed() for place, test in enumerate(tests)]
        tests.append(ListeningTest(Sorting(self._songs[target].id), asked=tuple(self._songs[row].id for row in asked)))


def _recording(song: Entry) -> int:
    return song.recording or song.id


def excerpt_of(catalogue: Catalogue, song: Entry) -> Excerpt:
    """Find a song's sound by what this catalogue knows of it, or else where it last was."""
    if (row := catalogue.row_of(song.id)) is not None:
        song = catalogue.songs[row]
    return Excerpt(catalogue.music / (song.file or song.path), song.start, song.end)
