"""The mixes that a sync writes: what is in them, what they are called, and whose files they may replace."""

import os
import time
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import segue
from segue import Play
from segue_tools.export.write import copy_of_export
from segue_tools.players.mixes import make_mixes
from segue_tools.players.playlist_files import Mixes, check_mixes
from segue_tools.sync import exchange_with_player
from support import exports
from support.mpd_server import Server, write_silence
from support.rockbox import Rockbox, entries, resolve, snapshot

SONGS = [exports.details(number) for number in range(150)]
DAY = 86400


@pytest.fixture
def player(tmp_path):
    player = Rockbox(tmp_path / "player")
    exports.export(player.music, SONGS)
    return player


def sync(player, mixes=None, **options):
    return exchange_with_player(player.music, player.music, to_player=True, mixes=mixes or Mixes(), **options)


def mixes_of(folder):
    with segue.open(folder) as library:
        return {mix.name: mix.songs for mix in make_mixes(library, lambda _: True, 0)}


def listen(folder, songs, seconds, days_ago=1):
    with segue.open(folder) as library:
        when = time.time() - days_ago * DAY
        library.history.record(Play(library.find(song.path), seconds, time=when) for song in songs)


def test_each_corner_gets_a_mix_named_after_what_is_in_it(player):
    mixes = mixes_of(player.music)
    assert set(mixes) == {"Calm Rock", "Jazz", "Folk", "Techno", "Classical", "Lively Hip-Hop", "Not yet heard"}
    for name, songs in mixes.items():
        assert len(set(songs)) == len(songs) >= 20
        genres = {song.genre for song in songs}
        assert genres == (set(exports.GENRES) if name == "Not yet heard" else {name.split()[-1]})


@pytest.mark.parametrize(
    ("changes", "name"),
    [
        (lambda song: {"genre_is_guess": True, "artist": f"{song.genre}ers"}, "Jazzers"),
        (lambda song: {"genre": "", "artist": "", "path": f"My {song.genre}/{song.id}.mp3"}, "My Jazz"),
        (lambda song: {"genre": "", "artist": "", "path": f"Music/My {song.genre}/{song.id}.mp3"}, "My Jazz"),
        (lambda song: {"genre": "Pop"}, "Pop - Jazz Band "),
        (lambda song: {"genre": "", "artist": "", "path": f"{song.id}.mp3"}, "Songs like Song "),
    ],
)
def test_without_telling_genres_corners_are_named_by_artist_folder_or_song(tmp_path, changes, name):
    names = list(mixes_of(exports.export(tmp_path, [replace(song, **changes(song)) for song in SONGS])))
    assert len(names) == 7
    assert any(each.startswith(name) for each in names)


def test_mixes_move_away_from_songs_like_those_skipped_and_come_back(player, monkeypatch):
    jazz = [song for song in SONGS if song.genre == "Jazz"]
    listen(player.music, jazz[:8], 5)
    mixes = mixes_of(player.music)
    assert mixes["Jazz"] == []
    assert Counter(song.genre for songs in mixes.values() for song in songs)["Jazz"] == 0
    assert len(mixes["Folk"]) >= 20
    later = time.time() + 120 * DAY
    monkeypatch.setattr(time, "time", lambda: later)
    assert len(mixes_of(player.music)["Jazz"]) >= 20


def test_one_stray_skip_takes_out_little_more_than_its_song(player):
    listen(player.music, SONGS[2:40], 200)
    listen(player.music, SONGS[1:2], 5)
    jazz = mixes_of(player.music)["Jazz"]
    assert len(jazz) >= 18
    assert SONGS[1].id not in {song.id for song in jazz}


def test_forgotten_favourites_and_songs_not_yet_heard(tmp_path):
    twice, loved, starred, once, lately, soured, banned = SONGS[:7]
    exports.export(tmp_path, [replace(song, rating=5 * (song in (starred, banned))) for song in SONGS[:30]])
    listen(tmp_path, [twice, lately, soured, once, loved, twice, lately, soured], 200, days_ago=300)
    listen(tmp_path, [soured], 5, days_ago=200)
    listen(tmp_path, [lately], 200, days_ago=3)
    with segue.open(tmp_path) as library:
        library.history.love(loved.path)
        library.history.ban(banned.path)
    mixes = {name: {song.id for song in songs} for name, songs in mixes_of(tmp_path).items()}
    assert mixes["Forgotten favourites"] == {twice.id, loved.id, starred.id}
    assert starred.id in mixes["Not yet heard"]
    assert mixes["Not yet heard"].isdisjoint(song.id for song in (twice, loved, once, lately, soured))
    assert not any(banned.id in ids for ids in mixes.values())


def test_jingles_and_long_sets_stay_out(tmp_path):
    songs = [replace(song, duration={0: 5, 1: 4000}.get(song.id % 5, 200)) for song in SONGS]
    assert {song.duration for mix in mixes_of(exports.export(tmp_path, songs)).values() for song in mix} == {200}


@pytest.mark.parametrize("count", [1, 2, 5, 30])
@pytest.mark.parametrize("alike", [False, True])
def test_tiny_libraries_get_mixes_too(tmp_path, count, alike):
    exports.export(tmp_path, SONGS[:count], np.zeros((count, 64), np.int8) if alike else None)
    assert len(mixes_of(tmp_path)["Not yet heard"]) == count
    listen(tmp_path, SONGS[:count], 5)
    assert exchange_with_player(tmp_path, tmp_path, mixes=Mixes()).lines()[0].startswith("No playlists")


