"""Importing Rockbox's logs: what each line amounts to, and that no play counts twice."""

import itertools
import random
import shutil
import struct
import time
from dataclasses import replace

import pytest

import segue
from segue import layout
from segue_tools.export.former import known_ids
from segue_tools.history.journal import desktop_journal
from segue_tools.history.listening import listening
from segue_tools.players.drive import find_drive
from segue_tools.players.logs import read_sessions
from segue_tools.players.plays import ELSEWHERE, GONE, UNSURE
from segue_tools.players.report import Imported
from segue_tools.sync import exchange_with_player
from support import exports
from support.histories import killed_at, plugin
from support.rockbox import SCROBBLER_HEADER, Rockbox, snapshot

SONGS = [exports.details(number) for number in range(60)]
SONGS[50] = exports.details(50, path="Live: 1999/Act 1: 12:30:45.flac")
SONGS[51] = exports.details(51, path="Björk/Jóga.flac")
SONGS[52] = exports.details(52, path="Loose/take seven.flac", title="take seven", artist="", album="")
A, B, C, D = SONGS[:4]


def make_player(root, **options):
    player = Rockbox(root, **options)
    exports.export(player.music, SONGS)
    player.boot()
    return player


@pytest.fixture
def player(tmp_path):
    return make_player(tmp_path / "player")


def sync(player, **options):
    return exchange_with_player(player.music, player.music, to_player=True, **options).imported


def history(player):
    with segue.open(player.music) as library:
        return [(event.song.id, event.reaction) for event in reversed(library.history.recent())]


def learned(player):
    with segue.open(player.music) as library:
        return len(listening(library).song), {
            song.id: was.last_score for song, was in library.history.opinions().items()
        }


@pytest.mark.parametrize("clock", [True, False])
def test_each_line_is_judged_by_how_far_the_song_got(tmp_path, clock):
    player = make_player(tmp_path, clock=clock)
    for song, seconds in [(A, 8), (B, 100), (C, 200), (C, 200), (D, 190), (A, 20)]:
        player.play(song, seconds)
    log = snapshot(player.folder)[player.log]
    assert sync(player) == Imported(plays=3, skips=2, stops=1)
    assert history(player) == [
        (A.id, "early skip"),
        (B.id, "late skip"),
        (C.id, "played"),
        (C.id, "replayed"),
        (D.id, "played"),
        (A.id, "heard"),  # the cable stopped it
    ]
    assert sync(player) == Imported()
    assert snapshot(player.folder)[player.log] == log


@pytest.mark.parametrize("clock", [True, False])
def test_stopping_is_not_a_skip(tmp_path, clock):
    player = make_player(tmp_path, clock=clock)
    player.play(A, 10)
    player.play(A, 185, start=10)
    player.rotate()
    player.play(A, start=185)
    player.play(B, 10)
    player.boot()
    player.play(C, 10)
    player.now += 3600
    player.play(D)
    sync(player)
    assert history(player) == [(A.id, "played"), (B.id, "heard"), (C.id, "heard"), (D.id, "played")]


@pytest.mark.parametrize(("stopped_at", "reactions"), [(10, ["heard", "played"]), (190, ["played"])])
def test_a_song_resumed_after_a_sync_is_one_play(player, stopped_at, reactions):
    player.play(A, stopped_at)
    sync(player)
    player.play(A, start=stopped_at)
    sync(player)
    assert history(player) == [(A.id, reaction) for reaction in reactions]


def test_a_messy_log_imports_rightly_and_says_what_was_left_out(player):
    player.play(SONGS[50])
    player.write("\ufeff" + player.line(A))
    player.play(B, path=f"/<microSD1>/Music/{B.path}")
    player.play(C, path=f"/<0>/MUSIC/{C.path.upper()}")
    player.write(player.line(SONGS[51], path="/Music/Bjo\u0308rk/Jo\u0301ga.flac").replace("\n", " \r\n"))
    player.play(D, path="/Music/Deleted/Song.flac")
    player.play(D, path="/Music/Deleted/\udcff.flac")
    player.play(D, path="/Podcasts/Episode.mp3")
    player.write(f"\n\0\0\0\nnonsense\n{int(player.now)}:5:0:/Music/{D.path}\n1:900000:200000:/Music/{D.path}\n")
    player.write(player.line(D)[:-9])  # a power cut
    player.boot()
    player.play(SONGS[4])
    last = player.line(SONGS[5])
    player.write(last[:14])
    report = exchange_with_player(player.music, player.music, to_player=True)
    assert report.imported == Imported(6, left_out={"unreadable": 3, GONE: 2, "cut off": 2, ELSEWHERE: 1})
    assert history(player) == [(song.id, "played") for song in (SONGS[50], A, B, C, SONGS[51], SONGS[4])]
    assert report.lines() == [
        "Imported 6 plays and 0 skips.",
        "Left out 8 lines of the log: 3 unreadable, 2 not in the library (deleted or ignored), 2 cut off, "
        "1 outside the music folder.",
    ]
    assert sync(player) == Imported()
    player.write(last[14:])
    assert sync(player) == Imported(plays=1)


