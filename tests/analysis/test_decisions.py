"""Cutoffs, zones and comparisons as a reader meets them."""

import numpy as np
import pytest

from tests.analysis.running import codes, curve_of, higher, rows_of, run, synthetic

DATA = synthetic(300)


def test_a_cutoff_on_a_censored_group_reads_as_the_laboratory_writes_it():
    data = {"y": [1, 1, 1, 0, 0, 0], "a": [">1000", ">1000", "<1", 1000, 5, "<1"]}
    (cutoff,) = curve_of(data=data, markers=higher("a", unit="U/mL"))["cutoffs"]
    assert (cutoff["threshold"], cutoff["rule"], cutoff["midpoint"]) == (
        ">1000",
        "a > 1000 U/mL",
        None,
    )
    assert (cutoff["tp"], cutoff["fp"]) == (2, 0)


def test_an_ordinal_thresholds_bootstrap_limits_are_labels():
    levels = ["negative", "trace", "1+", "2+"]
    data = DATA | {"a": np.array(levels)[np.digitize(DATA["a"], [0, 0.6, 1.2])]}
    (cutoff,) = curve_of(data=data, markers=higher("a", levels=levels), bootstrap={"seed": 1})[
        "cutoffs"
    ]
    low, high = map(levels.index, cutoff["bootstrap"]["threshold"]["ci"])
    assert low <= levels.index(cutoff["threshold"]) <= high


def test_a_specificity_that_no_value_reaches_calls_nobody_positive():
    data = {"y": [1, 1, 0, 0], "a": [2, 3, 1, 4]}
    result = run(
        data=data, markers=higher("a"), cutoffs=[{"method": "min_specificity", "target": 1}]
    )
    (cutoff,) = result["curves"][0]["cutoffs"]
    assert (cutoff["threshold"], cutoff["tp"], cutoff["fp"], cutoff["ppv"]["estimate"]) == (
        None,
        0,
        0,
        None,
    )
    assert {"no_cutoff", "undefined_measure"} <= codes(result)


def test_predictive_values_and_post_test_probabilities_follow_bayes_rule():
    (cutoff,) = curve_of(data=DATA, markers=higher("a"), prevalence=0.02, pre_test=[0.02])[
        "cutoffs"
    ]
    sensitivity, specificity = cutoff["sensitivity"]["estimate"], cutoff["specificity"]["estimate"]
    ppv = 0.02 * sensitivity / (0.02 * sensitivity + 0.98 * (1 - specificity))
    npv = 0.98 * specificity / (0.98 * specificity + 0.02 * (1 - sensitivity))
    assert [cutoff["ppv"]["estimate"], cutoff["npv"]["estimate"]] == pytest.approx([ppv, npv])
    assert cutoff["post_test"][0]["after_negative"]["estimate"] == pytest.approx(1 - npv)
    assert cutoff["prevalence_source"] == "stated"


@pytest.mark.parametrize(
    ("direction", "labels"),
    [("higher", [">= 1", ">= 0 and < 1", "< 0"]), ("lower", ["<= 0", "> 0 and <= 1", "> 1"])],
)
def test_interval_likelihood_ratios_count_the_cases_that_their_labels_name(direction, labels):
    marker = {"column": "a", "direction": direction, "intervals": [1, 0]}
    intervals = curve_of(data=DATA, markers=[marker])["intervals"]
    assert [part["label"] for part in intervals] == labels
    a, positive = DATA["a"], DATA["y"] == 1
    middle = (a >= 0) & (a < 1) if direction == "higher" else (a > 0) & (a <= 1)
    assert intervals[1]["likelihood_ratio"]["estimate"] == pytest.approx(
        middle[positive].mean() / middle[~positive].mean()
    )


def test_the_grey_zone_lies_between_the_rule_out_and_the_rule_in_cutoff():
    curve = curve_of(data=DATA, markers=higher("a"), cutoffs=[], grey_zone={"sensitivity": 0.95})
    rule_out, rule_in = curve["cutoffs"]
    assert rule_out["sensitivity"]["estimate"] >= 0.95
    assert rule_in["specificity"]["estimate"] >= 0.9
    grey = (DATA["a"] >= rule_out["threshold"]) & (DATA["a"] < rule_in["threshold"])
    assert curve["grey_zone"]["grey"]["share"]["estimate"] == grey.mean()


