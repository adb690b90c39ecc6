"""Permutation tests of whether two whole curves are the same.

Paired: Venkatraman and Begg, Biometrika 1996;83:835.
Unpaired: Venkatraman, Biometrics 2000;56:1134.
Ties are broken at random, afresh for each permutation, and never by the order of the rows.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from roclab.arrays import BoolArray, FloatArray, IntArray
from roclab.stats.compiled import kernel
from roclab.stats.curve.tally import Cases, Tally
from roclab.stats.resampling.generator import Key, State, advance, start, two_below
from roclab.stats.resampling.units import draw_together

Places = NDArray[np.uint32]  # narrow, since a permutation jumps about in them and needs the cache


def distance(a: Tally, b: Tally, *, paired: bool) -> float:
    """The area between the two curves' error rates; for pairs, in cases as pROC has it."""
    prevalence = _prevalence(a, b)
    area = _area_between(a.tp, a.fp, b.tp, b.fp, prevalence)
    return area * (a.positives + a.negatives) ** 2 if paired else area


@dataclass(frozen=True)
class PairedPermuter:
    """Swaps the two ranks of a case, or of all cases of a cluster."""

    ranks_a: Places
    ranks_b: Places
    positive: BoolArray
    units: Places

    @classmethod
    def of(cls, a: Cases, b: Cases) -> "PairedPermuter":
        rows = a.row_of_each_case()
        units = draw_together([a, b], [a.ranks, b.ranks])[0].of_cases
        order = np.lexsort([a.positive[rows], b.ranks[rows], a.ranks[rows], units])
        rows = rows[order]
        places = (x.astype(np.uint32) for x in (a.ranks[rows], b.ranks[rows], units[order]))
        return cls(next(places), next(places), a.positive[rows], next(places))

    def run(self, key: Key, replicates: range) -> BoolArray:
        """Whether each permutation lies at least as far apart as the data."""
        return _swap(
            key,
            replicates.start,
            len(replicates),
            self.ranks_a,
            self.ranks_b,
            self.positive,
            self.units,
        )


@dataclass(frozen=True)
class UnpairedPermuter:
    """Deals each class's cases out to the two samples again, on a scale common to both."""

    a: Tally
    b: Tally

    def run(self, key: Key, replicates: range) -> BoolArray:
        a, b = self.a, self.b
        return _deal(
            key, replicates.start, len(replicates), a.tp, a.fp, b.tp, b.fp, _prevalence(a, b)
        )


def _prevalence(a: Tally, b: Tally) -> float:
    positives = a.positives + b.positives
    return positives / (positives + a.negatives + b.negatives)


@kernel
def _swap(
    key: Key,
    first: int,
    count: int,
    ranks_a: Places,
    ranks_b: Places,
    positive: BoolArray,
    units: Places,
) -> BoolArray:
    size = len(positive)
    as_far = np.empty(count, np.bool_)
    swapped = np.empty(units[-1] + 1, np.int8)
    labels = np.empty((2, size), np.int8)
    shuffled = np.empty(size, np.uint32)
    is_tied = min(ranks_a.max(), ranks_b.max()) + 1 < size
    for r in range(count):
        state = start(key, first + r)
        for i in range(size):
            place, _, state = two_below(state, np.uint64(i + 1))
            shuffled[i] = shuffled[place]
            shuffled[place] = i
        if is_tied or not r:
            order_a, order_b = _sort_by(ranks_a, shuffled), _sort_by(ranks_b, shuffled)
        for unit in range(len(swapped)):
            bits, state = advance(state)
            swapped[unit] = bits >> np.uint64(63)
        filled = np.zeros(2, np.int64)
        observed, lead = np.int64(0), np.int64(0)
        for k in range(size):
            lead += np.int64(positive[order_a[k]]) - np.int64(positive[order_b[k]])
            observed += abs(lead)
            bits, state = advance(state)
            for turn in range(2):  # which of the two goes first is a toss, should they meet
                source = turn ^ np.int64(bits >> np.uint64(63))
                case = order_b[k] if source else order_a[k]
                target = source ^ swapped[units[case]]
                labels[target, filled[target]] = positive[case]
                filled[target] += 1
        permuted, lead = np.int64(0), np.int64(0)
        for k in range(size):
            lead += labels[0, k] - labels[1, k]
            permuted += abs(lead)
        as_far[r] = permuted >= observed
    return as_far


@kernel
def _sort_by(ranks: Places, cases: Places) -> Places:
    """A counting sort, which keeps tied cases in the order given."""
    next_place = np.zeros(len(ranks) + 1, np.uint32)
    for rank in ranks:
        next_place[rank + 1] += 1
    for rank in range(len(ranks)):
        next_place[rank + 1] += next_place[rank]
    ordered = np.empty_like(cases)
    for case in cases:
        ordered[next_place[ranks[case]]] = case
        next_place[ranks[case]] += 1
    return ordered


