"""The AUC with its standard error, interval and test against one half."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from roclab.stats.clusters import effective_sizes
from roclab.stats.curve.geometry import area
from roclab.stats.curve.influence import (
    auc_influence,
    has_variance,
    independent_units,
    independent_variances,
    variance,
)
from roclab.stats.curve.mann_whitney import mann_whitney
from roclab.stats.curve.tally import Cases, Tally
from roclab.stats.estimates import Interval, beta_limits, critical_value, logit_limits, p_value
from roclab.stats.resampling.limits import BootstrapInterval

LEAST_MISORDERED = 5  # cases' worth in the smaller class, for a symmetric interval


@dataclass(frozen=True)
class Auc:
    """The area under the curve. With one observation in a class only the estimate is given."""

    estimate: Annotated[float, "The chance that a positive case outranks a negative one."]
    se: Annotated[float | None, "DeLong's standard error; Obuchowski's with clusters."] = None
    ci: Annotated[Interval | None, "The interval to report, made as `method` says."] = None
    p_value: Annotated[
        float | None,
        "Mann and Whitney's, two-sided. For a model on its own rows, that of all its terms.",
    ] = None
    method: Annotated[
        Literal["delong", "jeffreys", "delong_logit", "score"] | None,
        "`delong` is the symmetric interval, and `jeffreys` replaces it where cases are few or "
        "the AUC is near 0 or 1. The other two occur only in results stored by version 0.1.",
    ] = None
    wald_ci: Annotated[Interval | None, "DeLong's symmetric interval, clipped to [0, 1]."] = None
    logit_ci: Annotated[Interval | None, "The interval on the logit scale."] = None
    wald_p_value: Annotated[float | None, "DeLong's z test against 0.5, two-sided."] = None
    test: Annotated[
        Literal["mann_whitney", "model"] | None, "What `p_value` is from. Null in version 0.1."
    ] = None
    bootstrap: BootstrapInterval | None = None


def estimate_auc(cases: Cases, *, confidence: float) -> Auc:
    """Estimate the AUC.

    The standard error is that of DeLong, DeLong and Clarke-Pearson (Biometrics 1988;44:837).

    Args:
        cases: The scores and classes, with their counts, clusters and weights.
        confidence: The level of the intervals.

    Example:
        >>> positive = np.array([True, False, True, False])
        >>> cases = Cases(np.array([4.0, 3, 2, 1]), positive, rows=np.arange(4))
        >>> estimate_auc(cases, confidence=0.95).estimate
        0.75
    """
    tally = cases.tally
    auc = area(tally.tp, tally.fp)
    if not has_variance(cases):
        return Auc(auc)
    influence = auc_influence(tally)
    se = math.sqrt(variance(cases, influence))
    reach = critical_value(confidence) * se
    wald = max(auc - reach, 0.0), min(auc + reach, 1.0)
    positives, negatives = effective_sizes(cases, confidence=confidence)
    misordered = min(positives, negatives) * min(auc, 1 - auc)
    # The margin keeps an exact 5, such as 50 × (1 − 0.9), from rounding to less.
    symmetric = misordered >= LEAST_MISORDERED - 1e-9 and se > 0 and wald[0] > 0 and wald[1] < 1
    ci = wald
    if not symmetric:
        effective = tally.scaled(positives / tally.positives, negatives / tally.negatives)
        ci = beta_limits(auc, *jeffreys_moments(effective), confidence)
    return Auc(
        estimate=auc,
        se=se,
        ci=ci,
        p_value=_against_one_half(cases, auc, se, (positives, negatives)),
        method="delong" if symmetric else "jeffreys",
        test="mann_whitney",
        wald_ci=wald,
        logit_ci=logit_limits(auc, se, confidence) if se else None,
        wald_p_value=p_value((auc - 0.5) / se) if se else None,
    )


def jeffreys_moments(tally: Tally) -> tuple[float, float]:
    """The AUC's mean and variance under Dirichlet weights, with half cases at both ends."""
    positive, negative = (
        np.concatenate([[0.5], counts, [0.5]]) / (size + 1)
        for counts, size in (
            (tally.positives_by_score, tally.positives),
            (tally.negatives_by_score, tally.negatives),
        )
    )
    of_positive = 1 - np.cumsum(negative) + negative / 2
    of_negative = np.cumsum(positive) - positive / 2
    mean = float(positive @ of_positive)
    spread = (
        (tally.negatives + 1) * float(positive @ (of_positive - mean) ** 2)
        + (tally.positives + 1) * float(negative @ (of_negative - mean) ** 2)
        + mean * (1 - mean)
        - float(positive @ negative) / 4  # a tied pair scores one half
    )
    return mean, spread / ((tally.positives + 2) * (tally.negatives + 2))


def _against_one_half(cases: Cases, auc: float, se: float, effective: tuple[float, float]) -> float:
    tally, counted = cases.tally, cases.counted
    if cases.is_simple:
        return mann_whitney(tally, auc)
    positives: float
    negatives: float
    positives, negatives, _ = independent_units(cases)
    if cases.case_weights is not None:
        positives, negatives = np.clip(effective, 2, (positives, negatives)).tolist()
        tally = tally.scaled(
            counted.positives / tally.positives, counted.negatives / tally.negatives
        )
    # Where nothing varies, the rows of a subject are taken to be fully correlated.
    effect = (1 / positives + 1 / negatives) / (1 / tally.positives + 1 / tally.negatives)
    if se:
        effect = se**2 / sum(independent_variances(tally, auc_influence(tally)))
    df = (1 / positives + 1 / negatives) ** 2 / sum(
        1 / (size**2 * (size - 1)) for size in (positives, negatives)
    )
    return mann_whitney(tally, auc, effect, df)
