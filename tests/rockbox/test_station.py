"""The radio plugin without Rockbox: its station, under the sanitizers, with a stand-in for plugin.c."""

import os
import random
import shutil
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import pytest

import segue
from segue.verify import verify
from segue_tools.history.merge import merge
from segue_tools.sync import exchange_with_player
from support import exports
from support.programs import need
from support.rockbox import Rockbox
from support.rockbox_simulator import LISTENING, REACTIONS, Menu, journal_of, reactions_in

HERE = Path(__file__).parent
SONGS = [exports.details(number) for number in range(400)]
LENGTH_MS, RANDOM = 200_000, 7


def path_of(number):
    return f"/Music/{SONGS[number].path}"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    built = tmp_path_factory.mktemp("station") / "stand_in"
    flags = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    subprocess.run([need("clang"), *flags, HERE / "stand_in.c", "-o", built], check=True)
    return built


class Player:
    """A playlist that sends the station the events that the recordings show Rockbox to send."""

    def __init__(self, program, root, *, has_disk=False):
        self.program, self.root, self.music, self.has_disk = program, root, root / "Music", has_disk
        (root / ".rockbox" / "segue").mkdir(parents=True, exist_ok=True)
        self.playlist, self.at, self.is_playing, self.process = [], 0, False, None
        self.said, self.storage_calls = None, 0

    def copy_on(self, songs, folder="Music"):
        for song in songs:
            (self.root / folder / song.path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / folder / song.path).touch()
        exports.export(self.root / folder, songs)

    def load(self):
        """Load the plugin, with nothing in its memory."""
        self.unload()
        command, environment = [self.program, self.root, str(RANDOM)], {"ASAN_OPTIONS": "detect_leaks=0"}
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)

    def unload(self):
        if self.process:
            self.process.communicate(timeout=20)
            assert self.process.returncode == 0
        self.process = None

    def send(self, line):
        self.process.stdin.write(os.fsencode(line) + b"\n")
        self.process.stdin.flush()
        actions = []
        while (action := os.fsdecode(self.process.stdout.readline()).rstrip("\n").partition(" "))[0] != "done":
            assert action[0], "the station crashed"
            actions.append(action[::2])
        calls, left_open = map(int, action[2].split())
        assert left_open == 0
        self.storage_calls += calls
        for action, text in actions:
            self._follow(action, text)

    def _follow(self, action, text):
        if action == "queued":
            self.playlist.append(text)
        elif action == "cleared":
            self.playlist, self.at = [self.playing] * 2, 1
        elif action == "started":
            self.play([text])
        elif action == "next":
            self.skip()
        else:
            self.said = text

    @property
    def playing(self):
        return self.playlist[self.at]

    def event(self, kind, ms=0, by_itself=False, path=None):
        place = f"{self.at + 1} {len(self.playlist)}"
        self.send(f"{kind} {ms} {LENGTH_MS} {by_itself:d} {place} {int(time.time())} {path or self.playing}")
        self.is_playing = kind != "ended"
        if kind == "began":
            self.work()

    def work(self):
        self.send(f"work {not self.has_disk:d}")

    def play(self, paths, at=0, after_ms=5000):
        before, was_playing = self.playlist and self.playing, self.is_playing
        self.playlist, self.at = list(paths), at
        self.event("ended", after_ms, path=before) if was_playing else self.send("playback")
        self.event("began")

    def skip(self, ms=4000, step=1, by_itself=False):
        self.event("ended", ms, by_itself)
        self.at += step
        self.event("began", 0, by_itself)

    def finish(self):
        self.skip(LENGTH_MS - 200, by_itself=True)

    def stop(self, ms):
        self.event("ended", ms, by_itself=True)  # the flag stays set from when the song began
        self.send("work 1")

    def resume(self, ms):
        self.send("playback")
        self.event("began", ms)

    def choose(self, command, keep_queue=False):
        self.send(f"menu {command} {keep_queue:d}")
        return self.said

    def reactions(self):
        return [reaction for _, reaction in reactions_in(self.music)]


