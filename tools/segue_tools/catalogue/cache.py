"""The features of every analysed song, in a file of fixed-size records, found by the fingerprint of the audio.

The network's activations have a file of their own, so that installing or removing it costs none of the rest.
"""

import os
import struct
import zlib
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from segue.analysis.features import ACTIVATIONS, FEATURES, VERSION, Features
from segue.errors import NewerFormatError, SegueError
from segue_tools.files import replace_file


def _name(kind: str, record: np.dtype[np.void]) -> str:
    return f"{kind}-{VERSION}-{zlib.crc32(repr(record.descr).encode()):08x}"


NAME = _name("features", FEATURES)

_KEY = struct.Struct("<Q")  # 0: the row is free
_CHECKSUM = struct.Struct("<I")  # covers the key too, so a row that was given to another song is noticed


class DamagedCacheError(SegueError):
    def __init__(self, cache: "FeatureCache") -> None:
        super().__init__("The desktop's cache of analysed songs is damaged or out of date. Run `segue sync`.")
        self.cache = cache


class FeatureCache:
    """A small file of keys says whose features each row of the large file holds."""

    def __init__(self, state: Path, kind: Literal["features", "activations"] = "features") -> None:
        self._state, self._kind = state, kind
        self._type = FEATURES if kind == "features" else ACTIVATIONS
        self._name, self._stride = _name(kind, self._type), _CHECKSUM.size + self._type.itemsize
        self._records, self._keys = state / f"{self._name}.records", state / f"{self._name}.keys"
        for other in state.glob(f"{kind}-*.keys"):
            version = other.name.split("-")[1]
            if version.isdecimal() and int(version) > VERSION:
                raise NewerFormatError(f"A later Segue wrote {other}. Upgrade Segue.")
        try:
            keys = self._keys.read_bytes()
            self._size = min(len(keys) // _KEY.size, self._records.stat().st_size // self._stride)
        except FileNotFoundError:
            keys, self._size = b"", 0
        self.rows: dict[int, int] = {
            key: row for row, key in enumerate(np.frombuffer(keys, "<u8", self._size).tolist()) if key
        }
        self._free = self._free_rows()

    def read(self, keys: Sequence[int]) -> Features:
        features = np.empty(len(keys), self._type)
        raw = features.view(np.uint8).reshape(len(keys), self._type.itemsize)
        for index, record in enumerate(self._stored(keys)):
            if record is None:
                raise DamagedCacheError(self)
            raw[index] = np.frombuffer(record, np.uint8)
        return features

    def drop_damaged(self) -> None:
        self.keep({key for key, record in zip(self.rows, self._stored(self.rows), strict=True) if record is not None})

    def keep(self, keys: Collection[int]) -> None:
        """Free the rows of all other songs, and delete what earlier versions of the analysis left."""
        kept = {key: row for key, row in self.rows.items() if key in keys}
        if len(kept) < len(self.rows):
            table = np.zeros(self._size, "<u8")
            table[list(kept.values())] = np.array(list(kept), np.uint64)
            replace_file(self._keys, table.tobytes())
            self.rows = kept
            self._free = self._free_rows()
        for other in self._state.glob(f"{self._kind}-*"):
            if not other.name.startswith(self._name):
                other.unlink()

    def clear(self) -> None:
        for path in (self._keys, self._records):
            path.unlink(missing_ok=True)
        self.rows, self._free, self._size = {}, [], 0

    def add(self, key: int, features: bytes) -> None:
        """Store a song's features. They are safe from a kill at once, and from a power cut after `sync`."""
        if key in self.rows:
            return
        row = self._free.pop() if self._free else self._size
        _write_at(self._records, row * self._stride, _checksum(key, features) + features)
        _write_at(self._keys, row * _KEY.size, _KEY.pack(key))
        self.rows[key], self._size = row, max(self._size, row + 1)

    def sync(self) -> None:
        for path in (self._records, self._keys):
            with path.open("ab") as file:
                os.fsync(file.fileno())

    def _stored(self, keys: Collection[int]) -> Iterator[memoryview | None]:
        if not self.rows:
            yield from [None] * len(keys)
            return
        with self._records.open("rb", buffering=0) as file:
            for key in keys:
                file.seek(self.rows.get(key, 0) * self._stride)
                record = memoryview(file.read(self._stride))
                checksum, features = record[: _CHECKSUM.size], record[_CHECKSUM.size :]
                yield features if key in self.rows and checksum == _checksum(key, features) else None

    def _free_rows(self) -> list[int]:
        return sorted(set(range(self._size)).difference(self.rows.values()), reverse=True)


def read_records(path: Path, record: np.dtype[np.void], seed: int = 0) -> NDArray[np.void]:
    """Read what `write_records` stored with this seed. A file that is missing or fails its checksum has no records."""
    data = memoryview(path.read_bytes() if path.exists() else b"")
    stored, records = data[: _CHECKSUM.size], data[_CHECKSUM.size :]
    is_whole = len(records) % record.itemsize == 0 and stored == _CHECKSUM.pack(zlib.crc32(records, seed))
    return np.frombuffer(records if is_whole else b"", record)


def write_records(path: Path, records: NDArray[np.void], seed: int = 0) -> None:
    """Store records that were worked out from the features, after their checksum."""
    replace_file(path, _CHECKSUM.pack(zlib.crc32(records.data, seed)), records.data)


def _write_at(path: Path, offset: int, data: bytes) -> None:
    with path.open("r+b" if path.exists() else "wb") as file:
        file.seek(offset)
        file.write(data)


def _checksum(key: int, features: bytes | memoryview) -> bytes:
    return _CHECKSUM.pack(zlib.crc32(features, zlib.crc32(_KEY.pack(key))))
