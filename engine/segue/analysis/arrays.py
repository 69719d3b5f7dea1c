"""The container of the `model` and `weights` binaries: named arrays under one checksum (docs/model-format.md)."""

import math
import struct
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segue.errors import LibraryError, NewerFormatError

Arrays = Mapping[str, NDArray[Any]]

_HEADER = struct.Struct("<8sII")  # magic, CRC-32 of all that follows it, format version
_ENTRY = struct.Struct("<BcB")  # length of the name, type, number of dimensions
_TYPES = {b"B": "u1", b"b": "i1", b"h": "<i2", b"e": "<f2", b"f": "<f4"}
_LARGEST = 1e12  # keeps every product that a model forms finite


def pack(magic: bytes, version: int, arrays: Arrays) -> bytes:
    pieces = [struct.pack("<I", version)]
    for name, array in arrays.items():
        code = array.dtype.char.encode()
        pieces += [_ENTRY.pack(len(name), code, array.ndim), name.encode("ascii")]
        pieces += [struct.pack(f"<{array.ndim}I", *array.shape), array.astype(_TYPES[code]).tobytes()]
    body = b"".join(pieces)
    return magic + struct.pack("<I", zlib.crc32(body)) + body


@contextmanager
def unpacked(data: bytes, magic: bytes, version: int, what: str) -> Iterator[Arrays]:
    """Yield the arrays in `data`. A missing array or a failed `require` inside the block is reported as damage too."""
    try:
        found_magic, checksum, found_version = _HEADER.unpack_from(data)
        require(found_magic == magic and checksum == zlib.crc32(data[len(magic) + 4 :]))
        if found_version > version:
            raise NewerFormatError(f"A later Segue wrote this library's {what}. Upgrade Segue.")
        require(found_version > 0)
        yield dict(_entries(data))
    except (KeyError, ValueError, struct.error) as error:
        raise LibraryError(f"This library's {what} file is damaged. Run `segue sync` to write it again.") from error


def require(condition: object) -> None:
    if not condition:
        raise ValueError("the arrays do not fit together")


def take(arrays: Arrays, name: str, dtype: type[np.generic], *shape: int | None) -> NDArray[Any]:
    """Return the array of that name, if it has this type and shape. None stands for any size."""
    array = arrays[name]
    require(array.dtype.type is dtype and array.ndim == len(shape))
    require(all(wanted in (None, size) for wanted, size in zip(shape, array.shape, strict=True)))
    return array


def nest(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(f"{prefix}."): array for name, array in arrays.items() if name.startswith(f"{prefix}.")}


def from_names(names: Iterable[str]) -> NDArray[np.uint8]:
    text = "".join(name.replace("\0", " ") + "\0" for name in names)
    return np.frombuffer(text.encode(errors="surrogatepass"), np.uint8)


def take_names(arrays: Arrays, name: str) -> tuple[str, ...]:
    return tuple(take(arrays, name, np.uint8, None).tobytes().decode(errors="surrogatepass").split("\0")[:-1])


def _entries(data: bytes) -> Iterator[tuple[str, NDArray[Any]]]:
    offset = _HEADER.size
    while offset < len(data):
        name_length, code, dimensions = _ENTRY.unpack_from(data, offset)
        layout = struct.Struct(f"<{name_length}s{dimensions}I")
        name, *shape = layout.unpack_from(data, offset + _ENTRY.size)
        offset += _ENTRY.size + layout.size
        require(math.prod(max(size, 1) for size in shape) <= len(data))
        array = np.frombuffer(data, _TYPES[code], math.prod(shape), offset).reshape(shape).copy()
        require(array.dtype.kind != "f" or float(np.abs(array).max(initial=0)) <= _LARGEST)
        offset += array.nbytes
        yield name.decode("ascii"), array
