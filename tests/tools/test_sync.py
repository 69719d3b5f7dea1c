"""The life of a library: what each kind of change costs, and that ids and history follow."""

import errno
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

import segue
from segue_tools import home
from segue_tools.catalogue.store import read_catalogue
from segue_tools.sync import sync
from support import music
from support.syncing import ban, banned, ids, run, snapshot


def add(folder, *numbers, **tags):
    for number in numbers:
        style = list(music.STYLES)[number % 4]
        music.write(folder / f"{number}.flac", music.song(style, number, seconds=6), **tags)


@pytest.fixture
def folder(tmp_path):
    """Six synced songs, of which 0.flac is banned."""
    add(folder := tmp_path / "Music", *range(6))
    sync(folder, jobs=1)
    ban(folder, "0.flac")
    return folder


def test_a_first_sync_tells_what_it_did_and_alters_no_music(tmp_path):
    music.library(tmp_path, 8, seconds=6)
    before = snapshot(tmp_path)
    lines = run("sync", tmp_path, "--jobs", "2").splitlines()
    assert lines[0] == "8 songs: 8 analysed."
    assert lines[2] == f"Exported 8 songs to {tmp_path / '.segue'}."
    assert before.items() <= snapshot(tmp_path).items()
    assert home.last_synced() == home.Synced(tmp_path, tmp_path)


def test_a_second_sync_writes_nothing(folder, segue_home):
    assert "Merged the history: 1 event taken" in run("sync", folder)  # the ban
    before = snapshot(folder, segue_home)
    assert run("sync", folder).splitlines() == ["6 songs: nothing has changed.", f"{folder / '.segue'} is up to date."]
    assert snapshot(folder, segue_home) == before


def test_a_touched_file_or_a_new_bad_one_does_not_cause_an_export(folder):
    (folder / "1.flac").touch()
    (folder / "empty.mp3").touch()
    report = sync(folder)
    assert (report.scan.analysed, report.export.written) == (0, False)


