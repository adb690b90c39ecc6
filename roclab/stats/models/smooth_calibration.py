"""A smooth calibration curve: the outcome regressed on a spline of the predicted log odds."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy.special import expit, logit

from roclab.arrays import FloatArray
from roclab.stats.clusters import effective_sizes
from roclab.stats.curve.tally import Cases
from roclab.stats.estimates import critical_value
from roclab.stats.models.logistic import (
    CollinearError,
    SeparationError,
    design_covariance,
    fit_logistic,
    predict,
    with_constant,
)

POINTS = 41
DRAWN = 0.01, 0.99  # the quantiles of the predictions between which the curve is given
# Harrell's quantiles for the knots, by the least size of the smaller class that bears so many.
KNOTS = {
    200: (0.05, 0.275, 0.5, 0.725, 0.95),
    100: (0.05, 0.35, 0.65, 0.95),
    10: (0.1, 0.5, 0.9),
}


@dataclass(frozen=True)
class SmoothCalibration:
    """Parallel lists, from the 1st to the 99th percentile of the predicted probabilities."""

    predicted: Annotated[FloatArray, "Evenly spaced."]
    observed: Annotated[FloatArray, "The smoothed share that is positive."]
    lower: Annotated[FloatArray, "Its pointwise lower limit."]
    upper: Annotated[FloatArray, "Its pointwise upper limit."]
    knots: Annotated[FloatArray, "The probabilities at the spline's knots."]
    mean_error: Annotated[
        float, "The cases' mean distance from the curve: the integrated calibration index."
    ]


def smooth_calibration(cases: Cases, confidence: float) -> SmoothCalibration | None:
    """Of probabilities inside (0, 1). None if cases or values are too few, or classes separate."""
    if cases.positive.all() or not cases.positive.any():
        return None
    fewest = min(cases.counted.positives, cases.counted.negatives)
    shares = next((shares for least, shares in KNOTS.items() if fewest >= least), ())
    if len(knots := np.unique(_quantiles(cases, shares))) < 3:
        return None
    terms, weights = _spline(logit(cases.scores), logit(knots)), cases.weights
    try:
        fit = fit_logistic(terms, cases.positive, weights)
    except (CollinearError, SeparationError):
        return None
    fitted = expit(predict(fit.coefficients, terms))
    first, last = _quantiles(cases, DRAWN)
    predicted = np.linspace(first, last, POINTS)
    grid = with_constant(_spline(logit(predicted), logit(knots)))
    variances, df = (fit.covariance @ grid * grid).sum(axis=0), None
    if not cases.is_simple:
        # The sandwich is too small in a tail that holds only one class.
        sandwich = (design_covariance(fit, cases, terms, fitted) @ grid * grid).sum(axis=0)
        variances = np.maximum(sandwich, variances * weights.sum() / cases.size)
        df = max(min(effective_sizes(cases, confidence=confidence)) - len(grid), 1.0)
    centre, reach = (
        fit.coefficients @ grid,
        critical_value(confidence, df) * np.sqrt(abs(variances)),
    )
    error = float(np.average(np.abs(fitted - cases.scores), weights=weights))
    return SmoothCalibration(
        predicted, expit(centre), expit(centre - reach), expit(centre + reach), knots, error
    )


def _quantiles(cases: Cases, shares: tuple[float, ...]) -> FloatArray:
    """Observed values, so that counts and rows give the same ones."""
    tally = cases.tally
    passed = np.cumsum((tally.positives_by_score + tally.negatives_by_score)[::-1])
    places = np.searchsorted(passed, np.array(shares) * passed[-1] * (1 - 1e-12))
    return np.asarray(tally.scores[::-1][places])


def _spline(x: FloatArray, knots: FloatArray) -> FloatArray:
    """The terms of a restricted cubic spline, which is straight beyond its outer knots."""
    beyond = np.maximum(x - knots[:-1, None], 0)
    last = np.maximum(x - knots[-1], 0)
    bends = (beyond * beyond * beyond - last * last * last) / (knots[-1] - knots[:-1, None])
    return np.vstack([x, bends[:-1] - bends[-1]])
