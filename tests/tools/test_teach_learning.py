from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.simulated_ears import hidden_metric, misheard
from segue.analysis.features import FEATURES
from segue.analysis.model import FEEL, LIMIT, Weights
from segue_tools.teach import van_belle
from segue_tools.teach.learners import (
    InUse,
    Material,
    agreement,
    by_weights,
    fit,
    judge,
    learn,
    random_tests,
    sorting_by,
)
from segue_tools.teach.triplets import MetricSpace, Sorting, Triplets, paper_space
from segue_tools.web.sitting import choose_test

GROUPS = ("timbre",) * 40 + ("rhythm",) * 16 + ("tonal",) * 8
TAUGHT, OTHERS = np.arange(300), np.arange(300, 600)


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def material(random):
    """Simulated songs. Their paper's space is a noisy copy of the first 40 values."""
    values = random.normal(size=(600, 64)) / np.arange(1, 65) ** 0.3
    paper = MetricSpace(
        values[:, :40] + random.normal(0, 0.05, (600, 40)), ("rhythm",) * 20 + ("loudness",) * 20, power=1
    )
    return Material(
        SimpleNamespace(groups=GROUPS, spread=values.std(axis=0)), MetricSpace(values, GROUPS, power=2), paper
    )


def errors(material, weights, hearing, random):
    """Of the default weights and of these, on other songs."""
    held_out = random_tests(sorting_by(hearing), OTHERS, 150, random)
    both = Weights.default(material.model), weights
    return [1 - agreement(each, material.profile.points, held_out).mean() for each in both]


def guessing(random):
    return sorting_by(lambda target, songs: random.random(len(songs)))


songs = st.lists(st.integers(0, 50), max_size=5).map(tuple)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.builds(Sorting, st.integers(0, 50), songs, songs), max_size=6))
def test_each_near_song_meets_each_far_one(sortings):
    triplets = Triplets.of(sortings)
    made = [
        (*triplets.pairs[near], triplets.pairs[far, 1]) for near, far in zip(triplets.near, triplets.far, strict=True)
    ]
    assert made == [(each.target, near, far) for each in sortings for near in each.near for far in each.far]


def test_statistics_are_the_papers_counts():
    space = MetricSpace(np.array([[0, 0, 0], [1, 5, 1], [4, 1, 2], [3, 9, 1]]), ("a",) * 3, power=1)
    triplets = Triplets.of([Sorting(0, (1,), (2, 3))])
    cast = van_belle.votes(space.gaps(triplets.pairs), triplets)
    assert van_belle.alignment(cast).tolist() == [1, 0, 0.5]
    assert van_belle.dependencies(cast).tolist() == [[1, 0, 0.5], [0, 1, -0.5], [0.5, -0.5, 0.5]]
    assert van_belle.metric_alignment(cast, np.array([2.0, 1.0])).tolist() == [1, 0, 0.5]
    assert van_belle.metric_alignment(cast, np.array([0.0, 1.0])).tolist() == [0.25, 0.25, 0]


@pytest.mark.parametrize(("noise", "left"), [(0, 0.25), (1, 0.8)])  # no weights can match the noise itself
def test_training_brings_the_metrics_statistics_to_the_listeners(material, random, noise, left):
    listener = sorting_by(misheard(hidden_metric(material.profile, random), noise, random))
    triplets = Triplets.of(random_tests(listener, TAUGHT, 50, random))
    gaps = material.profile.gaps(triplets.pairs)
    cast = van_belle.votes(gaps, triplets)
    before, after = (
        np.abs(van_belle.metric_alignment(cast, triplets.margins(gaps @ weights)) - van_belle.alignment(cast)).mean()
        for weights in (np.ones(64), van_belle.match_statistics(gaps, triplets))
    )
    assert after < left * before


@pytest.mark.parametrize("method", ["statistics", "logistic"])
def test_a_hidden_metric_is_learned_from_noisy_answers(material, random, method):
    hearing = hidden_metric(material.profile, random)
    tests = random_tests(sorting_by(misheard(hearing, 0.3, random)), TAUGHT, 50, random)
    before, after = errors(material, learn(method, material, tests), hearing, random)
    assert after < before / 2


@pytest.mark.parametrize("method", ["statistics", "logistic"])
def test_a_listener_may_care_only_for_a_value_that_hardly_counted(material, random, method):
    values = material.profile.points * [*[1] * 63, 0.5]
    groups = (*GROUPS[:-1], "tempo")
    material = Material(
        SimpleNamespace(groups=groups, spread=values.std(axis=0)), MetricSpace(values, groups, power=2), None
    )
    hearing = by_weights(material.profile, np.eye(64)[-1])
    tests = random_tests(sorting_by(misheard(hearing, 0.3, random)), TAUGHT, 30, random)
    before, after = errors(material, learn(method, material, tests), hearing, random)
    assert after < before / 3


