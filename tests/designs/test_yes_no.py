"""Yes/no tests: their labels, their 2×2 tables' measures, their comparison and their reports."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics
from statsmodels.stats.inter_rater import cohens_kappa

from roclab.analysis.results import StudyResult
from roclab.reports.render import render
from roclab.reports.requests import RenderRequest
from roclab.schemas.derive import load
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

ROOT = Path(__file__).parents[2]
REFERENCE = json.loads((ROOT / "tests/reference/yes_no.json").read_text())
OVERALL = "accuracy", "diagnostic_odds_ratio", "kappa", "f1"


def yes_no(*columns, positive="pos", **keys):
    return [{"column": column, "positive": positive, **keys} for column in columns]


def answers(rows, seed=0):
    data = synthetic(rows, seed)
    return data | {name.upper(): np.where(data[name] > 0.5, "pos", "neg") for name in "abc"}


def table(tp, fp, tn, fn):
    data = {"t": ["pos", "pos", "neg", "neg"], "y": [1, 0, 0, 1], "n": [tp, fp, tn, fn]}
    return {"data": data, "count": "n", "markers": yes_no("t", negative="neg")}


def cells_of(results, **marker):
    data = {"t": [*results, *results], "y": [1] * len(results) + [0] * len(results)}
    curve = curve_of(data=data, markers=[{"column": "t", **marker}])
    lost = {part["reason"]: part["positive"] for part in curve["cases"]["exclusions"]}
    return curve["cutoffs"][0]["tp"], curve["cutoffs"][0]["fn"], lost


def report(**spec):
    document = json.loads(render(load(StudyResult, run(**spec)), RenderRequest("report", "json")))
    return json.dumps(document["sections"], ensure_ascii=False)


SEEDED = {"replicates": 40, "seed": 1}
EXAMPLES = {
    "two tests in two groups": {
        "data": answers(120),
        "markers": yes_no("A", "B"),
        "group": "site",
        "compare": {"margin": 0.1},
        "bootstrap": SEEDED,
        "pre_test": [0.1],
    },
    "beside a scale and a model": {
        "data": answers(120),
        "markers": [*yes_no("A"), *higher("b")],
        "models": [{"name": "both", "predictors": ["A", "b"]}],
        "cutoffs": [{"method": "fixed", "threshold": 0.5}],
        "cluster": "subject",
        "compare": {},
    },
    "agreement": {"data": answers(60), "markers": yes_no("A"), "comparator": "other_method"},
}


@pytest.mark.parametrize("study", REFERENCE)
def test_figures_are_those_of_epir_and_dtcompair(study):
    found = run(data=study["data"], count="n", markers=yes_no("a", "b", positive=1), compare={})
    (cutoff,), (compared,) = found["curves"][0]["cutoffs"], found["comparisons"][0]["mcnemar"]
    for name, key in (("accuracy", "accuracy"), ("diagnostic_odds_ratio", "odds_ratio")):
        assert [cutoff[name]["estimate"], *cutoff[name]["ci"]] == pytest.approx(study[key])
    assert cutoff["kappa"]["estimate"] == pytest.approx(study["kappa"])
    for name in ("ppv", "npv"):
        got, wanted = compared[name], study[name]
        assert [got["a"], got["b"]] == pytest.approx([wanted["test1"], wanted["test2"]])
        assert got["difference"]["estimate"] == pytest.approx(-wanted["diff"])
        assert got["p_value"] == pytest.approx(wanted["p.value"], abs=1e-13)


def test_a_chosen_cutoff_has_the_same_measures_with_lower_limits_moved_out():
    data = synthetic(200)
    (chosen,) = curve_of(data=data, markers=higher("a"))["cutoffs"]
    called = data["a"] >= chosen["threshold"]
    assert chosen["f1"]["estimate"] == pytest.approx(metrics.f1_score(data["y"], called))
    assert chosen["kappa"]["estimate"] == pytest.approx(
        metrics.cohen_kappa_score(data["y"], called)
    )
    (fixed,) = curve_of(**table(*(chosen[cell] for cell in ("tp", "fp", "tn", "fn"))))["cutoffs"]
    for name in OVERALL:
        assert chosen[name]["ci"][0] < fixed[name]["ci"][0]
        assert chosen[name]["ci"][1] == pytest.approx(fixed[name]["ci"][1])


def test_in_a_large_table_kappas_interval_is_fleisss():
    (found,) = curve_of(**table(30_000, 20_000, 190_000, 9000))["cutoffs"]
    wanted = cohens_kappa([[30_000, 20_000], [9000, 190_000]])
    assert found["kappa"]["ci"] == pytest.approx([wanted.kappa_low, wanted.kappa_upp], abs=3e-5)


@pytest.mark.parametrize(
    "cells", [(9, 0, 9, 0), (0, 9, 0, 9), (0, 0, 9, 9), (9, 9, 0, 0), (1, 0, 1, 0)]
)
def test_empty_cells_leave_intervals_that_hold_their_estimates(cells):
    (found,) = curve_of(**table(*cells))["cutoffs"]
    assert tuple(found[cell] for cell in ("tp", "fp", "tn", "fn")) == cells
    for name in ("accuracy", "kappa", "f1"):
        low, high = found[name]["ci"]
        assert -1 <= low <= found[name]["estimate"] <= high <= 1
        assert low < high
    tp, fp, tn, fn = cells
    low, high = found["diagnostic_odds_ratio"]["ci"]
    assert (low == 0, high is None) == (tp * tn == 0, fp * fn == 0)


def test_copies_within_a_cluster_add_no_certainty():
    data = answers(600) | {"id": np.arange(600)}
    spec = {"markers": yes_no("A", "B"), "compare": {}}
    once = run(data=data, **spec)
    thrice = run(data=rows_of(data, np.arange(600).repeat(3)), cluster="id", **spec)
    for name in OVERALL:
        got, wanted = (found["curves"][0]["cutoffs"][0][name]["ci"] for found in (thrice, once))
        assert got == pytest.approx(wanted, rel=0.005)
    got, wanted = (found["comparisons"][0]["mcnemar"][0] for found in (thrice, once))
    assert got["ppv"]["p_value"] == pytest.approx(wanted["ppv"]["p_value"])
    assert got["lr_positive"]["ratio"]["ci"] == pytest.approx(
        wanted["lr_positive"]["ratio"]["ci"], rel=0.005
    )


def test_the_unit_of_the_weights_changes_no_interval():
    data = answers(200)
    spec = {"markers": yes_no("A", "B"), "compare": {}, "weight": "w"}
    small, large = (run(data=data | {"w": (data["n"] + 1) * k}, **spec) for k in (1e-3, 1e3))
    for name in OVERALL:
        assert_close(*(found["curves"][0]["cutoffs"][0][name] for found in (small, large)))
    for name in ("ppv", "lr_negative"):
        assert_close(*(found["comparisons"][0]["mcnemar"][0][name] for found in (small, large)))


@pytest.mark.parametrize(
    ("results", "marker", "wanted"),
    [
        (["Pos ", "POS", "neg"], {"positive": "pos"}, (2, 1, {})),
        (["+", "-", "-"], {"positive": "+"}, (1, 2, {})),
        (["present", "none"], {"positive": "present"}, (1, 1, {})),
        ([0, 1, 1], {"positive": 0}, (1, 2, {})),
        ([True, False, None], {"positive": True}, (1, 1, {"missing": 1})),
        (["pos", "neg", "invalid", "QNS"], {"positive": "pos"}, (1, 1, {"invalid": 1, "qns": 1})),
        (["pos", "weak", "neg"], {"positive": ["pos", "weak"]}, (2, 1, {})),
        (["pos", "p", "neg"], {"positive": "pos", "recode": {"p": "pos"}}, (2, 1, {})),
        (
            ["pos", "neg", "x"],
            {"positive": "pos", "missing": ["x"]},
            (1, 1, {"declared_missing": 1}),
        ),
        (
            ["pos", "neg", "grey"],
            {"positive": "pos", "negative": "neg"},
            (1, 1, {"other_result": 1}),
        ),
        (
            ["pos", "neg", "invalid"],
            {"positive": "pos", "negative": ["neg", "invalid"]},
            (1, 2, {}),
        ),
    ],
)
def test_labels_as_people_write_them(results, marker, wanted):
    assert cells_of(results, **marker) == wanted


@pytest.mark.parametrize("results", [["pos", "neg", "neg", "grey"], ["pos"] * 3 + ["Equivocal"]])
def test_a_third_or_undecided_label_is_never_taken_as_negative(results):
    error = refusal_of(data={"t": results, "y": [1, 0, 1, 0]}, markers=yes_no("t"))
    (fault,) = error.faults
    assert (error.code, fault.pointer, fault.row) == (
        "extra_result_labels",
        "/markers/0/negative",
        4,
    )


def test_excluded_labels_are_named_in_a_warning():
    data = {"t": ["pos", "neg", "posi", "neg"], "y": [1, 0, 1, 1]}
    found = run(data=data, markers=yes_no("t", negative="neg"))
    (warning,) = (w for w in found["warnings"] if w["code"] == "other_results")
    assert '"posi"' in warning["message"]


@pytest.mark.parametrize(("repeats", "tp"), [("highest", 2), ("first", 1)])
def test_repeated_results_in_a_long_table(repeats, tp):
    data = {
        "id": [1, 1, 2, 3, 4],
        "test": ["flu"] * 5,
        "value": ["neg", "pos", "pos", "neg", "pos"],
        "at": [f"2026-01-0{day}" for day in range(1, 6)],
        "y": [1, 1, 1, 0, 0],
    }
    long = {"subject": "id", "test": "test", "value": "value", "time": "at", "repeats": repeats}
    assert curve_of(data=data, long=long, markers=yes_no("flu"))["cutoffs"][0]["tp"] == tp


@pytest.mark.parametrize(
    ("keys", "pointer"),
    [
        ({"markers": yes_no("A", positive="positive")}, "/markers/0/positive"),
        ({"markers": yes_no("A", negative="negative")}, "/markers/0/negative"),
        ({"markers": yes_no("A", negative="POS")}, "/markers/0/negative"),
        ({"markers": yes_no("A", direction="higher")}, "/markers/0/direction"),
        ({"markers": [{"column": "A", "negative": "neg"}]}, "/markers/0/positive"),
        ({"cutoffs": [{"method": "youden", "marker": "A"}]}, "/cutoffs/0/marker"),
        ({"cutoffs": [{"method": "min_sensitivity", "target": 0.9}]}, "/cutoffs"),
        ({"grey_zone": {}}, "/grey_zone"),
        ({"compare": {"method": "venkatraman"}}, "/compare/method"),
        ({"comparator": "other_method", "prevalence": 0.1}, "/prevalence"),
        ({"comparator": "other_method", "markers": higher("a")}, "/comparator"),
    ],
)
def test_what_has_no_meaning_is_refused(keys, pointer):
    spec = {"data": answers(30), "markers": yes_no("A", "B")} | keys
    assert refusal_of(**spec).faults[0].pointer == pointer


def test_separate_groups_are_compared_measure_by_measure():
    data = {"t": ["pos", "pos", "neg", "neg"] * 2, "y": [1, 0, 0, 1] * 2, "g": [*"aaaabbbb"]}
    data["n"] = [9000, 2000, 8000, 1000, 4000, 500, 4500, 1000]
    (pair,) = run(data=data, count="n", group="g", markers=yes_no("t"), compare={})["comparisons"]
    (found,) = pair["unpaired_cutoffs"]
    reach = 1.959964 * np.sqrt(0.9 * 0.1 / 10_000 + 0.8 * 0.2 / 5000)
    wanted = pytest.approx([0.1 - reach, 0.1 + reach], abs=1e-4)
    assert found["sensitivity"]["difference"]["ci"] == wanted
    se = np.sqrt(0.1 / 9000 + 0.8 / 2000 + 0.2 / 4000 + 0.9 / 500)
    wanted = pytest.approx(4.5 / 8 * np.exp([-1.959964 * se, 1.959964 * se]), rel=2e-3)
    assert found["lr_positive"]["ratio"]["ci"] == wanted


def test_non_inferiority_needs_both_measures_and_not_only_their_mean():
    data = {"a": [1, 0, 1, 0, 0, 0, 1], "b": [1, 1, 0, 0, 1, 0, 1], "y": [1, 1, 1, 1, 0, 0, 0]}
    data["n"] = [700, 200, 0, 100, 200, 750, 50]
    spec = {"data": data, "count": "n", "markers": yes_no("a", "b", positive=1)}
    for margin, shown in ((0.1, False), (0.25, True)):
        (pair,) = run(**spec, compare={"margin": margin})["comparisons"]
        assert pair["difference"]["estimate"] == pytest.approx(0)
        test = pair["non_inferiority"]
        assert (test["non_inferior"], test["p_value"] < 0.025) == (shown, shown)


def test_tests_that_never_disagree_have_an_interval_and_no_warning_about_curves():
    data = answers(200)
    found = run(data=data | {"B": data["A"]}, markers=yes_no("A", "B"), compare={})
    (compared,) = found["comparisons"][0]["mcnemar"]
    low, high = compared["ppv"]["difference"]["ci"]
    assert (compared["ppv"]["p_value"], codes(found)) == (1, set())
    assert low < 0 < high


def test_a_perfect_or_backward_test_gets_no_warning_about_curves():
    assert codes(run(**table(40, 0, 40, 0))) == set()
    assert codes(run(**table(5, 35, 5, 35))) == {"worse_than_chance"}


@pytest.mark.slow
def test_the_report_speaks_of_neither_aucs_nor_chosen_cutoffs():
    data = answers(200)
    data["B"] = np.where(data["a"] > -0.5, "pos", "neg")  # its curve crosses that of A
    text = report(
        data=data, markers=yes_no("A", "B", "C"), compare={"margin": 0.1}, bootstrap=SEEDED
    )
    assert re.findall("AUC|ROC|[Tt]hreshold|Youden|exploratory|DeLong|curves cross", text) == []
    assert "Leisenring" in text


@pytest.mark.slow
def test_against_another_method_the_report_speaks_of_agreement():
    text = report(
        data=answers(200), markers=yes_no("A", "B"), compare={}, comparator="other_method"
    )
    assert re.findall("[Ss]ensitivity|[Ss]pecificity|PPV|LR\\+", text) == []
    assert "positive percent agreement was" in text


def test_the_documented_example():
    page = (ROOT / "docs/designs/yes_no.md").read_text(encoding="utf-8")
    found = run(**json.loads(re.search("```json\n(.*?)```", page, re.DOTALL)[1]))
    (rapid,), (compared,) = found["curves"][0]["cutoffs"], found["comparisons"][0]["mcnemar"]
    assert f"a sensitivity of {rapid['sensitivity']['estimate']:.1%}" in page
    assert f"p = {compared['sensitivity']['p_value']:.3f}" in page
