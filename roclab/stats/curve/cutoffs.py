"""Choosing a point of the curve by a criterion. Criteria are compared in integers."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from roclab.arrays import IntArray
from roclab.stats.compiled import kernel
from roclab.stats.curve.geometry import as_fraction

FIXED, MIN_SENSITIVITY, MIN_SPECIFICITY, LEAST_COST, CLOSEST = range(5)


class Criterion(NamedTuple):
    """A rule as kernels take it: a kind and two integers."""

    kind: int
    first: int
    second: int


YOUDEN = Criterion(LEAST_COST, 1, 1)
CLOSEST_TO_CORNER = Criterion(CLOSEST, 1, 1)


def fixed(point: int) -> Criterion:
    return Criterion(FIXED, point, 0)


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


@kernel
def best_points(tp: IntArray, fp: IntArray, kind: int, first: int, second: int) -> IntArray:
    """The points that meet a criterion equally well, the most sensitive last.

    Point 0, which calls nobody positive, is chosen only where no real cutoff does as well.
    """
    if kind in (LEAST_COST, CLOSEST):
        return _least_loss(tp, fp, first, second, kind == CLOSEST)
    point = first
    if kind == MIN_SENSITIVITY:
        needed = _at_least(tp[-1], first, second)
        point = _last_within(fp, fp[_last_within(tp, needed - 1) + 1])
    elif kind == MIN_SPECIFICITY:
        point = _last_within(fp, fp[-1] - _at_least(fp[-1], first, second))
        if tp[point]:
            point = _last_within(tp, tp[point] - 1) + 1
        else:
            point = min(point, _last_within(fp, fp[0]) + 1)
    points = np.empty(1, np.int64)
    points[0] = point
    return points


@kernel
def _at_least(size: int, numerator: int, denominator: int) -> int:
    return (size * numerator + denominator - 1) // denominator


@kernel
def _last_within(ascending: IntArray, most: int) -> int:
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ascending[middle] <= most else (low, middle)
    return low - 1


@kernel
def _least_loss(tp: IntArray, fp: IntArray, miss: int, alarm: int, squared: bool) -> IntArray:
    """Minimise miss·(1 − sensitivity) + alarm·(1 − specificity), or the sum of their squares.

    Doubles find the few contenders. Among them the integer losses decide: those may wrap around
    64 bits, but so close together their differences are still exact.
    """
    positives, negatives = tp[-1], fp[-1]
    per_miss, per_alarm = float(miss) * negatives, float(alarm) * positives
    rough = np.empty(len(tp))
    for k in range(len(tp)):
        x, y = (positives - tp[k]) * per_miss, fp[k] * per_alarm
        rough[k] = x * x + y * y if squared else x + y
    # Non-negative doubles are ordered as their bits are, and a minimum of integers vectorises.
    bits = rough.view(np.int64)
    lowest = bits[0]
    for k in range(len(bits)):
        lowest = min(lowest, bits[k])
    points = np.empty(len(tp), np.int64)
    found, least = 0, np.uint64(0)
    for k in range(len(bits)):
        if bits[k] > lowest + 16:
            continue
        misses = np.uint64((positives - tp[k]) * negatives) * np.uint64(miss)
        alarms = np.uint64(fp[k] * positives) * np.uint64(alarm)
        loss = misses * misses + alarms * alarms if squared else misses + alarms
        if not found or np.int64(loss - least) < 0:
            found, least = 0, loss
        if loss == least:
            points[found] = k
            found += 1
    return points[:found]
