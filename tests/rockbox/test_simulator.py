"""The script and the plugin in Rockbox's own simulator, for a Sansa Clip+ or an iPod. It takes some minutes.

SEGUE_ROCKBOX names the folder in which the simulator was built and installed, with the plugin. SEGUE_ROCKBOX_MUSIC may
name a folder of a hundred or more songs of 25 s each; without it the songs are synthetic. Pictures of the screen,
and the recording that test_station.py replays, are left in pytest's temporary folder.
"""

import os
import re
import shutil
import time
from collections import Counter
from pathlib import Path

import pytest

import segue
from support import music
from support.rockbox_simulator import LISTENING, RADIO, REACTIONS, SCRIPT, Menu, Simulator, journal_of, reactions_in
from support.syncing import run

pytestmark = pytest.mark.skipif("SEGUE_ROCKBOX" not in os.environ, reason="SEGUE_ROCKBOX names no simulator")


@pytest.fixture
def player(tmp_path):
    desktop = tmp_path / "Music"
    if songs := os.environ.get("SEGUE_ROCKBOX_MUSIC"):
        shutil.copytree(songs, desktop, ignore=shutil.ignore_patterns(".*"))
    else:
        for number, style in enumerate([*music.STYLES] * 20):
            music.write(desktop / f"{number:02}.ogg", music.song(style, number, 25), artist=f"{style} {number // 8}")
    with Simulator(Path(os.environ["SEGUE_ROCKBOX"]), tmp_path / "player") as player:
        shutil.copytree(desktop, player.music)
        player.sync = lambda *options: run("sync", desktop, "--to", player.music, "--jobs", 1, *options)
        yield player


def inserted(player):
    """The songs that Rockbox has recorded as added to the playlist."""
    return re.findall(r"^A:\d+:-?\d+:(/.*)", (player.folder / ".playlist_control").read_text(), re.MULTILINE)


def logged(player):
    return re.findall(r"^\d+:\d+:\d+:(.*)", (player.folder / "playback.log").read_text(), re.MULTILINE)


def test_the_script_queues_a_mix_without_interrupting_the_song(player):
    player.sync("--more-like-this")
    player.set_up(start="files", hotkey=SCRIPT)
    player.switch_on()
    player.press("select", "select")
    player.picture("script-1-playing")
    player.press("hotkey")
    player.picture("script-2-pressed")
    time.sleep(2)
    player.picture("script-3-queued")
    player.press("hotkey")
    time.sleep(3)
    player.press("next")  # which it is only on the playing screen
    time.sleep(3)
    player.switch_off()
    assert len(set(inserted(player))) == 40
    assert logged(player) == [f"/Music/{min(file.name for file in player.music.glob('[!.]*'))}", inserted(player)[20]]


@pytest.mark.parametrize("shuffle", ["off", "on"])
def test_a_mix_that_a_sync_rewrites_resumes_at_the_same_song(player, shuffle):
    player.sync("--playlist-folder", player.root / "A")
    player.set_up(start="files", hotkey=SCRIPT, shuffle=shuffle)
    player.switch_on()
    player.press("select", "select")
    for _ in range(4):
        time.sleep(1)
        player.press("next")
    time.sleep(1)
    player.switch_off()
    playing = min((player.root / "A").iterdir())
    before = playing.read_bytes()
    player.sync("--playlist-folder", player.root / "A")
    assert shuffle == "on" or playing.read_bytes() != before
    player.set_up(start="wps", hotkey=SCRIPT, shuffle=shuffle)
    player.switch_on()
    player.switch_off()
    assert len(logged(player)) == 6
    assert logged(player)[-1] == logged(player)[-2]


def test_the_radio_starts_at_boot_outlasts_another_plugin_and_obeys_its_menu(player):
    player.sync("--more-like-this")
    player.set_up(start="plugin", hotkey=SCRIPT)
    player.switch_on()
    player.picture("boot-1-menu")
    player.press("down", "select")
    assert player.wait_for("menu") == f"menu {Menu.CALM} 0"
    playing = player.wait_for("began").split(" /Music/")[1]
    time.sleep(2)
    player.press("hotkey")
    assert player.wait_for("began").split(" ", 7)[4:6] == ["1", "24"]  # three of the radio's songs, and the script's
    player.switch_off()
    player.set_up(start="plugin", hotkey=RADIO)
    player.switch_on()
    assert player.wait_for("began").endswith(playing)
    player.press("hotkey", *["down"] * Menu.BAN, "select")
    player.wait_for("began")
    time.sleep(2)
    player.press("hotkey", *["down"] * Menu.STOP)
    player.picture("boot-2-stop")
    player.press("select")
    time.sleep(2)
    player.press("next")
    time.sleep(3)
    player.switch_off()
    assert player.printed[-1] == f"menu {Menu.STOP} 0"
    assert (playing, "banned") in reactions_in(player.music)
    assert len(set(logged(player))) == 3


