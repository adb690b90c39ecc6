"""A confidence interval for the threshold that is best in the population.

It holds every cutoff that a test cannot tell from the best. The bootstrap will not do for this:
replicates keep returning to the few cutoffs that chance has favoured in the sample.
"""

from bisect import bisect_left

import numpy as np
from scipy.special import betainc

from roclab.arrays import FloatArray
from roclab.stats.clusters import effective_sizes
from roclab.stats.compiled import kernel
from roclab.stats.curve.cutoffs import (
    CLOSEST,
    MIN_SENSITIVITY,
    MIN_SPECIFICITY,
    Criterion,
    best_points,
)
from roclab.stats.curve.tally import Cases, Tally
from roclab.stats.estimates import critical_value


def plausible_points(cases: Cases, criterion: Criterion, *, confidence: float) -> tuple[int, int]:
    """The strictest and the most lenient point that may be the best in the population.

    Args:
        cases: Those on which the cutoff was chosen.
        criterion: What makes a point the best.
        confidence: The level of the interval.

    Returns:
        Two points. The second is one past the last if the threshold may lie below every score.
    """
    counts = cases.tally
    best = int(best_points(counts, criterion)[-1])
    positives, negatives = effective_sizes(cases, confidence=confidence)
    tally = counts.scaled(positives / counts.positives, negatives / counts.negatives)
    if criterion.kind == MIN_SENSITIVITY:
        strict, lenient = _quantile_points(tally.tp, criterion.first / criterion.second, confidence)
    elif criterion.kind == MIN_SPECIFICITY:
        share = 1 - criterion.first / criterion.second
        strict, lenient = _quantile_points(tally.fp, share, confidence)
        strict = max(strict - 1, 0)  # the last point within the target, not the first past it
    else:
        bound = critical_value(confidence) ** 2
        costs = float(criterion.first), float(criterion.second), criterion.kind == CLOSEST
        strict, lenient = (
            _first_plausible(tally.tp, tally.fp, start, best, *costs, bound)
            for start in (0, len(tally.scores))
        )
        # A cutoff anywhere down to the next score is the same here, unless the scale is in steps.
        if lenient == len(counts.scores) or not _is_tied(cases.counted, lenient, lenient + 1):
            lenient += 1
    return min(strict, best), max(lenient, best)


def _is_tied(tally: Tally, *points: int) -> bool:
    return all(
        k and tally.tp[k] + tally.fp[k] > tally.tp[k - 1] + tally.fp[k - 1] + 1 for k in points
    )


def _quantile_points(passed: FloatArray, share: float, confidence: float) -> tuple[int, int]:
    """The first points that may, and that must, have passed this share of a class."""
    tail, total, points = (1 - confidence) / 2, passed[-1], range(len(passed))

    def may(k: int) -> bool:
        return bool(
            passed[k] == total or betainc(passed[k] + 1, total - passed[k], share) < 1 - tail
        )

    def must(k: int) -> bool:
        return bool(passed[k] and betainc(passed[k], total - passed[k] + 1, share) < tail)

    return bisect_left(points, True, key=may), bisect_left(points, True, key=must)


@kernel
def _first_plausible(
    tp: FloatArray,
    fp: FloatArray,
    start: int,
    best: int,
    of_miss: float,
    of_alarm: float,
    squared: bool,
    bound: float,
) -> int:
    """From one end, the first point that a likelihood-ratio test cannot tell from the best.

    If it is as good, each case between the two is positive with a chance that the costs give.
    """
    for k in range(start, best, 1 if start < best else -1):
        per_miss, per_alarm = of_miss / tp[-1], of_alarm / fp[-1]
        if squared:
            # An error costs more the more there are of its kind. Half a case keeps that above 0.
            per_miss *= (2 * tp[-1] - tp[k] - tp[best] + 1) / (tp[-1] + 1)
            per_alarm *= (fp[k] + fp[best] + 1) / (fp[-1] + 1)
        positives, negatives = abs(tp[k] - tp[best]), abs(fp[k] - fp[best])
        total = positives + negatives
        expected = total * per_alarm / (per_miss + per_alarm)
        if 4 * (positives - expected) ** 2 > bound * total:
            continue  # by Pinsker's inequality, without a logarithm
        deviance = 0.0
        for seen, mean in ((positives, expected), (negatives, total - expected)):
            deviance += 2 * seen * np.log(seen / mean) if seen else 0.0
        if deviance <= bound:
            return k
    return best
