"""Fitting the projections and the landmarks, which need no labels."""

import numpy as np
from scipy import linalg

from segue.analysis.features import Features
from segue.analysis.linear import Doubles, Linear, unit
from segue.analysis.space import (
    STEPS,
    WHOLE,
    Landmarks,
    Projection,
    Space,
    by_group,
    in_steps,
    inputs,
    over_parts,
    standardised,
)
from segue.analysis.spectrum import Floats

_SIZES = {WHOLE: 128, "timbre": 37, "rhythm": 24, "tonal": 3, "tempo": 2, "equalisation": 2, "loudness": 2}
_PLACE_AXES = 16
_TEMPO_LENGTHS = (0.8, 0.6)  # of unit length together, as the other groups are
_RIDGE = 0.8  # added to the variance of each standardised statistic within a song
_CODEC_WEIGHT = 20.0  # a copy should lie much nearer than another excerpt does
_FLATTENING = 0.25  # each axis is scaled by its variance to the power of minus this, which tells artists apart
_WHOLE_FLATTENING = 0.12  # less, since styles differ along the widest axes
_LEAST_SCALE = 0.01  # of a statistic; keeps the noise small in one that hardly varies in this library
_CROWD = 10  # the neighbours that measure how crowded a landmark is
_REACH = 0.2  # landmarks that count in full, as a multiple of the root of their number


def fit_space(features: Features, codec_drift: Floats | None) -> Space:
    parts, drifts = inputs(features), {} if codec_drift is None else by_group(codec_drift)
    projections = {name: _projection(name, parts[name], drifts.get(name)) for name in parts}
    return Space(projections, _landmarks(unit(projections[WHOLE](parts[WHOLE]))))


def principal_axes(points: Doubles, count: int) -> tuple[Doubles, Doubles]:
    """Find the `count` axes along which centred points vary most, as columns, and those variances.

    Spare axes are zero.
    """
    by_song = len(points) < points.shape[1]  # the smaller of the two products has the same eigenvalues
    product = (points @ points.T if by_song else points.T @ points) / len(points)
    values, vectors = linalg.eigh(product, subset_by_index=(max(len(product) - count, 0), len(product) - 1))
    real = np.flatnonzero(values > max(1e-5 * values[-1], 1e-9))[::-1]
    axes, variances = np.zeros((points.shape[1], count)), np.zeros(count)
    variances[: len(real)] = values[real]
    axes[:, : len(real)] = (
        points.T @ vectors[:, real] / np.sqrt(len(points) * values[real]) if by_song else vectors[:, real]
    )
    return axes, variances


def _projection(name: str, parts: Floats, codec_drift: Floats | None) -> Projection:
    """Find the directions in which songs differ most from each other, against how much a song differs from itself.

    A song differs from one excerpt to the next, and from one codec to another.
    """
    centre, scale = parts.mean(axis=(0, 1)), parts.std(axis=(0, 1)) + np.float32(_LEAST_SCALE)
    songs = standardised(over_parts(parts), centre, scale)
    middle = songs.mean(axis=0)
    if name == "tempo":  # log tempo and clarity mean something as they are
        return Projection(centre, scale, Linear.of(np.diag(_TEMPO_LENGTHS), -middle * _TEMPO_LENGTHS))
    drift = standardised(parts, centre, scale)
    drift = (drift - drift.mean(axis=1, keepdims=True)).reshape(-1, len(centre))
    within = drift.T @ drift / max(len(drift) - len(songs), 1)
    within[np.diag_indices_from(within)] += _RIDGE
    if codec_drift is not None:
        within += _CODEC_WEIGHT * (codec_drift / scale).T @ (codec_drift / scale)
    root = linalg.cholesky(within, lower=True)
    axes, variances = principal_axes(linalg.solve_triangular(root, (songs - middle).T, lower=True).T, _SIZES[name])
    lengths = (variances + 1e-9) ** -(_WHOLE_FLATTENING if name == WHOLE else _FLATTENING)
    matrix = linalg.solve_triangular(root.T, axes * lengths / np.sqrt(variances @ np.square(lengths) + 1e-9))
    return Projection(centre, scale, Linear.of(matrix, -Linear.of(matrix)(middle[None])[0]))


def _landmarks(directions: Doubles) -> Landmarks:
    steps = in_steps(directions)
    likeness = np.sort(steps.astype(np.float32) @ steps.T.astype(np.float32))
    # A squared distance less half the landmark's own to its neighbours, as the kernel ranks, in terms of likeness.
    crowding = np.rint(likeness[:, -_CROWD - 1 : max(len(steps) - 1, 1)].mean(axis=1) / 2)
    reach = max(round(_REACH * len(directions) ** 0.5), 1)
    pull = Landmarks(steps, crowding, steps, reach).pull(directions)
    places = pull @ directions.astype(np.float32) / pull.sum(axis=1, keepdims=True)
    places -= places.mean(axis=0)
    places = places @ principal_axes(places, _PLACE_AXES)[0]
    return Landmarks(
        steps, crowding, np.rint(127 * places / max(np.abs(places).max(), 1 / STEPS)).astype(np.int8), reach
    )
