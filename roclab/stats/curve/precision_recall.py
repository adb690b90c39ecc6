"""Precision along the curve, and its average over the positive cases."""

import numpy as np

from roclab.arrays import FloatArray
from roclab.stats.accuracy.proportions import wilson
from roclab.stats.clusters import effective_sizes
from roclab.stats.curve.influence import Influence, has_variance, independent_variances
from roclab.stats.curve.tally import Cases, Tally
from roclab.stats.estimates import Estimate, Level


def precisions(tally: Tally, prevalence: float) -> FloatArray:
    """The positive predictive value at each real point."""
    true, false = _rates(tally, prevalence)
    return true / (true + false)


def average_precision(cases: Cases, prevalence: float, *, confidence: float) -> Estimate:
    """The sum of precision times each step in recall, with no interpolation.

    The limits are Wilson's, at the sample size that has the delta method's variance. For each,
    half a case of each class is added at the end of the scale that moves it outwards: with few
    negatives, none may have turned up among the highest scores, where they would cost most.
    """
    tally = cases.tally
    average = _average(tally, prevalence)[0]
    if not has_variance(cases):
        return Estimate(average, None)
    # With a very few clusters an effective size can fall below the one case that a variance needs.
    positives, negatives = (max(size, 1) for size in effective_sizes(cases, confidence=confidence))
    tally = tally.scaled(positives / tally.positives, negatives / tally.negatives)
    limits = []
    for side, ahead in enumerate(((0, 0.5), (0.5, 0))):
        tp, fp = (
            np.concatenate([[0], passed + extra, [passed[-1] + 0.5]])
            for passed, extra in zip((tally.tp, tally.fp), ahead, strict=True)
        )
        widened = Tally(np.empty(len(tp) - 1), tp, fp)
        centre, influence = _average(widened, prevalence)
        spread = sum(independent_variances(widened, influence))
        size = min(centre * (1 - centre) / spread if spread else np.inf, positives + negatives)
        limits.append(wilson(centre * size, size, Level.of(confidence))[side])
    return Estimate(average, (min(limits[0], average), max(limits[1], average)))


def _average(tally: Tally, prevalence: float) -> tuple[float, Influence]:
    true, false = _rates(tally, prevalence)
    precision = true / (true + false)
    recall_steps = tally.positives_by_score / tally.positives
    # A case moves the precision at its own score and at every less suspicious one.
    pull = recall_steps / (true + false)
    of_positive = precision + prevalence * np.cumsum((pull * (1 - precision))[::-1])[::-1]
    of_negative = -(1 - prevalence) * np.cumsum((pull * precision)[::-1])[::-1]
    of_positive -= of_positive @ recall_steps
    of_negative -= of_negative @ tally.negatives_by_score / tally.negatives
    average = min(float(precision @ tally.positives_by_score) / tally.positives, 1.0)
    return average, Influence(of_positive / tally.positives, of_negative / tally.negatives)


def _rates(tally: Tally, prevalence: float) -> tuple[FloatArray, FloatArray]:
    """True and false positives as shares of a population with that prevalence."""
    true = np.multiply(tally.tp[1:], prevalence / tally.positives)
    return true, np.multiply(tally.fp[1:], (1 - prevalence) / tally.negatives)
