import json
import shutil
import unicodedata

import numpy as np
import pytest
from click.testing import CliRunner

import segue
from segue_tools.catalogue.store import read_catalogue
from segue_tools.cli import main
from segue_tools.home import state_folder
from segue_tools.teach import learners as gate
from segue_tools.web.sitting import Sitting
from support import music
from support.teaching import odd_couples, own_library, synced_library, write_tests


@pytest.fixture
def library(tmp_path_factory):
    return synced_library(tmp_path_factory)


@pytest.fixture
def tests(library, tmp_path):
    return write_tests(tmp_path / "tests.jsonl", library[0], 12)


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def teach(*arguments):
    return json.loads(run("teach", *arguments, "--json"))


def sounds(index):
    with segue.open(index) as songs:
        return {song.path: songs.sound(song) for song in songs.songs()}


def agreeing(index):
    """The share of each song's 15 nearest that the listener would call near."""
    with segue.open(index) as songs:
        pairs = [(song, match.song) for song in songs.songs() for match in songs.similar(song, 15, exact=True)]
    return np.mean([odd_couples(one.path) == odd_couples(other.path) for one, other in pairs])


def shares(index):
    with segue.open(index) as songs:
        variance = np.array([np.frombuffer(songs.sound(song), np.int8) for song in songs.songs()]).var(axis=0)
        return {group: variance[np.array(songs.groups) == group].sum() / variance.sum() for group in songs.groups}


def test_an_import_changes_the_neighbours_and_a_reset_goes_back(library, tests):
    _, index = library
    untaught, before = sounds(index), agreeing(index)
    said = run("teach", "--import", tests)
    assert "Imported 12 tests" in said and "New weights" in said and "Van Belle's statistics" in said
    assert agreeing(index) > max(before + 0.05, 0.9)
    taught = sounds(index)

    assert teach("--reset")["set_aside"] == 12
    run("export")
    assert sounds(index) == untaught
    assert teach("--restore")["restored"] == 12
    assert sounds(index) == taught


def test_importing_twice_adds_nothing_and_a_sync_learns_nothing_again(library, tests, monkeypatch):
    teach("--import", tests)
    monkeypatch.delattr(gate, "judge")
    again = teach("--import", tests)
    assert (again["imported"], again["tests"], again["written"]) == (0, 12, False)
    assert "up to date" in run("sync", library[0], "--index", library[1])


def test_learning_again_says_that_nothing_changed(tests):
    assert teach("--import", tests)["new_weights"]
    said = run("teach", "--train")
    assert "Nothing changed" in said and "is up to date" in said and "New weights" not in said
    assert not teach("--train")["new_weights"]


def test_every_export_follows_and_a_player_that_is_away_is_named(library, tests, tmp_path):
    folder, index = library
    player = shutil.copytree(folder, tmp_path / "Player")
    run("sync", folder, "--to", player, "--jobs", 1)
    untaught = sounds(index)
    said = run("teach", "--import", tests)
    assert f"Exported to {index}." in said and f"Exported to {player}." in said
    assert sounds(index) == sounds(player) != untaught

    unplugged = player.rename(tmp_path / "Pocket")
    said = run("teach", "--reset")
    assert f"Exported to {index}." in said and f"{player} is away" in said
    assert sounds(index) == untaught and not player.exists()
    unplugged.rename(player)
    run("sync", folder, "--to", player, "--jobs", 1)
    assert sounds(player) == untaught


def test_a_folder_that_now_holds_another_library_is_left_alone(library, tmp_path_factory, tmp_path):
    folder, index = library
    run("export", folder, "--index", tmp_path / "second")
    run("sync", own_library(tmp_path_factory, tmp_path / "Other"), "--index", index, "--jobs", 1)
    others = sounds(index)
    assert teach("--preset", "more-rhythm", "--library", folder)["exported_to"] == [str(tmp_path / "second")]
    assert sounds(index) == others


def test_tests_set_aside_stay_aside_on_another_desktop(tests, tmp_path, tmp_path_factory, monkeypatch):
    teach("--import", tests)
    teach("--reset", "--export", tmp_path / "moved.jsonl")
    monkeypatch.setenv("SEGUE_HOME", str(tmp_path / "elsewhere"))
    _, index = synced_library(tmp_path_factory)
    untaught = sounds(index)
    assert "12 stay set aside" in run("teach", "--import", tmp_path / "moved.jsonl")
    teach("--import", tmp_path / "moved.jsonl")
    assert sounds(index) == untaught
    assert teach("--restore")["restored"] == 12
    assert sounds(index) != untaught


