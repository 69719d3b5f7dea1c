"""The spectrograms that all features share, and ways to sum their curves up over time.

Arrays run by part of the song, then band, then time.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from segue.analysis.decode import RATE

Floats = NDArray[np.float32]

FRAME = 512  # 23 ms
HOP = FRAME // 2
FRAME_RATE = RATE / HOP
BANDS = 30
PAPER_BANDS = 16

LONG_FRAME = 2048  # 93 ms: tells semitones apart from 180 Hz up
LONG_HOP = 2048
LONG_BANDS = 48
DETAIL_BINS = 512  # up to 5.5 kHz; codecs keep little detail above that

_FLOOR = np.float32(1e-3)  # 60 dB below the song's level; what lies under it is mostly the codec's doing
_BLOCK = 1 << 16  # samples transformed at once, so that they stay in the processor's cache


@dataclass(frozen=True)
class Spectra:
    magnitudes: Floats  # BANDS mel bands of the 23 ms frames
    levels: Floats  # the same, in nepers (8.7 dB each)
    paper: Floats  # West and Lamere's log mel coefficients for the same frames, then their irregularities
    long_levels: Floats  # LONG_BANDS mel bands of the 93 ms frames, in nepers
    long_bins: Floats  # the first DETAIL_BINS bins of those frames, in nepers
    detail: Floats  # the same, less their smooth envelope: the partials
    peaks: Floats  # what of the detail stands 4 dB or more above that envelope

    @classmethod
    def of(cls, parts: Floats) -> Self:
        short = _by_frame(parts, FRAME, HOP, _short_frames)
        magnitudes, levels = short[:, :BANDS], level(short)
        levels[:, -PAPER_BANDS:] -= levels[:, BANDS:-PAPER_BANDS]
        long = level(_by_frame(parts, LONG_FRAME, LONG_HOP, _long_frames))
        bins = long[:, LONG_BANDS:]
        narrow, widen = _smoothing()
        detail = bins - widen @ (narrow @ bins)
        peaks = (detail - 0.5).clip(0)
        return cls(magnitudes, levels[:, :BANDS], levels[:, BANDS:], long[:, :LONG_BANDS], bins, detail, peaks)


def spectrogram(parts: Floats, frame: int, hop: int) -> Floats:
    """Compute magnitudes by part, frame and bin.

    White noise of unit power is near 1 in every bin, at any frame size.
    """
    return _magnitudes(sliding_window_view(parts, frame, axis=-1)[:, ::hop])


def _by_frame(parts: Floats, frame: int, hop: int, reduce: Callable[[Floats], Floats]) -> Floats:
    """Return what `reduce` makes of the spectrogram, which it is given a block of frames at a time."""
    frames, step = sliding_window_view(parts, frame, axis=-1)[:, ::hop], _BLOCK // frame
    blocks = [reduce(_magnitudes(part[at : at + step])) for part in frames for at in range(0, len(part), step)]
    return np.ascontiguousarray(np.concatenate(blocks).reshape(*frames.shape[:2], -1).mT)


def _magnitudes(frames: Floats) -> Floats:
    # Without a `norm`, numpy transforms float32 in double precision and takes three times as long.
    return np.abs(np.fft.rfft(frames * _window(frames.shape[-1]), norm="ortho"))


def _short_frames(spectrum: Floats) -> Floats:
    """Reduce each frame to the BANDS mel bands, West and Lamere's 16, and how far each of those is from white noise.

    White noise with a band's value would hold that value in every bin. The irregularity is the mel-weighted sum of
    the bins' distances from it. Its log ratio to the band's value is about -0.9 for noise, and above 0 for a tone.
    """
    envelope = spectrum @ mel_filters(FRAME, PAPER_BANDS)
    upper = np.empty_like(envelope)
    for first in (0, 1):
        filters, spans = _every_other_band(first)
        noise = envelope[:, first::2].copy() @ spans
        upper[:, first::2] = np.maximum(spectrum, noise, out=noise) @ filters
    # A band's bins lie as far below their mean, all told, as above it.
    return np.hstack([spectrum @ mel_filters(FRAME, BANDS), envelope, 2 * np.abs(upper - envelope)])


def _long_frames(spectrum: Floats) -> Floats:
    return np.hstack([spectrum @ mel_filters(LONG_FRAME, LONG_BANDS), spectrum[:, :DETAIL_BINS]])


def level(magnitudes: Floats) -> Floats:
    """Express magnitudes in nepers above a soft floor."""
    return np.asarray(np.log(magnitudes + _FLOOR))


@cache
def mel_filters(frame: int, bands: int) -> Floats:
    """Build mel filters, by bin and band, from 30 Hz to 10 kHz."""
    mels = np.linspace(np.log1p(30 / 700), np.log1p(10_000 / 700), bands + 2)
    return triangles(np.fft.rfftfreq(frame, 1 / RATE), 700 * np.expm1(mels)).T.copy()


@cache
def wider(bands: int, count: int) -> Floats:
    """Build a matrix that averages `bands` bands into `count` wider ones."""
    return triangles(np.arange(bands) + 0.5, (np.arange(count + 2) - 0.5) * bands / count)


def triangles(positions: NDArray[np.floating], edges: NDArray[np.floating]) -> Floats:
    """Build a matrix that averages values at `positions` into overlapping bands, one for each inner edge."""
    low, middle, high = edges[:-2, None], edges[1:-1, None], edges[2:, None]
    filters = np.minimum((positions - low) / (middle - low), (high - positions) / (high - middle)).clip(0)
    return np.asarray(filters / filters.sum(axis=1, keepdims=True), np.float32)


@cache
def cosines(size: int, count: int) -> Floats:
    """Build the first `count` columns of the orthogonal cosine transform."""
    basis = np.cos(np.pi / size * np.outer(np.arange(count), np.arange(size) + 0.5))
    return np.asarray(basis / np.linalg.norm(basis, axis=1, keepdims=True), np.float32).T


@cache
def _every_other_band(first: int) -> tuple[Floats, Floats]:
    """Build filters that share no bin, and a matrix that spreads each band's value over its own bins."""
    filters = mel_filters(FRAME, PAPER_BANDS)[:, first::2].copy()
    return filters, np.sign(filters.T).copy()


