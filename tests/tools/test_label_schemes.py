import numpy as np

from segue_tools.labels.guesses import name_genres
from segue_tools.labels.schemes import Schemes
from segue_tools.labels.sets import Choices, Tagged

GENRES = ["Jazz", "Metal", "Folk"]
GROUPS = ["timbre"] * 54 + ["style"] * 10


def test_templates_tell_jungle_by_its_reggae():
    """The paper's example: drum and bass has the highest peak for both."""
    noise = np.random.default_rng(0).normal(0, 0.02, (100, 3))
    support = np.repeat([[0.5, 0.45, 0.05], [0.4, 0.35, 0.25]], 50, axis=0) + noise
    schemes = Schemes.fit(["Drum & Bass", "Jungle", "Reggae"], support, [("Drum & Bass",)] * 50 + [("Jungle",)] * 50)
    verdict = schemes.verdict(np.array([0.41, 0.35, 0.24]))
    assert verdict.highest_peak == "Drum & Bass"
    assert verdict.template_euclidean == verdict.template_mahalanobis == "Jungle"


def test_mahalanobis_discounts_a_value_that_varies_anyway():
    noise = np.random.default_rng(0).normal(0, [0.2, 0.005], (400, 2))
    schemes = Schemes.fit(
        "ab", np.repeat([[0.3, 0.4], [0.6, 0.5]], 200, axis=0) + noise, [("a",)] * 200 + [("b",)] * 200
    )
    verdict = schemes.verdict(np.array([0.6, 0.4]))
    assert (verdict.template_euclidean, verdict.template_mahalanobis) == ("b", "a")


def test_each_class_has_its_own_threshold():
    support = np.array([[0.9, 0.1], [0.7, 0.3], [0.3, 0.7]])
    schemes = Schemes.fit("ab", support, [("a",), ("a", "b"), ("b",)])
    assert np.allclose(schemes.thresholds, [0.5, 0.2])
    assert [schemes.verdict(song).above_thresholds for song in support] == [("a",), ("a", "b"), ("b",)]


def test_without_tagged_songs_there_are_no_templates():
    verdict = Schemes.fit("ab", np.zeros((0, 2)), []).verdict(np.array([0.2, 0.8]))
    assert (verdict.highest_peak, verdict.above_thresholds, verdict.template_euclidean) == ("b", ("b",), "")


def guesses(values, genres):
    """Songs from 600 on are untagged."""
    songs = [
        Tagged(f"{row}.mp3", f"artist {row // 3}", GENRES[genre] * (row < 600)) for row, genre in enumerate(genres)
    ]
    named = name_genres(songs, Choices(), values, GROUPS)
    assert named[:600] == [(GENRES[genre], False) for genre in genres[:600]]
    return [name == GENRES[genre] for (name, is_guess), genre in zip(named, genres, strict=True) if is_guess]


def test_guesses_are_given_where_they_are_mostly_right():
    genres = np.arange(1800) // 3 % 3
    values = np.random.default_rng(0).normal(size=(1800, 64)) + 1.6 * np.eye(64)[genres]
    right = guesses(values, genres)
    assert 300 < len(right) < 1100
    assert np.mean(right) > 0.78


def test_words_give_genres_only_where_the_tags_prove_no_guess():
    songs = [Tagged(f"{row}.mp3", f"artist {row}", "Hip Hop" * (row == 0)) for row in range(4)]
    words = [("jazz",), ("party", "hip-hop"), ("metal", "rock"), ("sad",)]
    named = name_genres(songs, Choices(), np.zeros((4, 64)), GROUPS, words)
    assert named == [(named[0][0], False), (named[0][0], True), ("Metal", True), ("", False)]

    genres = np.arange(900) // 3 % 3
    values = np.random.default_rng(0).normal(size=(900, 64)) + 1.6 * np.eye(64)[genres]
    songs = [Tagged(f"{row}.mp3", str(row // 3), GENRES[genre] * (row < 600)) for row, genre in enumerate(genres)]
    assert name_genres(songs, Choices(), values, GROUPS, [("soul",)] * 900) == name_genres(
        songs, Choices(), values, GROUPS
    )


def test_values_that_only_remember_the_tags_prove_nothing():
    genres = np.arange(900) // 3 % 3
    values = np.random.default_rng(0).normal(size=(900, 64))
    values[:600] += 5 * np.eye(64)[54 + genres[:600]]
    assert guesses(values, genres) == []
