"""From an audio file to the excerpts that are analysed: which decoder, where they lie, and how they become mono.

A file's first bytes choose the decoder, not its name. Each decoder is imported when a file first needs it.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import soxr
from numpy.typing import NDArray

from segue.analysis.ogg import Chain, find_links
from segue.analysis.source import Source, Span
from segue.errors import UnusableAudioError

if TYPE_CHECKING:
    from av.container import InputContainer


RATE = 22050
CLIPS = 3
CLIP_SECONDS = 7.0
MIN_SECONDS = 5.0  # of sound, silence left out

_WHOLE_SECONDS = CLIPS * CLIP_SECONDS + 2  # a file no longer than this is read without seeking
_SILENT = 1e-4  # RMS; -80 dBFS is above 16-bit dither and below the quietest master
_FAINT = 3e-3  # RMS; below -50 dBFS may be a quiet master, or only the hiss before a hidden track
_HUSHED = 10 ** (-45 / 20)  # RMS, as a share of the song's loudest stretch: hiss between tracks
_BLOCK = RATE // 4  # silence is cut out in runs of these
_PAUSE_BLOCKS = 8  # a shorter silence is a rest in the music, and stays
_PROBES = 240  # at most; looks for sound in a file that is silent where the excerpts fell
_PROBE_SECONDS = 0.25
_OPPOSED = -0.3  # correlation between channels; wide stereo stays above it
_SPARSE = 211  # one sample in so many is enough to measure that
_ABSURD = 1e5  # no float sample is larger, even in files that were scaled as 16-bit ones are

Samples = NDArray[np.float32]


_LOSSLESS = re.compile(rb"fLaC|RIFF....WAVE|FORM....AIF", re.DOTALL)
_OTHER_AUDIO = re.compile(rb"OggS|wvpk|....ftyp", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Audio:
    clips: tuple[Samples, ...]  # mono at RATE, in order of time; finite, free of DC, at the file's own level
    duration: float  # seconds, of the whole song


def decode(path: str | os.PathLike[str], start: float = 0, end: float = 0) -> Audio:
    """Decode three excerpts spread over the sounding part of a file, or all of a short one in thirds.

    `start` and `end` are as for `open_song`. Raises UnusableAudioError with the reason if there is too little.
    """
    with open_song(path, start, end) as source:
        return excerpts(source)


def excerpts(source: Source) -> Audio:
    if source.duration <= _WHOLE_SECONDS:
        clips = _thirds(_without_pauses([_read(source, 0, _WHOLE_SECONDS)]))
    else:
        clips = _spread(source)
    if sum(map(len, clips)) < MIN_SECONDS * RATE:
        raise UnusableAudioError(_why_too_little(source))
    return Audio(tuple(clips), source.duration)


def _why_too_little(source: Source) -> str:
    if source.damaged:
        return f"damaged: under {MIN_SECONDS:.0f} s can be decoded"
    if source.duration < MIN_SECONDS + 0.5:
        return f"too short: {source.duration:.1f} s"
    return f"silent: under {MIN_SECONDS:.0f} s of sound"


def clip_starts(duration: float) -> list[float]:
    """Place the clips in a song, with equal gaps before, between and after them."""
    gap = max(duration - CLIPS * CLIP_SECONDS, 0) / (CLIPS + 1)
    return [gap + clip * (gap + CLIP_SECONDS) for clip in range(CLIPS)]


def _spread(source: Source) -> list[Samples]:
    first = [_read(source, start, CLIP_SECONDS) for start in clip_starts(source.duration)]
    clips = _without_pauses(first)
    if min(map(len, clips)) >= 0.6 * CLIP_SECONDS * RATE and any(_level(clip) > _FAINT for clip in clips):
        return clips
    clips = _without_pauses(first + [_read(source, start, CLIP_SECONDS) for start in _sounding_starts(source)])
    return _thirds(max(clips[:CLIPS], clips[CLIPS:], key=lambda parts: sum(map(len, parts))))


def _sounding_starts(source: Source) -> list[float]:
    """Find where excerpts should begin in a file with long silences or stretches that do not decode."""
    step = max(2.0, source.duration / _PROBES)
    times = np.arange(0, source.duration, step)
    levels = np.array([_level(_read(source, time, _PROBE_SECONDS)) for time in times])
    sounding = times[levels > _floor(levels)]
    if not len(sounding):
        return []
    starts: list[float] = []
    for into_sound in clip_starts(len(sounding) * step):
        start = float(sounding[min(int(into_sound / step), len(sounding) - 1)])
        starts.append(max(start, starts[-1] + CLIP_SECONDS) if starts else start)
    return starts


def _read(source: Source, start: float, seconds: float) -> Samples:
    stretch = source.read(start, seconds)
    if not stretch.channels or not len(stretch.channels[0]):
        return np.zeros(0, np.float32)
    with np.errstate(all="ignore"):
        mono = _mono(stretch.channels)
        if stretch.full_scale == 1 and not mono @ mono < _ABSURD**2:  # true of NaN too
            mono = _mono([np.where(np.abs(samples) < _ABSURD, samples, 0) for samples in stretch.channels])
    mono -= mono.mean()
    if stretch.rate != RATE:
        mono = soxr.resample(mono, stretch.rate, RATE)
    mono *= np.float32(1 / (stretch.full_scale * len(stretch.channels)))
    return mono


def _mono(channels: Sequence[NDArray[Any]]) -> Samples:
    """Return the sum of the channels, with any that was wired out of phase turned over, or it would cancel the rest."""
    mono = channels[0].astype(np.float32)
    for samples in channels[1:]:
        ours, theirs = (few - few.sum() / len(few) for few in (mono[::_SPARSE] * 1.0, samples[::_SPARSE] * 1.0))
        opposed = ours @ theirs < _OPPOSED * np.sqrt(ours @ ours) * np.sqrt(theirs @ theirs)
        (np.subtract if opposed else np.add)(mono, samples, out=mono, dtype=np.float32, casting="unsafe")
    return mono


def _level(samples: Samples) -> float:
    return float(samples.std()) if len(samples) else 0.0


def _floor(levels: NDArray[np.floating]) -> float:
    return max(_SILENT, _HUSHED * float(levels.max(initial=0)))


def _without_pauses(clips: list[Samples]) -> list[Samples]:
    blocks = [clip[: len(clip) // _BLOCK * _BLOCK].reshape(-1, _BLOCK) for clip in clips]
    levels = [np.sqrt(np.maximum(np.einsum("ij,ij->i", b, b) / _BLOCK - b.mean(axis=1) ** 2, 0)) for b in blocks]
    floor = _floor(np.concatenate(levels))
    kept = []
    for clip, block, level in zip(clips, blocks, levels, strict=True):
        sounding = np.flatnonzero(level > floor)
        keep = np.zeros(len(block), bool)
        keep[sounding] = True
        for before, after in pairwise(sounding):
            if 1 < after - before <= _PAUSE_BLOCKS:
                keep[before:after] = True
        kept.append(clip if len(block) and keep.all() else block[keep].ravel())
    return kept


def _thirds(parts: list[Samples]) -> list[Samples]:
    return np.array_split(np.concatenate(parts)[: int(CLIPS * CLIP_SECONDS * RATE)], CLIPS)


@contextmanager
def open_song(path: str | os.PathLike[str], start: float = 0, end: float = 0) -> Iterator[Source]:
    """Open a file, or the track of a CUE sheet that lies in it from `start` to `end`. An `end` of 0 is the file's."""
    with open_source(path, exact=bool(start or end)) as source:
        yield Span(source, start, end) if start or end else source


