"""Replicates of an adjusted marker, in which the fit moves the scores as well as the weights."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roclab.arrays import BoolArray, FloatArray, IntArray
from roclab.stats.compiled import kernel
from roclab.stats.curve.adjustment import CovariateFit
from roclab.stats.curve.tally import Cases, Cut
from roclab.stats.resampling.dirichlet import UNIT, draw_unit_weights
from roclab.stats.resampling.generator import Key
from roclab.stats.resampling.units import Units, draw


class RefittedWeights(NamedTuple):
    """Each case's weight goes to the block that its new residual falls in, so nothing is sorted.

    The coefficients move by the sum of the drawn cases' shifts. Unlike a whole new fit, that is
    defined even where a replicate has drawn nobody of some category.
    """

    strata: IntArray
    table: NDArray[np.uint16]  # of exponential weights; empty, to draw units with replacement
    units: IntArray  # of each case
    rows: IntArray  # likewise
    scores: FloatArray
    positive: BoolArray
    terms: FloatArray  # rows × terms
    shifts: FloatArray
    bounds: FloatArray  # the scores between the blocks, ascending

    @classmethod
    def of(
        cls,
        cases: Cases,
        points: IntArray,
        cuts: Sequence[Cut],
        units: Units,
        table: NDArray[np.uint16],
    ) -> "RefittedWeights":
        fit, tally = cases.nuisance, cases.tally
        assert isinstance(fit, CovariateFit)
        scores = np.concatenate([[np.inf], tally.scores, [-np.inf]])
        bounds = scores[points] / 2 + scores[points + 1] / 2
        for cut in cuts:
            bounds[np.searchsorted(points, tally.point_of(cut))] = cut.score
        shifts = fit.shifts[:, cases.places]
        # A pair of curves may share only some of the cases that the fit was made in.
        if drawn := shifts[0] ** 2 @ cases.frequencies:
            shifts = shifts * np.sqrt(fit.shifts[0] ** 2 @ fit.frequencies / drawn)
        return cls(
            units.strata,
            table,
            units.of_cases,
            cases.row_of_each_case(),
            np.array(cases.scores),
            np.array(cases.positive),
            fit.terms[:, cases.places].T.copy(),
            shifts.T.copy(),
            bounds[-2:0:-1].copy(),
        )

    def running_totals(self, key: Key, replicates: range) -> tuple[FloatArray, FloatArray]:
        return _running_totals(key, replicates.start, len(replicates), self)


@kernel
def _running_totals(
    key: Key, first: int, count: int, own: RefittedWeights
) -> tuple[FloatArray, FloatArray]:
    drawn = np.empty(own.strata[-1] + -own.strata[-1] % 4, np.uint16)
    (size, width), edges = own.terms.shape, len(own.bounds) + 2
    tp, fp = np.zeros((count, edges)), np.zeros((count, edges))
    weights, change = np.empty(size), np.empty(width)
    for r in range(count):
        if len(own.table):
            draw_unit_weights(key, first + r, own.table, drawn)
        else:
            draw(key, first + r, own.strata, drawn)
        weights[:], change[:] = 0, 0
        for i in range(len(own.rows)):
            row, weight = own.rows[i], drawn[own.units[i]] / (UNIT if len(own.table) else 1)
            weights[row] += weight
            for term in range(width):
                change[term] += (weight - 1) * own.shifts[row, term]
        for row in range(size):
            score = own.scores[row]
            for term in range(width):
                score -= change[term] * own.terms[row, term]
            edge = edges - 1 - np.searchsorted(own.bounds, score, side="right")
            (tp if own.positive[row] else fp)[r, edge] += weights[row]
        for k in range(1, edges):
            tp[r, k] += tp[r, k - 1]
            fp[r, k] += fp[r, k - 1]
    return tp, fp
