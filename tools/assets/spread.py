"""Fitting the model of spread to real profiles."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.vq import kmeans2
from scipy.spatial.distance import cdist
from scipy.special import ndtri
from scipy.stats import rankdata

from segue.analysis.linear import Doubles
from segue.errors import SegueError
from segue.layout import SOUND_BYTES
from segue_tools.emulator.spread import Spread, draw_songs
from segue_tools.evaluate.measures import TOP
from segue_tools.export.songs import Floats, Rows, Sounds
from segue_tools.labels.folds import Discriminant, Truth, membership, number_keys

_LEAST_ARTISTS = 20
_SONGS_A_REGION = 60
_ARTISTS_A_REGION = 4
_MOST_REGIONS = 64
_GUESS_SHARPNESS = 0.5  # a discriminant is too sure of itself
_PURITY_SONGS = 2000
_TRIALS = 16
_BORROWED_SONGS = 40  # a region's covariance is mixed with this many songs' worth of the pooled one
_QUANTILES = (np.arange(256) + 0.5) / 256


@dataclass(frozen=True, eq=False)
class Profiles:
    """Songs that one model has profiled."""

    sound: Sounds
    groups: tuple[str, ...]
    truth: Truth
    traits: Doubles  # [song, tempo or energy]


def fit(real: Profiles) -> Spread:
    points = real.sound.astype(float)
    artists, albums = lineup(real.truth)
    names, member = membership(real.truth.genres)
    if artists.max() + 1 < _LEAST_ARTISTS or len(names) < 2:
        raise SegueError(f"Fitting needs songs by {_LEAST_ARTISTS} artists or more, in two genres or more.")
    genres = _genres(points, artists, member)
    regions = _regions(points, artists)
    design = np.hstack([np.eye(regions.max() + 1)[regions], np.eye(len(names))[genres]])
    centres, genre_steps = np.split(np.linalg.lstsq(design, points)[0], [-len(names)])
    offsets = points - centres[regions] - genre_steps[genres]
    shapes = _shapes(offsets, regions)
    evened = np.empty_like(offsets)  # each region's to one width
    for region, shape in enumerate(shapes):
        evened[regions == region] = offsets[regions == region] @ np.linalg.inv(shape)
    spread = Spread(
        groups=np.array(real.groups),
        genres=np.array(names),
        shares=_floats(design[:, : -len(names)].T @ design[:, -len(names) :] / len(points)),
        strays=_floats(0),
        centres=_floats(centres),
        genre_steps=_floats(genre_steps),
        shapes=_floats(shapes),
        levels=_floats(_levels(offsets, artists, albums)),
        looseness=_floats(_looseness(evened, artists)),
        deviations=_floats(points.std(axis=0)),
        lengths=_floats(np.quantile(np.linalg.norm(points, axis=1), _QUANTILES)),
        trait_lines=_floats(_trait_lines(points, real.traits)),
        traits=_floats(np.quantile(real.traits, _QUANTILES, axis=0, method="nearest")),
    )
    return replace(spread, strays=_floats(_strays(real, spread)))


def lineup(truth: Truth) -> tuple[Rows, Rows]:
    """Each song's artist and album, as numbers. Here an album has one artist, and a song with no album is a single."""
    artists = number_keys(truth.artists)
    return artists, number_keys([album and f"{by}/{album}" for by, album in zip(artists, truth.albums, strict=True)])


def _floats(values: NDArray[np.floating] | float) -> Floats:
    return np.asarray(values, np.float32)


def _means(points: Doubles, groups: Rows) -> Doubles:
    return np.asarray(np.stack([np.bincount(groups, column) / np.bincount(groups) for column in points.T], axis=1))


def _genres(points: Doubles, artists: Rows, member: NDArray[np.bool_]) -> Rows:
    """Each song's artist's commonest genre. For an untagged artist one is drawn by its odds, so genres overlap."""
    tags = _means(member.astype(float), artists)
    odds = Discriminant.fit(points, member).scores(_means(points, artists)) + np.log(member.sum(axis=0))
    drawn = _GUESS_SHARPNESS * odds + np.random.default_rng(0).gumbel(size=odds.shape)
    return np.asarray(np.where(tags.any(axis=1), tags.argmax(axis=1), drawn.argmax(axis=1))[artists])