@contextmanager
def open_source(path: str | os.PathLike[str], *, exact: bool = False) -> Iterator[Source]:
    """Open a file with the decoder that suits it. Unless `exact`, a seek in a long MP3 may land seconds off.

    Raises UnusableAudioError for what it holds, and OSError if it cannot be read.
    """
    with open(path, "rb") as file:
        if not (signature := file.read(12)):
            raise UnusableAudioError("empty")
    if signature.startswith(b"OggS") and (links := find_links(path)):
        yield Chain(links, lambda link: _open_link(path, link))
        return
    with ExitStack() as opened:
        is_lossless = _LOSSLESS.match(signature)
        source = (is_lossless and _by_sndfile(path, opened)) or _by_ffmpeg(path, opened, exact=exact)
        if source is None and signature.startswith(b"OggS"):
            source = _by_sndfile(path, opened)  # FFmpeg refuses some headers that libvorbis, and so players, accept
        if source is None:
            was_audio = is_lossless or _OTHER_AUDIO.match(signature)
            raise UnusableAudioError("damaged: cannot be opened" if was_audio else "not audio")
        yield source


@contextmanager
def _open_link(path: str | os.PathLike[str], link: range) -> Iterator[Source]:
    with ExitStack() as opened:
        if (source := _by_ffmpeg(path, opened, link)) is None:
            raise UnusableAudioError("damaged: cannot be opened")
        yield source


def open_container(path: str | os.PathLike[str]) -> "InputContainer":
    """Open a file with PyAV, for callers that want its tags or all of its frames."""
    from segue.analysis.ffmpeg import try_opening

    if (container := try_opening(path)) is None:
        raise UnusableAudioError("not audio")
    return container


def _by_sndfile(path: str | os.PathLike[str], opened: ExitStack) -> Source | None:
    from segue.analysis.sndfile import open_sndfile

    return open_sndfile(os.fspath(path), opened, rescue=lambda: _by_ffmpeg(path, opened))


def _by_ffmpeg(
    path: str | os.PathLike[str], opened: ExitStack, part: range | None = None, *, exact: bool = False
) -> Source | None:
    from segue.analysis.ffmpeg import FFmpegSource, try_opening

    container = try_opening(path, part)
    return (
        None
        if container is None
        else opened.enter_context(closing(FFmpegSource(path, opened.enter_context(container), part, exact=exact)))
    )
