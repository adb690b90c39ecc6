"""Who is analysed, who is counted out, and what is refused."""

import pytest

from roclab.limits import Limits
from tests.analysis.running import OUTCOME, codes, curve_of, higher, refusal_of, run, synthetic

SMALL = {"y": [1, 1, 1, 0, 0, 0], "a": [9, 7, 3, 4, 2, 1]}


def test_every_excluded_case_is_counted_once_by_reason_and_class():
    data = {
        "y": ["ill", "ill", "worse", "ill", "well", "well", "well", None, "unclear"],
        "a": [9, 7, 8, "QNS", 4, 2, None, None, 5],
        "n": [1, 1, 1, 2, 1, 1, 3, 4, 5],
    }
    outcome = {"column": "y", "positive": ["ill", "worse"], "negative": "well"}
    cases = curve_of(data=data, outcome=outcome, markers=higher("a"), count="n")["cases"]
    assert (cases["total"], cases["positive"], cases["negative"], cases["excluded"]) == (
        19,
        3,
        2,
        14,
    )
    assert [tuple(part.values()) for part in cases["exclusions"]] == [
        ("missing", 3, 0, 3),
        ("missing_outcome", 4, 0, 0),
        ("other_outcome", 5, 0, 0),
        ("qns", 2, 2, 0),
    ]


def test_a_group_with_one_class_does_not_sink_the_others():
    data = {
        "y": [1, 0, 1, 0, 1, 1, 0],
        "a": [4, 1, 2, 3, 5, 6, 7],
        "g": [10, 10, 10, 10, 9, 9, None],
    }
    result = run(
        data=data, markers=higher("a"), group="g", compare={}, bootstrap={"replicates": 20}
    )
    assert [(curve["group"], curve["estimable"]) for curve in result["curves"]] == [
        (9, False),
        (10, True),
    ]
    assert result["curves"][1]["auc"]["estimate"] == 0.75
    assert result["inputs"][0]["without_group"] == 1
    assert {"one_class", "missing_group", "comparison_undefined"} <= codes(result)


@pytest.mark.parametrize(
    ("change", "code", "words"),
    [
        ({"data": SMALL | {"y": [1] * 6}}, "one_class", "without the condition"),
        ({"data": SMALL | {"a": [None] * 3 + [1, 2, 3]}}, "one_class", "0 positive"),
        ({"data": SMALL | {"y": [1, 1, 0, 0, 77, 0]}}, "extra_outcome_labels", "77"),
        ({"outcome": {"column": "y", "positive": "yes"}}, "label_not_found", "yes"),
        ({"outcome": OUTCOME | {"negative": [0, "1"]}}, "invalid_spec", "both sides"),
        ({"cutoffs": [{"method": "youden", "marker": "b"}]}, "invalid_spec", "No such marker"),
        ({"cutoffs": [{"method": "min_sensitivity"}]}, "invalid_spec", 'needs "target"'),
        ({"cutoffs": [{"method": "youden", "threshold": 1}]}, "invalid_spec", "takes no"),
        ({"cutoffs": [{"method": "fixed", "threshold": "<4"}]}, "invalid_threshold", "direction"),
        ({"points": 1e30}, "invalid_spec", "whole number"),
        ({"compare": {}}, "invalid_spec", "two curves"),
        ({"compare": {"reference": "z"}, "markers": higher("a", "a")}, "invalid_spec", "must name"),
        ({"compare": {"measure": "partial_auc"}}, "invalid_spec", "bootstrap"),
        ({"markers": higher("a", probability=True)}, "not_a_probability", "percentages"),
        ({"bootstrap": {"replicates": 10**6}}, "limit_exceeded", "ROCLAB_MAX_REPLICATES"),
        ({"bootstrap": {}, "limits": Limits(work=1000)}, "limit_exceeded", "ROCLAB_MAX_WORK"),
        ({"group": "a", "limits": Limits(curves=3)}, "limit_exceeded", "ROCLAB_MAX_CURVES"),
        ({"points": "all", "limits": Limits(points=3)}, "limit_exceeded", "ROCLAB_MAX_POINTS"),
        ({"data": SMALL | {"n": [10**8] * 6}, "count": "n"}, "limit_exceeded", "add up"),
    ],
)
def test_what_cannot_be_analysed_is_refused_with_its_cause(change, code, words):
    error = refusal_of(**{"data": SMALL, "markers": higher("a")} | change)
    assert error.code == code
    assert words in error.faults[0].message


def test_faults_in_several_columns_are_reported_together():
    data = SMALL | {"y": [1, 1, 0, 0, 2, 0], "a": [1, "x1", 3, 4, 5, 6]}
    error = refusal_of(data=data, markers=higher("a", "absent"))
    assert [(fault.column, fault.row) for fault in error.faults] == [
        ("y", 5),
        ("a", 2),
        ("absent", None),
    ]


def test_counts_in_the_millions_do_not_overflow():
    data = {"y": [1, 1, 0, 0], "a": [1, 0, 1, 0], "n": [4 * 10**7, 10**7, 10**7, 3 * 10**7]}
    curve = curve_of(data=data, markers=higher("a"), count="n")
    assert curve["auc"]["estimate"] == pytest.approx((0.8 + 0.75) / 2)
    assert curve["auc"]["se"] == pytest.approx((0.16 / 5e7 + 0.1875 / 4e7) ** 0.5 / 2)


@pytest.mark.parametrize(
    ("extra", "code"),
    [
        ({"z": lambda d: d["y"] * 10 + d["b"]}, "separation"),
        ({"z": lambda d: (d["y"] * (d["b"] > 1.5)).astype(str)}, "separation"),
        ({"z": lambda d: 3 * d["a"] + 1}, "collinearity"),
        ({"z": lambda d: 0 * d["a"] + 7}, "collinearity"),
        ({"z": lambda d: ["<-9", *d["b"][1:].tolist()]}, "censored_predictor"),
    ],
)
def test_a_model_that_has_no_fit_is_refused(extra, code):
    data = synthetic(200)
    model = {"name": "m", "predictors": ["a", "z"]}
    assert refusal_of(data=data | {"z": extra["z"](data)}, models=[model]).code == code


def test_a_predictors_scale_does_not_change_the_model():
    data, model = synthetic(200), {"name": "m", "predictors": ["a", "b"]}
    plain = curve_of(data=data, models=[model])
    scaled = curve_of(
        data=data | {"a": data["a"] * 1e-9, "b": data["b"] * 1e3 + 1.7e9}, models=[model]
    )
    assert scaled["model"]["log_likelihood"] == pytest.approx(plain["model"]["log_likelihood"])


def test_a_subject_in_both_parts_of_a_split_is_refused():
    split = {"column": "site", "derivation": "north", "validation": "south"}
    error = refusal_of(data=synthetic(90), markers=higher("a"), cluster="subject", split=split)
    assert error.code == "cluster_in_both_parts"


def test_the_digest_follows_the_values_and_the_spec_is_echoed_without_them():
    first, relabelled, changed = (
        run(data=SMALL | change, markers=higher("a"))["provenance"]
        for change in ({}, {"y": ["1", "1", "1", "no", "no", "no"]}, {"a": [9, 7, 3, 4, 2, 0]})
    )
    assert first["input_sha256"] == relabelled["input_sha256"] != changed["input_sha256"]
    assert first["spec"]["data"] is None


def test_a_fresh_seed_is_reported_and_gives_the_result_again():
    first = run(data=SMALL, markers=higher("a"), bootstrap={})
    again = run(data=SMALL, markers=higher("a"), bootstrap={"seed": first["provenance"]["seed"]})
    assert again["curves"] == first["curves"]
