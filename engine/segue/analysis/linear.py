"""Matrix products that come out the same for a song alone as in any batch.

BLAS adds in an order that depends on the shapes, so float products differ in their last bits and a few round to
another byte. Here both factors are whole numbers, whose sums are exact in any order.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from segue.analysis.arrays import Arrays, take

Doubles = NDArray[np.float64]

_INPUT_STEPS = 4096  # in one unit; inputs are of the order of 1


@dataclass(frozen=True, eq=False)
class Linear:
    """x -> x · matrix · scale + offset."""

    matrix: NDArray[np.int8]  # input, output
    scale: NDArray[np.float32]  # output
    offset: NDArray[np.float32]  # output

    @classmethod
    def of(cls, matrix: NDArray[np.floating], offset: NDArray[np.floating] | float = 0.0) -> Self:
        scale = np.maximum(np.abs(matrix).max(axis=0, initial=0), 1e-12) / 127
        whole = np.rint(matrix / scale).astype(np.int8)
        return cls(whole, scale.astype(np.float32), np.full(len(scale), offset, np.float32))

    def __call__(self, inputs: NDArray[np.floating]) -> Doubles:
        whole = np.rint(inputs * _INPUT_STEPS, dtype=np.float64) @ self.matrix.astype(np.float64)
        return np.asarray(whole * self.scale / _INPUT_STEPS + self.offset)

    @property
    def outputs(self) -> int:
        return len(self.scale)

    def to_arrays(self) -> Arrays:
        return vars(self)

    @classmethod
    def from_arrays(cls, arrays: Arrays, inputs: int | None, outputs: int | None = None) -> Self:
        matrix = take(arrays, "matrix", np.int8, inputs, outputs)
        scale, offset = (take(arrays, name, np.float32, matrix.shape[1]) for name in ("scale", "offset"))
        return cls(matrix, scale, offset)


def row_sums(values: NDArray[np.floating]) -> Doubles:
    """Return each row's sum, as a column, always added from left to right."""
    return np.cumsum(values, axis=1, dtype=np.float64)[:, -1:]


def softmax(scores: NDArray[np.floating]) -> Doubles:
    powers = np.exp(np.ascontiguousarray(scores - scores.max(axis=1, keepdims=True), np.float64))
    return powers / row_sums(powers)


def unit(values: NDArray[np.floating], least: float = 0.01) -> Doubles:
    """Scale each row to length 1. Rows shorter than `least` have no direction to speak of, and stay short."""
    return np.asarray(values / np.sqrt(row_sums(np.square(values)) + least**2))
