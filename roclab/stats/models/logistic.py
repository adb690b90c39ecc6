"""Logistic regression by Newton's method, without penalty."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from roclab.arrays import BoolArray, FloatArray, IntArray

MOST_STEPS = 60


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
class Regression:
    """A model's rows in orthonormal terms, in which Newton's steps are well conditioned."""

    basis: FloatArray  # terms × rows
    to_coefficients: FloatArray
    positive: BoolArray

    @classmethod
    def of(cls, terms: FloatArray, positive: BoolArray) -> "Regression":
        """From terms × rows, without the intercept."""
        basis = np.vstack([np.ones(len(positive)), terms])
        sizes = np.maximum(np.abs(basis).max(axis=1), np.finfo(float).tiny)
        basis /= sizes[:, None]
        change = np.diag(1 / sizes)
        for term in range(1, len(basis)):  # Gram-Schmidt, so that the first dependent term is known
            for _ in range(2):
                overlap = basis[:term] @ basis[term] / len(positive)
                basis[term] -= overlap @ basis[:term]
                change[term] -= overlap @ change[:term]
            left = np.sqrt(basis[term] @ basis[term] / len(positive))
            if left < 1e-10:
                raise CollinearError(term - 1)
            basis[term] /= left
            change[term] /= left
        return cls(basis, change.T, positive)

    def solve(
        self, weights: IntArray, start: FloatArray | None = None, offset: FloatArray | float = 0.0
    ) -> tuple[FloatArray, FloatArray, float]:
        """The coefficients of the basis, their information matrix, and the log likelihood."""
        sign = np.where(self.positive, 1.0, -1.0)

        def evaluate(coefficients: FloatArray) -> tuple[FloatArray, float]:
            margin = sign * (coefficients @ self.basis + offset)
            small = np.exp(-np.abs(margin))
            likelihood = float((np.minimum(margin, 0) - np.log1p(small)) @ weights)
            return np.where(margin > 0, small, 1) / (1 + small), likelihood

        coefficients = np.zeros(len(self.basis)) if start is None else start
        miss, likelihood = evaluate(coefficients)
        for _ in range(MOST_STEPS):
            pull = miss * weights
            information = (self.basis * (pull * (1 - miss))) @ self.basis.T
            curvatures, axes = np.linalg.eigh(information)
            if not curvatures[0] > max(1e-14 * curvatures[-1], 1e-200):
                break
            step = axes @ (axes.T @ (self.basis @ (pull * sign)) / curvatures)
            if not np.abs(step).max() < 1e100:
                break
            if np.abs(step).max() < 1e-8 * max(np.abs(coefficients).max(), 1):
                return coefficients + step, information, likelihood
            while (tried := evaluate(coefficients + step))[1] < likelihood * (1 + 1e-12):
                step /= 2
            coefficients, (miss, likelihood) = coefficients + step, tried
        raise SeparationError


def fit_logistic(
    terms: FloatArray,
    positive: BoolArray,
    weights: IntArray,
    *,
    clusters: IntArray | None = None,
    offset: FloatArray | float = 0.0,
) -> Fit:
    """With clusters, the covariance is the sandwich estimate; it is NaN if there is only one."""
    regression = Regression.of(terms, positive)
    solution, information, likelihood = regression.solve(weights, offset=offset)
    covariance = np.linalg.inv(information)
    if clusters is not None:
        residuals = (positive - expit(solution @ regression.basis + offset)) * weights
        scores = np.stack([np.bincount(clusters, term * residuals) for term in regression.basis])
        count = np.count_nonzero(np.bincount(clusters))
        scale = count / (count - 1) if count > 1 else np.nan
        covariance = covariance @ scores @ scores.T @ covariance * scale
    change = regression.to_coefficients
    with np.errstate(over="ignore", invalid="ignore"):  # terms near the smallest doubles
        return Fit(change @ solution, change @ covariance @ change.T, likelihood)


def predict(coefficients: FloatArray, terms: FloatArray) -> FloatArray:
    """Term by term, since a matrix product may round equal rows differently and break their tie."""
    log_odds = np.full(terms.shape[1], coefficients[0])
    for coefficient, term in zip(coefficients[1:], terms, strict=True):
        log_odds += coefficient * term
    return np.asarray(expit(log_odds))


def content_key(terms: FloatArray, positive: BoolArray) -> IntArray:
    """A hash of each row, to put rows in an order that does not depend on how they came."""
    key = positive.astype(np.uint64)
    for term in terms:
        key = (key ^ (term + 0.0).view(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        key ^= key >> np.uint64(32)
    return key.view(np.int64)
