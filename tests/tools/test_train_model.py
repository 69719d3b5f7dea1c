"""Training and applying whole models, on synthetic songs."""

from functools import cache

import numpy as np
import pytest
from click.testing import CliRunner

from assets.codecs import main as rebuild_drift
from segue.analysis.decode import RATE, Audio, decode
from segue.analysis.features import analyse
from segue.analysis.model import Model, Weights
from segue.errors import SegueError
from segue_tools.train import space
from segue_tools.train.model import train
from support import music
from support.network import random_network

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

COUNT = 120
STYLES = [list(music.STYLES)[number % len(music.STYLES)] for number in range(COUNT)]
GENRES = [(style,) for style in STYLES]
ARTISTS = [f"{style} {number // (2 * len(music.STYLES))}" for number, style in enumerate(STYLES)]
GROUPS = {"style", "timbre", "rhythm", "tonal", "tempo", "equalisation", "loudness"}


@cache
def features():
    songs = (music.song(style, seed, seconds=9) for seed, style in enumerate(STYLES))
    return np.stack([analyse(Audio((samples,), len(samples) / RATE)) for samples in songs])


def trained(labels, count=COUNT, **options):
    return train(features().__getitem__, ARTISTS[:count], labels, **options)


@cache
def model():
    moods = [("calm" if style in ("Ambient", "Folk") else "wild",) for style in STYLES]
    return trained({"genre": GENRES[:90] + [()] * (COUNT - 90), "mood": moods})


def sound(model, features):
    return Weights.default(model).quantise(model.embed(features))


def nearest(points):
    distances = np.square(points[:, None].astype(int) - points).sum(axis=2)
    np.fill_diagonal(distances, 1 << 30)
    return distances.argmin(axis=1)


def test_a_profile_is_centred_named_and_widest_first():
    points = sound(model(), features())
    assert points.shape == (COUNT, 64) and points.dtype == np.int8
    assert np.abs(points.mean(axis=0)).max() < 0.5
    assert np.all(np.diff(points.std(axis=0)) < 1)
    assert set(model().groups) == {*GROUPS, "mood"}


@pytest.mark.parametrize("labels", [{}, {"genre": GENRES}], ids=["untagged", "tagged"])
def test_neighbours_share_a_style(labels):
    assert [STYLES[row] for row in nearest(sound(trained(labels), features()))] == STYLES


def test_untagged_songs_are_given_their_genre():
    classes, support = model().likelihoods(features()[90:])
    assert [classes[best] for best in support.argmax(axis=1)] == STYLES[90:]
    np.testing.assert_allclose(support.sum(axis=1), 1)
    assert model().classifiers["genre"].trust > 0.9
    assert model().likelihoods(features(), "decade")[0] == ()


def test_the_first_tempo_value_follows_the_tempo():
    values = model().embed(features())[:, [group == "tempo" for group in model().groups]]
    assert np.corrcoef(values[:, 0], features()["log_tempo"])[0, 1] > 0.99


@pytest.mark.parametrize("seed", range(4))
def test_tags_dealt_to_artists_at_random_change_nothing(seed):
    dealt = {artist: (str(np.random.default_rng([seed, row]).integers(3)),) for row, artist in enumerate(ARTISTS)}
    misled = trained({"genre": [dealt[artist] for artist in ARTISTS]})
    assert np.array_equal(sound(misled, features()), sound(trained({}), features()))


def test_labels_that_only_name_the_artist_prove_nothing_unless_asked_for():
    by_style = train(features().__getitem__, STYLES, {"genre": GENRES, "artist": GENRES})
    assert by_style.classifiers["genre"].trust == 0
    assert by_style.classifiers["artist"].trust > 0.9


def test_many_label_sets_leave_room_for_the_sound():
    sets = {f"set {n}": [(style, f"ü\n{row % 40}") for row, style in enumerate(STYLES)] for n in range(6)}
    crowded = Model.from_bytes(trained(sets).to_bytes())
    assert len(crowded.label_sets) == 4
    assert set(crowded.groups) >= GROUPS
    assert len(crowded.to_bytes()) < 1_000_000


def test_a_song_gets_the_same_bits_alone_as_in_any_batch():
    many = np.tile(features(), 6)[:-7]
    together = model().embed(many)
    player = Model.from_bytes(model().to_bytes())
    for size in (1, 2, 37):
        apart = np.vstack([player.embed(many[start : start + size]) for start in range(0, COUNT, size)])
        assert np.array_equal(apart, together[: len(apart)])
    assert np.array_equal(together[COUNT:], together[:-COUNT])
    assert player.embed(many[:0]).shape == (0, 64)


