"""What a sync must know of Rockbox: its formats, its resume point, its emoji, and its names for drives."""

import os
from dataclasses import replace
from pathlib import Path

import pytest

import segue
from segue_tools.players.drive import Drive, find_drive, from_rockbox, in_halves, path_on_player
from segue_tools.players.playlist_files import Mixes, place_for, shelve
from segue_tools.sync import exchange_with_player
from support import exports
from support.rockbox import Rockbox, entries

SONGS = [exports.details(number) for number in range(60)]
GUITAR, GUITAR_IN_HALVES = "\N{GUITAR}", b"\xed\xa0\xbc\xed\xbe\xb8"


@pytest.fixture
def player(tmp_path):
    player = Rockbox(tmp_path / "player")
    exports.export(player.music, SONGS)
    return player


def sync(player):
    return exchange_with_player(player.music, player.music, to_player=True, mixes=Mixes())


def listed(player):
    files = (player.music / "Segue Mixes").iterdir()
    return {line for file in files for line in file.read_bytes().splitlines() if not line.startswith(b"#")}


def test_mixes_hold_only_formats_that_rockbox_plays(player):
    playable = ["mp3", "FLAC", "m4a", "opus", "wv", "aiff"]
    others = ["webm", "mka", "caf", "dsf", "DFF", "tak", "dts", "aifc", "wave", "rf64"]
    songs = [replace(song, path=f"a.{suffix}") for song, suffix in zip(SONGS, playable + others, strict=False)]
    exports.export(player.music, songs)
    assert len(sync(player).mixes.unlistable) == len(others)
    assert listed(player) == {f"../a.{suffix}".encode() for suffix in playable}


def test_another_make_of_player_gets_every_format(tmp_path):
    exports.export(tmp_path, [replace(SONGS[0], path="a.dsf")])
    assert not exchange_with_player(tmp_path, tmp_path, to_player=True, mixes=Mixes()).mixes.unlistable


def checksum(path):
    """CRC-32/MPEG-2, bit by bit, and signed as Rockbox prints it."""
    crc = 0xFFFFFFFF
    for byte in path.encode():
        crc ^= byte << 24
        for _ in range(8):
            crc = (crc << 1 ^ (0x04C11DB7 if crc >> 31 else 0)) & 0xFFFFFFFF
    return crc - (crc >> 31 << 32)


def shelve_mix(player, numbers, name="Mix"):
    """Write one mix of these songs, and return the numbers of those in Mix.m3u8."""
    place = place_for(Mixes(), player.music, player.music, Drive(player.root), to_player=True)
    with segue.open(player.music) as library:
        shelve(library, place, [(name, [library.find(SONGS[number].path) for number in numbers])], dry_run=False)
    return [int(Path(entry).stem.split()[1]) for entry in entries(place.folder / "Mix.m3u8")]


def stop_at(player, index, number, edits="", volume=""):
    (player.folder / ".playlist_control").write_text(f"P:6:{volume}/Music/Segue Mixes/:Mix.m3u8\n{edits}")
    (player.folder / ".resume.cfg").write_text("IDX: 0\nCRC: 0\n")  # from before it was last switched on
    (player.folder / ".resume.cfg.new").write_text(f"IDX: {index}\nCRC: {checksum('/Music/' + SONGS[number].path)}\n")


@pytest.mark.parametrize("volume", ["", "/<microSD0>"])
def test_the_mix_that_is_playing_is_refreshed_around_the_resume_point(player, volume):
    shelve_mix(player, range(5))
    stop_at(player, 2, 2, volume=volume)
    assert shelve_mix(player, [10, 11, 12, 2, 13]) == [10, 11, 2, 12, 13]
    assert shelve_mix(player, [20]) == [20, 2]  # Rockbox looks for it by its checksum
    assert shelve_mix(player, [30, 31, 32]) == [30, 2, 31, 32]
    assert shelve_mix(player, [40], name="Other") == [30, 2, 31, 32]