def test_a_last_line_that_lacks_only_its_ending_counts_once(player):
    player.write(player.line(A)[:-1])
    assert sync(player) == Imported(plays=1)
    player.boot()
    assert sync(player) == Imported()


def test_without_a_clock_equal_lines_are_different_plays(tmp_path):
    player = make_player(tmp_path, clock=False)
    for _ in range(2):
        player.play(A, 5)
        player.play(B)
        assert sync(player) == Imported(plays=1, skips=1)
        player.boot()


def test_a_length_that_rockbox_misjudged_is_taken_in_proportion(player):
    player.play(replace(A, duration=1200), 400)
    player.play(B)
    sync(player)
    assert history(player)[0] == (A.id, "late skip")


def test_plays_of_a_song_that_has_moved_follow_it(player):
    player.play(A)
    player.play(B, 5)
    player.play(C)
    former = known_ids(player.music)
    exports.export(player.music, [replace(A, path=B.path), replace(B, path="Moved/B.mp3"), *SONGS[2:]])
    sync(player, former_ids=former)
    assert history(player) == [(A.id, "played"), (B.id, "early skip"), (C.id, "played")]


def test_music_on_a_card_takes_its_logs_from_the_players_own_drive(tmp_path):
    player, card = Rockbox(tmp_path / "player"), exports.export(tmp_path / "card" / "Songs", SONGS)
    player.play(A, path=f"/<microSD1>/Songs/{A.path}")
    assert "--rockbox" in exchange_with_player(card, card, to_player=True).lines()[0]
    assert exchange_with_player(card, card, to_player=True, rockbox=player.root).imported == Imported(plays=1)
    with pytest.raises(segue.SegueError, match=r"holds no \.rockbox"):
        find_drive(card, card)


def test_it_says_how_to_turn_logging_on(tmp_path):
    player = Rockbox(tmp_path, logging=False)
    exports.export(player.music, SONGS)
    (line,) = exchange_with_player(player.music, player.music, to_player=True).lines()
    assert "Settings > Playback Settings > Logging" in line


def test_a_desktop_library_hears_nothing_of_players(tmp_path):
    exports.export(tmp_path, SONGS)
    assert exchange_with_player(tmp_path, tmp_path).lines() == []


def test_plays_are_dated_by_the_players_local_time(tmp_path, monkeypatch):
    if not hasattr(time, "tzset"):
        pytest.skip("the time zone can't be changed here")
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "NZST-12")
        time.tzset()
        player = make_player(tmp_path, days_ago=10)
        player.play(A)
        sync(player)
    time.tzset()
    with segue.open(player.music) as library:
        assert library.history.opinion(A.path).days_since_played == pytest.approx(10, abs=0.1)


@pytest.mark.parametrize("years", [-15, 15])
def test_a_wrong_clock_neither_fades_new_skips_nor_ages_old_ones(player, years):
    player.play(A, 5)
    player.play(B)
    sync(player)
    player.now += years * 365 * 86400
    player.boot()
    player.play(C, 5)
    player.play(D)
    sync(player)
    with segue.open(player.music) as library:
        assert [library.history.opinion(song.path).score for song in (A, C)] == [-24, -24]


def row(song, rating, when, **changes):
    song = replace(song, **changes)
    return f"{song.artist}\t{song.album}\t{song.title}\t1\t{int(song.duration)}\t{rating}\t{when}\t\n"


