"""What every decoder gives: stretches of one file's sound, found by seeking."""

import hashlib
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Protocol

from numpy.typing import NDArray

from segue.errors import UnusableAudioError

MAX_CHANNELS = 16
MAX_RATE = 1_536_000  # DSD256 decodes at 1,411,200 Hz
MAX_HOURS = 48

_GLIMPSE = 0.3  # seconds
_TELLING_BYTES = 1000  # glimpses that compress to less are silence, which is the same in every song


@dataclass(frozen=True, slots=True)
class Stretch:
    channels: list[NDArray[Any]]  # in the decoder's own type; none if nothing decoded
    rate: int
    full_scale: float


NOTHING = Stretch([], 0, 1)


class Source(Protocol):
    duration: float  # seconds
    fingerprint: int  # 64 bits, never 0, that renaming and retagging leave alone
    damaged: bool  # some part that was asked for could not be read or decoded

    def read(self, start: float, seconds: float) -> Stretch:
        """Decode a stretch. It is shorter than asked for at the end of the file, and where that is damaged."""


class Span:
    """A part of a source as a source of its own, such as a track of a CUE sheet. An `end` of 0 is the source's."""

    def __init__(self, whole: Source, start: float, end: float) -> None:
        self._whole, self._start = whole, start
        self.duration = max(min(end or whole.duration, whole.duration) - start, 0)
        self.damaged = False
        digest = hashlib.sha256(f"{whole.fingerprint} {start:.3f} {end:.3f}".encode())
        self.fingerprint = int.from_bytes(digest.digest()[:8]) or 1

    def read(self, start: float, seconds: float) -> Stretch:
        if start >= self.duration:
            return NOTHING
        stretch = self._whole.read(self._start + start, min(seconds, self.duration - start))
        self.damaged = self._whole.damaged
        return stretch


def check_limits(channels: int, rate: int, duration: float) -> None:
    if channels > MAX_CHANNELS:
        raise UnusableAudioError(f"too many channels: {channels}, and the limit is {MAX_CHANNELS}")
    if rate > MAX_RATE:
        raise UnusableAudioError(f"sample rate too high: {rate:,} Hz, and the limit is {MAX_RATE:,}")
    if duration > MAX_HOURS * 3600:
        raise UnusableAudioError(f"too long: over {MAX_HOURS} hours")


def take_fingerprint(duration: float, between: Callable[[float, float], Iterable[bytes]]) -> int:
    """Hash two glimpses of a file's audio.

    `between` gives the file's audio from one time to another, in any form that tags do not touch.
    """
    glimpses = b"".join(piece for at in (0.3 * duration, 0.6 * duration) for piece in between(at, at + _GLIMPSE))
    digest = hashlib.sha256(f"{duration:.0f}".encode() + glimpses)
    if len(zlib.compress(glimpses[:: 1 + len(glimpses) // 8000], 1)) < _TELLING_BYTES:
        for piece in between(0, duration + 1):
            digest.update(piece)
    return int.from_bytes(digest.digest()[:8]) or 1
