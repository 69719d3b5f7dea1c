"""Real exports of simulated sounds, for tests that need no audio."""

from dataclasses import replace

import numpy as np

from segue.details import Details
from segue_tools.export.write import write_export

GROUPS = ["timbre"] * 40 + ["rhythm"] * 16 + ["tonal"] * 8
GENRES = ["Rock", "Jazz", "Folk", "Techno", "Classical", "Hip-Hop"]


def sounds(count, seed=0):
    """Song n is of genre n % 6, and each genre is a cluster."""
    random = np.random.default_rng(seed)
    spread = 14 / np.arange(1, 65) ** 0.35
    centres = random.normal(size=(len(GENRES), 64)) * spread * 1.2
    sound = centres[np.arange(count) % len(GENRES)] + random.normal(size=(count, 64)) * spread
    return np.clip(np.rint(sound), -63, 63).astype(np.int8)


def details(number, **changes):
    """An artist has eight songs of one genre, on two albums."""
    genre = GENRES[number % len(GENRES)]
    artist = f"{genre} Band {number // 48}"
    album = f"{artist} Album {number // 24 % 2}"
    song = Details(
        id=number + 1,
        path=f"{genre}/{artist}/Song {number}.flac",
        duration=200.0,
        title=f"Song {number}",
        artist=artist,
        album=album,
        genre=genre,
        year=1960 + number % 60,
        tempo=60.0 + number % 120,
        energy=number % len(GENRES) / (len(GENRES) - 1),
        artist_key=artist,
        album_key=album,
        work_key=f"{artist}/{number}",
    )
    return replace(song, **changes)


def export(folder, songs=120, sound=None, **options):
    """`songs` is a count or a list of Details. Returns the folder."""
    songs = [details(number) for number in range(songs)] if isinstance(songs, int) else songs
    sound = sounds(len(songs)) if sound is None else sound
    write_export(folder, songs, sound, groups=GROUPS, model=b"model", weights=b"weights", **options)
    return folder
