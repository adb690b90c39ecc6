from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from scipy.stats import chisquare

from roclab.stats.curve import cutoffs
from roclab.stats.curve.geometry import as_fractions
from roclab.stats.resampling.bootstrap import Questions, Resampler
from roclab.stats.resampling.generator import advance, stream_key
from roclab.stats.resampling.limits import band_limits, bootstrap_interval, extremes
from roclab.stats.resampling.units import draw, draw_together
from tests.stats import brute_force
from tests.stats.brute_force import cases_of, seeded, values

RULES = {
    ("youden",): cutoffs.YOUDEN,
    ("closest",): cutoffs.CLOSEST_TO_CORNER,
    ("min_sensitivity", Fraction(7, 10)): cutoffs.min_sensitivity(0.7),
    ("min_specificity", Fraction(3, 4)): cutoffs.min_specificity(0.75),
}


def times_drawn(strata, replicate):
    times = np.empty(strata[-1], np.uint8)
    draw(stream_key(1), replicate, np.array(strata), times)
    return times.astype(int)


@seeded
@given(values, values)
def test_a_replicate_is_the_analysis_of_the_cases_drawn(positives, negatives):
    classes = [np.sort(scores)[::-1] for scores in (positives, negatives)]
    cases = cases_of(*classes)
    questions = Questions(as_fractions([0.8, 0.5]), criteria=list(RULES.values()))
    answers = Resampler.of(cases, questions).run(stream_key(1), range(3, 7))
    for place in range(4):
        times = np.split(times_drawn([0, len(positives), cases.size], 3 + place), [len(positives)])
        drawn = [
            scores.repeat(counts).tolist() for scores, counts in zip(classes, times, strict=True)
        ]
        left = [scores[counts == 0] for scores, counts in zip(classes, times, strict=True)]
        assert answers.auc[place] == float(brute_force.auc(*drawn))
        heights = [float(brute_force.sensitivity_at(*drawn, Fraction(k, 10))) for k in (8, 5)]
        assert answers.sensitivities[:, place] == pytest.approx(heights)
        for rule, table, out_of_bag in zip(RULES, answers.tables, answers.out_of_bag, strict=True):
            threshold, sensitivity, specificity = brute_force.best(*drawn, *rule)
            point, tp, fp, tn, fn = table[:, place].tolist()
            assert (cases.tally.scores[point - 1] if point else None) == threshold
            assert (Fraction(tp, tp + fn), Fraction(tn, tn + fp)) == (sensitivity, specificity)
            if threshold is not None and all(map(len, left)):
                shares = np.mean(left[0] >= threshold), np.mean(left[1] < threshold)
                assert out_of_bag[:, place] == pytest.approx(shares)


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
    units, answers = (
        draw_together([cases], []),
        Resampler.of(cases, Questions()).run(stream_key(1), range(30)),
    )
    assert len(set(zip(clusters, units.of_cases[0], strict=True))) == units.strata[-1] == 5
    for replicate, auc in enumerate(answers.auc):
        times = times_drawn(units.strata, replicate)[units.of_cases[0]]
        assert auc == float(
            brute_force.auc(cases.scores[:4].repeat(times[:4]), cases.scores[4:].repeat(times[4:]))
        )


@pytest.mark.parametrize(("total", "confidence"), [(2, 0.95), (41, 0.95), (2000, 0.95), (999, 0.5)])
def test_limits_are_numpys_quantiles_even_from_each_parts_extremes(total, confidence):
    replicates = np.random.default_rng(total).normal(size=(3, total))
    wanted = np.quantile(replicates, [(1 - confidence) / 2, (1 + confidence) / 2], axis=1)
    parts = [
        extremes(part, total, confidence=confidence)
        for part in np.array_split(replicates, 3, axis=1)
    ]
    assert np.array(band_limits(np.hstack(parts), total, confidence=confidence)) == pytest.approx(
        wanted
    )
    assert bootstrap_interval(replicates[0], confidence=confidence).ci == pytest.approx(
        wanted[:, 0]
    )


def test_infinite_replicates_leave_a_limit_open_and_undefined_ones_are_counted():
    found = bootstrap_interval(np.array([1.0] * 80 + [np.inf] * 17 + [np.nan] * 3), confidence=0.95)
    assert (found.ci, found.undefined) == ((1.0, None), 3)
