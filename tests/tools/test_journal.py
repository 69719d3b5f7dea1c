"""One listener, one history: whatever is copied, wiped, damaged or unplugged, and wherever a thing was said."""

import json
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

import segue
from segue import Play, layout
from segue_tools import home
from segue_tools.catalogue.store import read_catalogue
from segue_tools.export import update
from segue_tools.history import merge
from segue_tools.history.journal import Journal, desktop_path
from segue_tools.history.listening import listening
from segue_tools.labels.sets import load_choices
from support import exports, music
from support.histories import firmware, plugin
from support.rockbox import Rockbox
from support.syncing import ban, banned, run, snapshot

DAY, YEAR = 86400, 365 * 86400
PATHS = [f"{'Folk' if number < 4 else 'Rock'}/{number}.flac" for number in range(6)]
ARTISTS = ["Queen", "Queen", "Ann Lee", "Ann Lee", "Queen Latifah", "Di Lee"]


def write_song(path, number, **changes):
    tags = {"title": f"Tune {'ABCDEFGHIJ'[number]}", "artist": ARTISTS[number % 6], "album": f"Album {number // 2}"}
    tags["genre"] = "Polka"
    return music.write(path, music.song(list(music.STYLES)[number % 4], number, 6), **tags | changes)


@pytest.fixture(scope="module")
def analysed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("analysed") / "Music"
    for number, path in enumerate(PATHS):
        write_song(folder / path, number)
    run("sync", folder, "--jobs", "1")
    return folder, home.state_folder(folder)


@pytest.fixture
def desktop(analysed, tmp_path):
    """A synced library."""
    folder = shutil.copytree(analysed[0], tmp_path / "desk" / "Music")
    shutil.copytree(analysed[1], home.state_folder(folder))
    sync(folder)
    return folder


def sync(*arguments):
    return run("sync", *arguments, "--jobs", "1")


def copy(source, target):
    shutil.copytree(source, target, dirs_exist_ok=True, copy_function=shutil.copyfile)  # in place, as `cp -r` does


def player_of(desktop, name="P", paths=PATHS):
    folder = desktop.parents[1] / name / "Music"
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(desktop / path, folder / path)
    sync(desktop, "--to", folder)
    return folder


@contextmanager
def unplugged(*players):
    moved = [(player.parent, player.parent.rename(f"{player.parent} away")) for player in players]
    yield
    for place, away in moved:
        away.rename(place)


def index_of(folder, path):
    with segue.open(folder) as library:
        return library.find(path).index


def ban_as_firmware(folder, path):
    index = index_of(folder, path)
    with firmware(folder) as card:
        card.note(index, "banned", time.time())


def plays(folder):
    with segue.open(folder) as library:
        counts = listening(library).plays
        return {song.path: int(counts[song.index]) for song in library.songs() if counts[song.index]}


@pytest.mark.parametrize("give", [ban, ban_as_firmware])
def test_copying_music_over_a_player_loses_nothing(desktop, tmp_path, give):
    copy(desktop, player := tmp_path / "P" / "Music")
    sync(desktop, "--to", player)
    give(player, PATHS[0])
    for path in PATHS[1:3]:  # and while it plays from the desktop's export
        copy(desktop, player)
        give(player, path)
    copy(desktop, player)
    assert "lost" not in sync(desktop, "--to", player)
    assert banned(player) == banned(desktop) == PATHS[:3]


def test_nor_on_a_copy_that_was_never_synced(desktop, tmp_path):
    copy(desktop, player := tmp_path / "P" / "Music")
    ban(player, PATHS[0])
    ban(desktop, PATHS[1])
    copy(desktop, player)
    sync(desktop, "--to", player)
    assert banned(player) == PATHS[:2]


def test_on_rockbox_it_outlasts_the_music_folder(desktop, tmp_path):
    rockbox = Rockbox(tmp_path / "P")
    player = player_of(desktop)
    ban(player, PATHS[0])
    with plugin(rockbox) as card:
        card.note(index_of(player, PATHS[1]), "banned", time.time())
    shutil.rmtree(player)
    shutil.copytree(desktop, player, ignore=shutil.ignore_patterns(".segue"))
    said = sync(desktop, "--to", player)
    assert "restored" in said and "lost" not in said
    assert banned(player) == PATHS[:2]


