"""Everything that Segue remembers of a song's sound: one fixed-size record, the same at any volume."""

import numpy as np
from numpy.typing import NDArray

from segue.analysis import musicnn
from segue.analysis.decode import RATE, Audio
from segue.analysis.rhythm import (
    BAR_POSITIONS,
    MAX_SEGMENTS,
    RHYTHM_SIZE,
    SEGMENT_WIDTH,
    WINDOW_WIDTH,
    WINDOWS,
    bar_pattern,
    energy,
    find_tempo,
    novelty,
    onsets,
    rhythm_statistics,
    segments,
    windows,
)
from segue.analysis.spectrum import BANDS, Floats, Spectra, centred, mean, quantiles, wider
from segue.analysis.timbre import TIMBRE_SIZE, TONAL_SIZE, timbre_statistics, tonal_statistics

VERSION = 5
PARTS = 3

_DECIBELS = 8.686  # in a neper
_PATTERN_BANDS = 6
_SHORTEST_PART = 3 * RATE
_CLEAR_BEAT = 0.08  # noise reaches about half of this
_FEWEST_STROKES = 7  # a drone may ripple in time, but it has no onsets

FEATURES = np.dtype(
    [
        ("tempo", "<f4"),  # beats a minute; 0: no clear beat
        ("clarity", "<f4"),  # of the beat, from 0 to 1
        ("energy", "<f4"),  # 0 calm to 1 lively
        # Van Belle's four groups
        ("log_tempo", "<f4"),  # log2 of the likeliest tempo, clear or not
        ("rhythm", "<f2", (_PATTERN_BANDS, BAR_POSITIONS)),  # dB by band and place in the bar, less its mean
        ("equalisation", "<f2", (BANDS,)),  # dB by band, mean removed
        ("loudness", "<f2", (BANDS, 11)),  # dB against the song's level, by band and decile
        # West and Lamere's events
        ("segment_count", "<u4"),
        ("segments", "i1", (MAX_SEGMENTS, SEGMENT_WIDTH)),
        ("windows", "i1", (PARTS * WINDOWS, WINDOW_WIDTH)),  # for the rhythm tree
        ("statistics", "<f2", (PARTS, TIMBRE_SIZE + RHYTHM_SIZE + TONAL_SIZE)),  # for the projections
    ]
)
ACTIVATIONS = np.dtype([("activations", "<f2", (PARTS, musicnn.ACTIVATIONS))])
WITH_NETWORK = np.dtype(FEATURES.descr + ACTIVATIONS.descr)
Features = NDArray[np.void]  # of FEATURES or WITH_NETWORK


def analyse(audio: Audio, network: musicnn.Network | None = None) -> Features:
    """Compute the record of one song, as an array of shape ()."""
    parts = _parts(audio)
    spectra = Spectra.of(parts)
    rises = novelty(spectra.levels)
    tempo, clarity = find_tempo(rises)
    events = segments(spectra.paper, onsets(rises))
    decibels = _DECIBELS * spectra.levels.swapaxes(0, 1).reshape(BANDS, -1)

    record = np.zeros((), WITH_NETWORK if network else FEATURES)
    if network:
        record["activations"] = network.hear(parts)
    record["tempo"] = tempo if clarity > _CLEAR_BEAT and len(events) >= _FEWEST_STROKES else 0
    record["clarity"] = clarity
    record["energy"] = energy(spectra)
    record["log_tempo"] = np.log2(tempo)
    record["rhythm"] = _DECIBELS * bar_pattern(wider(BANDS, _PATTERN_BANDS) @ spectra.levels, tempo)
    record["equalisation"] = centred(mean(decibels))
    record["loudness"] = quantiles(decibels, [decile / 10 for decile in range(11)])
    record["segment_count"] = len(events)
    record["segments"][: len(events)] = events
    record["windows"] = windows(spectra)
    record["statistics"] = np.hstack(
        [timbre_statistics(parts, spectra), rhythm_statistics(spectra), tonal_statistics(spectra)]
    )
    return record


def _parts(audio: Audio) -> Floats:
    """Arrange the excerpts in three rows of equal length, at unit power.

    Very short ones are repeated to fill the rows.
    """
    samples = np.concatenate(audio.clips)
    if len(samples) < PARTS * _SHORTEST_PART:
        samples = np.resize(samples, PARTS * _SHORTEST_PART)
    samples /= np.sqrt(samples @ samples / len(samples)) + 1e-9
    return samples[: len(samples) // PARTS * PARTS].reshape(PARTS, -1)