def test_every_entry_fits_rockbox(tmp_path):
    room = 259 - len("/Music/Segue Mixes/../.mp3")
    paths = ["a" * room, "b" * (room + 1), "é" * (room // 2 + 1), "back\\slash", "line\nbreak", "#1", "Björk"]
    player = Rockbox(tmp_path)
    exports.export(player.music, [replace(song, path=f"{path}.mp3") for song, path in zip(SONGS, paths, strict=False)])
    mixed = sync(player).mixes
    listed = {resolve("/Music/Segue Mixes/x", entry) for file in mixed.folder.iterdir() for entry in entries(file)}
    assert listed == {f"/Music/{path}.mp3" for path in (paths[0], "#1", "Björk")}
    assert sorted(mixed.unlistable) == sorted(f"{path}.mp3" for path in paths[1:5])


def test_the_playlist_catalogue_can_hold_mixes_of_the_drive_or_of_a_card(player, tmp_path):
    catalogue, card = player.root / "Playlists", exports.export(tmp_path / "card" / "Songs", SONGS)
    sync(player, Mixes(catalogue))
    assert entries(catalogue / "Segue - Jazz.m3u8")[0].startswith("../Music/Jazz/")
    exchange_with_player(card, card, to_player=True, rockbox=player.root, mixes=Mixes(catalogue))
    entry = entries(catalogue / "Segue - Jazz.m3u8")[0]
    assert entry.startswith("/<microSD1>/")
    assert "/Songs/Jazz/" in entry


@pytest.mark.parametrize("genre", ["../../AC/DC", 'a:b*?"<>|\\', "two\nlines", "CON", "...", "語" * 60])
def test_any_tag_makes_a_name_that_fat_and_windows_take(tmp_path, genre):
    exports.export(tmp_path, [replace(song, genre=genre, energy=0.5) for song in SONGS[:4]])
    written = exchange_with_player(tmp_path, tmp_path, mixes=Mixes()).mixes.files.written
    assert sorted(os.listdir(tmp_path / "Segue Mixes")) == sorted(written)
    assert len(written) == 2
    assert set(written[0]).isdisjoint('"*/:<>?\\|\n')
    assert not written[0].startswith((".", "CON."))


def test_only_its_own_untouched_playlists_are_replaced(player):
    folder = player.music / "Segue Mixes"
    folder.mkdir()
    (folder / "TECHNO.m3u8").write_text("the listener's own\n")
    assert "Techno 2.m3u8" in sync(player).mixes.files.written
    edited = (folder / "Folk.m3u8").read_bytes().replace(b"#EXTM3U\n", b"#EXTM3U\n../mine.mp3\n")
    (folder / "Folk.m3u8").write_bytes(edited)
    (folder / "Classical.m3u8").rename(folder / "Keeper.m3u8")
    theirs = {file: was for file, was in snapshot(folder).items() if file.stem in ("TECHNO", "Folk", "Keeper")}
    for song in [song for song in SONGS if song.genre == "Jazz"][:8]:
        player.play(song, 5)

    files = sync(player).mixes.files
    assert theirs.items() <= snapshot(folder).items()
    assert files.kept == ["Folk.m3u8", "Keeper.m3u8"]
    assert files.removed == ["Jazz.m3u8"]
    assert {"Folk 2.m3u8", "Classical.m3u8", "Techno 2.m3u8"} <= set(files.written)
    assert set(os.listdir(folder)) == {*files.written, *files.unchanged, *(file.name for file in theirs)}


def test_a_second_sync_rewrites_nothing(player):
    player.play(SONGS[0])
    sync(player)
    before = snapshot(player.music / "Segue Mixes")
    assert sync(player).lines()[-1].endswith("are up to date.")
    assert snapshot(player.music / "Segue Mixes") == before


def test_a_dry_run_foretells_the_sync_and_changes_nothing(player):
    sync(player)
    for song in SONGS[1:50:6]:
        player.play(song, 5)
    before = snapshot(player.root)
    with copy_of_export(player.music) as stand_in:
        foretold = sync(player, stand_in=stand_in)
    assert snapshot(player.root) == before
    assert foretold.lines()[0] == "Would import 0 plays, 8 skips, and 1 song stopped part way."
    assert replace(foretold, dry_run=False) == sync(player)


@pytest.mark.parametrize("root", [None, "shared", ""])
def test_mpd_lists_and_loads_mixes_in_its_playlist_folder(tmp_path, root):
    songs = [replace(song, path=f"#{song.genre}/Sång {song.id}.flac") for song in SONGS[:20]]
    music, stored = tmp_path / "music" / "shared", tmp_path / "playlists"
    write_silence(music, [song.path for song in songs], seconds=1)
    exports.export(tmp_path / "index", songs, music=music)
    written = exchange_with_player(tmp_path / "index", music, mixes=Mixes(stored, root)).mixes.files.written
    top = music if root == "" else music.parent
    with Server(top, stored) as mpd:
        assert sorted(f"{name}.m3u" for name in mpd.mpc("lsplaylists")) == sorted(written)
        mpd.mpc("load", "Segue - Not yet heard")
        assert sorted(mpd.mpc("playlist", "-f", "%file%")) == sorted(
            (music / song.path).relative_to(top).as_posix() for song in songs
        )


def test_a_playlist_folder_that_is_a_file_is_refused_at_once(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(segue.SegueError, match="Cannot write playlists"):
        check_mixes(Mixes(tmp_path / "file" / "mixes"))
