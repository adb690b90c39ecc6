"""Logistic regression by Newton's method, without penalty."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from roclab.arrays import BoolArray, FloatArray, IntArray, WeightArray
from roclab.stats.curve.tally import Cases
from roclab.stats.models.newton import CONVERGED, DIVERGED, MOST_STEPS, log_likelihood, newton

CLUSTERS_PER_TERM, MANY_CLUSTERS = 30, 500  # from either number on, the plain sandwich will do


class CollinearError(Exception):
    """A term is constant, or a combination of the terms before it."""

    def __init__(self, term: int) -> None:
        super().__init__(term)
        self.term = term


class SeparationError(Exception):
    """The terms predict some outcomes perfectly, so a coefficient grows without bound."""


@dataclass(frozen=True)
class Fit:
    coefficients: FloatArray  # the intercept first
    covariance: FloatArray
    log_likelihood: float


@dataclass(frozen=True)
class Basis:
    """A model's terms made orthonormal, so that Newton's steps are well conditioned."""

    rows: FloatArray  # terms × cases, the constant first
    to_coefficients: FloatArray

    @classmethod
    def of(cls, terms: FloatArray, weights: WeightArray) -> "Basis":
        """From terms × cases without the intercept, by Gram and Schmidt's process.

        Raises:
            CollinearError: With the first term that depends on those before it.
        """
        shares = weights / weights.sum()
        rows = with_constant(terms)
        sizes = np.maximum((np.abs(rows) * np.sqrt(shares / shares.max())).max(axis=1), 1e-300)
        rows /= sizes[:, None]
        change = np.diag(1 / sizes)
        for term in range(1, len(rows)):
            for _ in range(2):
                overlap = rows[:term] @ (rows[term] * shares)
                rows[term] -= overlap @ rows[:term]
                change[term] -= overlap @ change[:term]
            left = np.sqrt(rows[term] @ (rows[term] * shares))
            if not left > 1e-10:
                raise CollinearError(term - 1)
            rows[term] /= left
            change[term] /= left
        return cls(rows, change.T)


def fit_logistic(
    terms: FloatArray,
    positive: BoolArray,
    weights: WeightArray,
    *,
    clusters: IntArray | None = None,
    offset: FloatArray | float = 0.0,
) -> Fit:
    """Fit by maximum likelihood.

    Args:
        terms: Terms × cases, without the intercept.
        positive: Each case's class.
        weights: How many cases each stands for.
        clusters: With these the covariance is the sandwich estimate, or NaN for a single cluster.
        offset: A part of the log odds that is known.

    Raises:
        CollinearError: If a term adds nothing to those before it.
        SeparationError: If the likelihood has no maximum.

    Example:
        >>> terms, positive = np.array([[0.0, 0, 1, 1]]), np.array([False, True, False, True])
        >>> fit = fit_logistic(terms, positive, np.array([2, 2, 1, 3]))
        >>> np.exp(fit.coefficients).round(6).tolist()
        [1.0, 3.0]
    """
    signed, offsets = signed_weights(positive, weights), np.full(len(positive), offset, float)
    basis, solution, information = maximize(Basis.of(terms, weights), terms, signed, offsets)
    log_odds = solution @ basis.rows
    likelihood = log_likelihood(log_odds, log_odds, 0.0, signed, offsets)
    covariance = np.linalg.inv(information)
    if clusters is not None:
        risks = expit(log_odds + offset)
        covariance = _sandwich(basis.rows, positive, weights, risks, clusters, information)
    change = basis.to_coefficients
    with np.errstate(over="ignore", invalid="ignore"):  # terms near the smallest doubles
        return Fit(change @ solution, change @ covariance @ change.T, likelihood)


def maximize(
    basis: Basis,
    terms: FloatArray,
    signed: FloatArray,
    offset: FloatArray,
    start: FloatArray | None = None,
) -> tuple[Basis, FloatArray, FloatArray]:
    """A basis, and the likeliest coefficients and their information in it."""
    solution, steps = np.zeros(len(basis.rows)) if start is None else start.copy(), MOST_STEPS
    while True:
        outcome, steps, system = newton(basis.rows, signed, offset, solution, steps)
        if outcome == CONVERGED:
            return basis, solution, system[:-1]
        if outcome == DIVERGED:
            raise SeparationError
        # The cases that shaped the basis, such as an outlier, no longer count: make a new one.
        log_odds = solution @ basis.rows
        curvature = expit(log_odds + offset) * expit(-log_odds - offset) * np.abs(signed)
        try:
            basis = Basis.of(terms, curvature)
        except CollinearError:
            raise SeparationError from None
        solution = basis.rows @ (log_odds * curvature) / curvature.sum()


def signed_weights(positive: BoolArray, weights: WeightArray) -> FloatArray:
    return np.where(positive, 1.0, -1.0) * weights


def with_constant(terms: FloatArray) -> FloatArray:
    return np.ascontiguousarray(np.vstack([np.ones(terms.shape[1]), terms]))


def _sandwich(
    rows: FloatArray,
    positive: BoolArray,
    weights: WeightArray,
    risks: FloatArray,
    clusters: IntArray,
    information: FloatArray,
) -> FloatArray:
    """With few clusters, each one's pull is taken from the information that the others hold.

    A fit bends towards every cluster, so the plain sandwich is too small (Mancl and DeRouen,
    Biometrics 2001;57:126).
    """
    residuals, sizes = (positive - risks) * weights, np.bincount(clusters)
    scores = np.stack([np.bincount(clusters, term * residuals) for term in rows])
    count = np.count_nonzero(sizes)
    if count < 2:
        return np.full_like(information, np.nan)
    if count >= min(CLUSTERS_PER_TERM * len(rows), MANY_CLUSTERS):
        pulls = np.linalg.solve(information, scores) * np.sqrt(count / (count - 1))
        return np.asarray(pulls @ pulls.T)
    scaled, pulls = rows * np.sqrt(risks * (1 - risks) * weights), np.zeros_like(scores)
    for cluster, members in enumerate(np.split(np.argsort(clusters), sizes.cumsum()[:-1])):
        if len(members):
            own = scaled[:, members]
            # The margin keeps this solvable where a term varies in one cluster alone.
            others = information * (1 + 1e-8) - own @ own.T
            pulls[:, cluster] = np.linalg.solve(others, scores[:, cluster])
    return np.asarray(pulls @ pulls.T)


def design_covariance(fit: Fit, cases: Cases, terms: FloatArray, risks: FloatArray) -> FloatArray:
    """The sandwich under the cases' design, of a fit that took their weights for counts."""
    pulls = with_constant(terms) * cases.weights * (cases.positive - risks)
    by_unit = fit.covariance @ np.array(list(map(cases.by_unit, pulls)))
    return np.asarray(by_unit @ by_unit.T)


def predict(coefficients: FloatArray, terms: FloatArray) -> FloatArray:
    """The log odds. Term by term, since a matrix product may round equal rows apart."""
    log_odds = np.full(terms.shape[1], coefficients[0])
    for coefficient, term in zip(coefficients[1:], terms, strict=True):
        log_odds += coefficient * term
    return log_odds


def content_key(terms: FloatArray, positive: BoolArray) -> IntArray:
    """A hash of each row, to put rows in an order that does not depend on how they came."""
    key = positive.astype(np.uint64)
    for term in terms:
        key = (key ^ (term + 0.0).view(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        key ^= key >> np.uint64(32)
    return key.view(np.int64)
