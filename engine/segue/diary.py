"""The diary, where the kernel keeps each event for the next sync: its records, and the one that Python writes to.

Python can't tell a player from the desktop whose music was copied onto it, `.segue/` and all. So it names its diary for
the computer and the folder, and no copy from elsewhere has a file of that name. docs/formats.md has the bytes.
"""

import contextlib
import os
import struct
import sys
import zlib
from io import FileIO
from typing import Any, NamedTuple

from segue import commit, layout
from segue._kernel import ffi, lib

NAME, OWN_NAME = (
    ffi.string(lib.segue_file_name(file)).decode() for file in (lib.SEGUE_FILE_DIARY, lib.SEGUE_FILE_OWN_DIARY)
)
PYTHON_PREFIX = f"{NAME}-"
ENTRIES_AT: int = lib.SEGUE_DIARY_AT
PAGE_ENTRIES: int = lib.SEGUE_DIARY_PAGE_ENTRIES
ENTRY = struct.Struct("<QQIII")  # the event's id, the song's, time, number, reaction over microseconds; then sealed

_MAGIC = b"SGDI"
_HEADER = struct.Struct("<4sIIIQ20x")  # magic, version, serial, room, since; then sealed
_ROOM = 1 << 20  # entries; this diary grows as they come

MARK_AT = 2048  # in the history file
_MARK = struct.Struct("<QQIII")


class Mark(NamedTuple):
    """What a sync notes in a history file that it has made from the journal."""

    digest: int  # of the journal
    since: int  # whatever the player records comes after this place in the journal's order
    time: int
    last: int  # the number of the last record that the sync put in the log
    settled_crc: int  # of the table with those records applied, which ends the file

    def to_bytes(self) -> bytes:
        return layout.seal(_MARK.pack(*self))


def read_mark(history: bytes) -> Mark | None:
    """Parse the mark, given the start of a history file."""
    data = history[MARK_AT : MARK_AT + _MARK.size + 4]
    return Mark(*_MARK.unpack(data[:-4])) if len(data) == _MARK.size + 4 and layout.is_sealed(data) else None


def settled_at(header: layout.HistoryHeader) -> int:
    """Work out where a history's settled table lies: on a sector of its own, after the ids and the best files."""
    return -(-(header.size + 4 * header.songs + 4) // layout.SECTOR) * layout.SECTOR


def new_header(room: int, since: int) -> bytes:
    return layout.seal(_HEADER.pack(_MAGIC, layout.VERSION, int.from_bytes(os.urandom(4)), room, since))


def read_since(diary: bytes) -> int | None:
    """Read the `Mark.since` that a diary began with, or None if its header is damaged."""
    data = diary[: layout.HEADER.size]
    is_whole = len(data) == layout.HEADER.size and data.startswith(_MAGIC) and layout.is_sealed(data)
    return int(_HEADER.unpack(data[:-4])[-1]) if is_whole else None


def rockbox_folder(directory: str) -> str | None:
    """Find where diaries go on the Rockbox drive that holds this folder: outside the music, which may be deleted."""
    folder = os.path.realpath(directory)
    while not os.path.isdir(rockbox := os.path.join(folder, ".rockbox")):
        if os.path.ismount(folder) or os.path.dirname(folder) == folder:
            return None
        folder = os.path.dirname(folder)
    return os.path.join(rockbox, "segue")


class Diary:
    """Python's own diary for a `.segue/`. A sync deletes it, and the next event makes another."""

    def __init__(self, directory: str, history_path: str) -> None:
        computer = os.environ.get("COMPUTERNAME", "") if sys.platform == "win32" else os.uname().nodename
        key = zlib.crc32(os.fsencode(f"{computer}:{os.path.realpath(directory)}"))
        self._path = os.path.join(rockbox_folder(directory) or directory, f"{PYTHON_PREFIX}{key:08x}")
        self._history_path = history_path
        self._file: FileIO | None = None
        self._identity = (0, 0)

    def read(self, offset: int, buffer: Any) -> int:
        """Read as if zeros followed the file's end. The kernel begins each event by reading the header."""
        file = self._file if offset and self._file else self._current()
        file.seek(offset)
        size = file.readinto(buffer)
        buffer[size:] = bytes(len(buffer) - size)
        return len(buffer)

    def write(self, offset: int, data: Any) -> int:
        file = self._file or self._current()
        file.seek(offset)
        return file.write(data)

    def sync(self) -> None:
        if file := self._file:
            commit.sync_file(file.fileno())

    def close(self) -> None:
        file, self._file = self._file, None
        if file:
            file.close()

    def _current(self) -> FileIO:
        with contextlib.suppress(FileNotFoundError):
            status = os.stat(self._path)
            if self._file and status.st_size and (status.st_dev, status.st_ino) == self._identity:
                return self._file
        self.close()
        with contextlib.suppress(FileExistsError):
            os.mkdir(os.path.dirname(self._path))
        FileIO(self._path, "a").close()
        self._file = file = FileIO(self._path, "r+", opener=commit.open_shared)
        status = os.fstat(file.fileno())
        self._identity = (status.st_dev, status.st_ino)
        if read_since(file.read(layout.HEADER.size)) is None:
            with open(self._history_path, "rb") as history:
                mark = read_mark(history.read(layout.HEADER_STRIDE))
            file.seek(0)
            file.write(new_header(_ROOM, mark.since if mark else 0))
        return file
