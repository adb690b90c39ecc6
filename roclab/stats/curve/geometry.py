"""Areas and heights of ROC curves, for the data and for bootstrap replicates alike."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roclab.arrays import FloatArray, IntArray, WeightArray
from roclab.stats.accuracy.table import TwoByTwo
from roclab.stats.compiled import kernel
from roclab.stats.curve.tally import Cut, Tally

BAND_SPECIFICITIES = np.arange(101) / 100
BAND_FRACTIONS = np.array([(hundredths, 100) for hundredths in range(101)])
TILE = 256  # weightings that are read off together, so that they stay in the cache
ONE = np.uint64(1)  # with unsigned places, kernels need not check for negative ones


def as_fraction(value: float) -> Fraction:
    """The ratio that was meant: 0.7 is 7 of 10, and 0.8333333333333334 is 5 of 6."""
    return Fraction(value).limit_denominator(10**9)


def as_fractions(values: Iterable[float]) -> IntArray:
    """Rows of numerator and denominator."""
    return np.array([as_fraction(x).as_integer_ratio() for x in values], np.int64).reshape(-1, 2)


@kernel
def area(tp: WeightArray, fp: WeightArray) -> float:
    """The AUC: the share of pairs in order, ties counting half. Counts are summed exactly."""
    doubled = missed = 0 * tp[0]  # with both, an area of 0 or 1 is exact for weights too
    for k in range(len(tp) - 1):
        doubled += (fp[k + 1] - fp[k]) * (tp[k + 1] + tp[k])
        missed += (fp[k + 1] - fp[k]) * (2 * tp[-1] - tp[k + 1] - tp[k])
    return float(doubled / (doubled + missed))


class Shape(NamedTuple):
    """The data's own curve, cut into blocks. A replicate stretches each block along both axes."""

    tp: FloatArray
    fp: FloatArray
    areas: FloatArray  # under the curve up to each point
    edges: IntArray  # the points between the blocks
    filled: FloatArray  # the share of each block's rectangle that lies under the curve
    starts: NDArray[np.uint32]  # if blocks pool points: the last point within each count of `fp`
    has_slopes: bool  # whether any block holds both classes

    @classmethod
    def of(cls, tp: WeightArray, fp: WeightArray, edges: IntArray) -> "Shape":
        tp, fp = np.asarray(tp, float), np.asarray(fp, float)
        areas, filled = np.empty(len(tp)), np.zeros(len(edges) - 1)
        starts = np.zeros(int(fp[-1]) + 1 if len(edges) < len(tp) else 0, np.uint32)
        has_slopes = _fill_shape(tp, fp, areas, edges, filled, starts)
        return cls(tp, fp, areas, edges, filled, starts, has_slopes)


@kernel
def _fill_shape(
    tp: FloatArray,
    fp: FloatArray,
    areas: FloatArray,
    edges: IntArray,
    filled: FloatArray,
    starts: NDArray[np.uint32],
) -> bool:
    areas[0] = under = 0.0
    for k in range(1, len(tp)):
        areas[k] = under = under + (fp[k] - fp[k - 1]) * (tp[k] + tp[k - 1]) / 2
    if len(starts):
        for k in range(len(fp)):
            starts[np.uint32(np.int32(fp[k]))] = k
        for count in range(1, len(starts)):
            starts[count] = max(starts[count], starts[count - 1])
    has_slopes = False
    for block in range(len(filled)):
        first, end = edges[block], edges[block + 1]
        width, height = fp[end] - fp[first], tp[end] - tp[first]
        if width * height > 0:
            filled[block] = (areas[end] - areas[first] - width * tp[first]) / (width * height)
            has_slopes = True
    return has_slopes


@dataclass(frozen=True, eq=False)
class Blocks:
    """The points of a tally at which curves are known exactly, and the shape between them."""

    tally: Tally
    points: IntArray
    shape: Shape

    def straightened(self) -> "Blocks":
        """With a straight line through each block, for cases that move from one to another."""
        steps = np.arange(len(self.points))
        return replace(self, shape=Shape.of(steps, steps, steps))

    @cached_property
    def mirrored_shape(self) -> Shape:
        tp, fp, edges = self.shape.tp, self.shape.fp, self.shape.edges
        return Shape.of(fp[-1] - fp[::-1], tp[-1] - tp[::-1], edges[-1] - edges[::-1])


