from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_curve

from roclab.stats.comparisons.delong import covariance_matrix
from roclab.stats.curve import cutoffs
from roclab.stats.curve.auc import estimate_auc
from roclab.stats.curve.geometry import BAND_FRACTIONS, Curves, area
from roclab.stats.curve.moments import auc_moments
from roclab.stats.curve.tally import Cases, Tally
from roclab.stats.curve.thinning import thin
from tests.stats import brute_force
from tests.stats.brute_force import cases_of, seeded, values


@seeded
@given(values, values)
def test_the_auc_and_its_error_follow_delongs_definition(positives, negatives):
    auc = estimate_auc(cases_of(positives, negatives), confidence=0.95)
    variance = sum(np.var(v, ddof=1) / len(v) for v in brute_force.placements(positives, negatives))
    assert auc.estimate == float(brute_force.auc(positives, negatives))
    assert auc.se == pytest.approx(np.sqrt(variance))
    assert 0 <= auc.ci[0] <= auc.estimate <= auc.ci[1] <= 1
    assert auc.ci[0] < auc.ci[1]


ODD_SCORES = st.lists(
    st.sampled_from([0.0, -0.0, 5e-324, -5e-324, -1.0, np.inf, -np.inf])
    | st.floats(allow_nan=False),
    min_size=1,
)


@seeded
@given(ODD_SCORES, ODD_SCORES)
def test_the_tally_counts_the_cases_at_or_above_scores_of_any_sign_and_size(positives, negatives):
    tally, scores = cases_of(positives, negatives).tally, sorted({*positives, *negatives})[::-1]
    assert tally.scores.tolist() == scores
    for counts, own in ((tally.tp, positives), (tally.fp, negatives)):
        assert counts.tolist() == [0, *(sum(x >= score for x in own) for score in scores)]


@seeded
@given(values, values, st.integers(1, 12))
def test_each_criterion_finds_the_cutoff_that_a_full_search_does(positives, negatives, twelfths):
    tally, target = cases_of(positives, negatives).tally, Fraction(twelfths, 12)
    weight = Fraction(twelfths + 1, 14)
    for criterion, *rule in (
        (cutoffs.YOUDEN, "youden"),
        (cutoffs.CLOSEST_TO_CORNER, "closest"),
        (cutoffs.least_cost(1, weight), "cost", weight),
        (cutoffs.min_sensitivity(float(target)), "min_sensitivity", target),
        (cutoffs.min_specificity(float(target)), "min_specificity", target),
    ):
        point = cutoffs.best_points(tally, criterion)[-1]
        threshold = tally.scores[point - 1] if point else None
        assert threshold == brute_force.best(positives, negatives, *rule)[0], rule


@seeded
@given(values, values)
def test_jeffreys_moments_follow_their_definition(positives, negatives):
    scores = np.array(
        [
            [float(brute_force.win(p, n)) for n in (99, *negatives, -99)]
            for p in (99, *positives, -99)
        ]
    )
    across, down = (
        np.array([0.5, *[1] * len(c), 0.5]) / (len(c) + 1) for c in (negatives, positives)
    )
    mean, p, n = down @ scores @ across, len(positives), len(negatives)
    spread = (n + 1) * down @ (scores @ across - mean) ** 2
    spread += (p + 1) * (down @ scores - mean) ** 2 @ across + down @ (scores - mean) ** 2 @ across
    tally = cases_of(positives, negatives).tally
    found = auc_moments(tally.tp, tally.fp)[2:4]
    assert found == pytest.approx((mean, spread / (p + 2) / (n + 2)))


@seeded
@given(values, values, st.integers(0, 99))
def test_a_tally_takes_real_weights(positives, negatives, seed):
    cases = cases_of(positives, negatives)
    weights = np.random.default_rng(seed).exponential(size=cases.size)
    tally = cases.weighted_tally(weights)
    false, true, _ = roc_curve(cases.positive, cases.scores, sample_weight=weights)
    assert area(tally.tp, tally.fp) == pytest.approx(np.trapezoid(true, false))
    best = cutoffs.best_points(tally, cutoffs.YOUDEN)[-1]
    youden = tally.tp[best] / tally.positives - tally.fp[best] / tally.negatives
    assert youden == pytest.approx((true - false).max())
    assert cases.weighted_tally(np.ones(cases.size, np.int64)).tp.dtype == np.int64


