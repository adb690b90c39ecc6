"""Sampling weights, against sums over all pairs of cases."""

import numpy as np
import pytest
from scipy.special import expit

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

DATA = synthetic(150, seed=3)
DATA |= {"w": np.random.default_rng(3).uniform(0.3, 6, 150).round(2), "risk": expit(DATA["a"] - 1)}
FIXED = {"method": "fixed", "threshold": 0.5}
SPEC = {"data": DATA, "weight": "w", "markers": higher("a"), "cutoffs": [FIXED]}
EXAMPLES = {
    "everything": SPEC
    | {
        "markers": [*higher("a", "b"), *higher("risk", probability=True)],
        "cutoffs": [FIXED, {"method": "youden"}, {"method": "min_sensitivity", "target": 0.9}],
        "partial_auc": {"specificity": [0.8, 1]},
        "precision_recall": True,
        "bootstrap": {"replicates": 40, "seed": 1, "simultaneous": True},
        "compare": {"method": "bootstrap", "margin": 0.1},
    }
}


def by_pairs(marker, data=DATA):
    """The AUC, and each row's term of its variance."""
    y, w, x = data["y"] == 1, data["w"], data[marker]
    pairs = (x[y, None] > x[~y]) + (x[y, None] == x[~y]) / 2
    ill, well = w[y] / w[y].sum(), w[~y] / w[~y].sum()
    auc, terms = ill @ pairs @ well, np.zeros(len(y))
    terms[y] = ill * (pairs @ well - auc) * np.sqrt(len(ill) / (len(ill) - 1))
    terms[~y] = well * (ill @ pairs - auc) * np.sqrt(len(well) / (len(well) - 1))
    return auc, terms


def test_the_auc_and_its_error_in_each_group():
    for curve in run(**SPEC, group="site")["curves"]:
        own = rows_of(DATA, DATA["site"] == curve["group"])
        auc, terms = by_pairs("a", own)
        assert curve["auc"]["estimate"] == pytest.approx(auc)
        assert curve["auc"]["se"] == pytest.approx(np.linalg.norm(terms))
        assert curve["cases"]["positive"] == own["y"].sum()
        assert curve["weights"]["positive"] == pytest.approx(own["w"] @ own["y"])


def test_a_paired_comparison_uses_the_rows_that_both_markers_have():
    data = DATA | {"b": np.where(np.arange(150) % 7, DATA["b"], np.nan)}
    (pair,) = run(**SPEC | {"data": data, "markers": higher("a", "b")}, compare={})["comparisons"]
    (a, of_a), (b, of_b) = (by_pairs(x, rows_of(data, ~np.isnan(data["b"]))) for x in "ab")
    assert pair["difference"]["estimate"] == pytest.approx(a - b)
    assert pair["difference"]["se"] == pytest.approx(np.linalg.norm(of_a - of_b))


def test_a_cutoff_holds_weights_and_without_them_integers():
    (cutoff,), found = curve_of(**SPEC)["cutoffs"], (DATA["a"] >= 0.5) * DATA["w"]
    assert cutoff["tp"] == pytest.approx(found @ DATA["y"])
    assert cutoff["ppv"]["estimate"] == pytest.approx(found @ DATA["y"] / found.sum())
    assert type(curve_of(**SPEC | {"weight": None})["cutoffs"][0]["tp"]) is int


def without_amounts(figures):
    amounts = {"tp", "fp", "tn", "fn", "n", "only_a", "only_b", "weights", "provenance"}
    if isinstance(figures, dict):
        return {key: without_amounts(own) for key, own in figures.items() if key not in amounts}
    return list(map(without_amounts, figures)) if isinstance(figures, list) else figures


@pytest.mark.slow
@pytest.mark.parametrize("factor", [1e-9, 1e9])
@pytest.mark.parametrize("cluster", [None, "subject"])
def test_the_unit_of_the_weights_changes_nothing(factor, cluster):
    spec = EXAMPLES["everything"] | {"cluster": cluster}
    scaled = run(**spec | {"data": DATA | {"w": DATA["w"] * factor}})
    assert_close(without_amounts(scaled), without_amounts(run(**spec)))


