"""The bootstrap. A replicate is the same curve with new weights, and is never sorted again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from roclab.arrays import FloatArray, IntArray
from roclab.stats.clusters import half_case_weights
from roclab.stats.compiled import kernel
from roclab.stats.curve.adjustment import CovariateFit
from roclab.stats.curve.geometry import Blocks, Curves
from roclab.stats.curve.tally import Cases, Cut
from roclab.stats.resampling import pooling
from roclab.stats.resampling.dirichlet import (
    UNIT,
    GammaWeights,
    draw_unit_weights,
    exponentials,
    half_cases,
)
from roclab.stats.resampling.generator import Key, substream
from roclab.stats.resampling.refitting import RefittedWeights
from roclab.stats.resampling.units import Units, draw, draw_together

BootstrapMethod: TypeAlias = Literal["bayesian", "percentile"]
Index: TypeAlias = NDArray[np.uint32]  # unsigned, so that kernels need not check for negatives

VALUES_AT_ONCE = 2**18  # of a class in one batch of replicates, which then stays in the cache
EVERY_POINT_UP_TO = 2000


class Replicates(NamedTuple):
    """Some replicates: as drawn, and with half a case of each class where it hurts and helps."""

    drawn: Curves
    worst: Curves
    best: Curves


class ClassIndex(NamedTuple):
    """One class: the unit of each case in the curve's order, and the cases passed at each edge."""

    units: Index
    passed: Index
    case_weights: FloatArray  # in the same order; empty if there are none


class UnitWeights(NamedTuple):
    """Weights that are drawn for each case or cluster, and then summed along the curve."""

    strata: IntArray
    positive: ClassIndex
    negative: ClassIndex
    table: NDArray[np.uint16]  # of exponential weights; empty, to draw units with replacement

    def running_totals(self, key: Key, replicates: range) -> tuple[FloatArray, FloatArray]:
        return _running_totals(key, replicates.start, len(replicates), *self)


