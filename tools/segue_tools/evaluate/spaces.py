"""The paper's three models side by side, each as a point for every song."""

import io
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits

from segue.analysis.decode import decode
from segue.analysis.linear import Doubles
from segue.analysis.spectrum import Floats
from segue.errors import SegueError, UnusableAudioError
from segue_tools.catalogue.workers import usual_jobs
from segue_tools.evaluate import marsyas
from segue_tools.evaluate.collection import Collection
from segue_tools.evaluate.paper import cart_space, lda_space
from segue_tools.files import replace_file
from segue_tools.messages import QUIET, Progress


def paper_spaces(collection: Collection, *, jobs: int | None = None, progress: Progress = QUIET) -> dict[str, Doubles]:
    """Place the songs by Marsyas, and by LDA and CART if there are labels: genres, or else the first set there is."""
    spaces = {"Marsyas": marsyas_space(collection, jobs=jobs, progress=progress)}
    labels = collection.sets.get("genre") or next(iter(collection.sets.values()), [])
    for name, space in (("LDA", lda_space), ("CART", cart_space)):
        if (points := space(collection.features, labels)) is not None:
            spaces[name] = points
    return spaces


def marsyas_space(collection: Collection, *, jobs: int | None = None, progress: Progress = QUIET) -> Doubles:
    """Compute the thirty features, each scaled from 0 to 1.

    They need the audio again, so they are kept for the next time.
    """
    cache = collection.state / f"marsyas-{marsyas.VERSION}.npz"
    try:
        with np.load(cache) as saved:
            known = dict(zip(saved["sounds"].tolist(), saved["features"], strict=True))
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        known = {}

    def listen(row: int) -> Floats:
        song = collection.songs[row]
        path = collection.music / (song.file or song.path)
        try:
            return marsyas.marsyas_features(decode(path, song.start, song.end))
        except UnusableAudioError as error:
            raise SegueError(f"{path}: {error}. Run `segue scan`, then try again.") from error

    if missing := [row for row, sound in enumerate(collection.fingerprints) if sound not in known]:
        progress.begin("Listening for Marsyas's features", len(missing))
        with threadpool_limits(1), ThreadPoolExecutor(jobs or usual_jobs()) as pool:
            for row, found in zip(missing, pool.map(listen, missing), strict=True):
                known[collection.fingerprints[row]] = found
                progress.advance()
        data = io.BytesIO()
        np.savez(data, sounds=np.array(list(known), np.uint64), features=list(known.values()))
        replace_file(cache, data.getvalue())
    features = np.array([known[sound] for sound in collection.fingerprints], float)
    return np.asarray((features - features.min(axis=0)) / (np.ptp(features, axis=0) + 1e-12))
