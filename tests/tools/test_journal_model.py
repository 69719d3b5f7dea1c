"""Two desktops and three players do things in a seeded random order, beside a model that is only a list of events.

The songs, syncs and commands are real. One player runs Python, one the bare kernel, and one Rockbox with the plugin and
the log. Set SEGUE_MODEL_SEEDS to try more seeds than the suite has time for.
"""

import json
import os
import random
import shutil
import time
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

import pytest
import soundfile

import segue
from segue_tools import home
from segue_tools.history.listening import listening
from segue_tools.history.recorded import utc_offset
from support import music
from support.histories import firmware, killed_at, plugin
from support.rockbox import Rockbox
from support.syncing import run, snapshot

TITLES = ["Alder", "Birch", "Cedar", "Damson"]
STEPS = 70
YEAR = 365 * 86400
COMMANDS = {"loved": ["love"], "banned": ["ban"], "forgotten": ["history", "forget"]}


@dataclass(eq=False)
class Event:
    title: str
    reaction: str  # or "undone"
    order: float | None  # None while it waits to be dated: its clock was wrong
    undoes: "Event | None" = None


def standing(events):
    undone = {event.undoes for event in events}
    return sorted((event for event in events if event not in undone and not event.undoes), key=lambda it: it.order)


def expected(events, title):
    """Plays, skips and the verdict."""
    plays, skips, verdict = 0, 0, None
    for event in standing([event for event in events if event.title == title]):
        if event.reaction == "forgotten":
            plays, skips, verdict = 0, 0, None
        plays, skips = plays + (event.reaction == "played"), skips + (event.reaction == "early skip")
        verdict = event.reaction if event.reaction in ("loved", "banned") else verdict
    return plays, skips, verdict


def observed(folder):
    """The same for each file, from the export alone."""
    with segue.open(folder) as library:
        heard = listening(library)
        for song in library.songs():
            opinion = library.history.opinion(song)
            verdict = "loved" if opinion.loved else "banned" if opinion.banned else None
            yield song.title, (heard.plays[song.index], heard.skips[song.index], verdict)


@dataclass(eq=False)
class Device:
    root: Path
    kind: str
    knows: set = field(default_factory=set)  # at least these
    unsynced: list = field(default_factory=list)
    can_undo: list = field(default_factory=list)
    is_half_synced: bool = False

    @property
    def music(self):
        return self.root / "Music"