@cache
def _smoothing() -> tuple[Floats, Floats]:
    """Build two matrices whose product blurs a spectrum, by 50 Hz in the bass and 200 Hz at the top."""
    narrow = triangles(np.log(np.arange(DETAIL_BINS) + 200.0), np.linspace(np.log(195), np.log(DETAIL_BINS + 217), 56))
    return narrow, (narrow / narrow.sum(axis=0)).T


@cache
def _window(frame: int) -> Floats:
    window = np.hanning(frame + 1)[:-1]
    return np.asarray(window / np.sqrt(np.mean(window**2)), np.float32)


def side_by_side(*summaries: Floats) -> Floats:
    """Make one row of statistics for each part of the song."""
    return np.hstack([summary.reshape(len(summary), -1) for summary in summaries])


def mean(curves: Floats) -> Floats:
    # BLAS adds short rows several times faster than `ndarray.mean` does.
    return curves @ np.full(curves.shape[-1], 1 / curves.shape[-1], np.float32)


def centred(curves: Floats) -> Floats:
    return curves - mean(curves)[..., None]


def deviation(curves: Floats) -> Floats:
    return np.sqrt(mean(np.square(centred(curves))))


def log(values: Floats, floor: float = 0.01) -> Floats:
    return np.asarray(np.log(values + np.float32(floor)))


def quantiles(curves: Floats, shares: Sequence[float]) -> Floats:
    return np.sort(curves)[..., [round(share * (curves.shape[-1] - 1)) for share in shares]]


def halved(curves: Floats) -> Floats:
    """Return the same curves at half the frame rate."""
    return (curves[..., :-1:2] + curves[..., 1::2]) / 2


def log_covariance(curves: Floats, floor: float = 1e-3) -> Floats:
    """Compute the upper triangle of the matrix logarithm of the curves' covariance.

    In that form, plain distances make sense.
    """
    changes = centred(curves)
    values, vectors = np.linalg.eigh(changes @ changes.mT / curves.shape[-1])
    logarithm = vectors * log(values.clip(0), floor)[:, None] @ vectors.mT
    return np.asarray(logarithm[:, np.tri(curves.shape[1], dtype=bool)])