@pytest.mark.parametrize(("option", "name"), [("--export", "old.jsonl"), ("--report", "old.svg")])
def test_a_file_of_the_users_is_replaced_only_by_force(library, tmp_path, option, name):
    teach("--import", write_tests(tmp_path / "few.jsonl", library[0], 2))
    (file := tmp_path / name).write_text("mine")
    assert "--force" in run("teach", option, file, status=1)
    assert file.read_text() == "mine"
    teach(option, file, "--force")
    first = file.read_bytes()
    teach("--import", write_tests(tmp_path / "few.jsonl", library[0], 3), option, file)  # Segue's own needs no force
    assert b"mine" != first != file.read_bytes()


def test_a_library_too_small_to_learn_from_is_told_so_before_any_test(tmp_path_factory, tmp_path):
    own_library(tmp_path_factory, tmp_path / "Music", 4)
    assert "5 different targets, and this library has only 4 songs" in run("teach", status=1)


def test_a_test_that_was_stored_without_its_undos_can_be_undone(library):
    catalogue = read_catalogue()
    target, *asked = (song.id for song in catalogue.songs[:4])
    record = {"format": 1, "target": target, "near": asked[1:2], "far": asked[:1], "asked": asked}
    (catalogue.state / "tests.jsonl").write_text(json.dumps(record))
    sitting = Sitting(catalogue)
    assert [sitting.undo().id, sitting.undo().id] == [asked[1], asked[0]]
    assert not sitting.question().can_undo


def test_a_test_asks_about_a_recording_once(tmp_path_factory, tmp_path):
    folder = own_library(tmp_path_factory, tmp_path / "Music", 6)
    shutil.copy(folder / "Song 001.flac", folder / "Copy.flac")
    run("sync", folder, "--jobs", 1)
    question = Sitting(read_catalogue()).question()
    titles = [song.tags.title for song in (question.target, *dict(question.songs))]
    assert len(titles) == len(set(titles)) == 6


def test_an_export_that_fails_is_named_and_the_others_follow(library, tmp_path):
    folder, index = library
    run("export", folder, "--index", tmp_path / "second")
    (index / ".segue" / "lock").unlink(missing_ok=True)
    (index / ".segue" / "lock").mkdir()
    said = run("teach", "--preset", "more-rhythm", status=1)
    assert f"Could not export to {index}" in said and f"Exported to {tmp_path / 'second'}." in said


def test_five_tests_count_as_five_in_a_library_of_five_songs(tmp_path_factory, tmp_path):
    own_library(tmp_path_factory, tmp_path / "Music", 5)
    sitting, target = Sitting(read_catalogue()), None
    for number in range(1, 6):
        question = sitting.question(after=target)
        target = question.target.id
        for (song, _), answer in zip(question.songs, ("near", "far"), strict=False):
            sitting.answer(target, song.id, answer)
        assert question.number == number
    result = teach("--train")
    assert result["tests"] == 5 and result["outcome"] != "too few"


def test_random_answers_and_too_few_change_nothing(library, tmp_path):
    folder, index = library
    untaught = sounds(index)
    assert "More tests are needed" in run("teach", "--import", write_tests(tmp_path / "few.jsonl", folder, 2))
    teach("--reset")
    result = teach("--import", write_tests(tmp_path / "random.jsonl", folder, 25, side=None))
    assert (result["outcome"], result["method"]) == ("no pattern", None)
    assert sounds(index) == untaught


def test_tests_follow_moves_and_a_new_model_and_a_player_gets_the_same_bytes(library, tests, tmp_path):
    folder = shutil.copytree(library[0], tmp_path / "Music")
    run("sync", folder, "--jobs", 1)
    teach("--import", tests, "--method", "feel")

    (folder / "Techno").rename(folder / "Techno, moved")
    folder = folder.rename(tmp_path / "Elsewhere")
    music.library(folder, 12, seconds=8, first=100)
    run("sync", folder, "--jobs", 1)
    assert agreeing(folder) > 0.9
    assert teach("--export", tests, "--force")["exported"] == 12
    assert "Techno, moved/" in tests.read_text() and '"Techno/' not in tests.read_text()

    with segue.open(folder) as songs:
        song = songs.song_at(0)
        added = songs.add(shutil.copy(folder / song.path, folder / "copy.flac"))
        assert songs.sound(added) == songs.sound(song)


