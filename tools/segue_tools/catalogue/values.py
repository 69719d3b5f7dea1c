"""Each song's 64 values and its words, kept so that a small sync works out only those of its new songs."""

import zlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segue.analysis.features import Features
from segue.analysis.model import SIZE, Model, held_words, spelled
from segue.analysis.musicnn import WORD_RULES
from segue.words import WORDS
from segue_tools.catalogue.cache import read_records, write_records
from segue_tools.catalogue.store import Catalogue
from segue_tools.messages import QUIET, Progress

_VALUES = np.dtype([("audio", "<u8"), ("values", "<f8", (SIZE,))])  # unrounded: the player must get the same bytes
_WORDS = np.dtype([("audio", "<u8"), ("words", "?", (len(WORDS),))])
_BATCH = 500


def song_values(catalogue: Catalogue, model: Model, progress: Progress = QUIET) -> NDArray[np.float64]:
    """Return `model.embed` of every song by row, computing only those that are not stored."""
    return _stored(catalogue, "values", _VALUES, model.to_bytes(), model.embed, progress)


def song_words(catalogue: Catalogue, model: Model) -> list[tuple[str, ...]]:
    """Return `model.words` of every song by row, likewise."""
    if not (network := model.network):
        return [()] * len(catalogue.songs)
    recipe = network.to_bytes() + ascii((WORDS, WORD_RULES)).encode()
    return spelled(_stored(catalogue, "words", _WORDS, recipe, partial(held_words, network)))


def _stored(
    catalogue: Catalogue,
    name: str,
    record: np.dtype[np.void],
    recipe: bytes,
    compute: Callable[[Features], NDArray[Any]],
    progress: Progress = QUIET,
) -> NDArray[Any]:
    """Bring the file and the field of that name up to date. Another `recipe` makes all that is stored void."""
    path, seed = catalogue.state / name, zlib.crc32(recipe)
    known = read_records(path, record, seed)
    place_of = {audio: place for place, audio in enumerate(known["audio"].tolist())}
    places = np.array([place_of.get(song.audio, -1) for song in catalogue.songs], np.intp)
    records = known[places] if len(known) else np.empty(len(places), record)  # the missing ones are filled in below
    del known, place_of  # each copy of the values is a tenth of a gigabyte at 200,000 songs
    records["audio"] = np.array([song.audio for song in catalogue.songs], np.uint64)
    if len(missing := np.flatnonzero(places < 0)):
        progress.begin("Profiling", len(missing))
        for start in range(0, len(missing), _BATCH):
            rows = missing[start : start + _BATCH]
            records[name][rows] = compute(catalogue.read(rows))
            progress.advance(len(rows))
        write_records(path, records, seed)
    return np.ascontiguousarray(records[name])
