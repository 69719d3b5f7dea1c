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
from segue_tools.mixes.automatic import make_mixes
from segue_tools.players.playlist_files import Mixes, check_mixes
from segue_tools.sync import exchange_with_player
from support import exports
from support.mpd_server import Server, write_silence
from support.rockbox import Rockbox, entries, resolve, snapshot

SONGS = [exports.details(number) for number in range(150)]
DAY = 86400
EVERYWHERE = {"Daily mix", "Not yet heard"}


@pytest.fixture
def player(tmp_path):
    player = Rockbox(tmp_path / "player")
    exports.export(player.music, SONGS)
    return player


def sync(player, mixes=None, **options):
    return exchange_with_player(player.music, player.music, to_player=True, mixes=mixes or Mixes(), **options)


def mixes_of(folder):
    with segue.open(folder) as library:
        return {mix.name: mix.songs for mix in make_mixes(library, (), 0)[0]}


def listen(folder, songs, seconds, days_ago=1):
    with segue.open(folder) as library:
        when = time.time() - days_ago * DAY
        library.history.record(Play(library.find(song.path), seconds, time=when) for song in songs)


def test_each_corner_gets_a_mix_named_after_what_is_in_it(player):
    mixes = mixes_of(player.music)
    assert set(mixes) == {"Calm Rock", "Jazz", "Folk", "Techno", "Classical", "Lively Hip-Hop", *EVERYWHERE}
    for name, songs in mixes.items():
        assert len(set(songs)) == len(songs) >= 20
        genres = {song.genre for song in songs}
        assert genres == (set(exports.GENRES) if name in EVERYWHERE else {name.split()[-1]})


@pytest.mark.parametrize(
    ("changes", "name"),
    [
        (lambda song: {"genre_is_guess": True, "artist": f"{song.genre}ers"}, "Jazzers"),
        (lambda song: {"genre": "", "artist": "", "path": f"My {song.genre}/{song.id}.mp3"}, "My Jazz"),
        (lambda song: {"genre": "", "artist": "", "path": f"Music/My {song.genre}/{song.id}.mp3"}, "My Jazz"),
        (lambda song: {"genre": "Pop"}, "Calm Pop"),
        (lambda song: {"genre": "", "artist": "", "path": f"{song.id}.mp3"}, "Like Song "),
    ],
)
def test_without_telling_genres_corners_are_named_by_artist_folder_or_song(tmp_path, changes, name):
    names = list(mixes_of(exports.export(tmp_path, [replace(song, **changes(song)) for song in SONGS])))
    assert len(set(names)) == 8
    assert max(map(len, names)) <= 20
    assert any(each.startswith(name) for each in names)


def on_player(player, folder="Segue Mixes"):
    """Each mix's songs, by the name that the player shows."""
    by_path = {song.path: song for song in map(exports.details, range(1200))}
    return {file.stem: [by_path[entry[3:]] for entry in entries(file)] for file in (player.music / folder).iterdir()}


def skip(player, songs):
    player.boot()
    for song in songs:
        player.play(song, 5)
    player.play(songs[-1], path="/Podcasts/next.mp3")  # or the last would be a stop, not a skip


def test_three_skips_with_no_history_take_out_those_songs_and_no_mix(player, monkeypatch):
    sync(player)
    before = on_player(player)
    skipped = before["Jazz"][:3]
    skip(player, skipped)
    assert sync(player).mixes.files.removed == []
    after = on_player(player)
    assert after.keys() == before.keys()
    assert set(skipped).isdisjoint(song for songs in after.values() for song in songs)
    assert len(after["Jazz"]) >= 20
    later = time.time() + 40 * DAY
    monkeypatch.setattr(time, "time", lambda: later)
    sync(player)
    assert set(skipped) & set(on_player(player)["Jazz"])


def test_a_bad_commute_changes_that_mix_and_takes_away_none_of_its_kind(tmp_path):
    player, songs = Rockbox(tmp_path), [exports.details(number) for number in range(240)]
    sound = exports.sounds(240) // 2
    classical = np.arange(240) % 6 < 4  # four kinds of it, all alike beside the rest
    sound[:, :8] += np.where(classical, 25, -25).astype(np.int8)[:, None]
    exports.export(
        player.music, [replace(s, genre="Classical") if c else s for s, c in zip(songs, classical, strict=True)], sound
    )
    sync(player)
    before = on_player(player)
    names = sorted(name for name in before if all(classical[song.id - 1] for song in before[name]))
    assert len(names) >= 4
    heard = max(map(before.get, names), key=len)[:20]
    for song in heard[:4]:
        player.play(song)
    skip(player, heard[4:])
    sync(player)
    after = on_player(player)
    assert after.keys() == before.keys()
    assert all(set(heard[4:]).isdisjoint(after[name]) for name in after)
    assert all(len(after[name]) >= min(20, len(before[name])) for name in names if heard[0] not in before[name])


def test_a_mix_whose_every_song_was_skipped_keeps_its_place(player):
    skip(player, [song for song in SONGS if song.genre == "Jazz"])
    sync(player)
    mixes = on_player(player)
    assert {song.genre for song in mixes["Jazz"]} == {"Jazz"}
    assert "Jazz" not in {song.genre for song in mixes["Daily mix"]}


