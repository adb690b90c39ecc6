"""A test that two curves cross: that each is the better one somewhere."""

import math

import numpy as np

from roclab.arrays import FloatArray
from roclab.memo import remembered
from roclab.stats.clusters import effective_sizes
from roclab.stats.compiled import kernel
from roclab.stats.curve.tally import Cases
from roclab.stats.estimates import critical_value

STEPS = np.linspace(0, 2, 401)  # of sensitivity + 1 − specificity
ALLOWANCE = 0.15  # found by simulation, for large samples whose curves touch over a long way


def curves_cross(a: Cases, b: Cases, *, confidence: float) -> bool:
    """Whether each curve leads somewhere by more than chance allows.

    On arcsine axes a difference in either rate has a variance of 1 everywhere. The curves' distance
    across the diagonal then has a variance of at most 1, and near ½ but for their very ends. That
    slack nearly pays for looking along the whole curve.
    """
    own, others = (effective_sizes(cases, confidence=confidence) for cases in (a, b))
    sizes = [2 / (1 / x + 1 / y) for x, y in zip(own, others, strict=True)]  # harmonic means
    on_axes = _on_own_axes if own == others else _on_axes
    lead = _least_lead(on_axes(a, *sizes), on_axes(b, *sizes))
    return lead > critical_value(confidence) + ALLOWANCE


def _on_axes(cases: Cases, positives: float, negatives: float) -> FloatArray:
    angles = np.arcsin(_roots(_rates(cases), (positives, negatives)))
    angles[0] *= math.sqrt(2 * positives)
    angles[1] *= math.sqrt(2 * negatives)
    return angles


_on_own_axes = remembered(_on_axes)


@kernel
def _roots(rates: FloatArray, sizes: tuple[float, float]) -> FloatArray:
    """Anscombe's 3/8 keeps the variance steady near a rate of 0 or 1."""
    roots = np.empty(rates.shape)
    for side, size in enumerate(sizes):
        for step in range(rates.shape[1]):
            roots[side, step] = np.sqrt((rates[side, step] * size + 3 / 8) / (size + 3 / 4))
    return roots


@kernel
def _least_lead(a: FloatArray, b: FloatArray) -> float:
    """The lesser of the two curves' greatest leads, each taken across the diagonal."""
    most, least, k, last = -np.inf, np.inf, 0, b.shape[1] - 1
    for i in range(a.shape[1]):
        along = a[0, i] + a[1, i]
        while k < last - 1 and b[0, k + 1] + b[1, k + 1] <= along:
            k += 1
        start, stop = b[0, k] + b[1, k], b[0, k + 1] + b[1, k + 1]
        share = min(max((along - start) / (stop - start), 0.0), 1.0)
        lead = a[0, i] - b[0, k] - share * (b[0, k + 1] - b[0, k])
        most, least = max(most, lead), min(least, lead)
    return min(most, -least)


@remembered  # a curve is in many pairs
def _rates(cases: Cases) -> FloatArray:
    """The true and the false positive rate at each of the steps."""
    tally = cases.tally
    rates = tally.tp / tally.positives, tally.fp / tally.negatives
    return np.array([np.interp(STEPS, rates[0] + rates[1], rate) for rate in rates])
