"""Fitting the projections and the landmarks, which need no labels."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from segue.analysis.features import Features
from segue.analysis.linear import Doubles, Linear
from segue.analysis.musicnn import Network
from segue.analysis.space import (
    STEPS,
    TAGS,
    WHOLE,
    Landmarks,
    Projection,
    Space,
    by_group,
    direction_and_tags,
    in_steps,
    inputs,
    over_parts,
    standardised,
)
from segue.analysis.spectrum import Floats

DRIFT = Path(__file__).parent / "data" / "codecs.npy"  # how poor encodings move the statistics

_SIZES = {WHOLE: 128, TAGS: 24, "timbre": 37, "rhythm": 24, "tonal": 3, "tempo": 2, "equalisation": 2, "loudness": 2}
_PLACE_AXES = 16
_TEMPO_LENGTHS = (0.8, 0.6)  # of unit length together, as the other groups are
_CODEC_WEIGHT = 20.0  # a copy should lie much nearer than another excerpt does
_FLATTENING, _TAG_FLATTENING = 0.25, 0.1  # axes are scaled by their variance to the power of minus this
_TINY, _TINY_FLATTENING = (30, 100), -0.25  # up to so many songs the narrow axes are noise; it wears off by the second
_LEAST_SCALE = 0.01  # of a statistic; keeps the noise small in one that hardly varies in this library
_CROWD = 10  # the neighbours that measure how crowded a landmark is


@dataclass(frozen=True)
class _Recipe:
    ridge: float  # added to the variance of each standardised statistic within a song
    flattening: Mapping[str, float]  # where it differs: more tells artists apart, and less, styles
    reach: float  # landmarks that count in full, as a multiple of the root of their number
    horizon: int  # landmarks that count at all, as a multiple of those


_PLAIN = _Recipe(ridge=0.8, flattening={WHOLE: 0.12}, reach=0.2, horizon=3)
_WITH_NETWORK = _Recipe(ridge=2.0, flattening={WHOLE: 0, "timbre": 0.4}, reach=0.15, horizon=8)


def fit_space(features: Features, network: Network | None) -> Space:
    recipe, parts, drifts = _WITH_NETWORK if network else _PLAIN, inputs(features, network), by_group(np.load(DRIFT))
    projections = {
        name: _tag_projection(each) if name == TAGS else _projection(name, each, drifts.get(name), recipe)
        for name, each in parts.items()
    }
    directions, tags = direction_and_tags({name: projections[name](parts[name]) for name in parts})
    return Space(projections, _landmarks(directions, tags, recipe), network)


def principal_axes(points: NDArray[np.floating], count: int) -> tuple[Doubles, Doubles]:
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


def _projection(name: str, parts: Floats, codec_drift: Floats | None, recipe: _Recipe) -> Projection:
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
    within[np.diag_indices_from(within)] += recipe.ridge
    if codec_drift is not None:
        moves = np.pad(codec_drift, ((0, 0), (0, len(scale) - codec_drift.shape[1]))) / scale  # none of activations
        within += _CODEC_WEIGHT * moves.T @ moves
    root = linalg.cholesky(within, lower=True)
    whitened = linalg.solve_triangular(root, (songs - middle).T, lower=True).T
    flattening = np.interp(len(songs), _TINY, [_TINY_FLATTENING, recipe.flattening.get(name, _FLATTENING)])
    matrix = linalg.solve_triangular(root.T, _flattened_axes(whitened, _SIZES[name], flattening))
    return Projection(centre, scale, Linear.of(matrix, -Linear.of(matrix)(middle[None])[0]))


def _tag_projection(parts: Floats) -> Projection:
    """Find the widest axes of the network's tags. They are on one scale already, and a rare tag should stay small."""
    centre, scale = parts.mean(axis=(0, 1)), np.ones(parts.shape[2], np.float32)
    return Projection(centre, scale, Linear.of(_flattened_axes(parts[:, 0] - centre, _SIZES[TAGS], _TAG_FLATTENING)))


def _flattened_axes(points: NDArray[np.floating], count: int, flattening: float) -> Doubles:
    """Scale the principal axes so that the points' variances along them are flatter, and sum to 1.

    Where there are too few points to give every axis, the rest are random and across the others. They leave these
    points where they are, and tell apart the songs that are added later.
    """
    axes, variances = principal_axes(points, count)
    real = variances > 0
    lengths = np.where(real, variances, variances[real].min() if real.any() else 1) ** -flattening
    if not real.all():
        spare = np.random.default_rng(0).standard_normal((len(axes), count))[:, ~real] / np.sqrt(len(axes))
        axes[:, ~real] = spare - axes @ (axes.T @ spare)
    return np.asarray(axes * lengths / np.sqrt(variances @ np.square(lengths) or 1))


def _landmarks(directions: Doubles, tags: Doubles, recipe: _Recipe) -> Landmarks:
    """Make each song a landmark. It carries its direction and tags, or else its neighbours' mean direction."""
    steps = in_steps(directions)
    likeness = np.sort(steps.astype(np.float32) @ steps.T.astype(np.float32))
    # A squared distance less half the landmark's own to its neighbours, as the kernel ranks, in terms of likeness.
    crowding = np.rint(likeness[:, -_CROWD - 1 : max(len(steps) - 1, 1)].mean(axis=1) / 2)
    reach = max(round(recipe.reach * len(directions) ** 0.5), 1)
    horizon = reach * (recipe if len(steps) > _TINY[0] else _PLAIN).horizon
    if tags.size:
        places = np.hstack([directions, tags])
    else:
        pull = Landmarks(steps, crowding, steps, reach, horizon).pull(directions)
        places = pull @ directions.astype(np.float32) / pull.sum(axis=1, keepdims=True)
    places -= places.mean(axis=0)
    places = places @ principal_axes(places, _PLACE_AXES)[0]
    whole = np.rint(127 * places / max(np.abs(places).max(), 1 / STEPS)).astype(np.int8)
    return Landmarks(steps, crowding, whole, reach, horizon)
