"""Percentile limits of replicates, by NumPy's default (linear) quantile."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from roclab.arrays import FloatArray
from roclab.stats.estimates import Interval, interval


@dataclass(frozen=True)
class BootstrapInterval:
    """Percentile limits from the bootstrap."""

    ci: Interval | None
    undefined: Annotated[int, "Replicates left out because the measure was 0/0 in them."] = 0


def bootstrap_interval(replicates: FloatArray, *, confidence: float) -> BootstrapInterval:
    ordered = np.sort(replicates)
    defined = int(np.searchsorted(ordered, np.nan))
    if not defined:
        return BootstrapInterval(None, len(ordered))
    (low, low_next), (high_next, high), weight = neighbours(ordered[:defined], defined, confidence)
    limits = _between(low, low_next, weight), _between(high, high_next, weight)
    return BootstrapInterval(interval(*limits), len(ordered) - defined)


def band_limits(
    tails: FloatArray, total: int, *, confidence: float
) -> tuple[FloatArray, FloatArray]:
    """Limits for each row, which need hold only the `extremes` of each part of the replicates."""
    (low, low_next), (high_next, high), weight = neighbours(np.sort(tails).T, total, confidence)
    return low + weight * (low_next - low), high + weight * (high_next - high)


def extremes(part: FloatArray, total: int, *, confidence: float) -> FloatArray:
    """Of each row, only the values that can become a limit once all `total` are known."""
    keep = math.floor(_position(total, confidence)) + 2
    if part.shape[1] <= 2 * keep:
        return part
    ordered = np.sort(part)
    return np.hstack([ordered[:, :keep], ordered[:, -keep:]])


def neighbours(
    ordered: FloatArray, total: int, confidence: float
) -> tuple[FloatArray, FloatArray, float]:
    """The two values around each limit, and how far a limit lies from the outer to the inner."""
    weight, outer = math.modf(_position(total, confidence))
    low, high = int(outer), len(ordered) - 1 - int(outer)
    step = int(weight > 0)
    return ordered[[low, low + step]], ordered[[high - step, high]], weight


def _position(total: int, confidence: float) -> float:
    return (total - 1) * (1 - confidence) / 2


def _between(outer: float, inner: float, weight: float) -> float:
    return outer if math.isinf(outer) else outer + weight * (inner - outer)
