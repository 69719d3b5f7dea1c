"""Where MPD is, read as mpc reads it."""

import os
from typing import NamedTuple

from segue.errors import SegueError

_DEFAULT_SOCKET = "/var/run/mpd/socket"
_DEFAULT_HOST = "localhost"
_DEFAULT_PORT = 6600


class Address(NamedTuple):
    host: str  # a name, a socket's path, or "@" and the name of an abstract socket
    port: int
    password: str = ""

    def __repr__(self) -> str:
        # A password that holds an "@" is split at the wrong place, and leaves its tail in the host.
        host = self.host if "@" not in self.host[1:] else "...@" + self.host.rpartition("@")[2]
        return host if self.host.startswith(("/", "@")) else f"{host}:{self.port}"


def addresses(host: str | None, port: str | None) -> list[Address]:
    """List the places to try, in order. `MPD_HOST` and `MPD_PORT` stand in for what is not given."""
    host = host or os.environ.get("MPD_HOST", "")
    port = (port or os.environ.get("MPD_PORT") or "0").strip()
    if not (port.isdecimal() and int(port) < 1 << 16):
        raise SegueError("MPD's port must be a number up to 65535. Check --port and MPD_PORT.")
    if not host.isprintable():
        raise SegueError("MPD's host holds a line break or another control character. Check --host and MPD_HOST.")
    if not host and not int(port):
        return [Address(_DEFAULT_SOCKET, 0), Address(_DEFAULT_HOST, _DEFAULT_PORT)]
    password = ""
    if host.find("@") > 0:
        password, _, host = host.partition("@")
        if not host:
            raise SegueError("MPD's host ends in @. Write it as PASSWORD@HOST.")
    return [Address(host or _DEFAULT_HOST, int(port) or _DEFAULT_PORT, password)]
