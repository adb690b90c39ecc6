"""A marker less what its covariates predict in the negatives (Janes and Pepe 2009)."""

from dataclasses import dataclass

import numpy as np

from roclab.arrays import BoolArray, FloatArray, IntArray
from roclab.memo import remembered
from roclab.stats.curve.influence import independent_units, squared_length
from roclab.stats.curve.tally import Cases, Nuisance
from roclab.stats.estimates import critical_value
from roclab.stats.models.logistic import Basis, predict

DIGITS = 12  # of the largest score that a residual keeps, so that rounding breaks no ties


@dataclass(frozen=True, eq=False, kw_only=True)
class CovariateFit(Nuisance, kind="covariates"):
    """A least-squares fit. Both arrays are terms × rows, and the constant comes first."""

    terms: FloatArray  # centred on the negatives' means
    shifts: FloatArray  # what one more case of each row would add to the coefficients

    def correction(self, cases: Cases, pulls: FloatArray) -> FloatArray:
        slopes = np.zeros(len(pulls))
        for window in _windows(cases):
            if window.reach and (own := pulls.take(window.members)).any():
                slopes[window.members] = window.slopes(own)
        gradient = self.terms @ np.bincount(cases.places, slopes, len(self.rows))
        return np.asarray(-gradient @ self.shifts)

    def shift_effect(self, cases: Cases, start: int, stop: int, confidence: float) -> float:
        """A design effect for the share of positives between two points, that needs no slope.

        With few negatives the fit may move all positives far, and past a threshold where the
        sample has hardly any. So they are moved as far as is plausible. The effect adds what
        Wilson's interval needs to reach the share that they then have.
        """
        scores, counts = cases.scores[cases.positive], cases.frequencies[cases.positive]
        size, (_, negatives, _) = counts.sum(), independent_units(cases)
        moves = self.terms[:, cases.places[cases.positive]] @ counts / size @ self.shifts
        units = self.subjects
        variance = (
            moves**2 @ self.frequencies
            if units is None
            else squared_length(np.bincount(units, moves * self.frequencies))
        )
        reach = critical_value(confidence, max(negatives - len(self.terms), 1)) * np.sqrt(variance)
        bounds = np.concatenate([[np.inf], cases.tally.scores[:-1], [-np.inf]])
        own, *moved = (
            counts @ ((scores + shift >= bounds[stop]) & (scores + shift < bounds[start])) / size
            for shift in (0, -reach, reach)
        )
        shares = np.clip(moved, 0.5 / size, 1 - 0.5 / size)
        distance = ((np.array(moved) - own) ** 2 / (shares * (1 - shares))).max()
        return float(1 + size * distance / critical_value(confidence) ** 2)


def adjusted(
    cases: Cases, covariates: FloatArray, fitted: BoolArray
) -> tuple[FloatArray, FloatArray, CovariateFit]:
    """Fit the scores on their covariates.

    Args:
        cases: Those to adjust.
        covariates: Terms × rows, without the constant.
        fitted: The rows whose negatives the fit is made in.

    Returns:
        Every row's residual, the coefficients with the intercept first, and the fit.

    Raises:
        CollinearError: If a term adds nothing to those before it.
    """
    used = fitted & ~cases.positive
    counts = cases.frequencies[used]
    shares = counts / counts.sum()
    basis = Basis.of(covariates[:, used], counts)
    coefficients = basis.to_coefficients @ (basis.rows @ (cases.scores[used] * shares))
    digits = DIGITS - int(np.ceil(np.log10(max(np.abs(cases.scores).max(), 1e-280))))
    residuals = np.round(cases.scores - predict(coefficients, covariates), digits) + 0.0

    means = covariates[:, used] @ shares
    to_centred = basis.to_coefficients.copy()
    to_centred[0] = np.eye(len(coefficients))[0]
    # A case draws the fit towards itself, so its residual understates its error by its leverage.
    leverage = np.minimum((basis.rows**2).sum(axis=0) / counts.sum(), 0.9)
    shifts = np.zeros((len(coefficients), len(used)))
    shifts[:, used] = to_centred @ basis.rows * (residuals[used] / (1 - leverage) / counts.sum())
    own = cases.take(np.flatnonzero(fitted))
    terms = np.vstack([np.ones(len(used)), covariates - means[:, None]])
    fit = CovariateFit(
        rows=own.rows,
        counts=own.counts,
        clusters=own.clusters,
        terms=terms.compress(fitted, axis=1),
        shifts=shifts.compress(fitted, axis=1),
    )
    return residuals, coefficients, fit


class _Window:
    """Gives how fast a statistic changes with the score of each row of one class.

    A case's influence is a step function of its score. Its slope is taken over a window, which is
    to estimate a density with a flat kernel of the width that suits a normal distribution.
    """

    def __init__(self, cases: Cases, members: IntArray) -> None:
        self.members, self.weights = members, cases.weights[members]
        sizes = np.bincount(cases.ranks[members], self.weights)
        held = np.flatnonzero(sizes)[::-1]
        self.places = len(held) - (sizes > 0).cumsum()[cases.ranks[members]]  # among `scores`
        scores, self.sizes = cases.tally.scores[held], sizes[held]
        passed = self.sizes.cumsum()
        low, high = scores[np.searchsorted(passed, passed[-1] * np.array([0.25, 0.75]))]
        spread = (high - low) / 1.35 or (scores[-1] - scores[0]) / 4
        self.reach = 1.84 * spread * passed[-1] ** -0.2
        sides = np.array([[self.reach], [-self.reach]])
        ends = np.interp(scores + sides, scores, np.arange(len(scores)))
        self.before = ends.astype(np.int64)
        self.past = ends - self.before

    def slopes(self, pulls: FloatArray) -> FloatArray:
        influence = np.bincount(self.places, pulls) / self.sizes
        rises = np.diff(influence, append=0)
        above, below = influence.take(self.before) + self.past * rises.take(self.before)
        return np.asarray((above - below).take(self.places) * self.weights / (2 * self.reach))


@remembered
def _windows(cases: Cases) -> list[_Window]:
    classes = map(np.flatnonzero, (cases.positive, ~cases.positive))
    return [_Window(cases, members) for members in classes if len(members)]
