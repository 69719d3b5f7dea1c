"""The map's page in Chromium, by keys, clicks and touches. Dots are found in screenshots, as an eye finds them."""

import io
import os
import time
from contextlib import contextmanager

import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib.image import imread
from playwright.sync_api import expect

import segue
from segue_tools import m3u
from segue_tools.catalogue.store import read_catalogue
from segue_tools.cli import main
from segue_tools.sync import sync
from segue_tools.web.atlas import survey
from segue_tools.web.map_page import map_server
from segue_tools.web.sitting import Sitting
from support import exports, music
from support.browser import (
    DESKTOP,
    SMALL_PHONE,
    chromium,
    expect_uncovered,
    expect_whole,
    running,
    touch,
    visiting,
)
from support.teaching import MARKUP, SONGS, own_library, synced_library

LOVED, BANNED = (242, 92, 162), (194, 59, 59)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@contextmanager
def mapping(browser, folder, *options, size=DESKTOP):
    arguments = ["map", "--library", str(folder), "-o", str(folder / "map.html"), *options]
    assert CliRunner().invoke(main, arguments, catch_exceptions=False).exit_code == 0
    with visiting(browser, (folder / "map.html").as_uri(), size) as page:
        page.locator("body[data-ready]").wait_for()
        yield page


@pytest.fixture
def marked(tmp_path):
    """Songs round a ring, and inside it a loved one and a banned one, which "marker" finds."""
    turns = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    sound = np.zeros((14, 64), np.int8)
    sound[:2, :3] = (14, 0, 0), (-14, 0, 0)
    sound[2:, :3] = np.transpose([60 * np.cos(turns), 45 * np.sin(turns), 20 * np.cos(2 * turns)])
    titles = ["Loved marker", "Banned marker", *(f"Ring {n}" for n in range(12))]
    exports.export(tmp_path, [exports.details(n, title=title) for n, title in enumerate(titles)], sound)
    with segue.open(tmp_path) as library:
        library.history.love("Loved marker")
        library.history.ban("Banned marker")
    return tmp_path


