"""Study size and power under the binormal model.

Obuchowski and McClish, Stat Med 1997;16:1529; Obuchowski, Lieber and Wians, Clin Chem 2004;50:1118.
"""

import math
from dataclasses import dataclass

from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from roclab.stats.accuracy.proportions import wilson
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
