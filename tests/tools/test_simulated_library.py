from collections import defaultdict

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import segue
from segue.verify import verify
from segue_tools.emulator import names
from segue_tools.emulator.simulated import simulate, write_simulated
from segue_tools.emulator.spread import DEVIATIONS


@pytest.fixture(scope="module")
def library():
    return simulate()


@pytest.mark.parametrize("count", [1, 2, 65, 4000])
def test_any_size_is_a_whole_export(tmp_path, count):
    made = write_simulated(tmp_path, count)
    assert verify(tmp_path) == []
    with segue.open(tmp_path) as opened:
        assert len(opened) == count
        assert opened.sound(made.songs[-1].path) == made.sound[-1].tobytes()


@pytest.mark.parametrize("count", [0, -1, 10**9])
def test_an_impossible_size_is_refused(count):
    with pytest.raises(segue.SegueError, match="holds from 1 to"):
        simulate(count)


def test_the_seed_decides_the_library():
    first, again, other = (simulate(500, seed=seed) for seed in (1, 1, 2))
    assert first.songs == again.songs and np.array_equal(first.sound, again.sound)
    assert not np.array_equal(first.sound, other.sound)


def test_it_is_shaped_like_a_collection(library):
    songs = library.songs
    assert len({song.path for song in songs}) == len(songs) == 20_000
    assert 1000 < len({song.artist for song in songs}) < len({song.album_key for song in songs}) < 4000
    assert len({song.genre for song in songs}) >= 4
    assert 200 < np.median([song.duration for song in songs]) < 280
    assert min(song.duration for song in songs) < 20 and max(song.duration for song in songs) > 1800
    assert np.std([song.tempo for song in songs]) > 10 and np.std([song.energy for song in songs]) > 0.05
    assert all(0 <= song.energy <= 1 for song in songs)


def test_versions_share_an_artist_and_sound_alike(library):
    works = defaultdict(list)
    for row, song in enumerate(library.songs):
        works[song.work_key].append(row)
    first, second = np.array([rows[:2] for rows in works.values() if len(rows) > 1]).T
    assert 400 < len(first) < 700
    for original, version in ((library.songs[a], library.songs[b]) for a, b in zip(first, second, strict=True)):
        assert version.artist == original.artist and version.album != original.album
        assert version.title.startswith(f"{original.title} (")
    sound = library.sound.astype(float)
    versions, album_mates = (np.linalg.norm(sound[first] - sound[rows], axis=1).mean() for rows in (second, first + 1))
    assert versions < 0.7 * album_mates


def test_artists_are_plainly_simulated_and_never_share_a_name():
    artists = [names.artist(number) for number in range(20_000)]
    assert len(set(artists)) == len(artists)
    unreal = {"Simulated", "Mock", "Imaginary", "Pretend", "Synthetic", "Virtual", "Faux", "Made-Up"}
    assert {name.split()[0] for name in artists} == unreal


def test_the_sounds_keep_their_deviations(library):
    assert len(library.groups) == 64
    np.testing.assert_allclose(library.sound.std(axis=0), DEVIATIONS, rtol=0.06, atol=0.1)


def test_neighbours_often_share_an_artist_or_a_genre_but_not_always(library):
    artists, genres = np.array([(song.artist, song.genre) for song in library.songs]).T
    seeds = np.arange(0, 20_000, 50)
    distances, own = cdist(library.sound[seeds], library.sound), artists == artists[seeds, None]
    near = distances.argsort(axis=1)[:, 1:11]
    strangers = np.where(own, np.inf, distances).argsort(axis=1)[:, :10]
    assert 0.1 < np.take_along_axis(own, near, axis=1).mean() < 0.35
    assert 0.45 < (genres[strangers] == genres[seeds, None]).mean() < 0.7
