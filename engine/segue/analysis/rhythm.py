"""How a song moves in time: its events, its tempo and bar, statistics of its pulse, and how lively it is.

The events are West and Lamere's segmentation (their section 3.1). The statistics are chosen to say little about the
tempo.
"""

from functools import cache, lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from segue.analysis.spectrum import (
    BANDS,
    FRAME_RATE,
    PAPER_BANDS,
    Floats,
    Spectra,
    centred,
    deviation,
    halved,
    log,
    mean,
    quantiles,
    side_by_side,
    triangles,
    wider,
)

MAX_SEGMENTS = 80
SEGMENT_WIDTH = 4 * PAPER_BANDS  # means of the envelope and the irregularity, then their variances

_PEAK_REACH = 4  # frames: an onset is the highest point for 46 ms on either side
_MEAN_REACH = 16  # frames over which the threshold follows the music
_OVER_MEAN = 1.5  # times the local mean, which the flutter of steady noise seldom reaches
_LEAST_RISE = 0.1  # nepers a band on top of that, which is more than a held chord ripples


BAR_POSITIONS = 48  # twelve a beat, so both sixteenths and triplets fall on a position

_LAGS = 384  # frames: four of the slowest beats
_TEMPOS = np.geomspace(55, 210, 672)  # beats a minute, 0.2% apart
_USUAL_TEMPO = 118.0
_TEMPO_SPREAD = 1.0  # octaves
_OFF_BEAT_COST = 0.15  # strokes as strong between the beats as on them mean a tempo twice as fast
_STEADY = 1e-4  # variance of an onset curve that only ripples


RHYTHM_SIZE = 492
WINDOWS = 5  # in each part
WINDOW_WIDTH = 64

_WINDOW = 256  # frames: 3 s
_TRANSFORM = 1024  # frames: a whole part
_OWN_ECHO = 4  # long frames within which a match is one sound ringing on, not a repeat


# A least-squares fit to how often Emotify's listeners felt power or joy rather than calm or tenderness.
_FULLNESS, _SUSTAIN, _BUSTLE, _BASE = 0.224, -1.736, 0.3, 1.399
_STEEPNESS = 3.0  # spreads music of all kinds over most of the scale

_MIDDLE_BANDS = slice(8, 20)  # 0.8 to 3.6 kHz
_PARTIAL_BINS = 256  # up to 2.8 kHz
_FAST_RATES, _SLOW_RATES = slice(36, 150), slice(2, 18)  # 3 to 12.6 Hz, and 0.2 to 1.5 Hz


def novelty(levels: Floats) -> Floats:
    """Compute the onset detection function, by part and frame: how much the bands have risen since the frame before."""
    rises = np.diff(levels).clip(0).mean(axis=1)
    return np.asarray(np.hstack([np.zeros_like(rises[:, :1]), rises]))


def onsets(novelty: Floats) -> NDArray[np.bool_]:
    """Mark the frames, by part, at which the onset detection function peaks above its moving threshold."""
    peaks = novelty >= _around(novelty, _PEAK_REACH).max(axis=0)
    return np.asarray(peaks & (novelty > _OVER_MEAN * _around(novelty, _MEAN_REACH).mean(axis=0) + _LEAST_RISE))


def segments(coefficients: Floats, starts: NDArray[np.bool_]) -> NDArray[np.int8]:
    """Compute the coefficients' mean and variance from each onset to the next, for at most 80 events spread evenly.

    Means are stored in sixteenths of a neper, and variances as their roots in sixty-fourths.
    """
    starts = starts.copy()
    starts[:, 0] = True  # no event runs from one excerpt into the next
    curves = coefficients.swapaxes(0, 1).reshape(coefficients.shape[1], -1)
    edges = np.flatnonzero(starts)
    chosen = np.linspace(0, len(edges) - 1, min(len(edges), MAX_SEGMENTS)).round().astype(int)
    lengths = np.diff(edges, append=starts.size)[chosen]
    mean, square = (np.add.reduceat(each, edges, axis=1)[:, chosen] / lengths for each in (curves, np.square(curves)))
    deviation = np.sqrt(np.maximum(square - np.square(mean), 0))
    return np.vstack([16 * mean, 64 * deviation]).T.round().clip(-127, 127).astype(np.int8)


