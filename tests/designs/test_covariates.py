"""Covariate adjustment, against ROCnReg and against a bootstrap that fits and sorts again."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import rankdata

from tests.analysis.running import (
    assert_close,
    codes,
    curve_of,
    higher,
    refusal_of,
    rows_of,
    run,
    synthetic,
)

FILE = Path(__file__).parents[1] / "reference" / "verification_and_covariates.json"
REFERENCE = json.loads(FILE.read_text())["covariates"]

DATA = synthetic(300, seed=2, digits=2)
DATA["age"] = np.random.default_rng(0).normal(50 + 15 * DATA["y"], 10).round()
DATA["a"] = (DATA["a"] + DATA["age"] / 10).round(2)
SPEC = {"data": DATA, "markers": higher("a", adjust=["age"])}
EXAMPLES = {
    "beside a plain marker": SPEC
    | {
        "markers": higher("a", "b", adjust=["age", "site"]) + higher("c"),
        "cutoffs": [{"method": "fixed", "threshold": 0.5}, {"method": "youden"}],
        "bootstrap": {"replicates": 40, "seed": 1},
        "compare": {"method": "bootstrap"},
    }
}


@pytest.mark.parametrize(("covariates", "name"), [(["age"], "age"), (["age", "site"], "both")])
def test_estimates_are_those_of_rocnreg(covariates, name):
    markers, wanted = higher("a", adjust=covariates), REFERENCE[name]
    curve = curve_of(data=REFERENCE["data"], markers=markers, partial_auc={"specificity": [0.8, 1]})
    assert curve["auc"]["estimate"] == pytest.approx(wanted["auc"])
    assert curve["partial_auc"]["estimate"] == pytest.approx(wanted["partial"])
    assert curve["adjustment"]["coefficients"] == pytest.approx(wanted["coefficients"])
    assert curve["cases"]["excluded"] == 3


def residuals(rows, fitted=None):
    fitted = rows if fitted is None else fitted
    well = fitted[DATA["y"][fitted] == 0]
    line = np.polyfit(DATA["age"][well], DATA["a"][well], 1)
    return DATA["a"][rows] - np.polyval(line, DATA["age"][rows])


def area(scores, y):
    return (rankdata(scores)[y == 1].mean() - (y.sum() + 1) / 2) / (len(y) - y.sum())


@cache
def refitted():
    """The adjusted AUC, its lead over the plain one, and a sensitivity, in whole new fits."""
    found = []
    for rows in np.random.default_rng(1).integers(300, size=(1000, 300)):
        scores, y = residuals(rows), DATA["y"][rows]
        auc = area(scores, y)
        found.append((auc, auc - area(DATA["a"][rows], y), np.mean(scores[y == 1] >= 1)))
    return np.array(found).T


@pytest.mark.slow
def test_errors_allow_for_the_fit():
    result = run(**SPEC | {"markers": SPEC["markers"] + higher("a")}, compare={})
    se, (auc, lead, _) = result["curves"][0]["auc"]["se"], refitted()
    assert se == pytest.approx(auc.std(), rel=0.1)
    assert result["comparisons"][0]["difference"]["se"] == pytest.approx(lead.std(), rel=0.12)
    fixed = curve_of(data=DATA | {"a": residuals(np.arange(300))}, markers=higher("a"))
    assert se > 1.3 * fixed["auc"]["se"]


@pytest.mark.slow
@pytest.mark.parametrize("method", ["bayesian", "percentile"])
def test_the_bootstrap_allows_for_the_fit(method):
    plan = {"method": method, "replicates": 2000, "seed": 1, "band": False}
    curve = curve_of(**SPEC, bootstrap=plan, cutoffs=[{"method": "fixed", "threshold": 1}])
    (cutoff,), (auc, _, sensitivity) = (
        curve["cutoffs"],
        np.quantile(refitted(), [0.025, 0.975], 1).T,
    )
    assert curve["auc"]["bootstrap"]["ci"] == pytest.approx(auc, abs=0.02)
    assert cutoff["bootstrap"]["sensitivity"]["ci"] == pytest.approx(sensitivity, abs=0.03)
    assert cutoff["sensitivity"]["ci"] == pytest.approx(sensitivity, abs=0.04)


def test_a_lower_direction_mirrors_the_model_and_the_threshold():
    marker = {"column": "a", "direction": "lower", "adjust": ["age"]}
    mirrored, curve = curve_of(data=DATA | {"a": -DATA["a"]}, markers=[marker]), curve_of(**SPEC)
    assert_close(mirrored["auc"], curve["auc"])
    assert mirrored["cutoffs"][0]["threshold"] == -curve["cutoffs"][0]["threshold"]
    coefficients = -np.array(curve["adjustment"]["coefficients"])
    assert mirrored["adjustment"]["coefficients"] == pytest.approx(coefficients)


def test_the_covariates_units_change_nothing():
    data = DATA | {"age": DATA["age"] * 3.15e7 + 1.7e9}
    assert_close(curve_of(**SPEC | {"data": data})["auc"], curve_of(**SPEC)["auc"])


def test_rounding_breaks_no_ties_between_categories():
    values = np.array([1, 2, 3, 1, 2, 3, 2, 3, 4]) / 10
    data = {"a": [*values, *values + 0.7], "y": [0] * 6 + [1] * 3, "sex": ["f"] * 9 + ["m"] * 9}
    curve = curve_of(data=data | {"y": data["y"] * 2}, markers=higher("a", adjust=["sex"]))
    assert curve["auc"]["estimate"] == pytest.approx(7 / 9)


def test_each_group_has_its_own_fit():
    for curve in run(**SPEC, group="site")["curves"]:
        alone = curve_of(**SPEC | {"data": rows_of(DATA, DATA["site"] == curve["group"])})
        assert_close(curve["auc"], alone["auc"])


def test_a_validation_part_is_judged_by_the_derivation_parts_fit():
    early, late = (np.flatnonzero(DATA["part"] == part) for part in ("fit", "test"))
    curve = curve_of(**SPEC, split={"column": "part", "derivation": "fit", "validation": "test"})
    data = {"y": DATA["y"][late], "a": residuals(late, early).round(9)}
    assert_close(curve["auc"], curve_of(data=data, markers=higher("a"))["auc"])


def test_copies_within_a_cluster_add_nothing():
    data = rows_of(DATA | {"subject": np.arange(300)}, np.arange(300).repeat(3))
    copied = curve_of(**SPEC | {"data": data}, cluster="subject")["auc"]
    assert copied["se"] == pytest.approx(curve_of(**SPEC)["auc"]["se"], rel=0.05)


def test_mcnemars_test_needs_a_fit_from_other_cases():
    spec = EXAMPLES["beside a plain marker"] | {"bootstrap": None, "compare": {}}
    split = {"column": "part", "derivation": "fit", "validation": "test"}
    assert not any(pair["mcnemar"] for pair in run(**spec)["comparisons"])
    assert all(pair["mcnemar"] for pair in run(**spec, split=split)["comparisons"])


def test_thresholds_are_said_to_be_residuals():
    assert "adjusted_thresholds" in codes(run(**SPEC))


@pytest.mark.parametrize(
    ("columns", "code"),
    [
        ({"age": np.full(300, 50)}, "collinearity"),
        ({"age": np.where(DATA["y"] * (DATA["c"] > 1), "old", DATA["site"])}, "collinearity"),
        ({"age": [f"ward {row % 90}" for row in range(300)]}, "few_negatives"),
        ({"a": ["<0.1", *DATA["a"][1:].tolist()]}, "censored_result"),
        ({"age": [">120", *DATA["age"][1:].tolist()]}, "censored_predictor"),
        ({"age": np.full(300, np.nan)}, "one_class"),
        ({"a": DATA["age"] * 0.3}, "no_residual"),
        ({"a": DATA["a"] * 1e300, "age": DATA["age"] * 1e-100}, "extreme_values"),
    ],
)
def test_what_cannot_be_fitted_is_refused(columns, code):
    assert refusal_of(**SPEC | {"data": DATA | columns}).code == code
