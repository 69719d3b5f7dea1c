"""Statistics of what a song's instruments, voices and production sound like, and of its harmony in any key."""

from functools import cache

import numpy as np

from segue.analysis.decode import RATE
from segue.analysis.spectrum import (
    BANDS,
    DETAIL_BINS,
    LONG_BANDS,
    LONG_FRAME,
    PAPER_BANDS,
    Floats,
    Spectra,
    cosines,
    deviation,
    halved,
    log,
    log_covariance,
    mean,
    quantiles,
    side_by_side,
    triangles,
    wider,
)

TIMBRE_SIZE = 998

_BASS_BINS = slice(2, 26)  # 20 to 270 Hz
_CREST_BLOCK = 1024  # samples


TONAL_SIZE = 66

_NOTES = np.arange(48, 108)  # MIDI: five octaves from 131 Hz


def timbre_statistics(parts: Floats, spectra: Spectra) -> Floats:
    return side_by_side(_envelope(spectra), _movement(spectra), _partials(spectra), _crests(parts))


def _envelope(spectra: Spectra) -> Floats:
    bands = np.concatenate([spectra.long_levels, spectra.long_bins[:, _BASS_BINS]], axis=1)
    irregularity = spectra.paper[:, PAPER_BANDS:]
    return side_by_side(
        mean(bands),
        log(deviation(bands), 0.05),
        mean(irregularity),
        log(deviation(irregularity)),
        log(mean(np.abs(np.diff(irregularity)))),
    )


def _movement(spectra: Spectra) -> Floats:
    """Measure how the parts of the spectrum move together: in level, in their changes, and with the irregularity."""
    cepstrum = cosines(BANDS, 20).T @ spectra.levels
    slow = halved(halved(cepstrum[:, :14]))
    roots = np.sqrt(wider(BANDS, 15) @ spectra.magnitudes)
    irregularity = cosines(PAPER_BANDS, 8).T @ spectra.paper[:, PAPER_BANDS:]
    return side_by_side(
        log_covariance(cepstrum),
        log_covariance(slow[..., 2:] - slow[..., :-2]),
        log_covariance(roots / mean(roots).clip(0.01)[..., None], 1e-4),
        log_covariance(np.concatenate([cepstrum[:, :6], 3 * irregularity], axis=1)),
    )


def _partials(spectra: Spectra) -> Floats:
    """Measure by octave how far the partials stand out, how long they last, and how much they glide."""
    detail, octaves = spectra.detail, _octaves()
    squares = np.square(detail)
    power: Floats = octaves @ squares + np.float32(1e-3)
    contrast = np.log(power)
    skew = mean(np.asarray(octaves @ (squares * detail), np.float32)) / mean(power) ** 1.5
    peaks = log(octaves @ spectra.peaks)
    lasting = [
        (octaves @ _echo(detail, detail, lag))[..., lag:] / np.sqrt(power[..., lag:] * power[..., :-lag])
        for lag in (1, 2, 4, 8)
    ]
    # Where a partial has moved up, the next frame matches this one better a bin higher than a bin lower.
    upward = octaves[:, 1:] @ _echo(detail[:, 1:], detail[:, :-1], 1)
    glide = (upward - octaves[:, 1:] @ _echo(detail[:, :-1], detail[:, 1:], 1))[..., 1:] / power[..., 1:]
    shape = cosines(LONG_BANDS, 4).T @ spectra.long_levels
    together = np.concatenate([4 * lasting[0][:, 1:], 2 * contrast[:, 1:, 1:], shape[..., 1:] / 2], axis=1)
    return side_by_side(
        *(summary for curves in (contrast, glide, *lasting) for summary in (mean(curves), log(deviation(curves)))),
        skew,
        quantiles(peaks, (0.1, 0.5, 0.9)),
        log(mean(np.abs(glide))),
        log_covariance(together),
    )


def _echo(later: Floats, earlier: Floats, lag: int) -> Floats:
    """Multiply each frame of `later` by the frame `lag` before it in `earlier`. The first `lag` frames mean nothing."""
    # One long row is multiplied three times as fast as many short ones.
    products = later.reshape(len(later), -1).copy()
    products[:, lag:] *= earlier.reshape(products.shape)[:, :-lag]
    return products.reshape(later.shape)


def _crests(parts: Floats) -> Floats:
    """Measure how far the waveform's peaks rise above its power, which tells how hard the recording was limited."""
    blocks = parts[:, : parts.shape[1] // _CREST_BLOCK * _CREST_BLOCK].reshape(len(parts), -1, _CREST_BLOCK)
    peak = log(np.maximum(blocks.max(axis=-1), -blocks.min(axis=-1)), 1e-3)
    power = log(np.sqrt(np.vecdot(blocks, blocks) / _CREST_BLOCK), 1e-3)
    top = peak.max(axis=-1, keepdims=True)
    return side_by_side(
        quantiles(peak - power, (0.1, 0.5, 0.9)),
        quantiles(peak - top, (0.1, 0.5, 0.75, 0.9)),
        quantiles(power - top, (0.1, 0.5, 0.9, 0.99)),
    )


@cache
def _octaves() -> Floats:
    hertz = np.arange(DETAIL_BINS) * RATE / LONG_FRAME
    return triangles(np.log(hertz + 1), np.log([40, 110, 220, 400, 700, 1200, 2000, 3300, 5500]))


def tonal_statistics(spectra: Spectra) -> Floats:
    """Measure what kinds of chord and scale are heard, and how fast they change."""
    chroma = _chroma_filters() @ spectra.peaks
    chroma -= chroma.mean(axis=1, keepdims=True)
    chroma /= np.sqrt(np.square(chroma).sum(axis=1, keepdims=True)) + 0.01
    # A change of key only turns the phases of the chroma's Fourier transform.
    circles = np.exp(-2j * np.pi / 12 * np.outer(np.arange(1, 7), np.arange(12))).astype(np.complex64) @ chroma
    sizes = np.abs(circles)
    return side_by_side(
        mean(sizes),
        deviation(sizes),
        mean(np.abs(halved(halved(circles)))),
        np.abs(mean(circles)),
        *(mean(circles[..., lag:] * circles[..., :-lag].conj()).real for lag in (1, 3, 6, 11, 22)),
        np.sort(mean(chroma)),
    )


@cache
def _chroma_filters() -> Floats:
    pitch = 69 + 12 * np.log2((np.arange(DETAIL_BINS) + 1e-3) * RATE / LONG_FRAME / 440)
    filters = (1 - np.abs(pitch - _NOTES[:, None]) / np.gradient(pitch).clip(0.7)).clip(0)
    return np.asarray(
        (filters / filters.sum(axis=1, keepdims=True)).reshape(-1, 12, DETAIL_BINS).sum(axis=0), np.float32
    )
