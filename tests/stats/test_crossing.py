"""The test of crossing, against the same distance worked out from scikit-learn's curves."""

import numpy as np
import pytest
from scipy.stats import hmean, norm
from sklearn.metrics import roc_curve

from roclab.stats.comparisons.crossing import curves_cross
from roclab.stats.curve.tally import Cases


def on_arcsine_axes(y, scores, sizes):
    false, true, _ = roc_curve(y, scores)
    rates = [np.interp(np.arange(401) / 200, true + false, rate) for rate in (true, false)]
    return [
        np.sqrt(2 * n) * np.arcsin(np.sqrt((rate * n + 3 / 8) / (n + 3 / 4)))
        for rate, n in zip(rates, sizes, strict=True)
    ]


@pytest.mark.parametrize("rows", [(90, 90), (70, 240)])
@pytest.mark.parametrize("decimals", [0, 6])
def test_curves_cross_up_to_the_level_that_the_lesser_lead_reaches(rows, decimals):
    rng, samples = np.random.default_rng(3), []
    for size, spread in zip(rows, (0.3, 3), strict=True):
        y = np.arange(size) % 3 == 0
        samples.append((y, rng.normal(y * 1.0, np.where(y, spread, 1)).round(decimals)))
    sizes = hmean([[y.sum(), (~y).sum()] for y, _ in samples])
    (a_true, a_false), (b_true, b_false) = (on_arcsine_axes(*s, sizes) for s in samples)
    leads = a_true - np.interp(a_true + a_false, b_true + b_false, b_true)
    z = min(leads.max(), -leads.min()) - 0.15
    a, b = (Cases(scores, y, np.arange(len(y))) for y, scores in samples)
    levels = 2 * norm.cdf([z - 1e-6, z + 1e-6]) - 1
    assert [curves_cross(a, b, confidence=level) for level in levels] == [True, False]
