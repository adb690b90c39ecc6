"""A test that two curves cross: that each is the better one somewhere."""

import numpy as np

from roclab.arrays import FloatArray
from roclab.memo import remembered
from roclab.stats.clusters import effective_sizes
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
    sizes = [effective_sizes(c, confidence=confidence) for c in (a, b)]
    size = 2 / (1 / np.array(sizes)).sum(axis=0)[:, None]  # the harmonic mean for each class
    # Anscombe's 3/8 keeps the variance steady near a rate of 0 or 1.
    shares = (np.array([_rates(a), _rates(b)]) * size + 3 / 8) / (size + 3 / 4)
    (height, across), (other_height, other_across) = np.arcsin(np.sqrt(shares)) * np.sqrt(2 * size)
    along, other_along = height + across, other_height + other_across
    lead = height - np.interp(along, other_along, other_height)
    return bool(min(lead.max(), -lead.min()) > critical_value(confidence) + ALLOWANCE)


@remembered  # a curve is in many pairs
def _rates(cases: Cases) -> FloatArray:
    """The true and the false positive rate at each of the steps."""
    tally = cases.tally
    rates = tally.tp / tally.positives, tally.fp / tally.negatives
    return np.array([np.interp(STEPS, rates[0] + rates[1], rate) for rate in rates])