def test_a_day_in_the_wrong_mood_is_forgiven_sooner_than_a_dislike(player):
    jazz, folk = ([song for song in SONGS if song.genre == genre] for genre in ("Jazz", "Folk"))
    listen(player.music, jazz[:12], 200, days_ago=30)
    listen(player.music, jazz[:12], 200, days_ago=25)
    listen(player.music, jazz[:16], 5, days_ago=18)
    listen(player.music, [*jazz[16:20], *jazz[16:20]], 200, days_ago=17.5)
    listen(player.music, folk[:3], 5, days_ago=17.5)
    mixes = {name: {song.id for song in songs} for name, songs in mixes_of(player.music).items()}
    assert {song.id for song in jazz[:16]} <= mixes["Jazz"]
    assert mixes["Folk"].isdisjoint(song.id for song in folk[:3])


def test_the_daily_mix_blends_the_favourites_of_each_taste_with_unheard_songs_near_them(tmp_path):
    songs = [exports.details(number) for number in range(900)]
    exports.export(tmp_path, songs)
    kept = [song for song in songs[:90] if song.genre in ("Jazz", "Techno")]
    listen(tmp_path, kept, 200, days_ago=10)
    listen(tmp_path, kept[:2], 200, days_ago=0.5)
    daily = mixes_of(tmp_path)["Daily mix"]
    kinds = Counter((song.genre, song.id <= 90) for song in daily)
    assert set(kinds) == {(genre, known) for genre in ("Jazz", "Techno") for known in (True, False)}
    assert min(kinds.values()) >= 5
    assert {song.id for song in daily}.isdisjoint(song.id for song in kept[:2])
    assert all(len({song.artist for song in daily[at : at + 4]}) == 4 for at in range(30))


def test_new_songs_and_retraining_keep_every_name_and_bring_new_arrivals(tmp_path, monkeypatch):
    player, random = Rockbox(tmp_path), np.random.default_rng(1)
    songs = [exports.details(number, genre=exports.GENRES[random.integers(6)]) for number in range(346)]
    sound = random.integers(-30, 30, (346, 64), np.int8)  # with no clusters to find, any change would move them
    exports.export(player.music, songs[:321], sound[:321])
    sync(player)
    before = on_player(player)
    exports.export(player.music, songs, sound[:, ::-1].copy())
    sync(player)
    after = on_player(player)
    assert after.keys() == {*before, "New arrivals"}
    assert {song.id for song in after["New arrivals"]} == set(range(322, 347))
    assert all(len(set(before[name]) & set(after[name])) > len(before[name]) / 2 for name in before.keys() - EVERYWHERE)
    later = time.time() + 31 * DAY
    monkeypatch.setattr(time, "time", lambda: later)
    assert sync(player).mixes.files.removed == ["New arrivals.m3u8"]


def test_a_new_kind_of_music_gets_a_mix_which_leaves_and_comes_back_with_it(player):
    every, sound = [exports.details(number) for number in range(300)], exports.sounds(300)

    def names(*absent):
        rows = [row for row, song in enumerate(every) if song.genre not in absent]
        exports.export(player.music, [every[row] for row in rows], sound[rows])
        sync(player)
        return set(on_player(player)) - {"New arrivals"}

    first = names("Folk")
    assert names() == {*first, "Folk"}
    assert names("Folk") == first
    assert names() == {*first, "Folk"}


def test_names_follow_a_player_to_another_path_and_another_desktop(player, tmp_path, monkeypatch):
    sync(player)
    before = set(on_player(player))
    exports.export(player.music, [replace(song, genre="Pop") for song in SONGS])
    player.root.rename(tmp_path / "elsewhere")
    player = Rockbox(tmp_path / "elsewhere")
    monkeypatch.setenv("SEGUE_HOME", str(tmp_path / "laptop"))
    sync(player)
    assert set(on_player(player)) == before
    (record,) = (tmp_path / "laptop" / "mixes").iterdir()
    record.write_bytes(record.read_bytes()[:200])
    sync(player)
    assert set(on_player(player)) == before


def test_a_recording_is_listed_once_by_a_file_that_the_player_can_play(tmp_path):
    player = Rockbox(tmp_path)
    best = [replace(SONGS[0], path="best\\.flac"), SONGS[1]]
    copies = [replace(song, id=900 + song.id, path=f"{song.id}.mp3", recording=song.id, is_copy=True) for song in best]
    exports.export(player.music, [*best, *copies])
    sync(player)
    assert sorted(entries(player.music / "Segue Mixes/Daily mix.m3u8")) == ["../1.mp3", f"../{SONGS[1].path}"]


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
    assert exchange_with_player(tmp_path, tmp_path, mixes=Mixes()).mixes.files.written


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
    assert len(written) == 3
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
    assert files.removed == []
    assert {"Jazz.m3u8", "Folk 2.m3u8", "Classical.m3u8", "Techno 2.m3u8"} <= set(files.written)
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
