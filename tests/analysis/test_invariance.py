"""What must not change a result, with every option on at once."""

import pytest

from tests.analysis.running import (
    assert_close,
    higher,
    rows_of,
    run,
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


# The contract suite puts these through its checks too.
EXAMPLES = {
    f"{layout}, {method}": EVERYTHING
    | LAYOUTS[layout]
    | {
        "data": DATA,
        "compare": {"method": method, "margin": None if method == "venkatraman" else 0.1},
    }
    for layout, method in [
        ("plain", "venkatraman"),
        ("groups", "bootstrap"),
        ("clusters", "bootstrap"),
        ("split", "delong"),
        ("clustered groups", "delong"),
    ]
} | {
    "percentile": EVERYTHING
    | {"data": DATA, "group": "site", "models": [], "compare": {"method": "venkatraman"}}
    | {"bootstrap": {"method": "percentile", "replicates": 40, "seed": 3}},
    "cross-fitted": EVERYTHING
    | {
        "data": DATA,
        "markers": higher("c"),
        "cluster": "subject",
        "compare": {"method": "venkatraman"},
    },
}


@pytest.fixture(params=EXAMPLES)
def spec(request):
    return {key: value for key, value in EXAMPLES[request.param].items() if key != "data"}


def figures(result):
    assert all(curve["estimable"] for curve in result["curves"])
    assert all(0 < pair["p_value"] <= 1 for pair in result["comparisons"])
    return {key: result[key] for key in ("curves", "comparisons", "omnibus", "warnings")}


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
