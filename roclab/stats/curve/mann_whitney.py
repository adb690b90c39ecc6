"""Mann and Whitney's test (1947) that the two classes have one distribution, as R does it."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import ndtr, stdtr

from roclab.arrays import FloatArray
from roclab.stats.compiled import kernel
from roclab.stats.estimates import LEAST_P

EXACT_BELOW = 50  # cases in each class


def mann_whitney(
    positives: Any,
    negatives: Any,
    auc: Any,
    ties: Any,
    effect: float = 1.0,
    df: float | None = None,
) -> Any:
    """The two-sided p-value: exact for small classes without ties, and otherwise normal.

    The first four arguments are numbers, or arrays with one for each of many markers.

    Args:
        positives: How many positive cases there are.
        negatives: How many negative ones.
        auc: The statistic U over the number of pairs.
        ties: The sum of t³ − t over the runs of t equal scores.
        effect: For clustered or weighted cases, the factor by which that raises the variance.
        df: For clustered or weighted cases, the degrees of freedom of Student's t.
    """
    size, pairs = positives + negatives, positives * negatives
    spread = pairs / 12 * (size + 1 - ties / (size * (size - 1))) * effect
    z = np.maximum(abs(auc - 0.5) * pairs - 0.5, 0) / np.sqrt(np.maximum(spread, 1e-300))
    p = np.array(np.maximum(2 * (ndtr(-z) if df is None else stdtr(df, -z)), LEAST_P))
    few, many = np.minimum(positives, negatives), np.maximum(positives, negatives)
    if df is None and (is_exact := (ties == 0) & (many < EXACT_BELOW)).any():
        sizes = few * EXACT_BELOW + many
        for both in np.unique(sizes[is_exact]).tolist():
            own = is_exact & (sizes == both)
            fewer = np.rint((np.minimum(auc, 1 - auc) * pairs)[own]).astype(np.int64)
            p[own] = np.minimum(2 * _lower_tails(*divmod(int(both), EXACT_BELOW))[fewer], 1)
    return p


@lru_cache(maxsize=EXACT_BELOW**2)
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
