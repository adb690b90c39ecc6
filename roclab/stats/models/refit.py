"""How much a model flatters itself: fit it again on each replicate, and try that fit elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from roclab.arrays import FloatArray, IntArray
from roclab.stats.curve.cutoffs import FIXED, Criterion, best_points
from roclab.stats.curve.geometry import area
from roclab.stats.curve.tally import Cases
from roclab.stats.models.logistic import Regression, SeparationError, content_key, predict
from roclab.stats.resampling.generator import Key
from roclab.stats.resampling.units import Units, draw, draw_together


class Refits(NamedTuple):
    """The last axis runs over the replicates. One that could not be fitted is NaN."""

    optimism: FloatArray  # Harrell's: the AUC in the replicate less that fit's AUC in the data
    out_of_bag: FloatArray  # for each criterion: sensitivity and specificity in the undrawn cases


@dataclass(frozen=True)
class Refitter:
    cases: Cases
    terms: FloatArray
    criteria: Sequence[Criterion]
    regression: Regression
    solution: FloatArray
    units: Units

    @classmethod
    def of(cls, cases: Cases, terms: FloatArray, criteria: Sequence[Criterion]) -> "Refitter":
        keys = content_key(terms, cases.positive)
        order = np.argsort(keys)
        cases, terms = cases.take(order), terms[:, order]
        regression = Regression.of(terms, cases.positive)
        units = draw_together([cases], [keys[order]])
        return cls(cases, terms, criteria, regression, regression.solve(cases.weights)[0], units)

    def run(self, key: Key, replicates: range) -> Refits:
        count = len(replicates)
        refits = Refits(np.full(count, np.nan), np.full((len(self.criteria), 2, count), np.nan))
        rows = self.cases.row_of_each_case()
        times = np.empty(self.units.strata[-1], np.uint8)
        for place, replicate in enumerate(replicates):
            draw(key, replicate, self.units.strata, times)
            by_case = times[self.units.of_cases[0]]
            drawn, undrawn = (
                np.bincount(rows, x).astype(np.int64) for x in (by_case, by_case == 0)
            )
            try:
                refitted = self._refit(drawn)
            except SeparationError:
                continue
            inside, outside = refitted.weighted_tally(drawn), refitted.weighted_tally(undrawn)
            whole = refitted.tally
            refits.optimism[place] = area(inside.tp, inside.fp) - area(whole.tp, whole.fp)
            for c, criterion in enumerate(self.criteria):
                if criterion.kind == FIXED:
                    continue
                point = best_points(inside.tp, inside.fp, *criterion)[-1]
                called = inside.tp + inside.fp
                point = np.searchsorted(called, called[point])  # a threshold is a drawn value
                with np.errstate(invalid="ignore"):
                    refits.out_of_bag[c, 0, place] = outside.tp[point] / outside.tp[-1]
                    refits.out_of_bag[c, 1, place] = 1 - outside.fp[point] / outside.fp[-1]
        return refits

    def _refit(self, drawn: IntArray) -> Cases:
        regression, used = self.regression, np.flatnonzero(drawn)
        part = replace(
            regression,
            basis=regression.basis.take(used, axis=1),
            positive=regression.positive[used],
        )
        coefficients = regression.to_coefficients @ part.solve(drawn[used], self.solution)[0]
        return replace(self.cases, scores=predict(coefficients, self.terms))
