"""Study size and power, for AUCs and for proportions.

For AUCs: Obuchowski and McClish, Stat Med 1997;16:1529; Obuchowski, Lieber and Wians,
Clin Chem 2004;50:1118.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import betainc, ndtr, ndtri, owens_t

from roclab.arrays import FloatArray
from roclab.stats.accuracy.proportions import ProportionMethod, wilson
from roclab.stats.estimates import Level, critical_value


def auc_variance(auc: float, ratio: float) -> float:
    """An AUC's variance times the number of positives, with `ratio` negatives to each."""
    a_squared = (1.414 * float(ndtri(auc))) ** 2
    return 0.0099 * math.exp(-a_squared / 2) * (5 * a_squared + 8 + (a_squared + 8) / ratio)


@dataclass(frozen=True)
class ZTest:
    """An effect, and its variance times the number of positives under each hypothesis."""

    effect: float
    null_variance: float
    variance: float

    @classmethod
    def of_one(cls, auc: float, null_auc: float, ratio: float) -> "ZTest":
        return cls(abs(auc - null_auc), auc_variance(null_auc, ratio), auc_variance(auc, ratio))

    @classmethod
    def of_two(cls, auc: float, other_auc: float, ratio: float, correlation: float) -> "ZTest":
        """DeLong's test estimates the variance from the data, so both hypotheses share one."""
        first, second = auc_variance(auc, ratio), auc_variance(other_auc, ratio)
        variance = first + second - 2 * correlation * math.sqrt(first * second)
        return cls(abs(auc - other_auc), variance, variance)

    def positives(self, tail: float, power: float) -> float:
        reach = -ndtri(tail) * math.sqrt(self.null_variance) + ndtri(power) * math.sqrt(
            self.variance
        )
        return float(max(reach, 0) / self.effect) ** 2

    def power(self, tail: float, positives: float) -> float:
        reach = self.effect * math.sqrt(positives) + ndtri(tail) * math.sqrt(self.null_variance)
        return float(ndtr(reach / math.sqrt(self.variance)))


def auc_width(auc: float, positives: float, ratio: float, confidence: float) -> float:
    return 2 * critical_value(confidence) * math.sqrt(auc_variance(auc, ratio) / positives)


def proportion_width(share: float, size: float, confidence: float) -> float:
    low, high = wilson(share * size, size, Level.of(confidence))
    return high - low


def size_for_proportion(share: float, width: float, confidence: float) -> float:
    """The size at which Wilson's interval, the one that results report, has this width."""
    if proportion_width(share, 1, confidence) <= width:
        return 1.0
    ample = (2 * critical_value(confidence) / width) ** 2 + 1
    return float(brentq(lambda size: proportion_width(share, size, confidence) - width, 1, ample))


def goal_power(
    share: float, goal: float, sizes: ArrayLike, tail: float, method: ProportionMethod
) -> FloatArray:
    """The exact chance that a proportion's lower limit lies above a goal, at each size."""
    n, z = np.asarray(sizes, float), -ndtri(tail)
    least = np.floor(n * goal + z * np.sqrt(n * goal * (1 - goal))) + 1  # for Wilson's limit
    if method == "clopper_pearson":
        reach = 2 ** math.ceil(math.log2(z * z + 2))  # the two differ by no more than this
        least += reach
        while reach >= 1:
            least -= reach * (_at_least(least - reach, n, goal) < tail)
            reach //= 2
    return _at_least(least, n, share)


def size_for_goal(
    share: float, goal: float, tail: float, power: float, method: ProportionMethod
) -> int:
    """The size from which on the power holds. It rises in a saw-tooth, as counts are whole."""
    size = least_size(lambda n: float(goal_power(share, goal, n, tail, method)), power)
    tooth = math.ceil(4 / (share - goal))
    sizes = np.arange(max(size - tooth, 1), size + tooth)
    short = sizes[goal_power(share, goal, sizes, tail, method) < power]
    return int(short.max(initial=sizes[0] - 1)) + 1


def paired_margin_power(
    lead: float, discordance: float, margin: float, tail: float, size: float
) -> float:
    """The chance that Bonett and Price's lower limit of a paired difference lies above −margin."""
    mean, spread = size * discordance, 7 * math.sqrt(size * discordance * (1 - discordance)) + 5
    differing = np.unique(np.linspace(max(mean - spread, 0), min(mean + spread, size), 500).round())
    chances = _at_least(differing, size, discordance) - _at_least(differing + 1, size, discordance)
    # The limit is −margin where the interval's centre is this root of a quadratic.
    k = ndtri(tail) ** 2 / (size + 2)
    square = k * ((differing + 2) / (size + 2) * (1 + k) - margin**2)
    centre = (np.sqrt(square.clip(0)) - margin) / (1 + k)
    least = np.where(square > 0, np.floor((centre * (size + 2) + differing) / 2) + 1, 0)
    passing = _at_least(least, differing, min(max((1 + lead / discordance) / 2, 0), 1))
    return float(np.average(passing, weights=chances))


def auc_margin_power(
    aucs: tuple[float, float],
    correlation: float,
    margin: float,
    tail: float,
    sizes: tuple[float, float],
) -> float:
    """The power of the test of non-inferiority, whose variance allows for unseen disagreements."""
    first, second = (_mann_whitney_variance(auc, *sizes) for auc in aucs)
    variance = first + second - 2 * correlation * math.sqrt(first * second)
    unseen = sum(1 / (size + 1) ** 2 for size in sizes)
    reach = aucs[0] - aucs[1] + margin + ndtri(tail) * math.sqrt(variance + unseen)
    return float(ndtr(reach / math.sqrt(variance)))


def least_size(power_at: Callable[[int], float], power: float) -> int:
    """Where a rising power reaches its aim."""
    ample = 2
    while power_at(ample) < power:
        ample *= 2
    return bisect_left(range(ample), power, ample // 2 + 1, key=power_at)


def _mann_whitney_variance(auc: float, positives: float, negatives: float) -> float:
    """That of the empirical AUC, if both classes are normal with one spread on some scale."""
    of_placements = auc * (1 - auc) - 2 * float(owens_t(float(ndtri(auc)), 1 / math.sqrt(3)))
    return (auc * (1 - auc) + (positives + negatives - 2) * of_placements) / (positives * negatives)


def _at_least(hits: ArrayLike, size: ArrayLike, share: float) -> FloatArray:
    """The upper tail of the binomial distribution."""
    hits, size = np.asarray(hits, float), np.asarray(size, float)
    tail = betainc(hits.clip(1), (size - hits).clip(0) + 1, share)
    return np.where(hits <= 0, 1.0, np.where(hits > size, 0.0, tail))
