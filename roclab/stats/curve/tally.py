"""Cases, sorted once into a tally. Every statistic of a curve is a function of that tally."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, cast

import numpy as np

from roclab.arrays import BoolArray, FloatArray, IntArray, WeightArray
from roclab.stats.compiled import kernel

ROUNDING = 1e-11  # sums of weights that differ by less than this share are taken to be equal


class Cut(NamedTuple):
    """The rule that calls every score from this one up positive."""

    score: float
    inclusive: bool = True

    def calls_positive(self, scores: FloatArray) -> BoolArray:
        return scores >= self.score if self.inclusive else scores > self.score


NOBODY = Cut(np.inf, inclusive=False)


@dataclass(frozen=True)
class Tally:
    """The distinct scores, most suspicious first, and the true and false positives at each.

    Point k of the curve calls the first k scores positive, so point 0 calls nobody positive.
    Counts are integers and stay exact. Real-valued weights give a tally of floats.
    """

    scores: FloatArray
    tp: WeightArray
    fp: WeightArray

    @property
    def positives(self) -> float:
        return cast(float, self.tp.item(-1))

    @property
    def negatives(self) -> float:
        return cast(float, self.fp.item(-1))

    @property
    def positives_by_score(self) -> WeightArray:
        return self.tp[1:] - self.tp[:-1]

    @property
    def negatives_by_score(self) -> WeightArray:
        return self.fp[1:] - self.fp[:-1]

    @property
    def rounding(self) -> float:
        """The share by which two of its sums may differ, and still be equal."""
        return ROUNDING if self.tp.dtype.kind == "f" else 0.0

    def point_of(self, cut: Cut) -> int:
        below = self.scores[::-1].searchsorted(cut.score, "left" if cut.inclusive else "right")
        return len(self.scores) - int(below)

    def cut_at(self, point: int) -> Cut:
        return Cut(float(self.scores[point - 1])) if point else NOBODY

    def scaled(self, per_positive: float, per_negative: float) -> "Tally":
        """The same curve with each class's cases weighted alike."""
        return Tally(self.scores, self.tp * per_positive, self.fp * per_negative)

    def corners(self) -> BoolArray:
        """The points where the curve turns. Inside a run of one class it goes straight on."""
        turns = np.ones(len(self.tp), bool)
        turns[1:-1] = (self.tp[2:] > self.tp[:-2]) & (self.fp[2:] > self.fp[:-2])
        return turns


class Ranking(NamedTuple):
    """Scores that are sorted once, for several curves that each have some of them."""

    scores: FloatArray  # the distinct ones, most suspicious first
    ranks: IntArray  # each row's place among them

    @classmethod
    def of(cls, scores: FloatArray) -> "Ranking":
        ascending, ranks = np.unique(scores + 0.0, return_inverse=True)  # -0.0 becomes 0.0
        return cls(ascending[::-1], len(ascending) - 1 - ranks)

    def take(self, members: BoolArray) -> "Ranking":
        ranks, is_used = self.ranks.compress(members), np.zeros(len(self.scores), bool)
        is_used[ranks] = True
        return Ranking(self.scores.compress(is_used), (is_used.cumsum() - 1)[ranks])


class _Rows:
    """Rows of a table, each with its count and its cluster."""

    rows: IntArray
    counts: IntArray | None
    clusters: IntArray | None

    @cached_property
    def frequencies(self) -> IntArray:
        return np.ones(len(self.rows), np.int64) if self.counts is None else self.counts

    @cached_property
    def subjects(self) -> IntArray | None:
        """The clusters numbered afresh, so that a small group does not pay for the whole table."""
        if self.clusters is None or self.clusters.max(initial=0) < 2 * len(self.clusters):
            return self.clusters
        return np.unique(self.clusters, return_inverse=True)[1]


