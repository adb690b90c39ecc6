from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from scipy.stats import beta, chisquare, kstest, power_divergence

from roclab.stats.curve import cutoffs
from roclab.stats.curve.geometry import as_fractions
from roclab.stats.curve.tally import Cut
from roclab.stats.curve.threshold import plausible_points
from roclab.stats.resampling.bootstrap import Resampler
from roclab.stats.resampling.dirichlet import GammaWeights
from roclab.stats.resampling.generator import advance, stream_key
from roclab.stats.resampling.limits import Replicated, tail_size, tails
from roclab.stats.resampling.units import draw, draw_together
from tests.analysis.running import curve_of, higher
from tests.stats import brute_force
from tests.stats.brute_force import cases_of, seeded, values

RULES = {
    ("youden",): cutoffs.YOUDEN,
    ("closest",): cutoffs.CLOSEST_TO_CORNER,
    ("min_sensitivity", Fraction(7, 10)): cutoffs.min_sensitivity(0.7),
    ("min_specificity", Fraction(3, 4)): cutoffs.min_specificity(0.75),
}


def times_drawn(strata, replicate):
    times = np.empty(strata[-1], np.uint16)
    draw(stream_key(1), replicate, np.array(strata, np.int64), times)
    return times.astype(int)


def drawn_scores(classes, replicate):
    """What the percentile method draws from each class, whose scores are in descending order."""
    sizes = np.cumsum([0, *map(len, classes)])
    times = np.split(times_drawn(sizes, replicate), sizes[1:2])
    return [scores.repeat(counts).tolist() for scores, counts in zip(classes, times, strict=True)]


@seeded
@given(values, values)
def test_a_replicate_is_the_analysis_of_the_cases_drawn(positives, negatives):
    classes = [np.sort(scores)[::-1] for scores in (positives, negatives)]
    cases = cases_of(*classes)
    curves = Resampler.of(cases, "percentile").draw(stream_key(1), range(3, 7)).drawn
    for place in range(4):
        drawn = drawn_scores(classes, 3 + place)
        assert curves.area()[place] == pytest.approx(float(brute_force.auc(*drawn)))
        heights = [float(brute_force.sensitivity_at(*drawn, Fraction(k, 10))) for k in (8, 5)]
        assert curves.sensitivity_at(as_fractions([0.8, 0.5]))[:, place] == pytest.approx(heights)
        for rule, criterion in RULES.items():
            threshold, sensitivity, specificity = brute_force.best(*drawn, *rule)
            edges = cutoffs.best_edges(curves, criterion)
            point, table = curves.blocks.points[edges[place]], curves.table_at(edges).measures()
            assert (cases.tally.scores[point - 1] if point else None) == threshold
            assert table["sensitivity"][place] == float(sensitivity)
            assert table["specificity"][place] == float(specificity)


@pytest.mark.parametrize("prevalence", [None, 0.05])
def test_the_limits_of_every_measure_of_a_cutoff_equal_a_loop_over_replicates(prevalence):
    rng = np.random.default_rng(4)
    classes = [np.sort(rng.normal(shift, size=size))[::-1] for shift, size in ((1, 60), (0, 90))]
    found = {}
    for replicate in range(200):
        positives, negatives = map(np.array, drawn_scores(classes, replicate))
        true, false, before = (
            (positives >= 0.5).mean(),
            (negatives >= 0.5).mean(),
            prevalence or 0.4,
        )
        measures = {
            "sensitivity": true,
            "specificity": 1 - false,
            "youden": true - false,
            "lr_positive": true / false,
            "lr_negative": (1 - true) / (1 - false),
            "ppv": before * true / (before * true + (1 - before) * false),
            "npv": (1 - before) * (1 - false) / (1 - before * true - (1 - before) * false),
        }
        for name, value in measures.items():
            found.setdefault(name, []).append(value)
    (cutoff,) = curve_of(
        data={"y": np.repeat([1, 0], [60, 90]), "a": np.concatenate(classes)},
        markers=higher("a"),
        cutoffs=[{"method": "fixed", "threshold": 0.5}],
        prevalence=prevalence,
        bootstrap={"method": "percentile", "replicates": 200, "seed": 1},
    )["cutoffs"]
    for name, each in found.items():
        assert cutoff["bootstrap"][name]["ci"] == pytest.approx(np.quantile(each, [0.025, 0.975]))


