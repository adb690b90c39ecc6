"""A test that two curves cross: that each is the better one somewhere."""

from collections.abc import Sequence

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
    own, others = (
        effective_sizes(a, confidence=confidence),
        effective_sizes(b, confidence=confidence),
    )
    if own == others:
        ours, theirs = _on_own_axes(a, own), _on_own_axes(b, own)
    else:
        sizes = [2 / (1 / x + 1 / y) for x, y in zip(own, others, strict=True)]  # harmonic means
        ours, theirs = _on_axes(a, sizes), _on_axes(b, sizes)
    return _least_lead(ours, theirs) > critical_value(confidence) + ALLOWANCE


def _on_axes(cases: Cases, sizes: Sequence[float]) -> FloatArray:
    """The rates on arcsine axes. Anscombe's 3/8 keeps their variance steady near 0 and 1."""
    size = np.array(sizes)[:, None]
    return np.asarray(
        np.arcsin(np.sqrt((_rates(cases) * size + 3 / 8) / (size + 3 / 4))) * np.sqrt(2 * size)
    )


_on_own_axes = remembered(_on_axes)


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
