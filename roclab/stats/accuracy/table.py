"""The measures of a 2×2 table, for the data and for bootstrap replicates alike."""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np

Number: TypeAlias = Any  # one NumPy float, or an array with one for each replicate


class TwoByTwo(NamedTuple):
    """The counts, or weights, of true and false positives and negatives."""

    tp: Number
    fp: Number
    tn: Number
    fn: Number

    def measures(self, prevalence: float | None = None) -> dict[str, Number]:
        """Every measure by name. One that is 0/0 is NaN.

        Args:
            prevalence: For the predictive values. By default it is the table's own.

        Example:
            >>> float(TwoByTwo(tp=8, fp=2, tn=18, fn=2).measures()["lr_positive"])
            8.0
        """
        tp, fp, tn, fn = map(np.float64, self)
        positives, negatives = tp + fn, tn + fp
        with np.errstate(divide="ignore", invalid="ignore"):
            lr_positive = tp * negatives / (fp * positives)
            lr_negative = fn * negatives / (tn * positives)
            ppv, npv = tp / (tp + fp), tn / (tn + fn)
            if prevalence is not None:
                ppv = post_test(prevalence, lr_positive)
                npv = post_test(1 - prevalence, 1 / lr_negative)
            return {
                "sensitivity": tp / positives,
                "specificity": tn / negatives,
                "youden": (tp * tn - fp * fn) / (positives * negatives),
                "lr_positive": lr_positive,
                "lr_negative": lr_negative,
                "ppv": ppv,
                "npv": npv,
            }

    # These four sum up the whole table, at its own prevalence. It must hold both classes.
    @property
    def accuracy(self) -> float:
        return float((self.tp + self.tn) / sum(self))

    @property
    def diagnostic_odds_ratio(self) -> float:
        right, wrong = self.tp * self.tn, self.fp * self.fn
        return float(right / wrong) if wrong else math.inf if right else math.nan

    @property
    def kappa(self) -> float:
        return float(2 * (self.tp * self.tn - self.fp * self.fn) / self.chance_disagreement)

    @property
    def f1(self) -> float:
        return float(2 * self.tp / (2 * self.tp + self.fp + self.fn))

    @property
    def chance_disagreement(self) -> float:
        """How often an unrelated test would be wrong, times the square of the total."""
        tp, fp, tn, fn = self
        return float((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn))


def post_test(pre_test: float, likelihood_ratio: Number) -> Number:
    """Bayes' rule: the probability after a result that has this likelihood ratio."""
    with np.errstate(divide="ignore", over="ignore"):
        return 1 / (1 + (1 - pre_test) / (pre_test * np.float64(likelihood_ratio)))