@seeded
@given(values, values)
def test_half_cases_are_cases_at_the_ends_of_the_scale(positives, negatives):
    drawn, *sides = Resampler.of(cases_of(positives, negatives), "bayesian").draw(
        stream_key(2), range(1)
    )
    places = as_fractions([0.97, 0.61, 0.13])
    for curves, favourable in zip(sides, (False, True), strict=True):
        ahead = (curves.totals - drawn.totals)[:, 0] * [favourable, not favourable]
        true, false = (
            np.array([0, *(ahead[k] + passed[0]), curves.totals[k, 0]]) / curves.totals[k, 0]
            for k, passed in enumerate((drawn.tp, drawn.fp))
        )
        assert curves.area().item() == pytest.approx(np.trapezoid(true, false))
        assert curves.area(of_sensitivity=True).item() == pytest.approx(np.trapezoid(true, false))
        heights = np.interp([0.03, 0.39, 0.87], false, true)
        assert curves.sensitivity_at(places)[:, 0] == pytest.approx(heights, abs=1e-12)
        widths = 1 - np.interp([0.97, 0.61, 0.13], true, false)
        assert curves.specificity_at(places)[:, 0] == pytest.approx(widths, abs=1e-12)


@pytest.mark.parametrize("shape", [0.5, 1, 3, 12, 13, 5000])
def test_the_weights_are_gamma_variables(shape):
    weights = GammaWeights.of(np.array([shape]), np.array([shape]))
    first, second = (x[:, -1] for x in weights.running_totals(stream_key(3), range(100_000)))
    assert kstest(first, "gamma", (shape,)).pvalue > 0.001
    assert kstest(second, "gamma", (shape,)).pvalue > 0.001
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.01


@pytest.mark.parametrize("by_case", [False, True])
def test_at_a_fixed_cutoff_the_replicates_are_beta_variables(by_case):
    cases = cases_of(range(20), range(-9, 9))
    units = draw_together([cases], [cases.ranks])[0] if by_case else None
    _, worst, best = Resampler.of(cases, "bayesian", [Cut(3)], units).draw(
        stream_key(4), range(20_000)
    )
    for curves, wanted in ((worst, beta(17, 3.5)), (best, beta(17.5, 3))):
        sensitivities = curves.table_at(curves.edge_of(Cut(3))).measures()["sensitivity"]
        assert kstest(sensitivities, wanted.cdf).pvalue > 0.001


def test_the_generator_is_numpys_sfc64():
    reference = np.random.SFC64(7)
    state = tuple(reference.state["state"]["state"])
    for wanted in reference.random_raw(20):
        bits, state = advance(tuple(map(np.uint64, state)))
        assert bits == wanted


def test_draws_are_uniform_stratified_and_independent_between_replicates():
    times = np.array([times_drawn([0, 7, 20], replicate) for replicate in range(20_000)])
    assert (times[:, :7].sum(axis=1) == 7).all()
    assert (times[:, 7:].sum(axis=1) == 13).all()
    assert chisquare(times.sum(axis=0)).pvalue > 0.001
    assert times[:, :7].var(axis=0) == pytest.approx(6 / 7, rel=0.05)
    assert abs(np.corrcoef(times[1:].ravel(), times[:-1].ravel())[0, 1]) < 0.01


