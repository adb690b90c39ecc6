"""Precision along the curve, and its average over the positive cases."""

import numpy as np

from roclab.arrays import FloatArray
from roclab.stats.accuracy.proportions import wilson
from roclab.stats.curve.influence import Influence, has_variance, independent_units, variance
from roclab.stats.curve.tally import Cases, Tally
from roclab.stats.estimates import Estimate, Level


def precisions(tally: Tally, prevalence: float) -> FloatArray:
    """The positive predictive value at each real point."""
    true, false = _rates(tally, prevalence)
    return true / (true + false)


def average_precision(cases: Cases, prevalence: float, *, confidence: float) -> Estimate:
    """The sum of precision times each step in recall, with no interpolation.

    The interval is Wilson's, at the sample size that has the delta method's variance. That size
    is capped at the real one, because near a perfect curve the variance vanishes.
    """
    tally = cases.tally
    true, false = _rates(tally, prevalence)
    precision = true / (true + false)
    recall_steps = tally.positives_by_score / tally.positives
    average = min(float(precision @ tally.positives_by_score) / tally.positives, 1.0)
    if not has_variance(cases):
        return Estimate(average, None)

    # A case moves the precision at its own score and at every less suspicious one.
    pull = recall_steps / (true + false)
    of_positive = precision + prevalence * np.cumsum((pull * (1 - precision))[::-1])[::-1]
    of_negative = -(1 - prevalence) * np.cumsum((pull * precision)[::-1])[::-1]
    of_positive -= of_positive @ recall_steps
    of_negative -= of_negative @ tally.negatives_by_score / tally.negatives
    spread = variance(
        cases, Influence(of_positive / tally.positives, of_negative / tally.negatives)
    )
    size = float(independent_units(cases)[2])
    if spread * size > average * (1 - average) > 0:
        size = average * (1 - average) / spread
    return Estimate(average, wilson(average * size, size, Level.of(confidence)))


def _rates(tally: Tally, prevalence: float) -> tuple[FloatArray, FloatArray]:
    """True and false positives as shares of a population with that prevalence."""
    true = np.multiply(tally.tp[1:], prevalence / tally.positives)
    return true, np.multiply(tally.fp[1:], (1 - prevalence) / tally.negatives)
