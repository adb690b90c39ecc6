"""Obuchowski and Rockette's analysis of variance for readers who all rate the same cases.

Readers and cases are both random, and the degrees of freedom are Hillis's. Arrays are modalities ×
readers, and then cases.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from roclab.arrays import FloatArray
from roclab.stats.curve.geometry import area
from roclab.stats.curve.influence import auc_influence
from roclab.stats.curve.tally import Cases
from roclab.stats.estimates import critical_value, finite
from roclab.stats.half_cases import half_case_limits

# For a symmetric interval: how far a mean is from 0 and 1, and that in cases of the smaller class.
LEAST_DISTANCE, LEAST_MISORDERED = 0.1, 2
ROUNDING = 1e-24  # a mean square of AUCs that is less than this is 0


@dataclass(frozen=True)
class ErrorTerm:
    """The number of readers times the variance of a mean over them."""

    mean_square: float
    df: float  # infinite if the readers agree exactly

    @classmethod
    def of(cls, residuals: FloatArray, deviations: FloatArray, df: int) -> "ErrorTerm":
        """From what is left of the AUCs, and of their jackknife deviations, after centring."""
        of_readers = float(np.square(residuals).sum()) / df
        # The products of all pairs of different readers, without a matrix of covariances.
        products = float(np.square(deviations.sum(axis=1)).sum() - np.square(deviations).sum())
        total = of_readers + max(products / df, 0.0)
        if of_readers < ROUNDING:
            return cls(total if total > ROUNDING else 0.0, math.inf)
        return cls(total, df * (total / of_readers) ** 2)


@dataclass(frozen=True)
class ReaderAucs:
    """Each reader's AUC in each modality, and how it moves when each case is left out."""

    aucs: FloatArray
    deviations: FloatArray
    smaller_class: int

    @classmethod
    def of(cls, curves: Sequence[Cases], modalities: int) -> "ReaderAucs":
        """The curves come by modality and then by reader, and have their cases in one order."""
        aucs = np.array([area(cases.tally.tp, cases.tally.fp) for cases in curves])
        deviations = np.stack(list(map(_jackknife_deviations, curves)))
        tally = curves[0].tally
        return cls(
            aucs.reshape(modalities, -1),
            deviations.reshape(modalities, -1, curves[0].size),
            int(min(tally.positives, tally.negatives)),
        )

    @property
    def readers(self) -> int:
        return int(self.aucs.shape[1])

    @property
    def means(self) -> FloatArray:
        return np.asarray(self.aucs.mean(axis=1))

    @property
    def between_modalities(self) -> float:
        """The mean square that the F statistic has above the line."""
        return self.readers * float(self.means.var(ddof=1))

    def error_of_differences(self) -> ErrorTerm:
        residuals = self.aucs - self.aucs.mean(axis=0)
        residuals -= residuals.mean(axis=1, keepdims=True)
        df = (len(self.aucs) - 1) * (self.readers - 1)
        return ErrorTerm.of(residuals, self.deviations - self.deviations.mean(axis=0), df)

    def error_of(self, modality: int) -> ErrorTerm:
        """From this modality's ratings alone."""
        own = slice(modality, modality + 1)
        residuals = self.aucs[own] - self.aucs[own].mean()
        return ErrorTerm.of(residuals, self.deviations[own], self.readers - 1)

    def limits(self, mean: float, se: float, df: float, confidence: float) -> tuple[float, float]:
        """Hillis's interval for a modality, and near 0 or 1 the widest of it and two others.

        Jeffreys' allows for few cases, and the logit's for the skew in readers' AUCs.
        """
        reach = critical_value(confidence, finite(df)) * se
        low, high, distance = mean - reach, mean + reach, min(mean, 1 - mean)
        is_central = distance >= max(LEAST_DISTANCE, LEAST_MISORDERED / self.smaller_class)
        if is_central and 0 < low < high < 1:
            return low, high
        limits = [low, high, *half_case_limits(mean, se, self.smaller_class, confidence)]
        if distance:
            # Readers who happen to do alike get many degrees of freedom, though they are few.
            reach = critical_value(confidence, min(df, 2 * (self.readers - 1))) * se
            limits += expit(logit(mean) + np.array([-reach, reach]) / mean / (1 - mean)).tolist()
        return max(min(limits), 0.0), min(max(limits), 1.0)


def _jackknife_deviations(cases: Cases) -> FloatArray:
    """Leaving a case out moves the AUC by its centred placement over the rest of its class."""
    tally, influence = cases.tally, auc_influence(cases.tally)
    of_positive = influence.of_positive * tally.positives / (tally.positives - 1)
    of_negative = influence.of_negative * tally.negatives / (tally.negatives - 1)
    moves = np.where(cases.positive, of_positive[cases.ranks], of_negative[cases.ranks])
    return moves * math.sqrt(1 - 1 / cases.size)
