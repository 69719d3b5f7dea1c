"""The network's forward pass, beside a plain one and beside its authors' outputs."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

from bench.musicnn import patches_of, plain_pass
from segue.analysis.decode import RATE, Audio
from segue.analysis.features import FEATURES, analyse
from segue.analysis.musicnn import SAMPLE_RATE, SUMMARY, TAGS, WORD_RULES, Network
from segue.words import WORDS
from segue_tools import musicnn
from support import music
from support.network import random_checkpoint, random_network, real_wheel

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

# What musicnn 0.1.0's own model gives in TensorFlow, on librosa's spectrogram, for `patch(style)`.
AUTHORS = json.loads((Path(__file__).parents[1] / "fixtures" / "musicnn.json").read_bytes())


def patch(style):
    return patches_of(music.song(style, 0, 3, SAMPLE_RATE))[0]


def heard(samples):
    return analyse(Audio((samples.astype(np.float32),), len(samples) / RATE), random_network())


@pytest.mark.parametrize("frames", [187, 93])
def test_the_short_cuts_change_nothing(frames):
    summary, tags = plain_pass(random_checkpoint(), patch("Techno")[:frames])
    network = musicnn.pruned(random_checkpoint())
    ours = network.activations(patch("Techno")[:frames])
    np.testing.assert_allclose(ours[:SUMMARY], summary, atol=1e-4)
    np.testing.assert_allclose(network.tags(ours[None])[0], tags, atol=0.05)


@pytest.mark.parametrize("style", AUTHORS)
def test_the_spectrogram_is_the_authors(style):
    np.testing.assert_allclose(patch(style).mean(axis=0), AUTHORS[style]["bands"], atol=1e-3)


def test_the_installed_network_gives_the_authors_outputs():
    musicnn.install(real_wheel())
    network = musicnn.installed()
    for style, theirs in AUTHORS.items():
        ours = network.activations(patch(style))
        np.testing.assert_allclose(ours[:SUMMARY], theirs["summary"], atol=0.01)
        np.testing.assert_allclose(expit(network.tags(ours[None])[0]), theirs["tags"], atol=0.005)
    assert musicnn.network_file().stat().st_size < 500_000


def test_it_takes_no_notice_of_level():
    song = music.song("Metal", 1)
    loud, quiet, other = (heard(each)["activations"] for each in (song, song / 100, music.song("Folk", 1)))
    assert np.abs(loud - quiet).max() < np.abs(loud - other).max() / 50


def test_it_leaves_the_other_features_as_they_are():
    song = music.song("Folk", 2)
    assert heard(song).tobytes()[: FEATURES.itemsize] == analyse(Audio((song,), 12)).tobytes()


@pytest.mark.parametrize("kind", ["click", "tone", "square"])
def test_odd_sounds_give_finite_activations(kind):
    tone = np.sin(np.arange(5 * RATE) / 10)
    samples = {"click": np.arange(5 * RATE) == RATE, "tone": tone, "square": np.sign(tone)}[kind]
    assert np.isfinite(heard(samples)["activations"]).all()


def test_a_word_holds_when_its_tag_is_likely_enough():
    assert set(WORD_RULES) == set(WORDS)
    layers = dict(random_network().layers)
    tags = layers["tags"]
    odds = np.where(np.isin(TAGS, ["jazz", "instrumental"]), 2, 0.002)
    layers["tags"] = type(tags)(0 * tags.kernel, np.log(odds, dtype=np.float32), tags.scale, tags.shift)
    held = Network(layers).words(np.zeros((1, SUMMARY), np.float32))[0]
    assert np.array(WORDS)[held].tolist() == ["instrumental", "jazz"]