def test_a_history_that_a_copy_has_made_idle_is_taken_in_only_once(desktop, tmp_path, monkeypatch):
    rockbox = Rockbox(tmp_path / "P")
    copy(desktop, rockbox.music)
    sync(desktop, "--to", player := rockbox.music)
    with segue.open(player) as library, plugin(rockbox) as card:
        rockbox.play(song := library.find(PATHS[0]))
        card.note(song.index, "played", rockbox.now)
    other = shutil.copytree(desktop, tmp_path / "other" / "Music")
    for music_folder in (desktop, other):
        copy(music_folder, player)
        sync(music_folder, "--to", player)
        assert plays(player) == {PATHS[0]: 1}
        monkeypatch.setenv("SEGUE_HOME", str(tmp_path / "other" / "home"))


def test_a_ban_reaches_a_plugged_in_player_at_once_and_another_at_its_sync(desktop):
    here, away = player_of(desktop, "A"), player_of(desktop, "B")
    with unplugged(away):
        assert f"It reaches {away} at the next sync." in run("ban", desktop / PATHS[0])
    assert (banned(desktop), banned(here), banned(away)) == ([PATHS[0]], [PATHS[0]], [])
    sync(desktop, "--to", away, "--playlists")
    assert banned(away) == [PATHS[0]]
    lists = [file.read_text() for file in away.rglob("*.m3u8")]
    assert lists and not any("0.flac" in text for text in lists)


def test_commands_work_unplugged_for_a_library_that_has_only_been_synced_to_a_player(desktop, segue_home):
    shutil.rmtree(desktop / ".segue")
    (segue_home / "synced.json").unlink()
    player = player_of(desktop, paths=PATHS[:4])
    assert not (desktop / ".segue").exists()
    with unplugged(player):
        run("ban", "tune a")
        run("love", "tune f")  # which the player lacks
        assert len(json.loads(run("similar", "tune b", "--json"))) == 5
        assert "Loved\n  Di Lee - Tune F" in run("history")
        assert "No damage" in run("check")
    sync(desktop, "--to", player)
    assert banned(player) == [PATHS[0]]


def test_a_playlist_written_onto_a_player_holds_only_its_songs(desktop, tmp_path):
    player = player_of(desktop, paths=PATHS[:4])
    (player.parent / "Playlists").mkdir()
    for output, count in [
        (player.parent / "Playlists" / "a.m3u8", 4),
        (player / "b.m3u8", 4),
        (tmp_path / "c.m3u8", 6),
    ]:
        run("playlist", "--shuffle", "--within", desktop / "Folk", "-o", output)
        assert output.read_text().count("#EXTINF") == 4
        run("playlist", desktop / PATHS[5], "-o", output, "--force", "--why")  # from a song that the player lacks
        entries = [(output.parent / line).resolve() for line in output.read_text().splitlines() if line[0] != "#"]
        assert len(entries) == count and all(entry.is_relative_to(player) == (count == 4) for entry in entries)


def test_a_ban_on_one_player_reaches_another_and_outlasts_a_wipe(desktop):
    first, second = player_of(desktop, "A"), player_of(desktop, "B")
    ban(first, PATHS[0])
    sync(desktop, "--to", second)
    assert banned(second) == [PATHS[0]]
    shutil.rmtree(first / ".segue")
    said = sync(desktop, "--to", first)
    assert "has been restored from the journal. Anything recorded only there since its last sync is lost." in said
    assert banned(first) == [PATHS[0]]


def test_the_later_verdict_wins_in_whatever_order_players_are_synced(desktop):
    first, second = player_of(desktop, "A"), player_of(desktop, "B")
    ban(first, PATHS[0])
    with segue.open(second) as library:
        library.history.love(PATHS[0])
        library.history.love(PATHS[1])
    ban(first, PATHS[1])
    with unplugged(first):
        sync(desktop, "--to", second)
    sync(desktop, "--to", first)
    assert banned(first) == banned(second) == [PATHS[1]]


@pytest.mark.parametrize("clock", [0, -12 * YEAR, -DAY, 2 * YEAR])
def test_a_verdict_beats_those_that_its_player_knew_whatever_the_clock(desktop, clock):
    player = player_of(desktop)
    run("love", "tune a")
    with firmware(player) as card:
        card.note(index_of(player, PATHS[0]), "banned", clock and time.time() + clock)
    sync(desktop, "--to", player)
    assert banned(desktop) == [PATHS[0]]
    run("love", "tune a")
    assert banned(player) == []


