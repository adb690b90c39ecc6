"""Whether added terms improve a logistic model fitted on the same rows.

DeLong's test is invalid there (Demler, Pencina and D'Agostino, Stat Med 2012;31:2577).
"""

import math

import numpy as np

from roclab.arrays import FloatArray
from roclab.stats.curve.tally import Cases
from roclab.stats.models.logistic import CollinearError, Regression, SeparationError, fit_logistic


def chi_square_of_added(smaller: FloatArray, larger: FloatArray, cases: Cases) -> tuple[float, int]:
    """The likelihood-ratio statistic and its df; with clusters, which break it, the robust Wald.

    The larger model's terms must span the smaller's. NaN if they add nothing that can be tested.
    """
    kept = _independent(smaller, cases)
    terms = _independent(np.vstack([kept, larger]), cases)
    added = len(terms) - len(kept)
    try:
        full = fit_logistic(terms, cases.positive, cases.weights, clusters=cases.subjects)
        reduced = fit_logistic(kept, cases.positive, cases.weights)
    except SeparationError:
        return math.nan, added
    if not added:
        return math.nan, added
    if cases.clusters is None:
        return max(2 * (full.log_likelihood - reduced.log_likelihood), 0.0), added
    covariance = full.covariance[-added:, -added:]
    with np.errstate(all="ignore"):
        spread = np.sqrt(np.diag(covariance))
        correlation = covariance / np.outer(spread, spread)
    if not np.isfinite(correlation).all() or np.linalg.matrix_rank(correlation, 1e-10) < added:
        return math.nan, added
    z = full.coefficients[-added:] / spread
    return float(z @ np.linalg.solve(correlation, z)), added


def _independent(terms: FloatArray, cases: Cases) -> FloatArray:
    """Without those that are combinations of earlier ones."""
    while True:
        try:
            Regression.of(terms, cases.positive)
        except CollinearError as error:
            terms = np.delete(terms, error.term, axis=0)
        else:
            return terms
