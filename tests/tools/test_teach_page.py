"""The sixteen song test in Chromium, by keys, clicks and touches."""

import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from segue_tools.catalogue.store import read_catalogue
from segue_tools.sync import sync
from segue_tools.teach.exchange import add_tests, read_tests
from segue_tools.teach.store import ListeningTest, editing_tests, load_tests
from segue_tools.teach.triplets import Sorting
from segue_tools.web.sitting import Sitting
from segue_tools.web.teaching import teaching_server
from support.browser import (
    DESKTOP,
    PHONE,
    SMALL_PHONE,
    chromium,
    expect_uncovered,
    expect_whole,
    press_at,
    running,
    visiting,
)
from support.teaching import MARKUP, own_library, synced_library, write_tests

LONG_TITLE = "Sonata No. 2 in G major for violin and basso continuo, Op. 50: III. Allegro ma non troppo"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def catalogue(tmp_path_factory):
    synced_library(tmp_path_factory)
    return read_catalogue()


@contextmanager
def taking(browser, catalogue, size=DESKTOP, sitting=None):
    server = teaching_server(sitting or Sitting(catalogue))
    with running(server), visiting(browser, server.url, size) as page:
        expect(page.locator("#prompt")).to_have_text("Play the target first.")
        yield page


def begin_with(catalogue, target, *songs):
    with editing_tests(catalogue) as tests:
        tests.append(ListeningTest(Sorting(target.id), asked=tuple(song.id for song in songs)))


def expect_sound(page, card):
    """The card's meter runs only once its clip has been decoded and started."""
    expect(page.locator(f"#{card} .role")).to_contain_text("playing")
    page.locator(f"#{card} .meter").wait_for(state="visible")


def expect_song(page, number):
    expect(page.locator("#current .role")).to_contain_text(f"Song {number} of")


def hear_both(page):
    for card in ("target", "current"):
        page.keyboard.press("Space")
        expect_sound(page, card)


def answer(page, *keys):
    for key in keys:
        expect(page.locator("#near")).to_be_enabled()
        page.keyboard.press(key)
    expect(page.locator("#saved")).to_have_text("Saved")


def answers(catalogue):
    """Those of the last test, in the page's order."""
    test = load_tests(catalogue)[-1]
    return " ".join(map(test.answer_of, test.asked)).strip()


def test_a_whole_test_by_keys_with_undo_across_a_reload(browser, catalogue):
    begin_with(catalogue, *catalogue.songs[:6])
    with taking(browser, catalogue) as page:
        page.keyboard.press("ArrowLeft")  # nothing has been heard, so this is no answer
        expect_sound(page, "target")
        page.keyboard.press("Space")
        answer(page, "ArrowLeft", "ArrowRight", "ArrowDown")
        page.locator("#near-songs button").click()
        answer(page, "j")
        assert answers(catalogue) == "far far out"

        page.reload()
        expect_song(page, 4)
        for number, left in ((1, "near far out"), (3, "near far")):
            page.get_by_role("button", name="Undo").click()
            expect_song(page, number)
            assert answers(catalogue) == left
        page.keyboard.press("t")
        expect_sound(page, "target")
        page.keyboard.press("Space")
        answer(page, "x", "f", "j")
        expect(page.locator("#prompt")).to_contain_text("All sorted")
        for key, number in ((",", 5), (",", 4), (".", 5), (".", 1)):
            page.keyboard.press(key)
            expect_song(page, number)
        answer(page, "f")
        page.keyboard.press("Enter")
        expect(page.locator("#count")).to_have_text("Test 2")
        expect_sound(page, "target")
        done, begun = load_tests(catalogue)
        assert (len(done.answers.near), len(done.answers.far), len(begun.asked)) == (2, 2, 15)
        assert begun.answers.target != done.answers.target