@pytest.mark.parametrize("method", ["statistics", "logistic"])
def test_copies_of_a_dimension_share_its_weight(random, method):
    sources = random.normal(size=(300, 8))
    space = MetricSpace(np.repeat(sources, 8, axis=1) + random.normal(0, 0.1, (300, 64)), ("all",) * 64, power=1)
    hearing = by_weights(MetricSpace(sources, ("all",) * 8, power=1), np.array([4, 4, 1, 1, 1, 1, 0, 0.0]))
    tests = random_tests(sorting_by(misheard(hearing, 0.5, random)), TAUGHT, 50, random)
    weights = fit(space, tests, method).reshape(8, 8)
    assert weights[:2].sum() > weights[2:].sum()
    assert (weights.max(axis=1) / weights.sum(axis=1)).max() < 0.35


@pytest.mark.parametrize("method", ["paper-statistics", "paper-logistic"])
def test_what_is_learned_in_the_papers_space_reaches_the_bytes(material, random, method):
    hearing = by_weights(material.paper, np.repeat([0.05, 1], 20))
    weights = learn(method, material, random_tests(sorting_by(hearing), TAUGHT, 50, random))
    before, after = errors(material, weights, hearing, random)
    assert after < before / 2


def test_the_papers_space_ignores_the_level_of_a_band(random):
    features = np.zeros(3, FEATURES)
    for name in ("rhythm", "equalisation", "loudness"):
        shape = features[name][0].shape
        features[name][0] = random.integers(-9, 9, shape)
        features[name][1] = features[name][0] + random.integers(-9, 9, (*shape[:-1], 1))
    features["log_tempo"] = 6, 6, 7
    space = paper_space(features.__getitem__, np.arange(3))
    same, other = space.gaps(np.array([[0, 1], [0, 2]]))
    assert same.sum() < 1e-4
    shares = [other[dimensions].sum() / other.sum() for dimensions in space.by_group().values()]
    assert shares == pytest.approx([0.25] * 4, abs=1e-3)


def test_a_direction_across_all_values_gets_bytes_of_its_own(material, random):
    values = material.profile.points
    mood = values @ random.choice([-1, 1], 64)
    hearing = by_weights(MetricSpace(mood[:, None], ("mood",), power=1), np.ones(1))
    tests = random_tests(sorting_by(hearing), TAUGHT, 80, random)
    weights = Weights.from_bytes(learn("feel", material, tests).to_bytes())
    _, with_weights_alone = errors(material, learn("logistic", material, tests), hearing, random)
    assert errors(material, weights, hearing, random)[1] < with_weights_alone - 0.1
    sound = weights.quantise(values)
    assert sound.shape == (600, 64) and np.abs(sound).max() <= LIMIT
    assert weights.groups(material.model)[0] == FEEL
    assert all((weights.quantise(values[row : row + 1]) == sound[row]).all() for row in range(50))


@pytest.mark.parametrize("count", [5, 10, 40])
def test_random_answers_never_pass_the_gate(material, random, count):
    for _ in range(4):
        tests = random_tests(guessing(random), TAUGHT, count, random)
        assert judge(material, tests, methods=["statistics", "logistic", "feel"]).outcome in ("no pattern", "too few")


def test_one_test_repeated_is_one_test(material, random):
    (test,) = random_tests(guessing(random), TAUGHT, 1, random)
    assert judge(material, [test] * 30).outcome == "too few"


def test_the_gate_compares_with_the_weights_in_use(material, random):
    good = random_tests(sorting_by(hidden_metric(material.profile, random)), TAUGHT, 30, random)
    first = judge(material, good, methods=["logistic"])
    assert first.outcome == "better" and first.before == first.default
    spoiled = good + random_tests(guessing(random), TAUGHT, 30, random)
    second = judge(material, spoiled, InUse("logistic", [True] * 30 + [False] * 30), ["logistic"])
    assert second.outcome == "no better" and second.before > second.default


@pytest.mark.parametrize("count", [3, 16, 600])
def test_a_test_has_different_songs_by_other_artists(random, count):
    sound = random.integers(-63, 64, (count, 64), np.int8)
    artists = [str(row // 3) for row in range(count)]
    target, asked = choose_test(sound, artists, [0, 1], random)
    assert len({target, *asked}) == min(count, 16) == len(asked) + 1
    if count > 100:
        assert artists[target] not in {artists[row] for row in asked} and not {0, 1} & {target, *asked}
