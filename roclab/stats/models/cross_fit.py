"""The score that a model would give each case if it had been fitted without that case."""

import numpy as np
from scipy.special import expit

from roclab.arrays import FloatArray
from roclab.stats.curve.tally import Cases
from roclab.stats.models.logistic import Basis


def cross_fitted(cases: Cases, terms: FloatArray) -> FloatArray:
    """Log odds with each case, or each cluster, left out of the fit in turn.

    One Newton step from the whole fit stands for each refit (Pregibon, Annals of Statistics
    1981;9:705). The step leaves the mean log odds alone: that moves against every case's own class,
    and would make any model look worse than it is.

    Args:
        cases: The cases that the model was fitted on, with its log odds as their scores.
        terms: Terms × cases, without the intercept.
    """
    risk = expit(cases.scores)
    spread, residuals = risk * (1 - risk), cases.positive - risk
    curvature = spread * cases.weights
    # In this basis the information matrix is the identity.
    rows = Basis.of(terms, curvature).rows / np.sqrt(curvature.sum())
    if cases.subjects is None:
        leverage = sum(row * row for row in rows)
        moves = residuals * (leverage - rows[0] ** 2) / np.maximum(1 - leverage * spread, 1e-6)
    else:
        subjects = cases.subjects
        pulls = [np.bincount(subjects, row * residuals * cases.weights) for row in rows]
        moves = sum(pull[subjects] * row for pull, row in zip(pulls, rows, strict=True))
        length = sum(pull * pull for pull in pulls)
        own = np.bincount(subjects, moves**2 * curvature) / np.maximum(length, 1e-300)
        moves = (moves - pulls[0][subjects] * rows[0]) / np.maximum(1 - own, 1e-6)[subjects]
    return np.asarray(cases.scores - moves)
