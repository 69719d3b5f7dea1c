"""A player on the emulated CPU: the kernel over a copy of `.segue/`, and what each thing that it does costs."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.arm.cpu import SCRATCH, Cpu
from segue import layout
from segue._kernel import ffi, lib


@dataclass
class Cost:
    instructions: int = 0
    compared: int = 0
    reads: int = 0
    seeks: int = 0  # reads that do not start where the file's last one ended
    switches: int = 0  # other reads that follow one of another file
    bytes_read: int = 0
    profile_bytes: int = 0  # of those, from cells and profiles
    writes: int = 0
    bytes_written: int = 0  # in whole sectors


class Player:
    """Storage is served from outside the CPU, so the driver's instructions are not counted."""

    def __init__(self, cpu: Cpu, folder: Path, *, is_small: bool = False) -> None:
        self.cpu = cpu
        self._prefix = "small_" * is_small
        self._library = cpu.address(f"{self._prefix}library")
        self._radio = self._last_read = 0
        self._meters: list[Cost] = []
        self._callbacks = cpu.serve("read_at", self._read), cpu.serve("write_at", self._write)
        self._sync = cpu.serve("sync_file", lambda *_: 0)
        paths = (
            folder / layout.FOLDER / os.fsdecode(ffi.string(lib.segue_file_name(n))) for n in range(lib.SEGUE_FILES)
        )
        self._files = [bytearray(path.read_bytes() if path.exists() else b"") for path in paths]
        self._positions = [0] * len(self._files)
        headers = (layout.unpack_header(layout.SongsHeader, bytes(data[:512]), "songs") for data in self._files)
        self._profiles_end = [header.offsets_at if header else 0 for header in headers]

    @contextlib.contextmanager
    def meter(self) -> Iterator[Cost]:
        cost = Cost()
        instructions, compared = self.cpu.instructions, self._field("compared")
        self._meters.append(cost)
        yield cost
        self._meters.pop()
        cost.instructions = self.cpu.instructions - instructions
        cost.compared = self._field("compared") - compared

    def open(self) -> None:
        read, write = self._callbacks
        self._call("segue_library_open_sized", self._library, self.cpu.size(f"{self._prefix}library"), read, 0)
        self._call("segue_history_open", self._library, write, self._sync)

    def find(self, path: str) -> int:
        self.cpu.write(SCRATCH + 4, os.fsencode(path) + b"\0")
        self._call("segue_song_find", self._library, SCRATCH + 4, SCRATCH)
        return self.cpu.words(SCRATCH)[0]

    def nearest(self, song: int, count: int) -> list[int]:
        found = self._call("segue_song_nearest", self._library, song, SCRATCH, count, 0)
        return list(self.cpu.words(SCRATCH, 2 * found)[::2])

    def start(self, seed: int) -> None:
        memory = self.cpu.address(f"{self._prefix}memory"), self.cpu.size(f"{self._prefix}memory")
        self._radio = self.cpu.call("segue_radio_init", *memory, self._library, seed)
        if not self._radio:
            raise RuntimeError("the radio did not start")

    def next(self) -> int:
        """Pick a song, and read its path as a player must."""
        self._call("segue_radio_next", self._radio, SCRATCH)
        (song,) = self.cpu.words(SCRATCH)
        self._call("segue_song_read", self._library, song, SCRATCH)
        return song

    def feedback(self, song: int, played_ms: int, ending: int) -> None:
        self._call("segue_radio_feedback", self._radio, song, played_ms, ending)

    def step(self) -> bool:
        more = self._call("segue_radio_step", self._radio)
        if self._field("error"):
            raise RuntimeError("a step failed")
        return bool(more)

    def _call(self, name: str, *arguments: int) -> int:
        status = self.cpu.call(name, *arguments)
        if status < 0:
            raise RuntimeError(f"{name}: {ffi.string(lib.segue_error_text(status)).decode()}")
        return status

    def _field(self, name: str) -> int:
        """The public fields come before any pointer, so they lie where they do on this machine."""
        return self.cpu.words(self._library + ffi.offsetof("segue_library", name))[0]

    def _read(self, _context: int, file: int, offset: int, address: int, size: int) -> int:
        data = bytes(self._files[file][offset : offset + size])
        self.cpu.write(address, data)
        for cost in self._meters:
            cost.reads += 1
            cost.seeks += offset != self._positions[file]
            cost.switches += offset == self._positions[file] and file != self._last_read
            cost.bytes_read += len(data)
            cost.profile_bytes += len(data) * (layout.CELLS_AT <= offset < self._profiles_end[file])
        self._positions[file], self._last_read = offset + len(data), file
        return len(data)

    def _write(self, _context: int, file: int, offset: int, address: int, size: int) -> int:
        self._files[file][offset : offset + size] = self.cpu.read(address, size)
        for cost in self._meters:
            cost.writes += 1
            cost.bytes_written += -(-size // layout.SECTOR) * layout.SECTOR
        return size
