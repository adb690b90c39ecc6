"""Whether predicted probabilities come true."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import numpy as np
from scipy.special import logit

from roclab.arrays import FloatArray
from roclab.stats.accuracy.proportions import wilson
from roclab.stats.accuracy.ranges import Inference, stretch
from roclab.stats.clusters import design_effect
from roclab.stats.curve.tally import Cases
from roclab.stats.estimates import Estimate, critical_value
from roclab.stats.models.logistic import CollinearError, SeparationError, fit_logistic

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


def calibration(cases: Cases, inference: Inference, *, in_sample: bool) -> Calibration:
    uncertain = cases.take(np.flatnonzero((cases.scores > 0) & (cases.scores < 1)))
    slope = intercept = None
    if not in_sample and len(uncertain.scores):
        log_odds = logit(uncertain.scores)
        slope = _last_coefficient(uncertain, log_odds[None], 0.0, inference.confidence)
        intercept = _last_coefficient(
            uncertain, np.empty((0, len(log_odds))), log_odds, inference.confidence
        )
    brier = _brier(cases, inference.confidence)
    return Calibration(
        brier, slope, intercept, cases.size - uncertain.size, _bins(cases, inference)
    )


def _last_coefficient(
    cases: Cases, terms: FloatArray, offset: FloatArray | float, confidence: float
) -> Estimate | None:
    try:
        fit = fit_logistic(
            terms, cases.positive, cases.weights, clusters=cases.subjects, offset=offset
        )
    except (CollinearError, SeparationError):
        return None
    value, reach = (
        fit.coefficients[-1],
        critical_value(confidence) * math.sqrt(fit.covariance[-1, -1]),
    )
    return Estimate.of(value, value - reach, value + reach)


def _brier(cases: Cases, confidence: float) -> Estimate:
    """With Wilson's interval at the sample size that has the squared errors' variance."""
    errors, weights = (cases.scores - cases.positive) ** 2, cases.weights
    mean = float(errors @ weights) / cases.size
    spread = float((errors - mean) ** 2 @ weights) / (cases.size - 1)
    size = cases.size * (mean * (1 - mean) / spread if spread > 1e-24 else 1)
    if cases.subjects is not None:
        size /= design_effect(errors, cases.subjects, weights, confidence=confidence)
    return Estimate(mean, wilson(mean * size, size, confidence))


def _bins(cases: Cases, inference: Inference) -> tuple[CalibrationBin, ...]:
    called = cases.tally.tp + cases.tally.fp
    expected = cases.tally.scores * np.diff(called)
    edges = np.unique(np.searchsorted(called * BINS, np.arange(BINS + 1) * called[-1]))
    bins = []
    for start, stop in pairwise(edges.tolist()):
        within = stretch(cases, start, stop, confidence=inference.confidence).positive_within
        predicted = float(expected[start:stop].sum()) / within.total
        bins.append(CalibrationBin(within.total, predicted, inference.proportion(within)))
    return tuple(reversed(bins))