def test_losses_too_close_for_doubles_are_still_told_apart():
    # The two points differ by one part in 10^17.
    size, step = 10**9, 32_500_000 * 8
    misses, alarms = [2 * step + 2, 2 * step + 1], [step, step + 2]
    assert misses[1] ** 2 + alarms[1] ** 2 - misses[0] ** 2 - alarms[0] ** 2 == 1
    tp, fp = np.array([0, *(size - m for m in misses), size]), np.array([0, *alarms, size])
    assert cutoffs.best_points(Tally(np.zeros(3), tp, fp), cutoffs.CLOSEST_TO_CORNER).tolist() == [
        1
    ]


@seeded
@given(values, values)
def test_the_band_takes_the_top_of_a_step_and_the_line_between_points(positives, negatives):
    tally = cases_of(positives, negatives).tally
    wanted = [
        float(brute_force.sensitivity_at(positives, negatives, Fraction(k, 100)))
        for k in range(0, 101, 5)
    ]
    assert Curves.of(tally).sensitivity_at(BAND_FRACTIONS)[::5, 0] == pytest.approx(wanted)


@seeded
@given(values, values, st.floats(0.01, 0.99), st.booleans())
def test_partial_areas_add_up_to_the_whole(positives, negatives, bound, of_sensitivity):
    tally = cases_of(positives, negatives).tally
    parts = (
        Curves.of(tally).area(*ends, of_sensitivity).item() for ends in ((0.0, bound), (bound, 1.0))
    )
    assert sum(parts) == pytest.approx(float(brute_force.auc(positives, negatives)))


def test_clustered_covariances_follow_obuchowskis_formula():
    rng = np.random.default_rng(3)
    clusters, positive = rng.integers(15, size=60), rng.random(60) < 0.3
    markers = [np.round(rng.normal(positive + clusters / 9), 1) for _ in range(2)]
    m, n = (
        np.bincount(clusters[positive], minlength=15),
        np.bincount(clusters[~positive], minlength=15),
    )
    sums = []
    for x in markers:
        of_positive, of_negative = brute_force.placements(x[positive], x[~positive])
        auc = np.mean(of_positive)
        sums.append(
            (
                np.bincount(clusters[positive], of_positive, 15) - m * auc,
                np.bincount(clusters[~positive], of_negative, 15) - n * auc,
            )
        )
    i10, i01, i = (np.count_nonzero(sizes) for sizes in (m, n, m + n))
    wanted = [
        [
            i10 / (i10 - 1) * (a @ c) / m.sum() ** 2
            + i01 / (i01 - 1) * (b @ d) / n.sum() ** 2
            + i / (i - 1) * (a @ d + b @ c) / (m.sum() * n.sum())
            for c, d in sums
        ]
        for a, b in sums
    ]
    curves = [Cases(x, positive, np.arange(60), clusters=clusters) for x in markers]
    assert covariance_matrix(curves) == pytest.approx(np.array(wanted))


@pytest.mark.parametrize("floor", [-np.inf, 0.3])
def test_a_thinned_curve_keeps_its_ends_its_cutoff_and_its_area(floor):
    rng = np.random.default_rng(0)
    tally = cases_of(rng.normal(1, size=900).clip(floor), rng.normal(size=90_000).clip(floor)).tally
    shown = thin(tally, 2000, keep=[1234])
    assert 900 < len(shown) <= 2000
    assert {0, 1234, len(tally.scores)} <= set(shown)
    assert area(tally.tp[shown], tally.fp[shown]) == pytest.approx(
        area(tally.tp, tally.fp), abs=1e-4
    )
