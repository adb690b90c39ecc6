"""Synthetic populations whose true curves are known."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_ndtr, ndtr

NORMAL_SCORES = np.linspace(-7, 7, 5601)
Quantiles = Callable[[np.ndarray, float], np.ndarray]  # of normal scores, at some separation


def _mixture(z: np.ndarray, separation: float) -> np.ndarray:
    """Some of the diseased look healthy, and the others clearly do not."""
    hidden, x = np.exp(-separation), np.linspace(-8, 11, 8001)
    return np.interp(ndtr(z), hidden * ndtr(x) + (1 - hidden) * ndtr(x - 3), x)


# Each class's marker as a function of its normal score. At a separation of 0 it is the negatives'.
SHAPES: dict[str, Quantiles] = {
    "binormal": lambda z, d: z + d,
    "wide positives": lambda z, d: z * (2 if d else 1) + d,
    "narrow positives": lambda z, d: z * (0.5 if d else 1) + d,
    "skewed": lambda z, d: -log_ndtr(-z) * np.exp(d),
    "some look healthy": _mixture,
    "five grades": lambda z, d: z + d,
}


@dataclass(frozen=True)
class Population:
    shape: str
    auc: float  # before any grading
    positives: int
    negatives: int

    def __str__(self) -> str:
        return f"{self.shape}, AUC {self.auc}, {self.positives}+{self.negatives}"

    @cached_property
    def _quantiles(self) -> tuple[np.ndarray, np.ndarray]:
        shape, weights = SHAPES[self.shape], np.exp(-(NORMAL_SCORES**2) / 2)
        negative = shape(NORMAL_SCORES, 0)

        def excess(separation: float) -> float:
            below = ndtr(np.interp(shape(NORMAL_SCORES, separation), negative, NORMAL_SCORES))
            return float(np.average(below, weights=weights)) - self.auc

        separation = 0 if self.auc == 0.5 else brentq(excess, 1e-6, 12)
        return shape(NORMAL_SCORES, separation), negative

    @cached_property
    def _grades(self) -> np.ndarray | None:
        """Where grades 1 to 4 begin."""
        middle = np.mean([quantiles[len(quantiles) // 2] for quantiles in self._quantiles])
        return middle + np.array([-0.9, -0.1, 0.6, 1.2]) if self.shape == "five grades" else None

    def marker(self, normal_scores: np.ndarray, positive: np.ndarray) -> np.ndarray:
        ill, well = (np.interp(normal_scores, NORMAL_SCORES, own) for own in self._quantiles)
        values = np.where(positive, ill, well)
        return values if self._grades is None else np.searchsorted(self._grades, values) + 0.0

    def rates(self, threshold: Any) -> tuple[Any, Any]:
        """The true and the false positive rate of calling results from a threshold up positive."""
        if self._grades is not None:
            edges = np.array([-np.inf, *self._grades, np.inf])
            threshold = edges[np.ceil(np.clip(threshold, 0, 5)).astype(int)]
        true, false = (
            ndtr(-np.interp(threshold, own, NORMAL_SCORES, -np.inf, np.inf))
            for own in self._quantiles
        )
        return true, false

    @cached_property
    def curve(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Thresholds, the highest first, with their true and false positive rates."""
        grid = np.unique(self._quantiles) if self._grades is None else np.arange(5.0)
        thresholds = np.array([np.inf, *grid[::-1]])
        return thresholds, *self.rates(thresholds)

    def sensitivity(self, specificity: Any) -> Any:
        """At a specificity of 1 it is that of a threshold above every negative there could be."""
        _, true, false = self.curve
        found = np.interp(1 - np.asarray(specificity), false, true)
        return np.where(np.equal(specificity, 1), 0, found)

    def specificity(self, sensitivity: float) -> float:
        _, true, false = self.curve
        return 1 - float(np.interp(sensitivity, true, false))

    def area(self, least_specificity: float = 0) -> float:
        _, true, false = self.curve
        inside = false < 1 - least_specificity
        heights = np.append(true[inside], self.sensitivity(least_specificity))
        return float(np.trapezoid(heights, np.append(false[inside], 1 - least_specificity)))

    def draw(self, rng: np.random.Generator, repeats: int = 1) -> dict[str, np.ndarray]:
        """Three equally good, correlated markers. A subject's repeats correlate by one half."""
        y = np.repeat([1, 0], [self.positives * repeats, self.negatives * repeats])
        subject = np.arange(len(y)) // repeats

        def correlated(size: int) -> np.ndarray:
            return (rng.normal(size=(3, size)) + rng.normal(size=size)) / np.sqrt(2)

        scores = correlated(len(y))
        if repeats > 1:
            scores = (scores + correlated(len(y) // repeats)[:, subject]) / np.sqrt(2)
        a, b, c = self.marker(scores, y)
        return {
            "y": y,
            "subject": subject,
            "a": a,
            "b": b,
            "c": c,
            "null": self.marker(scores[0], 0 * y),
        }


SIZES = [(10, 10), (30, 30), (200, 12), (15, 200), (150, 150)]
POPULATIONS = [
    Population(shape, auc, *size) for shape, auc, size in product(SHAPES, (0.7, 0.95), SIZES)
]
POPULATIONS += [Population("binormal", auc, *size) for auc in (0.55, 0.85) for size in SIZES]
