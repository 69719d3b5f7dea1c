"""musly, bliss and musicnn, as their authors set them up: analyse a file, or measure every pair of songs in a folder.

    python -m bench.peers FOLDER...

Results are cached under `$SEGUE_BENCH_CACHE`, by default Segue's folder in the platform's cache.
"""

import hashlib
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import av
import bliss_audio
import numpy as np
import platformdirs
import pymusly
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from bench.musicnn import patches_in
from segue.analysis.musicnn import SUMMARY, Network
from segue_tools.musicnn import installed

SUFFIXES = {".flac", ".m4a", ".mp3", ".ogg", ".opus", ".wav"}

# The musly command analyses the middle 30 s, starting no later than 48 s in, and normalises by at most 1,000 songs.
MUSLY_RATE = 22050
MUSLY_SECONDS = 30
MUSLY_LATEST_START = 48
MUSLY_STYLE_SONGS = 1000


@dataclass(frozen=True)
class Distances:
    paths: list[str]  # relative to the folder, with forward slashes, sorted
    matrix: NDArray[np.float32]  # [seed, candidate]; infinite where the peer could not analyse one of the two

    def among(self, paths: Sequence[str]) -> NDArray[np.float32]:
        """The matrix of these songs, in this order."""
        row_of = {path: row for row, path in enumerate(self.paths)}
        rows = [row_of[path] for path in paths]
        return self.matrix[np.ix_(rows, rows)]


@cache
def _analyser() -> Any:
    return pymusly.MuslyJukebox()


def analyse_musly(path: Path) -> bytes:
    """musly's timbre model of a file, serialised.

    libav decodes in this process, as in musly's own build. pymusly would start ffmpeg and ffprobe for each file,
    which takes several times as long and is no fault of musly's.
    """
    samples = _musly_excerpt(path)
    if not samples.any():  # its model would be NaN, and mutual proximity would spread that to every other song
        raise ValueError("musly's excerpt is silent")
    return bytes(_analyser().serialize_track(_analyser().track_from_audiodata(samples.tolist())))


def analyse_pymusly(path: Path) -> object:
    """The same as the binding does it, by running ffprobe and ffmpeg."""
    return _analyser().track_from_audiofile(str(path), MUSLY_SECONDS, -MUSLY_LATEST_START)


def analyse_bliss(path: Path) -> bytes:
    """bliss's twenty float32 features of a whole file."""
    return np.array(bliss_audio.Song(str(path)).analysis, np.float32).tobytes()


@cache
def required_network() -> Network:
    if network := installed():
        return network
    raise SystemExit("This needs `segue musicnn install`.")


def analyse_musicnn(path: Path) -> bytes:
    """The mean of musicnn's 200 values over seven patches. Segue's quick pass gives the same values as the authors'."""
    return bytes(
        np.mean([required_network().activations(patch)[:SUMMARY] for patch in patches_in(path)], axis=0).tobytes()
    )


def _musly_excerpt(path: Path) -> NDArray[np.float32]:
    wanted = MUSLY_SECONDS * MUSLY_RATE
    with av.open(str(path), metadata_errors="replace") as file:
        start = min(MUSLY_LATEST_START, ((file.duration or 0) / av.time_base - MUSLY_SECONDS) / 2)
        if start > 0:
            file.seek(int(start * av.time_base))
        resampler = av.AudioResampler("flt", "mono", MUSLY_RATE, frame_size=MUSLY_RATE)
        seconds: list[NDArray[Any]] = []
        for frame in file.decode(audio=0):
            seconds += [second.to_ndarray()[0] for second in resampler.resample(frame)]
            if len(seconds) >= MUSLY_SECONDS:
                break
        seconds += [rest.to_ndarray()[0] for rest in resampler.resample(None)]
    return np.concatenate(seconds, dtype=np.float32)[:wanted]


def _musly_matrix(analyses: Sequence[bytes]) -> NDArray[np.float32]:
    jukebox = pymusly.MuslyJukebox()
    tracks = [jukebox.deserialize_track(analysis) for analysis in analyses]
    jukebox.set_style([tracks[i] for i in np.random.default_rng(0).permutation(len(tracks))[:MUSLY_STYLE_SONGS]])
    songs = list(zip(jukebox.add_tracks(tracks), tracks, strict=True))
    return np.array([jukebox.compute_similarity(seed, songs) for seed in songs], np.float32)


def _vector_matrix(metric: str, analyses: Sequence[bytes]) -> NDArray[np.float32]:
    features = np.array([np.frombuffer(analysis, np.float32) for analysis in analyses])
    return np.asarray(cdist(features, features, metric), np.float32)


@dataclass(frozen=True)
class Peer:
    analyse: Callable[[Path], bytes]
    compare: Callable[[Sequence[bytes]], NDArray[np.float32]]


PEERS = {
    "musly": Peer(analyse_musly, _musly_matrix),
    "bliss": Peer(analyse_bliss, partial(_vector_matrix, "euclidean")),
    "musicnn": Peer(analyse_musicnn, partial(_vector_matrix, "cosine")),
}


def cache_folder() -> Path:
    return Path(os.environ.get("SEGUE_BENCH_CACHE") or platformdirs.user_cache_dir("segue"))


def distances(peer: str, folder: Path) -> Distances:
    """Measure every pair of songs in a folder: mutual proximity for musly, Euclidean for bliss, cosine for musicnn."""
    paths = sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.suffix.lower() in SUFFIXES)
    contents = repr([(path, (folder / path).stat().st_size) for path in paths])
    cached = cache_folder() / f"{peer}-{folder.name}-{hashlib.sha256(contents.encode()).hexdigest()[:8]}.npz"
    if not cached.exists():
        matrix = _measure(PEERS[peer], [folder / path for path in paths])
        cached.parent.mkdir(parents=True, exist_ok=True)
        unfinished = cached.with_suffix(".partial.npz")
        np.savez(unfinished, paths=paths, matrix=matrix)
        unfinished.replace(cached)
    with np.load(cached) as saved:
        return Distances(paths, saved["matrix"])


def _measure(peer: Peer, files: Sequence[Path]) -> NDArray[np.float32]:
    analyses = {}
    for row, file in enumerate(files):
        try:
            analyses[row] = peer.analyse(file)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # bliss panics on a bad file, which is no `Exception` and cannot be imported
            print(f"{file}: {error}", file=sys.stderr)
    matrix = np.full((len(files), len(files)), np.inf, np.float32)
    matrix[np.ix_(list(analyses), list(analyses))] = peer.compare(list(analyses.values()))
    assert not np.isnan(matrix).any(), "the peer would be scored as if it picked at random"
    return matrix


if __name__ == "__main__":
    for name in PEERS:
        for argument in sys.argv[1:]:
            print(name, argument, len(distances(name, Path(argument)).paths), "songs", flush=True)
