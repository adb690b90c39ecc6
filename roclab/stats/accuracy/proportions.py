"""Intervals for a proportion and for a ratio of two. All survive zero cells."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from scipy.special import betaincinv

from roclab.stats.compiled import kernel
from roclab.stats.estimates import Estimate, critical_value

ProportionMethod: TypeAlias = Literal["wilson", "clopper_pearson"]


@dataclass(frozen=True)
class Share:
    """So many out of so many. Clustered cases count for less, by their design effect."""

    hits: int
    total: int
    design_effect: float = 1.0

    @property
    def effective(self) -> tuple[float, float]:
        return self.hits / self.design_effect, self.total / self.design_effect

    def complement(self) -> "Share":
        return Share(self.total - self.hits, self.total, self.design_effect)


def proportion(share: Share, *, confidence: float, method: ProportionMethod = "wilson") -> Estimate:
    if not share.total:
        return Estimate(None, None)
    limits = wilson if method == "wilson" else clopper_pearson
    return Estimate(share.hits / share.total, limits(*share.effective, confidence))


def wilson(hits: float, total: float, confidence: float) -> tuple[float, float]:
    """The score interval, without continuity correction (Wilson 1927)."""
    z = critical_value(confidence)
    centre = (hits + z * z / 2) / (total + z * z)
    reach = z * math.sqrt(hits * (total - hits) / total + z * z / 4) / (total + z * z)
    return centre - reach if hits else 0.0, centre + reach if hits < total else 1.0


def clopper_pearson(hits: float, total: float, confidence: float) -> tuple[float, float]:
    """The exact binomial interval (Clopper and Pearson 1934)."""
    tail, misses = (1 - confidence) / 2, total - hits
    return (
        float(betaincinv(hits, misses + 1, tail)) if hits else 0.0,
        1 - float(betaincinv(misses, hits + 1, tail)) if misses else 1.0,
    )


@dataclass(frozen=True)
class Ratio:
    """A likelihood ratio and its limits, any of which may be infinite."""

    value: float
    low: float
    high: float

    def estimate(self) -> Estimate:
        return Estimate.of(self.value, self.low, self.high)

    def inverse(self) -> "Ratio":
        return Ratio(*(1 / x if x else math.inf for x in (self.value, self.high, self.low)))

    def post_test(self, pre_test: float) -> Estimate:
        """Bayes' rule, applied to the ratio and to its limits."""
        odds = (pre_test / (1 - pre_test) * x for x in (self.value, self.low, self.high))
        return Estimate.of(*(1.0 if math.isinf(x) else x / (1 + x) for x in odds))


def ratio(top: Share, bottom: Share, *, confidence: float) -> Ratio:
    """The ratio of two proportions with Koopman's score limits (1984)."""
    z = critical_value(confidence)
    above, below = top.hits * bottom.total, bottom.hits * top.total
    return Ratio(
        above / below if below else math.inf if above else math.nan,
        _koopman_lower(*top.effective, *bottom.effective, z) if above else 0.0,
        1 / _koopman_lower(*bottom.effective, *top.effective, z) if below else math.inf,
    )


@kernel
def _koopman_lower(x: float, m: float, y: float, n: float, z: float) -> float:
    """Bisect for the ratio of x/m to y/n below which the score test rejects."""
    low, high = -200.0, 200.0
    for _ in range(64):
        middle = (low + high) / 2
        trial = np.exp(middle)
        linear = trial * (m + y) + x + n
        root = np.sqrt(max(linear * linear - 4 * (m + n) * trial * (x + y), 0.0))
        q = 2 * (x + y) / (linear + root)  # the likeliest y/n under the trial ratio
        spread = trial * q * (1 - trial * q) / m + trial * trial * q * (1 - q) / n
        if x / m - trial * y / n > z * np.sqrt(max(spread, 0.0)):
            low = middle
        else:
            high = middle
    return float(np.exp(low))
