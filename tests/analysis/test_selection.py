"""Intervals in samples that have missed their rare cases, or whose cutoff won by chance."""

import numpy as np
import pytest
from scipy.stats import binomtest

from benchmarks.coverage.findings import holds
from benchmarks.coverage.populations import Population
from tests.analysis.running import curve_of, higher, run

COSTLY_ALARMS = {"cutoffs": [{"method": "cost", "cost_ratio": 4}], "prevalence": 0.1}


def difference(a, b, size):
    data = {"y": [1] * size + [0] * size, "a": a, "b": b}
    return run(data=data, markers=higher("a", "b"), compare={})["comparisons"][0]


def test_two_perfect_curves_may_differ_by_half_a_case_of_each_class():
    scores = list(range(20, 0, -1))
    found = difference(scores, [x * x for x in scores], 10)
    assert found["difference"]["ci"] == pytest.approx([-1 / 11, 1 / 11])
    assert found["p_value"] == 1


def test_a_nearly_perfect_curves_difference_agrees_with_its_test():
    rng, y = np.random.default_rng(1), np.repeat([1, 0], 12)
    significant = 0
    for _ in range(60):
        found = difference(*(rng.normal(size=(2, 24)) + np.outer([4, 1.3], y)), 12)
        if found["p_value"] is not None:
            assert (found["p_value"] < 0.05) == (found["difference"]["ci"][0] > 0)
            significant += found["p_value"] < 0.05
    assert 10 < significant < 50


@pytest.mark.slow
def test_the_ratios_of_a_cutoff_that_hardly_beats_no_test_hold_where_they_are_given():
    population, rng = Population("narrow positives", 0.7, 150, 150), np.random.default_rng(2)
    held = []
    for _ in range(500):
        curve = curve_of(data=population.draw(rng), markers=higher("a"), **COSTLY_ALARMS)
        if (cutoff := curve["cutoffs"][0])["threshold"] is not None:
            true, false = population.rates(cutoff["threshold"])
            held.append(holds("", cutoff["lr_positive"], true / false).value)
    assert len(held) > 100
    assert np.mean(held) > 0.92


def test_a_rule_that_calls_nobody_positive_has_no_optimism():
    data = {"y": [0, 0, 0, 1, 0, 1, 1, 0, 1, 1, 0, 1], "a": list(range(12, 0, -1))}
    curve = curve_of(data=data, markers=higher("a"), bootstrap={"seed": 1}, **COSTLY_ALARMS)
    (cutoff,) = curve["cutoffs"]
    assert cutoff["threshold"] is None
    expected = cutoff["optimism_corrected"]
    assert (expected["sensitivity"], expected["specificity"]) == (0, 1)


def test_four_cases_cannot_show_that_two_predictive_values_differ():
    a = [1] * 15 + [0] * 200
    data = {"y": a, "a": a, "b": [1] * 19 + [0] * 196}
    markers = [{"column": column, "positive": 1} for column in "ab"]
    (pair,) = run(data=data, markers=markers, compare={})["comparisons"]
    assert pair["mcnemar"][0]["ppv"]["p_value"] == pytest.approx(binomtest(0, 4).pvalue)
