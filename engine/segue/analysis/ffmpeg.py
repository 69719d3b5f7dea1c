"""Decoding with FFmpeg, through PyAV: every lossy format, and whatever libsndfile cannot read."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from segue.analysis.source import NOTHING, Stretch, check_limits, take_fingerprint
from segue.errors import UnusableAudioError

_PICTURES = {"bmp", "gif", "mjpeg", "png", "tiff", "webp"}
_SAMPLE_TYPES = {"u8": "u1", "s16": "i2", "s32": "i4", "s64": "i8", "flt": "f4", "dbl": "f8"}
_FAST_SEEK = 0x80000  # AVFMT_FLAG_FAST_SEEK; without it, a seek in an MP3 reads all that lies before
_WARM_UP = 0.1  # seconds decoded and dropped after a seek: frames lean on those before them
_GARBLED = 0.1  # where a larger share of packets fails, those that pass are noise too


def try_opening(path: str | os.PathLike[str], part: range | None = None) -> InputContainer | None:
    """Open a file, or a `part` of its bytes, with FFmpeg. Returns None if FFmpeg makes nothing of it."""
    name = f"file:{os.path.abspath(path)}"  # the prefix keeps a name with a colon from passing as a URL
    try:
        return av.open(
            f"subfile,,start,{part.start},end,{part.stop},,:{name}" if part else name,
            format="ogg" if part else None,
            metadata_errors="surrogateescape",
            container_options={"max_probe_packets": "8"},  # WAV would probe its first 2,500
        )
    except av.FFmpegError as error:
        _blame_the_drive(path, error)
        return None


class FFmpegSource:
    """The first audio stream of a file."""

    def __init__(
        self, path: str | os.PathLike[str], container: InputContainer, part: range | None = None, *, exact: bool = False
    ) -> None:
        self._path, self._part, self._exact = path, part, exact
        self._take(container)
        self._tick = float(self._stream.time_base or 1)
        self._first_tick = self._stream.start_time or 0
        self.damaged = False
        self.duration = self._measure()
        check_limits(self._stream.channels, self._stream.rate, self.duration)
        # Of compressed packets, so it needs no decoding and outlives a change of decoder.
        self.fingerprint = take_fingerprint(self.duration, lambda start, end: map(bytes, self._packets(start, end)))

    def read(self, start: float, seconds: float) -> Stretch:
        decode, fifo = self._stream.codec_context.decode, av.AudioFifo()
        began: float | None = None
        packets = failures = 0
        for packet in self._packets(max(start - _WARM_UP, 0), start + seconds):
            packets += 1
            try:
                for frame in decode(packet):
                    if began is None:
                        began = start if frame.pts is None else self._seconds(frame.pts)
                    frame.pts = None
                    fifo.write(frame)
            except av.FFmpegError:
                failures += began is not None  # the first after a seek may rightly fail
                self.damaged = True
            except ValueError:
                break  # files joined end to end: the rate or the channels change here
        if failures and (
            fresh := try_opening(self._path, self._part)
        ):  # noise can leave a decoder set up for some other stream
            fresh.flags = self._container.flags
            self.close()
            self._take(fresh)
        if began is None or not fifo.samples or failures > _GARBLED * packets:
            return NOTHING
        first = round(max(start - began, 0) * fifo.sample_rate)
        stretch = _stretch(fifo.read(), slice(first, first + round(seconds * fifo.sample_rate)))
        if failures and stretch.full_scale == 1:  # a garbled packet that does decode can be a million times too loud
            return replace(stretch, channels=[samples.clip(-1, 1) for samples in stretch.channels])
        return stretch

    def close(self) -> None:
        self._container.close()

    def _take(self, container: InputContainer) -> None:
        self._container, self._stream = container, _music_in(container)
        self._stream.codec_context.thread_count = 1
        self._stream.codec_context.options = {"apply_phase_inv": "0"}  # or some of Opus's bands cancel in mono

    def _packets(self, start: float, end: float = np.inf) -> Iterator["av.Packet[Any]"]:
        first, last = (self._first_tick + seconds / self._tick for seconds in (start, end))
        reached = first
        try:
            self._seek(int(first))
            for packet in self._container.demux(self._stream):
                begins = reached if packet.pts is None else packet.pts
                if begins >= last or not packet.size:
                    return
                reached = begins + _ticks(packet)
                if reached >= first or not start:
                    yield packet
        except av.FFmpegError as error:
            _blame_the_drive(self._path, error)
            self.damaged = True

    def _seek(self, tick: int) -> None:
        try:
            self._container.seek(tick, stream=self._stream)
        except av.FFmpegError:
            self._container.seek(self._first_tick, stream=self._stream)  # no index, or a cut-off file: read up to it

    def _seconds(self, tick: int) -> float:
        return (tick - self._first_tick) * self._tick

    def _measure(self) -> float:
        """Find where the last packet ends. Headers overstate a cut-off file, and many streams only have a guess."""
        declared = (self._stream.duration or 0) * self._tick or (self._container.duration or 0) / 1e6
        if self._container.format.name == "mp3" and self._has_true_xing_header():
            self._container.flags |= 0 if self._exact else _FAST_SEEK
            return declared
        for start in (max(declared - 1, 0), 0):
            ends = (packet.pts + _ticks(packet) for packet in self._packets(start) if packet.pts is not None)
            if (end := max(ends, default=None)) is not None:
                self.damaged |= self._seconds(end) < declared / 2 - 1
                return max(self._seconds(end), 0)
        raise UnusableAudioError("damaged: it holds no sound" if self.damaged or declared else "empty")

    def _has_true_xing_header(self) -> bool:
        """Tell whether an MP3 starts with a count of its frames and bytes, and is as long as that says."""
        first = next(self._packets(0), None)
        if first is None or not first.pos:
            return False
        with open(self._path, "rb") as file:
            file.seek(max(first.pos - 1500, 0))  # no frame is longer
            header = re.search(rb"(?:Xing|Info)\0\0\0[\x07\x0f]....(....)", file.read(min(first.pos, 1500)), re.DOTALL)
            size = file.seek(0, os.SEEK_END) - first.pos
        return header is not None and 0.99 * int.from_bytes(header[1]) - 1500 < size < 1.05 * int.from_bytes(header[1])


def _ticks(packet: "av.Packet[Any]") -> int:
    """Return a packet's length. Where Ogg trims more than its last packet, FFmpeg gives -1 as 2³² - 1."""
    ticks = packet.duration or 0
    return ticks - (1 << 32) if 1 << 31 <= ticks < 1 << 32 else ticks


