"""Weights for the Bayesian bootstrap (Rubin, Annals of Statistics 1981;9:130).

Each case gets an exponential weight, so k cases together get one gamma weight of shape k. A weight
is looked up among 4,096 equally likely values, each the mean of its slice of the distribution,
which is some ten times as fast as an exact draw and has the same mean.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammainc, gammaincinv, ndtri

from roclab.arrays import FloatArray, WeightArray
from roclab.stats.compiled import kernel
from roclab.stats.resampling.generator import Key, advance, start

BITS = 12
SLICES = 1 << BITS
# Beyond these shapes the cube root of a gamma variable is normal (Wilson and Hilferty 1931).
TABULATED = np.array([0.5, *range(1, 13)])
UNIT = 4096  # a weight of 1 in fixed point, in which sums are quick and exact


class GammaWeights(NamedTuple):
    """The weights of both classes in each block, as (centre + spread × a tabulated value)³."""

    table: NDArray[np.float32]
    rows: NDArray[np.uint64]  # blocks × 2: where each shape's values start in the table
    centres: FloatArray
    spreads: FloatArray

    @classmethod
    def of(cls, positives: WeightArray, negatives: WeightArray) -> "GammaWeights":
        """For blocks with these numbers of cases, each a whole number or one half."""
        return cls(_cube_roots(), *_parameters(np.array([positives, negatives], float).T.copy()))

    def running_totals(self, key: Key, replicates: range) -> tuple[FloatArray, FloatArray]:
        """Replicates × edges: the positive and the negative weight up to each edge."""
        return _running_totals(key, replicates.start, len(replicates), *self)


@kernel
def _parameters(shapes: FloatArray) -> tuple[NDArray[np.uint64], FloatArray, FloatArray]:
    rows = np.empty(shapes.shape, np.uint64)
    centres, spreads = np.empty(shapes.shape), np.empty(shapes.shape)
    for k in range(len(shapes)):
        for side in range(2):
            shape, root = shapes[k, side], shapes[k, side] ** (1 / 3)
            is_large = shape > TABULATED[-1]
            rows[k, side] = (len(TABULATED) if is_large else int(shape)) * SLICES
            centres[k, side] = root * (1 - 1 / (9 * shape)) if is_large else 0
            spreads[k, side] = root / (3 * np.sqrt(shape)) if is_large else shape > 0
    return rows, centres, spreads


@cache
def half_cases() -> GammaWeights:
    return GammaWeights.of(np.array([0.5]), np.array([0.5]))


@cache
def exponentials() -> NDArray[np.uint16]:
    return np.maximum(np.rint(_gamma_slices(1) * UNIT), 1).astype(np.uint16)


@kernel
def draw_unit_weights(
    key: Key, replicate: int, table: NDArray[np.uint16], weights: NDArray[np.uint16]
) -> None:
    """Fill in an exponential weight, in fixed point, for a multiple of four units."""
    state = start(key, replicate)
    for first in range(len(weights) // 4):
        bits, state = advance(state)
        for i in range(4):
            weights[4 * first + i] = table[(bits >> np.uint64(16 * i)) & np.uint64(SLICES - 1)]


def _gamma_slices(shape: float) -> FloatArray:
    bounds = gammaincinv(shape, np.arange(SLICES + 1) / SLICES)
    return np.asarray(shape * np.diff(gammainc(shape + 1, bounds)) * SLICES)


@cache
def _cube_roots() -> NDArray[np.float32]:
    density = np.exp(-(ndtri(np.arange(SLICES + 1) / SLICES) ** 2) / 2) / np.sqrt(2 * np.pi)
    rows = [*(np.cbrt(_gamma_slices(shape)) for shape in TABULATED), -np.diff(density) * SLICES]
    return np.concatenate(rows).astype(np.float32)


@kernel
def _running_totals(
    key: Key,
    first: int,
    count: int,
    table: NDArray[np.float32],
    rows: NDArray[np.uint64],
    centres: FloatArray,
    spreads: FloatArray,
) -> tuple[FloatArray, FloatArray]:
    tp, fp = np.empty((count, len(rows) + 1)), np.empty((count, len(rows) + 1))
    for r in range(count):
        state = start(key, first + r)
        true = false = tp[r, 0] = fp[r, 0] = 0.0
        for k in range(len(rows)):
            bits, state = advance(state)
            x = centres[k, 0] + spreads[k, 0] * table[rows[k, 0] + (bits >> np.uint64(64 - BITS))]
            y = centres[k, 1] + spreads[k, 1] * table[rows[k, 1] + (bits & np.uint64(SLICES - 1))]
            true += x * x * x
            false += y * y * y
            tp[r, k + 1], fp[r, k + 1] = true, false
    return tp, fp
