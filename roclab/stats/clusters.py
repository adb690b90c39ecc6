"""Design effects: how much less than independent cases a patient's several specimens tell."""

import numpy as np

from roclab.arrays import BoolArray, FloatArray, IntArray
from roclab.stats.curve.influence import (
    auc_influence,
    independent_variances,
    squared_length,
    variance,
)
from roclab.stats.curve.tally import Cases
from roclab.stats.estimates import critical_value


def design_effect(
    values: FloatArray, clusters: IntArray, weights: IntArray, *, confidence: float
) -> float:
    """The variance of a mean by cluster over its variance by case, and at least 1.

    Rao and Scott (1992), widened for few clusters by Korn and Graubard's
    (t/z)². Values that do not vary show no correlation, so the worst is assumed.
    """
    sizes = np.bincount(clusters, weights)
    count = int(np.count_nonzero(sizes))
    if count < 2 or values.min() == values.max():
        return squared_length(sizes) / sizes.sum() if count else 1.0
    residuals = values - np.average(values, weights=weights)
    by_cluster = squared_length(np.bincount(clusters, residuals * weights)) * count / (count - 1)
    widening = (critical_value(confidence, count - 1) / critical_value(confidence)) ** 2
    return max(by_cluster / float(residuals**2 @ weights), 1.0) * widening


def effective_sizes(cases: Cases, *, confidence: float) -> tuple[float, float]:
    """How many independent positive and negative cases would tell as much about the curve."""
    tally = cases.tally
    if cases.subjects is None:
        return tally.positives, tally.negatives
    influence = auc_influence(tally)
    effects = [
        design_effect(
            values[cases.ranks[rows]],
            cases.subjects[rows],
            cases.weights[rows],
            confidence=confidence,
        )
        for values, rows in (
            (influence.of_positive, cases.positive),
            (influence.of_negative, ~cases.positive),
        )
    ]
    # Subjects with cases of both classes can add a covariance to that.
    apart = float(np.dot(effects, independent_variances(tally, influence)))
    shared = max(variance(cases, influence) / apart, 1.0) if apart else 1.0
    return tally.positives / effects[0] / shared, tally.negatives / effects[1] / shared


def covariance_effect(
    hit: BoolArray, positive: BoolArray, clusters: IntArray, weights: IntArray
) -> float:
    """How much clusters that hold both classes add to a log likelihood ratio's variance."""
    sums = []
    for members in (positive * weights, ~positive * weights):
        hits = members @ hit
        if not hits:
            return 1.0
        sums.append(np.bincount(clusters, members * (hit / hits - 1 / members.sum())))
    apart = squared_length(sums[0]) + squared_length(sums[1])
    return max(squared_length(sums[0] - sums[1]) / apart, 1.0) if apart else 1.0
