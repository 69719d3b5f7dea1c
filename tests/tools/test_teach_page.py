from dataclasses import replace

import pytest
from playwright.sync_api import expect

from segue_tools.catalogue.store import read_catalogue
from segue_tools.teach.store import ListeningTest, editing_tests, load_tests
from segue_tools.teach.triplets import Sorting
from segue_tools.web.sitting import Sitting
from segue_tools.web.teaching import teaching_server
from support.browser import chromium, running, visiting
from support.teaching import MARKUP, synced_library

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def catalogue(tmp_path_factory):
    synced_library(tmp_path_factory)
    return read_catalogue()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def expect_sound(page, card):
    """The card's meter runs only once its clip has been decoded and started."""
    expect(page.locator(f"#{card}")).to_contain_class("playing")
    page.locator(f"#{card} .meter").wait_for(state="visible")


def test_a_whole_test_by_keys_with_undo_and_a_reload(browser, catalogue):
    server = teaching_server(Sitting(catalogue))
    with running(server) as thread, visiting(browser, server.url) as page:
        expect(page.locator("#prompt")).to_contain_text("Press Space")
        press(page, "ArrowLeft")  # nothing has been heard, so this is no answer
        expect_sound(page, "target")
        press(page, "Space")
        expect_sound(page, "current")
        press(page, "ArrowLeft", "ArrowRight", "ArrowDown", "ArrowLeft", "z", "ArrowRight")
        expect(page.locator("#saved")).to_have_text("Saved")
        (test,) = load_tests(catalogue)
        first, second, third, fourth = test.asked[:4]
        assert (test.answers.near, test.answers.far, test.left_out) == ((first,), (second, fourth), (third,))

        page.reload()
        expect(page.locator("#current .role")).to_have_text("Song 5 of 15")
        press(page, "Space", "Space", *["f"] * 5, *["j"] * 6)
        expect(page.locator("#prompt")).to_contain_text("All sorted")
        for key, number in ((",", 15), (",", 14), (".", 15), (".", 1)):
            press(page, key)
            expect(page.locator("#current .role")).to_have_text(f"Song {number} of 15")
        page.locator("#out-songs button").click()
        page.locator("#far").click()
        press(page, "Enter")
        expect(page.locator("#count")).to_have_text("Test 2")
        expect_sound(page, "target")
        done, begun = load_tests(catalogue)
        assert (len(done.answers.near), len(done.answers.far), done.asked) == (6, 9, ())
        assert begun.answers.target != done.answers.target

        press(page, "q")
        expect(page.locator("#count")).to_contain_text("Finished")
        expect(page.locator("#notice")).to_contain_text("More tests are needed: 1 of")
        thread.join(30)
        assert not thread.is_alive()


def test_tags_stay_text_and_a_missing_file_can_only_be_left_out(browser, catalogue):
    sitting = Sitting(catalogue)
    songs = sitting.catalogue.songs
    songs[0] = replace(songs[0], path="gone.flac")
    marked = next(song for song in songs if song.tags.title == MARKUP)
    with editing_tests(catalogue) as tests:
        tests.append(ListeningTest(Sorting(songs[1].id), asked=(songs[0].id, marked.id)))
    server = teaching_server(sitting)
    with running(server), visiting(browser, server.url) as page:
        expect(page.locator("#test")).to_be_visible()
        press(page, "Space", "Space")
        expect(page.locator("#prompt")).to_contain_text("cannot be played")
        press(page, "ArrowLeft", "ArrowDown")
        expect(page.locator("#current .title")).to_have_text(MARKUP)
        press(page, "ArrowLeft")
        expect(page.locator("#near-songs bdi").first).to_have_text(MARKUP)
        expect(page.locator("#out-songs li")).to_have_count(1)
        assert page.locator("img, b").count() == 0
        press(page, "h")
        expect(page.locator("#near-songs li")).to_have_text("Song 2")


def test_an_answer_that_was_not_saved_is_taken_back_and_said(browser, catalogue):
    server = teaching_server(Sitting(catalogue))
    with running(server), visiting(browser, server.url) as page:
        expect(page.locator("#test")).to_be_visible()
        page.route("**/answer", lambda route: route.abort())
        press(page, "Space", "Space", "ArrowLeft")
        expect(page.locator("#notice")).to_contain_text("Segue has stopped")
        expect(page.locator("#near-songs li")).to_have_count(0)
