"""Where a class's values lie."""

import numpy as np

from roclab.arrays import IntArray, WeightArray
from roclab.stats.curve.tally import ROUNDING

PERCENTS = np.array([0, 5, 25, 50, 75, 95, 100])


def percentile_places(cumulative: WeightArray, *, descending: bool) -> IntArray:
    """For each percent, the tally's place of the lowest value with that share at or below it."""
    size = cumulative[-1]
    if cumulative.dtype.kind == "f":
        reach = size * np.clip(PERCENTS / 100 - ROUNDING, ROUNDING, None)
        return np.asarray(np.searchsorted(cumulative, size - reach if descending else reach) - 1)
    nth = np.maximum((PERCENTS * size + 99) // 100, 1)
    return np.asarray(cumulative.searchsorted(size + 1 - nth if descending else nth) - 1)
