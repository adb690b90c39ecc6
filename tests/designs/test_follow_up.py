"""Curves at horizons and Harrell's C, against R's packages and against their definitions."""

import csv
import io
import json
import re
from pathlib import Path

import numpy as np
import orjson
import pytest
from pytest import approx  # noqa: PT013

from roclab.analysis.cohort.case_list import cases_csv
from roclab.analysis.prepare import select_cases
from roclab.analysis.spec import Spec
from roclab.limits import Limits
from roclab.schemas.derive import load, to_json
from roclab.stats.curve.tally import Cases, Ranking
from roclab.stats.follow_up.censoring import CENSORED, EVENT, Censoring
from roclab.stats.follow_up.concordance import HarrellsC
from roclab.tables import json_table
from tests.analysis.running import assert_close, codes, higher, refusal_of, rows_of, run

ROOT = Path(__file__).parents[2]
R = json.loads((ROOT / "tests/reference/follow_up.json").read_text())
DATA = {name: np.array(column) for name, column in R["data"].items()}
DATA |= {"site": np.where(DATA["family"] % 2, "north", "south"), "half": np.arange(240) % 2}
OUTCOME = {"column": "status", "positive": 1, "competing": 2, "time": "time"}
MONTHS = OUTCOME | {"time": "month"}
MARKERS = "smooth", "graded", "gappy"


def spec(data=DATA, **keys):
    usual = {"outcome": OUTCOME, "markers": higher("smooth"), "horizons": R["horizons"]}
    return {"data": {name: column.tolist() for name, column in data.items()}} | usual | keys


def changed(column, row, value):
    cells = DATA[column].astype(object)
    cells[row] = value
    return DATA | {column: cells}


def figures(result, key):
    return [curve["auc"][key] for curve in result["curves"]]


EXAMPLES = {
    "three markers": spec(
        outcome=MONTHS,
        markers=higher(*MARKERS),
        horizons=[4, 12],
        cutoffs=[{"method": "youden"}, {"method": "fixed", "threshold": 1}],
        bootstrap={"replicates": 40, "seed": 1},
        compare={},
    ),
    "groups of clusters": spec(group="half", cluster="family", horizons=[8], compare={}),
}


@pytest.mark.parametrize("marker", MARKERS)
@pytest.mark.parametrize("kind", ["one_event", "competing"])
def test_curves_are_those_of_timeroc(kind, marker):
    outcome = OUTCOME if kind == "competing" else OUTCOME | {"competing": None, "negative": [0, 2]}
    result, wanted = run(**spec(outcome=outcome, markers=higher(marker))), R[kind][marker]
    assert [curve["horizon"] for curve in result["curves"]] == R["horizons"]
    assert figures(result, "estimate") == approx(wanted["auc"], abs=1e-12)
    assert [c["weighted_prevalence"] for c in result["curves"]] == approx(wanted["incidence"])
    # As DeLong's does, the variance has n / (n − 1) for each class, and not once for all cases.
    assert figures(result, "se") == approx(wanted["se"], rel=0.02)


def test_tied_times_are_treated_as_in_riskregression():
    result = run(**spec(outcome=MONTHS, markers=higher("graded")))
    assert figures(result, "estimate") == approx(R["tied_times"]["auc"], abs=1e-12)
    assert figures(result, "se") == approx(R["tied_times"]["se"], rel=0.02)


def test_concordance_is_that_of_survival():
    found = run(**spec(outcome=MONTHS, markers=higher(*MARKERS)))["concordance"]
    found += run(**spec(outcome=MONTHS, cluster="family"))["concordance"]
    wanted = [*R["concordance"].values(), R["clustered_concordance"]]
    for own, other in zip(found, wanted, strict=True):
        assert {key: own[key] for key in other} == approx(other)
        assert own["ci"] == approx(own["estimate"] + own["se"] * np.array([-1.96, 1.96]), abs=0.01)


def test_markers_are_compared_on_complete_cases_as_in_r():
    markers = higher("smooth", "gappy")
    differences = [p["difference"] for p in run(**spec(markers=markers, compare={}))["comparisons"]]
    assert [d["estimate"] for d in differences] == approx(R["difference"]["estimate"], abs=1e-12)
    assert [d["se"] for d in differences] == approx(R["difference"]["se"], rel=0.02)
    (pair,) = run(**spec(outcome=MONTHS, markers=markers, compare={}))["concordance_comparisons"]
    assert {k: pair["difference"][k] for k in ("estimate", "se")} == approx(
        R["concordance_difference"]
    )


def test_curves_are_never_compared_across_horizons():
    result = run(**spec(markers=higher(*MARKERS), group="site", compare={}))
    horizon = {curve["name"]: curve["horizon"] for curve in result["curves"]}
    assert len(result["comparisons"]) == 3 * (2 * 3 + 3)
    assert all(horizon[pair["a"]] == horizon[pair["b"]] for pair in result["comparisons"])
    assert [len({horizon[name] for name in test["curves"]}) for test in result["omnibus"]] == [
        1
    ] * 6
    assert len(result["concordance_comparisons"]) == 2 * 3 + 3
    assert refusal_of(**spec(compare={})).faults[0].pointer == "/compare"


