"""Chained Ogg files: several streams end to end, as stream recorders and `cat` make them.

Decoders measure, and seek in, only one link of a chain. So each link is opened as a file of its own.
"""

import hashlib
import mmap
import os
import re
import struct
from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from itertools import accumulate, pairwise
from typing import BinaryIO

import numpy as np

from segue.analysis.source import NOTHING, Source, Stretch, check_limits
from segue.errors import UnusableAudioError

MAX_LINKS = 2000

_PAGE = re.compile(rb"OggS\0[\0-\7]")
_HEADER = struct.Struct("<5xB8xII4xB")  # flags, the stream's serial number, the page's number, segments
_BEGINS = 2  # the flag of a stream's first page
_LONGEST_PAGE = 65_307
_PROBES = 4


def find_links(path: str | os.PathLike[str]) -> list[range]:
    """List the bytes of each link of a chained Ogg file, or nothing for an ordinary one."""
    with open(path, "rb") as file:
        size = file.seek(0, os.SEEK_END)
        if _is_one_stream(file, size):
            return []
        file.seek(0)
        starts: list[int] = []
        at, in_first_pages = 0, False
        while len(header := file.read(_HEADER.size)) == _HEADER.size and len(starts) <= MAX_LINKS:
            if not _PAGE.match(header):  # a recording that broke off part way through a page
                at = _next_stream(file, max(at - _LONGEST_PAGE, starts[-1] + 1 if starts else 1), size)
                file.seek(at)
                in_first_pages = False
                continue
            flags, _, _, segments = _HEADER.unpack(header)
            if flags & _BEGINS and not in_first_pages:  # streams that play together begin together
                starts.append(at)
            in_first_pages = bool(flags & _BEGINS)
            at = file.seek(sum(file.read(segments)), os.SEEK_CUR)
    if len(starts) > MAX_LINKS:
        raise UnusableAudioError(f"too long: a chain of over {MAX_LINKS:,} streams")
    return [range(start, end) for start, end in pairwise([*starts, size])] if len(starts) > 1 else []


def _is_one_stream(file: BinaryIO, size: int) -> bool:
    """Tell from a few pages, which spares reading the file, whether all are one stream's and in order."""
    pages = []
    for place in range(_PROBES + 1):
        file.seek(max(size - _LONGEST_PAGE, 0) * place // _PROBES)
        data = file.read(_LONGEST_PAGE)
        found = [page.start() for page in _PAGE.finditer(data, 0, len(data) - _HEADER.size + 6)]
        if len(here := [_HEADER.unpack_from(data, at)[1:3] for at in found]) and here != sorted(set(here)):
            return False
        pages += here[:1] if place < _PROBES else here
    return pages == sorted(pages) and len({serial for serial, _ in pages}) < 2


def _next_stream(file: BinaryIO, start: int, size: int) -> int:
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        found = data.find(b"OggS\0\2", start)
    return size if found < 0 else found


class Chain:
    """The links of a chain as one source. Only one is open at a time, and those that can't be opened are left out."""

    def __init__(self, links: Sequence[range], open_link: Callable[[range], AbstractContextManager[Source]]) -> None:
        self._open_link = open_link
        self._links, lengths, digest = [], [], hashlib.sha256()
        self.damaged = False
        for link in links:
            with suppress(UnusableAudioError), open_link(link) as source:
                self._links.append(link)
                lengths.append(source.duration)
                digest.update(source.fingerprint.to_bytes(8))
        if not self._links:
            raise UnusableAudioError("damaged: cannot be opened")
        *self._starts, self.duration = accumulate(lengths, initial=0.0)
        check_limits(0, 0, self.duration)
        self.fingerprint = int.from_bytes(digest.digest()[:8]) or 1

    def read(self, start: float, seconds: float) -> Stretch:
        pieces = []
        for number in range(bisect_right(self._starts, start) - 1, bisect_right(self._starts, start + seconds)):
            began = max(start - self._starts[number], 0)
            with self._open_link(self._links[number]) as source:
                piece = source.read(began, start + seconds - self._starts[number] - began)
                self.damaged |= source.damaged
            if piece.channels:
                pieces.append(piece)
        if not pieces:
            return NOTHING
        # Where the format changes, the longer side stands for the stretch.
        main = max(pieces, key=lambda piece: len(piece.channels[0]) / piece.rate)
        alike = [piece.channels for piece in pieces if _format(piece) == _format(main)]
        return Stretch([np.concatenate(parts) for parts in zip(*alike, strict=True)], main.rate, main.full_scale)


def _format(stretch: Stretch) -> tuple[int, int, float]:
    return len(stretch.channels), stretch.rate, stretch.full_scale