def _around(values: Floats, reach: int) -> Floats:
    """Make copies of `values` shifted by up to `reach` frames each way, stacked in front."""
    padded = np.concatenate([values[:, reach:0:-1], values, values[:, -2 : -reach - 2 : -1]], axis=1)
    return sliding_window_view(padded, values.shape[1], axis=1).swapaxes(0, 1)


def find_tempo(novelty: Floats) -> tuple[float, float]:
    """Find the likeliest beats a minute for the parts' onset curves, and how clear that beat is, from 0 to 1."""
    on_beat, off_beat = _combs() @ _autocorrelation(novelty).mean(axis=0)
    preference = np.exp(-0.5 * np.square(np.log2(_TEMPOS / _USUAL_TEMPO) / _TEMPO_SPREAD))
    best = np.argmax((on_beat - _OFF_BEAT_COST * off_beat) * preference)
    return float(_TEMPOS[best]), float(np.clip(on_beat[best], 0, 1))


def bar_pattern(levels: Floats, beats_a_minute: float) -> Floats:
    """Compute the mean level by band and position in a bar of four beats, less each band's mean.

    Each part's bars are averaged, and turned to match the first. The bar starts at the strongest attack.
    """
    bar = 4 * 60 * FRAME_RATE / beats_a_minute
    position = (np.arange(levels.shape[-1]) * BAR_POSITIONS / bar).astype(int) % BAR_POSITIONS
    members = np.eye(BAR_POSITIONS, dtype=np.float32)[position]
    bars = centred(levels) @ members / members.sum(axis=0).clip(1)
    turns = (np.arange(BAR_POSITIONS)[:, None] + np.arange(BAR_POSITIONS)) % BAR_POSITIONS
    turned = bars[..., turns]  # part, band, turn, position
    best = np.einsum("pbtx,bx->pt", turned, bars[0]).argmax(axis=1)
    pattern = centred(turned[np.arange(len(bars)), :, best].mean(axis=0))
    bass_first = np.linspace(2, 1, len(pattern))
    attack = bass_first @ (pattern[:, turns[1]] + pattern - 2 * pattern[:, turns[-1]])
    return pattern[:, turns[attack.argmax()]]


