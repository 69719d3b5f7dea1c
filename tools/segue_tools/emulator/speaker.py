"""Sound from the computer's audio device: PyAV decodes, and miniaudio plays."""

import contextlib
import itertools
import math
import os
from collections.abc import Generator, Iterator, Sequence

import av
import miniaudio
import numpy as np

from segue.analysis.decode import open_song
from segue.analysis.ffmpeg import try_opening
from segue.analysis.source import Source
from segue.errors import UnusableAudioError

RATE = 44100
_FRAME_BYTES = 4  # 16-bit stereo
_PERIOD_MS = 100
# With none named, miniaudio falls back on a device that discards its input, and we would believe it heard.
_BACKENDS = ("WASAPI", "DSOUND", "WINMM", "COREAUDIO", "SNDIO", "AUDIO4", "OSS", "PULSEAUDIO", "ALSA")

Feed = Generator[bytes, int, None]  # is sent a number of frames, and gives that many


class Speaker:
    def __init__(self, device: miniaudio.PlaybackDevice) -> None:
        self._device = device
        self._feed: Feed | None = None

    def play(self, path: str, start: float = 0, end: float = 0) -> None:
        """Stop what is playing, and start a file, or a part of it. If that fails there is silence, and an error."""
        self.stop()
        feed = read_frames(path, start, end)
        try:
            next(feed)
        except OSError as error:
            raise UnusableAudioError("its file can't be read") from error
        self._feed = feed
        self.resume()

    def pause(self) -> None:
        with contextlib.suppress(miniaudio.MiniaudioError):  # unplugged, so it is silent already
            self._device.stop()

    def resume(self) -> None:
        try:
            if self._feed:
                self._device.start(self._feed)
        except miniaudio.MiniaudioError as error:
            raise UnusableAudioError("the audio device has gone") from error

    def stop(self) -> None:
        self.pause()
        if self._feed:
            self._feed.close()
        self._feed = None

    def close(self) -> None:
        self.stop()
        self._device.close()


def open_speaker(backends: Sequence[str] = _BACKENDS) -> Speaker | None:
    """Open the audio device, or return None where there is none."""
    try:
        with _without_stderr():
            chosen = [miniaudio.Backend[name] for name in backends]
            device = miniaudio.PlaybackDevice(
                sample_rate=RATE, buffersize_msec=_PERIOD_MS, backends=chosen, app_name="Segue"
            )
    except miniaudio.MiniaudioError:
        return None
    return Speaker(device)


def read_frames(path: str, start: float = 0, end: float = 0) -> Feed:
    """Yield a file's sound for the speaker, from `start` to `end` in seconds. An `end` of 0 is the file's.

    The first `next` opens the file. After its end, or where it is damaged, the frames are silent.
    """
    with contextlib.ExitStack() as opened:
        if not (start or end) and (container := try_opening(path)) and opened.enter_context(container).streams.audio:
            frames = _decoded(container)
        else:  # a track of a CUE sheet, or an Ogg file that only the scanner reads
            frames = _by_the_second(opened.enter_context(open_song(path, start, end)))
        pieces, waiting = _as_stereo(frames), bytearray()
        size = (yield b"") * _FRAME_BYTES
        while True:
            while len(waiting) < size:
                waiting += next(pieces, None) or bytes(size)
            given = bytes(waiting[:size])
            del waiting[:size]
            size = (yield given) * _FRAME_BYTES


def _decoded(container: av.container.InputContainer) -> Iterator[av.AudioFrame]:
    with contextlib.suppress(av.FFmpegError):
        for packet in container.demux(container.streams.audio[0]):
            with contextlib.suppress(av.FFmpegError):  # a damaged packet
                yield from packet.decode()


def _by_the_second(source: Source) -> Iterator[av.AudioFrame]:
    for second in range(math.ceil(source.duration)):
        if channels := (stretch := source.read(second, 1)).channels:
            samples = (np.stack([channels[0], channels[-1]]) / stretch.full_scale).astype(np.float32)
            frame = av.AudioFrame.from_ndarray(samples, "fltp", "stereo")
            frame.sample_rate = stretch.rate
            yield frame


def _as_stereo(frames: Iterator[av.AudioFrame]) -> Iterator[bytes]:
    """Convert frames to the speaker's format. Files joined end to end can change their format part way."""
    for _, alike in itertools.groupby(frames, lambda frame: (frame.format.name, frame.layout.name, frame.sample_rate)):
        resampler = av.AudioResampler("s16", "stereo", RATE)
        with contextlib.suppress(av.FFmpegError):
            yield from (part.to_ndarray().tobytes() for frame in alike for part in resampler.resample(frame))


@contextlib.contextmanager
def _without_stderr() -> Iterator[None]:
    """Silence standard error, where ALSA prints a line for each device that it fails to find."""
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