@dataclass(frozen=True, eq=False)
class Curves:
    """One set of scores under many sets of weights. The last axis of a result runs over them."""

    blocks: Blocks
    tp: FloatArray  # weightings × the blocks' edges
    fp: FloatArray
    under: FloatArray  # for each weighting, the area under `tp` along `fp`
    ahead: FloatArray  # 2 × weightings: the positive and the negative weight above every score
    totals: FloatArray  # likewise: all the weight of each class, that below every score too

    @classmethod
    def of(cls, tally: Tally) -> "Curves":
        """The data's own curve alone."""
        points = tally.corners().nonzero()[0]
        shape = Shape.of(tally.tp[points], tally.fp[points], np.arange(len(points)))
        return cls.weighted(Blocks(tally, points, shape), shape.tp[None], shape.fp[None])

    @classmethod
    def weighted(cls, blocks: Blocks, tp: FloatArray, fp: FloatArray) -> "Curves":
        under, totals = _whole_areas(tp, fp, blocks.shape.filled), np.array([tp[:, -1], fp[:, -1]])
        return cls(blocks, tp, fp, under, np.zeros(totals.shape), totals)

    def with_extremes(self, weights: FloatArray, *, favourable: bool) -> "Curves":
        """With this much more of each class, at the end of the scale that helps or that hurts."""
        ahead = weights.copy()
        ahead[int(favourable)] = 0
        return Curves(self.blocks, self.tp, self.fp, self.under, ahead, self.totals + weights)

    def sensitivity_at(self, specificities: IntArray) -> FloatArray:
        """The top of the step where a curve hits a specificity exactly, else the line to the next.

        The specificities are fractions.
        """
        return self._heights_at(*self._arrays, specificities)

    def specificity_at(self, sensitivities: IntArray) -> FloatArray:
        return self._heights_at(*self._mirrored, sensitivities)

    def area(self, low: float = 0.0, high: float = 1.0, of_sensitivity: bool = False) -> FloatArray:
        """The area between two specificities, or between two sensitivities."""
        if (low, high) != (0, 1):
            return _areas(*(self._mirrored if of_sensitivity else self._arrays), low, high)
        (lead, before), (positives, negatives) = self.ahead, self.totals
        behind = (negatives - before - self.fp[:, -1]) * self.tp[:, -1]
        return np.asarray(
            ((lead * negatives + self.under + behind) / (positives * negatives)).clip(0, 1)
        )

    def edge_of(self, cut: Cut) -> int:
        """The cut must fall on an edge of the blocks."""
        return int(self.blocks.points.searchsorted(self.blocks.tally.point_of(cut)))

    def table_at(self, edges: IntArray | int) -> TwoByTwo:
        """At one edge, or at edges whose last axis runs over the weightings."""
        places = np.arange(0, self.tp.size, self.tp.shape[1]) + edges
        tp, fp = self.ahead[0] + self.tp.take(places), self.ahead[1] + self.fp.take(places)
        return TwoByTwo(tp, fp, self.totals[1] - fp, self.totals[0] - tp)

    def _heights_at(
        self,
        shape: Shape,
        tp: FloatArray,
        fp: FloatArray,
        ahead: FloatArray,
        totals: FloatArray,
        specificities: IntArray,
    ) -> FloatArray:
        negatives = totals[1] * (1 + self.blocks.tally.rounding)
        if specificities is BAND_FRACTIONS:
            blocks = _blocks_at_hundredths(fp, ahead[1], negatives)
        else:
            blocks = _blocks_at(fp, ahead[1], negatives, specificities)
        return _heights(shape, tp, fp, ahead, totals[0], negatives, specificities, blocks)

    @property
    def _arrays(self) -> tuple[Shape, FloatArray, FloatArray, FloatArray, FloatArray]:
        return self.blocks.shape, self.tp, self.fp, self.ahead, self.totals

    @cached_property
    def _mirrored(self) -> tuple[Shape, FloatArray, FloatArray, FloatArray, FloatArray]:
        """With the classes' roles swapped, so that sensitivity and specificity swap too."""
        tn, fn = _from_the_end(self.fp), _from_the_end(self.tp)
        behind = self.totals - (self.ahead + np.array([self.tp[:, -1], self.fp[:, -1]]))
        return self.blocks.mirrored_shape, tn, fn, behind[::-1].copy(), self.totals[::-1].copy()