@dataclass(frozen=True, eq=False, kw_only=True)
class Nuisance(_Rows, ABC):
    """What a design estimated to weight or score its cases, and the rows that it used for that.

    The fields of a subclass are arrays or JSON values. They are stored by name, under its `kind`.
    """

    kinds: ClassVar[dict[str, type["Nuisance"]]] = {}
    kind: ClassVar[str]
    # Whether a case would weigh the same in the other class. That shows what an unseen one weighs.
    ignores_class: ClassVar[bool] = False

    rows: IntArray  # ascending, and with all the rows of the cases among them
    counts: IntArray | None = None
    clusters: IntArray | None = None

    def __init_subclass__(cls, kind: str) -> None:
        cls.kind, Nuisance.kinds[kind] = kind, cls

    @abstractmethod
    def correction(self, cases: "Cases", pulls: FloatArray) -> FloatArray:
        """What one case of each of these rows does to a statistic by moving the estimate.

        Args:
            cases: Those that the statistic is made from.
            pulls: The statistic's derivative by the logarithm of each of their rows' weights.
        """


@dataclass(frozen=True, eq=False)
class Cases(_Rows):
    """The rows of one curve. A higher score is more suspicious, whatever the marker's direction."""

    scores: FloatArray
    positive: BoolArray
    rows: IntArray  # ascending places in the table: curves that share them are paired
    counts: IntArray | None = None  # how many cases each row stands for, at least 1
    clusters: IntArray | None = None
    case_weights: FloatArray | None = None  # of one case of each row, above 0
    nuisance: Nuisance | None = None

    @property
    def is_simple(self) -> bool:
        """Whether the cases are independent and count alike, so that their tally tells all."""
        return self.clusters is None and self.case_weights is None and self.nuisance is None

    @cached_property
    def memo(self) -> dict[object, Any]:
        """What has been worked out from these cases. No value may refer to them."""
        return {}

    @cached_property
    def tally(self) -> Tally:
        return self.counted if self.case_weights is None else self.weighted_tally(self.weights)

    @cached_property
    def counted(self) -> Tally:
        """The tally of the numbers of cases, whatever they weigh."""
        return self._row_tally if self.counts is None else self.weighted_tally(self.counts)

    @cached_property
    def ranks(self) -> IntArray:
        """Each row's place among the tally's scores."""
        passed, ranks = (
            self._row_tally.tp + self._row_tally.fp,
            np.empty(len(self.scores), np.int64),
        )
        ranks[self.scores.argsort()[::-1]] = np.arange(len(passed) - 1).repeat(
            passed[1:] - passed[:-1]
        )
        return ranks

    @cached_property
    def places(self) -> IntArray:
        """Each row's place among the rows of the nuisance."""
        return np.searchsorted((self.nuisance or self).rows, self.rows)

    @cached_property
    def weights(self) -> WeightArray:
        """What each row weighs with all its cases."""
        if self.case_weights is None:
            return self.frequencies
        return self.case_weights if self.counts is None else self.case_weights * self.counts

    def by_unit(self, pulls: FloatArray) -> FloatArray:
        """Each cluster's or row's whole influence on a statistic. The squares sum to its variance.

        `pulls` are the statistic's derivatives by the logarithm of each row's weight.
        """
        everyone = self.nuisance or self
        if self.nuisance:
            own, pulls = pulls, self.nuisance.correction(self, pulls) * everyone.frequencies
            pulls[self.places] += own
        if everyone.subjects is not None:
            return np.asarray(np.bincount(everyone.subjects, pulls), float)
        return pulls if everyone.counts is None else pulls / np.sqrt(everyone.counts)

    @property
    def size(self) -> int:
        return len(self.scores) if self.counts is None else int(self.counts.sum())

    def count(self, members: BoolArray) -> int:
        return int(np.count_nonzero(members) if self.counts is None else self.counts @ members)

    def weighted_tally(self, weights: WeightArray) -> Tally:
        """The tally of the same scores with these weights, which may be zero, on the rows."""
        scores = self._row_tally.scores
        tp, fp = (
            np.bincount(self.ranks + 1, weights * members, len(scores) + 1)
            .astype(weights.dtype)
            .cumsum()
            for members in (self.positive, ~self.positive)
        )
        return Tally(scores, tp, fp)

    def take(self, places: IntArray) -> "Cases":
        return Cases(
            self.scores[places],
            self.positive[places],
            self.rows[places],
            None if self.counts is None else self.counts[places],
            None if self.clusters is None else self.clusters[places],
            None if self.case_weights is None else self.case_weights[places],
            self.nuisance,
        )

    def ranked(self, ranking: Ranking) -> "Cases":
        """Take the order of the scores from their ranking, so that they are not sorted again."""
        size, points = len(ranking.scores) + 1, ranking.ranks + 1
        tp = np.bincount(points.compress(self.positive), minlength=size).cumsum()
        fp = np.bincount(points, minlength=size).cumsum() - tp
        vars(self).update(ranks=ranking.ranks, _row_tally=Tally(ranking.scores, tp, fp))
        return self

    def places_of(self, rows: IntArray) -> IntArray:
        """Where among these cases some of their own rows are."""
        return self.rows.searchsorted(rows)

    def within(self, rows: IntArray) -> "Cases":
        """These cases at some of their own rows."""
        return self if len(rows) == len(self.rows) else self.take(self.places_of(rows))

    def row_of_each_case(self) -> IntArray:
        return np.arange(len(self.scores)).repeat(self.frequencies)

    @cached_property
    def _row_tally(self) -> Tally:
        positives, negatives = (
            self.scores.compress(self.positive),
            self.scores.compress(~self.positive),
        )
        positives.sort()
        negatives.sort()
        # NumPy asks for huge pages, so its arrays fill in a third of the time that Numba's take.
        size = len(self.scores)
        scores, (tp, fp) = np.empty(size), np.empty((2, size + 1), np.int64)
        points = merge_sorted(positives, negatives, scores, tp, fp)
        return Tally(scores[:points], tp[: points + 1], fp[: points + 1])


