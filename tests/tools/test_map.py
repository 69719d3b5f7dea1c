import json
import os

import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib.image import imread
from playwright.sync_api import expect
from scipy.spatial.distance import pdist

import segue
from segue_tools import m3u
from segue_tools.cli import main
from segue_tools.web.atlas import survey
from segue_tools.web.map_page import map_server
from segue_tools.web.mds import lay_out
from support import exports
from support.browser import chromium, running, visiting
from support.teaching import MARKUP, SONGS, synced_library

expect.set_options(timeout=60_000)

# Where a song of the flat map is on the screen.
PIXEL = """(song) => {
  const { xaxis, yaxis } = $("plot")._fullLayout, box = $("plot").getBoundingClientRect();
  const [x, y] = data.views["2d"][0].axes.map((values) => values[song]);
  return [box.left + xaxis._offset + xaxis.l2p(x), box.top + yaxis._offset + yaxis.l2p(y)];
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def draw(*arguments):
    result = CliRunner().invoke(main, ["map", *map(str, arguments), "--json"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def ready(page):
    page.locator("body[data-ready]").wait_for(timeout=120_000)


def expect_playing(page):
    page.wait_for_function("() => !$('audio').paused && $('audio').readyState >= 3")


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


def test_the_offline_page(browser, tmp_path_factory, tmp_path):
    _, index = synced_library(tmp_path_factory)
    with segue.open(index) as library:
        marked, plain = library.find("Folk/#1 übrig 100%.flac"), library.find("Song 001")
        nearest = [match.song.title for match in library.similar(plain)]
        library.history.love(plain)
    assert list(draw("-o", tmp_path / "map.html", "--compare")["stress"])[2:] == ["Marsyas", "LDA", "CART", "Segue"]

    with visiting(browser, (tmp_path / "map.html").as_uri()) as page:
        ready(page)
        expect(page.locator(".annotation")).to_have_count(4)
        page.get_by_role("button", name="2D").click()
        expect(page.locator("#about")).to_contain_text(f"{SONGS} songs · stress 0.")
        page.get_by_role("button", name="Plays").click()
        expect(page.locator("#legend li")).to_have_text(["Loved1", f"Never played{SONGS - 1}"])
        page.locator("#legend button").last.click()  # leaves the loved song alone under the pointer
        page.mouse.move(*page.evaluate(PIXEL, plain.index))
        expect(page.locator("#tip")).to_contain_text("Song 001")
        page.mouse.click(*page.evaluate(PIXEL, plain.index))
        expect(page.locator("#songs bdi:not(.faint)")).to_have_text(nearest)
        expect_playing(page)

        page.keyboard.type("/ONERROR folk")
        expect(page.locator("#heading")).to_have_text("1 song found")
        page.keyboard.press("Enter")
        expect(page.locator("#title")).to_have_text(marked.title)
        expect_playing(page)
        assert marked.title == MARKUP and page.locator("aside img, aside b").count() == 0
        page.keyboard.press("Escape")
        page.keyboard.type("/song 001")
        expect(page.get_by_role("searchbox")).to_have_value("song 001")

        page.get_by_role("button", name="3D").click()
        expect(page.locator("#scene canvas")).to_be_visible()


def test_a_lasso_becomes_a_playlist_with_paths_byte_for_byte(browser, tmp_path):
    odd = os.fsdecode(b"caf\xe9 ") if os.name == "posix" else "café "
    exports.export(tmp_path, [exports.details(n, path=f"{odd}☃ {n}.flac") for n in range(120)])
    draw("--library", tmp_path, "-o", tmp_path / "map.html")
    with visiting(browser, (tmp_path / "map.html").as_uri()) as page, segue.open(tmp_path) as library:
        ready(page)
        across = np.array([page.evaluate(PIXEL, song)[0] for song in range(120)])
        ordered = np.sort(across)[30:90]
        edge = ordered[np.diff(ordered).argmax()] + np.diff(ordered).max() / 2
        page.get_by_role("button", name="Lasso").click()
        page.mouse.move(10, 60)
        page.mouse.down()
        for corner in ((edge, 60), (edge, 750), (10, 750)):
            page.mouse.move(*corner, steps=2)
        page.mouse.up()
        inside = [song for song in library.songs() if across[song.index] < edge]
        expect(page.locator("#heading")).to_have_text(f"{len(inside)} songs lassoed")

        page.locator("#songs button").first.click()
        expect(page.locator("#silent")).to_be_visible()  # these songs have no files
        with page.expect_download() as download:
            page.get_by_role("button", name="Save as a playlist").click()
        expected = m3u.render(inside, m3u.under(tmp_path.as_posix()))
        assert sorted(download.value.path().read_bytes().splitlines()) == sorted(expected.splitlines())

        page.keyboard.press("Escape")
        expect(page.locator("#listing")).to_be_hidden()
        page.wait_for_function("() => $('plot').data.every((trace) => !trace.selectedpoints)")


def test_the_served_page_plays_clips(browser, tmp_path_factory):
    _, index = synced_library(tmp_path_factory)
    with segue.open(index) as library:
        server = map_server(survey(library))
    with running(server), visiting(browser, server.url) as page:
        ready(page)
        page.get_by_role("searchbox").fill("song 002")
        page.locator("#songs button").click()
        expect_playing(page)
