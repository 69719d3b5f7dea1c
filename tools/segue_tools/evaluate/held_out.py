"""Segue on songs whose tags it was not trained on, as a player would hold them."""

import tempfile
from pathlib import Path

import numpy as np

import segue
from segue.analysis.model import Model, Weights
from segue_tools.evaluate.collection import Collection
from segue_tools.evaluate.measures import Ranking
from segue_tools.export.write import write_export
from segue_tools.labels.folds import Rows
from segue_tools.train.model import train


def train_on(collection: Collection) -> Model:
    """Train what a sync would. Pass `collection.hiding(rows)` to keep those songs' tags from it."""
    artists = [song.artist_key for song in collection.songs]
    return train(collection.features.__getitem__, artists, collection.sets, network=collection.network)


def export_songs(collection: Collection, rows: Rows, model: Model, folder: Path) -> None:
    """Write a real export of these songs alone, for `segue.open(folder)`."""
    weights = Weights.default(model)
    write_export(
        folder,
        [collection.songs[row] for row in rows],
        weights.quantise(model.embed(collection.features[rows])),
        groups=weights.groups(model),
        model=model.to_bytes(),
        weights=weights.to_bytes(),
        music=collection.music,
    )


def kernel_ranking(collection: Collection, rows: Rows, model: Model) -> Ranking:
    """Collect the kernel's exact answer for each of these songs, from an export of them."""
    order = np.zeros((len(rows), len(rows) - 1), np.intp)
    distance = np.zeros((len(rows), len(rows)))
    place_of = {collection.songs[row].id: place for place, row in enumerate(rows)}
    with tempfile.TemporaryDirectory() as folder:
        export_songs(collection, rows, model, Path(folder))
        with segue.open(folder) as library:
            places = np.array([place_of[song.id] for song in library.songs()])
            for index, place in enumerate(places):
                found, squared = np.array(library.nearest(index, len(rows) - 1, exact=True)).T
                order[place] = places[found]
                distance[place, places[found]] = np.sqrt(squared)
    return Ranking(order, distance)