def test_undo_and_forget_travel(desktop):
    player = player_of(desktop)
    for path in PATHS[:3]:
        run("ban", desktop / path)
    with segue.open(player) as library:
        assert library.history.undo().song.path == PATHS[2]
        library.history.forget(PATHS[0])
    sync(desktop, "--to", player)
    assert banned(desktop) == [PATHS[1]]
    with unplugged(player):
        assert "forgotten" in run("history", "undo")
    sync(desktop, "--to", player)
    assert banned(player) == PATHS[:2]
    run("history", "forget", "--all")
    assert banned(player) == []
    with segue.open(player) as library:
        library.history.undo()
    sync(desktop)
    assert banned(desktop) == PATHS[:2]


def test_a_second_sync_writes_nothing(desktop, segue_home):
    player = player_of(desktop)
    ban(player, PATHS[0])
    assert "1 event taken" in sync(desktop, "--to", player)
    before = snapshot(desktop, player, segue_home)
    assert "history" not in sync(desktop, "--to", player)
    run("history")
    assert snapshot(desktop, player, segue_home) == before


def test_a_dry_run_leaves_both_journals_alone(desktop, tmp_path):
    rockbox = Rockbox(tmp_path / "P")
    player = player_of(desktop)
    ban(player, PATHS[0])
    before = snapshot(rockbox.root, desktop, home.home())
    assert "Would merge the history: 1 event taken" in sync(desktop, "--to", player, "--dry-run")
    assert snapshot(rockbox.root, desktop, home.home()) == before


def test_the_history_follows_from_an_index_and_from_a_read_only_share(desktop, tmp_path, monkeypatch):
    shutil.rmtree(desktop / ".segue")
    sync(desktop, "--index", tmp_path / "index")
    ban(tmp_path / "index", PATHS[0])
    with monkeypatch.context() as patch:
        patch.setattr(update, "_is_writable", lambda folder, probe: False)
        sync(desktop)
        ban(home.last_synced().folder, PATHS[1])
        remounted = desktop.rename(tmp_path / "mounted elsewhere")
        sync(remounted)
        ban(home.last_synced().folder, PATHS[2])
    sync(remounted)
    assert banned(remounted) == PATHS[:3]


def test_a_ban_covers_copies_on_other_albums_and_outlives_the_file(desktop):
    music.convert(desktop / PATHS[0], desktop / "0.ogg", "-map_metadata", "0")
    music.write(desktop / "Best of/0.flac", music.song("Metal", 50, 11), title="Tune A", artist="Queen", album="Best")
    sync(desktop)
    run("ban", "tune a")
    assert banned(desktop) == ["0.ogg", "Best of/0.flac", PATHS[0]]
    assert "Tune A" not in run("playlist", "--shuffle") + run(
        "playlist", "--within", desktop / "Best of", desktop / PATHS[1], status=1
    )
    (desktop / PATHS[0]).unlink()
    write_song(desktop / PATHS[0], 8)
    sync(desktop)
    assert banned(desktop) == ["0.ogg", "Best of/0.flac"]


def test_a_reaction_to_a_copy_counts_for_the_recording_at_once(tmp_path):
    songs = [exports.details(number) for number in range(30)]
    songs[1] = exports.details(1, path="Copies/1.mp3", recording=songs[0].id, is_copy=True)
    songs[2] = exports.details(2, path="Copies/2.mp3")
    with segue.open(exports.export(tmp_path, songs)) as library:
        rules = segue.Rules(within=segue.Selection(folders=["Copies"]))
        assert len(library.shuffle(rules=rules)) == 2
        library.history.ban("Copies/1.mp3")
        assert [song.id for song in library.shuffle(rules=rules)] == [3]
        assert {song.id for song in library.shuffle()}.isdisjoint({1, 2})


def test_a_banned_song_does_not_come_in_with_its_folder(desktop):
    run("ban", desktop / PATHS[0])
    for start in ([desktop / "Folk"], ["--artist", "queen"]):
        assert PATHS[0] not in [song["path"] for song in json.loads(run("playlist", *start, "--json"))]


