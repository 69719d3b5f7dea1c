import json
import time

import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib.image import imread
from scipy.spatial.distance import pdist

import segue
from segue_tools.cli import main
from segue_tools.pictures import fonts_for
from segue_tools.web.atlas import survey
from segue_tools.web.mds import lay_out
from support import exports


def draw(*arguments):
    result = CliRunner().invoke(main, ["map", *map(str, arguments), "--json"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_flat_cloud_is_laid_out_exactly(dimensions):
    random = np.random.default_rng(0)
    turn = np.linalg.qr(random.normal(size=(64, dimensions)))[0]
    assert lay_out(random.normal(size=(500, dimensions)) @ turn.T, dimensions).stress < 0.01


def test_the_stress_is_true_and_below_that_of_the_principal_components():
    sound = exports.sounds(1500).astype(float)
    sound -= sound.mean(axis=0)
    true = pdist(sound) / np.sqrt(np.mean(pdist(sound) ** 2))
    flat, solid = lay_out(sound, 2), lay_out(sound, 3)
    assert flat.stress == pytest.approx(np.sqrt(np.mean((pdist(flat.places) - true) ** 2)), abs=0.005)
    projected = pdist(sound @ np.linalg.svd(sound, full_matrices=False)[2][:2].T)
    at_best_scale = np.sqrt(1 - (projected @ true) ** 2 / (projected @ projected) / (true @ true))
    assert solid.stress < flat.stress < at_best_scale


@pytest.mark.parametrize("count", [1, 2, 5])
def test_a_few_songs_that_sound_the_same_can_be_mapped(tmp_path, count):
    exports.export(tmp_path, count, np.zeros((count, 64), np.int8))
    assert draw("--library", tmp_path, "-o", tmp_path / "map.png")["stress"] == {"2d": 0, "3d": 0}


@pytest.mark.parametrize("options", [[], ["--3d", "--colour", "mood"]])
def test_a_picture_has_a_colour_for_each_kind(tmp_path, options):
    exports.export(tmp_path, [exports.details(n, **({"genre": "$\\oops{ 雪"} if n < 9 else {})) for n in range(120)])
    assert draw("--library", tmp_path, "-o", tmp_path / "map.png", *options)["songs"] == 120
    colours, counts = np.unique(imread(tmp_path / "map.png")[::2, ::2, :3].reshape(-1, 3), axis=0, return_counts=True)
    assert np.sum((np.ptp(colours, axis=1) > 0.2) & (counts > 10)) >= 5


def test_genres_in_other_scripts_are_drawn_in_a_font_that_has_them(tmp_path):
    """Letters that no font has are all drawn as the same box."""
    pictures = []
    for genre in ("演歌", "民謡"):
        exports.export(tmp_path, [exports.details(n, genre=genre) for n in range(9)])
        draw("--library", tmp_path, "-o", tmp_path / "map.png")
        pictures.append(imread(tmp_path / "map.png"))
    assert not np.array_equal(*pictures)
    assert fonts_for("Rock 演\u0378")[1] == "\u0378"  # Unicode has no such letter


@pytest.mark.parametrize("name", ["index.html", "photo.png", "logo.svg", "paper.pdf"])
def test_a_file_of_the_users_is_replaced_only_by_force(tmp_path, name):
    exports.export(tmp_path, 9)
    (file := tmp_path / name).write_text("mine")
    refusal = CliRunner().invoke(main, ["map", "--library", str(tmp_path), "-o", str(file)])
    assert (refusal.exit_code, file.read_text()) == (1, "mine") and "--force" in refusal.output
    draw("--library", tmp_path, "-o", file, "--force")
    first = file.read_bytes()
    draw("--library", tmp_path, "-o", file, "--colour", "mood")  # Segue's own needs no force
    assert b"mine" != first != file.read_bytes()


def test_old_skips_and_plays_keep_their_colours(tmp_path):
    exports.export(tmp_path, 9)
    long_ago = time.time() - 200 * 86400
    with segue.open(tmp_path) as library:
        skipped, played, often, never = library.songs()[:4]
        plays = [(skipped, 5, "skipped"), (played, 200, "finished"), *[(often, 200, "finished")] * 6]
        library.history.record(segue.Play(*play, long_ago + 300 * n) for n, play in enumerate(plays))
        colouring = survey(library).colourings["plays"]
    names = [colouring.names[colouring.kinds[song.index]] for song in (skipped, played, often, never)]
    assert names == ["Skipped", "Played", "Often played", "Never played"]
