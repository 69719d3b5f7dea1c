import numpy as np
import pytest

from segue.analysis.decode import RATE, Audio
from segue_tools.evaluate.marsyas import SIZE, marsyas_features
from segue_tools.evaluate.measures import Ranking, Scores, lift, ratio, score
from segue_tools.labels.folds import Truth, artist_folds

SONGS = np.arange(240)
TRUTH = Truth(
    [(f"genre {n // 60}",) for n in SONGS], [f"artist {n // 12}" for n in SONGS], [f"{n // 4}" for n in SONGS]
)


def scored(points, truth=TRUTH):
    return score(Ranking.of_points(np.reshape(points, (len(truth), -1)).astype(float)), truth)


def test_a_perfect_model_gets_full_marks():
    scores = scored(SONGS // 60 * 1000 + SONGS // 12 * 10 + SONGS // 4)
    assert [scores.mean(f"same_{tag}_in_20") for tag in ("genre", "artist", "album")] == [20, 11, 3]
    assert scores.mean("genre_by_others") == scores.mean("own_artist") == 1
    assert scores.mean("genre_by_chance") == pytest.approx(48 / 228)
    assert scores.mean("distance_same_album") == 0 < scores.mean("distance_same_artist") < scores.mean("distance_all")


def test_a_model_that_knows_nothing_scores_chance_though_the_files_are_in_order():
    scores = scored(np.zeros(240))
    assert scores.mean("genre_by_others") == pytest.approx(scores.mean("genre_by_chance"), abs=0.03)
    draws = [score(Ranking.of_distances(each), TRUTH) for each in np.random.default_rng(0).random((20, 240, 240))]
    assert Scores.pooled(draws).mean("own_artist") == pytest.approx(scores.mean("own_artist_by_chance"), abs=0.02)


def test_knowing_only_artists_earns_nothing_for_genre():
    scores = scored(np.eye(20)[SONGS // 12])
    assert scores.mean("same_genre_in_10") == 10
    assert scores.mean("genre_by_others") == pytest.approx(48 / 228, abs=0.03)
    assert lift(scores, scored(SONGS // 60)).value == pytest.approx(0, abs=0.04)


def test_hubs_and_orphans_are_counted():
    scores = score(Ranking.of_distances(np.tile(SONGS, (240, 1))), TRUTH)
    assert scores.measures["times_suggested"].max() == 239
    assert scores.measures["never_suggested"].sum() == 240 - 11


def test_unknown_tags_match_nothing_and_cost_nothing():
    truth = Truth([genres if n % 2 else () for n, genres in enumerate(TRUTH.genres)], [""] * 240, [""] * 240)
    scores = scored(SONGS // 60, truth)
    assert scores.mean("genre_by_others") == 1
    assert scores.estimate("own_artist") is scores.estimate("same_album_in_5") is None


def test_more_songs_by_the_same_artists_do_not_narrow_the_interval():
    values, artists = np.random.default_rng(0).normal(size=100), [str(n) for n in range(100)]
    once, often = (ratio(np.tile(values, times), np.ones(100 * times), artists * times) for times in (1, 9))
    assert once.high - once.low == pytest.approx(2 * 1.96 * values.std() / 10, rel=0.1)
    assert often.high - often.low == pytest.approx(once.high - once.low)


@pytest.mark.parametrize("seed", range(5))
def test_folds_share_no_artist_and_halve_each_genre(seed):
    folds = artist_folds(TRUTH.artists, TRUTH.genres, seed=seed)
    assert not np.ptp(folds.reshape(20, 12), axis=1).any()
    assert set(folds.reshape(4, 60).sum(axis=1)) <= {24, 36}
    assert folds.sum() == artist_folds([""] * 240, TRUTH.genres, seed=seed).sum() == 120


def test_marsyas_features_find_the_beat_the_note_and_the_noise():
    time = np.arange(10 * RATE) / RATE
    plucks = sum(np.sin(2 * np.pi * 220 * k * time) / k for k in range(1, 6)) * np.exp(-8 * (time % 0.6))
    tone, noise = (
        marsyas_features(Audio((samples.astype(np.float32),), 10))
        for samples in (plucks, np.random.default_rng(0).normal(size=len(time)))
    )
    assert tone.shape == (SIZE,)
    assert (tone[19], tone[25]) == (100, 57)  # beats a minute, and A3
    assert noise[[0, 1, 3]] == pytest.approx([128, 0.85 * 256, 256], rel=0.03)  # centroid, rolloff, zero crossings
