"""Agreement with pROC and R on synthetic data, as tests/reference/make.R recorded."""

import json
from pathlib import Path

import pytest
from pytest import approx  # noqa: PT013

from roclab.analysis.planning import PlanSpec, plan
from tests.analysis.running import OUTCOME, curve_of, higher, run

R = json.loads((Path(__file__).parents[1] / "reference" / "values.json").read_text())
FIRST = R["data"]["first"]
MARKERS = {
    name: {"column": name, "direction": "lower" if name == "low" else "higher"}
    for name in R["curves"]["first"]
}
MANY = {"method": "percentile", "replicates": 10_000, "seed": 1}
RANGE = {"specificity": [0.7, 0.95]}


def exactly(value):
    return approx(value, rel=1e-9, abs=1e-12)


def two_samples():
    return [
        {"name": name, "data": data, "outcome": OUTCOME, "markers": higher("smooth")}
        for name, data in R["data"].items()
    ]


@pytest.fixture(params=[(s, m) for s in R["data"] for m in MARKERS], ids="-".join)
def case(request):
    sample, marker = request.param
    return {"data": R["data"][sample], "markers": [MARKERS[marker]]}, R["curves"][sample][marker]


def test_the_curve_and_its_area_equal_procs(case):
    spec, proc = case
    curve = curve_of(**spec)
    assert curve["auc"]["estimate"] == exactly(proc["auc"])
    assert curve["auc"]["se"] == exactly(proc["se"])
    assert curve["auc"]["wald_ci"] == exactly(proc["ci"])
    assert curve["points"]["sensitivity"] == exactly(proc["sensitivity"])
    assert curve["points"]["specificity"] == exactly(proc["specificity"])


def test_midpoints_are_procs_thresholds(case):
    spec, proc = case
    rules = [
        {"method": "youden"},
        {"method": "closest_to_corner"},
        {"method": "cost", "cost_ratio": 4},
    ]
    cutoffs = curve_of(**spec, cutoffs=rules, prevalence=0.3)["cutoffs"]
    for cutoff, name in zip(cutoffs, ("youden", "closest", "cost"), strict=True):
        best = proc[name] if isinstance(proc[name], list) else [proc[name]]
        assert any(cutoff["midpoint"] == exactly(threshold) for threshold in best), name
        assert cutoff["tie_count"] == len(best) - 1


@pytest.mark.parametrize(
    ("focus", "bounds"), [("specificity", [0.7, 0.95]), ("sensitivity", [0.6, 0.9])]
)
def test_partial_areas_equal_procs(case, focus, bounds):
    spec, proc = case
    partial = curve_of(**spec, partial_auc={focus: bounds})["partial_auc"]
    assert [partial["estimate"], partial["standardized"]] == exactly(proc[f"by_{focus}"])


def test_values_read_off_the_curve_equal_procs(case):
    spec, proc = case
    curve = curve_of(**spec, sensitivity_at=[0.55, 0.83], specificity_at=[0.55, 0.83])
    for key in ("sensitivity_at", "specificity_at"):
        assert [point["estimate"] for point in curve[key]] == exactly(proc[key])


def test_the_binormal_curve_equals_procs(case):
    spec, proc = case
    smooth, (intercept, slope) = curve_of(**spec, smooth=True)["smooth"], proc["smooth_line"]
    assert [smooth["a"], smooth["b"]] == exactly([-intercept / slope, -1 / slope])
    assert smooth["auc"] == approx(proc["smooth_auc"], abs=1e-5)  # pROC sums trapezoids


def test_paired_delong_equals_procs():
    comparisons = run(data=FIRST, markers=list(MARKERS.values()), compare={})["comparisons"]
    for ours, proc in zip(comparisons, R["paired"], strict=True):
        assert [ours["statistic"], ours["p_value"]] == exactly([proc["statistic"], proc["p"]])
        assert ours["difference"]["ci"] == exactly(proc["ci"])


@pytest.mark.parametrize(("place", "side"), [(0, "two_sided"), (1, "greater"), (2, "less")])
def test_unpaired_delong_equals_procs(place, side):
    (ours,) = run(samples=two_samples(), compare={"alternative": side})["comparisons"]
    proc = R["unpaired"][place]
    assert ours["design"] == "unpaired"
    assert [ours["statistic"], ours["df"], ours["p_value"]] == exactly(
        [proc["statistic"], proc["df"], proc["p"]]
    )


