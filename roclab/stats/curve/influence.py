"""Variances from each case's influence on a statistic, whatever the design.

For the AUC this is DeLong's variance (Biometrics 1988;44:837), and with clusters Obuchowski's
(Biometrics 1997;53:567).
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from roclab.arrays import FloatArray, WeightArray
from roclab.memo import remembered
from roclab.stats.compiled import kernel
from roclab.stats.curve.tally import Cases, Tally


@dataclass(frozen=True)
class Influence:
    """What a weight of 1 at each score of a tally adds to a statistic. Each class sums to 0."""

    of_positive: FloatArray
    of_negative: FloatArray


def auc_influence(tally: Tally) -> Influence:
    """DeLong's placements. Counts are centred in integers, so that a variance of 0 is exact."""
    influence = Influence(np.empty(len(tally.scores)), np.empty(len(tally.scores)))
    _fill_placements(
        tally.tp, tally.fp, tally.rounding, influence.of_positive, influence.of_negative
    )
    return influence


@kernel
def _fill_placements(
    tp: WeightArray,
    fp: WeightArray,
    rounding: float,
    of_positive: FloatArray,
    of_negative: FloatArray,
) -> None:
    positives, negatives = tp[-1], fp[-1]
    doubled_pairs, in_order = 2 * positives * negatives, 0 * positives
    for k in range(len(of_positive)):
        in_order += (fp[k + 1] - fp[k]) * (tp[k + 1] + tp[k])
    # Floats, since a product of three counts can pass 64 bits.
    per_positive, per_negative = float(doubled_pairs) * positives, float(doubled_pairs) * negatives
    least = rounding * doubled_pairs
    for k in range(len(of_positive)):
        positive = doubled_pairs - in_order - (fp[k + 1] + fp[k]) * positives
        negative = (tp[k + 1] + tp[k]) * negatives - in_order
        of_positive[k] = 0.0 if abs(positive) < least else positive / per_positive
        of_negative[k] = 0.0 if abs(negative) < least else negative / per_negative


@remembered
def independent_units(cases: Cases) -> tuple[int, int, int]:
    """How many independent units hold a positive case, a negative case, and any case."""
    if cases.subjects is None:
        positive = cases.count(cases.positive)
        return positive, cases.size - positive, cases.size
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
    return (
        _class_variance(influence.of_positive, tally.tp),
        _class_variance(influence.of_negative, tally.fp),
    )


@kernel
def _class_variance(values: FloatArray, cumulative: WeightArray) -> float:
    total = 0.0
    for k in range(len(values)):
        total += values[k] * values[k] * (cumulative[k + 1] - cumulative[k])
    return float(total * cumulative[-1] / (cumulative[-1] - 1))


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
