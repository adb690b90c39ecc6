"""Whether predicted probabilities come true."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import numpy as np
from scipy.special import expit, logit

from roclab.arrays import FloatArray
from roclab.stats.accuracy.ranges import Inference, score_range
from roclab.stats.clusters import design_effect, effective_units, subject_df
from roclab.stats.curve.influence import has_variance
from roclab.stats.curve.tally import Cases
from roclab.stats.estimates import Estimate, Level, beta_limits, critical_value
from roclab.stats.models.logistic import (
    CollinearError,
    SeparationError,
    design_covariance,
    fit_logistic,
    predict,
)
from roclab.stats.models.smooth_calibration import SmoothCalibration, smooth_calibration

BINS = 10


@dataclass(frozen=True)
class CalibrationBin:
    """About a tenth of the cases. Equal probabilities stay together."""

    cases: Annotated[int, "How many it holds."]
    predicted: Annotated[float, "The mean predicted probability."]
    observed: Annotated[Estimate, "The share that is positive."]


@dataclass(frozen=True)
class Calibration:
    """Agreement between probabilities and outcomes, at the sample's own prevalence."""

    brier: Annotated[Estimate, "The mean squared error of the probabilities."]
    slope: Annotated[
        Estimate | None, "Ideally 1. Null in a model's own rows, where it is 1 by construction."
    ]
    intercept: Annotated[Estimate | None, "Calibration in the large, ideally 0. Null likewise."]
    certain: Annotated[
        int, "Cases with a probability of exactly 0 or 1, which slope and intercept cannot use."
    ]
    bins: tuple[CalibrationBin, ...]
    smooth: Annotated[
        SmoothCalibration | None, "Null with under 10 cases in a class, or with too few values."
    ] = None


def calibration(cases: Cases, inference: Inference, *, in_sample: bool) -> Calibration:
    inside = (cases.scores > 0) & (cases.scores < 1)
    uncertain = cases if inside.all() else cases.take(np.flatnonzero(inside))
    slope = intercept = None
    if not in_sample and len(uncertain.scores):
        log_odds = logit(uncertain.scores)
        slope = _last_coefficient(uncertain, log_odds[None], 0.0, inference.confidence)
        intercept = _last_coefficient(
            uncertain, np.empty((0, len(log_odds))), log_odds, inference.confidence
        )
    brier = brier_score(cases, inference.confidence)
    smooth = smooth_calibration(uncertain, inference.confidence)
    return Calibration(
        brier, slope, intercept, cases.size - uncertain.size, _bins(cases, inference), smooth
    )


def _last_coefficient(
    cases: Cases, terms: FloatArray, offset: FloatArray | float, confidence: float
) -> Estimate | None:
    clusters = cases.subjects if cases.case_weights is None else None
    try:
        fit = fit_logistic(terms, cases.positive, cases.weights, clusters=clusters, offset=offset)
    except (CollinearError, SeparationError):
        return None
    value, variance = fit.coefficients[-1], fit.covariance[-1, -1]
    df: float | None = subject_df(cases)
    if cases.case_weights is not None:
        risks = expit(predict(fit.coefficients, terms) + offset)
        variance = (
            design_covariance(fit, cases, terms, risks)[-1, -1] if has_variance(cases) else math.nan
        )
        df = max(min(effective_units(cases)) - 1, 1)
    reach = critical_value(confidence, df) * math.sqrt(variance)
    return Estimate.of(value, value - reach, value + reach)


def brier_score(cases: Cases, confidence: float) -> Estimate:
    """With Jeffreys' interval: half a case is added with no error, and half with the greatest."""
    errors, weights = (cases.scores - cases.positive) ** 2, cases.weights
    total = float(weights.sum())
    mean = float(errors @ weights) / total
    size = total / design_effect(cases, errors, confidence=confidence)
    first, second = (
        (size * float(x) + 0.5) / (size + 1) for x in (mean, errors**2 @ weights / total)
    )
    return Estimate(mean, beta_limits(mean, first, (second - first**2) / (size + 2), confidence))


def _bins(cases: Cases, inference: Inference) -> tuple[CalibrationBin, ...]:
    called = cases.tally.tp + cases.tally.fp
    expected = cases.tally.scores * np.diff(called)
    edges = np.unique(np.searchsorted(called * BINS, np.arange(BINS + 1) * called[-1]))
    bins, passed = [], cases.counted.tp + cases.counted.fp
    for start, stop in pairwise(edges.tolist()):
        within = score_range(cases, start, stop, inference).positive_within
        predicted = float(expected[start:stop].sum()) / within.total
        observed = within.estimate(Level.of(inference.confidence), inference.proportion_method)
        bins.append(CalibrationBin(int(passed[stop] - passed[start]), predicted, observed))
    return tuple(reversed(bins))