def test_bootstrap_limits_agree_with_procs():
    curve = curve_of(data=FIRST, markers=higher("smooth"), bootstrap=MANY, partial_auc=RANGE)
    assert curve["band"]["lower"][10::20] == approx(R["band"]["lower"], abs=0.015)  # one case
    assert curve["band"]["upper"][10::20] == approx(R["band"]["upper"], abs=0.015)
    assert curve["auc"]["bootstrap"]["ci"] == approx(R["auc_bootstrap"], abs=0.004)
    assert curve["partial_auc"]["ci"] == approx(R["partial_bootstrap"], abs=0.003)
    (cutoff,) = curve["cutoffs"]
    assert cutoff["bootstrap"]["threshold"]["ci"] == approx(R["threshold_bootstrap"], abs=0.08)


@pytest.mark.parametrize("measure", R["bootstrap_tests"])
def test_bootstrap_comparisons_agree_with_procs(measure):
    compare = {
        "method": "bootstrap",
        "measure": measure,
        "specificity": 0.83 if measure == "sensitivity" else None,
    }
    result = run(
        data=FIRST,
        markers=higher("smooth", "graded"),
        bootstrap=MANY,
        partial_auc=RANGE,
        compare=compare,
    )
    assert result["comparisons"][0]["statistic"] == approx(
        R["bootstrap_tests"][measure]["statistic"], rel=0.04
    )


def test_venkatramans_paired_test_agrees_with_procs_without_ties():
    untied = [value + (row + 1) * 1e-6 for row, value in enumerate(FIRST["low"])]
    markers = [MARKERS["smooth"], MARKERS["low"]]
    result = run(
        data=FIRST | {"low": untied},
        markers=markers,
        bootstrap=MANY,
        compare={"method": "venkatraman"},
    )
    assert result["comparisons"][0]["statistic"] == exactly(R["venkatraman"]["statistic"])
    assert result["comparisons"][0]["p_value"] == approx(R["venkatraman"]["p"], abs=0.02)


def test_the_logistic_fit_and_its_nested_test_equal_glms():
    model = {"name": "panel", "predictors": ["smooth", "low", "sex"]}
    result = run(data=FIRST, markers=higher("smooth"), models=[model], compare={})
    curve, (nested,) = result["curves"][1], result["comparisons"]
    coefficients = curve["model"]["coefficients"]
    assert [c["term"] for c in coefficients] == [
        "intercept",
        "smooth",
        "low",
        "sex=male",
        "sex=other",
    ]
    assert [c["estimate"] for c in coefficients] == exactly(R["glm"]["estimate"])
    assert [c["se"] for c in coefficients] == approx(R["glm"]["se"], rel=1e-6)
    assert curve["auc"]["estimate"] == exactly(R["glm"]["auc"])
    assert (nested["method"], nested["df"], nested["difference"]["ci"]) == (
        "likelihood_ratio",
        3,
        None,
    )
    assert [nested["statistic"], nested["p_value"]] == exactly(
        [R["glm"]["deviance"], R["glm"]["p"]]
    )


def test_mcnemar_equals_the_exact_binomial_test():
    cutoffs = [
        {"method": "fixed", "marker": m, "threshold": t}
        for m, t in (("smooth", 0.6), ("graded", 4))
    ]
    result = run(data=FIRST, markers=higher("smooth", "graded"), cutoffs=cutoffs, compare={})
    (test,) = result["comparisons"][0]["mcnemar"]
    assert [test["sensitivity"]["p_value"], test["specificity"]["p_value"]] == exactly(R["mcnemar"])


def test_size_and_power_equal_procs():
    sized = plan(PlanSpec(goal="auc", auc=0.73, power=0.9, ratio=1.7))
    assert sized.positives - 1 < R["power"]["cases"] <= sized.positives
    powered = plan(PlanSpec(goal="auc", auc=0.68, positives=30, ratio=2, sides=1))
    assert powered.power == exactly(R["power"]["power"])
