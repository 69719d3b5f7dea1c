"""The main path through both pages in the system's own Firefox, which Playwright cannot drive but Marionette can."""

import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

import segue
from segue_tools.catalogue.store import read_catalogue
from segue_tools.teach.store import load_tests
from segue_tools.web.atlas import survey
from segue_tools.web.map_page import map_server
from segue_tools.web.sitting import Sitting
from segue_tools.web.teaching import teaching_server
from support.browser import running
from support.programs import need
from support.teaching import synced_library


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    log = tmp_path_factory.mktemp("firefox") / "log"
    no_speakers = {"media.cubeb.force_mock_context": True}  # without an output, Firefox starts no sound
    firefox = Marionette(bin=need("firefox-esr"), headless=True, port=0, gecko_log=str(log), prefs=no_speakers)
    try:
        firefox.start_session()
        yield firefox
        firefox.quit()
    finally:
        firefox.cleanup()


def wait_for(firefox, condition):
    script = f"return {condition}"
    Wait(firefox, timeout=90).until(lambda _: firefox.execute_script(script, sandbox=None), message=condition)


def wait_for_text(firefox, id, text):
    wait_for(firefox, f"document.getElementById({id!r}).textContent.includes({text!r})")


def mouse(firefox):
    return firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})


def type_keys(firefox, keys):
    firefox.actions.sequence("key", "keyboard").send_keys(keys).perform()


def test_songs_are_heard_sorted_and_learned_from(firefox, tmp_path_factory):
    synced_library(tmp_path_factory)
    server = teaching_server(Sitting(read_catalogue()))
    can_answer = "document.getElementById('near').ariaDisabled === 'false'"
    with running(server):
        firefox.navigate(server.url)
        wait_for_text(firefox, "prompt", "Play the target")
        firefox.find_element(By.ID, "target").click()
        wait_for_text(firefox, "target", "playing")
        type_keys(firefox, " ")
        wait_for(firefox, can_answer)
        mouse(firefox).click(firefox.find_element(By.ID, "near")).perform()
        wait_for(firefox, can_answer)
        type_keys(firefox, Keys.ARROW_RIGHT)
        firefox.find_element(By.ID, "finish").click()
        wait_for_text(firefox, "message", "More tests are needed: 1 of")
    (test,) = load_tests(read_catalogue())
    assert (test.answers.near, test.answers.far) == (test.asked[:1], test.asked[1:2])


def test_a_song_is_found_and_the_map_is_lassoed(firefox, tmp_path_factory):
    with segue.open(synced_library(tmp_path_factory)[1]) as library:
        server, count = map_server(survey(library)), len(library)
    with running(server):
        firefox.navigate(server.url)
        wait_for(firefox, "'ready' in document.body.dataset")
        type_keys(firefox, f"/song 002{Keys.ENTER}")
        wait_for_text(firefox, "title", "Song 002")
        wait_for(firefox, "document.getElementById('audio').duration > 7")
        assert len(firefox.find_elements(By.CSS_SELECTOR, "#songs li")) == 10

        firefox.find_element(By.ID, "lasso").click()
        box = firefox.find_element(By.ID, "map").rect
        top, bottom, right = int(box["y"]) + 2, int(box["y"] + box["height"]) - 2, int(box["width"]) - 2
        drag = mouse(firefox).pointer_move(2, top).pointer_down()
        drag.pointer_move(right, top).pointer_move(right, bottom).pointer_move(2, bottom).pointer_up().perform()
        wait_for_text(firefox, "picked", f"{count} lassoed")