@pytest.fixture
def player(program, tmp_path):
    player = Player(program, tmp_path / "player")
    player.copy_on(SONGS)
    player.load()
    yield player
    player.unload()


@pytest.fixture
def radio(player):
    """A player whose radio has just been started from song 0."""
    player.play([path_of(0)])
    assert player.choose(Menu.FROM_THIS_SONG) == "Radio on"
    return player


@pytest.mark.parametrize("recording", sorted((HERE / "recordings").glob("*.txt")), ids=lambda file: file.stem)
@pytest.mark.parametrize(("volume", "awake"), [("", True), ("", False), ("/<microSD1>", True)])
def test_recorded_events_count_as_what_the_listener_did_and_once(program, tmp_path, recording, volume, awake):
    player, rockbox = Player(program, tmp_path / "player"), Rockbox(tmp_path / "player")
    if volume:
        (tmp_path / "card").mkdir()
        (player.root / volume[1:]).symlink_to(tmp_path / "card")
    music = (player.root / f"{volume}/Music"[1:]).resolve()
    player.copy_on([replace(song, duration=25.0) for song in SONGS], music)

    def sync():
        merge(music, rockbox=rockbox.folder)
        exchange_with_player(music, music, rockbox=player.root)

    sync()
    player.playlist = [path_of(0)]
    lines = [line.split() for line in recording.read_text().splitlines()]
    since = int(rockbox.now) - int(lines[1][6])  # as if it were yesterday, whenever the test runs
    for word, *fields in lines:
        if word == "boot":
            player.send("work 1") if player.process else None
            player.load()
            rockbox.boot()
            continue
        if word in ("began", "ended", "rewound"):
            fields[5:] = str(int(fields[5]) + since), volume + path_of(int(fields[6][1:]))
        if word == "ended" and int(fields[0]) > 500:
            rockbox.write(f"{fields[5]}:{fields[0]}:{fields[1]}:{fields[6]}\n")
        player.send(" ".join([word, *fields]))
        player.send(f"work {awake:d}") if word == "began" else None
    player.send("work 1")
    player.unload()
    expected = [REACTIONS[action] for action in LISTENING]
    assert [reaction for _, reaction in reactions_in(music)] == expected
    assert not verify(music)
    for _ in range(2):
        sync()
        assert [reaction for _, reaction in journal_of(music)] == expected


@pytest.mark.parametrize(
    ("command", "mood"), [(Menu.FROM_THIS_SONG, None), (Menu.CALM, "calm"), (Menu.LIVELY, "lively")]
)
def test_the_same_presses_give_the_songs_that_python_picks(player, tmp_path, command, mood):
    shutil.copytree(player.music / ".segue", tmp_path / "twin" / ".segue")
    player.play([path_of(0)])
    player.choose(command)
    presses = random.Random(1)
    with segue.open(tmp_path / "twin") as library:
        song = library.find(SONGS[0].path)
        twin = library.radio(song, mood=mood, rules=segue.Rules(random_seed=RANDOM, christmas=False))
        for turn in range(150):
            following = twin.peek().if_skipped
            assert player.playlist[player.at + 1 :] == [f"/Music/{following.path}"]
            if turn == 20:
                player.choose(Menu.LOVE)
                twin.love(song)
            if presses.random() < 0.4:
                player.skip(ms := presses.choice([3000, 90_000]))
                twin.feedback(song, ms / 1000, "skipped")
            else:
                player.finish()
                twin.feedback(song, 200, "finished")
            twin.play(song := following)
    assert reactions_in(player.music) == reactions_in(tmp_path / "twin")


def test_stop_previous_a_rewind_a_jump_and_a_new_playlist_are_not_skips(radio):
    radio.finish()
    radio.skip(1000, step=-1)
    radio.event("rewound", 20_000)
    radio.stop(2000)
    radio.resume(2000)
    radio.play(radio.playlist, at=1)
    radio.play([path_of(7), path_of(8), path_of(9)])
    radio.skip(1000, step=2)  # Previous, round to the end with Repeat on
    assert radio.reactions() == ["played", *["heard"] * 5]


