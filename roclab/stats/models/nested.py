"""Whether added terms improve a logistic model that is fitted on the same rows.

DeLong's test is invalid there (Demler, Pencina and D'Agostino, Stat Med 2012;31:2577).
"""

import math
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from roclab.arrays import FloatArray
from roclab.stats.curve.tally import Cases
from roclab.stats.models.logistic import (
    Basis,
    CollinearError,
    SeparationError,
    fit_logistic,
    predict,
)

LEAST_INFORMATION = 5  # Σ p(1 − p) for each coefficient; with less, likelihood ratios run high


class NestedTest(NamedTuple):
    method: Literal["likelihood_ratio", "score"]
    statistic: float  # chi-square; NaN if the terms add nothing that can be tested
    df: int


def nested_test(smaller: FloatArray, larger: FloatArray, cases: Cases) -> NestedTest:
    """The likelihood-ratio test or, for few or clustered cases, Rao's score test.

    Args:
        smaller: The terms of one model, as terms × cases without the intercept.
        larger: Those of another, which must span the first's.
        cases: Their classes, counts and clusters.
    """
    kept = _independent(smaller, cases)
    return _test(kept, _independent(np.vstack([kept, larger]), cases), cases)


def overall_test(terms: FloatArray, cases: Cases) -> NestedTest:
    """The same test of all the terms of a fitted model, whose log odds are the cases' scores."""
    return _test(terms[:0], terms, cases, cases.scores)


def _test(
    kept: FloatArray, terms: FloatArray, cases: Cases, log_odds: FloatArray | None = None
) -> NestedTest:
    """`terms` are independent and start with the `kept` ones. `log_odds` are of their fit."""
    added = len(terms) - len(kept)
    try:
        reduced = fit_logistic(kept, cases.positive, cases.weights)
        risk = expit(predict(reduced.coefficients, kept))
        curvature = risk * (1 - risk) * cases.weights
        if cases.subjects is None and curvature.sum() >= LEAST_INFORMATION * (len(terms) + 1):
            if log_odds is None:
                full = fit_logistic(terms, cases.positive, cases.weights)
                log_odds = predict(full.coefficients, terms)
            likelihood = cases.weights @ log_expit(np.where(cases.positive, log_odds, -log_odds))
            gain = max(2 * (float(likelihood) - reduced.log_likelihood), 0.0)
            return NestedTest("likelihood_ratio", gain if added else math.nan, added)
        new = Basis.of(terms, curvature).rows[1 + len(kept) :]
    except (CollinearError, SeparationError):
        return NestedTest("score", math.nan, added)
    if not added:
        return NestedTest("score", math.nan, added)
    scores = new * ((cases.positive - risk) * cases.weights)
    if cases.subjects is None:
        return NestedTest("score", float((scores.sum(axis=1) ** 2).sum() / curvature.sum()), added)
    # The generalized score statistic, with the variance of the clusters' own scores.
    by_cluster = np.column_stack([np.bincount(cases.subjects, score) for score in scores])
    solution, _, rank, _ = np.linalg.lstsq(by_cluster, np.ones(len(by_cluster)), rcond=1e-10)
    return NestedTest(
        "score", float((by_cluster @ solution).sum()) if rank == added else math.nan, added
    )


def _independent(terms: FloatArray, cases: Cases) -> FloatArray:
    """Without those that are combinations of earlier ones."""
    while True:
        try:
            Basis.of(terms, cases.weights)
        except CollinearError as error:
            terms = np.delete(terms, error.term, axis=0)
        else:
            return terms