@pytest.mark.parametrize("clock", [True, False])
def test_a_scrobbler_log_alone_is_matched_by_tags(tmp_path, clock):
    music = exports.export(tmp_path / "Music", SONGS)
    at = [clock * (int(time.time()) - 90_000 + 200 * number) for number in range(9)]
    rows = [
        row(A, "S", at[0]),
        "\ufeff" + row(B, "L", at[1], artist=f"The {B.artist.upper()}"),
        row(C, "S", at[2]),
        row(C, "L", at[3]),  # resumed
        row(SONGS[52], "L", at[4], artist="<UNTAGGED>", title="take seven.flac"),
        row(D, "L", at[5], duration=300),  # another recording
        row(D, "L", at[6], title="Deleted"),
        row(D, "L", at[7])[:-3],
    ]
    (tmp_path / (".scrobbler.log" if clock else ".scrobbler-timeless.log")).write_bytes(
        (SCROBBLER_HEADER + "".join(rows)).encode()
    )
    assert exchange_with_player(music, music).imported == Imported(3, 1, left_out={GONE: 2, "cut off": 1})
    assert exchange_with_player(music, music).imported == Imported()
    with segue.open(music) as library:
        scores = {song.id: opinion.score for song, opinion in library.history.opinions().items()}
    assert scores == {A.id: -24, B.id: 6, C.id: 6, SONGS[52].id: 6}


def test_a_scrobbler_that_stamps_the_start_doubles_nothing(player):
    for song in (A, B, C):
        player.play(song)
    player.export(delete=False, start_times=True)
    assert sync(player) == Imported(plays=3)
    shutil.rmtree(player.folder)
    assert sync(player) == Imported()


def test_a_playback_log_put_back_after_its_scrobbles_doubles_nothing(player):
    player.play(A)
    player.play(B)
    log = player.log.read_bytes()
    player.export()
    (player.folder / "playback_old.log").unlink()
    assert sync(player) == Imported(plays=2)
    player.log.write_bytes(log)
    assert sync(player) == Imported()


@pytest.mark.parametrize("clock", [True, False])
@pytest.mark.parametrize("seed", range(8))
def test_every_play_counts_once_through_rotations_exports_and_syncs(tmp_path, seed, clock):
    chance, player = random.Random(seed), make_player(tmp_path, clock=clock)
    songs, expected, unread_export = iter(chance.sample(SONGS, 60)), {}, False
    for step in chance.choices(["listen", "rotate", "export", "keep", "upload", "sync", "re-export"], k=30):
        if step == "listen" or (step == "rotate" and not player.log.exists()):
            skipped, played = next(songs), next(songs)
            player.play(skipped, chance.uniform(1, 20))
            player.play(played)
            expected |= {skipped.id: -24, played.id: 6}
        elif step == "rotate":
            player.rotate()
        elif step in ("export", "keep"):
            if unread_export and not clock:
                sync(player)  # timeless rows can't be told from their originals, so only the last export is read
            player.export(delete=step == "export")
            unread_export = True
        elif step == "re-export":
            exports.export(player.music, chance.sample(SONGS, 60))
        else:
            sync(player)
            unread_export = False
            if step == "upload":
                (player.root / ".scrobbler.log").unlink(missing_ok=True)
    sync(player)
    assert learned(player) == (len(expected), expected)


def long_log(player, plays=300):
    chance = random.Random(1)
    for number in range(plays):
        player.play(SONGS[number % 60], chance.choice([5, 60, 200]))


def test_a_sync_killed_at_any_write_ends_with_the_same_history(player, tmp_path):
    long_log(player)
    whole = Rockbox(shutil.copytree(player.root, tmp_path / "whole"))
    sync(whole)
    for writes in itertools.count():
        killed = Rockbox(shutil.copytree(player.root, tmp_path / str(writes)))
        with killed_at(writes) as kill:
            sync(killed)
        if not kill.happened:
            break
        if writes % 3 == 0:
            exports.export(killed.music, SONGS[::-1])
        sync(killed)
        assert learned(killed) == learned(whole)
    assert writes > 8


def test_a_lost_export_gets_its_history_back_from_the_logs(player):
    long_log(player)
    sync(player)
    before = learned(player)
    shutil.rmtree(player.music / ".segue")
    exports.export(player.music, SONGS)
    sync(player)
    assert learned(player) == before


