"""Pooling moves no limit by a tenth of the Monte Carlo error of 2,000 replicates."""

import numpy as np
import pytest
from scipy.stats import norm

from roclab.stats.curve.geometry import BAND_FRACTIONS, Curves
from roclab.stats.resampling import pooling
from roclab.stats.resampling.dirichlet import GammaWeights
from roclab.stats.resampling.generator import stream_key
from tests.stats.brute_force import cases_of

Z = norm.ppf(0.975)
MONTE_CARLO_ERROR = np.sqrt(0.025 * 0.975 / 2000) / norm.pdf(Z)  # of a limit, in standard errors
POPULATIONS = {
    "plain": (3000, 3000, 1, 9),
    "ties": (20_000, 20_000, 1, 3),
    "rare positives": (300, 200_000, 1, 9),
    "uncommon positives": (1500, 200_000, 1, 9),
    "few negatives": (100_000, 300, 1, 9),
    "near perfect": (40_000, 40_000, 4.5, 9),
}


def figures(curves):
    return np.vstack(
        [
            curves.area(),
            curves.area(0.9, 1),
            curves.area(0.795, 0.8),
            curves.area(0.8, 0.95, of_sensitivity=True),
            curves.sensitivity_at(BAND_FRACTIONS),
            curves.specificity_at(BAND_FRACTIONS[5::10].copy()),
        ]
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", POPULATIONS)
def test_pooled_replicates_have_the_limits_of_unpooled_ones(name, monkeypatch):
    """The pooled weights are sums of the unpooled, so that chance hardly blurs the comparison."""
    monkeypatch.setattr(pooling, "LEAST_SAVED", 1)  # or a rare class would not be pooled at all
    positives, negatives, shift, digits = POPULATIONS[name]
    rng = np.random.default_rng(1)
    scores = rng.normal(shift, size=positives), rng.normal(size=negatives)
    tally = cases_of(*(each.round(digits) for each in scores)).tally
    whole, pooled = (
        pooling.blocks_of(tally, tally.corners(), (), span) for span in (0, pooling.SPAN)
    )
    weights = GammaWeights.of(*(np.diff(passed[whole.points]) for passed in (tally.tp, tally.fp)))
    edges, exact, rough = np.searchsorted(whole.points, pooled.points), [], []
    for first in range(0, 30_000, 250):
        tp, fp = weights.running_totals(stream_key(1), range(first, first + 250))
        exact.append(figures(Curves.weighted(whole, tp, fp)))
        rough.append(figures(Curves.weighted(pooled, tp.take(edges, 1), fp.take(edges, 1))))
    exact, rough = np.hstack(exact), np.hstack(rough)

    # A limit lies about Z standard errors from the mean, so it moves by at most this much.
    moved = np.abs((rough - exact).mean(axis=1)) + Z * np.abs(rough.std(axis=1) - exact.std(axis=1))
    assert len(pooled.points) < len(whole.points)
    assert (moved <= MONTE_CARLO_ERROR / 10 * exact.std(axis=1) + 1e-12).all(), (
        moved / (exact.std(axis=1) + 1e-12) / MONTE_CARLO_ERROR
    ).max()