def test_a_song_counts_as_far_as_it_got_and_once(radio):
    radio.event("rewound", 100_000)
    radio.skip(2000)
    radio.stop(190_000)
    radio.resume(190_000)
    radio.finish()
    radio.skip(150_000, by_itself=True)  # Rockbox had its length wrong
    radio.skip(3000, by_itself=True)  # a damaged file
    assert radio.reactions() == ["late skip", "played", "heard", "played", "heard"]


def test_the_listeners_own_songs_come_first(player):
    album = [path_of(number) for number in range(3)]
    player.play(album)
    player.choose(Menu.FROM_THIS_SONG, keep_queue=True)
    player.finish()
    assert player.playlist == album
    player.finish()
    assert len(player.playlist) == 4
    player.playlist.insert(3, path_of(9))
    player.finish()
    assert (player.playing, len(player.playlist)) == (path_of(9), 5)


def test_a_radio_from_this_song_replaces_the_rest_of_an_album(player):
    player.play([path_of(number) for number in range(1, 6)])
    player.choose(Menu.FROM_THIS_SONG)
    assert player.playing == path_of(1)
    assert [path.split("/")[2] for path in player.playlist[player.at + 1 :]] == ["Jazz"]


def test_a_pick_that_is_deleted_or_proves_unplayable_is_replaced(radio):
    radio.send("failed")
    radio.work()
    assert len(set(radio.playlist)) == 3
    del radio.playlist[1:]
    radio.send("place 1 1")
    radio.work()
    assert len(radio.playlist) == 2


def test_missing_files_are_passed_over(player):
    for song in SONGS[6::12]:
        (player.music / song.path).unlink()
    player.play([path_of(0)])
    player.choose(Menu.FROM_THIS_SONG)
    for _ in range(15):
        player.finish()
    assert all((player.root / path[1:]).exists() for path in player.playlist)


def test_a_sleeping_disk_is_left_alone_until_a_song_must_be_queued(radio):
    radio.has_disk = True
    radio.play([path_of(number) for number in range(1, 41)])
    for _ in range(2):
        radio.work()
    radio.storage_calls = 0
    for _ in range(20):
        radio.finish()
    assert radio.storage_calls == 0
    radio.send("work 1")
    assert radio.reactions() == ["heard", *["played"] * 20]
    radio.storage_calls = 0
    for _ in range(18):
        radio.finish()
    assert radio.storage_calls == 0
    radio.finish()
    assert (len(radio.playlist), len(radio.reactions())) == (41, 40)


def test_no_play_is_lost_however_long_the_disk_sleeps(radio):
    radio.has_disk = True
    radio.play([path_of(number) for number in range(1, 201)])
    for _ in range(150):
        radio.finish()
    radio.send("work 1")
    with segue.open(radio.music) as library:
        assert len(library.history.opinions()) == 151


def test_love_ban_and_stop(radio):
    assert radio.choose(Menu.LOVE) == "Loved"
    radio.finish()
    banned = radio.playing
    assert radio.choose(Menu.BAN) == "Banned"
    assert radio.playing != banned
    assert radio.reactions() == ["loved", "played", "banned", "early skip"]
    assert radio.choose(Menu.STOP) == "Radio off"
    radio.finish()
    assert radio.at == len(radio.playlist) - 1


def test_it_carries_on_after_a_power_off_as_if_it_had_only_stopped(program, tmp_path):
    playlists = []
    for switched_off in (False, True):
        player = Player(program, tmp_path / str(switched_off))
        player.copy_on(SONGS)
        player.load()
        player.play([path_of(0)])
        player.choose(Menu.FROM_THIS_SONG)
        for turn in range(20):
            if turn == 10:
                player.stop(9000)
                player.load() if switched_off else None
                player.resume(9000)
            player.skip() if turn % 3 else player.finish()
        player.unload()
        playlists.append(player.playlist)
    assert playlists[0] == playlists[1]


