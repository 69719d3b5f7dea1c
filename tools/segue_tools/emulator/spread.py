"""How simulated sounds are spread, and drawing them.

Sounds lie in a few Gaussian regions. From a region's centre, a song is four steps away: its genre's, its artist's,
its album's and its own. The regions are random, and no recording goes into them. `bench.spread` compares the
library that these constants make with a real one.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from segue.layout import SOUND_BYTES, SOUND_LIMIT

Doubles = NDArray[np.float64]
Rows = NDArray[np.intp]
Sounds = NDArray[np.int8]

GENRES = ("Classical", "Electronic", "Pop", "Rock", "Soundtrack")
GROUPS = (  # the widest value first, as in a real profile
    *["style"] * 4,
    *["timbre", "timbre", "style"] * 10,
    *["timbre"] * 18,
    *["rhythm"] * 4,
    *["tonal", "loudness", "equalisation", "tempo"] * 2,
)
DEVIATIONS = np.interp(np.arange(SOUND_BYTES), [0, 3, 7, 15, 52, 63], [21, 13, 10, 8, 7, 4])  # over a library

_REGIONS = 14
_GENRE_SHARES = (0.15, 0.15, 0.15, 0.15, 0.4)  # of the artists
_GENRE_PURITY = 0.3  # Dirichlet's concentration: most regions have one or two genres
_STRAYS = 0.15  # the share of artists whose genre tag has nothing to do with their sound
_BY_REGION = np.interp(np.arange(SOUND_BYTES), [0, 4, 14, 24], [0.75, 0.65, 0.2, 0.14])  # of each value's variance
_BY_GENRE = 0.04
_BY_ARTIST, _BY_ALBUM, _BY_SONG = 0.18, 0.11, 0.71  # of what region and genre leave
_WIDTHS = np.interp(np.arange(SOUND_BYTES), [0, 8, 32, 63], [2.3, 1.45, 0.8, 0.2])  # of a region, along its own axes
_LOOSENESS = 0.13  # the deviation of the log of an artist's width
_LENGTH, _LENGTH_DEVIATION = 68.0, 1.7  # a sound's distance from zero
_SCALING_ROUNDS = 2
# Tempo and energy at these ranks in a library. A sixth of the songs have no clear beat.
_TEMPOS = (0, 0.17, 0.171, 0.25, 0.5, 0.75, 0.9, 1), (0, 0, 60, 88, 112, 130, 153, 210)
_ENERGIES = (0, 0.05, 0.25, 0.75, 1), (0, 0.1, 0.3, 0.7, 0.95)
_TEMPO_NOISE, _ENERGY_NOISE = 0.6, 0.3  # against what the sound says of each


@dataclass(frozen=True, eq=False)
class Draw:
    sound: Sounds
    genres: list[str]  # by artist
    tempo: Doubles
    energy: Doubles


def draw_songs(artists: Rows, albums: Rows, random: np.random.Generator) -> Draw:
    """Draw a song for each of these artist and album numbers, which count from 0."""
    world = np.random.default_rng(0)  # every library has the same regions and genres
    count = int(artists.max()) + 1
    genres = random.choice(len(GENRES), count, p=_GENRE_SHARES)
    homes = world.dirichlet([_GENRE_PURITY] * _REGIONS, len(GENRES)).cumsum(axis=1)
    regions = (random.random((count, 1)) > homes[genres, :-1]).sum(axis=1)
    tags = np.where(random.random(count) < _STRAYS, random.permutation(genres), genres)

    widths = random.lognormal(-(_LOOSENESS**2), _LOOSENESS, (count, 1)).astype(np.float32)
    points = _steps(random, albums.max() + 1, _BY_ALBUM)[albums] + _steps(random, len(artists), _BY_SONG)
    points = _steps(random, count, _BY_ARTIST)[artists] + widths[artists] * points
    for region, centre in enumerate(_steps(world, _REGIONS, _BY_REGION)):
        inside = regions[artists] == region
        points[inside] = centre + points[inside] @ _shape(world)
    points += _steps(world, len(GENRES), _BY_GENRE)[genres[artists]]
    _onto_shell(points, random)

    says_tempo = points[:, np.array(GROUPS) == "tempo"].sum(axis=1)
    says_energy = points @ world.standard_normal(SOUND_BYTES, np.float32)
    tempo = np.interp(_ranks(says_tempo, _TEMPO_NOISE, random), *_TEMPOS)
    energy = np.interp(_ranks(says_energy, _ENERGY_NOISE, random), *_ENERGIES)
    return Draw(to_sound(points), [GENRES[tag] for tag in tags], tempo, energy)


def to_sound(points: NDArray[np.floating]) -> Sounds:
    return np.asarray(np.rint(points).clip(-SOUND_LIMIT, SOUND_LIMIT), np.int8)


def _steps(random: np.random.Generator, count: int, variance: float | Doubles) -> NDArray[np.float32]:
    return random.standard_normal((count, SOUND_BYTES), np.float32) * np.sqrt(variance, dtype=np.float32)


def _shape(world: np.random.Generator) -> NDArray[np.float32]:
    """Make a matrix that stretches a round cloud along a region's own axes."""
    axes = np.linalg.qr(world.standard_normal((SOUND_BYTES, SOUND_BYTES))).Q
    shape = axes * _WIDTHS @ axes.T
    return np.asarray(shape / np.linalg.norm(shape, axis=0) * np.sqrt(1 - _BY_REGION - _BY_GENRE), np.float32)


def _onto_shell(points: NDArray[np.float32], random: np.random.Generator) -> None:
    """Give the values their deviations, and the sounds nearly one length: real ones lie on a shell, not in a cloud."""
    lengths = random.normal(_LENGTH, _LENGTH_DEVIATION, (len(points), 1))
    is_many = len(points) > SOUND_BYTES
    if is_many:
        points -= points.mean(axis=0)
    points *= DEVIATIONS
    for _ in range(_SCALING_ROUNDS):
        points *= lengths / np.linalg.norm(points, axis=1, keepdims=True)
        if is_many:
            points *= DEVIATIONS / points.std(axis=0)


def _ranks(values: NDArray[np.floating], noise: float, random: np.random.Generator) -> Doubles:
    """Rank the values from 0 to 1, after adding noise of this share of their deviation."""
    noisy = values + random.normal(0, noise * values.std(), len(values))
    return (noisy.argsort().argsort() + 0.5) / len(values)
