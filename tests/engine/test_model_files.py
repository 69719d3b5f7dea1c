"""The readers of `model` and `weights`, on damaged files.

SEGUE_FUZZ_RUNS makes the random pass a long one, and SEGUE_FUZZ_SEED another one.
"""

import os
import random
import struct
import zlib
from functools import cache
from unittest import mock

import numpy as np
import pytest

from segue.analysis import arrays
from segue.analysis.decode import Audio
from segue.analysis.features import analyse
from segue.analysis.model import LIMIT, Model, Weights
from segue.errors import NewerFormatError, SegueError
from segue_tools.train import space
from segue_tools.train.model import train
from support import music

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

STYLES = list(music.STYLES) * 6


@cache
def features():
    return np.stack([analyse(Audio((music.song(style, seed, 9),), 9)) for seed, style in enumerate(STYLES)])


@cache
def model():
    """With every kind of array, but narrow, to be quick to read."""
    with mock.patch.dict(space._SIZES, whole=4, timbre=4, rhythm=4, tonal=36):
        trained = train(features().__getitem__, [""] * len(STYLES), {"genre": [(s,) for s in STYLES]})
    assert trained.classifiers["genre"].trust > 0
    return trained


def resealed(data):
    return bytes(data[:8]) + struct.pack("<I", zlib.crc32(data[12:])) + bytes(data[12:])


def binaries():
    return [(Model, model().to_bytes()), (Weights, Weights.default(model()).to_bytes())]


def test_any_flipped_bit_or_cut_is_reported():
    dice = random.Random(0)
    for kind, data in binaries():
        for at in [*range(20), *dice.sample(range(len(data)), 100)]:
            flipped = bytearray(data)
            flipped[at] ^= 1 << dice.randrange(8)
            for damaged in (bytes(flipped), data[:at], data + b"\0"):
                with pytest.raises(SegueError, match="damaged"):
                    kind.from_bytes(damaged)


def test_a_later_format_is_named():
    for kind, data in binaries():
        with pytest.raises(NewerFormatError):
            kind.from_bytes(resealed(data[:12] + struct.pack("<I", 3) + data[16:]))


@pytest.mark.parametrize("kind", [Model, Weights])
def test_damage_under_a_good_checksum_is_reported_or_harmless(kind):
    """Bytes change near the start of an array, where its name, type and shape lie."""
    runs, refused = int(os.environ.get("SEGUE_FUZZ_RUNS", 1000)), 0
    dice = random.Random(int(os.environ.get("SEGUE_FUZZ_SEED", 0)))
    data, song = dict(binaries())[kind], features()[:1]
    values = model().embed(song)
    with arrays.unpacked(data, data[:8], 2, "model") as found:
        entries = [data.index(bytes([array.ndim]) + name.encode()) - 2 for name, array in found.items()]
    for _ in range(runs):
        damaged, entry = bytearray(data), dice.choice(entries)
        for _ in range(dice.randint(1, 3)):
            at = min(entry + dice.randrange(60), len(data) - 1)
            damaged[at] = dice.choice([0, 1, 127, 128, 255, dice.randrange(256)])
        try:
            read = kind.from_bytes(resealed(damaged))
        except SegueError:
            refused += 1
        else:
            assert np.isfinite(read.embed(song)).all() if kind is Model else abs(read.quantise(values)).max() <= LIMIT
    assert runs / 3 < refused < runs


def test_arrays_of_the_wrong_shape_are_reported_or_harmless():
    data = model().to_bytes()
    with arrays.unpacked(data, data[:8], 2, "model") as found:
        whole = dict(found)
    for name, array in whole.items():
        row = np.atleast_1d(array)
        for changed in (row[:0], row[1:], row[..., :0], row[None], row * 0, -row, np.full_like(row, 100)):
            try:
                read = Model.from_bytes(arrays.pack(data[:8], 2, whole | {name: changed}))
            except SegueError:
                continue
            assert np.isfinite(read.embed(features()[:2])).all(), name
