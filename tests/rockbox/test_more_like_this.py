"""The "More like this" script, as a sync installs it, under Lua 5.1 with a stand-in for Rockbox."""

import os
import subprocess
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pytest

import segue
from segue_tools.export.write import copy_of_export
from segue_tools.players import more_like_this
from segue_tools.players.more_like_this import SCRIPT, TABLE
from segue_tools.sync import exchange_with_player
from support import exports
from support.programs import need
from support.rockbox import Rockbox, snapshot
from support.syncing import run

SONGS = [exports.details(number) for number in range(600)]
BY_PATH = {f"/Music/{song.path}": song for song in SONGS}


class Press(NamedTuple):
    queued: list[str]
    message: str
    bytes_read: int


def press(player, playing, room=1000):
    command = [need("lua5.1"), Path(__file__).with_name("stand_in.lua"), player.root / SCRIPT, player.root]
    printed = subprocess.run([*command, playing, str(room)], check=True, stdout=subprocess.PIPE, timeout=20).stdout
    *calls, (_, message), (_, size) = (os.fsdecode(line).partition(" ")[::2] for line in printed.splitlines())
    queued = [path for _, path in calls[:-1]]
    if queued:
        assert [call for call, _ in calls] == ["first", *["then"] * (len(queued) - 1), "sync"]
    return Press(queued, message, int(size))


def sync(player, wanted=None, **options):
    return exchange_with_player(player.music, player.music, to_player=True, more_like_this=wanted, **options)


def installed(root, songs):
    player = Rockbox(root)
    exports.export(player.music, songs)
    assert sync(player, True).more_like_this == "installed"
    return player


@pytest.fixture
def player(tmp_path):
    return installed(tmp_path, SONGS)


def test_a_press_queues_songs_like_the_one_playing_with_the_radios_spacing(player):
    for seed in SONGS[:6]:
        done = press(player, f"/Music/{seed.path}")
        mix = [seed, *map(BY_PATH.get, done.queued)]
        assert done.message == "Queued 20 songs like this"
        assert len({song.id for song in mix}) == 21
        assert Counter(song.genre for song in mix)[seed.genre] >= 19
        assert all(len({song.artist for song in mix[at : at + 4]}) == 4 for at in range(18))


def test_pressing_again_gives_other_songs_and_so_does_a_song_of_the_mix(player):
    first = press(player, f"/Music/{SONGS[0].path}").queued
    again = [path for _ in range(2) for path in press(player, f"/Music/{SONGS[0].path}").queued]
    later = press(player, first[3]).queued
    assert len({f"/Music/{SONGS[0].path}", *first, *again, *later}) == 81


def test_a_small_library_starts_again_when_all_has_been_offered(tmp_path):
    player = installed(tmp_path, SONGS[:4])
    first, second = (press(player, f"/Music/{SONGS[0].path}").queued for _ in range(2))
    assert first == second
    assert sorted(first) == sorted(f"/Music/{song.path}" for song in SONGS[1:4])


def test_later_syncs_keep_it_fresh_with_bans_and_skips(player):
    seed = f"/Music/{SONGS[0].path}"
    banned, skipped = press(player, seed).queued[:2]
    with segue.open(player.music) as library:
        library.history.ban(BY_PATH[banned].path)
    player.play(BY_PATH[skipped], 3)
    player.play(SONGS[1])
    assert sync(player).more_like_this == "refreshed"
    mix = press(player, seed).queued
    assert skipped not in mix
    assert banned not in mix + [path for _ in range(4) for path in press(player, seed).queued]
    assert press(player, banned).queued  # it can still be a seed


def test_a_sync_with_nothing_new_writes_nothing_and_a_dry_run_never_does(player):
    before = snapshot(player.root)
    assert sync(player).more_like_this == "up to date"
    with copy_of_export(player.music) as stand_in:
        with segue.open(stand_in) as library:
            library.history.ban(SONGS[0].path)
        assert 'Would refresh "More like this".' in sync(player, stand_in=stand_in).lines()
        assert 'Would remove "More like this".' in sync(player, False, stand_in=stand_in).lines()
    assert snapshot(player.root) == before


def test_it_can_be_removed_and_stays_so(player):
    press(player, f"/Music/{SONGS[0].path}")
    assert sync(player, False).more_like_this == "removed"
    assert sync(player).more_like_this is None
    assert not [file for file in player.root.rglob("*") if "like" in file.name]