def _autocorrelation(curves: Floats) -> Floats:
    length = curves.shape[-1]
    size = 256 * -(-(length + _LAGS) // 256)  # long enough not to wrap round, and quick to transform
    sums = np.fft.irfft(np.square(np.abs(np.fft.rfft(centred(curves), size))), size)[..., :_LAGS]
    overlap = np.maximum(1 - np.arange(_LAGS) / length, 0.5)
    return np.asarray(sums / (sums[..., :1] + _STEADY * length) / overlap, np.float32)


@cache
def _combs() -> Floats:
    """Build weights, by tempo and lag, that average the autocorrelation on the next four beats and between them."""
    combs = np.zeros((2, len(_TEMPOS), _LAGS), np.float32)
    for half_beats in range(1, 9):
        lags = half_beats * 30 * FRAME_RATE / _TEMPOS[:, None]
        near = lags.astype(int) + np.arange(-1, 3)
        # Teeth two frames wide catch the same share of a sharp peak wherever it falls between frames.
        np.put_along_axis(combs[half_beats % 2], near, (2 - np.abs(near - lags)) / 16, axis=1)
    return combs


def rhythm_statistics(spectra: Spectra) -> Floats:
    levels = wider(BANDS, 10) @ spectra.levels
    return side_by_side(_steps(levels), _pulses(spectra, levels), _repeats(spectra))


def windows(spectra: Spectra) -> NDArray[np.int8]:
    """Compute what the rhythm tree classifies: how strongly and purely 4 bands pulse at 8 rates, in each 3 s."""
    levels = wider(BANDS, 4) @ spectra.levels
    starts = np.linspace(0, levels.shape[-1] - _WINDOW, WINDOWS).astype(int)
    strength, purity = _pulsing(np.stack([levels[..., at : at + _WINDOW] for at in starts], axis=1), _WINDOW, 8, 0.4)
    vectors = np.concatenate([24 * strength, 96 * purity], axis=-1).reshape(-1, WINDOW_WIDTH)
    return vectors.round().clip(-127, 127).astype(np.int8)


def modulation(curves: Floats, size: int = _TRANSFORM) -> Floats:
    """Measure how strongly each curve swings at each rate, in steps of FRAME_RATE / size."""
    return np.abs(np.fft.rfft(centred(curves), size, norm="ortho"))


def _steps(levels: Floats) -> Floats:
    """Measure each band's changes of level over 12 to 370 ms: how large, how sudden, and if rises outrun falls."""
    summaries = []
    for scale in range(6):
        gap = 2 if scale else 1
        steps = levels[..., gap:] - levels[..., :-gap]
        squares = np.square(steps)
        spread, size = np.sqrt(mean(squares)) + 1e-3, mean(np.abs(steps)) + 1e-3
        skew = np.arcsinh(mean(squares * steps) / spread**3)
        summaries += [np.log(size), np.log(spread / size), skew, mean(np.sign(steps))]
        levels = halved(levels) if scale else levels
    return side_by_side(*summaries)


def _pulses(spectra: Spectra, levels: Floats) -> Floats:
    roots = np.sqrt(wider(BANDS, 6) @ spectra.magnitudes)
    strength, _ = _pulsing(roots / mean(roots).clip(0.01)[..., None], _TRANSFORM, 14, 0.2)
    _, purity = _pulsing(levels, _TRANSFORM, 14, 0.2)
    return side_by_side(strength, purity)


def _pulsing(curves: Floats, size: int, rates: int, slowest: float) -> tuple[Floats, Floats]:
    """Measure at each rate the log size of the curves' modulation, and how much of it lies in narrow peaks."""
    spectrum = modulation(curves, size)
    filters = _rate_filters(size, rates, slowest)
    strength = log(spectrum @ filters, 1e-3)
    return strength, log(np.square(spectrum) @ filters, 1e-6) - 2 * strength


def _repeats(spectra: Spectra) -> Floats:
    """Measure how exactly each moment comes again. Loops and samples do; players do not."""
    summaries = []
    levels = spectra.long_levels
    for curves in (spectra.detail[:, 4:64], spectra.detail[:, 64:256], levels, np.diff(levels)):
        changes = centred(curves)
        changes /= np.sqrt(np.square(changes).sum(axis=1, keepdims=True)) + 1e-3
        likeness = changes.mT @ changes.copy()  # numpy mirrors a symmetric product slowly
        likeness *= _far_apart(likeness.shape[-1])
        runs = (likeness[:, 2:, 2:] + likeness[:, 1:-1, 1:-1] + likeness[:, :-2, :-2]) / 3
        summaries += [quantiles(each.max(axis=1), (0.1, 0.5, 0.9)) for each in (likeness, runs)]
        summaries.append(log(deviation(likeness.reshape(len(likeness), -1)), 1e-3))
    return side_by_side(*summaries)


@lru_cache(maxsize=4)
def _far_apart(frames: int) -> Floats:
    return np.asarray(np.abs(np.arange(frames)[:, None] - np.arange(frames)) > _OWN_ECHO, np.float32)


@cache
def _rate_filters(size: int, rates: int, slowest: float) -> Floats:
    hertz = np.fft.rfftfreq(size, 1 / FRAME_RATE)
    return triangles(np.log(hertz + 1e-6), np.linspace(np.log(slowest), np.log(FRAME_RATE / 2), rates + 2)).T


def energy(spectra: Spectra) -> float:
    """Rate a song from 0, calm, to 1, lively.

    A lively one has a full middle register, notes that soon give way, and more fast change than slow.
    """
    fullness = spectra.levels[:, _MIDDLE_BANDS].mean()
    partials = spectra.detail[:, :_PARTIAL_BINS]
    sustain = np.vecdot(partials[..., 2:], partials[..., :-2]).sum() / (np.vecdot(partials, partials).sum() + 1e-6)
    rates = modulation(wider(BANDS, 6) @ spectra.levels).mean(axis=(0, 1)) + 1e-3
    bustle = np.log(rates[_FAST_RATES].mean() / rates[_SLOW_RATES].mean())
    score = _FULLNESS * fullness + _SUSTAIN * sustain + _BUSTLE * bustle + _BASE
    return float(1 / (1 + np.exp(-_STEEPNESS * score)))
