"""Where a class's values lie."""

import numpy as np

from roclab.arrays import IntArray

PERCENTS = np.array([0, 5, 25, 50, 75, 95, 100])


def percentile_places(cumulative: IntArray, *, descending: bool) -> IntArray:
    """For each percent, the tally's place of the lowest value with that share at or below it."""
    size = cumulative[-1]
    nth = np.maximum((PERCENTS * size + 99) // 100, 1)
    return np.asarray(np.searchsorted(cumulative, size + 1 - nth if descending else nth) - 1)
