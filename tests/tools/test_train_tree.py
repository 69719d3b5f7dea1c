"""West and Lamere's tree on made-up vectors."""

import numpy as np
import pytest

from segue.analysis.classifier import LEAF_UNIT
from segue.analysis.linear import softmax
from segue_tools.train import classifier as cart


def songs(centres, classes, seed, spread=10, vectors=40):
    points = centres[classes][:, None] + np.random.default_rng(seed).normal(0, spread, (len(classes), vectors, 64))
    return points.round().clip(-127, 127).astype(np.int8)


@pytest.mark.parametrize("count", [2, 3, 10])
def test_separable_classes_are_told_apart(count):
    centres, classes = np.random.default_rng(0).normal(0, 15, (count, 64)), np.arange(20 * count) % count
    tree = cart.quantised(cart.grow(songs(centres, classes, 1), None, np.eye(count)[classes]))
    support = softmax(tree.log_likelihoods(songs(centres, classes, 2)))
    assert support.argmax(axis=1).tolist() == classes.tolist()
    assert support.max(axis=1).min() > 0.75
    assert support.min() > 0  # Lidstone's law leaves no class impossible


def test_two_gaussians_part_classes_that_differ_only_in_spread():
    classes, centres = np.arange(80) % 2, np.zeros((2, 64))
    spread = np.where(classes, 30, 3)[:, None, None]
    tree = cart.grow(songs(centres, classes, 1, spread), None, np.eye(2)[classes], depth=1)
    assert tree.log_likelihoods(songs(centres, classes, 2, spread)).argmax(axis=1).tolist() == classes.tolist()


def test_a_common_class_gets_no_head_start():
    classes = (np.arange(200) < 20).astype(int)
    vectors = songs(np.zeros((2, 64)), classes, 1)
    tree = cart.grow(vectors, np.where(classes, 10, 40), np.eye(2)[classes], depth=0)
    np.testing.assert_allclose(softmax(tree.log_likelihoods(vectors)), 0.5)


def test_only_a_songs_own_vectors_count():
    centres, classes = np.random.default_rng(0).normal(0, 15, (2, 64)), np.arange(40) % 2
    vectors = songs(centres, classes, 1)
    tree = cart.quantised(cart.grow(vectors, None, np.eye(2)[classes]))
    padded = np.hstack([vectors[:1, :3], vectors[1:2]])
    expected = tree.leaves[tree.leaf_of(vectors[0, :3])].mean(axis=0) / LEAF_UNIT
    np.testing.assert_allclose(tree.log_likelihoods(padded, np.array([3]))[0], expected)


@pytest.mark.parametrize("seed", range(8))
def test_the_quantised_tree_agrees_with_the_float_one(seed):
    random = np.random.default_rng(seed)
    count = random.integers(2, 12)
    centres, classes = random.normal(0, 2.5, (count, 64)), np.arange(150) % count  # they overlap
    exact = cart.grow(songs(centres, classes, seed), None, np.eye(count)[classes])
    rounded, new = cart.quantised(exact), songs(centres, classes, seed + 100)
    assert len(exact.leaves) > 8
    assert np.mean(exact.leaf_of(new.reshape(-1, 64)) == rounded.leaf_of(new.reshape(-1, 64))) > 0.96
    supports = [softmax(tree.log_likelihoods(new)) for tree in (exact, rounded)]
    assert np.abs(np.subtract(*supports)).mean() < 0.005
    assert np.abs(np.subtract(*supports)).max() < 0.06
