"""python-mpd2's client, with what the radio needs on top: a wait that times out, and a whole status in one reply."""

import contextlib
import select
import socket
import time
from array import array
from collections.abc import Sequence
from posixpath import basename

from mpd import CommandError, FailureResponseCode, MPDClient, MPDError

from segue.errors import SegueError
from segue.mpd.address import Address
from segue.mpd.status import Status
from segue.song import Song

_TIMEOUT_SECONDS = 30  # as mpc's
_NEEDED = {"status", "idle", "addid", "deleteid", "prioid", "playid"}
_WATCHED = ["player", "playlist", "options", "database", "sticker", "stored_playlist", "message"]

CHANNEL = "segue"  # a running radio listens here


class Connection(MPDClient):  # type: ignore[misc]  # python-mpd2 3.1.1 has no types
    """When it breaks it raises MPDError, never OSError, which is left to mean trouble with the library."""

    def __init__(self, address: Address, *, only_reads: bool = False) -> None:
        super().__init__()
        self.address = address
        self.timeout = _TIMEOUT_SECONDS
        self._queue = array("I")
        self._queue_version = "0"
        try:
            self.connect(address.host, address.port)
        except OSError as error:
            raise MPDError(error.strerror or error) from error
        except UnicodeError as error:
            raise SegueError(f"{address} is not an MPD's address. Check --host and MPD_HOST.") from error
        try:
            self._wfile.reconfigure(errors="surrogateescape")
            self._log_in({"status"} if only_reads else _NEEDED)
        except BaseException:
            self.hang_up()
            raise

    def _log_in(self, needed: set[str]) -> None:
        if self.address.password:
            try:
                self.password(self.address.password)
            except CommandError:
                raise SegueError(f"MPD at {self.address} refused the password. Check MPD_HOST.") from None
        self.allowed = set(self.commands())
        if not needed <= self.allowed:
            raise SegueError(
                f"MPD at {self.address} does not let Segue change the queue. "
                "Set MPD_HOST to PASSWORD@HOST, with a password that may read, add and control."
            )

    def _read_line(self) -> str | None:
        try:
            line: str | None = super()._read_line()
        except UnicodeDecodeError as error:  # MPD passes on a stream's address byte for byte
            line = error.object.decode(errors="surrogateescape").removesuffix("\n")
        except OSError as error:
            raise MPDError(error.strerror or error) from error
        return line

    def hang_up(self) -> None:
        with contextlib.suppress(OSError, MPDError):
            self.disconnect()

    def announce(self) -> bool:
        """Show other clients that a radio is here, and return whether one already was."""
        taken = CHANNEL in self.channels()
        self.subscribe(CHANNEL)
        return taken

    def wait(self, seconds: float, alarm: socket.socket | None = None) -> list[str]:
        """Wait until MPD changes, the time is up or `alarm` can be read. Returns what changed."""
        self._write_command("idle", _WATCHED)
        select.select([self.fileno(), *([alarm.fileno()] if alarm else [])], [], [], seconds)
        self._write_command("noidle")  # MPD ignores it if it has answered already
        return [subsystem for _, subsystem in self._parse_pairs(self._read_lines())]

    def look(self) -> Status:
        """Read MPD's status and queue in one command list, so that no other client's command comes between them."""
        self.command_list_ok_begin()
        self.status()
        self.currentsong()
        self._execute("plchangesposid", [self._queue_version], self._read_queue_changes)
        status, song, _ = self.command_list_end()
        del self._queue[int(status["playlistlength"]) :]
        self._queue_version = status["playlist"]
        uri = song.get("file", "")
        return Status(
            at=time.monotonic(),
            wall_time=time.time(),
            state=status["state"],
            queue=self._queue[:],
            entry=int(status["songid"]) if "songid" in status else None,
            next_entry=int(status["nextsongid"]) if "nextsongid" in status else None,
            uri=uri,
            start=float(song["range"].partition("-")[0]) if "range" in song else None,
            elapsed=float(status.get("elapsed", 0)),
            duration=float(status.get("duration", 0)),
            sounding="audio" in status and (status["state"] == "play" or "error" not in status),
            error=status.get("error", ""),
            crossfade=float(status.get("xfade", 0)),
            random=status["random"] == "1",
            loops=(status["repeat"], status["single"], status["consume"]) == ("1", "0", "0"),
        )

    def _read_queue_changes(self) -> None:
        """Read the queue's changes line by line: as a list of dicts, a full queue would take 7 MB."""
        numbers = (int(value) for _, value in self._parse_pairs(self._read_lines()))
        for place, entry in zip(numbers, numbers, strict=True):
            self._queue[place : place + 1] = array("I", [entry])

    def add_song(self, song: Song, uri: str, place: int | None = None) -> int:
        """Add a song to the queue under one of `Roots.uris`, and return its entry.

        A track of a CUE sheet that MPD does not list goes in as its file, with the range that is to be played.
        """
        entry = int(self.addid(uri) if place is None else self.addid(uri, place))
        if song.file != song.path and basename(uri) != basename(song.path):
            try:
                self.rangeid(entry, (f"{song.start:.3f}:{song.end:.3f}" if song.end else f"{song.start:.3f}:"))
            except CommandError:
                self.deleteid(entry)  # or the whole album would play
                raise
        return entry

    def duration_of(self, uri: str) -> float | None:
        """Look up the seconds of a song in MPD's database: 0 when unknown, and None when it is not there."""
        return next((float(song.get("duration", 0)) for song in self.find("file", uri)), None)

    def uri_of(self, entry: int) -> str | None:
        with unless(FailureResponseCode.NO_EXIST):
            return str(self.playlistid(entry)[0]["file"])
        return None


class unless:
    """Like `contextlib.suppress`, for some of MPD's refusals: other clients change the queue at any moment."""

    def __init__(self, *codes: FailureResponseCode) -> None:
        self._codes = codes

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> bool:
        return isinstance(error, CommandError) and error.errno in self._codes


def connect(addresses: Sequence[Address], *, only_reads: bool = False) -> Connection:
    """Connect to the first address that answers."""
    for address in addresses[:-1]:
        with contextlib.suppress(MPDError):
            return Connection(address, only_reads=only_reads)
    return Connection(addresses[-1], only_reads=only_reads)
