"""Differences between AUCs (DeLong, DeLong and Clarke-Pearson, Biometrics 1988;44:837)."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.special import fdtrc

from roclab.arrays import FloatArray
from roclab.memo import remembered
from roclab.stats.accuracy.proportions import LEAST_GUARDED
from roclab.stats.clusters import effective_units
from roclab.stats.curve.geometry import area
from roclab.stats.curve.influence import (
    auc_influence,
    deviations,
    independent_units,
    squared_length,
    variance,
)
from roclab.stats.curve.tally import Cases
from roclab.stats.estimates import LEAST_P, chi_square_p_value

FEW_MISORDERED = 2  # cases' worth in the smaller class


@remembered  # a curve is in many pairs
def auc_of(cases: Cases) -> float:
    return area(cases.tally.tp, cases.tally.fp)


def difference_variance(a: Cases, b: Cases) -> float:
    """For curves on the same rows, or on clusters of one table."""
    if _are_aligned([a, b]):
        return squared_length(_deviations(a) - _deviations(b))
    return squared_length((csr_array([[1.0, -1.0]]) @ _by_unit([a, b])).data)


def covariance_matrix(curves: Sequence[Cases]) -> FloatArray:
    if _are_aligned(curves):
        vectors = np.stack([_deviations(cases) for cases in curves])
        return vectors @ vectors.T
    aligned = _by_unit(curves)
    return (aligned @ aligned.T).toarray()


def _are_aligned(curves: Sequence[Cases]) -> bool:
    return all(cases.clusters is None and cases.nuisance is None for cases in curves)


@remembered
def _deviations(cases: Cases) -> FloatArray:
    return deviations(cases, auc_influence(cases.tally))


def _by_unit(curves: Sequence[Cases]) -> "csr_array[np.float64, tuple[int, int]]":
    """A row for each curve. It is sparse, since groups may have few subjects in common."""
    vectors, places = [_deviations(cases) for cases in curves], []
    for cases, vector in zip(curves, vectors, strict=True):
        everyone = cases.nuisance or cases
        if everyone.clusters is None:
            places.append(everyone.rows)
            continue
        clusters = np.zeros(len(vector) // 3, np.int64)  # an unused number deviates by 0
        clusters[everyone.subjects] = everyone.clusters
        places.append((3 * clusters[:, None] + np.arange(3)).ravel())
    starts = np.cumsum([0, *map(len, vectors)])
    return csr_array((np.concatenate(vectors), np.concatenate(places), starts))


@remembered
def auc_variance(cases: Cases) -> float:
    return variance(cases, auc_influence(cases.tally))


def welch_df(a: Cases, b: Cases, variance_a: float, variance_b: float) -> float | None:
    """Degrees of freedom for two separate samples, from their total sizes as in pROC."""
    spread = sum(
        value**2 / (independent_units(cases)[2] - 1)
        for cases, value in ((a, variance_a), (b, variance_b))
    )
    return (variance_a + variance_b) ** 2 / spread if spread else None


def _variance_units(cases: Cases) -> list[float]:
    """How many equal units of each class would estimate a variance as well, after Satterthwaite."""
    sizes = list(effective_units(cases))
    if cases.case_weights is not None:
        for k, members in enumerate((cases.positive, ~cases.positive)):
            squares, counts = cases.case_weights[members] ** 2, cases.frequencies[members]
            sizes[k] = min(sizes[k], max(float((squares @ counts) ** 2 / (squares**2 @ counts)), 2))
    return sizes


def class_df(curves: Sequence[Cases]) -> float:
    """Welch's degrees of freedom for a variance that the two classes of these curves make up."""
    sizes = [size for cases in curves for size in _variance_units(cases)]
    return sum(1 / n for n in sizes) ** 2 / sum(1 / n**2 / (n - 1) for n in sizes)


@remembered
def is_lopsided(cases: Cases) -> bool:
    """Whether a few cases, of one class or of great weight, make up nearly all the variance."""
    few, many = sorted(_variance_units(cases))
    return few < 30 and (many >= 4 * few or cases.case_weights is not None)


def unseen_reach(curves: Sequence[Cases]) -> float:
    """What half a case of each class could add to a difference, if a curve is nearly perfect.

    Such a sample has mostly missed the few cases that its curves get wrong, and DeLong's variance
    has missed them too. Under ten cases a class the interval stays the textbook's.
    """
    return max(map(_unseen_reach, curves))


@remembered
def _unseen_reach(cases: Cases) -> float:
    sizes, auc = effective_units(cases), auc_of(cases)
    is_textbook = min(independent_units(cases)) < LEAST_GUARDED
    if is_textbook or min(sizes) * min(auc, 1 - auc) >= FEW_MISORDERED - 1e-9:
        return 0.0
    return sum(0.5 / (size + 1) for size in sizes)


def hotelling_p_value(statistic: float, df: float, variance_df: float) -> float:
    """Of a Wald statistic whose covariances have so many degrees of freedom, perhaps infinite."""
    if math.isinf(variance_df):
        return chi_square_p_value(statistic, df)
    left = variance_df - df + 1
    return max(float(fdtrc(df, left, statistic * left / (variance_df * df))), LEAST_P)


def chi_square_of_equality(aucs: FloatArray, covariance: FloatArray) -> tuple[float, int] | None:
    """Wald's statistic and its degrees of freedom; None if AUCs differ where nothing varies."""
    centring = np.eye(len(aucs)) - 1 / len(aucs)
    spreads, axes = np.linalg.eigh(centring @ covariance @ centring)
    along = axes.T @ (centring @ aucs)
    varies = spreads > 1e-12 * covariance.max()
    if np.abs(along[~varies]).max(initial=0) > 1e-6:
        return None
    return float((along[varies] ** 2 / spreads[varies]).sum()), int(varies.sum())
