"""Partial verification, against PVBcorrect and against derivatives taken case by case."""

import json
from pathlib import Path

import numpy as np
import pytest

from roclab.stats.accuracy.proportions import wilson
from roclab.stats.estimates import Level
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
REFERENCE = json.loads(FILE.read_text())["verification"]
MEASURES = "sensitivity", "specificity", "ppv", "npv"

DATA = synthetic(200, seed=5)
DATA["referred"] = (DATA["a"] > 0.7).astype(int)
VERIFIED = np.random.default_rng(0).random(200) < 0.45 + 0.45 * DATA["referred"]
DATA["y"] = np.where(VERIFIED, DATA["y"], np.nan)
SPEC = {"data": DATA, "markers": higher("a"), "verification": {"by": ["referred"]}}
SCAN = {"data": REFERENCE["data"], "markers": [{"column": "scan", "positive": 1}]}
EXAMPLES = {
    "three markers": SPEC
    | {
        "markers": higher("a", "b", "c"),
        "cutoffs": [{"method": "fixed", "threshold": 0.5}, {"method": "youden"}],
        "bootstrap": {"replicates": 40, "seed": 1},
        "compare": {},
    },
    "a yes/no test": SCAN | {"verification": {"by": ["scan"]}},
}


@pytest.mark.parametrize(("by", "name"), [(["scan"], "by_scan"), (["scan", "old"], "by_both")])
def test_estimates_are_those_of_pvbcorrect(by, name):
    (cutoff,) = curve_of(**SCAN, verification={"by": by})["cutoffs"]
    found = [cutoff[measure]["estimate"] for measure in MEASURES]
    assert found == pytest.approx(REFERENCE[name]["estimates"], rel=1e-7)


def test_intervals_are_wilsons_at_about_the_variances_of_pvbcorrect():
    (cutoff,) = curve_of(**SCAN, verification={"by": ["scan"]})["cutoffs"]
    for measure, share, error in zip(MEASURES, *REFERENCE["by_scan"].values(), strict=True):
        size = share * (1 - share) / error**2
        limits = wilson(share * size, size, Level.of(0.95))
        assert cutoff[measure]["ci"] == pytest.approx(limits, abs=0.004), measure


def corrected_auc(marker, times):
    strata, y, x = DATA["referred"], DATA["y"], DATA[marker]
    w = times * (np.bincount(strata, times) / np.bincount(strata, times * VERIFIED))[strata]
    pairs = (x[y == 1, None] > x[y == 0]) + (x[y == 1, None] == x[y == 0]) / 2
    return w[y == 1] @ pairs @ w[y == 0] / w[y == 1].sum() / w[y == 0].sum()


def test_errors_are_those_of_the_infinitesimal_jackknife_with_the_weights_estimated_again():
    result = run(**SPEC | {"markers": higher("a", "b")}, compare={})
    a, b = (
        np.array([corrected_auc(x, 1 + 1e-6 * one) for one in np.eye(200)]) * 1e6
        - corrected_auc(x, np.ones(200)) * 1e6
        for x in "ab"
    )
    auc = result["curves"][0]["auc"]
    assert auc["estimate"] == pytest.approx(corrected_auc("a", np.ones(200)))
    # The variances also have the factor n/(n − 1) for each class.
    assert auc["se"] == pytest.approx(1.008 * np.linalg.norm(a), rel=0.004)
    difference = result["comparisons"][0]["difference"]
    assert difference["se"] == pytest.approx(1.008 * np.linalg.norm(a - b), rel=0.004)


def test_each_group_and_each_part_has_its_own_strata():
    for curve in run(**SPEC, group="site")["curves"]:
        alone = curve_of(**SPEC | {"data": rows_of(DATA, DATA["site"] == curve["group"])})
        assert_close(curve["auc"], alone["auc"])
    split = {"column": "part", "derivation": "fit", "validation": "test"}
    alone = curve_of(**SPEC | {"data": rows_of(DATA, DATA["part"] == "test")})
    assert_close(curve_of(**SPEC, split=split)["auc"], alone["auc"])


def test_copies_within_a_cluster_add_nothing():
    data = rows_of(DATA | {"subject": np.arange(200)}, np.arange(200).repeat(3))
    copied = curve_of(**SPEC | {"data": data}, cluster="subject")["auc"]
    assert copied["se"] == pytest.approx(curve_of(**SPEC)["auc"]["se"], rel=0.005)


def test_everyone_is_counted_and_the_unverified_are_not_warned_of():
    result = run(**SPEC)
    (curve,) = result["curves"]
    assert [(s["labels"], s["cases"], s["verified"]) for s in result["verification"]] == [
        ([k], (DATA["referred"] == k).sum(), VERIFIED[DATA["referred"] == k].sum()) for k in (0, 1)
    ]
    assert curve["weights"]["positive"] + curve["weights"]["negative"] == pytest.approx(200)
    assert "cases_excluded" not in codes(result)
    data = DATA | {"referred": [None, *DATA["referred"][1:].tolist()]}
    lost = curve_of(**SPEC | {"data": data})["cases"]["exclusions"]
    assert {part["reason"]: part["count"] for part in lost} == {
        "missing_stratum": 1,
        "unverified": (~VERIFIED[1:]).sum(),
    }


def test_no_missed_case_among_a_few_verified_negatives_is_no_proof_of_sensitivity():
    data = {"scan": [1, 1, 0, 0], "y": [1, 0, 0, None], "n": [40, 20, 20, 380]}
    plan = {"replicates": 500, "seed": 1}
    spec = SCAN | {"data": data, "verification": {"by": ["scan"]}}
    (cutoff,) = curve_of(**spec, count="n", bootstrap=plan)["cutoffs"]
    # One in ten of the 400 may well be ill, and the test would then find half of all.
    assert cutoff["sensitivity"]["estimate"] == 1
    assert cutoff["sensitivity"]["ci"][0] < 0.55
    assert cutoff["bootstrap"]["sensitivity"]["ci"][0] < 0.55


def test_a_stratum_needs_verified_cases():
    data = {"scan": [1, 1, 0, 0], "y": [1, 0, None, None]}
    spec = SCAN | {"verification": {"by": ["scan"]}}
    error = refusal_of(**spec | {"data": data})
    assert (error.code, error.faults[0].row) == ("unverified_stratum", 3)
    assert "few_verified" in codes(run(**spec | {"data": data | {"y": [1, 0, 0, None]}}))
