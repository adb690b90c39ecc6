"""The AUCs of many markers on the same cases."""

from typing import NamedTuple

import numpy as np

from roclab.arrays import BoolArray, FloatArray
from roclab.stats.compiled import kernel
from roclab.stats.curve.auc import auc_limits
from roclab.stats.curve.mann_whitney import mann_whitney
from roclab.stats.curve.moments import AucMoments, auc_moments
from roclab.stats.curve.tally import merge_sorted
from roclab.threads import in_threads

CELLS_AT_ONCE = 2**17


class Screen(NamedTuple):
    """One value for each marker. NaN stands for what its cases do not allow."""

    positives: FloatArray
    negatives: FloatArray
    auc: FloatArray
    se: FloatArray
    lower: FloatArray
    upper: FloatArray
    is_symmetric: FloatArray
    p_value: FloatArray
    q_value: FloatArray


def screen(
    scores: FloatArray, positive: BoolArray, negative: BoolArray, *, confidence: float
) -> Screen:
    """Give each marker what `estimate_auc` would, and a q-value.

    Args:
        scores: Markers × cases, with NaN for a missing result. A higher one is more suspicious.
        positive: The positive cases.
        negative: The negative ones. A case may be neither.
        confidence: The level of the intervals.
    """

    def moments_of(some: FloatArray) -> FloatArray:
        ill, well = some.compress(positive, axis=1), some.compress(negative, axis=1)
        ill.sort()
        well.sort()
        return _moments(ill, well)

    step = CELLS_AT_ONCE // scores.shape[1] + 1
    parts = in_threads(moments_of, [scores[k : k + step] for k in range(0, len(scores), step)])
    positives, negatives, *rest = np.concatenate(parts).T
    moments = AucMoments(*rest)
    se = np.sqrt(moments.variance)
    with np.errstate(invalid="ignore", divide="ignore"):
        limits = auc_limits(moments, se, np.minimum(positives, negatives), confidence)
        p = np.where(
            np.isnan(se), np.nan, mann_whitney(positives, negatives, moments.auc, moments.ties)
        )
    return Screen(positives, negatives, moments.auc, se, *limits, p, benjamini_hochberg(p))


def benjamini_hochberg(p_values: FloatArray) -> FloatArray:
    """The least false discovery rate at which each is a discovery. NaN does not count as a test.

    Benjamini and Hochberg, Journal of the Royal Statistical Society B 1995;57:289.
    """
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    rates = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    q_values = np.full(len(p_values), np.nan)
    q_values[order] = np.minimum.accumulate(rates[::-1])[::-1]
    return q_values


@kernel
def _moments(positives: FloatArray, negatives: FloatArray) -> FloatArray:
    """From sorted rows, in which missing results come last."""
    found = np.full((len(positives), 7), np.nan)
    size = positives.shape[1] + negatives.shape[1]
    scores, tp, fp = np.empty(size), np.empty(size + 1, np.int64), np.empty(size + 1, np.int64)
    for marker in range(len(positives)):
        ill, well = _present(positives[marker]), _present(negatives[marker])
        found[marker, 0], found[marker, 1] = len(ill), len(well)
        if len(ill) and len(well):
            points = merge_sorted(ill, well, scores, tp, fp) + 1
            for k, value in enumerate(auc_moments(tp[:points], fp[:points])):
                found[marker, 2 + k] = value
    return found


@kernel
def _present(ascending: FloatArray) -> FloatArray:
    count = len(ascending)
    while count and np.isnan(ascending[count - 1]):
        count -= 1
    return ascending[:count]
