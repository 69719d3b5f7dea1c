"""Decoding with libsndfile, which is the faster for FLAC, WAV and AIFF."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress

import numpy as np
import soundfile

from segue.analysis.source import NOTHING, Source, Stretch, check_limits, take_fingerprint

# FFmpeg seeks in ADPCM by the header's byte rate, which some encoders get wrong.
_SHORT_SUBTYPES = {"PCM_U8", "PCM_S8", "PCM_16", "MS_ADPCM", "IMA_ADPCM"}
_SUBTYPES = {*_SHORT_SUBTYPES, "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "VORBIS"}
_BLOCK_SECONDS = 10


def open_sndfile(path: str, opened: ExitStack, rescue: Callable[[], Source | None]) -> Source | None:
    """Open a file with libsndfile.

    Returns None for what is better left to FFmpeg: other codecs, surround layouts, and files whose end is missing.
    """
    with suppress(soundfile.SoundFileError):
        file = opened.enter_context(soundfile.SoundFile(path if sys.platform == "win32" else os.fsencode(path)))
        if file.subtype in _SUBTYPES and file.channels <= 2 and 0 < file.frames < 1 << 62:
            file.seek(max(file.frames - file.samplerate // 10, 0))  # Ogg may overstate its last packet
            if len(file.read(1)):
                return _SndfileSource(file, rescue)
    return None


def _quick_flac(file: soundfile.SoundFile, start: float, seconds: float) -> Stretch | None:
    """Read a 16-bit FLAC with miniaudio, which gives the same samples in two thirds of the time.

    Returns None for any other file, and unless the whole stretch is there.
    """
    if (file.format, file.subtype) != ("FLAC", "PCM_16"):
        return None
    import miniaudio

    first, count = round(start * file.samplerate), round(seconds * file.samplerate)
    if first + count <= file.frames:
        blocks = miniaudio.flac_stream_file(os.path.abspath(os.fsdecode(file.name)), count, first)
        with suppress(miniaudio.DecodeError, UnicodeError), closing(blocks):
            if len(samples := np.frombuffer(next(blocks, b""), np.int16)) == count * file.channels:
                return Stretch(list(samples.reshape(count, -1).T), file.samplerate, 32768)
    return None


class _SndfileSource:
    """libsndfile does not recover from damage, so from the first error on, `rescue` does the reading."""

    def __init__(self, file: soundfile.SoundFile, rescue: Callable[[], Source | None]) -> None:
        self._file, self._rescue = file, rescue
        self._rescuer: Source | None = None
        self._type, self._full_scale = ("int16", 32768) if file.subtype in _SHORT_SUBTYPES else ("float32", 1)
        self.duration: float = file.frames / file.samplerate
        self.damaged = False
        check_limits(file.channels, file.samplerate, self.duration)
        self.fingerprint = take_fingerprint(self.duration, self._samples)

    def read(self, start: float, seconds: float) -> Stretch:
        return (not self.damaged and _quick_flac(self._file, start, seconds)) or self._read(start, seconds)

    def _read(self, start: float, seconds: float) -> Stretch:
        if not self.damaged:
            file = self._file
            with suppress(soundfile.SoundFileError):
                file.seek(min(round(start * file.samplerate), file.frames))
                frames = file.read(round(seconds * file.samplerate), self._type, always_2d=True)
                return Stretch(list(frames.T), file.samplerate, self._full_scale)
            self.damaged, self._rescuer = True, self._rescue()
        return self._rescuer.read(start, seconds) if self._rescuer else NOTHING

    def _samples(self, start: float, end: float) -> Iterator[bytes]:
        for at in np.arange(start, end, _BLOCK_SECONDS).tolist():
            yield from (samples.tobytes() for samples in self._read(at, min(_BLOCK_SECONDS, end - at)).channels)
