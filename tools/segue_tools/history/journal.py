"""A journal file: the desktop's, or the copy in a `.segue/`.

It is only ever added to, in sectors that each stand alone, so damage loses twelve events a sector and no more. Each
sector holds the digest of all events up to its own, so two journals are compared by reading their ends.
"""

import contextlib
import os
import struct
import zlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
from filelock import FileLock

from segue import commit
from segue.errors import NewerFormatError
from segue.layout import SECTOR
from segue_tools import home
from segue_tools.history.events import EVENT, Events, Ids, Kind, chosen, is_among, join, mixed, now, of_kind

NAME = "journal"

_MAGIC, _VERSION = b"SGJO", 1
_PER_SECTOR = 12
_SECTOR = np.dtype(
    [
        ("magic", "S4"),
        ("version", "<u4"),
        ("digest", "<u8"),
        ("spare", "<u8"),
        ("events", "u1", _PER_SECTOR * EVENT.itemsize),  # those of kind 0 only fill it up
        ("count", "<u4"),
        ("crc", "<u4"),
    ]
)
_SEALED_CRC = 0x2144DF1C  # of any bytes that end in their own checksum
_UNKNOWN_DIGEST = 1


class Journal:
    """The caller keeps other writers out while it has one."""

    def __init__(self, path: Path, *, in_memory: bool = False) -> None:
        """Prepare to read the file, which need not exist. What is added `in_memory` is not written."""
        self.path = path
        self._in_memory = in_memory
        self.was_damaged = False  # when it was read
        self._damaged: list[int] = []
        self._digest: int | None = None

    @cached_property
    def events(self) -> Events:
        try:
            data = self.path.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            data = b""
        data = data.ljust(-(-len(data) // SECTOR) * SECTOR, b"\0")
        sectors, is_whole = self._checked(data)
        self._damaged = np.flatnonzero(~is_whole).tolist()
        self.was_damaged = not is_whole[:-1].all()  # the last may only be torn
        events = np.ascontiguousarray(sectors["events"][is_whole]).view(EVENT).reshape(-1)
        return chosen(events, events["kind"] != 0)

    @property
    def digest(self) -> int:
        """A number that is equal for journals with the same events, in whatever order."""
        if self._digest is None:
            self._digest = int(_keys(self.events).sum())
        return self._digest

    @property
    def is_damaged(self) -> bool:
        """Tell whether a sector is damaged, or was when a later one was written. This reads the whole file."""
        digest = self.digest
        return bool(self._damaged) or self.claimed_digest() != digest

    def next_order(self) -> int:
        """Work out the `order` of an event that happens here and now."""
        return max(now(), int(self.events["order"].max(initial=0)) + 1)

    def past_order(self) -> int:
        """Work out the `order` of imported events: before any that counts, but after everything was last forgotten."""
        forgotten = of_kind(self.events, Kind.FORGOTTEN)
        return int(forgotten["order"][forgotten["song"] == 0].max(initial=0)) + 1

    def add(self, events: Events) -> Events:
        """Add the events whose ids are new, and return those."""
        if not len(events):
            return events
        events = events[np.sort(np.unique(events["id"], return_index=True)[1])]
        new = events[~is_among(events["id"], self.events["id"])]
        self._append(new)
        return new

    def exchange(self, copy: "Journal") -> tuple[Events, Events]:
        """Give each journal what only the other has, and mend both. Returns what this one took, and what it gave."""
        if copy is self:
            return join([]), join([])
        if (copy.claimed_digest() if copy._digest is None else copy._digest) == self.digest and not self._damaged:
            copy.events, copy._digest = self.events, self.digest
            return join([]), join([])
        ours, theirs = _keys(self.events), _keys(copy.events)
        shared = min(len(ours), len(theirs))  # two journals mostly begin alike, and that part need not be sorted
        shared = int(np.append(ours[:shared] != theirs[:shared], True).argmax())
        ours, theirs = ours[shared:], theirs[shared:]
        taken, given = copy.events[shared:][~is_among(theirs, ours)], self.events[shared:][~is_among(ours, theirs)]
        self._append(taken, mend=True)
        copy._append(given, mend=True)
        return taken, given

    def flag_for_mending(self) -> None:
        """Make the next exchange read this file whole."""
        with contextlib.suppress(OSError):  # a read-only copy can't be mended either
            commit.write_at(str(self.path), self._end(), _sectors(join([]), _UNKNOWN_DIGEST))

    def _append(self, new: Events, *, mend: bool = False) -> None:
        if not len(new) and not (mend and self.is_damaged):
            return
        before = self.digest
        if not self._in_memory:
            for sector in self._damaged if mend else ():
                commit.write_at(str(self.path), sector * SECTOR, _sectors(join([]), _UNKNOWN_DIGEST))
            end = self._end()
            commit.write_at(str(self.path), end, _sectors(new, before))
            if not end:
                commit.sync_directory(str(self.path.parent))
        self._damaged = [] if mend else self._damaged
        self.events, self._digest = join([self.events, new]), (before + int(_keys(new).sum())) % 2**64

    def _end(self) -> int:
        return -(-self.path.stat().st_size // SECTOR) * SECTOR if self.path.exists() else 0

    def claimed_digest(self) -> int:
        """Read the digest in the last sector alone. It is right unless an earlier one is damaged."""
        if not (end := self._end()):
            return 0
        with self.path.open("rb") as file:
            file.seek(end - SECTOR)
            sectors, is_whole = self._checked(file.read(SECTOR).ljust(SECTOR, b"\0"))
        return int(sectors["digest"][0]) if is_whole[0] else _UNKNOWN_DIGEST

    def _checked(self, data: bytes) -> tuple[Events, np.ndarray]:
        """Part a file into sectors, and tell which are whole."""
        view, sectors = memoryview(data), np.frombuffer(data, _SECTOR)
        checksums = np.array([zlib.crc32(view[at : at + SECTOR]) for at in range(0, len(data), SECTOR)], np.uint32)
        is_whole = (checksums == _SEALED_CRC) & (sectors["magic"] == _MAGIC)
        if (sectors["version"][is_whole] > _VERSION).any():
            raise NewerFormatError(f"A later Segue wrote {self.path}. Upgrade Segue.")
        return sectors, is_whole


def _keys(events: Events) -> Ids:
    """Hash events with their times: two desktops may date one event differently, and both must hear of that."""
    return mixed(events["id"] + (events["order"] + events["time"]) * np.uint64(0xD6E8FEB86659FD93))


def _sectors(events: Events, digest_before: int) -> bytes:
    sectors = np.zeros(max(-(-len(events) // _PER_SECTOR), 1), _SECTOR)
    padded, keys = np.zeros(len(sectors) * _PER_SECTOR, EVENT), np.zeros(len(sectors) * _PER_SECTOR, np.uint64)
    padded[: len(events)], keys[: len(events)] = events, _keys(events)
    sectors["magic"], sectors["version"] = _MAGIC, _VERSION
    sectors["events"] = padded.view(np.uint8).reshape(len(sectors), -1)
    sectors["count"] = (padded["kind"] != 0).reshape(len(sectors), -1).sum(axis=1)
    sectors["digest"] = keys.cumsum()[_PER_SECTOR - 1 :: _PER_SECTOR] + np.uint64(digest_before)
    data = bytearray(sectors.tobytes())
    for end in range(SECTOR, len(data) + 1, SECTOR):
        struct.pack_into("<I", data, end - 4, zlib.crc32(data[end - SECTOR : end - 4]))
    return bytes(data)


def desktop_path() -> Path:
    return home.home() / NAME


@contextlib.contextmanager
def desktop_journal(*, in_memory: bool = False) -> Iterator[Journal]:
    """Yield the desktop's journal, which serves all its libraries. A second caller waits."""
    os.makedirs(home.home(), exist_ok=True)
    with FileLock(home.home() / f"{NAME}.lock"):
        yield Journal(desktop_path(), in_memory=in_memory)
