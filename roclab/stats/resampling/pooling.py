"""Pooling neighbouring cases into blocks, so that a replicate's cost does not grow with the rows.

A block gets one weight for each class and keeps its inner shape. What is lost is the variation
inside it, so blocks are small where few cases of a class lie beyond them.
"""

from collections.abc import Iterable

import numpy as np

from roclab.arrays import BoolArray, FloatArray
from roclab.stats.compiled import kernel
from roclab.stats.curve.geometry import Blocks, Shape
from roclab.stats.curve.tally import Cut, Tally

# The most that a block may span on the logit scale of either class. A figure then loses less than
# a quarter of this share of its variance, which moves a 95% limit by under 0.005 standard errors.
SPAN = 0.02
LEAST_SAVED = 300  # points; with fewer, following the inner shapes costs more than pooling saves


def blocks_of(tally: Tally, kept: BoolArray, cuts: Iterable[Cut], span: float) -> Blocks:
    """Blocks between some of the kept points, with an edge at each cut. A span of 0 pools none."""
    asked = np.array([tally.point_of(cut) for cut in cuts], np.int64)
    kept[asked] = True
    points = kept.nonzero()[0]
    tp, fp = tally.tp[points].astype(float), tally.fp[points].astype(float)
    edges = np.arange(len(points))
    if span and len(points) > LEAST_SAVED:
        is_edge = _edges(tp, fp, span)
        if len(points) - np.count_nonzero(is_edge) >= LEAST_SAVED:
            is_edge[points.searchsorted(asked)] = True
            edges = np.flatnonzero(is_edge)
    return Blocks(tally, points[edges], Shape.of(tp, fp, edges))


@kernel
def _edges(tp: FloatArray, fp: FloatArray, span: float) -> BoolArray:
    is_edge, first = np.ones(len(tp), np.bool_), 0
    for k in range(1, len(tp) - 1):
        if _is_narrow(tp[first], tp[k + 1], tp[-1], span) and _is_narrow(
            fp[first], fp[k + 1], fp[-1], span
        ):
            is_edge[k] = False
        else:
            first = k
    return is_edge


@kernel
def _is_narrow(start: float, stop: float, total: float, span: float) -> bool:
    """One case has one weight anyway, and loses nothing."""
    information = min(start * (total - start), stop * (total - stop)) / total
    return stop - start <= max(span * information, 1)
