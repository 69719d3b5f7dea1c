"""A musicnn of random weights, in the layout of its authors' checkpoint, and the real one where CI has got it."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from segue.analysis.musicnn import KERNELS
from segue_tools import musicnn


@cache
def random_checkpoint() -> dict[str, np.ndarray]:
    """As in the real one, most of the first layer's filters are zero, and some scales are negative."""
    random, tensors = np.random.default_rng(0), {}
    for name, shape in sorted(musicnn._tensor_shapes().items()):
        values = np.zeros(shape) if "Adam" in name else random.standard_normal(shape)
        if name.endswith("kernel"):
            values /= np.prod(shape[:-1]) ** 0.5
        tensors[name] = np.asarray(1 + np.abs(values) if name.endswith("variance") else values, np.float32)
    for number, layer in enumerate(list(musicnn.CONVOLUTIONS)[:5]):
        kernel = tensors[f"{musicnn.numbered('conv2d', number)}/kernel"]
        dead = random.permutation(kernel.shape[-1])[KERNELS[layer][0] :]
        kernel[..., dead] = 0
        first = sum(shape[-1] for shape in list(musicnn.CONVOLUTIONS.values())[:number])
        tensors["conv2d_5/kernel"][:, first + dead] = 0
    return tensors


@cache
def random_network():
    """As it is read back from its file."""
    network = musicnn.pruned(random_checkpoint())
    return type(network).from_bytes(network.to_bytes())


def install_random() -> None:
    musicnn.network_file().write_bytes(random_network().to_bytes())


def real_wheel() -> Path:
    if not (path := os.environ.get("SEGUE_TEST_MUSICNN")):
        pytest.skip(f"set SEGUE_TEST_MUSICNN to the path of {musicnn.WHEEL}")
    return Path(path)
