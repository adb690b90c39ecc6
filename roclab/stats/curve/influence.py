"""Variances from each case's influence on a statistic, whatever the design.

For the AUC this is DeLong's variance (Biometrics 1988;44:837), and with clusters Obuchowski's
(Biometrics 1997;53:567).
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from roclab.arrays import FloatArray
from roclab.stats.curve.tally import ROUNDING, Cases, Tally


@dataclass(frozen=True)
class Influence:
    """What a weight of 1 at each score of a tally adds to a statistic. Each class sums to 0."""

    of_positive: FloatArray
    of_negative: FloatArray


def auc_influence(tally: Tally) -> Influence:
    """DeLong's placements. Counts are centred in integers, so that a variance of 0 is exact."""
    positives, negatives = tally.positives, tally.negatives
    positives_ahead, negatives_ahead = tally.tp[1:] + tally.tp[:-1], tally.fp[1:] + tally.fp[:-1]
    doubled_pairs = 2 * positives * negatives
    in_order = (positives_ahead @ tally.negatives_by_score).item()
    negatives_ahead *= -positives
    negatives_ahead += doubled_pairs - in_order
    positives_ahead *= negatives
    positives_ahead -= in_order
    if tally.tp.dtype.kind == "f":
        for centred in (negatives_ahead, positives_ahead):
            centred[np.abs(centred) < ROUNDING * doubled_pairs] = 0
    return Influence(
        negatives_ahead / float(doubled_pairs * positives),
        positives_ahead / float(doubled_pairs * negatives),
    )


def independent_units(cases: Cases) -> tuple[int, int, int]:
    """How many independent units hold a positive case, a negative case, and any case."""
    if cases.subjects is None:
        return int(cases.counted.positives), int(cases.counted.negatives), cases.size
    positive, negative, either = (
        int(np.count_nonzero(np.bincount(clusters)))
        for clusters in (
            cases.subjects.compress(cases.positive),
            cases.subjects.compress(~cases.positive),
            cases.subjects,
        )
    )
    return positive, negative, either


def has_variance(cases: Cases) -> bool:
    return min(independent_units(cases)) > 1


def variance(cases: Cases, influence: Influence) -> float:
    if not cases.is_simple:
        return squared_length(deviations(cases, influence))
    return sum(independent_variances(cases.tally, influence))


def independent_variances(tally: Tally, influence: Influence) -> tuple[float, float]:
    """What the positives and the negatives add to the variance, if all cases are independent."""
    positive, negative = (
        float(np.einsum("i,i,i", values, values, counts)) * size / (size - 1)
        for values, counts, size in (
            (influence.of_positive, tally.positives_by_score, tally.positives),
            (influence.of_negative, tally.negatives_by_score, tally.negatives),
        )
    )
    return positive, negative


def deviations(cases: Cases, influence: Influence) -> FloatArray:
    """A vector whose products with itself and other curves' are variances and covariances."""
    positive, negative, either = (units / (units - 1) for units in independent_units(cases))
    if cases.subjects is None:
        by_row = np.where(
            cases.positive,
            influence.of_positive[cases.ranks] * math.sqrt(positive),
            influence.of_negative[cases.ranks] * math.sqrt(negative),
        )
        if cases.is_simple:
            return by_row if cases.counts is None else by_row * np.sqrt(cases.counts)
        return cases.by_unit(by_row * cases.weights)
    a, b = (
        cases.by_unit(values[cases.ranks] * members * cases.weights)
        for values, members in (
            (influence.of_positive, cases.positive),
            (influence.of_negative, ~cases.positive),
        )
    )
    # Obuchowski's positive·a² + negative·b² + 2·either·ab, written as a sum of three squares.
    return np.column_stack(
        [
            math.sqrt(either) * (a + b),
            math.sqrt(positive - either) * a,
            math.sqrt(negative - either) * b,
        ]
    ).ravel()


def squared_length(vector: NDArray[np.number]) -> float:
    return float(np.einsum("i,i", vector, vector))
