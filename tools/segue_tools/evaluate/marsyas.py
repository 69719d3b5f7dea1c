"""Thirty features of a song after Tzanetakis and Cook (2002): the baseline that West and Lamere take from Marsyas."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, signal

from segue.analysis.decode import RATE, Audio
from segue.analysis.spectrum import FRAME, Floats, cosines, level, mel_filters, spectrogram

VERSION = 1
SIZE = 30

_ROLLOFF = 0.85
_PEAKS = 3  # of each window's autocorrelation go into a histogram

_ENVELOPE_HOP = 64
_ENVELOPE_RATE = RATE / _ENVELOPE_HOP
_BEAT_WINDOW = 1024  # envelope samples: 3 s
_SLOWEST, _FASTEST = 40, 200  # beats a minute

_PITCH_FRAME = 1024
_LOWEST_HZ, _HIGHEST_HZ = 65, 2000


def marsyas_features(audio: Audio) -> Floats:
    """Compute 19 values of timbral texture, 6 of rhythm and 5 of pitch."""
    samples = np.concatenate(audio.clips)
    return np.concatenate([_texture(samples), _rhythm(samples), _pitch(samples)], dtype=np.float32)


def _texture(samples: Floats) -> Floats:
    """Compute the values of timbral texture.

    They are the means, then variances, of centroid, rolloff, flux, zero crossings and five MFCCs; then the low-energy
    share.
    """
    spectrum = spectrogram(samples[None], FRAME, FRAME)[0]
    frames = samples[: len(spectrum) * FRAME].reshape(-1, FRAME)
    shares = spectrum / (spectrum.sum(axis=1, keepdims=True) + 1e-9)
    unit = spectrum / (np.linalg.norm(spectrum, axis=1, keepdims=True) + 1e-9)
    loudness = np.sqrt(np.square(frames).mean(axis=1))
    by_frame = np.column_stack(
        [
            shares @ np.arange(spectrum.shape[1]),
            (shares.cumsum(axis=1) < _ROLLOFF).sum(axis=1),
            np.square(np.diff(unit, axis=0, prepend=unit[:1])).sum(axis=1),
            np.diff(np.signbit(frames), axis=1).sum(axis=1),
            level(spectrum @ mel_filters(FRAME, 30) / (loudness.mean() + 1e-9)) @ cosines(30, 6)[:, 1:],
        ]
    )
    return np.hstack([by_frame.mean(axis=0), by_frame.var(axis=0), np.mean(loudness < loudness.mean())])


def _rhythm(samples: Floats) -> Floats:
    """Compute the values of rhythm.

    They are the tempo and share of the beat histogram's two highest peaks, the second over the first, and the
    histogram's sum.
    """
    envelope = np.zeros(len(samples) // _ENVELOPE_HOP)
    low = samples[: len(envelope) * _ENVELOPE_HOP]
    for _ in range(5):  # a Haar wavelet's octaves, from the top, and then what is left
        low, high = low[::2] + low[1::2], low[::2] - low[1::2]
        envelope += np.abs(high).reshape(len(envelope), -1).mean(axis=1)
        low = low / np.float32(np.sqrt(2))
    envelope += np.abs(low).reshape(len(envelope), -1).mean(axis=1)
    envelope = signal.lfilter([0.1], [1, -0.9], envelope - envelope.mean())
    windows = sliding_window_view(envelope, _BEAT_WINDOW)[:: _BEAT_WINDOW // 2]
    correlation = _autocorrelation(windows - windows.mean(axis=1, keepdims=True), power=2)
    lags, heights = _peaks(correlation, 60 * _ENVELOPE_RATE / _FASTEST, 60 * _ENVELOPE_RATE / _SLOWEST)
    histogram = np.bincount(np.rint(60 * _ENVELOPE_RATE / lags).astype(int), heights, _FASTEST + 2) / len(windows)
    first = int(histogram.argmax())
    second = int(np.where(np.abs(np.arange(len(histogram)) - first) > 4, histogram, 0).argmax())
    shares = histogram[[first, second]] / (histogram.sum() + 1e-9)
    return np.array([first, shares[0], second, shares[1], shares[1] / (shares[0] + 1e-9), histogram.sum()], np.float32)


def _pitch(samples: Floats) -> Floats:
    """Compute the values of pitch.

    They are the commonest note; the commonest pitch class's share and place on the circle of fifths; the fifths from it
    to the next commonest; and the pitch histogram's sum.

    Pitches are found after Tolonen and Karjalainen (2000).
    """
    low_pass, high_pass = (signal.butter(2, 1000, kind, fs=RATE, output="sos") for kind in ("low", "high"))
    frames = sliding_window_view(samples, _PITCH_FRAME)[:: 2 * _PITCH_FRAME]
    channels = [signal.sosfilt(low_pass, frames), signal.sosfilt(low_pass, signal.sosfilt(high_pass, frames).clip(0))]
    low, high = (_autocorrelation(each - each.mean(axis=1, keepdims=True), power=0.67) for each in channels)
    summary = (low + high).clip(0)
    for multiple in (2, 3):  # a period also repeats at its multiples
        summary = (summary - summary[:, np.rint(np.arange(_PITCH_FRAME) / multiple).astype(int)]).clip(0)
    lags, heights = _peaks(summary, RATE / _HIGHEST_HZ, RATE / _LOWEST_HZ)
    notes = np.bincount(np.rint(69 + 12 * np.log2(RATE / lags / 440)).astype(int), heights, 128) / len(frames)
    fifths = np.bincount(7 * np.arange(128) % 12, notes)
    first, second = np.argsort(-fifths)[:2]
    interval = min((first - second) % 12, (second - first) % 12)
    return np.array([notes.argmax(), fifths[first] / (fifths.sum() + 1e-9), first, interval, notes.sum()], np.float32)


def _autocorrelation(windows: Floats, *, power: float) -> Floats:
    size = windows.shape[1]
    sums = fft.irfft(np.abs(fft.rfft(windows.astype(np.float32), 2 * size)) ** power)[:, :size]
    return np.asarray(sums / (sums[:, :1] + 1e-12))


def _peaks(curves: Floats, shortest: float, longest: float) -> tuple[Floats, Floats]:
    """Find the lags and heights of each curve's highest peaks between two lags, in one list."""
    lags = np.arange(int(np.ceil(shortest)), int(longest))
    inside = curves[:, lags]
    heights = np.where((inside > curves[:, lags - 1]) & (inside >= curves[:, lags + 1]), inside, 0).clip(0)
    best = np.argpartition(-heights, _PEAKS, axis=1)[:, :_PEAKS]
    return lags[best].ravel().astype(np.float32), np.take_along_axis(heights, best, axis=1).ravel()