def test_overlapping_cutoffs_leave_no_grey_zone():
    result = run(data=DATA, markers=higher("a"), grey_zone={"sensitivity": 0.5, "specificity": 0.5})
    assert result["curves"][0]["grey_zone"]["grey"] is None
    assert "no_grey_zone" in codes(result)


def test_copies_of_each_subject_narrow_no_interval():
    def widths(node):
        if isinstance(node, dict):
            own = [np.ptp(node["ci"])] if node.get("ci") else []
            return own + widths(list(node.values()))
        return [width for item in node for width in widths(item)] if isinstance(node, list) else []

    data = DATA | {"subject": np.arange(300), "risk": 1 / (1 + np.exp(-DATA["a"]))}
    spec = {
        "markers": higher("risk", probability=True, intervals=[0.5]) + higher("b"),
        "models": [{"name": "m", "predictors": ["a", "c"]}],
        "cutoffs": [{"method": "fixed", "threshold": 0.6}],
        "precision_recall": True,
        "compare": {},
        "bootstrap": {"replicates": 1500, "seed": 1},
    }
    single = run(data=data, **spec)
    copied = run(data=rows_of(data, np.arange(300).repeat(4)), cluster="subject", **spec)
    assert len(widths(single)) > 90
    assert widths(copied) == pytest.approx(widths(single), rel=0.16)


def test_markers_are_compared_within_groups_and_each_marker_between_them():
    comparisons = run(data=DATA, markers=higher("a", "b"), group="site", compare={})["comparisons"]
    assert [(pair["a"], pair["b"], pair["design"]) for pair in comparisons] == [
        ("a (north)", "a (south)", "unpaired"),
        ("a (north)", "b (north)", "paired"),
        ("a (south)", "b (south)", "paired"),
        ("b (north)", "b (south)", "unpaired"),
    ]


def test_all_are_compared_with_the_reference_and_tested_against_the_margin():
    result = run(data=DATA, markers=higher(*"abc"), compare={"reference": "b", "margin": 0.05})
    better, worse = result["comparisons"]
    assert [(pair["a"], pair["b"]) for pair in (better, worse)] == [("a", "b"), ("c", "b")]
    assert better["non_inferiority"]["non_inferior"]
    assert better["non_inferiority"]["p_value"] < 0.025 < worse["non_inferiority"]["p_value"]
    assert not worse["non_inferiority"]["non_inferior"]


@pytest.mark.parametrize("method", ["delong", "bootstrap", "venkatraman"])
def test_a_marker_does_not_differ_from_its_own_transform(method):
    data = DATA | {"twin": np.exp(DATA["a"])}
    result = run(data=data, markers=higher("a", "twin", "b"), compare={"method": method})
    assert (result["comparisons"][0]["statistic"], result["comparisons"][0]["p_value"]) == (0, 1)
    assert [test["df"] for test in result["omnibus"]] == ([] if method == "venkatraman" else [1])


@pytest.mark.parametrize("method", ["bootstrap", "venkatraman"])
def test_a_resampled_p_value_is_never_zero(method):
    data = DATA | {"useless": -DATA["a"]}
    result = run(data=data, markers=higher("a", "useless"), compare={"method": method})
    assert 0 < result["comparisons"][0]["p_value"] <= 1 / 2001


def test_crossing_curves_of_equal_area_are_noted_and_found_by_the_whole_curve_test():
    rng, y = np.random.default_rng(2), np.arange(600) % 2
    data = {"y": y, "wide": rng.normal(y, 0.4 + 1.4 * y), "narrow": rng.normal(y, 1.8 - 1.4 * y)}
    delong, whole = (
        run(data=data, markers=higher("wide", "narrow"), compare={"method": method})
        for method in ("delong", "venkatraman")
    )
    assert "curves_cross" in codes(delong)
    assert whole["comparisons"][0]["p_value"] < 0.001 < 0.05 < delong["comparisons"][0]["p_value"]


