"""The area under part of a curve (McClish 1989)."""

from typing import NamedTuple

from roclab.arrays import IntArray
from roclab.stats.compiled import kernel
from roclab.stats.curve.geometry import mirror, partial_area


class Span(NamedTuple):
    """A range of specificity, or of sensitivity."""

    low: float
    high: float
    of_sensitivity: bool


@kernel
def partial_auc(tp: IntArray, fp: IntArray, span: Span) -> float:
    if span.of_sensitivity:
        tp, fp = mirror(tp, fp)
    return partial_area(tp, fp, span.low, span.high)


def standardize(area: float, span: Span) -> float | None:
    """Rescale so that the diagonal is 0.5 and a perfect test 1. Undefined below the diagonal."""
    perfect = span.high - span.low
    chance = perfect * (1 - (span.low + span.high) / 2)
    gain = (area - chance) / (perfect - chance)
    return None if gain < -1e-12 else (1 + min(max(gain, 0), 1)) / 2  # rounding is not "below"
