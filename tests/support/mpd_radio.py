"""`python -m segue.mpd` beside a real MPD, and a listener at the buttons."""

import contextlib
import json
import os
import subprocess
import sys
import time
from unittest import mock

import segue
from segue.mpd.address import Address
from segue.mpd.connection import Connection
from segue.mpd.dial import Dial
from segue.mpd.follower import Follower
from segue.mpd.report import Report
from support import exports
from support.mpd_server import Server, eventually, write_silence

LEAN = (sys.executable, "-m", "segue.mpd")
LENGTH = 200  # seconds, of every song


def path(number):
    return exports.details(number).path


def music_folder(folder, songs=120, rate=8000):
    """Silent files with an export of simulated sounds. `songs` is a count or a list of Details."""
    songs = [exports.details(number) for number in range(songs)] if isinstance(songs, int) else songs
    write_silence(folder, [song.path for song in songs], LENGTH, rate)
    return exports.export(folder, songs)


def history(folder):
    """Paths and reactions, the oldest first."""
    with segue.open(folder) as library:
        return [(event.song.path, event.reaction) for event in reversed(library.history.recent())]


class Listener:
    def __init__(self, server, *options, program=LEAN, environment=None):
        self.server, self.mpc = server, server.mpc
        self._out, self._err = server.folder / f"out{id(self)}", server.folder / f"err{id(self)}"
        environment = {**os.environ, "MPD_HOST": server.host, "MPD_PORT": server.port, **(environment or {})}
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self.process = subprocess.Popen([*program, *map(str, options)], stdout=out, stderr=err, env=environment)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        print(self.output, self.notes, sep="\n")  # shown when a test fails
        assert "Traceback" not in self.notes

    @property
    def output(self):
        return self._out.read_text()

    @property
    def notes(self):
        return self._err.read_text()

    def hear(self, words, times=1):
        eventually(lambda: self.notes.count(words) >= times or self.process.poll() is not None)
        assert self.notes.count(words) >= times

    def events(self, kind):
        events = map(json.loads, self.output.split("\n")[:-1])
        return [event for event in events if event["event"] == kind]

    def endings(self, count):
        """Once there are so many."""
        eventually(lambda: len(self.events("ended")) >= count)
        return [(event["path"], event["ending"], event["reaction"]) for event in self.events("ended")]

    def queue(self):
        return self.mpc("playlist", "--format", "%file%")

    def current(self):
        return self.server.ask("currentsong").get("file")

    def ahead(self):
        status, queue = self.server.at_once(("status",), ("playlistinfo",))
        return [song["file"] for song in queue[int(status.get("song", -1)) + 1 :]]

    def picks(self):
        """Once two are waiting."""
        return eventually(lambda: len(ahead := self.ahead()) == 2 and ahead)

    def press(self, *command):
        """Run an mpc command that starts a known song, and wait until the radio has answered it."""
        count = len(self.events("began"))
        self.mpc(*command)
        return eventually(lambda: self.events("began")[count:])[0]["path"]

    def play(self, *songs):
        self.mpc("add", *songs)
        return self.press("play")

    def play_out(self):
        """Let the song end by itself. Returns the one that follows."""
        return self.press("seek", f"{(LENGTH - 1) // 60}:{(LENGTH - 1) % 60}")


@contextlib.contextmanager
def listening(music, *options, library=None, **settings):
    arguments = ["--library", library or music, "--json", "--random-seed", 1, *options]
    with Server(music, **settings) as server, Listener(server, *arguments) as listener:
        listener.hear("Following MPD")
        yield listener


@contextlib.contextmanager
def stepping(music, song):
    """A playing MPD, and a function that lets the radio look at it once.

    `listening` misses a state that lasts only until the next command. Here the test says which states are seen.
    """
    with Server(music) as server, segue.open(music) as library:
        follower = Follower(Dial(library, {}, list, remember=True), Report(as_json=True), why=False)
        mpd = Connection(Address(server.socket, 0))
        try:
            server.at_once(("add", song), ("play",))
            eventually(lambda: mpd.look().sounding)
            follower.join(mpd)
            yield server, lambda: follower.step(mpd, [])
        finally:
            mpd.hang_up()


def step_and_interrupt(server, step, *command):
    """A client's command comes as soon as the radio waits for a second look. Returns whether it did wait."""
    commands = [command]
    with mock.patch.object(time, "sleep", lambda _: commands and server.ask(*commands.pop())):
        step()
    return not commands
