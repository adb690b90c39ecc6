"""Figures printed in papers."""

import pytest

from roclab.stats.accuracy.proportions import Proportion, clopper_pearson, koopman, wilson
from roclab.stats.estimates import Level
from tests.analysis.running import curve_of, higher


def test_hanley_and_mcneils_ratings():
    """Radiology 1982;143:29. The DeLong error is the one that Stata's manual prints."""
    data = {
        "y": [0] * 5 + [1] * 5,
        "rating": [1, 2, 3, 4, 5] * 2,
        "n": [33, 6, 6, 11, 2, 3, 2, 2, 11, 33],
    }
    auc = curve_of(data=data, markers=higher("rating"), count="n")["auc"]
    assert (round(auc["estimate"], 3), round(auc["se"], 4)) == (0.893, 0.0307)


def test_koopmans_example():
    """Biometrics 1984;40:513."""
    low, high = koopman(Proportion(36, 40), Proportion(16, 80), Level.of(0.95))
    assert (round(low, 2), round(high, 2)) == (2.94, 7.15)


@pytest.mark.parametrize(
    ("hits", "total", "score", "exact"),
    [
        (81, 263, (0.2553, 0.3662), (0.2527, 0.3676)),
        (0, 20, (0, 0.1611), (0, 0.1684)),
        (1, 29, (0.0061, 0.1718), (0.0009, 0.1776)),
    ],
)
def test_newcombes_proportions(hits, total, score, exact):
    """Stat Med 1998;17:857."""
    assert wilson(hits, total, Level.of(0.95)) == pytest.approx(score, abs=5e-5)
    assert clopper_pearson(hits, total, Level.of(0.95)) == pytest.approx(exact, abs=5e-5)