def test_without_censoring_a_horizon_is_a_binary_outcome():
    data = DATA | {"status": np.ones(240, int), "y": (DATA["month"] <= 6).astype(int)}
    timed = run(**spec(data, outcome=MONTHS | {"competing": None}, horizons=[6]))["curves"][0]
    plain = run(**spec(data, outcome={"column": "y", "positive": 1}, horizons=[]))["curves"][0]
    for key in ("estimate", "se", "ci"):
        assert timed["auc"][key] == approx(plain["auc"][key])
    assert timed["cutoffs"][0]["threshold"] == plain["cutoffs"][0]["threshold"]


def test_those_censored_at_the_horizon_have_reached_it():
    late = DATA["month"] > 10
    ended = {"month": np.minimum(DATA["month"], 10), "status": np.where(late, 0, DATA["status"])}
    cut, whole = (run(**spec(d, outcome=MONTHS, horizons=[10])) for d in (DATA | ended, DATA))
    assert_close(cut["curves"], whole["curves"])


def test_groups_and_the_parts_of_a_split_have_their_own_censoring():
    split = {"column": "site", "derivation": "north", "validation": "south"}
    alone, grouped, validated = (
        run(**keys)
        for keys in (
            spec(rows_of(DATA, DATA["site"] == "south")),
            spec(group="site"),
            spec(split=split),
        )
    )
    for key in ("estimate", "se"):
        assert figures(grouped, key)[3:] == approx(figures(alone, key))
        assert figures(validated, key) == approx(figures(alone, key))
        for result in (grouped, validated):
            assert result["concordance"][-1][key] == approx(alone["concordance"][0][key])
    derived = [curve["derivation"]["auc"]["estimate"] for curve in validated["curves"]]
    assert derived == approx(figures(grouped, "estimate")[:3])


def random_follow_up(seed, size=30):
    rng = np.random.default_rng(seed)
    times, endings, scores = (rng.integers(top, size=size) for top in (8, 3, 6))
    counts = rng.integers(1, 4, size)
    keys = {"time_ranks": times, "endings": endings, "earlier_times": 5}
    return Censoring(rows=np.arange(size), counts=counts, **keys), scores


@pytest.mark.parametrize("seed", range(5))
def test_the_correction_is_the_derivative_through_the_weights(seed):
    follow_up, scores = random_follow_up(seed)
    times, is_censored = follow_up.time_ranks, follow_up.endings == CENSORED
    rows = np.flatnonzero(~is_censored | (times >= 5))
    pulls = np.random.default_rng(seed).normal(size=len(rows))

    def log_weights(counts):
        at = [counts @ (is_censored & (times == t)) / (counts @ (times > t)) for t in range(5)]
        return np.array([np.log1p(at[:time]).sum() for time in times[rows]])

    cases = follow_up.weigh(Cases(scores[rows], follow_up.endings[rows] == EVENT, rows))
    steps = 1e-6 * np.eye(len(times))
    moved = [log_weights(follow_up.counts + s) - log_weights(follow_up.counts - s) for s in steps]
    assert np.log(cases.case_weights) == approx(log_weights(follow_up.counts))
    assert follow_up.correction(cases, pulls) == approx(np.array(moved) @ pulls / 2e-6, abs=1e-7)


@pytest.mark.parametrize("seed", range(5))
def test_concordance_is_the_share_of_pairs_in_order(seed):
    follow_up, scores = random_follow_up(seed)
    times, event, counts = follow_up.time_ranks, follow_up.endings == EVENT, follow_up.counts
    pairs = event[:, None] & ((times[:, None] < times) | ((times[:, None] == times) & ~event))
    ahead = pairs * (np.sign(scores[:, None] - scores) + 1) / 2
    found = HarrellsC.of(follow_up, Ranking.of(scores).ranks)
    assert found.estimate == approx(counts @ ahead @ counts / (counts @ pairs @ counts))


def test_a_risk_is_calibrated_against_the_weighted_outcomes():
    data = DATA | {"risk": 1 / (1 + np.exp(1 - DATA["smooth"]))}
    keys = {"horizons": [7.5], "decision_curve": {"thresholds": [0]}}
    (curve,) = run(**spec(data, markers=higher("risk", probability=True), **keys))["curves"]
    incidence = R["competing"]["smooth"]["incidence"][1]
    assert curve["decision_curve"]["net_benefit"] == approx([incidence])
    assert curve["calibration"]["brier"]["estimate"] == approx(R["brier"])


@pytest.mark.parametrize("key", ["weight", "verification"])
def test_other_weights_are_refused(key):
    value = "family" if key == "weight" else {"by": ["site"]}
    assert refusal_of(**spec(**{key: value})).faults[0].pointer == f"/{key}"


def test_a_perfect_marker_still_has_intervals():
    data = DATA | {"smooth": -DATA["time"], "status": np.minimum(DATA["status"], 1)}
    result = run(**spec(data, outcome=OUTCOME | {"competing": None}))
    for found in (*(curve["auc"] for curve in result["curves"]), *result["concordance"]):
        assert found["estimate"] == approx(1)
        assert 0.9 < found["ci"][0] < 0.999