def ledger_of_format_1(player, version=1):
    keys = [timed.line.key for session in read_sessions(player.folder) for timed in session]
    data = layout.seal(struct.pack("<4sIQ", b"SGIM", version, 0) + b"".join(struct.pack("<QI", key, 0) for key in keys))
    copies = [player.music / ".segue" / f"imported.{copy}" for copy in (0, 1)]
    for copy in copies:
        copy.write_bytes(data)
    return copies


@pytest.mark.parametrize("damaged", [0, 1, 2])
def test_lines_in_a_ledger_of_format_1_are_not_imported_again(player, damaged):
    player.play(A)
    copies = ledger_of_format_1(player)
    for copy in copies[:damaged]:
        copy.write_bytes(copy.read_bytes()[:-1])
    player.play(B)
    assert sync(player) == (Imported(plays=1) if damaged < 2 else Imported(left_out={UNSURE: 2}))
    assert not any(copy.exists() for copy in copies)
    player.play(C)
    assert sync(player) == Imported(plays=1)


def test_a_later_segues_ledger_is_refused_and_kept(player):
    ledger = ledger_of_format_1(player, version=2)[0]
    with pytest.raises(segue.NewerFormatError, match=r"imported\.0"):
        sync(player)
    assert ledger.exists()


@pytest.mark.parametrize("folder", ["/Podcasts", "/Music/Deleted", "/<microSD1>/Podcasts"])
def test_a_file_elsewhere_is_not_taken_for_its_namesake(tmp_path, folder):
    player = Rockbox(tmp_path)
    exports.export(player.music, [replace(A, path="0001.mp3"), replace(B, path="Show/0002.mp3"), C])
    (tmp_path / "Podcasts").mkdir()
    player.play(A, 5, path=f"{folder}/0001.mp3")
    player.play(B, 5, path=f"{folder}/Show/0002.mp3")
    player.play(A, path="/mnt/sd/Music/0001.mp3")  # the same drive, mounted elsewhere
    player.play(B, path="/Its Old Name/Show/0002.mp3")
    assert sum(sync(player).left_out.values()) == 2
    assert history(player) == [(A.id, "played"), (B.id, "played")]


def test_two_libraries_on_one_player_each_take_their_own_lines(player, tmp_path):
    card = exports.export(tmp_path / "card" / "Songs", [exports.details(100)])
    player.play(A)
    player.play(exports.details(100), path=f"/<microSD1>/Songs/{exports.details(100).path}")
    with desktop_journal() as journal:
        assert sync(player, journal=journal) == Imported(plays=1, left_out={ELSEWHERE: 1})
        assert exchange_with_player(card, card, rockbox=player.root, journal=journal).imported == Imported(plays=1)


def test_previous_says_nothing_of_the_songs_that_it_passes(player):
    for song, seconds in [(A, None), (B, 1), (A, None), (B, None), (C, None), (D, 2), (C, 1), (B, None)]:
        player.play(song, seconds)
    player.play(D, 20)  # too late for Previous, so this is a skip in a list that has B twice
    player.play(B)
    sync(player)
    assert [pair for pair in history(player) if "skip" in pair[1] or pair[1] == "heard"] == [(D.id, "early skip")]
    assert history(player)[:2] == [(A.id, "played"), (A.id, "replayed")]


@pytest.mark.parametrize("clock", [True, False])
@pytest.mark.parametrize("first", ["both", "the log", "the plugin"])
def test_a_play_that_the_plugin_and_the_log_both_saw_counts_once(tmp_path, clock, first):
    player = make_player(tmp_path, clock=clock)
    heard = [(song, player.line(song), int(player.now + 2) * clock) for song in (A, B, A)]

    def record():
        with plugin(player) as card:
            for song, _, when in heard[:2]:  # it was not running for the last
                card.note(song.id - 1, "played", when)

    steps = [lambda: player.write("".join(line for _, line, _ in heard)), record]
    for step in steps[:: -1 if first == "the plugin" else 1]:
        step()
        if first != "both":
            sync(player)
    sync(player)
    assert learned(player) == (3, {A.id: 12, B.id: 6})


def test_what_was_forgotten_is_not_imported_again(player):
    player.play(A)
    sync(player)
    with segue.open(player.music) as library:
        library.history.forget_all()
    assert sync(player) == Imported()