def test_the_page_and_the_terminal_tell_of_new_weights_once(browser, catalogue, tmp_path):
    add_tests(catalogue, read_tests(catalogue, write_tests(tmp_path / "tests.jsonl", catalogue.music, 12)))
    command = [sys.executable, "-uc", "from segue_tools.cli import main; main()", "teach", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as segue:
        try:
            with visiting(browser, segue.stdout.readline().split()[-1]) as page:
                expect(page.locator("#stage")).to_be_visible()
                page.get_by_role("button", name="Learn").click()
                expect(page.locator("#message")).to_contain_text("New weights", timeout=180_000)
                expect(page.locator("#message")).to_contain_text("Exported to")
                page.keyboard.press("q")
                expect(page.locator("#count")).to_contain_text("Finished")
                expect(page.locator("#message")).to_contain_text("Nothing changed")
            said = segue.communicate(timeout=60)[0]
        finally:
            segue.kill()
    assert [said.count(words) for words in ("New weights", "Exported to", "Nothing changed")] == [1, 1, 1]
    assert segue.returncode == 0


def test_only_a_song_that_has_sounded_is_answered(browser, catalogue):
    begin_with(catalogue, *catalogue.songs[:4])
    with taking(browser, catalogue) as page:
        held = []
        page.route(f"**/clip/{catalogue.songs[3].id}", lambda route: held.append(route))
        page.reload()
        expect_song(page, 1)
        hear_both(page)
        page.locator("#near").dblclick()
        expect(page.locator("#far")).to_be_enabled()
        expect(page.locator("#saved")).to_have_text("Saved")
        assert answers(catalogue) == "near"

        answer(page, "ArrowRight")
        expect(page.locator("#current .role")).to_have_text("Song 3 of 3 · loading")
        expect(page.locator("#prompt")).to_have_text("Loading…")
        page.wait_for_timeout(700)  # long enough to have been heard, had it sounded
        page.keyboard.press("ArrowLeft")
        page.locator("#out").click(force=True)
        expect_song(page, 3)
        held.pop().continue_()
        expect_sound(page, "current")
        assert answers(catalogue) == "near far"


def test_two_quick_presses_are_one_answer_even_with_the_next_clip_at_hand(browser, catalogue):
    with taking(browser, catalogue, PHONE) as page:
        hear_both(page)
        page.keyboard.press(".")
        expect_sound(page, "current")
        page.keyboard.press(",")
        expect(page.locator("#near")).to_be_enabled()
        page.clock.install()
        page.clock.pause_at(time.time() + 600)  # however slow this machine is, no time passes between the taps
        box = page.locator("#near").bounding_box()
        page.touchscreen.tap(box["x"] + 9, box["y"] + 9)
        expect_song(page, 2)
        expect_sound(page, "current")
        page.touchscreen.tap(box["x"] + 70, box["y"] + 30)
        page.keyboard.press("ArrowLeft")
        expect(page.locator("#saved")).to_have_text("Saved")
        assert answers(catalogue) == "near"


@pytest.mark.parametrize("size", [SMALL_PHONE, PHONE])
def test_a_phone_shows_every_button_a_long_title_and_a_notice_that_can_be_dismissed(browser, catalogue, size):
    sitting = Sitting(catalogue)
    songs = sitting.catalogue.songs
    songs[1] = replace(songs[1], tags=replace(songs[1].tags, title=LONG_TITLE))
    begin_with(catalogue, *songs[:4])
    buttons = ["#near", "#out", "#far", "#undo", "#pause", "#next", "#learn", "#finish"]
    with taking(browser, catalogue, size, sitting) as page:
        expect_uncovered(page, "#target .sign", "#current .sign", *buttons)
        expect_whole(page.locator("#current .title"))
        place = page.locator("#near").bounding_box()
        for card in ("target", "current"):
            page.locator(f"#{card} .sign").tap()
            expect_sound(page, card)
        page.locator("#near").tap()
        expect_whole(page.locator("#near-songs bdi").first)
        page.locator("#learn").tap()
        expect(page.locator("#message")).to_contain_text("More tests are needed")
        expect_whole(page.locator("#message"))
        expect_uncovered(page, "#notice", *buttons)
        assert page.locator("#near").bounding_box() == place
        page.get_by_role("button", name="Dismiss").tap()
        expect(page.locator("#notice")).to_be_hidden()


def test_undo_reopens_a_test_that_a_stray_key_closed(browser, catalogue):
    with taking(browser, catalogue) as page:
        hear_both(page)
        answer(page, "f")
        before, title = load_tests(catalogue), page.locator("#target .title").text_content()
        page.keyboard.press("n")
        expect(page.locator("#message")).to_contain_text("14 songs unsorted. Undo")
        page.get_by_role("button", name="Next test").click()
        expect(page.locator("#notice")).to_be_hidden()
        page.keyboard.press("z")
        expect(page.locator("#target .title")).to_have_text(title)
        expect_song(page, 2)
        assert load_tests(catalogue) == before


def test_pause_goes_on_with_the_same_card_and_keys_go_by_position(browser, catalogue):
    with taking(browser, catalogue) as page:
        press_at(page, "KeyT", "е")  # a Russian layout
        expect_sound(page, "target")
        press_at(page, "KeyP", "з")
        expect(page.locator("#target .role")).to_have_text("Target")
        page.keyboard.press("p")
        expect_sound(page, "target")
        page.keyboard.press("Space")
        expect(page.locator("#far")).to_be_enabled()
        press_at(page, "KeyJ", "h")  # Dvorak
        expect(page.locator("#far-songs li")).to_have_count(1)
        press_at(page, "KeyY", "z")  # German, where the Z has a position that means nothing
        expect(page.locator("#far-songs li")).to_have_count(0)


def test_a_page_follows_another(browser, catalogue):
    with taking(browser, catalogue) as first, visiting(browser, first.url) as second:
        expect_song(second, 1)
        hear_both(first)
        answer(first, "f")
        expect_song(second, 2)
        hear_both(second)
        second.locator("#near-songs button").click()
        answer(second, "j")
        expect(first.locator("#far-songs li")).to_have_count(1)
        expect(first.locator("#near-songs li")).to_have_count(0)
        second.keyboard.press("n")
        expect(first.locator("#far-songs li")).to_have_count(0)
        expect(first.locator("#target .title")).to_have_text(second.locator("#target .title").text_content())


def test_a_moved_file_is_named_and_plays_after_a_sync(browser, tmp_path_factory, tmp_path):
    music = own_library(tmp_path_factory, tmp_path / "Music")
    catalogue = read_catalogue()
    begin_with(catalogue, *catalogue.songs[:3])
    (music / catalogue.songs[1].path).rename(music / "Moved.flac")
    with taking(browser, catalogue) as page:
        page.keyboard.press("Space")
        expect_sound(page, "target")
        page.keyboard.press("Space")
        expect(page.locator("#message")).to_contain_text("The file is missing")
        expect(page.locator("#near")).to_be_disabled()
        expect(page.locator("#out")).to_be_enabled()
        sync(music, jobs=1)
        page.get_by_role("button", name="Try again").click()
        answer(page, "f")
        assert answers(catalogue) == "near"


def test_a_server_that_stops_is_named_and_an_unsaved_answer_can_be_sent_again(browser, catalogue):
    server = teaching_server(Sitting(catalogue))
    with running(server), visiting(browser, server.url) as page:
        expect_song(page, 1)
        hear_both(page)
        page.route("**/{answer,test}", lambda route: route.abort())
        page.locator("#near").click()
        expect(page.locator("#saved")).to_have_text("Not saved")
        expect(page.locator("#near-songs li")).to_have_count(0)
        expect_song(page, 1)
        page.unroute_all()
        with page.expect_response("**/test"):
            expect(page.locator("#message")).to_contain_text("Segue has stopped")
        page.get_by_role("button", name="Try again").click()
        expect(page.locator("#saved")).to_have_text("Saved")
        assert answers(catalogue) == "near"

        server.stop()
        expect(page.locator("#message")).to_contain_text("Segue has stopped. Run “segue teach” again")


def test_tags_stay_text(browser, catalogue):
    marked = next(song for song in catalogue.songs if song.tags.title == MARKUP)
    begin_with(catalogue, catalogue.songs[0], marked, catalogue.songs[1])
    with taking(browser, catalogue) as page:
        expect(page.locator("#current .title")).to_have_text(MARKUP)
        hear_both(page)
        answer(page, "ArrowLeft")
        expect(page.locator("#near-songs bdi").first).to_have_text(MARKUP)
        assert page.locator("img, b").count() == 0
        page.keyboard.press("h")
        expect(page.locator("#near-songs li")).to_have_text("Song 1")
