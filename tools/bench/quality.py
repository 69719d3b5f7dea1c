"""How good Segue's picks are beside musicnn's, musly's and bliss's, on the same songs. docs/quality.md has the method.

    segue musicnn install && python -m bench.quality DATA

DATA holds the tagged folders styles/, magnatune/ and moods/, and soundtracks/ and untouched/ with a folder for each
game. The first run analyses them all, with Segue and with the peers. Exits with status 1 if a target is missed.
"""

import csv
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
from segue.analysis.model import Model
from segue_tools.catalogue.store import read_catalogue
from segue_tools.evaluate.collection import Collection, collect
from segue_tools.evaluate.held_out import kernel_ranking, train_on
from segue_tools.evaluate.measures import Estimate, Ranking, Scores, lift, ratio, score
from segue_tools.evaluate.report import Table, tables
from segue_tools.evaluate.spaces import paper_spaces
from segue_tools.evaluate.text import table_lines
from segue_tools.labels.folds import Rows, Truth
from segue_tools.sync import scan_only
from segue_tools.train.model import train

SETS = ("styles", "magnatune", "moods")
GAME_SETS = ("soundtracks", "untouched")  # choose nothing by the second, or it no longer stands for unseen music
TAGGED, NO_GENRES, SHUFFLED, UNTAGGED = "Segue", "Segue, no genre tags", "Segue, genres shuffled", "Segue, no tags"
PLAIN, PLAIN_UNTAGGED = "Segue without musicnn", "Segue without musicnn or tags"
BEYOND = "Segue, beyond its sample, no tags"  # as most songs of a large library are
UNHEARD = "Segue, trained on the other half"  # as songs added to a small library are
PEERS = ("bliss", "musly", "musicnn")

Results = Mapping[str, Mapping[str, Scores]]  # by set, then by model


@cache
def load(folder: Path) -> Collection:
    scan_only(folder)
    return collect(read_catalogue(folder))


def artist_labels(folder: Path, column: str) -> dict[str, str]:
    """Return the model-labelled genre or voice of the artist of each song of the moods set, by path; "" if unsure."""
    with Path(__file__).with_name("moods_artists.csv").open(encoding="utf-8", newline="") as file:
        labels = {row["artist"]: row[column] for row in csv.DictReader(file)}
    return {song.path: labels.get(song.tags.artist, "") for song in read_catalogue(folder).songs}


def genre_truth(collection: Collection) -> Truth:
    """Return the collection's truth, with its artists' genres if it is the moods set, whose files have none."""
    if collection.music.name != "moods":
        return collection.truth
    genres = artist_labels(collection.music, "genre")
    return replace(collection.truth, genres=[tuple(genres[song.path].split()) for song in collection.songs])


def peer_scores(collection: Collection, rows: Rows, truth: Truth, quick: bool) -> dict[str, Scores]:
    paths = [collection.songs[row].path for row in rows]
    return {
        peer: score(Ranking.of_distances(peers.distances(peer, collection.music).among(paths)), truth)
        for peer in PEERS[quick:]
    }


def train_without(data: Path, scored: Collection, rows: Rows) -> Model:
    """Train on a full sample of one library of the first four sets, with no tags, that these songs are not in."""
    sets = [load(data / name) for name in (*SETS, GAME_SETS[0])]
    parts = [np.delete(each.features, rows if each.music == scored.music else [], axis=0) for each in sets]
    features = np.concatenate(parts)
    return train(features.__getitem__, [""] * len(features), {}, network=scored.network)


def taggings(taught: Collection, seed: int) -> Iterator[tuple[str, Collection]]:
    """The library as it is, and with its tags spoilt in two ways."""
    yield TAGGED, taught
    if genres := taught.sets.get("genre"):
        others = {name: classes for name, classes in taught.sets.items() if name != "genre"}
        pack = [labels for labels in genres if labels]
        dealt = (pack[card] for card in np.random.default_rng(seed).permutation(len(pack)))
        yield NO_GENRES, replace(taught, sets=others)
        yield SHUFFLED, replace(taught, sets={"genre": [labels and next(dealt) for labels in genres], **others})