@dataclass(frozen=True)
class Resampler:
    """One curve, ready to be drawn again and again."""

    blocks: Blocks
    weights: GammaWeights | UnitWeights | RefittedWeights
    half_cases: GammaWeights | None
    case_sizes: FloatArray  # worst and best × class × 1: what a half case is half of

    @classmethod
    def of(
        cls,
        cases: Cases,
        method: BootstrapMethod,
        cuts: Sequence[Cut] = (),
        units: Units | None = None,
    ) -> "Resampler":
        """Prepare a curve.

        Args:
            cases: The curve's cases. If they are simple and have no `units`, only their tally
                matters. Rows and counts give the same replicates.
            method: Dirichlet weights with half cases, or cases drawn with replacement.
            cuts: Where 2×2 tables will be read.
            units: What to draw, if another curve must be drawn with this one.
        """
        tally, bayesian = cases.tally, method == "bayesian"
        kept, refits = tally.corners(), isinstance(cases.nuisance, CovariateFit)
        if refits or (not bayesian and len(kept) <= EVERY_POINT_UP_TO):
            kept[:] = True  # so that a replicate's threshold is a value that it drew
        pools = bayesian and cases.case_weights is None  # a block's inner shape is in whole cases
        blocks = pooling.blocks_of(tally, kept, cuts, pooling.SPAN if pools else 0)
        if units is None and not cases.is_simple:
            (units,) = draw_together([cases], [cases.ranks])
        weights: GammaWeights | UnitWeights | RefittedWeights
        table = exponentials() if bayesian else np.empty(0, np.uint16)
        if units and refits:
            blocks = blocks.straightened()
            weights = RefittedWeights.of(cases, blocks.points, cuts, units, table)
        elif bayesian and units is None:
            weights = GammaWeights.of(*(np.diff(x[blocks.points]) for x in (tally.tp, tally.fp)))
        else:
            weights = _unit_weights(cases, blocks, units, table)
        halves = half_cases() if bayesian else None
        return cls(blocks, weights, halves, half_case_weights(cases)[..., None])

    def batches(self, replicates: range) -> Iterator[range]:
        size = max(VALUES_AT_ONCE // len(self.blocks.points), 1)
        return (replicates[first : first + size] for first in range(0, len(replicates), size))

    def draw(self, key: Key, replicates: range, stream: int = 0) -> Replicates:
        """Curves drawn with one key share their weights. Each stream has its own half cases."""
        drawn = Curves.weighted(self.blocks, *self.weights.running_totals(key, replicates))
        if self.half_cases is None:
            return Replicates(drawn, drawn, drawn)
        totals = self.half_cases.running_totals(substream(key, 1 + stream), replicates)
        halves = np.array([total[:, -1] for total in totals]) * self.case_sizes
        worst, best = (drawn.with_extremes(halves[k], favourable=bool(k)) for k in range(2))
        return Replicates(drawn, worst, best)


def _unit_weights(
    cases: Cases, blocks: Blocks, units: Units | None, table: NDArray[np.uint16]
) -> UnitWeights:
    tally, weights = cases.counted, [np.empty(0)] * 2
    if units is None:
        strata = np.array([0, tally.positives, cases.size])
        positive, negative = np.split(np.arange(cases.size), strata[1:2])
    else:
        rows = cases.row_of_each_case()
        order = np.argsort(cases.ranks[rows])
        strata, in_order, is_positive = (
            units.strata,
            units.of_cases[order],
            cases.positive[rows[order]],
        )
        positive, negative = in_order[is_positive], in_order[~is_positive]
        if cases.case_weights is not None:
            weights = [cases.case_weights[rows[order[own]]] for own in (is_positive, ~is_positive)]
    indexes = (
        ClassIndex(own.astype(np.uint32), passed[blocks.points].astype(np.uint32), case_weights)
        for own, passed, case_weights in zip(
            (positive, negative), (tally.tp, tally.fp), weights, strict=True
        )
    )
    return UnitWeights(strata, next(indexes), next(indexes), table)


@kernel
def _running_totals(
    key: Key,
    first: int,
    count: int,
    strata: IntArray,
    positive: ClassIndex,
    negative: ClassIndex,
    table: NDArray[np.uint16],
) -> tuple[FloatArray, FloatArray]:
    weights = np.empty(strata[-1] + -strata[-1] % 4, np.uint16)
    sums = np.zeros(max(len(positive.units), len(negative.units)) + 1, np.int64)
    tp, fp = np.empty((count, len(positive.passed))), np.empty((count, len(positive.passed)))
    for r in range(count):
        if len(table):
            draw_unit_weights(key, first + r, table, weights)
        else:
            draw(key, first + r, strata, weights)
        scale = 1 / UNIT if len(table) else 1.0
        # With the choice inside them, these would count references to their arrays on each call.
        if len(positive.case_weights):
            _accumulate_weighted(weights, positive, scale, tp[r])
            _accumulate_weighted(weights, negative, scale, fp[r])
        else:
            _accumulate(weights, positive, scale, sums, tp[r])
            _accumulate(weights, negative, scale, sums, fp[r])
    return tp, fp


@kernel
def _accumulate(
    weights: NDArray[np.uint16], index: ClassIndex, scale: float, sums: IntArray, totals: FloatArray
) -> None:
    total = 0
    for i in range(len(index.units)):
        total += weights[index.units[i]]
        sums[i + 1] = total
    for k in range(len(totals)):
        totals[k] = sums[index.passed[k]] * scale


@kernel
def _accumulate_weighted(
    weights: NDArray[np.uint16], index: ClassIndex, scale: float, totals: FloatArray
) -> None:
    weight, first = 0.0, 0
    for k in range(len(totals)):
        for i in range(first, index.passed[k]):
            weight += weights[index.units[i]] * index.case_weights[i]
        totals[k], first = weight * scale, int(index.passed[k])