def test_every_row_is_counted_and_listed():
    keys = spec(changed("time", 3, None), horizons=[7.5])
    result = run(**keys)
    cases = result["curves"][0]["cases"]
    early = (DATA["status"] == 0) & (DATA["time"] < 7.5) & (np.arange(240) != 3)
    lost = {entry["reason"]: entry["count"] for entry in cases["exclusions"]}
    assert lost == {"censored_before_horizon": early.sum(), "missing_time": 1}
    assert cases["analyzed"] + cases["excluded"] == 240
    assert result["concordance"][0]["n"] == 239
    assert "cases_excluded" in codes(result) - codes(run(**spec()))

    loaded = load(Spec, orjson.loads(to_json(keys)))
    text = "".join(cases_csv(select_cases(loaded, [json_table(loaded.data, loaded)], Limits())))
    rows, name = list(csv.DictReader(io.StringIO(text))), "smooth, horizon 7.5"
    assert float(rows[0]["time"]) == DATA["time"][0]
    assert sum(row[f"{name}: class"] == "positive" for row in rows) == cases["positive"]
    assert [row[f"{name}: left_out"] == "censored_before_horizon" for row in rows] == [*early]


def test_a_horizon_that_few_reached_has_a_warning():
    late = float(np.sort(DATA["time"])[-9])
    result = run(**spec(horizons=[7.5, late]))
    assert [curve["at_risk"] for curve in result["curves"]] == [np.sum(DATA["time"] >= 7.5), 9]
    (warning,) = (each for each in result["warnings"] if each["code"] == "few_at_risk")
    assert warning["curves"] == [result["curves"][1]["name"]]


def test_a_group_that_was_not_followed_so_long_has_no_curve():
    data = DATA | {"site": np.where(DATA["time"] < 10, "brief", "long")}
    data["site"][::3] = "long"
    result = run(**spec(data, group="site"))
    assert [curve["estimable"] for curve in result["curves"]] == [True, True, False, *[True] * 3]
    assert "horizon_past_follow_up" in codes(result)


def test_markers_whose_shared_cases_end_early_are_not_compared():
    late, half = DATA["time"] >= 7.5, DATA["half"] == 1
    apart = {
        k: np.where(late & own, None, DATA["smooth"]) for k, own in (("a", half), ("b", ~half))
    }
    result = run(**spec(DATA | apart, markers=higher("a", "b"), horizons=[7.5], compare={}))
    assert result["comparisons"][0]["difference"]["estimate"] is None


@pytest.mark.parametrize("time", [-1, ">60", "inf", "soon"])
def test_a_bad_time_is_refused_with_its_row(time):
    fault = refusal_of(**spec(changed("time", 6, time))).faults[0]
    assert (fault.pointer, fault.column, fault.row) == ("/outcome/time", "time", 7)
    assert "follow-up time" in fault.message


def test_a_horizon_past_all_follow_up_is_refused_with_the_longest_row():
    fault = refusal_of(**spec(horizons=[5, 365])).faults[0]
    assert (fault.pointer, fault.row) == ("/horizons/1", np.argmax(DATA["time"]) + 1)


@pytest.mark.parametrize(
    ("keys", "pointer"),
    [
        ({"horizons": []}, "/horizons"),
        ({"horizons": [5, 5]}, "/horizons"),
        ({"horizons": [0]}, "/horizons/0"),
        ({"outcome": {"column": "status", "positive": 1}}, "/outcome/time"),
        ({"outcome": OUTCOME | {"time": None}}, "/outcome/time"),
        ({"outcome": OUTCOME | {"competing": None}}, "/outcome/negative"),
        ({"outcome": OUTCOME | {"competing": 1}}, "/outcome/competing"),
        ({"outcome": OUTCOME | {"negative": [0, 2]}}, "/outcome/competing"),
        ({"outcome": OUTCOME | {"positive": 7}}, "/outcome/positive"),
        ({"outcome": OUTCOME | {"positive": {"min": 1}}}, "/outcome/positive"),
        ({"models": [{"name": "m", "predictors": ["graded"]}]}, "/models"),
        ({"markers": higher("smooth", probability=True)}, "/markers/0/probability"),
        ({"compare": {"method": "venkatraman"}}, "/compare/method"),
        ({"readers": {"reader": "half", "case": "family"}, "horizons": [5]}, "/readers"),
    ],
)
def test_what_has_no_method_is_refused(keys, pointer):
    assert refusal_of(**spec(**keys)).faults[0].pointer == pointer


def test_the_manuals_example_gives_the_answer_shown():
    page = (ROOT / "docs/designs/follow_up.md").read_text()
    example = json.loads(re.findall(r"```json\n(.*?)```", page, re.DOTALL)[0])
    result = run(**example)
    for found in (*(curve["auc"] for curve in result["curves"]), *result["concordance"]):
        assert "{:.3f} ({:.3f} to {:.3f})".format(found["estimate"], *found["ci"]) in page
