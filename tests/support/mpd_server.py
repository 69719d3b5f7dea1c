"""A real MPD that plays into nothing, on a socket of its own."""

import contextlib
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import soundfile
from mpd import MPDClient, MPDError

from support.programs import need

Value = TypeVar("Value")


def eventually(check: Callable[[], Value], seconds: float = 30) -> Value:
    """The first true value that `check` gives."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value


def write_silence(music: Path, paths: Iterable[str], seconds: float = 200, rate: int = 8000) -> None:
    """Songs for an export of simulated sounds: links to one silent FLAC file."""
    music.mkdir(parents=True, exist_ok=True)
    silence = music / f".silence-{seconds}"
    soundfile.write(silence, np.zeros(int(seconds * rate), np.int16), rate, format="FLAC")
    for path in paths:
        (music / path).parent.mkdir(parents=True, exist_ok=True)
        (music / path).symlink_to(silence)


class Server:
    """`with Server(music) as mpd: mpd.mpc("add", song)`. `settings` are more lines for mpd.conf.

    With `tcp`, `mpc` and `host` reach it on a port of the loopback, where MPD trusts a client less.
    """

    def __init__(
        self, music: Path, playlists: Path | None = None, *, settings: str = "", password: str = "", tcp: bool = False
    ) -> None:
        self._program = need("mpd")
        self._temporary = tempfile.TemporaryDirectory(prefix="mpd")  # a socket's path must be short
        self.folder = Path(self._temporary.name)
        self.socket = str(self.folder / "socket")
        self.port = ""
        if tcp:
            with socket.create_server(("127.0.0.1", 0)) as free:
                self.port = str(free.getsockname()[1])
            settings += f'bind_to_address "127.0.0.1:{self.port}"\n'
        self.host = f"{password}@" * bool(password) + ("127.0.0.1" if tcp else self.socket)
        self._password = password
        self.playlists = playlists or self.folder / "playlists"
        self.playlists.mkdir(parents=True, exist_ok=True)
        (self.folder / "mpd.conf").write_text(
            f'music_directory "{music}"\n'
            f'playlist_directory "{self.playlists}"\n'
            f'db_file "{self.folder}/database"\n'
            f'sticker_file "{self.folder}/stickers"\n'
            f'state_file "{self.folder}/state"\n'
            f'bind_to_address "{self.socket}"\n'
            'zeroconf_enabled "no"\n'
            'filesystem_charset "UTF-8"\n'
            'audio_output {\ntype "null"\nname "nothing"\n}\n'
            + (f'password "{password}@read,add,control,admin"\n' if password else "")
            + settings
        )

    def __enter__(self) -> Self:
        self.start()
        try:
            eventually(lambda: "updating_db" not in self.ask("status"), 600)  # it scans when it has no database
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        self._temporary.cleanup()

    def start(self) -> None:
        log = self.folder / "log"
        with log.open("ab") as file:
            arguments = [self._program, "--no-daemon", "--stderr", str(self.folder / "mpd.conf")]
            self.process = subprocess.Popen(arguments, stdout=file, stderr=file)

        def answers() -> bool:
            assert self.process.poll() is None, log.read_text(errors="replace")
            with contextlib.suppress(OSError, MPDError):
                return bool(self.ask("status"))
            return False

        eventually(answers)

    def stop(self) -> None:
        """As a service manager would: MPD saves its queue."""
        self.process.terminate()
        self.process.wait()

    def mpc(self, *arguments: object, check: bool = True) -> list[str]:
        """The lines that mpc prints."""
        command = [
            need("mpc"),
            "--host",
            self.host,
            *(["--port", self.port] if self.port else []),
            *map(str, arguments),
        ]
        done = subprocess.run(command, capture_output=True, env={**os.environ, "LC_ALL": "C.UTF-8"})
        assert not (check and done.returncode), done.stderr
        return os.fsdecode(done.stdout).split("\n")[:-1]

    @contextlib.contextmanager
    def client(self) -> Iterator[Any]:
        client = MPDClient()
        client.connect(self.socket)
        try:
            if self._password:
                client.password(self._password)
            yield client
        finally:
            client.disconnect()

    def ask(self, command: str, *arguments: object) -> Any:
        with self.client() as client:
            return getattr(client, command)(*arguments)

    def at_once(self, *commands: tuple[Any, ...]) -> list[Any]:
        """A command list: no other client sees MPD between its commands."""
        with self.client() as client:
            client.command_list_ok_begin()
            for name, *arguments in commands:
                getattr(client, name)(*arguments)
            return list(client.command_list_end())
