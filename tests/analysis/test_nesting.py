"""Which models are nested, and how they are then tested."""

import pytest

from tests.analysis.running import codes, higher, run, synthetic

DATA = synthetic(300)
DATA["grade"] = DATA["a"].round().clip(-0.0, 2)


def compared(small, large):
    models = [{"name": "small", **small}, {"name": "large", **large}]
    return run(data=DATA, models=models, compare={"margin": 0.1})


@pytest.mark.parametrize(
    ("small", "large", "df"),
    [
        ({"predictors": ["grade"]}, {"predictors": ["grade", "b"], "categorical": ["grade"]}, 2),
        (
            {"predictors": ["grade", "b"]},
            {"predictors": ["b", "grade"], "categorical": ["grade"]},
            1,
        ),
        ({"predictors": ["site"]}, {"predictors": ["SITE", "b"]}, 1),
    ],
)
def test_nested_models_are_tested_by_their_own_likelihoods(small, large, df):
    result = compared(small, large)
    (pair,), (first, second) = result["comparisons"], (c["model"] for c in result["curves"])
    assert (pair["method"], pair["df"]) == ("likelihood_ratio", df)
    assert pair["statistic"] == pytest.approx(
        2 * (second["log_likelihood"] - first["log_likelihood"])
    )


def test_categories_are_not_nested_in_a_straight_line():
    result = compared(
        {"predictors": ["grade"], "categorical": ["grade"]}, {"predictors": ["grade", "b"]}
    )
    (pair,) = result["comparisons"]
    assert (pair["method"], pair["cross_fitted"]) == ("delong", True)
    assert pair["auc_b"] < result["curves"][1]["auc"]["estimate"]
    assert "nested_models" not in codes(result)


def test_a_predictor_is_its_marker_however_it_is_spelt():
    models = [{"name": "panel", "predictors": ["s100b", "b"]}]
    data = DATA | {"S100_B": DATA["a"]}
    result = run(data=data, markers=higher("S100_B", missing=[0]), models=models, compare={})
    marker, model = (curve["cases"]["analyzed"] for curve in result["curves"])
    assert marker == model < 300
    assert result["comparisons"][0]["method"] == "likelihood_ratio"
