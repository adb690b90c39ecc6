"""Differences between AUCs (DeLong, DeLong and Clarke-Pearson, Biometrics 1988;44:837)."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from roclab.arrays import FloatArray
from roclab.stats.auc import auc_influence
from roclab.stats.influence import deviations, independent_units, squared_length, variance
from roclab.stats.tally import Cases

_known: WeakKeyDictionary[Cases, FloatArray] = WeakKeyDictionary()  # a curve is in many pairs


def difference_variance(a: Cases, b: Cases) -> float:
    """For curves on the same rows, or on clusters of one table."""
    first, second = _deviations([a, b])
    return squared_length(first - second)


def covariance_matrix(curves: Sequence[Cases]) -> FloatArray:
    vectors = np.stack(_deviations(curves))
    return vectors @ vectors.T


def _deviations(curves: Sequence[Cases]) -> list[FloatArray]:
    for cases in curves:
        if cases not in _known:
            _known[cases] = deviations(cases, auc_influence(cases.tally))
    vectors = [_known[cases] for cases in curves]
    longest = max(map(len, vectors))  # groups need not reach the same last cluster
    return [v if len(v) == longest else np.pad(v, (0, longest - len(v))) for v in vectors]


def auc_variance(cases: Cases) -> float:
    return variance(cases, auc_influence(cases.tally))


def welch_df(a: Cases, b: Cases, variance_a: float, variance_b: float) -> float | None:
    """Degrees of freedom for two separate samples, from their total sizes as in pROC."""
    spread = sum(
        value**2 / (independent_units(cases)[2] - 1)
        for cases, value in ((a, variance_a), (b, variance_b))
    )
    return (variance_a + variance_b) ** 2 / spread if spread else None


def chi_square_of_equality(aucs: FloatArray, covariance: FloatArray) -> tuple[float, int] | None:
    """Wald's statistic and its degrees of freedom; None if AUCs differ where nothing varies."""
    centring = np.eye(len(aucs)) - 1 / len(aucs)
    spreads, axes = np.linalg.eigh(centring @ covariance @ centring)
    along = axes.T @ (centring @ aucs)
    varies = spreads > 1e-12 * covariance.max()
    if np.abs(along[~varies]).max(initial=0) > 1e-6:
        return None
    return float((along[varies] ** 2 / spreads[varies]).sum()), int(varies.sum())
