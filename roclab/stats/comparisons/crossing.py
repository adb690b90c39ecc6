"""A test that two curves cross: that each is the better one somewhere."""

import numpy as np

from roclab.arrays import FloatArray
from roclab.stats.clusters import effective_sizes
from roclab.stats.curve.tally import Cases, Tally
from roclab.stats.estimates import critical_value

STEPS = np.linspace(0, 2, 401)  # of sensitivity + 1 − specificity
ALLOWANCE = 0.15  # found by simulation, for large samples whose curves touch over a long way


def curves_cross(a: Cases, b: Cases, *, confidence: float) -> bool:
    """Whether each curve leads somewhere by more than chance allows.

    On arcsine axes a difference in either rate has a variance of 1 everywhere. The curves' distance
    across the diagonal then has a variance of at most 1, and near ½ but for their very ends. That
    slack nearly pays for looking along the whole curve.
    """
    sizes = [effective_sizes(c, confidence=confidence) for c in (a, b)]
    positives, negatives = 1 / (1 / np.array(sizes)).sum(axis=0)
    (along, height), (other_along, other_height) = (
        _stabilized(cases.tally, positives, negatives) for cases in (a, b)
    )
    lead = height - np.interp(along, other_along, other_height)
    return bool(min(lead.max(), -lead.min()) > critical_value(confidence) + ALLOWANCE)


def _stabilized(tally: Tally, positives: float, negatives: float) -> tuple[FloatArray, FloatArray]:
    """Places along a curve, and its height at each, in standard errors."""
    rates = tally.tp / tally.positives, tally.fp / tally.negatives
    travelled = rates[0] + rates[1]
    up, across = (
        # Anscombe's 3/8 keeps the variance steady near a rate of 0 or 1.
        np.arcsin(
            np.sqrt((np.interp(STEPS, travelled, rate) * 2 * size + 3 / 8) / (2 * size + 3 / 4))
        )
        * (2 * np.sqrt(size))
        for rate, size in zip(rates, (positives, negatives), strict=True)
    )
    return up + across, up