def test_the_three_steps_give_what_sync_gives(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("SEGUE_HOME", str(tmp_path / "other home"))
    assert "Run `segue sync`" in run("train", folder, status=1)
    assert json.loads(run("scan", folder, "--json"))["analysed"] == 6
    assert "no trained model" in run("export", folder, status=1)
    run("train", folder)
    run("export", folder, "--index", tmp_path / "index")
    with segue.open(folder) as synced, segue.open(tmp_path / "index") as stepped:
        assert stepped.music == str(folder)
        assert all(stepped.sound(song.path) == synced.sound(song) for song in synced.songs())
    assert run("export") == f"{tmp_path / 'index/.segue'} is up to date.\n"


def test_training_waits_for_a_quarter_more_songs(folder):
    with segue.open(folder) as library:
        sound = library.sound("1.flac")
    add(folder, 6)
    report = sync(folder)
    assert (report.scan.analysed, report.training, report.export.songs) == (1, None, 7)
    with segue.open(folder) as library:
        assert library.sound("1.flac") == sound
    add(folder, 7)
    assert sync(folder).training.why == "the library has grown"


def test_songs_swapped_for_others_count_as_growth(folder):
    for number in (1, 2):
        (folder / f"{number}.flac").unlink()
    add(folder, 6, 7)
    assert sync(folder).training


def test_new_labels_retrain_without_analysis(tmp_path):
    music.library(tmp_path, 40, seconds=6, tagged=False)
    sync(tmp_path)
    music.library(tmp_path, 40, seconds=6)
    report = sync(tmp_path)
    assert (report.scan.analysed, report.scan.retagged, report.training.why) == (0, 40, "the labels have changed")


def test_history_follows_a_song_that_is_moved_and_retagged(folder):
    before = ids(folder)
    music.convert(folder / "0.flac", folder / "New/name.flac", "-c", "copy", "-metadata", "title=Named")
    (folder / "0.flac").unlink()
    report = sync(folder).scan
    assert (report.analysed, report.moved, report.retagged, report.new, report.gone) == (0, 1, 1, 0, 0)
    assert ids(folder)["New/name.flac"] == before["0.flac"]
    assert banned(folder) == ["New/name.flac"]


def test_a_retag_that_keeps_the_size_and_the_date_is_noticed(folder):
    add(folder, 1, title="Old")
    sync(folder)
    status = (path := folder / "1.flac").stat()
    path.write_bytes(path.read_bytes().replace(b"=Old", b"=New"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert sync(folder).scan.retagged == 1


def test_renumbered_tracks_keep_their_own_histories(folder):
    (folder / "0.flac").rename(folder / "spare")
    (folder / "1.flac").rename(folder / "0.flac")
    (folder / "spare").rename(folder / "1.flac")
    sync(folder)
    assert banned(folder) == ["1.flac"]


def test_a_copy_is_a_new_song_and_a_new_rip_is_not(folder):
    shutil.copy(folder / "0.flac", folder / "0 copy.flac")
    assert sync(folder).scan.analysed == 0
    assert banned(folder) == ["0 copy.flac", "0.flac"]
    music.convert(folder / "0.flac", folder / "0.mp3")
    (folder / "0.flac").unlink()
    assert sync(folder).scan.analysed == 1
    assert banned(folder) == ["0 copy.flac", "0.mp3"]


def test_a_song_that_comes_back_is_remembered(folder, tmp_path):
    (folder / "0.flac").rename(tmp_path / "away")
    assert sync(folder).scan.gone == 1
    assert "0.flac" not in ids(folder)
    (tmp_path / "away").rename(folder / "back.flac")
    assert sync(folder).scan.analysed == 0
    assert banned(folder) == ["back.flac"]


def test_a_renamed_music_folder_is_not_analysed_again(folder, tmp_path):
    moved = folder.rename(tmp_path / "Musique")
    report = sync(moved)
    assert (report.scan.analysed, report.training) == (0, None)
    assert banned(moved) == ["0.flac"]


@pytest.mark.parametrize("name", ["new.flac", "new.mp3", "new.m4a", "new.opus"])
def test_a_song_added_on_the_player_keeps_its_sound_its_id_and_its_history(folder, tmp_path, name):
    music.convert(music.write(tmp_path / "new.wav", music.song("Metal", 9, seconds=40)), folder / name)
    with segue.open(folder) as library:
        added = library.add(name)
        sound = library.sound(added)
    ban(folder, name)
    assert sync(folder).training is None
    with segue.open(folder) as library:
        assert (library.sound(name), library.find(name).id, len(library)) == (sound, added.id, 7)
    assert banned(folder) == ["0.flac", name]
    assert read_catalogue(folder).row_of(added.id) is not None


def test_two_exports_each_keep_the_id_that_they_knew(folder, tmp_path):
    add(folder, 6)
    sync(folder, index=(index := tmp_path / "index"))
    ban(index, "6.flac")
    with segue.open(folder) as library:
        library.history.ban(library.add("6.flac"))
    sync(folder)
    sync(folder, index=index)
    assert (banned(folder), banned(index)) == (["0.flac", "6.flac"], ["0.flac", "6.flac"])


def test_a_lost_desktop_is_rebuilt_with_every_id(folder, segue_home):
    (folder / "0.flac").rename(folder / "was 0.flac")
    sync(folder)
    shutil.copy(folder / "was 0.flac", folder / "a copy.flac")
    music.write(folder / "1.flac", music.song(seed=77, seconds=6))
    sync(folder)
    music.write(folder / "was 1.flac", music.song("Techno", 1, seconds=6))
    sync(folder)
    before = ids(folder)
    shutil.rmtree(segue_home)
    (folder / "2.flac").rename(folder / "moved meanwhile.flac")
    before["moved meanwhile.flac"] = before.pop("2.flac")
    sync(folder)
    assert ids(folder) == before
    assert banned(folder) == ["a copy.flac", "was 0.flac"]


def test_an_unmounted_share_is_refused_and_nothing_is_forgotten(folder, tmp_path, segue_home):
    sync(folder, index=(index := tmp_path / "index"))
    folder.rename(tmp_path / "away")
    assert "not a folder" in run("sync", folder, "--index", index, status=1)
    folder.mkdir()
    before = snapshot(index, segue_home)
    assert "mount that first. Its 6 songs are not forgotten" in run("sync", folder, "--index", index, status=1)
    assert "no music" in run("sync", folder, status=1)
    assert snapshot(index, segue_home) == before
    folder.rmdir()
    (tmp_path / "away").rename(folder)
    assert sync(folder, index=index).export.written is False


@pytest.mark.skipif(sys.platform == "win32", reason="making a symbolic link takes a privilege there")
def test_the_songs_of_an_absent_drive_stay(folder, tmp_path):
    add(tmp_path / "drive", 6)
    (folder / "Drive").symlink_to(tmp_path / "drive")
    sync(folder)
    (tmp_path / "drive").rename(tmp_path / "unplugged")
    assert "Out of reach: Drive (a link that leads nowhere)" in run("sync", folder)
    assert "Drive/6.flac" in ids(folder)
    (folder / "Drive").unlink()
    assert sync(folder).scan.gone == 1


def test_a_read_only_share_is_exported_to_the_desktop(tmp_path, segue_home, monkeypatch):
    add(tmp_path, 0, 1)
    touch = Path.touch

    def refuse(path):  # permissions do not hold for root, who may run the tests
        if path.is_relative_to(tmp_path):
            raise OSError(errno.EROFS, "Read-only file system")
        touch(path)

    monkeypatch.setattr(Path, "touch", refuse)
    assert f"{tmp_path} is read-only" in run("sync", tmp_path)
    assert home.last_synced().folder.is_relative_to(segue_home)
    assert sorted(os.listdir(tmp_path)) == ["0.flac", "1.flac"]
    assert json.loads(run("similar", tmp_path / "0.flac", "--json"))
    assert "Cannot write in" in run("sync", tmp_path, "--index", tmp_path / "index", status=1)


def test_destinations_that_make_no_sense(folder, tmp_path):
    assert "not both" in run("sync", folder, "--to", tmp_path, "--index", tmp_path, status=1)
    assert "Plug the player in" in run("sync", folder, "--to", tmp_path / "absent", status=1)
    assert "is a file" in run("sync", folder, "--index", folder / "0.flac", status=1)
    assert "is not a folder" in run("sync", folder / "0.flac", status=1)


def test_a_share_mounted_inside_a_library_is_asked_for_its_own_songs(folder, tmp_path):
    add(folder / "nas", 10, 11, 12)
    run("sync", folder / "nas", "--index", tmp_path / "index", "--jobs", "1")
    assert len(json.loads(run("similar", folder / "nas/10.flac", "--json"))) == 2
    assert len(json.loads(run("similar", folder / "1.flac", "--json"))) == 5


def test_a_desktop_file_names_its_transcode_on_the_player(tmp_path):
    desktop, player = tmp_path / "Music", tmp_path / "player"
    add(desktop, *range(4))
    for number in range(3):
        music.convert(desktop / f"{number}.flac", player / f"{number}.mp3")
    run("sync", desktop, "--to", player, "--jobs", "1")
    run("ban", desktop / "1.flac")
    assert banned(player) == ["1.mp3"]
    assert "is not on the player" in run("similar", desktop / "3.flac", "--library", player, status=1)
    run("history", "forget", desktop / "1.flac")
    assert banned(player) == []
    player.rename(tmp_path / "unplugged")
    assert "forgotten" in run("history")
