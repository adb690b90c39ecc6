"""Reader studies, against MRMCaov and against their definitions."""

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
from roclab.stats.estimates import critical_value
from roclab.tables import json_table
from tests.analysis.running import OUTCOME, assert_close, codes, higher, refusal_of, rows_of, run

ROOT = Path(__file__).parents[2]
R = json.loads((ROOT / "tests/reference/readers.json").read_text())
DATA = {name: np.array(column) for name, column in R["data"].items()}
SHUFFLED = rows_of(DATA, np.random.default_rng(0).permutation(600))
READERS = {key: key for key in ("reader", "case", "modality")}
ROW = 2 * 50 + 200 + 6  # reader 3, modality 2, case 7


def spec(data=DATA, **keys):
    usual = {"outcome": OUTCOME, "markers": higher("graded"), "readers": READERS}
    return {"data": {name: column.tolist() for name, column in data.items()}} | usual | keys


def changed(column, rows, value):
    cells = DATA[column].astype(object)
    cells[rows] = value
    return DATA | {column: cells}


EXAMPLES = {
    "two modalities": spec(
        rows_of(DATA, (DATA["modality"] < 3) & (DATA["reader"] < 4)),
        cutoffs=[{"method": "fixed", "threshold": 3}],
        bootstrap={"replicates": 40, "seed": 1},
        compare={},
    ),
}


@pytest.mark.parametrize("marker", ["graded", "smooth"])
def test_the_analysis_is_that_of_mrmcaov(marker):
    (found,), wanted = run(**spec(SHUFFLED, markers=higher(marker)))["readers"], R[marker]
    for key in ("statistic", "df", "p_value"):
        assert found[key] == approx(wanted[key], rel=1e-9)
    for part in ("modalities", "differences"):
        for key, values in wanted[part].items():
            assert np.array([each[key] for each in found[part]]) == approx(np.array(values))


def test_curves_come_by_modality_and_then_by_reader():
    curves = run(**spec(SHUFFLED))["curves"]
    assert [(c["modality"], c["reader"]) for c in curves[3:5]] == [(1, 4), (2, 1)]
    assert curves[4]["name"] == "graded (modality 2, reader 1)"
    alone = run(**spec(rows_of(DATA, slice(200, 250)), readers=None))["curves"][0]
    for key in ("auc", "cases", "cutoffs"):
        assert_close(curves[4][key], alone[key])


@pytest.mark.parametrize("method", ["delong", "bootstrap", "venkatraman"])
def test_curves_are_paired_by_case_whatever_the_order_of_rows(method):
    keys = {"compare": {"method": method}, "bootstrap": {"replicates": 30, "seed": 1}}
    few = (SHUFFLED["modality"] < 3) & (SHUFFLED["reader"] < 3)
    result = run(**spec(rows_of(SHUFFLED, few), **keys))
    wide = {"y": DATA["y"][:50], "a": DATA["graded"][:50], "b": DATA["graded"][200:250]}
    (wanted,) = run(data=wide, markers=higher("a", "b"), **keys)["comparisons"]
    assert len(result["comparisons"]) == 4  # never two readers in two modalities
    assert "fixed_readers" in codes(result)
    for key in ("design", "n", "difference", "p_value"):
        assert_close(result["comparisons"][1][key], wanted[key])


def test_a_reader_can_be_the_reference():
    data = DATA | {"reader": np.array(["", "Ada", "Ben", "Cy", "software"])[DATA["reader"]]}
    pairs = run(**spec(data, compare={"reference": "software"}))["comparisons"]
    assert len(pairs) == 3 * 3
    assert all("software" in pair["b"] for pair in pairs)


def test_one_modality_has_a_mean_and_no_test():
    keys = spec(rows_of(DATA, slice(200)), readers=READERS | {"modality": None})
    (found,) = run(**keys)["readers"]
    assert found["modalities"][0]["ci"] == approx(R["graded"]["modalities"]["ci"][0])
    assert (found["p_value"], found["differences"]) == (None, [])


def test_each_group_has_its_own_analysis():
    grouped = run(**spec(DATA | {"junior": DATA["reader"] > 2}, group="junior"))["readers"]
    (alone,) = run(**spec(rows_of(DATA, DATA["reader"] > 2)))["readers"]
    assert [found["readers"] for found in grouped] == [2, 2]
    assert_close(grouped[1]["differences"], alone["differences"])


def test_perfect_readers_have_an_interval_and_no_test():
    result = run(**spec(DATA | {"graded": DATA["y"]}))
    (found,) = result["readers"]
    assert 0.8 < found["modalities"][0]["ci"][0] < 0.99
    assert found["p_value"] is None
    assert "readers_undefined" in codes(result)


