"""Logistic regression by Newton's method, without penalty."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from roclab.arrays import BoolArray, FloatArray, IntArray, WeightArray

MOST_STEPS = 120  # an outlier of 10^k takes about 5k steps to lose its hold on the fit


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
        rows = np.vstack([np.ones(len(shares)), terms])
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
    basis, solution, information, likelihood = maximize(
        Basis.of(terms, weights), terms, positive, weights, offset=offset
    )
    covariance = np.linalg.inv(information)
    if clusters is not None:
        residuals = (positive - expit(solution @ basis.rows + offset)) * weights
        scores = np.stack([np.bincount(clusters, term * residuals) for term in basis.rows])
        count = np.count_nonzero(np.bincount(clusters))
        scale = count / (count - 1) if count > 1 else np.nan
        covariance = covariance @ scores @ scores.T @ covariance * scale
    change = basis.to_coefficients
    with np.errstate(over="ignore", invalid="ignore"):  # terms near the smallest doubles
        return Fit(change @ solution, change @ covariance @ change.T, likelihood)


def maximize(
    basis: Basis,
    terms: FloatArray,
    positive: BoolArray,
    weights: WeightArray,
    start: FloatArray | None = None,
    offset: FloatArray | float = 0.0,
) -> tuple[Basis, FloatArray, FloatArray, float]:
    """A basis, the likeliest coefficients and their information in it, and the log likelihood."""
    sign = np.where(positive, 1.0, -1.0)

    def evaluate(log_odds: FloatArray) -> tuple[FloatArray, float]:
        margin = sign * (log_odds + offset)
        small = np.exp(-np.abs(margin))
        likelihood = float((np.minimum(margin, 0) - np.log1p(small)) @ weights)
        return np.where(margin > 0, small, 1) / (1 + small), likelihood

    solution = np.zeros(len(basis.rows)) if start is None else start
    log_odds = solution @ basis.rows
    miss, likelihood = evaluate(log_odds)
    for _ in range(MOST_STEPS):
        if (sign * log_odds).min() > 0:
            break
        pull = miss * weights
        curvature = pull * (1 - miss)
        information = (basis.rows * curvature) @ basis.rows.T
        strengths, axes = np.linalg.eigh(information)
        if not strengths[-1] > 1e-200:
            break
        if strengths[0] < 1e-6 * strengths[-1]:
            # The cases that shaped the basis, such as an outlier, no longer count: make a new one.
            try:
                basis = Basis.of(terms, curvature)
            except CollinearError:
                break
            solution = basis.rows @ (log_odds * curvature) / curvature.sum()
            continue
        step = axes @ (axes.T @ (basis.rows @ (pull * sign)) / strengths)
        move = step @ basis.rows
        if not (largest := (np.abs(move) / (1 + np.abs(log_odds))).max()) < 1e100:
            break
        if largest < 1e-8:
            return basis, solution + step, information, likelihood
        while (tried := evaluate(log_odds + move))[1] < likelihood * (1 + 1e-12):
            step, move = step / 2, move / 2
        solution, log_odds, (miss, likelihood) = solution + step, log_odds + move, tried
    raise SeparationError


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