def test_paths_are_found_on_any_volume_and_in_any_case(player):
    queued = press(player, f"/<microSD1>/Music/{SONGS[0].path.upper()}").queued
    assert len(queued) == 20
    assert all(path.removeprefix("/<microSD1>") in BY_PATH for path in queued)


def test_every_song_is_found_and_only_playable_ones_are_queued(tmp_path):
    player = Rockbox(tmp_path)
    (player.folder / "rockbox-info.txt").write_text("Version: 4.0\n")
    playable = ["top.mp3", "Björk/100% [live].ogg", "caf\udce9.mp3", "\N{GUITAR}/a.flac"]
    paths = [*playable, "a.webm", "x" * 260 + ".mp3"]
    exports.export(player.music, [replace(song, path=path) for song, path in zip(SONGS, paths, strict=False)])
    sync(player, True)
    spelt = {f"/Music/{path}".replace("\N{GUITAR}", os.fsdecode(b"\xed\xa0\xbc\xed\xbe\xb8")) for path in playable}
    for path in spelt:
        (player.music / f"{TABLE}.offered").unlink(missing_ok=True)
        assert set(press(player, path).queued) == spelt - {path}


def test_two_paths_with_one_key_are_told_apart(tmp_path):
    paths = ["160.mp3", "3106.mp3"]
    assert len({int.from_bytes(path.encode()) % more_like_this._KEY_PRIME for path in paths}) == 1
    player = installed(tmp_path, [replace(song, path=path) for song, path in zip(SONGS, paths, strict=False)])
    assert [press(player, f"/Music/{path}").queued for path in paths] == [[f"/Music/{path}"] for path in paths[::-1]]


def test_a_large_librarys_wider_numbers_give_the_same_songs(player, tmp_path_factory, monkeypatch):
    monkeypatch.setattr(more_like_this, "_MOST_IN_TWO_BYTES", 100)
    large = installed(tmp_path_factory.mktemp("large"), SONGS)
    assert (large.music / TABLE).read_bytes()[5] == 3
    assert press(large, f"/Music/{SONGS[9].path}").queued == press(player, f"/Music/{SONGS[9].path}").queued


def test_what_cannot_be_done_gets_a_plain_message(player):
    seed, table = f"/Music/{SONGS[0].path}", player.music / TABLE
    data = table.read_bytes()
    assert press(player, "")[:2] == ([], "Play a song first.")
    assert press(player, "/Music/New.mp3")[:2] == ([], "Segue does not know this song. Sync again.")
    assert press(player, "/Podcasts/a.mp3")[:2] == ([], "No mixes for this song. Run segue sync --more-like-this.")
    assert press(player, seed, room=0)[:2] == ([], "The playlist is full.")
    assert press(player, seed, room=1).message == "Queued 1 song like this"
    table.write_bytes(data[:4] + b"\2" + data[5:])
    assert press(player, seed)[:2] == ([], "A later Segue made these mixes. Sync again to update this script.")
    for damaged in (b"", data[:-100], data[:24] + b"\xff" * (len(data) - 24), bytes(len(data))):
        table.write_bytes(damaged)
        assert press(player, seed).message.endswith("Sync again.")
        assert sync(player).more_like_this == "refreshed"
        assert table.read_bytes() == data


@pytest.mark.parametrize("name_bytes", [30, 90])
def test_the_table_takes_150_bytes_a_song_and_a_press_reads_under_64_kib(tmp_path, name_bytes):
    songs = [replace(song, path=f"{song.artist}/{song.album}/{song.id:0{name_bytes}}.mp3") for song in SONGS]
    player = installed(tmp_path, songs)
    assert (player.music / TABLE).stat().st_size <= 150 * len(songs)
    assert max(press(player, f"/Music/{songs[0].path}").bytes_read for _ in range(8)) < 64 * 1024


def test_the_option_is_refused_at_once_where_there_is_no_rockbox(tmp_path):
    (tmp_path / "Music").mkdir()
    assert "is for a Rockbox player" in run("sync", tmp_path / "Music", "--more-like-this", status=1)
    Rockbox(tmp_path)
    assert "Leave out --index" in run("sync", tmp_path / "Music", "--more-like-this", "--index", tmp_path, status=1)
