"""A few seconds of a song for the browser: from a typical moment, at the same loudness as every other."""

import io
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from scipy.signal import sosfilt

from segue.analysis.decode import open_song
from segue.analysis.source import Source, Stretch
from segue.analysis.spectrum import FRAME, Floats, level, mel_filters, spectrogram
from segue.errors import UnusableAudioError

SECONDS = 12
RATE = 48_000
LOUDNESS = -21.0  # LUFS, ungated; leaves room for the peaks of nearly any music

_PROBES = 9
_PROBE_SECONDS = 1.0
_FADE_IN, _FADE_OUT = RATE // 100, RATE // 3
# ITU-R BS.1770's weighting of frequencies, at 48 kHz.
_K_WEIGHTING = (
    (1.53512485958697, -2.69169618940638, 1.19839281085285, 1, -1.69065929318241, 0.73248077421585),
    (1, -2, 1, 1, -1.99004745483398, 0.99007225036621),
)


class Excerpt(NamedTuple):
    """Where a song's sound is: a whole file, or one track of a CUE sheet."""

    path: Path
    start: float = 0.0  # seconds
    end: float = 0.0  # 0 for the file's end


def clip(excerpt: Excerpt) -> bytes:
    """Make a song's clip as a stereo WAV file, which every browser plays whatever the song's own format."""
    with open_song(*excerpt) as source:
        stretch = source.read(typical_start(source), SECONDS)
    stereo = _stereo(stretch)
    if stereo.shape[1] <= stretch.rate:
        raise UnusableAudioError("damaged")
    samples = soxr.resample(stereo.T - stereo.mean(axis=1), stretch.rate, RATE, quality="MQ")
    power = np.square(sosfilt(_K_WEIGHTING, samples, axis=0)).mean(axis=0).sum()
    samples *= min(np.sqrt(10 ** ((LOUDNESS + 0.691) / 10) / (power + 1e-12)), 0.99 / (np.abs(samples).max() + 1e-6))
    samples[:_FADE_IN] *= np.linspace(0, 1, _FADE_IN)[:, None]
    samples[-_FADE_OUT:] *= np.linspace(1, 0, _FADE_OUT)[:, None]
    file = io.BytesIO()
    soundfile.write(file, samples, RATE, "PCM_16", format="WAV")
    return file.getvalue()


def typical_start(source: Source) -> float:
    """Choose, of moments spread over the song, the one whose spectrum is most like the others. Silence has no say."""
    spare = source.duration - SECONDS
    if spare < 1:
        return 0.0
    starts = np.linspace(0.1, 0.9, _PROBES) * spare
    probes = [_stereo(source.read(moment, _PROBE_SECONDS))[0] for moment in starts]
    levels = np.array([probe.std() if len(probe) >= FRAME else 0 for probe in probes])
    sounding = np.flatnonzero(levels > levels.max() / 100)
    if not len(sounding):
        return 0.0
    spectra = [spectrogram(probes[each][None] / levels.max(), FRAME, FRAME)[0].mean(axis=0) for each in sounding]
    bands = level(np.array(spectra) @ mel_filters(FRAME, 30))
    unlikeness = np.abs(bands[:, None] - bands).sum(axis=(1, 2))
    return float(starts[sounding[unlikeness.argmin()]])


def _stereo(stretch: Stretch) -> Floats:
    channels = np.array(stretch.channels or [np.zeros(0)], np.float32) / np.float32(stretch.full_scale)
    channels[~(np.abs(channels) < 1e6)] = 0  # a float file may hold anything, NaN too
    return channels if len(channels) == 2 else np.tile(channels.mean(axis=0), (2, 1))