def _regions(points: Doubles, artists: Rows) -> Rows:
    """k-means, with each artist's songs kept together."""
    count = min(len(points) // _SONGS_A_REGION + 1, (artists.max() + 1) // _ARTISTS_A_REGION, _MOST_REGIONS)
    with warnings.catch_warnings(action="ignore"):  # a region may end up empty
        _, regions = kmeans2(_means(points, artists)[artists], count, iter=30, minit="++", seed=0)
    return np.asarray(np.unique(regions, return_inverse=True)[1])


def _shapes(offsets: Doubles, regions: Rows) -> Doubles:
    pooled = offsets.T @ offsets / len(offsets) + np.eye(SOUND_BYTES) / 12  # the variance of rounding
    members = (offsets[regions == region] for region in range(regions.max() + 1))
    covariances = [(own.T @ own + _BORROWED_SONGS * pooled) / (len(own) + _BORROWED_SONGS) for own in members]
    values, vectors = np.linalg.eigh(covariances)
    return np.asarray(vectors * np.sqrt(values)[:, None] @ vectors.swapaxes(1, 2))


def _within(offsets: Doubles, groups: Rows) -> Doubles | None:
    """Each value's variance inside a group, or None if too few songs share one."""
    freedom = len(offsets) - (groups.max() + 1)
    residuals = offsets - _means(offsets, groups)[groups]
    return np.square(residuals).sum(axis=0) / freedom if freedom >= _LEAST_ARTISTS else None


def _levels(offsets: Doubles, artists: Rows, albums: Rows) -> Doubles:
    total = offsets.var(axis=0) + 1e-9
    by_artist, by_album = _within(offsets, artists), _within(offsets, albums)
    by_artist = total if by_artist is None else np.minimum(by_artist, total)
    by_album = by_artist if by_album is None else np.minimum(by_album, by_artist)
    return np.asarray(np.stack([total - by_artist, by_artist - by_album, by_album]) / total)


def _looseness(offsets: Doubles, artists: Rows) -> float:
    """Some artists' songs are all alike, and others' are not."""
    sizes = np.bincount(artists)
    squares = np.bincount(artists, np.square(offsets - _means(offsets, artists)[artists]).sum(axis=1))
    several = (sizes > 1) & (squares > 0)
    return float(np.log(squares[several] / (sizes[several] - 1)).std() / 2) if several.any() else 0.0


def _trait_lines(points: Doubles, traits: Doubles) -> Doubles:
    scores = ndtri((rankdata(traits, axis=0) - 0.5) / len(traits))
    centred = points - points.mean(axis=0)
    lines = np.linalg.lstsq(centred, scores)[0]
    return np.vstack([lines, (scores - centred @ lines).std(axis=0)])


def _strays(real: Profiles, spread: Spread) -> float:
    """So many that genres show no more clearly than the real songs' do, to neighbours or to a linear model."""
    _, member = membership(real.truth.genres)
    random = np.random.default_rng(0)
    rows = random.permutation(np.flatnonzero(member.any(axis=1)))[:_PURITY_SONGS]
    artists, albums = lineup(real.truth.take(rows))

    def clarity(sound: Sounds, genres: NDArray[np.generic]) -> tuple[float, float]:
        """Both fall in step with the share of true tags: a pair of neighbours has two tags, hence the root."""
        chance = (genres == genres[:, None]).mean()
        return max(_purity(sound, artists, genres), 0) ** 0.5, max(separability(sound, artists, genres) - chance, 0)

    trials = (draw_songs(spread, artists, albums, random) for _ in range(_TRIALS))
    simulated = np.mean([clarity(trial.sound, np.array(trial.genres)[artists]) for trial in trials], axis=0)
    wanted = clarity(real.sound[rows], member[rows].argmax(axis=1))
    return float(np.clip(1 - np.min(wanted / (simulated + 1e-9)), 0, 1))


def separability(sound: Sounds, artists: Rows, genres: NDArray[np.generic]) -> float:
    """How often a linear model taught on half of the artists tells the others' genres: what a radio can learn."""
    right = 0
    for taught in (artists % 2 == 0, artists % 2 == 1):
        known = np.unique(genres[taught])
        scores = Discriminant.fit(sound[taught], genres[taught, None] == known).scores(sound[~taught])
        right += int(np.count_nonzero(known[scores.argmax(axis=1)] == genres[~taught]))
    return right / len(genres)


def _purity(sound: Sounds, artists: Rows, genres: NDArray[np.generic]) -> float:
    """How much oftener than chance a song's nearest by other artists share its genre."""
    same, others = genres == genres[:, None], artists != artists[:, None]
    nearest = np.where(others, cdist(sound, sound), np.inf).argsort(axis=1)[:, :TOP]
    return float(np.take_along_axis(same, nearest, axis=1).mean() - same[others].mean())
