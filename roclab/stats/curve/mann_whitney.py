"""Mann and Whitney's test (1947) that the two classes have one distribution, as R does it."""

import math
from functools import lru_cache

import numpy as np

from roclab.arrays import FloatArray
from roclab.stats.compiled import kernel
from roclab.stats.curve.tally import Tally
from roclab.stats.estimates import p_value

EXACT_BELOW = 50  # cases in each class


def mann_whitney(tally: Tally, auc: float, effect: float = 1.0, df: float | None = None) -> float:
    """The two-sided p-value: exact for small classes without ties, and otherwise normal.

    Args:
        tally: The cases.
        auc: Their AUC, which is the statistic U over the number of pairs.
        effect: For clustered or weighted cases, the factor by which that raises the variance.
        df: For clustered or weighted cases, the degrees of freedom of Student's t.
    """
    positives, negatives = tally.positives, tally.negatives
    size, pairs = positives + negatives, positives * negatives
    untied = len(tally.scores) == size
    if df is None and untied and max(positives, negatives) < EXACT_BELOW:
        fewer = round(min(auc, 1 - auc) * pairs)
        return min(2 * float(_lower_tails(*sorted((positives, negatives)))[fewer]), 1.0)
    ties = 0.0
    if not untied:
        tied = np.diff(tally.tp + tally.fp).astype(float)
        ties = float((tied * tied - 1) @ tied) / (size * (size - 1))
    spread = pairs / 12 * (size + 1 - ties) * effect
    if len(tally.scores) == 1 or not spread > 0:
        return 1.0
    return p_value(max(abs(auc - 0.5) * pairs - 0.5, 0) / math.sqrt(spread), df=df)


@lru_cache(maxsize=64)
def _lower_tails(few: int, many: int) -> FloatArray:
    return np.asarray(_orderings(few, many).cumsum() / float(math.comb(few + many, few)))


@kernel
def _orderings(few: int, many: int) -> FloatArray:
    """How many orders of the cases give each U up to its mean. Only sums, so no digit is lost."""
    ways = np.zeros((few + 1, few * many // 2 + 1))
    ways[:, 0] = 1
    for largest in range(1, many + 1):
        for parts in range(1, few + 1):
            target, source = ways[parts, largest:], ways[parts - 1]
            for u in range(len(target)):
                target[u] += source[u]
    return np.asarray(ways[few])
