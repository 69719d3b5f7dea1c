"""A simulated library of any size: artists, albums and versions, with sounds spread as real ones are."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from segue.details import Details
from segue.errors import SegueError
from segue.layout import MAX_SONGS
from segue_tools.emulator import names
from segue_tools.emulator.spread import GROUPS, Rows, Sounds, draw_songs, to_sound
from segue_tools.export.write import write_export

SONGS = 20_000

# The shape of the collection is assumed, not fitted: open sets hold excerpts, and few whole albums.
_SINGLES = 0.4  # of the albums, those from which one or two songs were kept
_ALBUM_SONGS = 11
_NEW_ARTIST = 0.55  # the chance that an album is by another artist than the one before
_SECONDS = 235
_JINGLES, _SETS = 0.004, 0.001  # shares of the songs, as is the next
_VERSIONS = 0.03
_VERSION_KINDS = (("Remastered", 0.15), ("Live", 0.7), ("Demo", 0.7))  # how far each moves towards its album's sound


@dataclass(frozen=True, eq=False)
class Simulated:
    songs: list[Details]
    sound: Sounds
    groups: list[str]


def write_simulated(folder: Path, count: int = SONGS, *, seed: int = 0, reach: int | None = None) -> Simulated:
    """Export a simulated library to `folder/.segue/`. It has no audio, so it has no model or weights either."""
    library = simulate(count, seed=seed)
    write_export(folder, library.songs, library.sound, groups=library.groups, model=b"", weights=b"", reach=reach)
    return library


def simulate(count: int = SONGS, *, seed: int = 0) -> Simulated:
    if not 0 < count <= MAX_SONGS:
        raise SegueError(f"A library holds from 1 to {MAX_SONGS:,} songs, not {count:,}.")
    random = np.random.default_rng(seed)
    artists, albums = _lineup(count, random)
    drawn = draw_songs(artists, albums, random)
    genres = drawn.genres

    rows = np.arange(count)
    artist_starts, album_starts = np.searchsorted(artists, artists), np.searchsorted(albums, albums)
    versions = _versions(artist_starts, album_starts, random)
    for row, (original, (_, change)) in versions.items():
        drawn.sound[row] = to_sound((1 - change) * drawn.sound[original] + change * drawn.sound[row])
        drawn.tempo[row] = drawn.tempo[original]

    luck = random.random(count)
    seconds = random.lognormal(np.log(_SECONDS), 0.3, count) * np.select(
        [luck < _JINGLES, luck > 1 - _SETS], [0.04, 14], 1
    )
    years = random.integers(1960, 2012, len(genres))[artists] + np.minimum(2 * (albums - albums[artist_starts]), 14)
    artist_names = [names.artist(number) for number in range(len(genres))]
    album_names = [names.title(number) for number in range(albums[-1] + 1)]
    columns = (rows, artists, albums, rows - album_starts + 1, seconds.round(1), years, drawn.tempo, drawn.energy)
    songs = []
    for row, by, on, track, duration, year, tempo, energy in zip(*(each.tolist() for each in columns), strict=True):
        original, (kind, _) = versions.get(row, (row, ("", 0)))
        artist, album, work = artist_names[by], album_names[on], names.title(original + count)
        title = f"{work} ({kind})" if kind else work
        songs.append(
            Details(
                id=row + 1,
                path=f"{artist}/{album}/{track:02} {title}.mp3",
                duration=duration,
                title=title,
                artist=artist,
                album=album,
                genre=genres[by],
                year=year,
                tempo=tempo,
                energy=energy,
                artist_key=artist,
                album_key=f"album {on}",
                work_key=f"work {original}",
            )
        )
    return Simulated(songs, drawn.sound, list(GROUPS))


def _lineup(count: int, random: np.random.Generator) -> tuple[Rows, Rows]:
    """Draw each song's artist and album, both ascending."""
    sizes = np.where(
        random.random(count) < _SINGLES, random.integers(1, 3, count), random.poisson(_ALBUM_SONGS - 1, count) + 1
    )
    albums = np.searchsorted(sizes.cumsum(), np.arange(count), side="right")
    artists = (random.random(count) < _NEW_ARTIST).cumsum()
    return artists[albums] - artists[0], albums


def _versions(
    artist_starts: Rows, album_starts: Rows, random: np.random.Generator
) -> dict[int, tuple[int, tuple[str, float]]]:
    """Choose songs to be versions of one on an earlier album by their artist, each with that song and the kind."""
    later = np.flatnonzero(album_starts > artist_starts)
    rows = random.permutation(later)[: round(_VERSIONS * len(album_starts))]
    originals = random.integers(artist_starts[rows], album_starts[rows])
    kinds = random.integers(len(_VERSION_KINDS), size=len(rows))
    taken = set(rows.tolist())
    return {
        row: (original, _VERSION_KINDS[kind])
        for row, original, kind in zip(rows.tolist(), originals.tolist(), kinds.tolist(), strict=True)
        if original not in taken
    }