def test_near_1_a_modality_has_more_than_the_symmetric_interval():
    (found,) = run(**spec(DATA | {"graded": DATA["smooth"] + 1.6 * DATA["y"]}))["readers"]
    for each in found["modalities"]:
        reach = critical_value(0.95, each["df"]) * each["se"]
        assert each["estimate"] > 0.9
        assert each["ci"][0] < each["estimate"] - 1.1 * reach
        assert each["ci"][1] >= min(each["estimate"] + reach, 1)


def test_readers_who_agree_exactly_leave_only_the_cases_to_vary():
    same = DATA["graded"].reshape(3, 4, 50)[:, :1].repeat(4, axis=1).ravel()
    (found,) = run(**spec(DATA | {"graded": same}))["readers"]
    assert found["df"] == [2, None]
    assert 0 < found["p_value"] < 1


def test_one_case_in_a_class_allows_no_analysis():
    result = run(**spec(rows_of(DATA, DATA["case"] >= 22)))
    assert result["readers"][0]["modalities"] == []
    assert "readers_undefined" in codes(result)


@pytest.mark.parametrize(("column", "reason"), [("y", "missing_outcome"), ("graded", "missing")])
def test_a_case_that_all_readers_lack_is_counted_out(column, reason):
    result = run(**spec(changed(column, DATA["case"] == 7, None)))
    for cases in (curve["cases"] for curve in result["curves"]):
        assert (cases["total"], cases["analyzed"]) == (50, 49)
        assert [(lost["reason"], lost["count"]) for lost in cases["exclusions"]] == [(reason, 1)]
    assert_close(result["readers"], run(**spec(rows_of(DATA, DATA["case"] != 7)))["readers"])


def test_the_list_of_cases_has_each_rating_in_its_row():
    loaded = load(Spec, orjson.loads(to_json(spec(SHUFFLED))))
    text = "".join(cases_csv(select_cases(loaded, [json_table(loaded.data, loaded)], Limits())))
    values = [float(row["graded: value"]) for row in csv.DictReader(io.StringIO(text))]
    assert values == SHUFFLED["graded"].tolist()


@pytest.mark.parametrize(
    ("data", "code", "row", "words"),
    [
        (changed("graded", ROW, None), "incomplete_ratings", ROW + 1, 'Reader "3" in modality "2"'),
        (rows_of(DATA, np.arange(600) != ROW), "incomplete_ratings", 7, '1 case: "7"'),
        (rows_of(DATA, slice(550)), "incomplete_ratings", 1, 'Reader "4" in modality "3"'),
        (changed("reader", ROW, None), "incomplete_ratings", ROW + 1, "no reader"),
        (changed("case", ROW, None), "incomplete_ratings", ROW + 1, "no case"),
        (rows_of(DATA, [*range(600), ROW]), "repeated_rating", 601, f"in row {ROW + 1}"),
        (changed("y", ROW, 0), "conflicting_outcomes", ROW + 1, 'Case "7"'),
        (changed("y", ROW, None), "conflicting_outcomes", ROW + 1, 'Case "7"'),
        (rows_of(DATA, DATA["reader"] == 1), "one_reader", None, "only one reader"),
    ],
)
def test_bad_ratings_are_refused_by_name(data, code, row, words):
    error = refusal_of(**spec(data))
    assert (error.code, error.faults[0].row) == (code, row)
    assert words in error.faults[0].message


@pytest.mark.parametrize(
    ("keys", "pointer"),
    [
        ({"count": "reader"}, "/count"),
        ({"cluster": "case"}, "/cluster"),
        ({"split": {"column": "reader", "derivation": 1, "validation": 2}}, "/split"),
        ({"models": [{"name": "m", "predictors": ["graded"]}]}, "/models"),
        ({"group": "modality", "compare": {}}, "/compare"),
        ({"readers": READERS | {"case": "reader"}}, "/readers"),
        ({"readers": READERS | {"modality": "smooth"}}, "/readers/modality"),
    ],
)
def test_what_has_no_method_is_refused(keys, pointer):
    assert refusal_of(**spec(**keys)).faults[0].pointer == pointer


def test_the_manuals_example_gives_the_answer_shown():
    page = (ROOT / "docs/designs/readers.md").read_text()
    example = json.loads(re.findall(r"```json\n(.*?)```", page, re.DOTALL)[0])
    (found,) = run(**example)["readers"]
    for each in (*found["modalities"], *found["differences"]):
        assert "{:.3f} ({:.3f} to {:.3f})".format(each["estimate"], *each["ci"]) in page
    assert f"p = {found['p_value']:.3f}" in page
