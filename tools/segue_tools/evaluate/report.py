"""The whole evaluation of a library, as tables."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from segue.errors import SegueError
from segue_tools.catalogue.store import read_catalogue
from segue_tools.evaluate.collection import MAX_SONGS, Collection, collect
from segue_tools.evaluate.held_out import kernel_ranking, train_on
from segue_tools.evaluate.measures import CLOSEST, Estimate, Ranking, Scores, ratio, score
from segue_tools.evaluate.spaces import paper_spaces
from segue_tools.home import choose_music, state_folder
from segue_tools.labels.sets import class_sizes, load_choices
from segue_tools.messages import QUIET, Progress
from segue_tools.sync import scan_only

MIN_FOLD = max(CLOSEST) + 1


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    formats: Sequence[str]  # for `format`, by column
    rows: Mapping[str, Sequence[Estimate | float | str | None]]  # by model; None: the tags do not allow this measure


@dataclass(frozen=True)
class Report:
    songs: int
    artists: int
    classes: int
    tables: Mapping[str, Table]
    notes: Sequence[str]


def evaluate_library(
    music: Path | None,
    *,
    by: str = "genre",
    limit: int = MAX_SONGS,
    jobs: int | None = None,
    progress: Progress = QUIET,
) -> Report:
    """Scan a music folder, or the last one synced, and score every model by the label set `by`."""
    music = choose_music(music)
    (by,) = load_choices(state_folder(music)).using([by]).sets
    scan_only(music, jobs=jobs, progress=progress)
    catalogue = read_catalogue(music)
    report = evaluate(collect(catalogue, by=by, limit=limit), by=by, jobs=jobs, progress=progress)
    if report.songs == len(catalogue.songs):
        return report
    return replace(report, notes=[f"They are a sample of the library's {len(catalogue.songs):,}.", *report.notes])


def evaluate(
    collection: Collection, *, by: str = "genre", jobs: int | None = None, progress: Progress = QUIET
) -> Report:
    """Score every model, and make the report. `by` names the label set in the collection's truth."""
    _check(collection, by)
    scores = score_models(collection, jobs=jobs, progress=progress)
    truth = collection.truth
    return Report(
        songs=len(collection),
        artists=len(set(truth.artists) - {""}),
        classes=len(class_sizes(truth.genres)),
        tables=tables(scores, by),
        notes=_notes(collection, scores, by),
    )


def score_models(collection: Collection, *, jobs: int | None = None, progress: Progress = QUIET) -> dict[str, Scores]:
    """Compute each model's scores on both folds, trained each time with the other fold's tags."""
    scores = defaultdict(list)
    for number, rows in enumerate(collection.folds(), 1):
        taught, truth = collection.hiding(rows), collection.truth.take(rows)
        for name, points in paper_spaces(taught, jobs=jobs, progress=progress).items():
            scores[name].append(score(Ranking.of_points(points[rows]), truth))
        progress.begin(f"Training and scoring, half {number} of 2")
        scores["Segue"].append(score(kernel_ranking(collection, rows, train_on(taught)), truth))
    return {name: Scores.pooled(scores[name]) for name in ("Marsyas", "LDA", "CART", "Segue") if len(scores[name]) == 2}


def tables(scores: Mapping[str, Scores], by: str = "genre") -> dict[str, Table]:
    """Make West and Lamere's tables 3 to 6, and the stricter measures.

    A table that the tags leave empty is left out.
    """
    tags = {"genre": by, "artist": "artist", "album": "album"}
    found = {
        "distance": Table(
            "Average distance between songs, and within a group as a share of that (table 3)",
            ["All songs", *(f"Same {name}" for name in tags.values())],
            [".4g", ".2f", ".2f", ".2f"],
            {
                model: [each.mean("distance_all"), *(_share(each, tag) for tag in tags)]
                for model, each in scores.items()
            },
        )
    }
    for number, (tag, name) in enumerate(tags.items(), 4):
        found[f"same_{tag}"] = Table(
            f"Closest songs with the same {name} (table {number})",
            [f"Closest {count}" for count in CLOSEST],
            [".2f"] * len(CLOSEST),
            {model: [each.estimate(f"same_{tag}_in_{count}") for count in CLOSEST] for model, each in scores.items()},
        )
    first = next(iter(scores.values()))
    found["top_ten"] = Table(
        "The top ten",
        [f"Same {by}, by other artists", "Own artist is in it", "Songs never in one", "Most for one song"],
        [".1%", ".1%", ".1%", ".0f"],
        {"Chance": [first.estimate("genre_by_chance"), first.estimate("own_artist_by_chance"), None, None]}
        | {
            model: [
                *map(each.estimate, ("genre_by_others", "own_artist", "never_suggested")),
                float(each.measures["times_suggested"].max()),
            ]
            for model, each in scores.items()
        },
    )
    return {
        name: table
        for name, table in found.items()
        if not name.startswith("same_") or first.estimate(f"distance_{name}") is not None
    }


def _share(scores: Scores, tag: str) -> Estimate | None:
    within = scores.measures[f"distance_same_{tag}"]
    return ratio(within, np.full(len(within), scores.mean("distance_all")), scores.artists)


def _check(collection: Collection, by: str) -> None:
    truth = collection.truth
    if len(collection) < 2 * MIN_FOLD:
        raise SegueError(f"Evaluating takes at least {2 * MIN_FOLD} songs, and there are {len(collection)}. Add more.")
    if min(map(len, collection.folds())) < MIN_FOLD:
        raise SegueError(
            f"These songs are by too few artists to make two halves of {MIN_FOLD} songs that share none. "
            "Add music by other artists."
        )
    named = [artist for artist in truth.artists if artist]
    if len(class_sizes(truth.genres)) < 2 and len(set(named)) == len(named):
        raise SegueError(
            f"There is nothing to score against: no two songs share an artist tag, and there are not two {by} classes. "
            "Tag some songs (see `segue genres`), or choose other labels, as in `segue evaluate --by folder`."
        )


def _notes(collection: Collection, scores: Mapping[str, Scores], by: str) -> list[str]:
    truth = collection.truth
    labelled, named = sum(map(bool, truth.genres)), sum(map(bool, truth.artists))
    notes = []
    if len(class_sizes(truth.genres)) < 2:
        others = [name for name in collection.sets if name != by] or ["folder"]
        notes.append(f"There are not two {by} classes to score by. Try `--by {others[0]}`.")
    elif labelled < len(collection):
        notes.append(f"The {by} measures count only the {labelled:,} songs that have a {by} class.")
    if "CART" not in scores:
        notes.append("LDA and CART are left out: each half needs labelled songs of two classes to train them.")
    if named < len(collection) / 2:
        notes.append(
            f"{len(collection) - named:,} songs have no artist tag, so one artist may be in both halves "
            "and flatter the scores."
        )
    return notes
