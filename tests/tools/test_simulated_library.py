from collections import Counter, defaultdict

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import segue
from assets.spread import Profiles, fit
from segue.verify import verify
from segue_tools.emulator import names
from segue_tools.emulator.simulated import simulate, write_simulated
from segue_tools.emulator.spread import Spread, draw_songs, to_sound
from segue_tools.labels.folds import Truth
from support import exports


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


def test_the_sounds_keep_the_fitted_variance(library):
    np.testing.assert_allclose(library.sound.std(axis=0), Spread.load().deviations, rtol=0.06, atol=0.1)


def known_profiles(count, mislabelled=0.0):
    """Six well-parted genres; an artist has four songs, which share half their variance; energy follows value 0."""
    random = np.random.default_rng(0)
    artists = np.arange(count) // 4
    sound = exports.sounds(count // 4)[artists] + random.normal(size=(count, 64)) * 14 / np.arange(1, 65) ** 0.35
    tags = np.where(random.random(count // 4) < mislabelled, random.integers(6, size=count // 4), artists[::4] % 6)
    truth = Truth([(exports.GENRES[tags[by]],) for by in artists], [f"artist {by}" for by in artists], [""] * count)
    traits = np.stack([random.uniform(60, 180, count), 1 / (1 + np.exp(-sound[:, 0] / 20))], axis=1)
    return Profiles(to_sound(sound), tuple(exports.GROUPS), truth, traits)


def likeness(sound, artists, genres):
    """The own artist's share of the top ten, and the same genre's share among other artists."""
    distances = cdist(sound, sound) + np.diag(np.full(len(sound), np.inf))
    own = artists == artists[:, None]
    near, strangers = (each.argsort(axis=1)[:, :10] for each in (distances, np.where(own, np.inf, distances)))
    return np.take_along_axis(own, near, axis=1).mean(), (genres[strangers] == genres[:, None]).mean()


@pytest.mark.parametrize("mislabelled", [0, 0.4])
def test_a_fit_gives_back_the_clustering_that_it_was_shown(tmp_path, mislabelled):
    real = known_profiles(1200, mislabelled)
    fit(real).save(tmp_path / "spread")
    artists = np.arange(1200) // 4
    drawn = draw_songs(Spread.load(tmp_path / "spread"), artists, np.arange(1200), np.random.default_rng(1))

    own, purity = likeness(drawn.sound, artists, np.array(drawn.genres)[artists])
    real_own, real_purity = likeness(real.sound, artists, np.array(real.truth.genres)[:, 0])
    assert own == pytest.approx(real_own, abs=0.06)
    assert purity == pytest.approx(real_purity, abs=0.1)
    np.testing.assert_allclose(drawn.sound.std(axis=0), real.sound.std(axis=0), rtol=0.05)
    assert np.corrcoef(drawn.energy, drawn.sound[:, 0])[0, 1] > 0.8
    assert min(Counter(drawn.genres).values()) > 25


def test_too_few_songs_to_fit_are_refused():
    with pytest.raises(segue.SegueError, match="20 artists or more"):
        fit(known_profiles(40))
