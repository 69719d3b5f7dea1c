"""Rebuild `codecs.npy`, which holds how lossy codecs move a song's statistics: `python -m assets.codecs`.

The songs are synthesised here, so that nobody's recordings go into the package.
"""

import tempfile
from pathlib import Path

import av
import click
import numpy as np
from numpy.typing import NDArray
from scipy import signal

from segue.analysis.decode import decode
from segue.analysis.features import analyse
from segue.analysis.space import over_parts
from segue.analysis.spectrum import Floats
from segue_tools.train.space import DRIFT

Doubles = NDArray[np.float64]

RATE = 44_100
_SECONDS = 15
_DIRECTIONS = 6  # more begin to take away what tells artists apart
# Suffix, encoder, sample rate and bits a second: the original, then about as poor as people keep.
_RECIPES = (
    ("wav", "pcm_f32le", 44_100, 0),
    ("opus", "libopus", 48_000, 48_000),
    ("mp3", "libmp3lame", 22_050, 64_000),
    ("mp3", "libmp3lame", 16_000, 48_000),
    ("m4a", "aac", 32_000, 64_000),
)
_SCALE = (0, 2, 4, 5, 7, 9, 11, 12)
_WAVE = 2048  # samples in one period of an instrument's tone


def codec_drift(versions: Floats) -> Floats:
    """Find the widest directions in which encoding moves the statistics, each as long as the move."""
    scale = versions[:, 0].std(axis=0) + 0.01
    moves = ((versions[:, 1:] - versions[:, :1]) / scale).reshape(-1, len(scale))
    _, sizes, axes = np.linalg.svd(moves / np.sqrt(len(moves)), full_matrices=False)
    return np.asarray((sizes[:, None] * axes)[:_DIRECTIONS] * scale, np.float32)


def encoded_statistics(stereo: NDArray[np.floating], rate: int) -> Floats:
    """Analyse a song as it is, and then after each codec."""
    frame = av.AudioFrame.from_ndarray(np.array(stereo / (2 * np.abs(stereo).max()), np.float32), "fltp", "stereo")
    frame.sample_rate = rate
    statistics = []
    with tempfile.TemporaryDirectory() as folder:
        for suffix, encoder, new_rate, bit_rate in _RECIPES:
            with av.open(path := f"{folder}/song.{suffix}", "w") as container:
                stream = container.add_stream(encoder, new_rate, layout="stereo", bit_rate=bit_rate)
                assert isinstance(stream, av.AudioStream)
                container.mux([*stream.encode(frame), *stream.encode(None)])
            statistics.append(analyse(decode(path))["statistics"])
    return over_parts(np.array(statistics, np.float32))


def synthesise(random: np.random.Generator) -> Doubles:
    """Make up a stereo song: a few instruments, most often drums, a room, and a little hiss."""
    step = int(RATE * 30 / random.uniform(60, 180))  # half a beat
    key = 2 ** random.uniform(0, 1)
    tracks = [_instrument(random, step, key) for _ in range(random.integers(2, 7))]
    tracks += [_drum(random, step) for _ in range(random.choice([0, 2, 3, 4]))]
    pans = random.uniform(0.2, 0.8, len(tracks))
    dry = np.array([pans, 1 - pans]) * random.lognormal(0, 0.5, len(tracks)) @ [track / track.std() for track in tracks]
    room = random.standard_normal((2, RATE)) * np.exp(-np.arange(RATE) / RATE / random.uniform(0.05, 0.3))
    wet = signal.fftconvolve(dry, _muffled(room, random.uniform(1000, 6000)), axes=1)[:, : dry.shape[1]]
    song = dry / dry.std() + random.uniform(0.1, 0.8) * wet / wet.std()
    song += 10 ** random.uniform(-3.5, -2) * random.standard_normal(song.shape)
    return np.asarray(np.tanh(song * random.uniform(0.05, 0.4)))


def _instrument(random: np.random.Generator, step: int, key: float) -> Doubles:
    length, pitch = step * random.choice([1, 1, 2, 4, 8]), key * 41.2 * 2 ** random.integers(0, 5)
    time = np.arange(length) / RATE
    partials = np.arange(1, int(8000 / pitch))
    tone = np.fft.irfft(np.r_[0, random.lognormal(0, 0.6, len(partials)) / partials ** random.uniform(0.7, 2.5)], _WAVE)
    phases = np.cumsum(1 + random.choice([0, 0.004, 0.015]) * np.sin(2 * np.pi * 5.5 * time)) * pitch / RATE * _WAVE
    fade = np.minimum(1, np.minimum(time / 10 ** random.uniform(-2.7, -1), time[::-1] / 0.02))
    fade *= np.exp(-random.uniform(0, 4) * time / time[-1])
    notes = np.array([np.interp(phases * 2 ** (note / 12) % _WAVE, np.arange(_WAVE), tone) * fade for note in _SCALE])
    count = _SECONDS * RATE // length + 1
    tune = (notes[random.integers(len(notes), size=count)] * random.lognormal(0, 0.3, (count, 1))).ravel()
    return np.asarray(np.tanh(tune / tune.std() * random.choice([0.1, 0.1, 0.5, 3]))[: _SECONDS * RATE])


def _drum(random: np.random.Generator, step: int) -> Doubles:
    hits = np.zeros(_SECONDS * RATE)
    hits[::step] = np.resize(random.random(8) < 0.5, len(hits[::step])) + random.uniform(0, 0.2, len(hits[::step]))
    fade = signal.lfilter([1], [1, -np.exp(-1 / RATE / random.uniform(0.02, 0.15))], hits)
    return np.asarray(fade * _muffled(random.standard_normal(len(hits)), 10 ** random.uniform(2, 4)))


def _muffled(samples: Doubles, hertz: float) -> Doubles:
    return np.asarray(signal.lfilter([1], [1, -np.exp(-2 * np.pi * hertz / RATE)], samples))


@click.command(help=__doc__)
@click.option("--songs", default=48, type=click.IntRange(2), metavar="N", help="Songs to put through the codecs (48).")
@click.option("--output", default=DRIFT, type=click.Path(path_type=Path), help="By default, the package's own file.")
def main(songs: int, output: Path) -> None:
    random = np.random.default_rng(0)
    np.save(output, codec_drift(np.array([encoded_statistics(synthesise(random), RATE) for _ in range(songs)])))


if __name__ == "__main__":
    main()