@kernel
def _from_the_end(passed: FloatArray) -> FloatArray:
    left, last = np.empty(passed.shape), np.uint64(passed.shape[1] - 1)
    for r in range(len(passed)):
        total = passed[r, last]
        for k in range(passed.shape[1]):
            left[r, k] = total - passed[r, last - np.uint64(k)]
    return left


@kernel
def _reach(false_alarms: float, out_of: float, negatives: float, before: float) -> float:
    """Where along `fp` a specificity lies. Divided last, so that a whole number is hit exactly."""
    return false_alarms * negatives / out_of - before


@kernel
def _blocks_at(
    fp: FloatArray, before: FloatArray, negatives: FloatArray, specificities: IntArray
) -> NDArray[np.uint32]:
    """Specificities × weightings: the last block that starts within reach."""
    blocks = np.empty((len(specificities), len(fp)), np.uint32)
    for r in range(len(fp)):
        for i in range(len(specificities)):
            cleared, out_of = specificities[i, 0], specificities[i, 1]
            reach = _reach(out_of - cleared, out_of, negatives[r], before[r])
            blocks[i, r] = max(count_below(fp[r], reach, True) - 1, 0)
    return blocks


@kernel
def _blocks_at_hundredths(
    fp: FloatArray, before: FloatArray, negatives: FloatArray
) -> NDArray[np.uint32]:
    """The same for the band, without a search: each block is filed under its hundredth."""
    blocks, places = np.zeros((102, len(fp)), np.uint32), np.empty(fp.shape[1], np.uint32)
    for r in range(len(fp)):
        false, start, total = fp[r], before[r], negatives[r]
        for k in range(len(places)):
            places[k] = np.int32(101 - np.ceil((false[k] + start) * 100 / total))
        for k in range(len(places)):
            blocks[places[k], r] = k
    for place in range(100, 0, -1):
        own, stricter = blocks[place], blocks[place + 1]
        for r in range(len(fp)):
            own[r] = max(own[r], stricter[r])
    return blocks[1:]  # rounding may have filed the last block below a specificity of 0


@kernel
def _heights(
    shape: Shape,
    tp: FloatArray,
    fp: FloatArray,
    ahead: FloatArray,
    positives: FloatArray,
    negatives: FloatArray,
    specificities: IntArray,
    blocks: NDArray[np.uint32],
) -> FloatArray:
    # This is much of a bootstrap's time, so it is done in short loops without a branch.
    found, last = np.empty(blocks.shape), np.uint64(tp.shape[1] - 1)
    reach, along = np.empty(TILE), np.empty(TILE)
    for first in range(0, len(tp), TILE):
        tile = slice(first, first + TILE)
        true, false, lead, before = tp[tile], fp[tile], ahead[0, tile], ahead[1, tile]
        ill, well = positives[tile], negatives[tile]
        for i in range(len(specificities)):
            heights, block, out_of = found[i, tile], blocks[i, tile], float(specificities[i, 1])
            false_alarms, each = out_of - specificities[i, 0], range(len(heights))
            for r in each:
                reach[r] = _reach(false_alarms, out_of, well[r], before[r])
            if len(shape.starts):
                for r in each:
                    end = min(block[r] + ONE, last)
                    along[r] = _share(reach[r], false[r, block[r]], false[r, end])
                _follow_inner_shapes(shape, block, along)
                for r in each:
                    low, high = true[r, block[r]], true[r, min(block[r] + ONE, last)]
                    heights[r] = low + along[r] * (high - low)
            elif shape.has_slopes:
                for r in each:
                    end = min(block[r] + ONE, last)
                    low, high = true[r, block[r]], true[r, end]
                    share = _share(reach[r], false[r, block[r]], false[r, end])
                    heights[r] = low + share * (high - low)
            else:
                for r in each:
                    heights[r] = true[r, block[r]]
            for r in each:
                height = (lead[r] + heights[r]) / ill[r] if reach[r] >= 0 else 0.0
                heights[r] = height if false_alarms < out_of else 1.0
    return found


