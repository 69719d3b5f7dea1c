"""musicnn as its authors run it: every filter, on seven patches of 3 s, at the file's own level."""

from pathlib import Path

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from segue.analysis.decode import RATE, decode
from segue.analysis.musicnn import BANDS, SAMPLE_RATE, log_mel
from segue.analysis.spectrum import Floats
from segue_tools.musicnn import Checkpoint, convolution, normalisation

PATCH_FRAMES = 187


def patches_of(samples: Floats) -> Floats:
    """Cut samples at the network's rate into its input, by patch, frame and band."""
    levels = log_mel(samples)
    return levels[: len(levels) // PATCH_FRAMES * PATCH_FRAMES].reshape(-1, PATCH_FRAMES, BANDS)


def patches_in(path: Path) -> Floats:
    """Decode the same 21 s that Segue hears."""
    return patches_of(soxr.resample(np.concatenate(decode(path).clips), RATE, SAMPLE_RATE))


def plain_pass(checkpoint: Checkpoint, patch: Floats) -> tuple[Floats, Floats]:
    """Compute a patch's 200 values and its tags' log odds, with one matrix product for each layer and no short cut."""

    def normalised(values: Floats, number: int) -> Floats:
        scale, shift = normalisation(checkpoint, number)
        return values * scale + shift

    def convolved(image: Floats, number: int) -> Floats:
        layer = convolution(checkpoint, number)
        filters, frames, width = layer.kernel.shape
        windows = sliding_window_view(np.pad(image, (((frames - 1) // 2, frames // 2), (0, 0))), (frames, width))
        sums = windows.reshape(-1, frames * width) @ layer.kernel.reshape(filters, -1).T
        outputs = np.maximum(sums + layer.bias, 0) * layer.scale + layer.shift
        return np.asarray(outputs.reshape(len(image), -1, filters).max(axis=1))

    maps = [np.hstack([convolved(normalised(patch, 0), number) for number in range(5)])]
    maps.append(convolved(maps[-1], 5))
    for number in (6, 7):
        maps.append(convolved(maps[-1], number) + maps[-1])
    every = np.hstack(maps)
    pooled = normalised(np.stack([every.max(axis=0), every.mean(axis=0)], axis=1).ravel(), 9)
    summary = normalised(np.maximum(pooled @ checkpoint["dense/kernel"] + checkpoint["dense/bias"], 0), 10)
    return summary, summary @ checkpoint["dense_1/kernel"] + checkpoint["dense_1/bias"]
