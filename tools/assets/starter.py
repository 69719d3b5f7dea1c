"""Rebuilds the starter model, and how lossy codecs move a song's statistics: `python -m assets.starter TAGGED...`."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import av
import click
import numpy as np

from segue.analysis.decode import CLIP_SECONDS, CLIPS, decode, open_source
from segue.analysis.features import analyse
from segue.analysis.space import over_parts
from segue.analysis.spectrum import Floats
from segue.errors import SegueError
from segue_tools.catalogue.store import read_catalogue
from segue_tools.evaluate.collection import collect
from segue_tools.sync import scan_only
from segue_tools.train.model import DRIFT, GENRE, STARTER, train

_DIRECTIONS = 6  # more begin to take away what tells artists apart
# Suffix, encoder, sample rate and bits a second: the original, then about as poor as people keep.
_RECIPES = (
    ("wav", "pcm_f32le", 44_100, 0),
    ("opus", "libopus", 48_000, 48_000),
    ("mp3", "libmp3lame", 22_050, 64_000),
    ("mp3", "libmp3lame", 16_000, 48_000),
    ("m4a", "aac", 32_000, 64_000),
)


def codec_drift(files: Sequence[Path]) -> Floats:
    """The widest directions in which these songs' statistics move when they are encoded, each as long as the move."""
    versions = np.array([_versions(file) for file in files])
    scale = versions[:, 0].std(axis=0) + 0.01
    moves = ((versions[:, 1:] - versions[:, :1]) / scale).reshape(-1, len(scale))
    _, sizes, axes = np.linalg.svd(moves / np.sqrt(len(moves)), full_matrices=False)
    return np.asarray((sizes[:, None] * axes)[:_DIRECTIONS] * scale, np.float32)


def _versions(file: Path) -> Floats:
    with open_source(file) as source:
        stretch = source.read(source.duration / 4, CLIPS * CLIP_SECONDS)
    stereo = np.array([stretch.channels[0], stretch.channels[-1]], np.float32)
    frame = av.AudioFrame.from_ndarray(stereo / (2 * np.abs(stereo).max()), "fltp", "stereo")
    frame.sample_rate = stretch.rate
    statistics = []
    with tempfile.TemporaryDirectory() as folder:
        for suffix, encoder, rate, bit_rate in _RECIPES:
            with av.open(path := f"{folder}/song.{suffix}", "w") as container:
                stream = container.add_stream(encoder, rate, layout="stereo", bit_rate=bit_rate)
                assert isinstance(stream, av.AudioStream)
                container.mux([*stream.encode(frame), *stream.encode(None)])
            statistics.append(analyse(decode(path))["statistics"])
    return over_parts(np.array(statistics, np.float32))


@click.command(epilog="Example: python -m assets.starter ~/magnatune ~/soundtracks")
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--encode", default=80, type=click.IntRange(1), metavar="N", help="Songs to put through codecs (80).")
def main(folders: tuple[Path, ...], encode: int) -> None:
    """Train the package's starter model on the music in FOLDERS. Its genres are the tags of the first folder."""
    try:
        for folder in folders:
            scan_only(folder)
        sources = [collect(read_catalogue(folder)) for folder in folders]
        features = np.concatenate([source.features for source in sources])
        artists = [artist for source in sources for artist in source.truth.artists]
        genres = [*sources[0].truth.genres, *[()] * (len(features) - len(sources[0]))]
        files = [source.music / song.path for source in sources for song in source.songs]
        STARTER.parent.mkdir(parents=True, exist_ok=True)
        np.save(DRIFT, codec_drift(files[:: -(-len(files) // encode)]))
        model = train(features.__getitem__, artists, {GENRE: genres}, starter=None)
        size = STARTER.write_bytes(model.to_bytes())
    except (SegueError, OSError) as error:
        raise click.ClickException(str(error)) from error
    classes = ", ".join(model.likelihoods(features[:0])[0]) or "none"
    click.echo(f"{STARTER}: {size:,} bytes, from {len(features):,} songs. Genres: {classes}.")


if __name__ == "__main__":
    main()
