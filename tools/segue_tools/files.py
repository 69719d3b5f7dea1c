"""Reading the text files that people hand us, and writing files so that a kill or a full disk leaves the old one."""

import errno
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from segue.errors import NewerFormatError, SegueError


def refuse_later(path: Path, record: Mapping[str, Any], known: int) -> None:
    """Raise NewerFormatError if `record`, which is from that file, names a format later than the `known` one."""
    if record["format"] > known:
        raise NewerFormatError(f"A later Segue wrote {path}. Upgrade Segue.")


def replace_file(path: Path, *pieces: bytes | memoryview) -> None:
    partial = path.with_name(f"{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        error.filename, error.filename2 = os.fspath(path), None  # the one that the user knows
        raise
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def writing_in(folder: Path) -> Iterator[None]:
    """Say which disk is full when a write in the block fails, as the system's own error does not."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise SegueError(
            f"The disk is full at {folder}. Make room and run this again; the work done so far is kept."
        ) from error


def read_text(path: Path) -> str:
    """Read the text of a UTF-8 file, with or without a byte order mark, every line ending turned into "\\n"."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SegueError(f"{path}, line {line}: not UTF-8 text. Save the file as UTF-8 (or CSV UTF-8).") from error
    if "\0" in text:
        raise SegueError(f"{path}: not UTF-8 text. Save the file as UTF-8 (or CSV UTF-8).")
    return text
