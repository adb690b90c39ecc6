"""Two tests' sensitivity, or specificity, in the same cases (McNemar 1947)."""

import math
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from scipy.special import betainc

from roclab.arrays import BoolArray
from roclab.stats.clusters import design_effect
from roclab.stats.curve.tally import Cases
from roclab.stats.estimates import LEAST_P, Alternative, Estimate, critical_value


@dataclass(frozen=True)
class McNemar:
    """McNemar's exact test within one class."""

    n: Annotated[int | float, "Cases of the class that have both results, or their weight."]
    only_a: Annotated[int | float, "Cases that only a gets right."]
    only_b: Annotated[int | float, "Cases that only b gets right."]
    difference: Annotated[Estimate, "a minus b, with Bonett and Price's interval."]
    p_value: Annotated[float, "Not adjusted."]


class Discordance(NamedTuple):
    """What McNemar's test needs to know of one class."""

    n: float
    only_a: float
    only_b: float
    design_effect: float


def discordance(
    right_a: BoolArray, right_b: BoolArray, cases: Cases, *, confidence: float
) -> Discordance:
    """Count the cases of one class that only one of two tests gets right."""
    weights, lead = cases.weights, right_a.astype(np.float64) - right_b
    effect = design_effect(cases, lead, confidence=confidence)
    return Discordance(weights.sum(), weights[lead > 0].sum(), weights[lead < 0].sum(), effect)


def mcnemar(counts: Discordance, *, confidence: float, alternative: Alternative) -> McNemar:
    """The exact test, with Bonett and Price's interval. Clustered counts shrink by their effect."""
    size, only_a, only_b, effect = counts
    a, b, n = only_a / effect, only_b / effect, size / effect

    greater, less = (float(betainc(x, y + 1, 0.5)) if x else 1.0 for x, y in ((a, b), (b, a)))
    p_values = {"greater": greater, "less": less, "two_sided": min(2 * greater, 2 * less, 1.0)}

    share_a, share_b = (a + 1) / (n + 2), (b + 1) / (n + 2)
    centre = share_a - share_b
    reach = critical_value(confidence) * math.sqrt((share_a + share_b - centre**2) / (n + 2))
    limits = max(centre - reach, -1.0), min(centre + reach, 1.0)
    difference = Estimate((only_a - only_b) / size, limits)
    amounts = (int(x) if float(x).is_integer() else x for x in (size, only_a, only_b))
    return McNemar(
        next(amounts), next(amounts), next(amounts), difference, max(p_values[alternative], LEAST_P)
    )
