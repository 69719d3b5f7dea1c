"""What users have stored opens whole in every later version. Never remake a fixture: add one for a new format.

fixtures/format-1 holds eight synthetic songs, their `.segue/`, and the desktop state that can't be worked out again.
Song 7 was added on the player. Songs 3 and 4 were played and skipped fifty times each, so the history has a table
as well as a log.
"""

import json
import shutil
from pathlib import Path

import pytest

import segue
from segue.verify import verify
from segue_tools.catalogue.store import read_catalogue
from segue_tools.home import state_folder
from segue_tools.labels.sets import load_choices
from segue_tools.teach.lesson import load_lesson
from support.syncing import ids, run

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format-1"
FIRST_ID = 4457871135362815459


@pytest.fixture
def music(tmp_path):
    folder = shutil.copytree(FIXTURE / "Music", tmp_path / "Music")
    shutil.copytree(FIXTURE / "state", state_folder(folder))
    return folder


def opinions(music):
    with segue.open(music) as library:
        return {song.path: (it.last_score, it.loved, it.banned) for song, it in library.history.opinions().items()}


OPINIONS = {
    "1.ogg": (0, True, False),
    "2.ogg": (0, False, True),
    "3.ogg": (100, False, False),
    "4.ogg": (-100, False, False),
}


def test_the_export_plays(music):
    assert not verify(music)
    assert opinions(music) == OPINIONS
    with segue.open(music) as library:
        song = library.find("0.ogg")
        assert (song.id, song.name, song.year, song.duration) == (FIRST_ID, "Band 0 - Song 0", 1999, 6)
        assert [match.song.path[0] for match in library.similar(song)] == list("4372615")
        assert sorted(pick.path[0] for pick in library.playlist(song)) == list("0134567")


def test_a_sync_keeps_ids_history_labels_and_tests(music, tmp_path):
    before = ids(music)
    catalogue = read_catalogue(music)
    assert {song.path: song.id for song in catalogue.songs}.items() < before.items()
    run("sync", music)
    assert ids(music) == before
    assert opinions(music) == OPINIONS
    choices = load_choices(catalogue.state)
    assert (choices.genres, choices.imported["occasion"][FIRST_ID]) == ({"Techno": "Dance"}, "dinner")
    assert load_lesson(catalogue).preset == "more-rhythm"
    run("teach", "--export", tmp_path / "tests.jsonl")
    test = json.loads((tmp_path / "tests.jsonl").read_bytes())
    assert test == {"target": "0.ogg", "near": ["4.ogg"], "far": ["1.ogg", "2.ogg"]}
