"""The area under part of a curve (McClish 1989)."""

from typing import NamedTuple


class Span(NamedTuple):
    """A range of specificity, or of sensitivity."""

    low: float
    high: float
    of_sensitivity: bool


def standardize(area: float, span: Span) -> float | None:
    """Rescale so that the diagonal is 0.5 and a perfect test 1. Undefined below the diagonal."""
    perfect = span.high - span.low
    chance = perfect * (1 - (span.low + span.high) / 2)
    gain = (area - chance) / (perfect - chance)
    return None if gain < -1e-12 else (1 + min(max(gain, 0), 1)) / 2  # rounding is not "below"
