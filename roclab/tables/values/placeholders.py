"""Numbers that stand in for a result, such as the 9999999 that some systems store for any text."""

from collections.abc import Container

import numpy as np

from roclab.arrays import FloatArray, IntArray
from roclab.tables.column import NO_ROWS

_NINES = np.array(
    sorted(
        nines
        for digits in range(2, 16)
        for fraction in ("", ".9", ".99", ".999")
        for sign in ("", "-")
        if not 0 < (nines := float(sign + "9" * digits + fraction)) < 999
    )
)
_NEVER_BY_CHANCE = 999_999
_NEIGHBOURHOOD = 100
_FAR_OUT = 3


def nines_rows(values: FloatArray) -> IntArray:
    """The rows whose value is all nines, from 999 up or from -99 down."""
    large = ((values >= 999) | (values <= -99)).nonzero()[0]
    if not len(large):
        return NO_ROWS
    found = values[large]
    return np.asarray(large[_NINES[np.searchsorted(_NINES[:-1], found)] == found])


def placeholder_rows(values: FloatArray, real: Container[object]) -> IntArray:
    """The rows whose value is all nines and out of place.

    From 999999 up that is unless other results lie close by. A shorter one, such as 999 or -99,
    must be over three times as far from zero as any other result on its side.
    """
    if not len(rows := nines_rows(values)):
        return NO_ROWS
    others = np.delete(values, rows)
    others = others[np.isfinite(others)]

    def is_out_of_place(nines: float) -> bool:
        if abs(nines) >= _NEVER_BY_CHANCE:
            return not (np.abs(others - nines) <= _NEIGHBOURHOOD).any()
        return len(others) > 0 and not (others / nines * _FAR_OUT >= 1).any()

    candidates = np.unique(values[rows]).tolist()
    suspects = [nines for nines in candidates if nines not in real and is_out_of_place(nines)]
    return np.compress(np.isin(values[rows], suspects), rows)
