"""Percentile limits of replicates, by NumPy's default (linear) quantile."""

import math
from dataclasses import dataclass
from typing import Annotated, TypeAlias

import numpy as np

from roclab.arrays import FloatArray, IntArray
from roclab.stats.estimates import Interval, interval

ConfidenceLevels: TypeAlias = FloatArray | float  # for all figures, or for each


@dataclass(frozen=True)
class BootstrapInterval:
    """An interval from the bootstrap."""

    ci: Interval | None
    undefined: Annotated[int, "Replicates left out because the measure was 0/0 in them."] = 0


@dataclass(frozen=True)
class Replicated:
    """Some figures in every replicate, or in those that can become a limit.

    The arrays are figures × replicates. With half cases each replicate gives a figure twice, and
    the lower limit comes from the lesser values and the upper limit from the greater.
    """

    lesser: FloatArray
    greater: FloatArray
    undefined: IntArray  # for each figure, in how many replicates it is NaN
    total: int
    hold_estimates: bool

    def limits(
        self, estimates: FloatArray, lower: ConfidenceLevels, upper: ConfidenceLevels | None = None
    ) -> tuple[FloatArray, FloatArray]:
        """Each figure's limits, given the two-sided confidence at which to take one or each."""
        upper = lower if upper is None else upper
        defined = self.total - self.undefined
        low = _quantiles(self.lesser, (defined - 1) * (1 - lower) / 2)
        high = 0 - _quantiles(-self.greater, (defined - 1) * (1 - upper) / 2)
        if self.hold_estimates:
            return np.fmin(low, estimates), np.fmax(high, estimates)
        return low, high

    def intervals(
        self, estimates: FloatArray, lower: ConfidenceLevels, upper: ConfidenceLevels | None = None
    ) -> list[BootstrapInterval]:
        low, high = self.limits(estimates, lower, upper)
        intervals = map(interval, low.tolist(), high.tolist())
        return list(map(BootstrapInterval, intervals, self.undefined.tolist()))


def tail_size(total: int, confidence: float) -> int:
    """How many replicates at each end decide the limits."""
    return min(math.floor((total - 1) * (1 - confidence) / 2) + 2, total)


def least(values: FloatArray, count: int) -> FloatArray:
    """Of each row, the least values in no particular order. NaN counts as the greatest.

    The rows are reordered in place.
    """
    if values.shape[1] > count:
        values.partition(count - 1)
    return values[:, :count]


def _quantiles(values: FloatArray, positions: FloatArray) -> FloatArray:
    ordered, rows = np.sort(values), np.arange(len(values))
    weights, places = np.modf(np.maximum(positions, 0))
    outer = ordered[rows, places.astype(int)]
    inner = ordered[rows, places.astype(int) + (weights > 0)]
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(np.isinf(outer), outer, outer + weights * (inner - outer)))
