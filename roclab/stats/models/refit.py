"""Harrell's optimism of a model: fit it again on each replicate, and try that fit on the data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from roclab.arrays import FloatArray, IntArray
from roclab.stats.curve.cutoffs import Criterion, best_points
from roclab.stats.curve.geometry import area
from roclab.stats.curve.tally import Cases
from roclab.stats.models.logistic import Basis, SeparationError, content_key, maximize, predict
from roclab.stats.resampling.generator import Key
from roclab.stats.resampling.units import Units, draw, draw_together


@dataclass(frozen=True)
class Refitter:
    cases: Cases
    terms: FloatArray
    criteria: Sequence[Criterion]
    basis: Basis
    solution: FloatArray
    units: Units

    @classmethod
    def of(cls, cases: Cases, terms: FloatArray, criteria: Sequence[Criterion]) -> "Refitter":
        keys = content_key(terms, cases.positive)
        order = np.argsort(keys)
        cases, terms = cases.take(order), terms[:, order]
        basis = Basis.of(terms, cases.weights)
        basis, solution, _, _ = maximize(basis, terms, cases.positive, cases.weights)
        (units,) = draw_together([cases], [keys[order]])
        return cls(cases, terms, criteria, basis, solution, units)

    def optimism(self, key: Key, replicates: range) -> FloatArray:
        """Of the AUC, and then of each criterion's sensitivity and specificity, by replicate.

        A replicate that cannot be fitted is NaN.
        """
        found = np.full((1 + 2 * len(self.criteria), len(replicates)), np.nan)
        rows = self.cases.row_of_each_case()
        times = np.empty(self.units.strata[-1], np.uint16)
        for place, replicate in enumerate(replicates):
            draw(key, replicate, self.units.strata, times)
            drawn = np.bincount(rows, times[self.units.of_cases]).astype(np.int64)
            try:
                refitted = self._refit(drawn)
            except SeparationError:
                continue
            inside, whole = refitted.weighted_tally(drawn), refitted.tally
            gains = [area(inside.tp, inside.fp) - area(whole.tp, whole.fp)]
            for criterion in self.criteria:
                called = inside.tp + inside.fp
                # A threshold is a value that was drawn.
                point = np.searchsorted(called, called[best_points(inside, criterion)[-1]])
                gains += (
                    inside.tp[point] / inside.positives - whole.tp[point] / whole.positives,
                    whole.fp[point] / whole.negatives - inside.fp[point] / inside.negatives,
                )
            found[:, place] = gains
        return found

    def _refit(self, drawn: IntArray) -> Cases:
        used = np.flatnonzero(drawn)
        basis, solution, _, _ = maximize(
            replace(self.basis, rows=self.basis.rows.take(used, axis=1)),
            self.terms.take(used, axis=1),
            self.cases.positive[used],
            drawn[used],
            self.solution,
        )
        return replace(self.cases, scores=predict(basis.to_coefficients @ solution, self.terms))
