"""A band that holds the whole curve at once: a fixed width, after Campbell (1994)."""

import math

import numpy as np

from roclab.arrays import FloatArray
from roclab.stats.curve.geometry import BAND_SPECIFICITIES
from roclab.stats.curve.tally import Tally
from roclab.stats.estimates import critical_value
from roclab.stats.resampling.limits import Replicated


def simultaneous_limits(
    tally: Tally, replicates: Replicated, units: tuple[float, float], *, confidence: float
) -> tuple[FloatArray, FloatArray]:
    """Shift the curve both ways until the stated share of replicates lies wholly between.

    The shift runs across the curve, along each axis in proportion to that class's standard error.
    `units` are the numbers of independent positive and negative units.
    """
    up, across = (1 / math.sqrt(count) for count in units)
    false_rate, true_rate = tally.fp / tally.negatives, tally.tp / tally.positives
    grid = 1 - BAND_SPECIFICITIES

    def limits(shift: float) -> tuple[FloatArray, FloatArray]:
        lower = np.interp(grid - shift * across, false_rate, true_rate, left=0) - shift * up
        upper = np.interp(grid + shift * across, false_rate, true_rate) + shift * up
        lower[0] = 1  # every curve ends there
        return np.maximum(lower, 0), np.minimum(upper, 1)

    # Well separated classes give replicates that hardly vary, though new samples would. So the
    # shift is at least half of Wilson's reach for a share of zero.
    z_squared, fewest = critical_value(confidence) ** 2, min(units)
    narrow, wide = z_squared / (fewest + z_squared) * math.sqrt(fewest) / 2, math.sqrt(max(units))
    lesser, greater, held = replicates.lesser, replicates.greater, 0
    for _ in range(24):
        shift = (narrow + wide) / 2
        lower, upper = limits(shift)
        inside = ((lesser >= lower[:, None]) & (greater <= upper[:, None])).all(axis=0)
        # Only the replicates that lie between the two shifts need looking at again.
        count = int(np.count_nonzero(inside))
        if (held + count) / replicates.total >= confidence:
            wide, undecided = shift, inside
        else:
            narrow, held, undecided = shift, held + count, ~inside
        lesser, greater = lesser.compress(undecided, 1), greater.compress(undecided, 1)
    return limits(wide)
