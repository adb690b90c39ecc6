"""Coverage of a proportion's interval, summed exactly over the binomial distribution."""

import numpy as np
import pytest
from scipy.stats import binom

from roclab.stats.accuracy.proportions import Proportion
from roclab.stats.estimates import Level


def worst_coverage(total, guarded):
    hits, truths = np.arange(total + 1), np.linspace(0.0005, 0.9995, 2000)[:, None]
    low, high = np.transpose(
        [Proportion(k, total, guarded=guarded).limits(Level.of(0.95)) for k in hits]
    )
    return (binom.pmf(hits, total, truths) * ((low <= truths) & (truths <= high))).sum(1).min()


@pytest.mark.parametrize("total", [10, 12, 20, 36, 100])
def test_the_guard_closes_the_gap_in_wilsons_coverage_near_0_and_1(total):
    assert worst_coverage(total, guarded=False) < 0.88
    assert worst_coverage(total, guarded=True) > 0.92
