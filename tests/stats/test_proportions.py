"""Coverage of a proportion's interval, summed exactly over the binomial distribution."""

import numpy as np
import pytest
from scipy.stats import binom, chi2, norm, truncnorm
from statsmodels.stats.proportion import proportion_confint

from roclab.stats.accuracy.proportions import Proportion, koopman
from roclab.stats.estimates import Level


def worst_coverage(total, method, is_binomial=True):
    hits, truths = np.arange(total + 1), np.linspace(0.0005, 0.9995, 2000)[:, None]
    shares = (Proportion.of(k, total, method, is_binomial=is_binomial) for k in hits)
    low, high = np.transpose([share.limits(Level.of(0.95), method) for share in shares])
    return (binom.pmf(hits, total, truths) * ((low <= truths) & (truths <= high))).sum(1).min()


@pytest.mark.parametrize("total", [10, 12, 20, 36, 100, 300])
def test_the_guard_closes_the_gap_in_wilsons_coverage_near_0_and_1(total):
    assert worst_coverage(total, "wilson") < 0.88
    assert worst_coverage(total, "modified_wilson") > 0.91
    assert worst_coverage(total, "wilson", is_binomial=False) > 0.92


@pytest.mark.parametrize("total", [9, 58, 400])
def test_the_modified_interval_is_wilsons_but_for_the_limit_that_shrinks_a_rare_count(total):
    for hits in range(total + 1):
        found = Proportion.of(hits, total, "modified_wilson").limits(Level.of(0.95))
        textbook = proportion_confint(hits, total, method="wilson")
        for side, count in enumerate((hits, total - hits)):
            if total < 10 or not 0 < count < 4:
                assert found[side] == pytest.approx(textbook[side], abs=1e-12)
            else:  # Brown, Cai and DasGupta's limit
                wanted = chi2.ppf(0.05, 2 * count) / 2 / total
                assert abs(side - found[side]) == pytest.approx(wanted, rel=0.04)


@pytest.mark.parametrize("lead", [1.0, 2.0, 3.5])
def test_a_cutoff_that_had_to_beat_no_test_has_its_tail_among_the_samples_that_do(lead):
    plain, z = (
        norm.ppf((1 + Level.of(0.95, optimistic=True, lead=each).lower) / 2)
        for each in (np.inf, lead)
    )
    assert truncnorm(z - lead, np.inf).sf(z) == pytest.approx(norm.sf(plain), rel=1e-3)


def test_a_ratio_near_1_holds_where_it_rests_on_one_true_negative():
    """Summed over the negatives. The positives are so many that their share is all but known."""
    level, found, worst = Level.of(0.95), Proportion(9000, 10_000), {}
    for method in ("wilson", "modified_wilson"):
        alarms, rates = np.arange(13), np.linspace(0.9, 0.9995, 400)[:, None]
        low = np.array([koopman(found, Proportion.of(k, 12, method), level)[0] for k in alarms])
        worst[method] = (binom.pmf(alarms, 12, rates) * (low <= 0.9 / rates)).sum(1).min()
    assert worst["wilson"] < 0.9 < 0.92 < worst["modified_wilson"]
