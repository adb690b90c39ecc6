"""The one bootstrap engine. A replicate is the same curve with redrawn counts, never sorted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roclab.arrays import FloatArray, IntArray
from roclab.stats.compiled import kernel
from roclab.stats.curve.cutoffs import FIXED, MIN_SPECIFICITY, Criterion, best_points, fixed
from roclab.stats.curve.geometry import area, mirror, sensitivities_at
from roclab.stats.curve.partial_auc import Span, partial_auc
from roclab.stats.curve.tally import Cases, Tally
from roclab.stats.resampling.generator import Key
from roclab.stats.resampling.units import draw, draw_together

Index = NDArray[np.uint32]  # unsigned, so that kernels need not check for negative indices
NO_FRACTIONS = np.empty((0, 2), np.int64)
NO_SPAN = Span(0.0, 0.0, False)


class Questions(NamedTuple):
    """What is asked of each replicate besides its AUC."""

    specificities: IntArray = NO_FRACTIONS
    sensitivities: IntArray = NO_FRACTIONS
    span: Span = NO_SPAN
    criteria: Sequence[Criterion] = ()


class Replicates(NamedTuple):
    """The answers. The last axis of each runs over the replicates."""

    auc: FloatArray
    partial_auc: FloatArray
    sensitivities: FloatArray
    specificities: FloatArray
    tables: IntArray  # for each criterion: the point on the data's own curve, tp, fp, tn, fn
    out_of_bag: FloatArray  # for each criterion: sensitivity and specificity in the undrawn cases


class Lane(NamedTuple):
    """One class: the unit of each case in the curve's order, and cases passed at each point."""

    units: Index
    at_points: IntArray
    at_corners: Index


@dataclass(frozen=True)
class Resampler:
    """One curve, ready to be redrawn."""

    strata: IntArray
    positive: Lane
    negative: Lane
    corners: IntArray
    questions: Questions

    @classmethod
    def of(cls, cases: Cases, questions: Questions) -> "Resampler":
        """A curve on its own. Without clusters the tally decides, so counts and rows agree."""
        if cases.clusters is not None:
            clusters = draw_together([cases], [])
            return cls.of_units(cases, clusters.strata, clusters.of_cases[0], questions)
        tally = cases.tally
        size = tally.positives + tally.negatives
        units = np.arange(size)
        strata = np.array([0, tally.positives, size])
        return cls._of(tally, strata, units[: tally.positives], units[tally.positives :], questions)

    @classmethod
    def of_units(
        cls, cases: Cases, strata: IntArray, units: IntArray, questions: Questions
    ) -> "Resampler":
        rows = cases.row_of_each_case()
        order = np.argsort(cases.ranks[rows])
        units, positive = units[order], cases.positive[rows][order]
        return cls._of(cases.tally, strata, units[positive], units[~positive], questions)

    @classmethod
    def _of(
        cls,
        tally: Tally,
        strata: IntArray,
        positive: IntArray,
        negative: IntArray,
        questions: Questions,
    ) -> "Resampler":
        # Inside a run of one class no area, height or best cutoff changes: only corners matter.
        matters = np.ones(len(tally.tp), bool)
        matters[1:-1] = (tally.tp[2:] > tally.tp[:-2]) & (tally.fp[2:] > tally.fp[:-2])
        matters[[rule.first for rule in questions.criteria if rule.kind == FIXED]] = True
        corners = np.flatnonzero(matters)
        criteria = [
            fixed(int(np.searchsorted(corners, rule.first))) if rule.kind == FIXED else rule
            for rule in questions.criteria
        ]
        return cls(
            strata,
            Lane(positive.astype(np.uint32), tally.tp, tally.tp[corners].astype(np.uint32)),
            Lane(negative.astype(np.uint32), tally.fp, tally.fp[corners].astype(np.uint32)),
            corners,
            questions._replace(criteria=criteria),
        )

    def run(self, key: Key, replicates: range) -> Replicates:
        asked, count = self.questions, len(replicates)
        criteria = np.array(asked.criteria, np.int64).reshape(-1, 3)
        answers = Replicates(
            np.empty(count),
            np.zeros(count),
            np.empty((len(asked.specificities), count)),
            np.empty((len(asked.sensitivities), count)),
            np.empty((len(criteria), 5, count), np.int64),
            np.empty((len(criteria), 2, count)),
        )
        _resample(
            key, replicates.start, self.strata, self.positive, self.negative, self.corners,
            asked.specificities, asked.sensitivities, asked.span, criteria, answers,
        )  # fmt: skip
        return answers