@pytest.mark.parametrize(
    ("choice", "numbers"),
    [
        (["--artist", "queen"], [0, 1]),
        (["--album", "album 1"], [2, 3]),
        (["--album", "album 2", "--artist", "di"], [5]),
        (["Rock"], [4, 5]),
    ],
)
def test_an_artist_an_album_or_a_folder_is_one_act(desktop, monkeypatch, choice, numbers):
    player = player_of(desktop, paths=PATHS[2:])
    monkeypatch.chdir(desktop)
    run("love", "tune c")
    run("ban", *choice)
    assert banned(desktop) == [PATHS[number] for number in numbers]
    assert banned(player) == [PATHS[number] for number in numbers if number >= 2]
    run("history", "undo")
    assert banned(desktop) == [] and "Loved\n  Ann Lee - Tune C" in run("history")


def test_what_names_nothing_is_refused(desktop, tmp_path):
    assert "holds no song" in run("ban", tmp_path / "desk", status=1)
    assert "No album by" in run("ban", "--album", "album 1", "--artist", "di", status=1)
    assert "Several artists" in run("ban", "--artist", "lee", status=1)
    assert "Give one of" in run("ban", "tune a", "--artist", "di", status=2)
    assert banned(desktop) == []


def test_a_song_that_is_only_on_the_player_can_be_banned_by_name(desktop):
    write_song(desktop.parents[1] / "P" / "Music" / "extra.flac", 9)
    player = player_of(desktop)
    run("ban", "tune j")
    assert banned(player) == ["extra.flac"] and "Tune J" in run("history")


def test_played_most_shows_counts(desktop):
    with segue.open(desktop) as library:
        first, second = map(library.find, PATHS[:2])
        library.history.record([Play(first, 6), Play(second, 1), Play(first, 6), Play(second, 6)] * 60)
    a, b = (f"Queen - Tune {letter}  [Polka]" for letter in "AB")
    assert f"Played most\n  120  {a}\n   60  {b}\nSkipped most\n  60  {b}" in run("history")


def test_months_on_a_player_are_kept_play_by_play(desktop):
    player, start = player_of(desktop), time.time()
    with firmware(player) as card:
        card.note(index_of(player, PATHS[0]), "banned")
        for number in range(3000):
            card.note(1 + number % 3, "played", start if number % 2 else 0)
    sync(desktop, "--to", player)
    assert sorted(plays(desktop).values()) == [1000] * 3 and banned(desktop) == [PATHS[0]]


@pytest.mark.parametrize("room", [0, 32])
def test_with_no_room_in_a_diary_verdicts_and_scores_are_kept(desktop, monkeypatch, room):
    monkeypatch.setattr(merge, "DIARY_ROOM", room)
    player = player_of(desktop)
    first, second, third, other = (index_of(player, path) for path in PATHS[:4])
    run("ban", desktop / PATHS[2])
    with firmware(player) as card:
        for song, reaction in [(other, "heard")] * 40 + [(first, "banned"), (second, "early skip"), (third, "loved")]:
            card.note(song, reaction, time.time())
        for _ in range(300):
            card.note(other, "heard", time.time())
    assert "kept only as totals" in sync(desktop, "--to", player)
    sync(desktop, "--to", player)
    with segue.open(desktop) as library:
        assert [library.history.opinion(path)[:3] for path in PATHS[:3]] == [(0, 0, 1), (-24, 0, 0), (0, 1, 0)]


@pytest.mark.parametrize("years", [-12, 2, 0.8, -0.8])
@pytest.mark.parametrize("same_song", [False, True])
def test_one_wrong_date_neither_fades_skips_nor_stops_them_fading(tmp_path, monkeypatch, years, same_song):
    now = time.time()
    with segue.open(exports.export(tmp_path)) as library:
        skipped, other = library.song_at(0), library.song_at(0 if same_song else 1)
        radio = library.radio()
        for _ in range(4):
            radio.feedback(skipped, 2)
        radio.feedback(other, 200, time=now + years * YEAR)
        if not (same_song and years == 0.8):  # so small a leap is believed, until the sync
            assert -96 <= library.history.opinion(skipped).score <= -90
        exports.export(tmp_path)
        library.recheck()
        assert -96 <= library.history.opinion(skipped).score <= -90
        monkeypatch.setattr(time, "time", lambda: now + 25 * DAY)
        assert -48 <= library.history.opinion(skipped).score <= -45


def test_skips_go_on_fading_on_a_player_whose_clock_was_once_ahead(tmp_path):
    now = time.time()
    with firmware(exports.export(tmp_path)) as card:
        card.note(1, "played", now + 2 * YEAR)
        card.note(0, "early skip", now)
        card.note(1, "played", now + 25 * DAY)
        assert card.score(0) == -12


