"""What a bootstrap draws: cases or clusters, in strata, in an order that ignores the rows'."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from roclab.arrays import FloatArray, IntArray
from roclab.stats.compiled import kernel
from roclab.stats.curve.adjustment import CovariateFit
from roclab.stats.curve.tally import Cases
from roclab.stats.resampling.generator import Key, start, two_below


@dataclass(frozen=True)
class Units:
    """Units are numbered so that each stratum is a run of numbers."""

    strata: IntArray  # the bounds of the runs
    of_cases: IntArray  # the unit of each case, counts expanded


def draw_together(curves: Sequence[Cases], order_by: Sequence[IntArray]) -> list[Units]:
    """The units of each of some curves on the same rows, or on clusters of one table.

    Cases are stratified by class and put in the order of the given keys. Clusters are stratified
    by the classes that they hold in each curve, so every replicate has both.
    """
    if curves[0].clusters is None:
        rows = curves[0].row_of_each_case()
        negative = ~curves[0].positive[rows]
        keys = [*order_by, *(key for cases in curves for key in _tie_breakers(cases))]
        order = np.lexsort([*(key[rows] for key in reversed(keys)), negative])
        return [Units(_bounds(negative[order]), _inverse(order))] * len(curves)
    labels = [cases.clusters for cases in curves if cases.clusters is not None]
    names, numbers = np.unique(np.concatenate(labels), return_inverse=True)
    of_rows = np.split(numbers, np.cumsum([len(own) for own in labels])[:-1])
    holdings = np.zeros(len(names), np.int64)
    for place, (cases, own) in enumerate(zip(curves, of_rows, strict=True)):
        holdings[own[cases.positive]] |= 1 << 2 * place
        holdings[own[~cases.positive]] |= 2 << 2 * place
    _pool_lone_clusters(holdings)
    order = np.argsort(holdings, kind="stable")
    units = _inverse(order)
    return [
        Units(_bounds(holdings[order]), units[own.repeat(cases.frequencies)])
        for cases, own in zip(curves, of_rows, strict=True)
    ]


def _tie_breakers(cases: Cases) -> list[FloatArray]:
    """What else tells cases with one score apart."""
    if isinstance(cases.nuisance, CovariateFit):
        return list(cases.nuisance.terms[1:, cases.places])
    return [] if cases.case_weights is None else [cases.case_weights]


def _pool_lone_clusters(holdings: IntArray) -> None:
    """A stratum of one never varies: pool it with another, if no class can then go undrawn."""
    needed = np.bitwise_or.reduce(holdings)
    for lone in np.flatnonzero(np.bincount(holdings) == 1):
        kinds = np.unique(holdings)
        for other in sorted(kinds[kinds != lone], key=lambda kind: -(kind & lone).bit_count()):
            pooled = np.where((holdings == lone) | (holdings == other), lone & other, holdings)
            if np.count_nonzero(holdings == lone) == 1 and np.bitwise_or.reduce(pooled) == needed:
                holdings[:] = pooled
                break


@kernel
def draw(key: Key, replicate: int, strata: IntArray, times: NDArray[np.uint16]) -> None:
    """Fill in how often each unit is drawn."""
    times[:] = 0
    state = start(key, replicate)
    for k in range(len(strata) - 1):
        stratum = times[strata[k] : strata[k + 1]]
        size = np.uint64(len(stratum))
        for _ in range(len(stratum) // 2):
            first, second, state = two_below(state, size)
            stratum[first] += 1
            stratum[second] += 1
        if len(stratum) % 2:
            first, second, state = two_below(state, size)
            stratum[first] += 1


def _inverse(order: IntArray) -> IntArray:
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places


def _bounds(kinds: NDArray[np.generic]) -> IntArray:
    return np.concatenate([[0], np.flatnonzero(kinds[1:] != kinds[:-1]) + 1, [len(kinds)]])
