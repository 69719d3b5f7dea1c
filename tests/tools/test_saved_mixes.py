"""Mixes of one's own, and `segue mixes`."""

import json
import time
from dataclasses import replace

import pytest

from segue_tools import home
from segue_tools.players.playlist_files import Mixes
from segue_tools.sync import exchange_with_player
from support import exports
from support.rockbox import Rockbox, entries
from support.syncing import run

SONGS = [exports.details(number) for number in range(270)]


@pytest.fixture
def music(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    home.remember(home.Synced(exports.export(tmp_path / "Music", SONGS), tmp_path / "Music"))
    return tmp_path / "Music"


@pytest.fixture
def player(music, tmp_path):
    """It has the songs from 120 on, all in one folder."""
    player = Rockbox(tmp_path / "player")
    there = [replace(song, path=f"{song.id - 1}.mp3") for song in SONGS[120:]]
    exports.export(player.music, there, exports.sounds(270)[120:])
    home.remember(home.Synced(music, player.music, player=True))
    return player


def save(name, *request, status=0):
    return run("playlist", *request, "--save", name, "--library", "Music", status=status)


def sync(player, mixes=Mixes()):  # noqa: B008  # it is frozen
    player.report = exchange_with_player(player.music, player.music, to_player=True, mixes=mixes)
    files = (player.music / "Segue Mixes").glob("*")
    return {file.stem: [SONGS[int(entry[3:-4])] for entry in entries(file)] for file in files}


def test_every_sync_makes_a_saved_mix_afresh_for_each_player_and_for_mpd(music, player, tmp_path, monkeypatch):
    assert "#EXTM3U" not in save("Running, 165 to 180", "--tempo", "165-180", "--per-artist", 1, "-n", 5)
    first = sync(player)["Running, 165 to 180"]
    assert len({song.artist for song in first if 165 <= song.tempo <= 180}) == 5
    assert sync(player)["Running, 165 to 180"] == first
    later = time.time() + 86400
    monkeypatch.setattr(time, "time", lambda: later)
    assert sync(player)["Running, 165 to 180"] != first
    exchange_with_player(music, music, mixes=Mixes(tmp_path / "lists", ""))
    assert len(entries(tmp_path / "lists/Segue - Running, 165 to 180.m3u")) == 5


def test_its_songs_and_folders_mean_the_librarys_though_a_player_lacks_or_renames_them(music, player, tmp_path):
    (music / "Folk").mkdir()
    (tmp_path / "some.m3u").write_text(f"{music / SONGS[3].path}\n{music / SONGS[9].path}\n")
    save("Like this album", "--album", "Jazz Band 0 Album 0", "-n", 3)
    save("All folk", "--shuffle", "--within", "Music/Folk")
    save("Listed", "some.m3u", "-n", 3)
    save("Way", "song 0", "--to", "song 124", "-n", 6)
    save("Old", "--within", "Jazz/Jazz Band 0")
    exports.export(music, [replace(SONGS[0], path="moved.flac"), *SONGS[1:]])
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(player.root)
        mixes = sync(player)
    assert {song.genre for song in mixes["Like this album"]} == {"Jazz"}
    assert set(mixes["All folk"]) == {song for song in SONGS[120:] if song.genre == "Folk"}
    assert {song.genre for song in mixes["Listed"]} == {"Techno"}
    assert (mixes["Way"][0].genre, mixes["Way"][-1], len(mixes["Way"])) == ("Rock", SONGS[124], 6)
    assert "Old" not in mixes
    assert any(line.startswith('No "Old" here') for line in player.report.lines())


def test_a_player_gets_saved_mixes_unasked_until_they_are_removed(player):
    assert sync(player, None) == {}
    save("Mine", "song 7")
    assert list(sync(player, None)) == ["Mine"]
    run("mixes", "remove", "mine")
    assert sync(player, None) == {}


def test_both_kinds_are_listed_renamed_hidden_and_removed(player):
    save("Mine", "song 7", "--years", "1980s", "--no-christmas")
    names = set(sync(player))
    listed = run("mixes")
    assert "'Jazz Band 0 - Song 7' --years 1980s --no-christmas" in listed
    assert all(name in listed for name in names)

    run("mixes", "rename", "Jazz", "Late night")
    run("mixes", "rename", "mine", "Eighties")
    run("mixes", "hide", "not", "yet", "heard")
    run("mixes", "remove", "Segue - Folk.m3u")
    mixes = sync(player)
    assert set(mixes) == names - {"Jazz", "Mine", "Not yet heard", "Folk"} | {"Late night", "Eighties"}
    assert "Folk" in {song.genre for name in names - {"Daily mix"} for song in mixes.get(name, [])}
    said = "\n".join(player.report.lines())
    assert all(f"{name}.m3u8" in said for name in ("Jazz", "Mine", "Not yet heard", "Folk"))
    states = {mix["name"]: mix["state"] for mix in json.loads(run("mixes", "--json"))}
    assert (states["Folk"], states["Not yet heard"], states["Late night"]) == ("removed", "hidden", "shown")

    run("mixes", "hide", "Eighties")
    run("mixes", "restore", "Folk")
    run("mixes", "restore", "Not yet heard")
    assert set(sync(player)) == names - {"Jazz", "Mine"} | {"Late night"}


def test_names_that_clash_or_name_nothing_are_refused(player, segue_home):
    sync(player)
    save("Mine", "song 7")
    assert "--force" in save("MINE", "song 8", status=1)
    save("MINE", "song 8", "--force")
    for name in ("jazz", "Daily mix", " ", "x" * 61, "\x1b[31m"):
        save(name, "song 7", "--force", status=1)
    assert "another mix" in run("mixes", "rename", "Jazz", "mine", status=1)
    assert "No mix is called" in run("mixes", "hide", "Polka", status=1)
    assert [mix["about"] for mix in json.loads(run("mixes", "--json")) if mix["kind"] == "saved"] == [
        "'Folk Band 0 - Song 8'"
    ]

    (segue_home / "mixes.json").write_text('{"format": 1, "saved": ')
    assert "damaged" in save("Other", "song 7", status=1)
    assert (segue_home / "mixes.json").read_text() == '{"format": 1, "saved": '
