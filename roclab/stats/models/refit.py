"""A model fitted again under other weights, as in a bootstrap replicate or without a fold."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from roclab.arrays import BoolArray, FloatArray, IntArray, WeightArray
from roclab.stats.compiled import kernel
from roclab.stats.curve.cutoffs import Criterion, _best_in_each
from roclab.stats.curve.geometry import area
from roclab.stats.curve.tally import Cases
from roclab.stats.models.logistic import (
    Basis,
    SeparationError,
    content_key,
    maximize,
    predict,
    signed_weights,
    with_constant,
)
from roclab.stats.models.newton import CONVERGED, ILL_CONDITIONED, MOST_STEPS, combine, newton
from roclab.stats.resampling.generator import Key
from roclab.stats.resampling.units import Units, draw, draw_together

BATCH_CELLS = 2**15  # replicates × rows; so few stay in the processor's cache


@dataclass(frozen=True)
class Refitter:
    """A fit to all cases, from which each further fit starts."""

    terms: FloatArray
    signed: FloatArray  # each row's weight, negative for a negative case
    basis: Basis
    solution: FloatArray

    @classmethod
    def of(cls, terms: FloatArray, positive: BoolArray, weights: WeightArray) -> "Refitter":
        signed = signed_weights(positive, weights)
        basis, solution, _ = maximize(Basis.of(terms, weights), terms, signed, 0 * signed)
        return cls(terms, signed, basis, solution)

    def log_odds(self, weightings: FloatArray) -> FloatArray:
        """Of every row, by the fit under each weighting. They are NaN where there is no fit."""
        signed = np.copysign(weightings, self.signed)
        solutions = np.tile(self.solution, (len(signed), 1))
        outcomes = _refit(self.basis.rows, signed, solutions, MOST_STEPS)
        solutions[outcomes != CONVERGED] = np.nan
        found = _log_odds(solutions, self.basis.to_coefficients.T.copy(), with_constant(self.terms))
        for place in np.flatnonzero(outcomes == ILL_CONDITIONED):
            used = np.flatnonzero(signed[place])
            basis, own = (
                replace(self.basis, rows=self.basis.rows.take(used, 1)),
                signed[place, used],
            )
            with suppress(SeparationError):
                basis, best, _ = maximize(basis, self.terms[:, used], own, 0 * own, self.solution)
                found[place] = predict(basis.to_coefficients @ best, self.terms)
        return found


@dataclass(frozen=True)
class Optimism:
    """Harrell's optimism: fit the model again on each replicate, and try that fit on the data."""

    refitter: Refitter
    criteria: Sequence[Criterion]
    units: Units
    row_of_each_case: IntArray

    @classmethod
    def of(cls, cases: Cases, terms: FloatArray, criteria: Sequence[Criterion]) -> "Optimism":
        keys = content_key(terms, cases.positive)
        order = np.argsort(keys)
        cases = cases.take(order)
        (units,) = draw_together([cases], [keys[order]])
        refitter = Refitter.of(terms[:, order], cases.positive, cases.weights)
        return cls(refitter, criteria, units, cases.row_of_each_case())

    def run(self, key: Key, replicates: range) -> FloatArray:
        """Of the AUC, and then of each criterion's sensitivity and specificity, by replicate.

        A replicate that cannot be fitted is NaN.
        """
        size = max(BATCH_CELLS // len(self.refitter.signed), 1)
        batches = (replicates[first : first + size] for first in range(0, len(replicates), size))
        return np.hstack([self._batch(key, batch) for batch in batches])

    def _batch(self, key: Key, replicates: range) -> FloatArray:
        signed, units = self.refitter.signed, self.units
        drawn = np.zeros((len(replicates), len(signed)))
        _draw_rows(key, replicates[0], units.strata, units.of_cases, self.row_of_each_case, drawn)
        scores = self.refitter.log_odds(drawn)
        counts, gains = np.zeros((4, len(replicates), len(signed) + 1)), np.empty(len(replicates))
        _tally(scores, np.argsort(scores), drawn, signed, counts, gains)
        found, each = [gains], np.arange(len(replicates))
        for criterion in self.criteria:
            points = _best_in_each(counts[0], counts[1], *criterion)
            tp, fp, whole_tp, whole_fp = counts[:, each, points] / counts[:, :, -1]
            found += tp - whole_tp, whole_fp - fp
        return np.where(np.isnan(scores[:, 0]), np.nan, found)


@kernel
def _draw_rows(
    key: Key, first: int, strata: IntArray, units: IntArray, rows: IntArray, drawn: FloatArray
) -> None:
    times = np.empty(strata[-1], np.uint16)
    for place in range(len(drawn)):
        draw(key, first + place, strata, times)
        for case in range(len(rows)):
            drawn[place, rows[case]] += times[units[case]]


@kernel
def _refit(rows: FloatArray, weightings: FloatArray, solutions: FloatArray, steps: int) -> IntArray:
    """Take Newton's steps from each of the solutions, on the rows that its weighting uses."""
    outcomes, used = np.empty(len(weightings), np.int64), np.empty(rows.shape[1], np.int64)
    for place in range(len(weightings)):
        size = np.int64(0)
        for row in range(len(used)):
            used[size] = row
            size += weightings[place, row] != 0
        own, signed, offset = np.empty((len(rows), size)), np.empty(size), np.empty(size)
        for case in range(size):
            signed[case], offset[case] = weightings[place, used[case]], 0.0
        for term in range(len(rows)):
            for case in range(size):
                own[term, case] = rows[term, used[case]]
        outcomes[place] = newton(own, signed, offset, solutions[place], steps)[0]
    return outcomes


@kernel
def _log_odds(solutions: FloatArray, change: FloatArray, terms: FloatArray) -> FloatArray:
    found, coefficients = np.empty((len(solutions), terms.shape[1])), np.empty(len(terms))
    for place in range(len(solutions)):
        combine(solutions[place], change, coefficients)
        combine(coefficients, terms, found[place])
    return found


@kernel
def _tally(
    scores: FloatArray,
    orders: IntArray,
    drawn: FloatArray,
    signed: FloatArray,
    counts: FloatArray,
    gains: FloatArray,
) -> None:
    """Fill in each replicate's true and false positives, then the data's, and the AUC's gain.

    Tied rows repeat the point before them, so that every replicate has as many points.
    """
    size = len(signed)
    for r in range(len(scores)):
        tp = fp = whole_tp = whole_fp = 0.0
        reached = tp, fp, whole_tp, whole_fp
        for point in range(1, size + 1):
            row = orders[r, size - point]
            positive = 1.0 if signed[row] > 0 else 0.0
            tp += drawn[r, row] * positive
            fp += drawn[r, row] * (1 - positive)
            whole_tp += signed[row] * positive
            whole_fp -= signed[row] * (1 - positive)
            if point == size or scores[r, orders[r, size - point - 1]] != scores[r, row]:
                reached = tp, fp, whole_tp, whole_fp
            for kind in range(4):
                counts[kind, r, point] = reached[kind]
        gains[r] = area(counts[0, r], counts[1, r]) - area(counts[2, r], counts[3, r])