def shared_rows(*curves: _Rows) -> IntArray:
    rows = curves[0].rows
    for cases in curves[1:]:
        if len(rows) and not np.array_equal(rows, cases.rows):
            is_theirs = np.zeros(max(rows.max(), cases.rows.max(initial=0)) + 1, bool)
            is_theirs[cases.rows] = True
            rows = rows.compress(is_theirs[rows])
    return rows


@kernel
def merge_sorted(
    positives: FloatArray, negatives: FloatArray, scores: FloatArray, tp: IntArray, fp: IntArray
) -> int:
    """Fill in a tally by walking down two ascending arrays, and say how many scores it has."""
    tp[0] = fp[0] = 0
    i, j, point, previous = len(positives), len(negatives), 0, np.nan
    # Each step waits for the comparison before it, and bits compare more quickly than floats.
    # They have the floats' order, but reversed where both are below zero.
    positive_bits, negative_bits = positives.view(np.int64), negatives.view(np.int64)
    while i > 0 and j > 0:  # without a branch, which would often be guessed wrongly
        a, b = np.uint64(i - 1), np.uint64(j - 1)
        one, other = positive_bits[a], negative_bits[b]
        is_positive = int((one >= other) != ((one & other) < 0))
        score = max(positives[a], negatives[b])
        i, j = i - is_positive, j - 1 + is_positive
        point, previous = point + (score != previous), score
        _set_point(point, score, len(positives) - i, len(negatives) - j, scores, tp, fp)
    while i + j:
        score = positives[i - 1] if i else negatives[j - 1]
        i, j = max(i - 1, 0), max(j - 1, 0)
        point, previous = point + (score != previous), score
        _set_point(point, score, len(positives) - i, len(negatives) - j, scores, tp, fp)
    return point


@kernel
def _set_point(
    point: int, score: float, true: int, false: int, scores: FloatArray, tp: IntArray, fp: IntArray
) -> None:
    scores[np.uint64(point - 1)] = score + 0.0  # -0.0 becomes 0.0
    tp[np.uint64(point)], fp[np.uint64(point)] = true, false
