"""The songs to evaluate on: a whole library, or a sample of a large one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from segue.analysis.features import Features
from segue.analysis.musicnn import Network
from segue.details import Details
from segue_tools.catalogue.store import Catalogue
from segue_tools.labels.folds import Rows, Truth, artist_folds, number_keys
from segue_tools.labels.sets import Classes, class_sizes, label_set, label_sets, load_choices, tagged_songs

MAX_SONGS = 2000  # scoring compares every pair in a fold
_ARTIST_SHARE = 50  # no artist fills more than a fiftieth of a sample, if there are others to take


@dataclass(frozen=True, eq=False)
class Collection:
    """`songs`, `features` and `sets` are what models may see. `truth` is what they are scored against."""

    music: Path
    state: Path
    songs: Sequence[Details]
    fingerprints: Sequence[int]  # of each song's sound
    features: Features
    sets: Mapping[str, Classes]
    truth: Truth
    network: Network | None = None  # if `features` holds its activations

    def __len__(self) -> int:
        return len(self.songs)

    def folds(self, seed: int = 0) -> list[Rows]:
        """Return the rows of two folds that share no artist."""
        fold = artist_folds(self.truth.artists, self.truth.genres, seed=seed)
        return [np.flatnonzero(fold == number) for number in range(2)]

    def take(self, rows: Rows) -> Self:
        """Return these songs as a collection of their own."""
        return replace(
            self,
            songs=[self.songs[row] for row in rows],
            fingerprints=[self.fingerprints[row] for row in rows],
            features=self.features[rows],
            sets={name: [classes[row] for row in rows] for name, classes in self.sets.items()},
            truth=self.truth.take(rows),
        )

    def hiding(self, rows: Rows | None = None) -> Self:
        """Return the collection as if these songs, or all, had neither labels nor artist.

        Their sound and the truth remain.
        """
        hidden = set(range(len(self)) if rows is None else rows.tolist())
        songs = [
            Details(song.id, song.path, song.duration, tempo=song.tempo, energy=song.energy) if row in hidden else song
            for row, song in enumerate(self.songs)
        ]
        sets = {
            name: [() if row in hidden else labels for row, labels in enumerate(classes)]
            for name, classes in self.sets.items()
        }
        return replace(self, songs=songs, sets={name: classes for name, classes in sets.items() if any(classes)})


def collect(catalogue: Catalogue, *, by: str = "genre", limit: int = MAX_SONGS) -> Collection:
    """Collect at most `limit` songs of a scanned library, with the label set `by` as the truth's genres."""
    choices = load_choices(catalogue.state)
    songs = [entry.details() for entry in catalogue.songs]
    tagged = tagged_songs(catalogue)
    genres, answers = label_set(tagged, choices, "genre"), label_set(tagged, choices, by)
    if len(class_sizes(answers)) < 2:  # with one class, every pick would be right
        answers = [()] * len(songs)
    truth = Truth(answers, [song.artist_key for song in songs], [song.album_key for song in songs])
    rows = _sample(truth, limit)
    return Collection(
        music=catalogue.music,
        state=catalogue.state,
        songs=[replace(songs[row], genre=";".join(genres[row])) for row in rows],
        fingerprints=[catalogue.songs[row].audio for row in rows],
        features=catalogue.read(rows),
        sets={name: [classes[row] for row in rows] for name, classes in label_sets(tagged, choices).items()},
        truth=truth.take(rows),
        network=catalogue.network(),
    )


def _sample(truth: Truth, limit: int) -> Rows:
    """Take whole artists at random, the labelled first, so that songs keep their albums and artists for company."""
    songs_by = defaultdict(list)
    for row, artist in enumerate(number_keys(truth.artists)):
        songs_by[artist].append(row)
    priority = {
        row: (not truth.genres[row], place * _ARTIST_SHARE // limit, turn, place)
        for turn, artist in enumerate(np.random.default_rng(0).permutation(len(songs_by)))
        for place, row in enumerate(songs_by[artist])
    }
    return np.sort(sorted(priority, key=priority.__getitem__)[:limit])
