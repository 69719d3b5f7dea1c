"""For `bench.quality`: what happens in a library where only half of the artists have tags."""

import numpy as np
from numpy.typing import NDArray

from segue.analysis.model import Model
from segue_tools.evaluate.collection import Collection
from segue_tools.evaluate.held_out import kernel_ranking
from segue_tools.evaluate.measures import TOP, PerSeed, Scores
from segue_tools.labels.folds import Rows, number_keys
from segue_tools.labels.genres import genre_key
from segue_tools.labels.guesses import name_genres
from segue_tools.labels.schemes import Schemes
from segue_tools.labels.sets import Choices, Tagged


def label_measures(taught: Collection, hidden: Rows, model: Model, tagless_model: Model) -> Scores:
    """`model` was trained on `taught`, in which the `hidden` songs have no tags, and `tagless_model` with none at all.

    Only songs with a known genre count, so that the tagged and the untagged are the same kind of music.
    """
    rows = np.flatnonzero([bool(genres) for genres in taught.truth.genres])
    untagged = np.isin(rows, hidden)
    crossing, natural = (_crossing(taught, rows, untagged, each) for each in (model, tagless_model))
    measures = {
        "Untagged songs in a tagged song's top ten, over their share": np.where(untagged, np.nan, crossing),
        "Tagged songs in an untagged song's top ten, over their share": np.where(untagged, crossing, np.nan),
        "The same two halves with no tags in either": natural,
    }
    for name, values in (_guesses(taught, model) | _schemes(taught, model)).items():
        measures[name] = np.where(untagged, values[rows], np.nan)
    return Scores(measures, [taught.truth.artists[row] for row in rows.tolist()])


def _crossing(taught: Collection, rows: Rows, untagged: NDArray[np.bool_], model: Model) -> PerSeed:
    """The other half's share of each song's top ten by other artists, over its share of all their songs."""
    order = kernel_ranking(taught, rows, model).order
    artists = number_keys(taught.truth.take(rows).artists)
    crosses = [untagged[row[artists[row] != artists[seed]]] != untagged[seed] for seed, row in enumerate(order)]
    return np.array([each[:TOP].mean() / each.mean() for each in crosses])


def _guesses(taught: Collection, model: Model) -> dict[str, PerSeed]:
    songs = [Tagged(song.path, song.artist_key, song.genre) for song in taught.songs]
    named = name_genres(songs, Choices(), model.embed(taught.features), model.groups, model.words(taught.features))
    guessed = np.array([is_guess for _, is_guess in named], float)
    right = [
        genre_key(genre) in map(genre_key, truth) for (genre, _), truth in zip(named, taught.truth.genres, strict=True)
    ]
    return {"Untagged songs given a guess": guessed, "Guesses that are right": np.where(guessed, right, np.nan)}


def _schemes(taught: Collection, model: Model) -> dict[str, PerSeed]:
    classes, support = model.likelihoods(taught.features)
    examples = np.flatnonzero([bool(labels) for labels in taught.sets["genre"]])
    schemes = Schemes.fit(classes, support[examples], [taught.sets["genre"][row] for row in examples.tolist()])
    measures = []
    for verdict, truth in zip(map(schemes.verdict, support), taught.truth.genres, strict=True):
        measures.append(
            {
                "Right by the highest peak": verdict.highest_peak in truth,
                "Right by the nearest template, Euclidean": verdict.template_euclidean in truth,
                "Right by the nearest template, Mahalanobis": verdict.template_mahalanobis in truth,
                "Right label among those above their thresholds": any(
                    name in truth for name in verdict.above_thresholds
                ),
                "Labels above their thresholds, a song": len(verdict.above_thresholds),
            }
        )
    return {name: np.array([song[name] for song in measures], float) for name in measures[0]}