class World:
    def __init__(self, root, template, state, seed, monkeypatch):
        self.dice, self.patch, self.events, self.now = random.Random(seed), monkeypatch, [], time.time()
        monkeypatch.setattr(time, "time", self.clock)
        self.desktops = [Device(root / name, "desktop") for name in "DE"]
        self.players = [Device(root / kind, kind) for kind in ("python", "firmware", "rockbox")]
        self.rockbox = Rockbox(self.players[2].root)
        for device in (*self.desktops, *self.players):
            shutil.copytree(template, device.music, ignore=shutil.ignore_patterns(".segue"))
        for desktop in self.desktops:
            self.at(desktop)
            shutil.copytree(state, home.state_folder(desktop.music))
            run("sync", desktop.music)
        for player in self.players:
            player.root.rename(f"{player.root} away")
        for player in self.players:
            self.sync(self.desktops[0], player)

    def clock(self):
        self.now += 1e-4
        return self.now

    def at(self, desktop):
        self.patch.setenv("SEGUE_HOME", str(desktop.root / "home"))

    @contextmanager
    def plugged_in(self, device):
        away = Path(f"{device.root} away")
        if device.kind != "desktop":
            away.rename(device.root)
        yield device
        if device.kind != "desktop":
            device.root.rename(away)

    def pair(self):
        return self.dice.choice(self.desktops), self.dice.choice(self.players)

    def date_waiting(self, player):
        for event in player.unsynced:
            event.order = event.order or self.clock()

    def sync(self, desktop=None, player=None):
        desktop, player = (desktop, player) if desktop else self.pair()
        self.at(desktop)
        self.now += 1000
        self.date_waiting(player)
        with self.plugged_in(player):
            said = run("sync", desktop.music, "--to", player.music, "--jobs", "1")
            knows = desktop.knows | player.knows | set(player.unsynced)
            desktop.knows, player.knows, player.unsynced, player.is_half_synced = set(knows), knows, [], False
            player.can_undo = standing(knows)[-5:] if knows == set(self.events) else []
            for title, seen in (*observed(desktop.music), *observed(player.music)):
                events = [event for event in self.events if event.title == title]
                if knows.issuperset(events):
                    assert seen == expected(events, title), title
                else:  # it may or may not have heard of the others
                    assert seen[0] <= sum(event.reaction == "played" for event in events), title
        return said

    def killed_sync(self):
        desktop, player = self.pair()
        if all(event.order for event in player.unsynced):
            self.at(desktop)
            with self.plugged_in(player), killed_at(self.dice.randrange(25)):
                run("sync", desktop.music, "--to", player.music, "--jobs", "1")
            player.is_half_synced, player.can_undo = True, []

    def listen(self):
        player = self.dice.choice(self.players)
        with self.plugged_in(player):
            for _ in range(self.dice.choice([1, 2, 3, 110]) if self.can_play(player) else 0):
                self.react(player, self.dice.choices(["played", "early skip", *COMMANDS], [6, 4, 2, 2, 0.3])[0])

    def can_play(self, player):
        try:
            with segue.open(player.music) as library:
                return library.history.recent() is not None
        except segue.LibraryError:
            return False

    def react(self, player, reaction):
        self.now += 20
        is_wrong = self.dice.random() < 0.15 and not (player.kind == "python" and reaction in COMMANDS)
        when = self.now + is_wrong * self.dice.choice([-12, 2]) * YEAR
        if not is_wrong:
            self.date_waiting(player)
        with segue.open(player.music) as library:
            song = self.dice.choice(library.songs())
            if player.kind == "python" and reaction in COMMANDS:
                getattr(library.history, COMMANDS[reaction][-1])(song)
            elif player.kind == "python":
                library.history.record([segue.Play(song, 100 if reaction == "played" else 1, time=when)])
        if player.kind != "python":
            when += utc_offset() * (player.kind == "rockbox")
            with plugin(self.rockbox) if player.kind == "rockbox" else firmware(player.music) as card:
                card.note(song.index, reaction, when)
        if player.kind == "rockbox" and reaction == "played":
            self.rockbox.now = when - song.duration
            self.rockbox.play(song)
        self.note(player, Event(song.title, reaction, None if is_wrong else self.clock()))

    def note(self, device, event):
        self.events.append(event)
        device.knows.add(event) if device.kind == "desktop" else device.unsynced.append(event)
        device.can_undo += [] if event.undoes else [event]

    def command(self):
        self.at(desktop := self.dice.choice(self.desktops))
        title, reaction = self.dice.choice(TITLES), self.dice.choices(list(COMMANDS), [3, 3, 1])[0]
        run(*COMMANDS[reaction], title)
        self.note(desktop, Event(title, reaction, self.clock()))

    def undo(self):
        device = self.dice.choice([*self.desktops, *self.players])
        if device.kind == "desktop" and device.knows == set(self.events) and standing(device.knows):
            self.at(device)
            latest = standing(device.knows)[-1]
            assert json.loads(run("history", "undo", "--json"))["undo"]["song"]["title"] == latest.title
        elif device.kind != "desktop" and device.can_undo:
            latest = device.can_undo.pop()
            with (
                self.plugged_in(device),
                segue.open(device.music) if device.kind == "python" else nullcontext() as opened,
            ):
                if opened is not None:
                    assert opened.history.undo().song.title == latest.title
                else:
                    with plugin(self.rockbox) if device.kind == "rockbox" else firmware(device.music) as card:
                        card.undo()
        else:
            return
        self.note(device, Event(latest.title, "undone", self.clock(), undoes=latest))

    def copy(self):
        """`cp -r`, with the desktop's `.segue/`."""
        desktop, player = self.pair()
        with self.plugged_in(player):
            shutil.copytree(desktop.music, player.music, dirs_exist_ok=True, copy_function=shutil.copyfile)
        player.knows, player.can_undo = set(), []

    def wipe(self):
        player = self.dice.choice(self.players)
        if not player.is_half_synced:
            with self.plugged_in(player):
                shutil.rmtree(player.music / ".segue", ignore_errors=True)
            if player.kind != "rockbox":
                self.events = [event for event in self.events if event not in player.unsynced]
                player.unsynced = []
            player.knows, player.can_undo = set(), []
            self.sync(self.dice.choice(self.desktops), player)

    def move(self, suffix=None):
        with self.plugged_in(self.dice.choice([*self.desktops, *self.players])) as device:
            file = self.dice.choice(sorted(file for file in device.music.glob("*.*") if file.is_file()))
            target = file.with_name(f"{self.dice.getrandbits(32):x}{suffix or file.suffix}")
            if suffix:
                with soundfile.SoundFile(file) as old:
                    music.write(target, old.read(), title=old.title, artist=old.artist)
                file.unlink()
            else:
                file.rename(target)

    def transcode(self):
        self.move(".ogg")

    def settle(self):
        for desktop in (*self.desktops, self.desktops[0]):
            for player in self.players:
                self.sync(desktop, player)
        assert all(device.knows == set(self.events) for device in (*self.desktops, *self.players))


@pytest.fixture(scope="module")
def analysed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("analysed") / "Music"
    for number, (title, style) in enumerate(zip(TITLES, music.STYLES, strict=True)):
        music.write(folder / f"{number}.flac", music.song(style, number, 6), title=title, artist=f"{style} Band")
    run("sync", folder, "--jobs", "1")
    return folder, home.state_folder(folder)


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEGUE_MODEL_SEEDS", "2"))))
def test_nothing_is_lost_counted_twice_or_given_to_another_song(analysed, tmp_path, monkeypatch, seed):
    world = World(tmp_path, *analysed, seed, monkeypatch)
    weights = {"sync": 6, "listen": 6, "command": 3, "undo": 4, "copy": 2, "killed_sync": 2, "move": 1.5, "wipe": 1}
    weights["transcode"] = 0.5
    for step in world.dice.choices(list(weights), list(weights.values()), k=STEPS):
        print(step)
        world.now += 100
        getattr(world, step)()
    world.settle()
    before = {file: data for file, (data, _) in snapshot(tmp_path).items() if file.name == "journal"}
    for desktop in world.desktops[::-1]:
        for player in world.players:
            assert "history" not in world.sync(desktop, player).replace(str(tmp_path), "")
    assert {file: file.read_bytes() for file in before} == before
