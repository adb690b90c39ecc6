"""Means of several AUCs on the same cases, with their standard errors and intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from roclab.arrays import BoolArray, FloatArray, IntArray
from roclab.stats.accuracy.proportions import wilson
from roclab.stats.curve.influence import squared_length
from roclab.stats.curve.tally import Cases
from roclab.stats.estimates import Interval, Level, critical_value


@dataclass(frozen=True)
class MeanAuc:
    """A mean of AUCs. With one observation in a class only the estimate is given."""

    estimate: Annotated[float, "The mean."]
    se: Annotated[float | None, "From each case's influence on it, as DeLong's is."] = None
    ci: Annotated[Interval | None, "Wilson's, at the sample size that has this variance."] = None


class Linearized(NamedTuple):
    """A statistic, and what one case of each row adds to it."""

    value: float
    influence: FloatArray


def against_strata(cases: Cases, positive: BoolArray, strata: IntArray) -> Linearized:
    """The sum of the positives' AUCs against each stratum of other rows, in one pass.

    Args:
        cases: The scores and counts of all rows. Their own classes are not used.
        positive: The rows of the positive class.
        strata: Each other row's stratum, or −1 for a row that is in none.
    """
    counts, ranks = cases.frequencies, cases.ranks
    others = np.flatnonzero((strata >= 0) & ~positive)
    own = strata[others]
    sizes = np.bincount(own, counts[others])
    shares = np.zeros(len(counts))  # of one case in its class or stratum
    shares[positive], shares[others] = 1 / counts[positive].sum(), 1 / sizes[own]
    of_positives, of_others = (
        np.bincount(ranks, shares * counts * members) for members in (positive, ~positive)
    )
    beaten = of_others.sum() - of_others.cumsum() + of_others / 2
    beaten_by = (of_positives.cumsum() - of_positives / 2)[ranks[others]]
    total = float(of_positives @ beaten)
    placements = np.where(positive, beaten[ranks] - total, 0)
    aucs = np.bincount(own, beaten_by * (shares * counts)[others])
    placements[others] = beaten_by - aucs[own]
    return Linearized(total, placements * shares)


def summed(terms: Sequence[Linearized], weights: Sequence[float]) -> Linearized:
    value = sum(weight * term.value for weight, term in zip(weights, terms, strict=True))
    pairs = zip(weights, terms, strict=True)
    return Linearized(value, np.sum([weight * term.influence for weight, term in pairs], axis=0))


def mean_auc(mean: Linearized, cases: Cases, classes: IntArray, *, confidence: float) -> MeanAuc:
    """A mean with its interval.

    Near 1 the variance vanishes, although other cases would show errors. So the interval's sample
    size is at most that of as many classes of the harmonic mean size, in independent units.

    Args:
        mean: The mean, and the rows' influence on it.
        cases: The rows' counts and clusters.
        classes: Each row's class, numbered from 0 with none empty.
        confidence: The level of the interval.
    """
    value = min(max(mean.value, 0.0), 1.0)
    if cases.subjects is None:
        units = np.bincount(classes, cases.frequencies)
    else:
        held = np.unique(cases.subjects * (classes.max() + 1) + classes)
        units = np.bincount(held % (classes.max() + 1)).astype(float)
    if units.min() < 2:
        return MeanAuc(value)
    unbiased = np.sqrt(units / (units - 1))[classes]
    variance = squared_length(cases.by_unit(mean.influence * unbiased * cases.frequencies))
    df = (1 / units).sum() ** 2 / (1 / units**2 / (units - 1)).sum()
    size = len(units) ** 2 / (1 / units).sum()
    if variance > 1e-24:
        widening = (critical_value(confidence, float(df)) / critical_value(confidence)) ** 2
        size = min(size, value * (1 - value) / variance / widening)
    return MeanAuc(value, math.sqrt(variance), wilson(value * size, size, Level.of(confidence)))