def test_a_song_that_the_listener_adds_plays_before_the_radios(player):
    player.sync()
    player.set_up(start="files", hotkey=RADIO)
    player.switch_on()
    player.press("select", "select", "hotkey", "select")
    pick = player.wait_for("queued").removeprefix("queued ")
    time.sleep(2)
    player.press("select", "down", "context", "select", "down", "select")  # Playing Next > Add, on the second file
    time.sleep(2)
    player.press("resume")
    for _ in range(2):
        player.press("next")
        time.sleep(2)
    player.switch_off()
    assert logged(player) == [*(f"/Music/{file.name}" for file in sorted(player.music.glob("[!.]*"))[:2]), pick]


def listen(player):
    """Do to each song what LISTENING says."""
    song_seconds = 0
    for turn, action in enumerate(LISTENING):
        began = time.monotonic()
        time.sleep(0.3)  # as nobody is quicker to judge a song
        if action == "late":
            time.sleep(0.6 * song_seconds)
        if action in ("skip", "late"):
            word, *fields = player.printed[-1].split()
            assert word == "queued" or int(fields[3]) < int(fields[4]), "no song is queued"
            lines = len(player.printed)
            for _ in range(4):  # on a busy computer the simulator can miss a key
                if len(player.printed) == lines:
                    player.press("next")
                    time.sleep(0.5)
        elif action in ("previous", "rewind"):
            time.sleep(song_seconds / 4)
            player.press(*["previous"] * (2 if action == "previous" else 1))  # the first press rewinds
        elif action == "restart":
            player.switch_off()
            player.set_up(start="plugin", hotkey=RADIO)
            player.switch_on(fast=True, settle_seconds=1)
        elif action == "usb":
            player.press("usb")
            time.sleep(2)
            player.press("usb")
            time.sleep(2)
            player.press("resume")
        elif action == "stop":
            player.press("stop")
            if turn == len(LISTENING) - 1:
                return
            time.sleep(1)
            player.press("resume")
        player.wait_for("began")
        if action == "finish" and LISTENING[turn - 1] == "skip":
            song_seconds = time.monotonic() - began


def python_picks(music, printed):
    """Yield what Python's radio picks each time that the plugin picked, told of the same presses."""
    random_seed = int([line for line in printed if line.startswith("random")][-1].split()[1])
    endings = iter([{"played": "finished", "heard": "stopped"}.get(REACTIONS[each], "skipped") for each in LISTENING])
    with segue.open(music) as library:
        radio = None
        for word, *fields in (line.split(" ", 7) for line in printed):
            song = fields[-1].removeprefix("/Music/") if fields else None
            if word == "began" and not radio:
                radio = library.radio(song, rules=segue.Rules(random_seed=random_seed))
            elif word == "began":
                radio.play(song)
            elif word == "ended":
                radio.feedback(song, int(fields[0]) / 1000, next(endings))
            elif word == "queued":
                yield f"/Music/{radio.peek().if_skipped.path}"


def test_the_radio_learns_from_each_play_once_and_picks_what_python_picks(player, tmp_path):
    player.sync()
    shutil.copytree(player.music / ".segue", tmp_path / "twin" / ".segue")
    player.set_up(start="files", hotkey=RADIO)
    player.switch_on(fast=True)
    player.press("select", "select", "play", "hotkey")
    player.picture("radio-1-menu")
    player.press("select")
    time.sleep(2)
    player.picture("radio-2-playing")
    player.wait_for("queued")
    player.press("play")
    listen(player)
    player.switch_off()

    numbers = {}
    events = [line for line in player.printed if not line.startswith(("random", "queued"))]
    recording = re.sub(r"/Music/.*", lambda path: f"#{numbers.setdefault(path[0], len(numbers))}", "\n".join(events))
    (tmp_path / f"{player.model}.txt").write_text(recording + "\n")

    heard = [line.split(" /Music/")[1] for line in player.printed if line.startswith("ended")]
    expected = list(zip(heard, map(REACTIONS.get, LISTENING), strict=True))
    assert len(set(heard)) >= 30
    assert reactions_in(player.music) == expected
    queued = [line.removeprefix("queued ") for line in player.printed if line.startswith("queued")]
    assert list(python_picks(tmp_path / "twin", player.printed)) == queued
    for _ in range(2):
        print(player.sync())
        assert journal_of(player.music) == expected
    print(Counter(reaction for _, reaction in expected), run("history"))
