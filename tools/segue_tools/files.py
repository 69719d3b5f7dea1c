"""Reading the text files that people hand us, and writing files so that a kill or a full disk leaves the old one."""

import errno
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from segue.errors import NewerFormatError, SegueError

MAX_TEXT_FILE_BYTES = 256 << 20

# A few accents among paths are too little to tell a hundred code pages apart: "Café" would be taken for Urdu.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_ANY_MESS = 100.0  # paths and ignore rules are not prose, and are no less text for that


class ExistingFileError(SegueError):
    """A command was told to write where one of the user's own files is."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} exists. Choose another name, or replace it with --force.")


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


def read_text(path: Path, most: int = MAX_TEXT_FILE_BYTES) -> str:
    """Read a text file of up to `most` bytes in any of the usual encodings, every line ending turned into "\\n"."""
    with path.open("rb") as file:
        data = b"" if (size := os.fstat(file.fileno()).st_size) > most else file.read(most + 1)  # a pipe has no size
    if max(size, len(data)) > most:
        raise SegueError(f"{path} is over {most >> 20} MiB, which is more than Segue reads of such a file.")
    return to_text(data, str(path))


def to_text(data: bytes, name: str) -> str:
    """Turn the bytes of a text file into text. `name` is what an error calls them."""
    from charset_normalizer import from_bytes  # here, as most commands read no text

    found = from_bytes(data, cp_isolation=_ENCODINGS, threshold=_ANY_MESS, preemptive_behaviour=False).best()
    if found is None or "\0" in (text := str(found)):
        raise SegueError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8 (or CSV UTF-8).")
    return text.replace("\r\n", "\n").replace("\r", "\n")
