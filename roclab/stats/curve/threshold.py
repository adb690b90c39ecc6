"""A confidence interval for the threshold that is best in the population.

It holds every cutoff that a test cannot tell from the best. The bootstrap will not do for this:
replicates keep returning to the few cutoffs that chance has favoured in the sample.
"""

from bisect import bisect_left

import numpy as np
from scipy.special import betainc, xlogy

from roclab.arrays import FloatArray
from roclab.stats.clusters import effective_sizes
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
        plausible = np.flatnonzero(_deviances(tally, best, criterion) <= bound)
        strict, lenient = int(plausible[0]), int(plausible[-1])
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


def _deviances(tally: Tally, best: int, criterion: Criterion) -> FloatArray:
    """Likelihood-ratio statistics against each point being as good as the best.

    If it is, each case between the two is positive with a chance that follows from the costs.
    """
    tp, fp = tally.tp, tally.fp
    per_miss, per_alarm = criterion.first / tp[-1], criterion.second / fp[-1]
    if criterion.kind == CLOSEST:
        # Here an error costs more the more there are of its kind. Half a case keeps that above 0.
        per_miss = per_miss * (2 * tp[-1] - tp - tp[best] + 1) / (tp[-1] + 1)
        per_alarm = per_alarm * (fp + fp[best] + 1) / (fp[-1] + 1)
    positives, negatives = np.abs(tp - tp[best]), np.abs(fp - fp[best])
    with np.errstate(divide="ignore", invalid="ignore"):
        expected = (positives + negatives) / (per_miss + per_alarm)
        deviances = 2 * (
            xlogy(positives, positives)
            - xlogy(positives, expected * per_alarm)
            + xlogy(negatives, negatives)
            - xlogy(negatives, expected * per_miss)
        )
    return np.asarray(np.nan_to_num(deviances))