def _music_in(container: InputContainer) -> av.AudioStream:
    if not container.streams.audio:
        raise UnusableAudioError("not audio")
    for video in container.streams.video:
        is_cover = video.disposition & av.stream.Disposition.attached_pic
        if not is_cover and not (video.codec_context and video.codec_context.name in _PICTURES):
            raise UnusableAudioError("video")
    stream = container.streams.audio[0]
    if stream.codec_context is None:
        raise UnusableAudioError("no decoder")
    if not stream.channels or not stream.rate:
        raise UnusableAudioError("not audio")
    return stream


def _stretch(frame: Any, span: slice) -> Stretch:
    kind, layout = np.dtype(_SAMPLE_TYPES[frame.format.packed.name]), frame.layout.channels
    if frame.format.is_planar:
        channels = [np.frombuffer(plane, kind, frame.samples) for plane in frame.planes[: len(layout)]]
    else:
        channels = list(np.frombuffer(frame.planes[0], kind, frame.samples * len(layout)).reshape(-1, len(layout)).T)
    # As in any downmix, the subwoofer's channel is left out.
    heard = [samples[span] for samples, channel in zip(channels, layout, strict=True) if channel.name != "LFE"]
    return Stretch(heard, frame.sample_rate, 1 if kind.kind == "f" else 2.0 ** (8 * kind.itemsize - 1))


def _blame_the_drive(path: str | os.PathLike[str], error: Exception) -> None:
    """Raise OSError if the drive, not the data, is at fault. FFmpeg reports some bad data as an I/O error."""
    if isinstance(error, OSError):
        with open(path, "rb") as file:
            while file.read(1 << 20):
                pass
