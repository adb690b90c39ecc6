"""The AUC with its standard error, interval and test against one half."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

from scipy.optimize import brentq
from scipy.special import betaln, logit

from roclab.stats.curve.geometry import area
from roclab.stats.curve.influence import Influence, has_variance, independent_units, variance
from roclab.stats.curve.tally import Cases, Tally
from roclab.stats.estimates import Interval, critical_value, logit_limits, p_value
from roclab.stats.resampling.limits import BootstrapInterval


@dataclass(frozen=True)
class Auc:
    """The area under the curve. With one observation in a class only the estimate is given."""

    estimate: Annotated[float, "The chance that a positive case outranks a negative one."]
    se: Annotated[float | None, "DeLong's standard error; Obuchowski's with clusters."] = None
    ci: Annotated[Interval | None, "The interval to report, made as `method` says."] = None
    p_value: Annotated[float | None, "Two-sided, against 0.5."] = None
    method: Annotated[
        Literal["delong", "delong_logit", "score"] | None,
        "Symmetric; on the logit scale where that would touch 0 or 1; or Newcombe's score "
        "interval and the Mann-Whitney test where the standard error is 0.",
    ] = None
    wald_ci: Annotated[Interval | None, "The symmetric interval, clipped to [0, 1]."] = None
    logit_ci: Annotated[Interval | None, "The interval on the logit scale."] = None
    bootstrap: BootstrapInterval | None = None


def auc_influence(tally: Tally) -> Influence:
    """DeLong's placements, centred in integers so that a variance of zero is exactly zero."""
    positives, negatives = tally.positives, tally.negatives
    positives_ahead, negatives_ahead = tally.tp[1:] + tally.tp[:-1], tally.fp[1:] + tally.fp[:-1]
    doubled_pairs = 2 * positives * negatives
    in_order = int(positives_ahead @ tally.negatives_by_score)
    negatives_ahead *= -positives
    negatives_ahead += doubled_pairs - in_order
    positives_ahead *= negatives
    positives_ahead -= in_order
    return Influence(
        negatives_ahead / float(doubled_pairs * positives),
        positives_ahead / float(doubled_pairs * negatives),
    )


def estimate_auc(cases: Cases, *, confidence: float) -> Auc:
    auc = area(cases.tally.tp, cases.tally.fp)
    if not has_variance(cases):
        return Auc(auc)
    se = math.sqrt(variance(cases, auc_influence(cases.tally)))
    reach = critical_value(confidence) * se
    wald = max(auc - reach, 0.0), min(auc + reach, 1.0)
    if se == 0:
        positives, negatives, _ = independent_units(cases)
        limits = _score_limits(auc, positives, negatives, confidence)
        return Auc(auc, se, limits, _mann_whitney(auc, positives, negatives), "score", wald)
    on_logit = logit_limits(auc, se, confidence)
    if wald[0] > 0 and wald[1] < 1:
        return Auc(auc, se, wald, p_value((auc - 0.5) / se), "delong", wald, on_logit)
    statistic = float(logit(auc)) * auc * (1 - auc) / se
    return Auc(auc, se, on_logit, p_value(statistic), "delong_logit", wald, on_logit)


def _score_variance(auc: float, positives: int, negatives: int) -> float:
    shape = (1 - auc) / (2 - auc) + auc / (1 + auc)
    return (
        auc * (1 - auc) * (1 + ((positives + negatives) / 2 - 1) * shape) / (positives * negatives)
    )


def _score_limits(auc: float, positives: int, negatives: int, confidence: float) -> Interval:
    """Newcombe's method 5 (2006)."""
    z = critical_value(confidence)

    def lower_limit(observed: float) -> float:
        def excess(true: float) -> float:
            return observed - true - z * math.sqrt(_score_variance(true, positives, negatives))

        inside = min(observed, 1 - 1e-15)
        return float(brentq(excess, 0, inside, xtol=1e-14)) if excess(inside) < 0 else observed

    return lower_limit(auc), 1 - lower_limit(1 - auc)


def _mann_whitney(auc: float, positives: int, negatives: int) -> float:
    if auc not in (0, 1):
        return p_value((auc - 0.5) / math.sqrt(_score_variance(0.5, positives, negatives)))
    # Exact: of all the ways to deal out the labels, two separate the classes.
    log_ways = -math.log(positives + negatives + 1) - betaln(positives + 1, negatives + 1)
    return min(2 * math.exp(-log_ways), 1.0)