@kernel
def _deal(
    key: Key,
    first: int,
    count: int,
    tp_a: IntArray,
    fp_a: IntArray,
    tp_b: IntArray,
    fp_b: IntArray,
    prevalence: float,
) -> BoolArray:
    as_far = np.empty(count, np.bool_)
    is_tied = len(tp_a) + len(tp_b) < tp_a[-1] + fp_a[-1] + tp_b[-1] + fp_b[-1] + 2
    true_a, false_a, true_b, false_b = tp_a, fp_a, tp_b, fp_b
    for r in range(count):
        state = start(key, first + r)
        if is_tied:
            true_a, false_a, state = _untie(tp_a, fp_a, state)
            true_b, false_b, state = _untie(tp_b, fp_b, state)
        else:  # a seed gives what it would with the cases untied
            for _ in range(len(tp_a) + len(tp_b) - 2):
                state = advance(state)[1]
        if is_tied or not r:
            observed = _area_between(true_a, false_a, true_b, false_b, prevalence)
            called_a = _called(true_a, false_a, prevalence)
            called_b = _called(true_b, false_b, prevalence)

        # [sample, class, point] of the new curves, and [sample, class] still to be dealt out.
        curves = np.zeros((2, 2, max(len(true_a), len(true_b))), np.int64)
        wanted, ends = np.empty((2, 2), np.int64), np.zeros(2, np.int64)
        wanted[0, 0], wanted[0, 1], wanted[1, 0], wanted[1, 1] = (
            fp_a[-1],
            tp_a[-1],
            fp_b[-1],
            tp_b[-1],
        )
        i = j = 1
        while i < len(true_a) or j < len(true_b):
            # Each case stands at the middle of its own step.
            if j == len(true_b) or (
                i < len(true_a) and called_a[i - 1] + called_a[i] <= called_b[j - 1] + called_b[j]
            ):
                label, i = true_a[i] - true_a[i - 1], i + 1
            else:
                label, j = true_b[j] - true_b[j - 1], j + 1
            pick, _, state = two_below(state, np.uint64(wanted[0, label] + wanted[1, label]))
            sample = np.int64(np.int64(pick) >= wanted[0, label])
            wanted[sample, label] -= 1
            end = ends[sample] = ends[sample] + 1
            curves[sample, 1, end] = curves[sample, 1, end - 1] + label
            curves[sample, 0, end] = curves[sample, 0, end - 1] + 1 - label
        a, b = len(true_a), len(true_b)
        permuted = _area_between(
            curves[0, 1, :a], curves[0, 0, :a], curves[1, 1, :b], curves[1, 0, :b], prevalence
        )
        as_far[r] = permuted >= observed - 1e-12
    return as_far


@kernel
def _untie(tp: IntArray, fp: IntArray, state: State) -> tuple[IntArray, IntArray, State]:
    """The curve with a point for each case, tied cases in a random order."""
    true, false = np.zeros(tp[-1] + fp[-1] + 1, np.int64), np.zeros(tp[-1] + fp[-1] + 1, np.int64)
    for point in range(1, len(tp)):
        stop = tp[point] + fp[point]
        for k in range(tp[point - 1] + fp[point - 1], stop):
            pick, _, state = two_below(state, np.uint64(stop - k))
            label = np.int64(np.int64(pick) < tp[point] - true[k])
            true[k + 1], false[k + 1] = true[k] + label, false[k] + 1 - label
    return true, false, state


@kernel
def _called(tp: IntArray, fp: IntArray, prevalence: float) -> FloatArray:
    """The share of a population with that prevalence that each point calls positive."""
    shares = np.empty(len(tp))
    for k in range(len(tp)):
        shares[k] = prevalence * (tp[k] / tp[-1]) + (1 - prevalence) * (fp[k] / fp[-1])
    return shares


@kernel
def _area_between(
    tp_a: IntArray, fp_a: IntArray, tp_b: IntArray, fp_b: IntArray, prevalence: float
) -> float:
    """At one share called positive, error rates differ by 2·prevalence times the sensitivities."""
    called_a, called_b = _called(tp_a, fp_a, prevalence), _called(tp_b, fp_b, prevalence)
    total = left = left_gap = 0.0
    i = j = 1
    while i < len(tp_a) and j < len(tp_b):
        right = min(called_a[i], called_b[j])
        gap = _height(tp_a, called_a, i, right) - _height(tp_b, called_b, j, right)
        heights = abs(gap) + abs(left_gap)
        crossed = gap * left_gap < 0
        total += (right - left) * (
            (gap * gap + left_gap * left_gap) / heights if crossed else heights
        )
        i += called_a[i] == right
        j += called_b[j] == right
        left, left_gap = right, gap
    return prevalence * total


@kernel
def _height(tp: IntArray, called: FloatArray, k: int, share: float) -> float:
    along = (share - called[k - 1]) / (called[k] - called[k - 1])
    return float((tp[k - 1] + along * (tp[k] - tp[k - 1])) / tp[-1])