@kernel
def _resample(
    key: Key,
    first: int,
    strata: IntArray,
    positive: Lane,
    negative: Lane,
    corners: IntArray,
    specificities: IntArray,
    sensitivities: IntArray,
    span: Span,
    criteria: IntArray,
    answers: Replicates,
) -> None:
    times = np.empty(strata[-1], np.uint8)
    # Running totals along each class: how often its first k cases were drawn.
    positives = np.zeros(len(positive.units) + 1, np.uint32)
    negatives = np.zeros(len(negative.units) + 1, np.uint32)
    tp, fp = np.empty(len(corners), np.int64), np.empty(len(corners), np.int64)
    for r in range(len(answers.auc)):
        draw(key, first + r, strata, times)
        _accumulate(times, positive, positives, tp)
        _accumulate(times, negative, negatives, fp)

        answers.auc[r] = area(tp, fp)
        if span.high:
            answers.partial_auc[r] = partial_auc(tp, fp, span)
        _record(answers.sensitivities, r, sensitivities_at(tp, fp, specificities))
        if len(sensitivities):
            tn, fn = mirror(tp, fp)
            _record(answers.specificities, r, sensitivities_at(tn, fn, sensitivities))

        for c in range(len(criteria)):
            kind, a, b = criteria[c, 0], criteria[c, 1], criteria[c, 2]
            point = corners[best_points(tp, fp, kind, a, b)[-1]]
            if kind == MIN_SPECIFICITY and not positives[positive.at_points[point]]:
                # It catches no positive case, and so may lie inside a run: search every point.
                every_tp = _totals_at(positives, positive.at_points)
                every_fp = _totals_at(negatives, negative.at_points)
                point = best_points(every_tp, every_fp, kind, a, b)[-1]
            true, false = positives[positive.at_points[point]], negatives[negative.at_points[point]]
            while (  # a threshold is a value that was drawn
                kind != FIXED
                and point
                and positives[positive.at_points[point - 1]] == true
                and negatives[negative.at_points[point - 1]] == false
            ):
                point -= 1
            table = answers.tables[c]
            table[0, r], table[1, r], table[2, r] = point, true, false
            table[3, r], table[4, r] = fp[-1] - false, tp[-1] - true
            answers.out_of_bag[c, 0, r] = _undrawn_share(positives, positive.at_points[point])
            answers.out_of_bag[c, 1, r] = 1 - _undrawn_share(negatives, negative.at_points[point])


@kernel
def _accumulate(times: NDArray[np.uint8], lane: Lane, totals: Index, at_corners: IntArray) -> None:
    total = 0
    for i in range(len(lane.units)):
        total += times[lane.units[i]]
        totals[i + 1] = total
    for i in range(len(at_corners)):
        at_corners[i] = totals[lane.at_corners[i]]


@kernel
def _totals_at(totals: Index, places: IntArray) -> IntArray:
    found = np.empty_like(places)
    for i in range(len(places)):
        found[i] = totals[places[i]]
    return found


@kernel
def _record(matrix: FloatArray, column: int, values: FloatArray) -> None:
    for row in range(len(values)):
        matrix[row, column] = values[row]


@kernel
def _undrawn_share(totals: Index, called: int) -> float:
    """Of the cases that were not drawn, the share among the first `called`."""
    before, after = _undrawn(totals[: called + 1]), _undrawn(totals[called:])
    return before / (before + after)


@kernel
def _undrawn(totals: Index) -> int:
    count = 0
    for i in range(len(totals) - 1):
        count += totals[i + 1] == totals[i]
    return count