def test_songs_are_queued_for_while_another_plugin_runs(radio):
    radio.send("suspend")
    assert len(set(radio.playlist)) == 4
    radio.load()
    radio.at = 2
    radio.event("began")
    radio.send("suspend")
    assert len(set(radio.playlist)) == 6
    radio.load()
    radio.at = 5
    radio.event("began")
    assert len(set(radio.playlist)) == 7


def test_after_usb_it_plays_from_the_new_export(radio):
    radio.finish()
    radio.event("ended", 9000)
    radio.send("usb")
    assert radio.reactions() == ["played", "heard"]
    kept = next(song for song in SONGS if radio.playlist[-1].endswith(song.path))
    radio.copy_on([*(replace(song, id=song.id + 1000, path=f"New/{song.path}") for song in SONGS[:50]), kept])
    radio.resume(9000)
    radio.finish()
    assert radio.playlist[-1].startswith("/Music/New/")


@pytest.mark.parametrize("folder", [".", "Music", "Audio/Mine"])
def test_with_nothing_playing_it_finds_the_music_and_starts(program, tmp_path, folder):
    player = Player(program, tmp_path)
    player.copy_on(SONGS[:30], folder)
    player.load()
    assert player.choose(Menu.FROM_ANYWHERE) == "Radio on"
    player.unload()
    assert len(player.playlist) == 2
    assert all((tmp_path / path[1:]).exists() for path in player.playlist)


def test_it_follows_no_song_from_outside_the_music_but_can_move_to_another_library(radio):
    radio.copy_on(SONGS[:30], "<microSD1>/Card")
    radio.play(["/Musical/a.mp3"])
    assert len(radio.playlist) == 1
    radio.play([f"/<microSD1>/Card/{SONGS[0].path}"])
    radio.choose(Menu.FROM_THIS_SONG)
    assert radio.playlist[1].startswith("/<microSD1>/Card/")


def test_no_music_starts_after_an_audiobook(radio):
    radio.send("usb")
    radio.copy_on([replace(song, spoken=song is SONGS[5]) for song in SONGS])
    radio.work()
    radio.play([path_of(5)])
    assert len(radio.playlist) == 1


def test_emoji_are_found_and_queued_in_the_halves_that_rockbox_4_has(player):
    whole, halves = "\N{GUITAR}\U0010ffff", os.fsdecode("\ud83c\udfb8\udbff\udfff".encode(errors="surrogatepass"))
    player.copy_on([replace(song, path=f"{whole}/{song.id}.mp3") for song in SONGS[:2]])
    (player.music / whole).rename(player.music / halves)
    player.play([f"/Music/{halves}/1.mp3"])
    player.choose(Menu.FROM_THIS_SONG)
    assert player.playlist[1] == f"/Music/{halves}/2.mp3"


def test_what_cannot_be_done_gets_a_plain_message(player):
    player.play(["/Music/New.mp3"])
    assert player.choose(Menu.FROM_THIS_SONG) == player.choose(Menu.BAN) == "Segue does not know this song. Sync again."
    player.send("usb")
    (player.music / ".segue" / "head").write_bytes(bytes(5000))
    assert player.choose(Menu.FROM_ANYWHERE) == "Segue's files are damaged. Sync again."
    shutil.rmtree(player.music / ".segue")
    assert player.choose(Menu.FROM_ANYWHERE) == "No music is synced. Run segue sync on your computer."
    assert player.playlist == ["/Music/New.mp3"]


def test_a_damaged_state_file_does_no_harm(radio):
    radio.stop(9000)
    state = radio.root / ".rockbox" / "segue" / "radio"
    saved = state.read_bytes()
    for damaged in (b"", saved[:100], saved[:400], saved[:16] + b"x" * 900 + saved[916:], saved[:-99] + b"\1" * 99):
        state.write_bytes(damaged)
        radio.load()
        radio.is_playing = False
        radio.play([path_of(0)])
        assert radio.choose(Menu.FROM_THIS_SONG) == "Radio on"
        assert len(radio.playlist[radio.at :]) == 2
