"""Committing changes to `.segue/` under its lock, so that a power cut or another writer loses nothing."""

import os
import sys
from io import FileIO

from segue import layout
from segue.layout import Head

if sys.platform == "win32":
    import msvcrt

    _READ = os.O_RDONLY | os.O_BINARY
else:
    import fcntl

    _READ = os.O_RDONLY


class WriteLock:
    """Held by whichever process writes the history or commits an export. The system frees it if that one dies."""

    def __init__(self, directory: str) -> None:
        self._file = FileIO(os.path.join(directory, "lock"), "a")

    if sys.platform == "win32":

        def _set(self, held: bool) -> None:
            self._file.seek(0)
            msvcrt.locking(self._file.fileno(), msvcrt.LK_LOCK if held else msvcrt.LK_UNLCK, 1)
    else:

        def _set(self, held: bool) -> None:
            fcntl.flock(self._file, fcntl.LOCK_EX if held else fcntl.LOCK_UN)

    def __enter__(self) -> None:
        self._set(True)

    def __exit__(self, *_: object) -> None:
        self._set(False)

    def close(self) -> None:
        self._file.close()


def write_at(path: str, offset: int, data: bytes) -> None:
    """Write into a file, made if need be, and wait until it is on the medium."""
    with open(path, "r+b", opener=lambda name, flags: os.open(name, flags | os.O_CREAT, 0o666)) as file:
        file.seek(offset)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def sync_directory(directory: str) -> None:
    """Make the names of new files last. Windows has no such call, and needs none."""
    if sys.platform != "win32":
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in (22, 95):  # EINVAL, ENOTSUP: network shares that can't sync a folder
                raise
        finally:
            os.close(descriptor)


def head_bytes(directory: str) -> bytes:
    """Read both copies of the head as they are on the disk, or nothing if there is no head."""
    try:
        descriptor = os.open(directory + os.sep + "head", _READ)  # quicker than `open`, and every skip reads it
    except (FileNotFoundError, NotADirectoryError):
        return b""
    try:
        return os.read(descriptor, layout.HEADER_STRIDE + layout.HEADER.size)
    finally:
        os.close(descriptor)


def read_head(directory: str) -> Head | None:
    return layout.later_header(Head, head_bytes(directory), os.path.join(directory, "head"))


def commit(directory: str, head: Head) -> None:
    """Switch readers over to this head.

    The older copy is written first, so a torn write leaves the other standing. Then both agree, so that later damage to
    one cannot bring back an export whose history is out of date.
    """
    path = os.path.join(directory, "head")
    first, second = (copy.sequence if copy else -1 for copy in layout.header_copies(Head, head_bytes(directory), path))
    for offset in (0, layout.HEADER_STRIDE) if first <= second else (layout.HEADER_STRIDE, 0):
        write_at(path, offset, layout.pack_header(head))
