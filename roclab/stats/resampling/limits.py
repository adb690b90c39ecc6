"""Percentile limits of replicates, by NumPy's default (linear) quantile."""

import math
from dataclasses import dataclass
from typing import Annotated, TypeAlias

import numpy as np

from roclab.arrays import FloatArray, IntArray
from roclab.stats.compiled import kernel
from roclab.stats.estimates import Interval, interval

MANY = 500  # replicates; fewer are sorted as quickly as their least are picked out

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
        low = _quantiles(self.lesser, defined, lower)
        high = 0 - _quantiles(-self.greater, defined, upper)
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


def tails(
    worst: FloatArray, best: FloatArray, count: int
) -> tuple[FloatArray, FloatArray, IntArray]:
    """Of each figure: so many lesser and greater values, and how many replicates leave it NaN.

    The values are in no particular order, unless all are asked for. Both arrays are overwritten.
    """
    undefined = _order(worst, best)
    return _least(worst, count), -_least(best, count), undefined


def _least(values: FloatArray, count: int) -> FloatArray:
    """Of each row. NaN counts as the greatest, which is why the greater values are negated."""
    if values.shape[1] > 8 * count:
        values = values[:, : _sift(values, count)]
    if values.shape[1] > count:
        values.partition(count - 1)
    return values[:, :count]


@kernel
def _sift(values: FloatArray, count: int) -> int:
    """Move values to the front of each row until it holds the row's least, and say how many.

    Of `count` groups of values, each has one at or below the greatest of the groups' minima.
    """
    groups = count + -count % 8
    minima, bounds, sizes = np.empty(groups), np.empty(len(values)), np.empty(len(values), np.int64)
    for figure in range(len(values)):
        row = values[figure]
        minima[:] = np.inf
        for first in range(0, len(row) - groups + 1, groups):
            some = row[first : first + groups]
            for k in range(groups):
                minima[k] = some[k] if some[k] < minima[k] else minima[k]
        bound, size = minima.max(), np.uint64(0)
        for r in range(len(row)):
            row[size] = value = row[r]
            size += np.uint64(value < bound)
        bounds[figure], sizes[figure] = bound, size
    width = max(sizes.max(), count)
    for figure in range(len(values)):
        values[figure, sizes[figure] : width] = bounds[figure]
    return width


@kernel
def _order(worst: FloatArray, best: FloatArray) -> IntArray:
    """Put each lesser value in `worst`, and each greater one, negated, in `best`."""
    undefined = np.empty((len(worst), 1), np.int64)
    for figure in range(len(worst)):
        lesser, greater, count = worst[figure], best[figure], 0
        for r in range(len(lesser)):
            a, b = lesser[r], greater[r]
            is_undefined = np.isnan(a) | np.isnan(b)
            lesser[r] = np.nan if is_undefined else min(a, b)
            greater[r] = np.nan if is_undefined else -max(a, b)
            count += is_undefined
        undefined[figure, 0] = count
    return undefined


def _quantiles(values: FloatArray, defined: IntArray, confidence: ConfidenceLevels) -> FloatArray:
    positions = (defined - 1) * (1 - confidence) / 2
    if values.shape[1] > MANY:
        values = _least(values.copy(), int(positions.max()) + 2)
    return _interpolate(np.sort(values), positions)


@kernel
def _interpolate(ordered: FloatArray, positions: FloatArray) -> FloatArray:
    found = np.full(len(ordered), np.nan)
    for figure, position in enumerate(positions):
        if position >= 0:  # or else no replicate defines the figure
            place = int(position)
            found[figure] = outer = ordered[figure, place]
            if position > place and not np.isinf(outer):
                found[figure] += (position - place) * (ordered[figure, place + 1] - outer)
    return found
