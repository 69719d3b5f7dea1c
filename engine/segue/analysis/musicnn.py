"""The forward pass of musicnn's MSD model (Pons and Serra, 2019), which hears a song's style, mood and voices.

Of the 561 filters in its first layer, training left all but 64 at zero. The others give constants, which are added to
later biases on installing. The wide filters slide along the spectrum as products of Fourier transforms. Both steps are
exact, and together they save nine tenths of the work. Arrays run by channel, then time, unless said.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from segue.analysis.arrays import Arrays, nest, pack, take, under, unpacked
from segue.analysis.decode import RATE
from segue.analysis.linear import Doubles, Linear
from segue.analysis.spectrum import Floats, spectrogram
from segue.words import WORDS

TAGS = (
    *("rock", "pop", "alternative", "indie", "electronic", "female vocalists", "dance", "00s", "alternative rock"),
    *("jazz", "beautiful", "metal", "chillout", "male vocalists", "classic rock", "soul", "indie rock", "mellow"),
    *("electronica", "80s", "folk", "90s", "chill", "instrumental", "punk", "oldies", "blues", "hard rock", "ambient"),
    *("acoustic", "experimental", "female vocalist", "guitar", "hip-hop", "70s", "party", "country", "easy listening"),
    *("sexy", "catchy", "funk", "electro", "heavy metal", "progressive rock", "60s", "rnb", "indie pop", "sad"),
    *("house", "happy"),
)
SAMPLE_RATE = 16_000
BANDS = 96
SUMMARY = 200  # values of the last hidden layer, from which the tags are read
POOLED = 512  # the highest and the mean of each channel before that layer
ACTIVATIONS = SUMMARY + POOLED

# Each layer's kernel. A convolution's is by filter, frame and then band or channel.
KERNELS = {
    "input": (1, 1),
    "timbre0": (23, 7, 38),
    "timbre1": (14, 7, 67),
    "time0": (3, 128, 1),
    "time1": (7, 64, 1),
    "time2": (17, 32, 1),
    "middle0": (64, 7, 64),
    "middle1": (64, 7, 64),
    "middle2": (64, 7, 64),
    "summary": (SUMMARY, POOLED),
    "tags": (len(TAGS), SUMMARY),
}

# A word holds if the product of these tags' odds, each to its power, is over the threshold. The mood tags were rare in
# training, so their odds are always low, and tell more against each other than alone.
WORD_RULES: Mapping[str, tuple[Mapping[str, float], float]] = {
    "happy": ({"happy": 2, "party": 0.5, "sad": -1, "metal": -0.25}, 0.003),
    "sad": ({"sad": 2, "happy": -1}, 0.04),
    "party": ({"party": 1}, 0.008),
    "mellow": ({"mellow": 1}, 0.03),
    "acoustic": ({"acoustic": 1}, 0.035),
    "instrumental": ({"instrumental": 1}, 0.085),
    "female vocals": ({"female vocalists": 1}, 0.15),
    "metal": ({"metal": 1}, 0.4),
    "punk": ({"punk": 1}, 0.5),
    "hip-hop": ({"hip-hop": 1}, 0.3),
    "blues": ({"blues": 1}, 1.2),
    "country": ({"country": 1}, 0.3),
    "soul": ({"soul": 1}, 0.4),
    "jazz": ({"jazz": 1}, 1.1),
    "oldies": ({"oldies": 1}, 0.35),
    "indie": ({"indie": 1}, 0.23),
    "electronic": ({"electronic": 1}, 0.35),
    "dance": ({"dance": 1}, 0.2),
    "rock": ({"rock": 1}, 0.42),
}

_MAGIC = b"SEGUENET"
_FORMAT = 1
_FRAME, _HOP = 512, 256
_PEAK_BLOCK, _PEAKS = RATE // 4, 4  # a song's peak is the mean of those of its loudest blocks, as codecs move any one
_LEVEL, _LEVEL_POWER = 2.0, 1.6  # a release's RMS is near this times (RMS / peak) to this power
_LEAST_PEAK = 2.5  # over the RMS, of the loudest masters; a held tone has less
_PATCHES = 2  # to a part of 7 s; the network was trained on patches of 3 s
_MARGIN = 64  # frames of zeros at each end of a patch, for the longest filter


@dataclass(frozen=True, eq=False)
class Layer:
    """A kernel, and what follows it for each output: x -> max(x + bias, 0) · scale + shift."""

    kernel: Floats
    bias: Floats
    scale: Floats
    shift: Floats

    def finish(self, sums: Floats) -> Floats:
        return np.asarray(np.maximum(sums + self.bias[:, None], 0) * self.scale[:, None] + self.shift[:, None])

    def finish_highest(self, sums: Floats) -> Floats:
        """Finish the highest sums of the `rising` kernel, which give the highest outputs."""
        return self.finish(np.where(self.scale[:, None] < 0, -sums, sums))

    @cached_property
    def rising(self) -> Floats:
        """The kernel, with each filter turned over whose output falls as its sum rises."""
        return np.where(self.scale[:, None, None] < 0, -self.kernel, self.kernel)

    @cached_property
    def transform(self) -> Floats:
        """Its Fourier transform over the bands: for each frequency, a complex matrix written as a real one."""
        waves = np.fft.rfft(self.rising, BANDS).conj().transpose(2, 0, 1)
        return np.block([[waves.real, -waves.imag], [waves.imag, waves.real]]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Network:
    layers: Mapping[str, Layer]  # as in KERNELS

    def hear(self, parts: Floats) -> Floats:
        """Compute the mean activations in each part of a song, from rows of samples at RATE and unit power."""
        samples = soxr.resample(parts.ravel(), RATE, SAMPLE_RATE) * np.float32(_released_level(parts.ravel()))
        levels, count = log_mel(samples), len(parts) * _PATCHES
        patches = levels[: len(levels) // count * count].reshape(len(parts), _PATCHES, -1, BANDS)
        return np.array([np.mean([self.activations(patch) for patch in part], axis=0) for part in patches])

    def activations(self, patch: Floats) -> Floats:
        """Run a patch of `log_mel` through the network. Return the summary, then the pooled channels."""
        layers = self.layers
        padded = _padded(patch.T * layers["input"].scale + layers["input"].shift, _MARGIN)
        channels = [np.vstack([*self._across_bands(padded), *self._along_time(padded.T.copy())])]
        for number in range(3):
            layer = layers[f"middle{number}"]
            taps = sliding_window_view(_padded(channels[-1], 3), len(patch), axis=1).swapaxes(0, 1)
            output = layer.finish(layer.kernel.reshape(len(layer.kernel), -1) @ taps.reshape(-1, len(patch)))
            channels.append(output + channels[-1] if number else output)
        every = np.vstack(channels)
        pooled = np.stack([every.max(axis=1), every.mean(axis=1)], axis=1).reshape(-1, 1)
        return np.vstack([layers["summary"].finish(layers["summary"].kernel @ pooled), pooled]).ravel()

    def tags(self, activations: Floats) -> Doubles:
        """Compute each song's log odds of each of TAGS. A song gets the same bits alone as in any batch."""
        return self._tagger(activations[:, :SUMMARY])

    def words(self, activations: Floats) -> NDArray[np.bool_]:
        """Tell which of WORDS hold for each song."""
        odds = dict(zip(TAGS, self.tags(activations).T, strict=True))
        rules = map(WORD_RULES.__getitem__, WORDS)
        return np.transpose(
            [sum(power * odds[tag] for tag, power in powers.items()) > np.log(least) for powers, least in rules]
        )

    @cached_property
    def _tagger(self) -> Linear:
        return Linear.of(self.layers["tags"].kernel.T, self.layers["tags"].bias)

    def _across_bands(self, padded: Floats) -> list[Floats]:
        """Apply the wide filters at every pitch, and keep the highest response in each frame."""
        forward, backward = _fourier()
        frames = padded.shape[1] - 2 * _MARGIN
        waves = forward @ padded[:, _MARGIN - 3 : 3 - _MARGIN]
        taps = sliding_window_view(waves, frames, axis=1).reshape(len(waves) // 2, -1, frames)
        outputs = []
        for layer in (self.layers["timbre0"], self.layers["timbre1"]):
            sums = backward[: BANDS + 1 - layer.kernel.shape[2]] @ (layer.transform @ taps).reshape(len(waves), -1)
            outputs.append(layer.finish_highest(sums.max(axis=0).reshape(-1, frames)))
        return outputs

    def _along_time(self, padded: Floats) -> list[Floats]:
        """Apply the long filters in every band of a patch that runs by frame, and keep the highest response."""
        outputs = []
        for layer in (self.layers[f"time{number}"] for number in range(3)):
            length = layer.kernel.shape[1]
            reached = padded[_MARGIN + 1 - length // 2 : len(padded) - _MARGIN + length // 2]
            sums = layer.rising[..., 0] @ sliding_window_view(reached, length, axis=0).mT
            outputs.append(layer.finish_highest(sums.max(axis=2).T))
        return outputs

    def to_arrays(self) -> Arrays:
        arrays: dict[str, NDArray[np.floating]] = {}
        for name, layer in self.layers.items():
            rest = {"bias": layer.bias, "scale": layer.scale, "shift": layer.shift}
            arrays |= nest(name, {"kernel": layer.kernel.astype(np.float16), **rest})
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        def layer(arrays: Arrays, shape: tuple[int, ...]) -> Layer:
            rest = (take(arrays, name, np.float32, shape[0]) for name in ("bias", "scale", "shift"))
            return Layer(take(arrays, "kernel", np.float16, *shape).astype(np.float32), *rest)

        return cls({name: layer(under(name, arrays), shape) for name, shape in KERNELS.items()})

    def to_bytes(self) -> bytes:
        return pack(_MAGIC, _FORMAT, self.to_arrays())

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with unpacked(data, _MAGIC, _FORMAT, "network") as arrays:
            return cls.from_arrays(arrays)


def log_mel(samples: Floats) -> Floats:
    """Compute the network's input, by frame and band, from samples at SAMPLE_RATE."""
    magnitudes = spectrogram(np.pad(samples, _FRAME // 2, mode="reflect")[None], _FRAME, _HOP)[0]
    return np.asarray(np.log10(np.square(magnitudes, out=magnitudes) @ _mel_filters() + 1))


def _released_level(samples: Floats) -> float:
    """Estimate the RMS at which a song was released, from its samples at unit power.

    The network was trained on songs at their own levels, and expects metal to be louder than a string quartet. A
    file's level is no guide, since people normalise theirs, but a loud master has had its peaks cut down.
    """
    blocks = np.abs(samples[: len(samples) // _PEAK_BLOCK * _PEAK_BLOCK]).reshape(-1, _PEAK_BLOCK)
    peak = float(np.sort(blocks.max(axis=1))[-_PEAKS:].mean())
    return float(_LEVEL * max(peak, _LEAST_PEAK) ** -_LEVEL_POWER)


def _padded(channels: Floats, frames: int) -> Floats:
    padded = np.zeros((len(channels), channels.shape[1] + 2 * frames), np.float32)
    padded[:, frames:-frames] = channels
    return padded


@cache
def _mel_filters() -> Floats:
    """Build Slaney's mel filters, by bin and band, with the gain that the network was trained on."""
    step = np.log(6.4) / 27  # the scale is linear up to 1 kHz, which is 15 mels, and rises by this in each after it
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / step, BANDS + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * step))
    bins = np.fft.rfftfreq(_FRAME, 1 / SAMPLE_RATE)
    peaks = np.array([np.interp(bins, edges[band : band + 3], [0, 1, 0]) for band in range(BANDS)]).T
    unscaled = _FRAME * 3 / 8  # undoes `spectrogram`'s scaling: the power of a Hann window
    return np.asarray(peaks * 2 / (edges[2:] - edges[:-2]) * unscaled * 10_000, np.float32)


@cache
def _fourier() -> tuple[Floats, Floats]:
    """Build the real Fourier transform over the bands, and its inverse, with each real part before its imaginary."""
    waves = np.fft.rfft(np.eye(BANDS), axis=0)
    forward = np.stack([waves.real, waves.imag], axis=1).reshape(-1, BANDS)
    return forward.astype(np.float32), np.linalg.pinv(forward).astype(np.float32)
