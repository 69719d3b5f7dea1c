"""Committing changes to `.segue/` under its lock, so that a power cut or another writer loses nothing."""

import contextlib
import errno
import os
import sys
from io import FileIO

from segue import layout
from segue.layout import Head

if sys.platform == "win32":
    import _winapi
    import msvcrt
    import time

    _SHARE_ALL = 7  # FILE_SHARE_READ, FILE_SHARE_WRITE and FILE_SHARE_DELETE
    _LOCK_RETRY_SECONDS = 0.002

    def open_shared(path: str, flags: int) -> int:
        """Open an existing file so that an export can still move it aside. Python's own `open` forbids that."""
        access = _winapi.GENERIC_READ | (_winapi.GENERIC_WRITE if flags & os.O_RDWR else 0)
        try:
            handle = _winapi.CreateFile(path, access, _SHARE_ALL, 0, _winapi.OPEN_EXISTING, 0, 0)
        except OSError as error:
            error.filename = path
            raise
        return msvcrt.open_osfhandle(handle, flags | os.O_BINARY | os.O_NOINHERIT)

    def _set_lock(file: FileIO, held: bool) -> None:
        """Take or free the lock, trying until it works: the C library's own wait is in whole seconds, and gives up."""
        file.seek(0)
        while True:
            try:
                return msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK if held else msvcrt.LK_UNLCK, 1)
            except PermissionError:
                if not held:
                    raise
                time.sleep(_LOCK_RETRY_SECONDS)

else:
    import fcntl

    open_shared = os.open

    def _set_lock(file: FileIO, held: bool) -> None:
        fcntl.flock(file, fcntl.LOCK_EX if held else fcntl.LOCK_UN)


_RETIRED = ".retired"
_UNSUPPORTED = (errno.EINVAL, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOTTY)  # by this file system


class WriteLock:
    """Held by whichever process writes the history or commits an export. The system frees it if that one dies."""

    def __init__(self, directory: str) -> None:
        self._file = FileIO(os.path.join(directory, "lock"), "a")

    def __enter__(self) -> None:
        _set_lock(self._file, True)

    def __exit__(self, *_: object) -> None:
        _set_lock(self._file, False)

    def close(self) -> None:
        self._file.close()


def write_at(path: str, offset: int, data: bytes) -> None:
    """Write into a file, made if need be, and wait until it is on the medium."""
    with open(path, "r+b", opener=lambda name, flags: os.open(name, flags | os.O_CREAT, 0o666)) as file:
        file.seek(offset)
        file.write(data)
        file.flush()
        sync_file(file.fileno())


def sync_file(descriptor: int) -> None:
    """Wait until a file's writes are on the medium. On macOS, `fsync` leaves them in the drive's own cache."""
    if sys.platform == "darwin":
        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise
    os.fsync(descriptor)


def retire(path: str) -> None:
    """Free a file's name for a new one, while a reader that still has the old file open or mapped keeps it.

    Windows lets such a file be renamed, but perhaps not deleted. Then it lies about until a later call.
    """
    with contextlib.suppress(FileNotFoundError):
        if sys.platform == "win32":
            os.rename(path, f"{path}.{os.urandom(4).hex()}{_RETIRED}")
        else:
            os.unlink(path)
    for entry in os.scandir(os.path.dirname(path)):
        if entry.name.endswith(_RETIRED):
            with contextlib.suppress(OSError):
                os.unlink(entry)


def sync_directory(directory: str) -> None:
    """Make the names of new files last. Windows has no such call, and needs none."""
    if sys.platform != "win32":
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in _UNSUPPORTED:  # some network shares can't sync a folder
                raise
        finally:
            os.close(descriptor)


def head_bytes(directory: str) -> bytes:
    """Read both copies of the head as they are on the disk, or nothing if there is no head."""
    try:
        descriptor = open_shared(directory + os.sep + "head", os.O_RDONLY)  # quicker than `open`, for every skip
    except (FileNotFoundError, NotADirectoryError):
        return b""
    try:
        return os.read(descriptor, layout.HEADER_STRIDE + layout.HEADER.size)
    finally:
        os.close(descriptor)


def read_head(directory: str) -> Head | None:
    return layout.live_header(Head, head_bytes(directory), os.path.join(directory, "head"))


def commit(directory: str, head: Head) -> None:
    """Switch readers over to this head.

    The older copy is written first, so a torn write leaves the other standing. Then both agree, so that later damage to
    one cannot bring back an export whose history is out of date.
    """
    path = os.path.join(directory, "head")
    first_is_live = layout.live_copy(Head, head_bytes(directory)) == 0
    for offset in (layout.HEADER_STRIDE, 0) if first_is_live else (0, layout.HEADER_STRIDE):
        write_at(path, offset, layout.pack_header(head))
