"""A subset of a long curve's points that keeps its shape."""

from collections.abc import Iterable

import numpy as np

from roclab.arrays import IntArray
from roclab.stats.curve.tally import Tally


def thin(tally: Tally, most: int, *, keep: Iterable[int] = ()) -> IntArray:
    """At most so many points: both ends, those in `keep`, and the rest evenly along the curve.

    A long step, as heavy ties make, keeps both its ends.
    """
    count = len(tally.tp)
    if count <= most:
        return np.arange(count)
    kept = [0, count - 1, *keep][:most]
    travelled = tally.tp * tally.negatives + tally.fp * tally.positives
    spare = most - len(kept)
    # Half as many marks always fit, even if each lies on a long step.
    for marks in (spare, spare // 2):
        spacing = travelled[-1] / (marks + 1)
        places = (np.arange(1, marks + 1) * spacing).astype(np.int64)
        after = np.searchsorted(travelled, places, side="right")
        long = travelled[after] - travelled[after - 1] > spacing / 2
        shown = np.zeros(count, bool)
        shown[kept] = shown[after] = shown[after[long] - 1] = True
        if np.count_nonzero(shown) <= most:
            break
    return np.flatnonzero(shown)
