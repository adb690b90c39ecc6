"""Harrell's C: among pairs in which one case had the event first, how often it scored higher.

Tied scores count one half. Two events at one time are no pair, and a case censored at the time of
an event outlived it. A competing event ends follow-up as censoring does. The variance is the
infinitesimal jackknife's. These are the conventions of `concordance` in R's survival package.
"""

import math
from dataclasses import dataclass

import numpy as np

from roclab.arrays import BoolArray, FloatArray, IntArray
from roclab.stats.compiled import kernel
from roclab.stats.curve.influence import squared_length
from roclab.stats.follow_up.censoring import EVENT, Censoring
from roclab.stats.half_cases import half_case_limits


@dataclass(frozen=True)
class HarrellsC:
    estimate: float  # NaN without any pair
    deviations: FloatArray  # by row, or by the number of each cluster; squares sum to the variance
    events: int  # independent units with an event that somebody outlived

    @classmethod
    def of(cls, follow_up: Censoring, score_ranks: IntArray) -> "HarrellsC":
        """`score_ranks` are from 0, for the most suspicious score."""
        counts, events = follow_up.frequencies, follow_up.endings == EVENT
        turns = 2 * follow_up.time_ranks + ~events
        # Copies, since a stored study's arrays are read-only and would need a second compilation.
        ahead, pairs, outlived = _pair_counts(turns, score_ranks.copy(), counts.copy())
        total = float(counts @ pairs)  # every pair is counted at both its cases
        if not total:
            return cls(math.nan, np.zeros(0), 0)
        estimate = float(counts @ ahead) / total
        moves = 2 * (ahead - estimate * pairs) / total
        if follow_up.clusters is None:
            return cls(estimate, moves * np.sqrt(counts), int(counts @ outlived))
        by_cluster = np.asarray(np.bincount(follow_up.clusters, moves * counts), float)
        return cls(estimate, by_cluster, len(np.unique(follow_up.clusters[outlived])))

    @property
    def se(self) -> float:
        return math.sqrt(squared_length(self.deviations))

    @property
    def widening(self) -> float:
        """What makes up for the variance being too small where events are few."""
        return math.sqrt(self.events / (self.events - 1))

    def limits(self, confidence: float) -> tuple[float, float]:
        return half_case_limits(self.estimate, self.se * self.widening, self.events, confidence)


def difference_se(a: HarrellsC, b: HarrellsC, *, dependent: bool) -> float:
    """Dependent ones are of the same rows, or of clusters of one table."""
    size = max(len(a.deviations), len(b.deviations))
    first, second = (np.pad(c.deviations, (0, size - len(c.deviations))) for c in (a, b))
    return math.sqrt(squared_length(first - second)) if dependent else math.hypot(a.se, b.se)


@kernel
def _pair_counts(
    turns: IntArray, score_ranks: IntArray, counts: IntArray
) -> tuple[FloatArray, FloatArray, BoolArray]:
    """For one case of each row: its concordant pairs, all its pairs, and whether it leads any.

    Turn 2t holds the events at time t, and turn 2t + 1 the other endings. The turns are taken
    backwards, to pair each event with those who outlived it, and then forwards, to pair everybody
    with the events before them.
    """
    size = len(counts)
    ahead, pairs, outlived = np.zeros(size), np.zeros(size), np.zeros(size, np.bool_)
    if not size:
        return ahead, pairs, outlived
    starts = np.zeros(turns.max() + 3, np.int64)
    for turn in turns:  # loops, since assigning to a slice takes seconds to compile
        starts[turn + 2] += 1
    for turn in range(1, len(starts)):
        starts[turn] += starts[turn - 1]
    order = np.empty(size, np.int64)
    for row in range(size):
        order[starts[turns[row] + 1]] = row
        starts[turns[row] + 1] += 1

    for backwards in (True, False):
        # A Fenwick tree of the scores seen so far, and their plain counts for the ties.
        tree = np.zeros(score_ranks.max() + 2, np.int64)
        tied, seen = np.zeros(len(tree), np.int64), 0
        for step in range(len(starts) - 2):
            turn = len(starts) - 3 - step if backwards else step
            is_event = turn % 2 == 0
            for place in range(starts[turn], starts[turn + 1] if is_event or not backwards else 0):
                row = order[place]
                node, higher = score_ranks[row], 0
                while node:
                    higher += tree[node]
                    node &= node - 1
                above = higher + tied[score_ranks[row]] / 2
                ahead[row] += seen - above if backwards else above
                pairs[row] += seen
                outlived[row] |= backwards and seen > 0
            for place in range(starts[turn], starts[turn + 1] if is_event or backwards else 0):
                row = order[place]
                node = score_ranks[row] + 1
                while node < len(tree):
                    tree[node] += counts[row]
                    node += node & -node
                tied[score_ranks[row]] += counts[row]
                seen += counts[row]
    return ahead, pairs, outlived