def test_training_twice_gives_one_model():
    assert trained({"genre": GENRES}).to_bytes() == trained({"genre": GENRES}).to_bytes()


@pytest.mark.parametrize("count", [1, 2, 3, 7, 20])
def test_tiny_libraries_give_finite_values(count):
    tiny = trained({"genre": [("ab"[row % 2],) for row in range(count)]}, count)
    tiny = Model.from_bytes(tiny.to_bytes())
    assert np.isfinite(tiny.embed(features())).all()
    assert np.isfinite(tiny.likelihoods(features())[1]).all()
    assert len(np.unique(sound(tiny, features()[:count]), axis=0)) == count


@pytest.mark.parametrize("count", [5, 70])
def test_a_library_of_one_song_over_and_over(count):
    copies = np.repeat(features()[:1], count)
    same = train(copies.__getitem__, [""] * count, {"genre": GENRES[:count]})
    assert not sound(Model.from_bytes(same.to_bytes()), copies).any()


def test_songs_added_to_a_library_of_one_are_still_told_apart():
    points = sound(trained({}, 1), features())
    assert np.mean([STYLES[row] == style for row, style in zip(nearest(points), STYLES, strict=True)]) > 0.95


def test_no_songs_is_an_error():
    with pytest.raises(SegueError, match="no songs"):
        trained({}, 0)


def test_a_huge_library_is_sampled_and_its_few_tags_are_found():
    asked = []

    def read(rows):
        asked.append(len(rows))
        return features()[rows % COUNT]

    huge = train(read, [""] * 200_000, {"genre": GENRES + [()] * (200_000 - COUNT)})
    assert sum(asked) < 3000
    assert huge.classifiers["genre"].trust > 0.9


def test_a_reencoded_copy_is_nearest_among_fifteen_untagged_songs(tmp_path):
    paths = music.library(tmp_path, 12, tagged=False)
    ways = [("mp3", "44100", "64k", "0.3"), ("opus", "48000", "48k", "0.1"), ("m4a", "32000", "96k", "0.5")]
    for number, (suffix, rate, bits, volume) in enumerate(ways):
        options = ("-ar", rate, "-b:a", bits, "-af", f"volume={volume}")
        paths.append(music.convert(paths[number + 1], tmp_path / f"copy.{suffix}", *options))
    songs = np.stack([analyse(decode(path)) for path in paths])
    found = nearest(sound(train(songs.__getitem__, [""] * 15, {}), songs))
    assert found[[1, 2, 3, 12, 13, 14]].tolist() == [12, 13, 14, 1, 2, 3]


def test_a_poor_copy_lies_nearer_for_knowing_what_codecs_do(tmp_path, monkeypatch):
    original = music.write(tmp_path / "song.flac", music.song("Metal", 1000))
    copy = music.convert(original, tmp_path / "copy.mp3", "-ar", "16000", "-b:a", "32k")
    pair = np.stack([analyse(decode(path)) for path in (original, copy)])
    knowing = np.linalg.norm(np.subtract(*trained({}).embed(pair)))
    monkeypatch.setattr(space, "_CODEC_WEIGHT", 0)
    assert knowing < 0.9 * np.linalg.norm(np.subtract(*trained({}).embed(pair)))


def test_a_library_with_no_labels_has_no_classifier():
    assert trained({}, 9).label_sets == ()


def test_one_command_rebuilds_what_codecs_do(tmp_path):
    CliRunner().invoke(rebuild_drift, ["--songs", "2", "--output", tmp_path / "drift.npy"], catch_exceptions=False)
    assert np.load(tmp_path / "drift.npy").shape == np.load(space.DRIFT).shape


def test_with_the_network_a_song_gets_the_same_bits_and_words_alone_as_in_a_batch():
    songs = (music.song(style, seed, seconds=9) for seed, style in enumerate(STYLES[:16]))
    heard = np.stack([analyse(Audio((samples,), 9), random_network()) for samples in songs])
    desktop = train(heard.__getitem__, ARTISTS[:16], {"genre": GENRES[:16]}, network=random_network())
    player = Model.from_bytes(desktop.to_bytes())
    assert np.array_equal(np.vstack([player.embed(song[None]) for song in heard]), desktop.embed(heard))
    assert [player.words(song[None])[0] for song in heard] == desktop.words(heard)
    assert [STYLES[row] for row in nearest(sound(player, heard))] == STYLES[:16]
    with pytest.raises(SegueError, match="has not heard"):
        player.embed(features())