def test_a_chosen_method_is_the_one_in_use(library, tests):
    assert teach("--import", tests, "--method", "feel")["scores"].keys() == {"feel"}
    assert teach("--method", "statistics")["method"] in ("statistics", None)
    assert len(teach("--method", "best")["scores"]) == 5


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{not json", "not JSON at column 2"),
        ("[1, 2]", 'no "target"'),
        ('{"target": "SONG", "near": "OTHER", "far": []}', '"near" must be a list'),
        ('{"target": "SONG", "near": ["OTHER"]}', '"far" must be a list'),
        ('{"target": "SONG", "near": [7], "far": []}', '"near" must be a list'),
        ('{"target": "SONG", "near": ["missing.flac"], "far": []}', "'missing.flac' is not a song"),
        ('{"target": "SONG", "near": ["a\\u0000b"], "far": []}', "is not a song"),
        ('{"target": "SONG", "near": ["OTHER"], "far": ["OTHER"]}', 'both "near" and "far"'),
        ('{"target": "SONG", "near": ["SONG"], "far": []}', 'both "target" and "near"'),
        ('{"target": "SONG", "near": [], "near": ["OTHER"], "far": []}', "given twice"),
        ('{"target": "SONG", "near": [], "far": [], "set_aside": "no"}', "true or false"),
        pytest.param("[" * 100_000, "not JSON", id="deep"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_imported(tests, line, cause):
    lines = tests.read_text().splitlines()
    first = json.loads(lines[0])
    bad = line.replace("SONG", first["target"]).replace("OTHER", first["far"][0])
    tests.write_text("\n".join([*lines[:3], "", bad, *lines[3:]]), encoding="utf-8")
    said = run("teach", "--import", tests, status=1)
    assert "line 5: " in said and cause in said
    assert "no tests to export" in run("teach", "--export", tests.with_name("out.jsonl"), status=1)


def test_paths_and_text_as_other_systems_write_them(library, tmp_path):
    folder, _ = library
    paths = ["Folk/#1 übrig 100%.flac", "Metal/Metal Band 0/Song 002.flac", "Techno/Techno Band 0/Song 001.flac"]
    typed = {
        "target": unicodedata.normalize("NFD", paths[0]),
        "near": [str(folder / paths[1])] * 2,
        "far": [paths[2].upper().replace("/", "\\")],
    }
    (tmp_path / "in.jsonl").write_bytes(f"\ufeff {json.dumps(typed, ensure_ascii=False)}\r\n\r\n".encode())
    teach("--import", tmp_path / "in.jsonl", "--export", tmp_path / "out.jsonl")
    assert json.loads((tmp_path / "out.jsonl").read_bytes()) == {
        "target": paths[0],
        "near": paths[1:2],
        "far": paths[2:],
    }


@pytest.mark.parametrize(
    ("preset", "group"), [("more-rhythm", "rhythm"), ("more-timbre", "timbre"), ("steady-tempo", "tempo")]
)
def test_a_preset_raises_its_share_until_it_is_lifted(library, preset, group):
    _, index = library
    untaught, before = sounds(index), shares(index)[group]
    teach("--preset", preset)
    run("train")
    run("export")
    assert shares(index)[group] > before + 0.1
    teach("--preset", "none")
    assert sounds(index) == untaught


def test_damage_is_mended_or_named(library, tests):
    folder, index = library
    teach("--import", tests)
    taught = sounds(index)
    (state_folder(folder) / "lesson.json").write_text('{"weights": "00"')
    run("export")
    assert sounds(index) == taught
    with (state_folder(folder) / "tests.jsonl").open("a") as file:
        file.write("{torn")
    assert "line 13 is damaged" in run("teach", "--train", status=1)


def test_the_report_is_drawn(tests, tmp_path):
    assert "Take one with" in run("teach", "--report", tmp_path / "report.svg", status=1)
    teach("--import", tests, "--report", tmp_path / "report.svg")
    drawn = (tmp_path / "report.svg").read_text(encoding="utf-8")
    assert all(title in drawn for title in ("12 tests", "Dependency matrix", "Loudness", "Share of the distance"))
