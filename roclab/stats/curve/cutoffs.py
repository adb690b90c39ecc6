"""Choosing a point of the curve by a criterion."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from roclab.arrays import FloatArray, IntArray, WeightArray
from roclab.stats.compiled import kernel
from roclab.stats.curve.geometry import Curves, as_fraction, count_below
from roclab.stats.curve.tally import Tally

MIN_SENSITIVITY, MIN_SPECIFICITY, LEAST_COST, CLOSEST = range(4)


class Criterion(NamedTuple):
    """A kind of rule, and its target as a fraction or its costs of a miss and of an alarm."""

    kind: int
    first: int
    second: int


YOUDEN = Criterion(LEAST_COST, 1, 1)
CLOSEST_TO_CORNER = Criterion(CLOSEST, 1, 1)


def min_sensitivity(target: float) -> Criterion:
    return Criterion(MIN_SENSITIVITY, *as_fraction(target).as_integer_ratio())


def min_specificity(target: float) -> Criterion:
    return Criterion(MIN_SPECIFICITY, *as_fraction(target).as_integer_ratio())


def least_cost(cost_ratio: float, prevalence: Fraction) -> Criterion:
    """Minimise the expected cost when a missed case costs `cost_ratio` false alarms."""
    missed = as_fraction(cost_ratio) * prevalence
    share = (missed / (missed + 1 - prevalence)).limit_denominator(2**40)
    return Criterion(
        LEAST_COST, max(share.numerator, 1), max(share.denominator - share.numerator, 1)
    )


def best_points(tally: Tally, criterion: Criterion) -> IntArray:
    """The points that meet a criterion equally well, the most sensitive last.

    Point 0, which calls nobody positive, is chosen only where no real cutoff does as well.
    Counts are compared exactly.

    Example:
        >>> tally = Tally(np.array([3.0, 2, 1]), np.array([0, 2, 3, 3]), np.array([0, 0, 2, 4]))
        >>> best_points(tally, YOUDEN).tolist()
        [1]
    """
    if criterion.kind in (MIN_SENSITIVITY, MIN_SPECIFICITY):
        return np.array([_on_target(tally.tp, tally.fp, *criterion, tally.rounding)])
    rough, squared = np.empty(len(tally.tp)), criterion.kind == CLOSEST
    bound = _fill_losses(tally.tp, tally.fp, criterion.first, criterion.second, squared, rough)
    (points,) = (rough.view(np.int64) <= bound + int(tally.rounding * 2**53)).nonzero()
    if len(points) == 1 or tally.rounding:
        return points
    # The losses may wrap around 64 bits, but so close together their differences are still exact.
    misses = (tally.tp[-1] - tally.tp[points]) * tally.fp[-1] * criterion.first
    alarms = tally.fp[points] * tally.tp[-1] * criterion.second
    losses = misses * misses + alarms * alarms if squared else misses + alarms
    losses -= losses[0]
    return np.asarray(points[losses == losses.min()])


def best_edges(curves: Curves, criterion: Criterion) -> IntArray:
    """For each of the curves, the first edge that is as good as its best."""
    return _best_in_each(curves.tp, curves.fp, *criterion)


@kernel
def _best_in_each(tp: FloatArray, fp: FloatArray, kind: int, first: int, second: int) -> IntArray:
    found, losses = np.empty(len(tp), np.int64), np.empty(tp.shape[1])
    ranks = losses.view(np.int64)
    for r in range(len(tp)):
        if kind in (LEAST_COST, CLOSEST):
            bound, k = _fill_losses(tp[r], fp[r], first, second, kind == CLOSEST, losses), 0
            for point in range(len(ranks)):
                k = max(k, point if ranks[point] <= bound else 0)
        else:
            k = _on_target(tp[r], fp[r], kind, first, second, 0.0)
        while k and tp[r, k - 1] == tp[r, k] and fp[r, k - 1] == fp[r, k]:
            k -= 1  # a threshold is a value that was drawn
        found[r] = k
    return found


@kernel
def _on_target(
    tp: WeightArray, fp: WeightArray, kind: int, first: int, second: int, rounding: float
) -> int:
    """The best point that reaches a sensitivity or a specificity."""
    if kind == MIN_SENSITIVITY:
        reached = count_below(tp, min(tp[-1] * first / second, tp[-1]) * (1 - rounding), False)
        return count_below(fp, fp[reached], True) - 1
    point = count_below(fp, fp[-1] * (second - first) / second * (1 + rounding), True) - 1
    if tp[point]:
        return count_below(tp, tp[point], False)
    return min(point, count_below(fp, 0, True))


@kernel
def _fill_losses(
    tp: WeightArray, fp: WeightArray, miss: int, alarm: int, squared: bool, losses: FloatArray
) -> int:
    """Fill in each point's loss, and give the bits of the greatest that rounds to the least.

    The loss is miss·(1 − sensitivity) + alarm·(1 − specificity), or the sum of their squares.
    """
    positives, per_miss, per_alarm = tp[-1], float(miss) * fp[-1], float(alarm) * tp[-1]
    for k in range(len(tp)):
        x, y = (positives - tp[k]) * per_miss, fp[k] * per_alarm
        losses[k] = x * x + y * y if squared else x + y
    # Non-negative doubles are ordered as their bits are, and a minimum of integers vectorises.
    bits = losses.view(np.int64)
    lowest = bits[0]
    for k in range(len(bits)):
        lowest = min(lowest, bits[k])
    return int(lowest + 16)
