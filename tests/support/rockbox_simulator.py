"""Rockbox's own simulator, on a virtual screen, with keys pressed as a listener would."""

import os
import queue
import re
import shutil
import struct
import subprocess
import threading
import time
from enum import IntEnum
from pathlib import Path

import segue
from segue_tools.history.listening import listening
from support.programs import need

RADIO = ("/.rockbox/rocks/apps/segue_radio.rock", "")
SCRIPT = ("/.rockbox/rocks/viewers/lua.rock", "/.rockbox/rocks/apps/More like this.lua")

Menu = IntEnum("Menu", "FROM_THIS_SONG FROM_ANYWHERE CALM LIVELY LOVE BAN STOP", start=0)

# What the listener does to each song in turn, in the simulator and so in its recordings, and what that should count as.
_LISTENING = (
    "finish skip finish skip skip finish stop finish skip late finish previous finish finish skip rewind finish "
    "restart skip finish skip finish usb skip finish skip skip finish late finish skip finish skip skip stop"
)
LISTENING = _LISTENING.split()
REACTIONS = {"finish": "played", "rewind": "played", "skip": "early skip", "late": "late skip"}
REACTIONS |= dict.fromkeys(("stop", "previous", "restart", "usb"), "heard")

# The keys of each button, pressed together on an iPod and one after the other on a Clip.
# A leading "-" makes it a long press.
_BUTTONS = {
    "clip": {"hotkey": "-Down", "stop": "Escape", "play": "Up", "resume": "KP_Multiply KP_5", "select": "KP_5"},
    "ipod": {"hotkey": "KP_5 KP_Add", "stop": "-KP_Add", "play": "KP_Add", "resume": "KP_Add", "select": "KP_5"},
}
_ALWAYS = {
    "next": "Right",
    "previous": "Left",
    "down": "Down",
    "up": "Up",
    "context": "-KP_5",
    "usb": "u",
    "picture": "F5",
}
_SETTINGS = "play log: on\nhotkey wps: plugin\ncontext_wps: Open Plugin,\nvolume fade: off\nbacklight timeout: on\n"


def reactions_in(music: Path) -> list[tuple[str, str]]:
    """List the history's latest events as paths and reactions, the oldest first."""
    with segue.open(music) as library:
        return [(event.song.path, event.reaction) for event in reversed(library.history.recent())]


def journal_of(music: Path) -> list[tuple[str, str]]:
    """The same for every listen that syncs have taken in."""
    with segue.open(music) as library:
        listens = listening(library)
        songs = [library.song_at(int(index)).path for index in listens.song]
    return [(song, segue.history.REACTIONS[reaction]) for song, reaction in zip(songs, listens.reaction, strict=True)]


class Simulator:
    """`build` is the folder in which a simulator was built and installed. Its disk is copied to `root`."""

    def __init__(self, build: Path, root: Path) -> None:
        self.build, self.root, self.music, self.folder = build, root, root / "Music", root / ".rockbox"
        shutil.copytree(build / "simdisk" / ".rockbox", self.folder)
        self.model = re.search(r"Target: (\w+)", (self.folder / "rockbox-info.txt").read_text())[1]
        self._buttons = _ALWAYS | _BUTTONS["ipod" if "ipod" in self.model else "clip"]
        self.printed: list[str] = []  # what the radio has printed, and "boot" for each start
        self._news: queue.Queue[str] = queue.Queue()
        self._process = None

    def __enter__(self) -> "Simulator":
        command = [need("Xvfb"), "-displayfd", "1", "-nolisten", "tcp"]
        self._screen = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        self._environment = os.environ | {
            "DISPLAY": f":{self._screen.stdout.readline().strip()}",
            "SDL_RENDER_DRIVER": "software",
            "SDL_FRAMEBUFFER_ACCELERATION": "0",
            "SDL_AUDIODRIVER": "disk",
            "SDL_DISKAUDIOFILE": os.devnull,
        }
        return self

    def __exit__(self, *_) -> None:
        for process in filter(None, (self._process, self._screen)):
            process.kill()
            process.wait()

    def set_up(self, *, start: str, hotkey: tuple[str, str], shuffle: str = "off") -> None:
        """Choose the start screen ("files", "wps", or "plugin" for the radio), and what the hotkey runs."""
        (self.folder / "config.cfg.new").unlink(missing_ok=True)
        (self.folder / "config.cfg").write_text(f"{_SETTINGS}start in screen: {start}\nshuffle: {shuffle}\n")
        phrases = re.findall(r"^ +(LANG_\w+),", (self.build / "lang_enum.h").read_text(), re.MULTILINE)
        layout = struct.Struct("<IiI33s261s261sx")
        check = (layout.size << 16) + 4 + 8 + 12 + 45 + 306 + phrases.index("LANG_LAST_INDEX_IN_ARRAY")
        entries = [(phrases.index("LANG_START_SCREEN"), RADIO), (phrases.index("LANG_HOTKEY_WPS"), hotkey)]
        packed = (layout.pack(key, key, check, b"Segue", *map(str.encode, plugin)) for key, plugin in entries)
        (self.folder / "rocks" / "plugin.dat").write_bytes(b"".join(packed))

    def switch_on(self, *, fast: bool = False, settle_seconds: float = 2) -> None:
        """With `fast`, music plays about twice as fast as it should."""
        command = [self.build / "rockboxui", "--root", self.root, "--nobackground"]
        environment = self._environment | ({"SDL_DISKAUDIODELAY": "2"} if fast else {})
        self._process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        self.printed.append("boot")
        self._listener = threading.Thread(target=self._listen, args=(self._process.stderr,), daemon=True)
        self._listener.start()
        self._xdotool("search", "--sync", "--onlyvisible", "--name", ".", "windowfocus")
        time.sleep(settle_seconds)

    def switch_off(self) -> None:
        self._process.terminate()  # which SDL passes on as the power button
        self._process.wait(30)
        self._listener.join()

    def _listen(self, lines) -> None:
        for line in map(os.fsdecode, lines):
            if line.startswith("segue: "):
                self.printed.append(line.removeprefix("segue: ").rstrip("\n"))
                self._news.put(self.printed[-1])

    def _xdotool(self, *arguments: str) -> None:
        subprocess.run([need("xdotool"), *arguments], env=self._environment, check=True, timeout=30)

    def press(self, *buttons: str) -> None:
        for button in buttons:
            keys = ["--delay", "0" if "ipod" in self.model else "100", *self._buttons[button].lstrip("-").split()]
            seconds = "0.6" if self._buttons[button].startswith("-") else "0.1"
            self._xdotool("keydown", *keys, "sleep", seconds, "keyup", *keys, "sleep", "0.4")

    def wait_for(self, event: str) -> str:
        """Return the radio's next line of this kind."""
        while not (line := self._news.get(timeout=40)).startswith(event):
            pass
        return line

    def picture(self, name: str) -> None:
        """Keep the screen as NAME.bmp, beside the disk."""
        self.press("picture")
        time.sleep(0.3)
        for dump in self.root.glob("dump*.bmp"):
            dump.replace(self.root.parent / f"{self.model}-{name}.bmp")
