"""Each song's 64 values under the current model, kept so that a small sync embeds only its new songs."""

import zlib

import numpy as np
from numpy.typing import NDArray

from segue.analysis.model import SIZE, Model
from segue_tools.catalogue.store import Catalogue
from segue_tools.files import replace_file
from segue_tools.messages import QUIET, Progress

_FILE = "values"
_RECORD = np.dtype([("audio", "<u8"), ("values", "<f8", (SIZE,))])  # unrounded: the player must get the same bytes
_BATCH = 500


def song_values(catalogue: Catalogue, model: Model, progress: Progress = QUIET) -> NDArray[np.float64]:
    """Return `model.embed` of every song by row, computing only those that are not stored."""
    path, seed = catalogue.state / _FILE, zlib.crc32(model.to_bytes())
    data = memoryview(path.read_bytes() if path.exists() else b"")
    is_current = len(data) % _RECORD.itemsize == 4 and data[:4] == _checksum(data[4:], seed)
    known = np.frombuffer(data[4:] if is_current else b"", _RECORD)
    place_of = {audio: place for place, audio in enumerate(known["audio"].tolist())}
    places = np.array([place_of.get(song.audio, -1) for song in catalogue.songs], np.intp)
    records = np.empty(len(places), _RECORD)
    records["audio"] = np.array([song.audio for song in catalogue.songs], np.uint64)
    records[places >= 0] = known[places[places >= 0]]
    if len(missing := np.flatnonzero(places < 0)):
        progress.begin("Profiling", len(missing))
        for start in range(0, len(missing), _BATCH):
            rows = missing[start : start + _BATCH]
            records["values"][rows] = model.embed(catalogue.read(rows))
            progress.advance(len(rows))
        replace_file(path, _checksum(records.data, seed), records.data)
    return np.ascontiguousarray(records["values"])


def _checksum(records: memoryview, model_crc: int) -> bytes:
    return zlib.crc32(records, model_crc).to_bytes(4, "little")
