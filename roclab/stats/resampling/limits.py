"""Percentile limits of replicates, by NumPy's default (linear) quantile."""

import math
from dataclasses import dataclass
from typing import Annotated, TypeAlias

import numpy as np

from roclab.arrays import FloatArray, IntArray
from roclab.stats.compiled import kernel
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
    if worst.shape[1] > count:
        worst.partition(count - 1)  # NaN goes last, which is why the greater values are negated
        best.partition(count - 1)
    return worst[:, :count], -best[:, :count], undefined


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
    return _interpolate(np.sort(values), (defined - 1) * (1 - confidence) / 2)


@kernel
def _interpolate(ordered: FloatArray, positions: FloatArray) -> FloatArray:
    found = np.empty(len(ordered))
    for figure, position in enumerate(positions):
        place = int(max(position, 0))
        outer, weight = ordered[figure, place], position - place
        is_between = weight > 0 and not np.isinf(outer)
        found[figure] = (
            outer + weight * (ordered[figure, place + 1] - outer) if is_between else outer
        )
    return found