@pytest.mark.parametrize("weight", [0.1, 0.7, 1 / 3, 1e6 / 7])
def test_equal_weights_give_the_unweighted_figures_even_where_a_target_is_met_exactly(weight):
    y = np.arange(400) % 2
    data = {"y": y, "a": np.random.default_rng(1).normal(y), "w": np.full(400, weight)}
    targets = np.arange(1, 20) / 20
    rules = [
        {"method": f"min_{m}", "target": t} for m in ("sensitivity", "specificity") for t in targets
    ]
    spec = {
        "data": data,
        "markers": higher("a"),
        "cutoffs": [*rules, {"method": "youden"}],
        "sensitivity_at": targets,
        "specificity_at": targets,
    }
    weighted, plain = (without_amounts(curve_of(**spec, weight=w)) for w in ("w", None))
    for key in ("cutoffs", "sensitivity_at", "specificity_at", "distribution"):
        assert_close(weighted[key], plain[key], key)
    assert weighted["auc"]["ci"] == pytest.approx(plain["auc"]["ci"])


def test_perfect_separation_is_exact_and_keeps_an_interval():
    auc = curve_of(**SPEC | {"data": DATA | {"a": DATA["a"] + 20 * DATA["y"]}})["auc"]
    assert (auc["estimate"], auc["se"], auc["method"]) == (1, 0, "jeffreys")
    assert 0.8 < auc["ci"][0] < 1


@pytest.mark.parametrize("method", ["bayesian", "percentile"])
def test_the_bootstrap_is_centred_on_the_weighted_auc_and_as_wide_as_its_error(method):
    data = DATA | {"w": np.where(DATA["c"] < 0, 3.0, 1.0) ** (2 * DATA["y"] - 1)}
    plan = {"method": method, "replicates": 1000, "seed": 1, "band": False}
    auc = curve_of(**SPEC | {"data": data}, bootstrap=plan)["auc"]
    assert auc["bootstrap"]["ci"] == pytest.approx(auc["logit_ci"], abs=0.025)


def test_the_calibration_slope_has_a_sandwich_error():
    fit = curve_of(**SPEC | {"markers": higher("risk", probability=True)})["calibration"]
    terms, y, w = np.column_stack([np.ones(150), DATA["a"] - 1]), DATA["y"], DATA["w"]
    coefficients = np.zeros(2)
    for _ in range(20):
        risk = expit(terms @ coefficients)
        bread = np.linalg.inv(terms.T * (w * risk * (1 - risk)) @ terms)
        coefficients += bread @ terms.T @ (w * (y - risk))
    error = np.linalg.norm((bread @ terms.T)[1] * w * (y - risk))
    assert fit["slope"]["estimate"] == pytest.approx(coefficients[1])
    assert np.ptp(fit["slope"]["ci"]) == pytest.approx(2 * 1.96 * error, rel=0.05)
    assert sum(each["cases"] for each in fit["bins"]) == 150


def test_an_effective_size_below_one_case_still_gives_an_average_precision():
    data = rows_of(DATA, np.arange(40)) | {"subject": np.arange(40) // 39}
    data["subject"][[np.argmax(data["y"]), np.argmin(data["y"])]] = 1
    curve = curve_of(**SPEC | {"data": data}, cluster="subject", precision_recall=True)
    low, high = curve["precision_recall"]["average_precision"]["ci"]
    assert curve["weights"]["effective_positive"] < 0.5
    assert 0 <= low < high <= 1


def test_a_few_heavy_cases_are_warned_of():
    data = DATA | {"w": np.where(np.arange(150) % 15, 1, 50)}
    assert "few_effective_cases" in codes(run(**SPEC | {"data": data}))


@pytest.mark.parametrize("weight", [0, -1, None, "<2", "Infinity", 1e200, 1e11])
def test_a_bad_weight_is_refused_by_its_row(weight):
    weights = [*DATA["w"][:8].tolist(), weight, *DATA["w"][9:].tolist()]
    error = refusal_of(**SPEC | {"data": DATA | {"w": weights}})
    assert error.code == "invalid_weight"
    assert [(fault.pointer, fault.row) for fault in error.faults] == [("/weight", 9)]


def test_a_row_without_an_outcome_needs_no_weight():
    data = DATA | {key: [None, *DATA[key][1:].tolist()] for key in "yw"}
    assert curve_of(**SPEC | {"data": data})["cases"]["analyzed"] == 149


@pytest.mark.parametrize(
    ("keys", "pointer"),
    [
        ({"models": [{"name": "both", "predictors": ["a", "b"]}]}, "/models"),
        ({"markers": higher("a", "b"), "compare": {"method": "venkatraman"}}, "/compare/method"),
        ({"verification": {"by": ["site"]}}, "/verification"),
        ({"markers": higher("b") + higher("a", adjust=["c"])}, "/markers/1/adjust"),
    ],
)
def test_what_has_no_method_is_refused(keys, pointer):
    assert refusal_of(**SPEC | keys).faults[0].pointer == pointer
