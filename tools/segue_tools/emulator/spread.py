"""A small model of how real profiles are spread, and drawing new ones from it.

Sounds lie in a few Gaussian regions. From a region's centre, a song is four steps away: its genre's, its artist's,
its album's and its own.
"""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from segue.layout import SOUND_BYTES, SOUND_LIMIT
from segue_tools.export.songs import Floats, Rows, Sounds

SHIPPED = Path(__file__).parent / "data" / "spread.npz"

_SCALING_ROUNDS = 2


@dataclass(frozen=True, eq=False)
class Spread:
    groups: NDArray[np.str_]  # of the 64 values
    genres: NDArray[np.str_]
    shares: Floats  # [region, genre]: of all artists
    strays: Floats  # scalar: the share of artists whose genre tag has nothing to do with their sound
    centres: Floats  # [region, value]
    genre_steps: Floats  # [genre, value]
    shapes: Floats  # [region, value, value]: the symmetric square root of the covariance
    levels: Floats  # [artist, album or song; value]: the share of a region's variance that each adds
    looseness: Floats  # scalar: the deviation of the log of an artist's width
    deviations: Floats  # [value], over the library
    lengths: Floats  # quantiles of a sound's distance from zero
    trait_lines: Floats  # [value and noise, tempo or energy]: the trait's rank from a song's sound
    traits: Floats  # [quantile, tempo or energy]

    @classmethod
    def load(cls, path: Path = SHIPPED) -> Self:
        with np.load(path) as saved:
            arrays = {name: saved[name] for name in saved.files}
        return cls(**{name: a.astype(np.float32) if a.dtype.kind == "f" else a for name, a in arrays.items()})

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays["shapes"] = self.shapes.astype(np.float16)
        with path.open("wb") as file:
            np.savez_compressed(file, **arrays)


@dataclass(frozen=True, eq=False)
class Draw:
    sound: Sounds
    genres: list[str]  # by artist
    tempo: Floats
    energy: Floats


def draw_songs(spread: Spread, artists: Rows, albums: Rows, random: np.random.Generator) -> Draw:
    """Draw a song for each of these artist and album numbers, which count from 0."""

    def steps(level: int, count: int) -> Floats:
        return np.asarray(random.standard_normal((count, SOUND_BYTES), np.float32) * np.sqrt(spread.levels[level]))

    count = int(artists.max()) + 1
    places = np.searchsorted(spread.shares.cumsum()[:-1], random.random(count))
    regions, genres = np.divmod(places, len(spread.genres))
    tags = np.where(random.random(count) < spread.strays, random.permutation(genres), genres)
    widths = random.lognormal(-(spread.looseness**2), spread.looseness, (count, 1)).astype(np.float32)
    points = steps(0, count)[artists] + widths[artists] * (steps(1, albums.max() + 1)[albums] + steps(2, len(artists)))
    for region, (centre, shape) in enumerate(zip(spread.centres, spread.shapes, strict=True)):
        inside = regions[artists] == region
        points[inside] = centre + points[inside] @ shape
    points += spread.genre_steps[genres[artists]]

    # Real profiles lie on a shell, not in a Gaussian's cloud. Moving there narrows the widest values: widen them.
    lengths = _by_rank(np.linalg.norm(points, axis=1), spread.lengths)
    for _ in range(_SCALING_ROUNDS):
        points *= (lengths / np.linalg.norm(points, axis=1))[:, None]
        if len(points) > SOUND_BYTES:
            points *= spread.deviations / (points.std(axis=0) + 1e-6)

    ranks = points @ spread.trait_lines[:-1] + random.normal(size=(len(points), 2)) * spread.trait_lines[-1]
    tempo, energy = map(_by_rank, ranks.T, spread.traits.T)
    return Draw(to_sound(points), spread.genres[tags].tolist(), tempo, energy)


def to_sound(points: NDArray[np.floating]) -> Sounds:
    return np.asarray(np.rint(points).clip(-SOUND_LIMIT, SOUND_LIMIT), np.int8)


def _by_rank(values: NDArray[np.floating], quantiles: Floats) -> Floats:
    """Return numbers in the order of `values`, distributed as `quantiles` are."""
    ranked = np.empty(len(values), np.float32)
    ranked[values.argsort()] = quantiles[((np.arange(len(values)) + 0.5) * len(quantiles) / len(values)).astype(int)]
    return ranked
