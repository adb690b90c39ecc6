"""An estimate with its interval, as every method reports it."""

import math
import sys
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias

import numpy as np
from annotated_types import MaxLen, MinLen
from scipy.special import betaincinv, chdtrc, expit, log_ndtr, logit, ndtr, ndtri, stdtr, stdtrit

Interval: TypeAlias = Annotated[
    tuple[float | None, ...], MinLen(2), MaxLen(2), "Lower and upper limit; null if unbounded."
]
Alternative: TypeAlias = Literal["two_sided", "greater", "less"]

LEAST_P = sys.float_info.min  # no p-value is 0
FARTHEST = 6.0  # standard errors; no limit lies further out


@dataclass(frozen=True)
class Estimate:
    """A value with its confidence interval."""

    estimate: Annotated[float | None, "Null if undefined or infinite."]
    ci: Interval | None
    infinite: Annotated[bool, "Whether the null estimate is infinite."] = False

    @classmethod
    def of(cls, value: float, low: float, high: float) -> "Estimate":
        return cls(finite(value), interval(low, high), math.isinf(value))


class Level(NamedTuple):
    """The two-sided confidence at which each limit of an interval is taken."""

    lower: float
    upper: float

    @classmethod
    @lru_cache(maxsize=256)
    def of(cls, confidence: float, *, optimistic: bool = False, lead: float = math.inf) -> "Level":
        """An estimate is optimistic if it was the best of many, as at a cutoff chosen for it.

        Its lower limit then uses √(−2 ln α) in place of z. That is how far, in its greatest
        standard errors, a Brownian bridge rises with the chance α: the best that a useless marker
        does at any cutoff.

        A cutoff may be reported only because it beat calling everybody alike, by a `lead` of so
        many standard errors. The limit's tail area is then taken among the samples that do so.
        """
        if not optimistic:
            return cls(confidence, confidence)
        z = math.sqrt(-2 * math.log(1 - confidence))
        if lead < math.inf and z < FARTHEST:
            trials = np.linspace(z, FARTHEST, 200)
            z = float(np.interp(-log_ndtr(-z), log_ndtr(lead - trials) - log_ndtr(-trials), trials))
        return cls(math.erf(z / math.sqrt(2)), confidence)

    def swapped(self) -> "Level":
        """For a figure that falls as the other rises."""
        return Level(self.upper, self.lower)


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def interval(low: float, high: float) -> Interval | None:
    if -math.inf < low <= high < math.inf:
        return float(low), float(high)
    return None if math.isnan(low) or math.isnan(high) else (finite(low), finite(high))


@lru_cache(maxsize=256)
def critical_value(confidence: float, df: float | None = None) -> float:
    """The two-sided quantile of the normal distribution, or of Student's t."""
    tail = (1 - confidence) / 2
    return -float(ndtri(tail) if df is None else stdtrit(df, tail))


def p_value(
    statistic: float, alternative: Alternative = "two_sided", df: float | None = None
) -> float:
    """The tail area of a normal or t statistic, accurate however small it is."""
    edge = {"two_sided": -abs(statistic), "greater": -statistic, "less": statistic}[alternative]
    tail = float(ndtr(edge) if df is None else stdtr(df, edge))
    return max(2 * tail if alternative == "two_sided" else tail, LEAST_P)


def chi_square_p_value(statistic: float, df: float) -> float:
    return max(float(chdtrc(df, statistic)), LEAST_P)


def beta_limits(estimate: Any, mean: Any, variance: Any, confidence: float) -> tuple[Any, Any]:
    """Equal tails of the beta distribution with these moments, stretched to hold the estimate.

    Numbers give floats, and arrays give arrays.
    """
    size, tail = mean * (1 - mean) / variance - 1, (1 - confidence) / 2
    low = np.minimum(betaincinv(mean * size, (1 - mean) * size, tail), estimate)
    high = np.maximum(1 - betaincinv((1 - mean) * size, mean * size, tail), estimate)
    return (low, high) if low.ndim else (float(low), float(high))


def logit_limits(value: float, se: float, confidence: float) -> tuple[float, float]:
    """Limits for a value inside (0, 1), symmetric on the logit scale."""
    reach = critical_value(confidence) * se / (value * (1 - value))
    return float(expit(logit(value) - reach)), float(expit(logit(value) + reach))