@pytest.mark.parametrize("damage", ["a sector of the table", "cut off", "emptied", "the journal too"])
def test_a_damaged_history_is_restored(desktop, damage):
    with segue.open(desktop) as library:
        for path in PATHS[:2]:
            library.history.ban(path)
            library.history.record([Play(library.find(PATHS[5]), 6)] * 100)
            if path == PATHS[0]:
                sync(desktop)
        file = desktop / ".segue" / layout.slot_name("history", library.export().head.slot)
    data = bytearray(file.read_bytes())
    for table in (layout.TABLES_AT, layout.TABLES_AT + 3 * 4096):
        data[table : table + 512] = bytes(512)
    file.write_bytes(data[: {"cut off": 9000, "emptied": 0}.get(damage)])
    if damage == "the journal too":
        (desktop / ".segue" / "journal").write_bytes(b"junk")
    assert "is damaged" in run("check", status=1)
    said = sync(desktop)
    assert "restored from the journal" in said and "lost" not in said
    assert (banned(desktop), plays(desktop)) == (PATHS[:2], {PATHS[5]: 200})
    assert "No damage" in run("check")


@pytest.mark.parametrize("which", ["desktop", "copy"])
def test_each_journal_mends_the_other(desktop, which):
    for path in PATHS[:3]:
        run("ban", desktop / path)
    file = desktop_path() if which == "desktop" else desktop / ".segue" / "journal"
    file.write_bytes(bytes(512) + file.read_bytes()[512:])
    assert f"{file} is damaged" in run("check", status=1)
    sync(desktop)
    assert "No damage" in run("check")
    assert len(Journal(file).events) == 3 and banned(desktop) == PATHS[:3]


def test_a_later_segues_journal_is_refused_and_kept(desktop):
    run("ban", "tune a")
    data = desktop_path().read_bytes()
    desktop_path().write_bytes(later := layout.seal(data[:4] + b"\2" + data[5:-4]))
    assert "Upgrade Segue" in run("sync", desktop, status=1)
    assert desktop_path().read_bytes() == later


def test_a_copy_of_the_library_keeps_labels_genre_edits_and_tests(desktop, tmp_path):
    (tmp_path / "labels.csv").write_text(f"path,occasion\n{PATHS[0]},dinner\n")
    (tmp_path / "in.jsonl").write_text(json.dumps({"target": PATHS[0], "near": [PATHS[1]], "far": PATHS[2:4]}))
    run("labels", "--import", tmp_path / "labels.csv")
    run("genres", "--merge", "Polka", "Folk")
    run("teach", "--import", tmp_path / "in.jsonl")
    run("ban", "tune a")
    before = load_choices(read_catalogue(desktop).state)
    new = shutil.copytree(desktop, tmp_path / "new disk" / "Songs", ignore=shutil.ignore_patterns(".segue"))
    assert "a copy of the library" in sync(new)
    shutil.rmtree(desktop)
    assert before.imported and before.genres and load_choices(read_catalogue(new).state) == before
    run("teach", "--export", tmp_path / "out.jsonl")
    assert json.loads((tmp_path / "out.jsonl").read_bytes())["target"] == PATHS[0]
    assert banned(new) == [PATHS[0]]


COPIED_OVER = """
import os, shutil, sys, threading, segue, segue.open_export
from pathlib import Path
ours, theirs = (Path(name, ".segue") for name in sys.argv[1:])
library = segue.open(ours)
radio = library.radio()
def listen():
    try:
        radio.feedback(radio.next(), 5)
        library.similar(library.song_at(2999), exact=True)
        return True
    except segue.LibraryError:
        return False
assert listen()
segue.open_export._RECHECK_SECONDS = 1e9  # as in the moment between two checks
for file in ours.glob("[sh]*.b"):
    os.truncate(file, 0)
assert not listen()
segue.open_export._RECHECK_SECONDS = 0.01
def copy():
    for _ in range(30):
        shutil.copytree(theirs, ours, dirs_exist_ok=True, copy_function=shutil.copyfile)
copying = threading.Thread(target=copy)
copying.start()
while copying.is_alive():
    listen()
library.recheck()
assert listen()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows lets nobody shorten a mapped file")
def test_a_radio_survives_a_copy_over_its_files(tmp_path):
    ours, theirs = exports.export(tmp_path / "ours", 3000), exports.export(tmp_path / "theirs", 3100)
    result = subprocess.run([sys.executable, "-c", COPIED_OVER, ours, theirs], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