def markers(page, until=lambda dots: True):
    """Where the loved dot and the banned dot are on the screen, once both are drawn and `until` holds of them."""
    deadline = time.monotonic() + 60
    while True:
        page.evaluate("() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        box = page.locator("#map").bounding_box()
        corner = np.array([box["x"], box["y"]])
        picture = imread(io.BytesIO(page.screenshot(clip=box)))[..., :3] * 255
        found = [
            np.argwhere(np.abs(picture - np.multiply(colour, 0.93)).max(axis=2) < 22) for colour in (LOVED, BANNED)
        ]
        dots = all(map(len, found)) and np.array([np.median(at, axis=0)[::-1] + corner for at in found])
        if dots is not False and until(dots):
            return dots
        assert time.monotonic() < deadline, dots


def apart(dots):
    return np.linalg.norm(dots[0] - dots[1])


def expect_markers(page, wanted):
    markers(page, lambda dots: np.abs(dots - wanted).max() < 3)


def expect_playing(page):
    page.wait_for_function("() => !$('audio').paused && $('audio').readyState >= 3")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_the_offline_page(browser, tmp_path_factory):
    _, index = synced_library(tmp_path_factory)
    with segue.open(index) as library:
        nearest = [match.song.title for match in library.similar("Song 001")]
        library.history.love("Song 001")
        library.history.ban("Song 002")
    with mapping(browser, index, "--compare") as page:
        expect(page.locator(".annotation b, .annotation tspan")).to_have_text(["Marsyas", "LDA", "CART", "Segue"])
        button(page, "2D").click()
        expect(page.locator("#about")).to_contain_text(f"{SONGS} songs · stress 0.")
        button(page, "Plays").click()
        expect(page.locator("#legend li")).to_have_text(["Loved1", "Banned1", f"Never played{SONGS - 2}"])
        page.locator("#legend button").last.click()  # leaves the loved song alone under the pointer
        loved, _ = markers(page)
        page.mouse.move(*loved)
        expect(page.locator("#tip")).to_contain_text("Song 001")
        page.mouse.click(*loved)
        expect(page.locator("#songs bdi:not(.faint)")).to_have_text(nearest)
        expect_playing(page)

        page.keyboard.type("/ONERROR folk")
        expect(page.locator("#picked")).to_have_text("1 found")
        page.keyboard.press("Enter")
        expect(page.locator("#title")).to_have_text(MARKUP)
        expect_playing(page)
        assert page.locator("aside img, aside b").count() == 0
        page.keyboard.press("Escape")
        expect(page.locator("#legend [aria-pressed=false]")).to_have_count(0)
        expect(page.locator("#listing")).to_be_hidden()


@pytest.mark.parametrize("view", ["2D", "3D"])
def test_the_view_stays_until_it_is_asked_to_go_back(browser, marked, view):
    with mapping(browser, marked, "--colour", "plays", *["--3d"] * (view == "3D")) as page:
        whole = markers(page)
        page.mouse.move(*whole.mean(axis=0))
        page.mouse.wheel(0, -200)
        page.mouse.down()
        page.mouse.move(*whole.mean(axis=0) + 20, steps=2)
        page.mouse.up()
        moved = markers(page, lambda dots: apart(dots) > 1.1 * apart(whole))

        page.mouse.click(*moved[0])
        expect(page.locator("#title")).to_have_text("Loved marker")
        expect_markers(page, moved)
        page.keyboard.type("/marker")
        for name in ("Genre", "Lasso", "Plays"):
            button(page, name).click()
        expect_markers(page, moved)

        page.set_viewport_size({"width": 500, "height": 800})
        markers(page, lambda dots: apart(dots) < 0.9 * apart(moved))
        page.set_viewport_size({"width": 1280, "height": 800})
        expect_markers(page, moved)
        button(page, "Show all").click()
        expect_markers(page, whole)


@pytest.mark.parametrize("view", ["2D", "3D"])
def test_fingers_pinch_drag_and_tap(browser, marked, view):
    with mapping(browser, marked, "--colour", "plays", *["--3d"] * (view == "3D"), size=SMALL_PHONE) as page:
        whole = markers(page)
        middle, across = whole.mean(axis=0), np.array([30, 0])
        touch(page, (middle - across, middle - 2 * across), (middle + across, middle + 2 * across))
        pinched = markers(page, lambda dots: apart(dots) == pytest.approx(2 * apart(whole), rel=0.1))
        touch(page, (middle, middle + across))
        dragged = markers(page, lambda dots: np.abs(dots - pinched).max() > 5)
        expect(page.locator("#chosen")).to_be_hidden()
        page.touchscreen.tap(*dragged[1] + (9, 9))  # a finger is not exact
        expect(page.locator("#title")).to_have_text("Banned marker")
        assert page.evaluate("visualViewport.scale") == 1


def test_a_small_phone_shows_the_map_the_player_and_the_results_together(browser, tmp_path):
    title = "Sonata No. 2 in G major for violin and continuo, Op. 50"
    songs = [exports.details(n, title=title, genre=f"Genre number {n % 17}", path=f"{n}.flac") for n in range(60)]
    music.write(tmp_path / "0.flac", music.song("Folk", seconds=8))
    with mapping(browser, exports.export(tmp_path, songs), size=SMALL_PHONE) as page:
        page.locator("#search").tap()
        page.keyboard.type("rock\nx")
        page.keyboard.press("Backspace")
        page.wait_for_function("() => $('audio').readyState")
        expect_uncovered(page, "#search", "#audio", "#songs li:first-child", "#save", "#lasso", "#home")
        for name in page.locator("#songs li:first-child bdi").all():
            expect_whole(name)
        assert (
            page.locator("#legend").bounding_box()["height"] < 50 < 220 < page.locator("#map").bounding_box()["height"]
        )
        page.locator("#legend button").last.tap()
        expect(page.locator("#legend button").last).to_have_attribute("aria-pressed", "false")
        expect(page.locator("#legend button").last).to_be_in_viewport()

        page.locator("#search").tap()
        page.set_viewport_size({"width": 360, "height": 340})  # what the keyboard on the screen leaves
        expect_uncovered(page, "#search", "#audio", "#songs li:first-child")
        page.locator("#songs button").nth(1).tap()
        expect(page.locator("#songs button").nth(1)).to_have_attribute("aria-current", "true")


def test_results_stay_while_they_are_tried(browser, marked):
    with mapping(browser, marked) as page:
        page.keyboard.type("/marker")
        found = page.locator("#songs bdi:not(.faint)").all_text_contents()
        for title in (*found, found[0]):
            page.keyboard.press("Enter")
            expect(page.locator("#title")).to_have_text(title)
        page.locator("#songs button").last.click()
        expect(page.locator("#title")).to_have_text(found[1])
        expect(page.locator("#songs bdi:not(.faint)")).to_have_text(found)
        button(page, "Sounds like").click()
        expect(page.locator("#songs li")).to_have_count(10)
        button(page, "2 found").click()
        expect(page.locator("#songs bdi:not(.faint)")).to_have_text(found)


def test_the_search_finds_what_the_engine_does_in_its_order(browser, tmp_path):
    names = [
        *[("Jóga", "Bjørk"), ("Bjork", "A tribute"), ("Røde Sø", "Æble"), ("Thunder", "AC/DC"), ("Straße", "İpek")],
        *[("Don’t Go", "Simon & Garfunkel"), ("Go", "Don"), ("Going", "Donna"), ("दिल", "राम"), ("दाल", "राम")],
        *[("ガラス", "東京"), ("사랑", "아이"), ("Οδός", "Йога"), ("☃", "?"), ("Duet", "Lead feat. Bob")],
    ]
    songs = [exports.details(n, title=title, artist=artist) for n, (title, artist) in enumerate(names)]
    songs.append(exports.details(20, title="", artist="", album="", genre="", path="Holiday tapes/01.flac"))
    typed = [
        *[
            "bjork",
            "BJØRK",
            "joga",
            "rode so",
            "aeble",
            "acdc",
            "ac/dc",
            "strasse",
            "ipek",
            "don't",
            "don´t",
            "𝐆𝐨",
            "don go",
            "go",
        ],
        *["simon and", "&", "दिल", "ｶﾞﾗｽ", "東", "사랑", "ΟΔΌΣ", "йога", "☃", "bob", "holiday", "album 0", "nothing"],
    ]
    with mapping(browser, exports.export(tmp_path, songs)) as page, segue.open(tmp_path) as library:
        for words in typed:
            page.locator("#search").fill(words)
            wanted = [song.title or song.path for song in library.search(words)]
            assert page.locator("#songs bdi:not(.faint)").all_text_contents() == wanted, words
        assert library.search("holiday") and len(library.search("bjork")) == 2


def test_a_lasso_becomes_a_playlist_with_paths_byte_for_byte(browser, tmp_path):
    odd = os.fsdecode(b"caf\xe9 ") if os.name == "posix" else "café "
    songs = [exports.details(n, path=f"{odd}☃ {n}.flac" if n else "two\nlines.flac") for n in range(40)]
    sound = exports.sounds(40) // 8
    sound[:, 0] = np.where(np.arange(40) < 25, -50, 50)  # two clusters, on either side of the map
    with mapping(browser, exports.export(tmp_path, songs, sound)) as page, segue.open(tmp_path) as library:
        inside = [song for song in library.songs() if song.id <= 25]
        box = page.locator("#map").bounding_box()
        outer = 2 if survey(library).flat.places[inside[0].index, 0] < 0 else box["width"] - 2
        middle, top, bottom = box["width"] / 2, box["y"] + 2, box["y"] + box["height"] - 2
        button(page, "Lasso").click()
        page.mouse.move(outer, top)
        page.mouse.down()
        for corner in ((middle, top), (middle, bottom), (outer, bottom)):
            page.mouse.move(*corner, steps=2)
        page.mouse.up()
        expect(page.locator("#picked")).to_have_text("25 lassoed")

        page.locator("#songs button").first.click()
        expect(page.locator("#silent")).to_contain_text("The file has moved")  # these songs have no files
        with page.expect_download() as download:
            button(page, "Save as a playlist").click()
        expected = m3u.render(inside, m3u.under(tmp_path.as_posix()))
        assert sorted(download.value.path().read_bytes().splitlines()) == sorted(expected.splitlines())
        expect(page.locator("#saved")).to_contain_text("Saved 24 songs as a playlist. Left out 1 song")
        expect(page.locator("#saved")).to_contain_text("Song 0")


def test_the_tracks_of_a_cue_sheet_play_in_the_file_and_as_clips(browser, tmp_path):
    tracks = [music.song(genre, n, 9) for n, genre in enumerate(("Folk", "Metal", "Techno", "Ambient", "Folk"))]
    folder = music.write(tmp_path / "Music" / "album.flac", np.concatenate(tracks)).parent
    sheet = "".join(f'TRACK 0{n + 1} AUDIO\nTITLE "Part {n + 1}"\nINDEX 01 00:{9 * n:02}:00\n' for n in range(5))
    (folder / "album.cue").write_text(f'PERFORMER "Us"\nFILE "album.flac" WAVE\n{sheet}')
    sync(folder, jobs=1)
    with mapping(browser, folder) as page:
        page.keyboard.type("/part 3\n")
        page.wait_for_function("() => $('audio').played.length && $('audio').paused")  # at the track's end
        assert page.evaluate("$('audio').played.start(0)") == pytest.approx(21, abs=0.1)
    sitting = Sitting(read_catalogue())
    third = next(song for song in sitting.catalogue.songs if song.tags.title == "Part 3")
    assert sitting.find_sound(third.id) == (folder / "album.flac", 18, 27)


def test_the_served_page_finds_a_genre_as_tagged_seeks_and_follows_a_moved_file(browser, tmp_path_factory, tmp_path):
    folder = own_library(tmp_path_factory, tmp_path / "Music")
    music.write(folder / "loud.flac", music.song("Metal", 99, 8), title="Loud", artist="Us", genre="Punk")
    sync(folder, jobs=1)
    CliRunner().invoke(main, ["genres", "--merge", "Punk", "Rock"])
    sync(folder, jobs=1)
    with segue.open(folder) as library:
        assert library.find("Loud").genre == "Rock"
        server = map_server(survey(library))
    (folder / "loud.flac").rename(folder / "moved.flac")
    with running(server), visiting(browser, server.url) as page:
        page.locator("body[data-ready]").wait_for()
        page.keyboard.type("/punk\n")
        expect(page.locator("#silent")).to_contain_text("The file is missing")
        expect(page.locator("#silent")).not_to_contain_text("--serve")
        sync(folder, jobs=1)
        button(page, "Try again").click()
        page.wait_for_function("() => $('audio').played.length")

        page.evaluate("$('audio').pause(), ($('audio').currentTime = 0)")
        page.wait_for_function("() => !$('audio').seeking")
        page.locator("#audio").click(position={"x": 195, "y": 18})  # late in the seek bar
        page.wait_for_function("() => $('audio').paused && !$('audio').seeking && $('audio').currentTime > 3")

        server.stop()
        page.locator("#songs button").first.click()
        expect(page.locator("#silent")).to_contain_text("Segue has stopped")
