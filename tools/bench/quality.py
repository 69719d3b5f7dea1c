"""How good Segue's picks are beside musly's and bliss's, on the same songs. docs/quality.md gives the method.

    python -m bench.quality DATA

DATA holds the tagged folders styles/, magnatune/ and moods/, and soundtracks/ and untouched/ with a folder for each
game. The first run analyses them all, with Segue and with both peers. Exits with status 1 if a target is missed.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import click
import numpy as np

from bench import peers
from bench.quality_labels import label_measures
from segue_tools.catalogue.store import read_catalogue
from segue_tools.evaluate.collection import Collection, collect
from segue_tools.evaluate.held_out import kernel_ranking, train_on
from segue_tools.evaluate.measures import Estimate, Ranking, Scores, lift, ratio, score
from segue_tools.evaluate.report import Table, tables
from segue_tools.evaluate.spaces import paper_spaces
from segue_tools.evaluate.text import table_lines
from segue_tools.labels.folds import Rows, Truth
from segue_tools.sync import scan_only

SETS = ("styles", "magnatune", "moods")
GAME_SETS = ("soundtracks", "untouched")  # choose nothing by the second, or it no longer stands for unseen music
TAGGED, NO_GENRES, SHUFFLED, UNTAGGED = "Segue", "Segue, no genre tags", "Segue, genres shuffled", "Segue, no tags"
UNHEARD = "Segue, songs new to it"  # as those added after training are, and most of a very large library

Results = Mapping[str, Mapping[str, Scores]]  # by set, then by model


@cache
def load(folder: Path) -> Collection:
    scan_only(folder)
    return collect(read_catalogue(folder))


def peer_scores(collection: Collection, rows: Rows) -> dict[str, Scores]:
    paths, truth = [collection.songs[row].path for row in rows], collection.truth.take(rows)
    return {
        peer: score(Ranking.of_distances(peers.distances(peer, collection.music).among(paths)), truth)
        for peer in ("bliss", "musly")
    }


def taggings(taught: Collection, seed: int) -> Iterator[tuple[str, Collection]]:
    """The library as it is, and with its tags spoilt in three ways."""
    yield TAGGED, taught
    if genres := taught.sets.get("genre"):
        others = {name: classes for name, classes in taught.sets.items() if name != "genre"}
        pack = [labels for labels in genres if labels]
        dealt = (pack[card] for card in np.random.default_rng(seed).permutation(len(pack)))
        yield NO_GENRES, replace(taught, sets=others)
        yield SHUFFLED, replace(taught, sets={"genre": [labels and next(dealt) for labels in genres], **others})
    yield UNTAGGED, taught.hiding()


def score_set(data: Path, name: str, seeds: Sequence[int]) -> tuple[dict[str, Scores], Scores | None]:
    """Every model's scores, and those of Segue's labels if the set has genres."""
    collection = load(data / name)
    scores: defaultdict[str, list[Scores]] = defaultdict(list)
    labelling = []
    for seed in seeds:
        for rows in collection.folds(seed):
            click.echo(f"{name}: split {seed}, {len(rows)} songs held out", err=True)
            taught, truth = collection.hiding(rows), collection.truth.take(rows)
            found = peer_scores(collection, rows)
            models = {tagging: train_on(tagged) for tagging, tagged in taggings(taught, seed)}
            models[UNHEARD] = train_on(taught.take(np.setdiff1d(np.arange(len(taught)), rows)))
            for tagging, trained in models.items():
                found[tagging] = score(kernel_ranking(taught, rows, trained), truth)
            if "genre" in taught.sets:
                for model, points in paper_spaces(taught).items():
                    found[model] = score(Ranking.of_points(points[rows]), truth)
                labelling.append(label_measures(taught, rows, models[TAGGED], models[UNTAGGED]))
            for model, each in found.items():
                scores[model].append(each)
    return {model: Scores.pooled(folds) for model, folds in scores.items()}, Scores.pooled(
        labelling
    ) if labelling else None


def soundtrack_table(data: Path, folder: str) -> Table:
    """Full-length songs with no tags, scored by whether a neighbour is from the same game."""
    collection = load(data / folder).hiding()
    unknown = [""] * len(collection)
    games = [song.path.partition("/")[0] for song in collection.songs]
    collection = replace(collection, truth=Truth([(game,) for game in games], unknown, unknown))
    rows = np.arange(len(collection))
    model = train_on(collection)
    scores = peer_scores(collection, rows) | {
        UNTAGGED: score(kernel_ranking(collection, rows, model), collection.truth)
    }
    scores = {name: replace(each, artists=games) for name, each in scores.items()}  # games are what is resampled
    return Table(
        f"{folder}: {len(collection)} songs from {len(set(games))} games",
        ["Same game in the top ten", "Lift", "Songs never in a top ten"],
        [".1%", ".2f", ".1%"],
        {"Chance": [scores["musly"].estimate("genre_by_chance"), None, None]}
        | {
            name: [each.estimate("genre_by_others"), lift(each, scores["musly"]), each.estimate("never_suggested")]
            for name, each in scores.items()
        },
    )


def target_table(results: Results) -> Table:
    def lift_on(name: str, model: str) -> Estimate | None:
        return lift(results[name][model], results[name]["musly"])

    def own_artist(name: str) -> Estimate | None:
        ours, musly = results[name][TAGGED], results[name]["musly"]
        return ratio(ours.measures["own_artist"], musly.measures["own_artist"], ours.artists)

    never = max(results[name][model].mean("never_suggested") for name in SETS for model in (TAGGED, UNTAGGED))
    at_least = {
        "Lift on styles, tagged": (lift_on("styles", TAGGED), 1.5),
        "Lift on styles, all tags removed": (lift_on("styles", UNTAGGED), 1.3),
        "Lift on magnatune, tagged": (lift_on("magnatune", TAGGED), 1.4),
        "Own artist on magnatune, times musly's": (own_artist("magnatune"), 1.1),
        "Own artist on moods, times musly's": (own_artist("moods"), 1.05),
    }
    rows: dict[str, Sequence[Estimate | float | str | None]] = {
        title: [found, target, "yes" if found and found.value >= target else "no"]
        for title, (found, target) in at_least.items()
    }
    rows["Songs never in a top ten, at worst"] = [f"{never:.2%}", "under 0.5%", "yes" if never < 0.005 else "no"]
    return Table("Targets", ["Segue", "Target", "Met"], [".2f", ".2f", ""], rows)


def set_table(name: str, scores: Mapping[str, Scores]) -> Table:
    """The top ten's measures with the lift beside them, less the columns that this set's tags cannot fill."""
    table = tables(scores)["top_ten"]
    rows = {
        model: [lift(scores[model], scores["musly"]) if model in scores else None, *row]
        for model, row in table.rows.items()
    }
    columns, formats = ["Lift", *table.columns], [".2f", *table.formats]
    kept = [column for column, cell in enumerate(rows[TAGGED]) if cell is not None]
    if name == "styles":  # one song an artist, but for a few namesakes
        kept.remove(columns.index("Own artist is in it"))
    return Table(
        name,
        [columns[column] for column in kept],
        [formats[column] for column in kept],
        {model: [row[column] for column in kept] for model, row in rows.items()},
    )


def label_table(labelling: Mapping[str, Scores], results: Results) -> Table:
    rows = {name: [each.estimate(name) for each in labelling.values()] for name in labelling["styles"].measures}
    shuffled = [lift(results[name][SHUFFLED], results[name][NO_GENRES]) for name in labelling]
    return Table(
        "Tagged and untagged songs in one library",
        list(labelling),
        [".2f"] * len(labelling),
        {"Lift with genres shuffled, over that with none": shuffled, **rows},
    )


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.option("--splits", default=3, type=click.IntRange(1), help="Ways to halve the artists, pooled (3).")
def main(data: Path, splits: int) -> None:
    results, labelling = {}, {}
    for name in SETS:
        results[name], labels = score_set(data, name, range(splits))
        if labels:
            labelling[name] = labels
    targets = target_table(results)
    paper = tables({model: results["magnatune"][model] for model in ("Marsyas", "LDA", "CART", TAGGED)})
    for table in (
        targets,
        *(set_table(name, scores) for name, scores in results.items()),
        *(soundtrack_table(data, folder) for folder in GAME_SETS),
        label_table(labelling, results),
        *(replace(table, title=f"magnatune: {table.title}") for name, table in paper.items() if name != "top_ten"),
    ):
        click.echo("\n".join(table_lines(table)))
    sys.exit(any(row[-1] == "no" for row in targets.rows.values()))


if __name__ == "__main__":
    main()
