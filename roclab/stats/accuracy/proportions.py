"""Intervals for a proportion and for a ratio of two. All survive zero cells."""

import math
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from scipy.special import betaincinv, gammaincinv

from roclab.stats.compiled import kernel
from roclab.stats.estimates import Estimate, Level, critical_value

ProportionMethod: TypeAlias = Literal["modified_wilson", "wilson", "clopper_pearson"]
PROPORTION_NAMES: dict[ProportionMethod, str] = {
    "modified_wilson": "modified Wilson",
    "wilson": "Wilson",
    "clopper_pearson": "Clopper-Pearson",
}
LEAST_GUARDED = 10  # cases; among fewer, no count is rare, and a limit stays the textbook's
SMALL_COUNT, SMALL_UNSURE_COUNT = 4, 10  # the counts below which a limit is guarded


class Proportion(NamedTuple):
    """So many out of so many. Clusters and weights count for less, by their design effect."""

    hits: float
    total: float
    design_effect: float = 1.0
    small_count: int = 0  # a score limit is guarded where it shrinks a count below this

    @classmethod
    def of(
        cls, hits: float, total: float, method: ProportionMethod, *, is_binomial: bool = True
    ) -> "Proportion":
        """It is not binomial at a cutoff that the cases chose, or with clusters or weights."""
        if not is_binomial:
            return cls(hits, total, small_count=SMALL_UNSURE_COUNT)
        is_guarded = method == "modified_wilson" and total >= LEAST_GUARDED
        return cls(hits, total, small_count=SMALL_COUNT if is_guarded else 0)

    @property
    def effective(self) -> tuple[float, float]:
        return self.hits / self.design_effect, self.total / self.design_effect

    def limits(self, level: Level, method: ProportionMethod = "wilson") -> tuple[float, float]:
        if not self.total:
            return math.nan, math.nan
        hits, total = self.effective
        if method == "clopper_pearson":
            return clopper_pearson(hits, total, level)
        lower = _guard(level.lower, hits, self.small_count)
        return wilson(
            hits, total, Level(lower, _guard(level.upper, total - hits, self.small_count))
        )

    def estimate(self, level: Level, method: ProportionMethod = "wilson") -> Estimate:
        share = self.hits / self.total if self.total else math.nan
        return Estimate.of(share, *self.limits(level, method))


def wilson(hits: float, total: float, level: Level) -> tuple[float, float]:
    """The score interval, without continuity correction (Wilson 1927)."""

    def limit(z: float) -> float:
        reach = z * math.sqrt(hits * (total - hits) / total + z * z / 4)
        return (hits + z * z / 2 + reach) / (total + z * z)

    return (
        limit(-critical_value(level.lower)) if hits else 0.0,
        limit(critical_value(level.upper)) if hits < total else 1.0,
    )


def _guard(confidence: float, count: float, small_count: int) -> float:
    """The level at which a score limit shrinks a small count as far as Poisson's limit does.

    Where a sample will probably have no error, one error puts the truth outside the plain score
    interval. This follows the remedy of Brown, Cai and DasGupta (Stat Sci 2001;16:101).
    """
    if not 0 < count < small_count - 1e-9:  # weights may round an exact count to less
        return confidence
    count = max(count, 1)
    least = gammaincinv(count, 1 - confidence)
    return min(max(confidence, math.erf((count - least) / math.sqrt(2 * least))), 1 - 1e-15)


def clopper_pearson(hits: float, total: float, level: Level) -> tuple[float, float]:
    """The exact binomial interval (Clopper and Pearson 1934)."""
    misses = total - hits
    return (
        float(betaincinv(hits, misses + 1, (1 - level.lower) / 2)) if hits else 0.0,
        1 - float(betaincinv(misses, hits + 1, (1 - level.upper) / 2)) if misses else 1.0,
    )


def koopman(top: Proportion, bottom: Proportion, level: Level) -> tuple[float, float]:
    """Score limits of the ratio of two proportions (Koopman 1984). The upper may be infinite."""

    def least(above: Proportion, below: Proportion, confidence: float) -> float:
        (x, m), (y, n) = above.effective, below.effective
        level = _guard(confidence, x, above.small_count)
        if (n - y) * x * m > (m - x) * y * n:  # the ratio then varies most with the other's misses
            level = max(level, _guard(confidence, n - y, below.small_count))
        return _koopman_lower(x, m, y, n, critical_value(level))

    return (
        least(top, bottom, level.lower) if top.hits else 0.0,
        1 / least(bottom, top, level.upper) if bottom.hits else math.inf,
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
