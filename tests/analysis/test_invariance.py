"""What must not change a result, with every option on at once."""

import numpy as np
import orjson
import pytest

from roclab.analysis import work
from roclab.analysis.results import Result
from roclab.schemas.derive import load, to_json
from tests.analysis.running import (
    assert_close,
    higher,
    result_of,
    rows_of,
    run,
    study_of,
    synthetic,
)

DATA = synthetic(330)
EVERYTHING = {
    "markers": higher("a", "b", "c", intervals=[0, 1]),
    "models": [{"name": "panel", "predictors": ["a", "b"]}],
    "cutoffs": [
        {"method": "youden"},
        {"method": "cost", "cost_ratio": 2},
        {"method": "fixed", "threshold": 0.5},
    ],
    "grey_zone": {},
    "pre_test": [0.1],
    "partial_auc": {"specificity": [0.5, 1]},
    "sensitivity_at": [0.9],
    "specificity_at": [0.9],
    "precision_recall": True,
    "smooth": True,
    "bootstrap": {"replicates": 40, "seed": 3, "simultaneous": True},
}
LAYOUTS = {
    "plain": {},
    "groups": {"group": "site"},
    "clusters": {"cluster": "subject"},
    "split": {"split": {"column": "part", "derivation": "fit", "validation": "test"}},
    "clustered groups": {"group": "site", "cluster": "subject"},
}


@pytest.fixture(
    params=[
        (layout, method)
        for layout in LAYOUTS
        for method in ("delong", "bootstrap", "venkatraman")
        if (layout, method) != ("clustered groups", "venkatraman")
    ],
    ids="-".join,
)
def spec(request):
    layout, method = request.param
    return EVERYTHING | LAYOUTS[layout] | {"compare": {"method": method}}


def figures(result):
    assert all(curve["estimable"] for curve in result["curves"])
    assert all(0 < pair["p_value"] <= 1 for pair in result["comparisons"])
    return {key: result[key] for key in ("curves", "comparisons", "omnibus", "warnings")}


def test_the_order_of_rows_changes_nothing(spec):
    shuffled = rows_of(DATA, np.random.default_rng(1).permutation(330))
    assert_close(figures(run(data=shuffled, **spec)), figures(run(data=DATA, **spec)))


def test_a_table_of_counts_equals_its_expanded_rows(spec):
    kept = rows_of(DATA, DATA["n"] > 0)
    expanded = rows_of(DATA, np.arange(330).repeat(DATA["n"]))
    assert_close(figures(run(data=kept, count="n", **spec)), figures(run(data=expanded, **spec)))


def test_rows_with_a_count_of_zero_change_nothing():
    spec = EVERYTHING | {"count": "n", "cluster": "subject", "compare": {"method": "bootstrap"}}
    assert_close(
        figures(run(data=DATA, **spec)), figures(run(data=rows_of(DATA, DATA["n"] > 0), **spec))
    )


def test_the_order_of_curves_changes_no_p_value(spec):
    def p_values(markers):
        comparisons = run(data=DATA, **spec | {"markers": markers})["comparisons"]
        return {frozenset((pair["a"], pair["b"])): pair["p_adjusted"] for pair in comparisons}

    assert p_values(spec["markers"][::-1]) == pytest.approx(p_values(spec["markers"]))


def test_the_split_of_the_work_changes_nothing(spec, monkeypatch):
    spec = spec | {"bootstrap": {"replicates": 90, "seed": 3}}
    whole = run(data=DATA, **spec)
    monkeypatch.setattr(work, "PIECE_SECONDS", 0.001)
    monkeypatch.setattr(work, "WORTH_SHARING", 0)
    study = study_of(data=DATA, **spec)
    assert work.piece_count(study) > 1
    assert result_of(study) == whole


def test_lower_is_higher_turned_round(spec):
    spec = spec | {"models": [], "cutoffs": [{"method": "youden"}]}
    lower = [{"column": name, "direction": "lower"} for name in "abc"]
    turned = run(data=DATA | {name: -DATA[name] for name in "abc"}, **spec | {"markers": lower})
    plain = run(data=DATA, **spec | {"markers": higher(*"abc")})
    assert_close(turned["comparisons"], plain["comparisons"])
    for low, high in zip(turned["curves"], plain["curves"], strict=True):
        assert (low["auc"], low["band"]) == (high["auc"], high["band"])
        limits = [curve["cutoffs"][0]["bootstrap"]["threshold"]["ci"] for curve in (low, high)]
        assert limits[0] == pytest.approx([limit and -limit for limit in reversed(limits[1])])


def test_censoring_the_ends_equals_tying_them(spec):
    spec = spec | {"models": [], "markers": higher("a", "b")}
    written = ["<-0.5" if x < -0.5 else ">2" if x > 2 else float(x) for x in DATA["a"]]
    censored, tied = (
        run(data=DATA | {"a": a}, **spec) for a in (written, DATA["a"].clip(-0.55, 2.05))
    )
    assert censored["comparisons"] == tied["comparisons"]
    for key in ("auc", "band", "partial_auc", "precision_recall", "smooth"):
        assert censored["curves"][0][key] == tied["curves"][0][key]


def test_a_result_loads_from_its_json_as_it_was(spec):
    result = run(data=DATA, **spec)
    assert orjson.loads(to_json(load(Result, result))) == result
