"""Holm's step-down adjustment (1979)."""

from collections.abc import Sequence


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Adjust a family of p-values. Tests that could not be made do not count."""
    ascending = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rejected, (p, place) in enumerate(ascending):
        highest = max(highest, min(p * (len(ascending) - rejected), 1.0))
        adjusted[place] = highest
    return adjusted