def score_set(data: Path, name: str, seeds: Sequence[int], quick: bool) -> tuple[dict[str, Scores], Scores | None]:
    """Score every model, and Segue's labels if the set has genres."""
    collection = load(data / name)
    untagged = {UNTAGGED: train_on(collection.hiding()), PLAIN_UNTAGGED: train_plain(collection.hiding())}
    scores: defaultdict[str, list[Scores]] = defaultdict(list)
    labelling = []
    for seed in seeds:
        for rows in collection.folds(seed):
            click.echo(f"{name}: split {seed}, {len(rows)} songs held out", err=True)
            taught, truth = collection.hiding(rows), genre_truth(collection).take(rows)
            found = peer_scores(collection, rows, truth, quick)
            models = {tagging: train_on(tagged) for tagging, tagged in taggings(taught, seed)} | untagged
            models[PLAIN] = train_plain(taught)
            models[BEYOND] = train_without(data, collection, rows)
            models[UNHEARD] = train_on(taught.take(np.setdiff1d(np.arange(len(taught)), rows)))
            for tagging, trained in models.items():
                found[tagging] = score(kernel_ranking(taught, rows, trained), truth)
            if "genre" in taught.sets:
                for model, points in ({} if quick else paper_spaces(taught)).items():
                    found[model] = score(Ranking.of_points(points[rows]), truth)
                labelling.append(label_measures(taught, rows, models[TAGGED], models[UNTAGGED]))
            for model, each in found.items():
                scores[model].append(each)
    pooled = {model: Scores.pooled(folds) for model, folds in scores.items()}
    return pooled, Scores.pooled(labelling) if labelling else None


def train_plain(collection: Collection) -> Model:
    return train_on(replace(collection, network=None))


def score_games(data: Path, folder: str, quick: bool) -> dict[str, Scores]:
    """Score full-length songs with no tags by whether a neighbour is from the same game."""
    collection = load(data / folder).hiding()
    rows, unknown = np.arange(len(collection)), [""] * len(collection)
    games = [song.path.partition("/")[0] for song in collection.songs]
    truth = Truth([(game,) for game in games], unknown, unknown)
    models = {UNTAGGED: train_on(collection), PLAIN_UNTAGGED: train_plain(collection)}
    models[BEYOND] = train_without(data, collection, rows)
    scores = peer_scores(collection, rows, truth, quick)
    scores |= {name: score(kernel_ranking(collection, rows, model), truth) for name, model in models.items()}
    return {name: replace(each, artists=games) for name, each in scores.items()}  # games are what is resampled


def game_table(folder: str, scores: Mapping[str, Scores]) -> Table:
    games = scores["musly"].artists
    return Table(
        f"{folder}: {len(games)} songs from {len(set(games))} games",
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
        return lift(results[name][model], results[name]["musicnn"])

    def own_artist(name: str, model: str) -> Estimate | None:
        ours = results[name][model]
        best = max((results[name][peer] for peer in ("musly", "musicnn")), key=lambda each: each.mean("own_artist"))
        return ratio(ours.measures["own_artist"], best.measures["own_artist"], ours.artists)

    never = max(results[name][model].mean("never_suggested") for name in SETS for model in (TAGGED, UNTAGGED))
    at_least: dict[str, tuple[Estimate | None, float]] = {}
    for name, target in {"styles": 1.05, "magnatune": 1.05, "moods": 1.0, "untouched": 1.0}.items():
        at_least |= {f"Lift over musicnn's on {name}: {m}": (lift_on(name, m), target) for m in (BEYOND, UNTAGGED)}
    at_least |= {f"Lift over musicnn's on {name}: {TAGGED}": (lift_on(name, TAGGED), 1.15) for name in SETS[:2]}
    for name in SETS[1:]:
        at_least |= {f"Own artist over the peers' on {name}: {m}": (own_artist(name, m), 1.1) for m in (BEYOND, TAGGED)}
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
@click.option("--quick", is_flag=True, help="Leave out bliss and the paper's three models.")
def main(data: Path, splits: int, quick: bool) -> None:
    peers.required_network()
    results, labelling = {}, {}
    for name in SETS:
        results[name], labels = score_set(data, name, range(splits), quick)
        if labels:
            labelling[name] = labels
    games = {folder: score_games(data, folder, quick) for folder in GAME_SETS}
    targets = target_table(results | games)
    compared = (TAGGED,) if quick else ("Marsyas", "LDA", "CART", TAGGED)
    paper = tables({model: results["magnatune"][model] for model in compared})
    for table in (
        targets,
        *(set_table(name, scores) for name, scores in results.items()),
        *(game_table(folder, scores) for folder, scores in games.items()),
        label_table(labelling, results),
        *(replace(table, title=f"magnatune: {table.title}") for name, table in paper.items() if name != "top_ten"),
    ):
        click.echo("\n".join(table_lines(table)))
    sys.exit(any(row[-1] == "no" for row in targets.rows.values()))


if __name__ == "__main__":
    main()
