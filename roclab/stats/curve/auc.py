"""The AUC with its standard error, interval and test against one half."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np

from roclab.stats.clusters import effective_sizes, effective_units, null_sizes, subject_df
from roclab.stats.curve.influence import (
    auc_influence,
    has_variance,
    independent_variances,
    variance,
)
from roclab.stats.curve.mann_whitney import mann_whitney
from roclab.stats.curve.moments import AucMoments, auc_moments
from roclab.stats.curve.tally import Cases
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
    moments = auc_moments(tally.tp, tally.fp)
    auc = moments.auc
    if not has_variance(cases):
        return Auc(auc)
    se = math.sqrt(moments.variance if cases.is_simple else variance(cases, auc_influence(tally)))
    positives, negatives = effective_sizes(cases, confidence=confidence)
    if not cases.is_simple:
        effective = tally.scaled(positives / tally.positives, negatives / tally.negatives)
        moments = auc_moments(effective.tp, effective.fp)._replace(auc=auc)
    widened = se * (critical_value(confidence, subject_df(cases)) / critical_value(confidence))
    low, high, symmetric = auc_limits(moments, widened, min(positives, negatives), confidence)
    reach = critical_value(confidence) * se
    return Auc(
        estimate=auc,
        se=se,
        ci=(float(low), float(high)),
        p_value=_against_one_half(cases, moments, se),
        method="delong" if symmetric else "jeffreys",
        test="mann_whitney",
        wald_ci=(max(auc - reach, 0.0), min(auc + reach, 1.0)),
        logit_ci=logit_limits(auc, se, confidence) if se else None,
        wald_p_value=p_value((auc - 0.5) / se) if se else None,
    )


def auc_limits(moments: AucMoments, se: Any, fewer: Any, confidence: float) -> tuple[Any, Any, Any]:
    """The limits, and whether they are the symmetric ones: of one AUC, or of arrays of them.

    `fewer` is the effective size of the smaller class.
    """
    auc, reach = moments.auc, critical_value(confidence) * se
    low, high, from_end = np.array(auc - reach), np.array(auc + reach), np.minimum(auc, 1 - auc)
    # The margin keeps an exact 5, such as 50 × (1 − 0.9), from rounding to less.
    symmetric = (fewer * from_end >= LEAST_MISORDERED - 1e-9) & (se > 0) & (reach < from_end)
    if not symmetric.all():
        every = auc, moments.jeffreys_mean, moments.jeffreys_variance
        estimate, mean, spread = (np.asarray(each)[~symmetric] for each in every)
        low[~symmetric], high[~symmetric] = beta_limits(estimate, mean, spread, confidence)
    return low, high, symmetric


def _against_one_half(cases: Cases, moments: AucMoments, se: float) -> float:
    tally, counted = cases.tally, cases.counted
    if cases.is_simple:
        return float(mann_whitney(tally.positives, tally.negatives, moments.auc, moments.ties))
    positives, negatives = effective_units(cases)
    if cases.case_weights is not None:
        tally = tally.scaled(
            counted.positives / tally.positives, counted.negatives / tally.negatives
        )
    # Where nothing varies, the rows of a subject are taken to be fully correlated.
    effect = (1 / positives + 1 / negatives) / (1 / tally.positives + 1 / tally.negatives)
    if se:
        effect = se**2 / sum(independent_variances(tally, auc_influence(tally)))
    if cases.case_weights is not None:
        spread = sum(1 / size for size in null_sizes(cases))
        effect = max(effect, spread / (1 / tally.positives + 1 / tally.negatives))
    df = (1 / positives + 1 / negatives) ** 2 / sum(
        1 / (size**2 * (size - 1)) for size in (positives, negatives)
    )
    own = auc_moments(tally.tp, tally.fp)
    return float(mann_whitney(tally.positives, tally.negatives, own.auc, own.ties, effect, df))