@kernel
def _follow_inner_shapes(shape: Shape, blocks: NDArray[np.uint32], shares: FloatArray) -> None:
    """Turn shares of the blocks' widths into the curve's shares of their heights there."""
    tp, fp, edges = shape.tp, shape.fp, shape.edges.view(np.uint64)
    last_edge, last_point = np.uint64(len(edges) - 1), np.uint64(len(fp) - 1)
    for i in range(len(blocks)):
        first, end = edges[blocks[i]], edges[min(blocks[i] + ONE, last_edge)]
        reach = max(fp[first] + shares[i] * (fp[end] - fp[first]), 0)
        point = np.uint64(shape.starts[np.uint32(np.int32(reach))])
        after = min(point + ONE, last_point)
        height = tp[point] + _share(reach, fp[point], fp[after]) * (tp[after] - tp[point])
        shares[i] = _share(height, tp[first], tp[end])


@kernel
def count_below(ascending: WeightArray, bound: float, inclusive: bool) -> int:
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) // 2
        below = ascending[middle] <= bound if inclusive else ascending[middle] < bound
        low, high = (middle + 1, high) if below else (low, middle)
    return low


@kernel
def _share(value: float, start: float, stop: float) -> float:
    """How far a value lies from one bound towards another. It stays finite if the two are equal."""
    return (value - start) / (stop - start + 1e-200)


@kernel
def _areas(
    shape: Shape,
    tp: FloatArray,
    fp: FloatArray,
    ahead: FloatArray,
    totals: FloatArray,
    low: float,
    high: float,
) -> FloatArray:
    found, filled, parts = np.empty(len(tp)), shape.filled, np.empty(tp.shape[1] + 3)
    for r in range(len(tp)):
        true, false = tp[r], fp[r]
        start, stop = (1 - high) * totals[1, r], (1 - low) * totals[1, r]
        under = ahead[0, r] * (stop - start)
        start, stop = start - ahead[1, r], stop - ahead[1, r]
        under += max(stop - max(start, false[-1]), 0) * true[-1]
        # The blocks from `begin` up to `end` lie wholly within the range, and two more may in part.
        begin, end = count_below(false, start, False), count_below(false, stop, True) - 1
        if begin < end:
            under += _area_of_blocks(
                true[begin : end + 1], false[begin : end + 1], filled[begin:end], parts
            )
        for k in (begin - 1, end if end >= begin else -1):
            if 0 <= k < len(filled):
                left, right, rise = false[k], false[k + 1], true[k + 1] - true[k]
                first, last = max(_share(start, left, right), 0), min(_share(stop, left, right), 1)
                inside = _filled_up_to(shape, k, last) - _filled_up_to(shape, k, first)
                under += (right - left) * ((last - first) * true[k] + inside * rise)
        found[r] = min(under / (totals[0, r] * totals[1, r]), high - low)
    return found


@kernel
def _whole_areas(tp: FloatArray, fp: FloatArray, filled: FloatArray) -> FloatArray:
    found, parts = np.empty(len(tp)), np.empty(tp.shape[1] + 3)
    for r in range(len(tp)):
        found[r] = _area_of_blocks(tp[r], fp[r], filled, parts)
    return found


@kernel
def _area_of_blocks(tp: FloatArray, fp: FloatArray, filled: FloatArray, parts: FloatArray) -> float:
    count = len(filled)
    for k in range(count):
        parts[k] = (fp[k + 1] - fp[k]) * (tp[k] + filled[k] * (tp[k + 1] - tp[k]))
    parts[count] = parts[count + 1] = parts[count + 2] = 0
    # Four sums side by side, so that no addition waits for the one before it.
    a = b = c = d = 0.0
    for k in range(0, count, 4):
        a, b, c, d = a + parts[k], b + parts[k + 1], c + parts[k + 2], d + parts[k + 3]
    return float(a + b + c + d)


@kernel
def _filled_up_to(shape: Shape, block: int, along: float) -> float:
    """The share of a block's rectangle that lies under the curve, up to a share of its width."""
    first, end = shape.edges[block], shape.edges[block + 1]
    width, height = shape.fp[end] - shape.fp[first], shape.tp[end] - shape.tp[first]
    reach = shape.fp[first] + along * width
    k = first
    while k + 1 < end and shape.fp[k + 1] <= reach:
        k += 1
    rise = _share(reach, shape.fp[k], shape.fp[k + 1]) * (shape.tp[k + 1] - shape.tp[k])
    under = shape.areas[k] - shape.areas[first] + (reach - shape.fp[k]) * (shape.tp[k] + rise / 2)
    return (under - along * width * shape.tp[first]) / (width * height) if height else 0.0
