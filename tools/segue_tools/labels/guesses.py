"""Genres for untagged songs, where the library's own tags show that a guess is right, or the network has a word."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segue.analysis.linear import Doubles, softmax
from segue.words import GENRE_WORDS, genre_word
from segue_tools.labels.folds import Discriminant, artist_folds, membership
from segue_tools.labels.genres import genre_key
from segue_tools.labels.sets import Choices, Tagged, genre_classes

PRECISION = 0.8

_FOLDS = 5
_MAX_EXAMPLES = 10_000
_SHRINKAGE = 0.3
_SURE = 1.28  # standard errors: the precision is reached with 90% confidence


def name_genres(
    songs: Sequence[Tagged],
    choices: Choices,
    values: NDArray[Any],
    groups: Sequence[str],
    words: Sequence[Sequence[str]] = (),
) -> list[tuple[str, bool]]:
    """Work out each song's `Details.genre` and `genre_is_guess`: from its tag or else from its 64 values.

    Where the library has too few tags to prove any guess, its songs' `words` are used instead.
    """
    named = _by_tags_and_values(songs, choices, values, groups)
    if not any(words) or any(is_guess for _, is_guess in named):  # what those guesses leave is too hard for words too
        return named
    spellings = {genre_key(name): name for genres, _ in set(named) for name in genres.split(";") if name}
    spelled = {word: spellings.get(genre_key(word), word.title()) for word in GENRE_WORDS}
    for row, held in enumerate(words):
        if not named[row][0] and (word := genre_word(held)):
            named[row] = spelled[word], True
    return named


def _by_tags_and_values(
    songs: Sequence[Tagged], choices: Choices, values: NDArray[Any], groups: Sequence[str]
) -> list[tuple[str, bool]]:
    tags, assigned = genre_classes(songs, choices)
    named = [(";".join(assigned.shown[tag]), False) for tag in tags]
    untagged = np.array([not genre for genre, _ in named], bool)
    names, member = membership([assigned.classes[tag] for tag in tags])
    if not untagged.any() or len(names) < 2:
        return named

    # Values trained on these very tags would make the guesses look surer than they are for any other song.
    sound = values[:, [group not in ("style", *choices.available) for group in groups]]
    # Songs of rare genres stay among the examples: they show how often a song that is in no class gets a guess.
    examples = np.random.default_rng(0).permutation(np.flatnonzero(~untagged))[:_MAX_EXAMPLES]
    points, member = sound[examples], member[examples]
    folds = artist_folds(
        [songs[row].artist for row in examples], [assigned.classes[tags[row]] for row in examples], count=_FOLDS
    )
    held_out = np.zeros(member.shape)
    for fold in range(_FOLDS):
        held_out[folds == fold] = _support(points[folds != fold], member[folds != fold], points[folds == fold])
    threshold = _threshold(held_out.max(axis=1), member[np.arange(len(member)), held_out.argmax(axis=1)])

    rows = np.flatnonzero(untagged)
    support = _support(points, member, sound[rows])
    for row, best, confidence in zip(rows, support.argmax(axis=1), support.max(axis=1), strict=True):
        if confidence >= threshold:
            named[row] = names[best], True
    return named


def _support(points: NDArray[Any], member: NDArray[np.bool_], unknown: NDArray[Any]) -> Doubles:
    """Compute each class's probability for the unknown songs."""
    present = member.any(axis=0)
    support = np.zeros((len(unknown), member.shape[1]))
    if present.sum() > 1:
        scores = Discriminant.fit(points, member[:, present], shrinkage=_SHRINKAGE).scores(unknown)
        support[:, present] = softmax(scores + np.log(member[:, present].sum(axis=0)))
    return support


def _threshold(confidence: Doubles, right: NDArray[np.bool_]) -> float:
    """Find the lowest confidence above which the held-out guesses were surely right often enough; infinite if none."""
    order = np.argsort(-confidence)
    count = np.arange(1, len(order) + 1)
    margin = _SURE * np.sqrt(PRECISION * (1 - PRECISION) / count)
    # No guess is ever less likely than not, however many sure ones could carry it.
    proven = (np.cumsum(right[order]) / count >= PRECISION + margin) & (confidence[order] > 0.5) & (count >= 10)
    return float(confidence[order][proven].min(initial=np.inf))