def test_clusters_are_drawn_whole():
    clusters = np.array([4, 4, 0, 2, 0, 7, 7, 9])
    cases = cases_of([5, 3, 8, 1], [2, 4, 0, 6], clusters=clusters)
    (units,) = draw_together([cases], [])
    aucs = Resampler.of(cases, "percentile").draw(stream_key(1), range(30)).drawn.area()
    assert len(set(zip(clusters, units.of_cases, strict=True))) == units.strata[-1] == 5
    for replicate, auc in enumerate(aucs):
        times = times_drawn(units.strata, replicate)[units.of_cases]
        drawn = cases.scores[:4].repeat(times[:4]), cases.scores[4:].repeat(times[4:])
        assert auc == pytest.approx(float(brute_force.auc(*drawn)))


@pytest.mark.parametrize(("total", "confidence"), [(2, 0.95), (41, 0.95), (2000, 0.95), (999, 0.5)])
def test_limits_are_numpys_quantiles_even_from_each_parts_extremes(total, confidence):
    replicates = np.random.default_rng(total).normal(size=(3, total))
    wanted = np.quantile(replicates, [(1 - confidence) / 2, (1 + confidence) / 2], axis=1)
    parts, keep = np.array_split(replicates, 3, axis=1), tail_size(total, confidence)
    lesser, greater, _ = map(
        np.hstack, zip(*(tails(p.copy(), p.copy(), keep) for p in parts), strict=True)
    )
    found = Replicated(lesser, greater, np.zeros(3, int), total, False).limits(0, confidence)
    assert np.array(found) == pytest.approx(wanted)


@pytest.mark.parametrize("seed", range(20))
def test_the_tails_are_those_of_a_full_sort_with_ties_infinities_and_undefined_values(seed):
    rng = np.random.default_rng(seed)
    total, count = rng.integers(300, 3000), rng.integers(2, 36)
    worst, best = rng.normal(size=(2, 6, total)).round(seed % 3)
    worst[1, rng.random(total) < 0.5], best[2, rng.random(total) < 0.98] = np.inf, np.nan
    worst[3], best[4] = np.sort(worst[3]), np.nan
    lesser, greater = np.minimum(worst, best), np.maximum(worst, best)
    low, high, undefined = tails(worst, best, count)
    assert undefined[:, 0].tolist() == np.isnan(lesser).sum(axis=1).tolist()
    for figure, defined in enumerate(np.minimum(total - undefined[:, 0], count)):
        for found, every in ((low, lesser), (-high, -greater)):
            assert np.array_equal(
                np.sort(found[figure])[:defined], np.sort(every[figure])[:defined]
            )
    intervals = Replicated(low, high, undefined[:, 0], total, False).intervals(0, 1 - 1e-9)
    assert intervals[4].ci is None


def test_infinite_replicates_leave_a_limit_open_and_undefined_ones_are_counted():
    replicates = np.array([[1.0] * 80 + [np.inf] * 17 + [np.nan] * 3])
    (found,) = Replicated(replicates, replicates, np.array([3]), 100, False).intervals(1, 0.95)
    assert (found.ci, found.undefined) == ((1.0, None), 3)


@pytest.mark.parametrize("seed", range(10))
def test_plausible_thresholds_are_those_that_scipys_g_test_cannot_tell_from_the_best(seed):
    rng = np.random.default_rng(seed)
    cases = cases_of(rng.normal(1, 1, 60).tolist(), rng.normal(0, 1, 90).tolist())
    counts = np.column_stack([cases.tally.tp, cases.tally.fp])
    best = cutoffs.best_points(cases.tally, cutoffs.YOUDEN)[-1]
    kept = [
        point
        for point, between in enumerate(np.abs(counts - counts[best]))
        if point == best
        or power_divergence(between + 1e-300, between.sum() * np.array([0.4, 0.6]), lambda_=0)[1]
        >= 0.05
    ]
    assert plausible_points(cases, cutoffs.YOUDEN, confidence=0.95) == (kept[0], kept[-1] + 1)