def test_the_simultaneous_band_holds_the_pointwise_one():
    band = curve_of(data=DATA, markers=higher("a"), bootstrap={"seed": 1, "simultaneous": True})[
        "band"
    ]
    limits = np.array(
        [band[key] for key in ("simultaneous_lower", "lower", "upper", "simultaneous_upper")]
    )
    assert (np.diff(limits, axis=0) >= 0).all()
    assert (limits[3] - limits[0]).mean() > 1.2 * (limits[2] - limits[1]).mean()


@pytest.mark.parametrize(
    ("threshold", "rule", "called"),
    [("4 mg/L", "a >= 4 mg/L", 3), ("> 4", "a > 4 mg/L", 2), ("≥4", "a >= 4 mg/L", 3)],
)
def test_a_threshold_written_as_text_gives_a_clean_rule(threshold, rule, called):
    data, cutoffs = (
        {"y": [1, 1, 0, 0], "a": [9, 4, 5, 1]},
        [{"method": "fixed", "threshold": threshold}],
    )
    (cutoff,) = curve_of(data=data, markers=higher("a", unit="mg/L"), cutoffs=cutoffs)["cutoffs"]
    assert (cutoff["rule"], cutoff["tp"] + cutoff["fp"]) == (rule, called)


def test_curves_that_differ_by_chance_alone_do_not_cross():
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    data = {"y": y} | {name: rng.normal(y) for name in "abcdef"}
    comparisons = run(data=data, markers=higher(*"abcdef"), compare={})["comparisons"]
    assert sum(pair["curves_cross"] for pair in comparisons) <= 2


def test_the_interval_of_a_targeted_measure_allows_that_new_cases_miss_the_target():
    rules = [{"method": "min_sensitivity", "target": 0.9}]
    curve = curve_of(data=DATA, markers=higher("a"), cutoffs=rules, bootstrap={"seed": 1})
    assert curve["cutoffs"][0]["bootstrap"]["sensitivity"]["ci"][0] < 0.88


@pytest.mark.parametrize(
    ("threshold", "far"), [(0.014, True), (9, False), (40, False), (650, True)]
)
def test_a_fixed_cutoff_far_outside_the_data_is_called_out(threshold, far):
    data, rules = (
        {"y": [0, 0, 1, 1], "a": [10, 14, 20, 38]},
        [{"method": "fixed", "threshold": threshold}],
    )
    assert (
        "cutoff_outside_data" in codes(run(data=data, markers=higher("a"), cutoffs=rules))
    ) == far


def test_a_warning_appears_once_with_its_curves():
    data = DATA | {"a": [None, *DATA["a"][1:].tolist()], "b": [None, None, *DATA["b"][2:].tolist()]}
    excluded, optimistic = run(data=data, markers=higher(*"abc"))["warnings"]
    assert (excluded["curve"], excluded["curves"]) == (None, ["a", "b"])
    assert excluded["message"].endswith('"a" lost 1 of 300. "b" lost 2 of 300.')
    assert optimistic["curves"] == ["a", "b", "c"]


def test_a_subject_alone_in_its_stratum_still_varies():
    data = {"y": [1, 1, 1, 0, 0, 0, 0], "a": [9, 8, 1, 2, 3, 4, 5], "s": [1, 1, 2, 2, 3, 4, 5]}
    plan = {"seed": 1, "method": "percentile"}
    curve = curve_of(data=data, markers=higher("a"), cluster="s", bootstrap=plan)
    assert curve["auc"]["bootstrap"]["ci"] == [0, 1]


def test_few_subjects_in_one_class_are_warned_of():
    data = DATA | {"subject": np.where(DATA["y"], np.arange(300) % 4, np.arange(4, 304))}
    assert "few_clusters" in codes(run(data=data, markers=higher("a"), cluster="subject"))


def test_probabilities_at_the_edge_of_doubles_have_no_calibration_slope():
    data = {"y": [1, 1, 1, 0, 0, 0], "a": [1, 1, 1e-320, 0, 1e-315, 0]}
    assert "calibration_undefined" in codes(run(data=data, markers=higher("a", probability=True)))
