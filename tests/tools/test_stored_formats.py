"""What users have stored opens whole in every later version. Never remake a fixture: add one for a new format.

fixtures/format-1 holds eight synthetic songs, their `.segue/`, and the desktop state that can't be worked out again.
Song 7 was added on the player. Songs 3 and 4 were played and skipped fifty times each, so the history has a table
as well as a log. Its Player had songs 0 to 5, and banned 0 and 5; then 5 was deleted. It played 1 and 3 55 times
each, and loved 3. Its log's skip of 2 and play of 4 were imported, and 4 was forgotten. The log's play of 0 is new.

fixtures/format-2 holds the desktop's state and a backup after that was merged, 6 was banned, and a ban of 7 was undone.
Its Player then loved 0 from Python and played 4 a hundred times as the plugin does. Diaries' blank ends are cut off.
"""

import json
import shutil
from pathlib import Path

import pytest

import segue
from segue.verify import verify
from segue_tools.catalogue.store import read_catalogue
from segue_tools.history.listening import listening
from segue_tools.home import state_folder
from segue_tools.labels.sets import load_choices
from segue_tools.teach.lesson import load_lesson
from support.syncing import ids, run, snapshot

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


def player_from(fixture, tmp_path):
    player = shutil.copytree(fixture / "Player", tmp_path / "Player") / "Music"
    for number in range(5):
        shutil.copy(FIXTURE / "Music" / f"{number}.ogg", player)
    return player


def verdicts(folder):
    return {path[0]: "loved" if it[1] else "banned" for path, it in opinions(folder).items() if any(it[1:])}


def counts(folder):
    with segue.open(folder) as library:
        heard = listening(library)
        return {song.path[0]: (heard.plays[song.index], heard.skips[song.index]) for song in library.songs()}


MERGED = {"0": "banned", "1": "loved", "2": "banned", "3": "loved", "5": "banned"}


def test_a_players_history_opens_before_any_sync_and_is_merged_whole_by_the_first(music, tmp_path):
    player = player_from(FIXTURE, tmp_path)
    before = snapshot(player.parent, music)
    assert not verify(player) and verdicts(player) == {"0": "banned", "3": "loved"}
    assert "Banned\n  Band 0 - Song 0" in run("history", "--library", player)
    assert snapshot(player.parent, music) == before
    with segue.open(player) as library:
        library.history.record([segue.Play(library.find("2.ogg"), 1)])
    said = run("sync", music, "--to", player)
    assert "Imported 1 play and 0 skips." in said and "lost" not in said
    assert verdicts(music) == MERGED and verdicts(player).items() == MERGED.items() - {("5", "banned")}
    once = opinions(music), counts(music)
    assert (once[1]["0"], once[1]["2"]) == ((1, 0), (0, 2))
    assert once[0]["1.ogg"][0] == once[0]["3.ogg"][0] == 100 and once[0]["4.ogg"][0] == -100
    # An old backup of either folder, put back, doubles nothing.
    for folder, stored in ((music, FIXTURE / "Music"), (player, FIXTURE / "Player" / "Music")):
        shutil.rmtree(folder / ".segue")
        shutil.copytree(stored / ".segue", folder / ".segue")
    run("sync", music, "--to", player)
    assert (opinions(music), counts(music)) == once


FORMAT_2 = FIXTURE.with_name("format-2")


@pytest.fixture
def bare(tmp_path):
    return shutil.copytree(FIXTURE / "Music", tmp_path / "Music", ignore=shutil.ignore_patterns(".segue"))


def test_format_2_plays_and_is_merged_whole(bare, tmp_path, segue_home):
    player = player_from(FORMAT_2, tmp_path)
    shutil.copytree(FORMAT_2 / "state", state_folder(bare))
    shutil.copy(FORMAT_2 / "journal", segue_home)
    assert not verify(player)
    assert verdicts(player) == {"0": "loved", "1": "loved", "2": "banned", "3": "loved"}
    with segue.open(player) as library:
        assert sorted(pick.path[0] for pick in library.playlist("0.ogg")) == list("0134")
    before = counts(player)
    assert before["4"][0] == 100
    (player / ".segue" / "journal").unlink()  # so that the desktop's is what counts
    assert "No new plays in the player's log" in run("sync", bare, "--to", player)
    run("sync", bare)
    assert verdicts(bare) == MERGED | {"0": "loved", "6": "banned"}
    assert before.items() < counts(bare).items()
    assert load_choices(state_folder(bare)).imported["occasion"][FIRST_ID] == "dinner"


def test_a_backup_of_format_2_restores(bare):
    run("sync", bare)
    run("history", "import", FORMAT_2 / "backup.jsonl")
    assert verdicts(bare) == MERGED | {"6": "banned"}
