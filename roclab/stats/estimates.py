"""An estimate with its interval, as every method reports it."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from annotated_types import MaxLen, MinLen
from scipy.special import expit, logit, ndtr, ndtri, stdtr, stdtrit

Interval: TypeAlias = Annotated[
    tuple[float | None, ...], MinLen(2), MaxLen(2), "Lower and upper limit; null if unbounded."
]
Alternative: TypeAlias = Literal["two_sided", "greater", "less"]


@dataclass(frozen=True)
class Estimate:
    """A value with its confidence interval."""

    estimate: Annotated[float | None, "Null if undefined or infinite."]
    ci: Interval | None
    infinite: Annotated[bool, "Whether the null estimate is infinite."] = False

    @classmethod
    def of(cls, value: float, low: float, high: float) -> "Estimate":
        return cls(finite(value), interval(low, high), math.isinf(value))


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def interval(low: float, high: float) -> Interval | None:
    return None if math.isnan(low) or math.isnan(high) else (finite(low), finite(high))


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
    return 2 * tail if alternative == "two_sided" else tail


def logit_limits(value: float, se: float, confidence: float) -> tuple[float, float]:
    """Limits for a value inside (0, 1), symmetric on the logit scale."""
    reach = critical_value(confidence) * se / (value * (1 - value))
    return float(expit(logit(value) - reach)), float(expit(logit(value) + reach))
