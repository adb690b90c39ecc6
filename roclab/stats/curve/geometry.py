"""Areas and heights of a curve given in whole cases, for the data and for each replicate alike."""

from collections.abc import Iterable
from fractions import Fraction

import numpy as np

from roclab.arrays import FloatArray, IntArray
from roclab.stats.compiled import kernel

BAND_SPECIFICITIES = np.arange(101) / 100
BAND_FRACTIONS = np.array([(hundredths, 100) for hundredths in range(101)])


def as_fraction(value: float) -> Fraction:
    """The ratio that was meant: 0.7 is 7 of 10, and 0.8333333333333334 is 5 of 6."""
    return Fraction(value).limit_denominator(10**9)


def as_fractions(values: Iterable[float]) -> IntArray:
    """Rows of numerator and denominator."""
    return np.array([as_fraction(x).as_integer_ratio() for x in values], np.int64).reshape(-1, 2)


@kernel
def area(tp: IntArray, fp: IntArray) -> float:
    """The trapezoidal area, summed in integers: the share of pairs in order, ties counting half."""
    doubled = 0
    for k in range(len(tp) - 1):
        doubled += (fp[k + 1] - fp[k]) * (tp[k + 1] + tp[k])
    return float(doubled / (2 * tp[-1] * fp[-1]))


@kernel
def mirror(tp: IntArray, fp: IntArray) -> tuple[IntArray, IntArray]:
    """The curve with the classes' roles swapped, so that sensitivity and specificity swap too."""
    tn, fn = np.empty_like(tp), np.empty_like(tp)
    for k in range(len(tp)):
        tn[k], fn[k] = fp[-1] - fp[-1 - k], tp[-1] - tp[-1 - k]
    return tn, fn


@kernel
def sensitivities_at(tp: IntArray, fp: IntArray, specificities: IntArray) -> FloatArray:
    """The top of the step where the curve hits a specificity exactly; else the line between points.

    Ascending specificities take one pass along the curve.
    """
    found = np.empty(len(specificities))
    k, last = 0, len(fp) - 1
    for i in range(len(specificities) - 1, -1, -1):
        numerator, denominator = specificities[i, 0], specificities[i, 1]
        reach = (denominator - numerator) * fp[last]  # false positives, times the denominator
        if fp[k] * denominator > reach:
            k = 0
        while k + 16 <= last and fp[k + 16] * denominator <= reach:
            k += 16
        while k < last and fp[k + 1] * denominator <= reach:
            k += 1
        height = float(tp[k])
        if k < last and tp[k + 1] > tp[k]:
            along = (reach - fp[k] * denominator) / ((fp[k + 1] - fp[k]) * denominator)
            height += along * (tp[k + 1] - tp[k])
        found[i] = height / tp[last]
    return found


@kernel
def partial_area(tp: IntArray, fp: IntArray, low: float, high: float) -> float:
    """The area between two specificities, interpolated at both."""
    start, stop = (1 - high) * fp[-1], (1 - low) * fp[-1]
    total = 0.0
    for k in range(len(tp) - 1):
        if fp[k] >= stop:
            break
        left, right = max(start, float(fp[k])), min(stop, float(fp[k + 1]))
        if right > left:
            slope = (tp[k + 1] - tp[k]) / (fp[k + 1] - fp[k])
            total += (right - left) * (tp[k] + slope * ((left + right) / 2 - fp[k]))
    return float(total / (tp[-1] * fp[-1]))
