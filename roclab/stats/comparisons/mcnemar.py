"""Two tests' sensitivity, or specificity, in the same cases (McNemar 1947)."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy.special import betainc

from roclab.arrays import BoolArray
from roclab.stats.clusters import design_effect
from roclab.stats.curve.tally import Cases
from roclab.stats.estimates import Alternative, Estimate, critical_value


@dataclass(frozen=True)
class McNemar:
    """McNemar's exact test within one class."""

    n: Annotated[int, "Cases of the class that have both results."]
    only_a: Annotated[int, "Cases that only a gets right."]
    only_b: Annotated[int, "Cases that only b gets right."]
    difference: Annotated[Estimate, "a minus b, with Bonett and Price's interval."]
    p_value: Annotated[float, "Not adjusted."]


def mcnemar(
    right_a: BoolArray,
    right_b: BoolArray,
    cases: Cases,
    *,
    confidence: float,
    alternative: Alternative,
) -> McNemar:
    """`cases` are those of one class. Clustered counts shrink by their design effect."""
    weights, lead = cases.weights, right_a.astype(np.float64) - right_b
    only_a, only_b = int(weights[lead > 0].sum()), int(weights[lead < 0].sum())
    effect = 1.0
    if cases.subjects is not None:
        effect = design_effect(lead, cases.subjects, weights, confidence=confidence)
    a, b, n = only_a / effect, only_b / effect, cases.size / effect

    greater, less = (float(betainc(x, y + 1, 0.5)) if x else 1.0 for x, y in ((a, b), (b, a)))
    p_values = {"greater": greater, "less": less, "two_sided": min(2 * greater, 2 * less, 1.0)}

    share_a, share_b = (a + 1) / (n + 2), (b + 1) / (n + 2)
    centre = share_a - share_b
    reach = critical_value(confidence) * math.sqrt((share_a + share_b - centre**2) / (n + 2))
    limits = max(centre - reach, -1.0), min(centre + reach, 1.0)
    difference = Estimate((only_a - only_b) / cases.size, limits)
    return McNemar(cases.size, only_a, only_b, difference, p_values[alternative])