@pytest.mark.parametrize("edits", ["S:1234:0\n", "A:1:1:/Music/x.mp3\n", "D:0\n"])
def test_a_shuffled_or_edited_mix_keeps_its_length_too(player, edits):
    shelve_mix(player, range(5))
    stop_at(player, 0, 3, edits)
    assert shelve_mix(player, range(10, 20)) == [10, 11, 12, 3, 13]
    assert shelve_mix(player, [20, 21]) == [10, 11, 12, 3, 13]


def test_nothing_is_kept_of_a_mix_that_has_ended_or_of_a_banned_song(player):
    shelve_mix(player, range(5))
    stop_at(player, -1, 2)
    assert shelve_mix(player, range(5, 10)) == [5, 6, 7, 8, 9]
    stop_at(player, 1, 6)
    with segue.open(player.music) as library:
        library.history.ban(SONGS[6].path)
    assert shelve_mix(player, [10, 11]) == [10, 11]


def test_a_play_of_a_song_with_an_emoji_is_imported_from_rockbox_4(player):
    song = replace(SONGS[0], path=f"Rock {GUITAR}/{GUITAR}.mp3")
    exports.export(player.music, [song, *SONGS[1:]])
    player.log.write_bytes(player.line(song).encode().replace(GUITAR.encode(), GUITAR_IN_HALVES))
    imported = sync(player).imported
    assert (imported.plays, imported.left_out) == (1, {})


@pytest.mark.parametrize(
    ("about", "halves"),
    [
        ("Memory: 8\nVersion: 4.0\n", True),
        ("Memory: 8\r\nVersion: 3.15\r\n", True),
        ("Memory: 8\nVersion: 0123456789M-250401\n", True),
        ("Memory: 2\nVersion: 4.1\n", True),
        ("Memory: 8\nVersion: 4.1\n", False),
        ("Memory: 64\nVersion: 789d796120-260822\n", False),
    ],
)
def test_mixes_spell_an_emoji_as_that_rockbox_does(player, about, halves):
    (player.folder / "rockbox-info.txt").write_bytes(about.encode())
    exports.export(player.music, [replace(SONGS[0], path=f"é{GUITAR}.mp3")])
    sync(player)
    assert listed(player) == {"../é".encode() + (GUITAR_IN_HALVES if halves else GUITAR.encode()) + b".mp3"}


def test_halves_are_joined_and_other_bytes_are_kept():
    path = f"\U00010000 \U0010ffff 語 {GUITAR}"
    assert from_rockbox(os.fsencode(in_halves(path))) == path
    assert from_rockbox(b"\xe9\xed\xa0\xbc") == "\udce9\udced\udca0\udcbc"


@pytest.fixture
def mounts(tmp_path, monkeypatch):
    """A computer whose own disk is C, with a player's memory at E and its card at F."""
    disks = [tmp_path / name for name in "CEF"]
    for disk in disks:
        disk.mkdir()
    monkeypatch.setattr(os.path, "ismount", lambda folder: Path(folder) in disks)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(disks[0] / "Users" / "me"))
    return disks


def test_the_other_drive_is_the_card(mounts):
    _, memory, card = mounts
    Rockbox(memory)
    drive = find_drive(card / "Music", memory)
    assert path_on_player(card / "Audio" / "Music", drive) == "/<microSD1>/Audio/Music"
    assert path_on_player(memory / "Music", drive) == "/Music"


@pytest.mark.parametrize(
    ("redirect", "folder", "on_card"), [("", "", "/Music"), ("/rb\r\n", "rb", "/<microSD1>/Music")]
)
def test_when_rockbox_starts_from_the_card_the_other_drive_is_the_players_memory(mounts, redirect, folder, on_card):
    _, memory, card = mounts
    Rockbox(card / folder)
    (card / "rockbox_main.clip+").write_bytes(redirect.encode())
    drive = find_drive(memory / "Music", card)
    assert drive == find_drive(card / "Music") == Drive(card / folder)
    assert path_on_player(memory / "Music", drive) == "/<microSD0>/Music"
    assert path_on_player(card / "Music", drive) == on_card


def test_a_folder_on_the_computers_own_disk_is_taken_to_go_to_the_top_of_the_card(mounts):
    computer, memory, _ = mounts
    Rockbox(memory)
    assert path_on_player(computer / "Users" / "me" / "Card" / "Music", Drive(memory)) == "/<microSD1>/Music"
