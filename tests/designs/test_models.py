"""Transformed predictors, refitting, cross-validation and the smooth calibration curve."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.interpolate import CubicSpline
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from roclab.stats.curve.tally import Cases
from roclab.stats.models.cross_validation import _by_case, _by_cluster
from roclab.stats.models.refit import Refitter
from tests.analysis.running import codes, curve_of, higher, refusal_of, run, synthetic

ROOT = Path(__file__).parents[2]
DATA = synthetic(300, digits=3)
DATA |= {"A": np.exp(DATA["a"]), "B": np.exp(DATA["b"]), "risk": expit(3 * DATA["a"] - 2)}


def model(*predictors, name="m", **keys):
    return {"name": name, "predictors": predictors, **keys}


LOGGED = model("A", "b", transform={"A": "log"})
EXAMPLES = {
    "transformed and cross-validated": {
        "data": DATA,
        "markers": higher("A"),
        "models": [LOGGED],
        "cross_validation": {"repeats": 2},
        "decision_curve": {},
        "compare": {},
    },
    "cross-validated in clusters": {
        "data": DATA,
        "models": [model("a", "site")],
        "cluster": "subject",
        "cross_validation": {"folds": 3},
        "decision_curve": {"thresholds": [0.3]},
    },
}


def peer(y, *terms, **options):
    return sm.Logit(y, sm.add_constant(np.column_stack(terms))).fit(disp=0, **options)


@pytest.mark.parametrize("transform", ["log", "log2", "log10", "sqrt"])
def test_coefficients_are_on_the_transformed_scale(transform):
    found = curve_of(data=DATA, models=[model("A", "b", transform={"A": transform})])["model"]
    wanted = peer(DATA["y"], getattr(np, transform)(DATA["A"]), DATA["b"])
    assert [term["estimate"] for term in found["coefficients"]] == pytest.approx(wanted.params)
    assert found["coefficients"][1]["term"] == f"{transform}(A)"


def test_a_value_with_no_logarithm_is_refused_by_its_row():
    data = DATA | {"A": np.where(np.arange(300) == 6, 0, DATA["A"])}
    error = refusal_of(data=data, models=[LOGGED])
    assert (error.code, error.faults[0].row) == ("invalid_transform", 7)
    categories = model("site", categorical=["site"], transform={"site": "log"})
    assert "categories" in refusal_of(data=DATA, models=[categories]).faults[0].message


def test_a_marker_is_nested_on_the_models_own_scale_but_another_model_is_not():
    spec = {"data": DATA, "compare": {"reference": "m"}}
    marker, raw = run(**spec, markers=higher("A"), models=[model("A", name="raw"), LOGGED])[
        "comparisons"
    ]
    gain = peer(DATA["y"], DATA["a"], DATA["b"]).llf - peer(DATA["y"], DATA["a"]).llf
    assert (marker["statistic"], marker["df"]) == (pytest.approx(2 * gain), 1)
    assert (raw["method"], raw["cross_fitted"]) == ("delong", True)


@pytest.mark.filterwarnings("ignore")
def test_refits_equal_fresh_fits_even_when_an_outlier_drops_out():
    y, x = DATA["y"], DATA["a"].copy()
    x[np.argmin(y)] = 1e9  # a negative case, which alone decides the fit to all
    weightings = np.random.default_rng(0).integers(1, 3, (3, 300)).astype(float)
    weightings[:2, np.argmin(y)] = 0
    weightings[1] *= (x > 0.5) == y  # separated
    without, separated, _ = Refitter.of(x[None], y == 1, np.ones(300)).log_odds(weightings)
    rows = np.arange(300).repeat(weightings[0].astype(int))
    assert without == pytest.approx(peer(y[rows], x[rows]).params @ [np.ones(300), x], rel=1e-6)
    assert np.isnan(separated).all()


def test_cross_validation_equals_brute_force_when_each_cluster_is_a_fold():
    data = DATA | {"centre": np.arange(300) % 6}
    spec = {"models": [model("a", "b", "c")], "cluster": "centre"}
    found = curve_of(data=data, **spec, cross_validation={"folds": 6})["cross_validated"]
    terms, (ranks, log_odds) = np.array([data[name] for name in "abc"]), np.empty((2, 300))
    for centre in range(6):
        out = data["centre"] == centre
        fit = peer(data["y"][~out], *terms[:, ~out])
        scores = fit.params[0] + fit.params[1:] @ terms
        ranks[out], log_odds[out] = scores.argsort().argsort()[out], scores[out]
    assert found["auc"]["estimate"] == pytest.approx(roc_auc_score(data["y"], ranks))
    assert found["brier"] == pytest.approx(np.mean((expit(log_odds) - data["y"]) ** 2))
    assert found["slope"] == pytest.approx(peer(data["y"], log_odds).params[1])


def test_each_case_is_held_out_once_a_repeat_and_classes_are_shared_evenly():
    positive, counts = DATA["y"] == 1, DATA["n"] + 1
    cases = Cases(DATA["a"], positive, np.arange(300), counts, DATA["subject"])
    by_case = np.array(list(_by_case(positive, counts, 7, 2)))
    for folds in (by_case, np.array(list(_by_cluster(cases, 7, 2)))):
        assert (folds.reshape(2, 7, -1).sum(axis=1) == counts).all()
    assert np.ptp(by_case @ positive) <= 1


def test_cross_validation_sees_through_noise_and_spares_ties():
    rng = np.random.default_rng(3)
    noise = {f"x{k}": rng.normal(size=300) for k in range(40)}
    data = DATA | noise | {"high": DATA["a"] > 0.7}
    models = [model(*noise), model("high", name="one category")]
    overfitted, tied = run(data=data, models=models, cross_validation={})["curves"]
    assert overfitted["auc"]["estimate"] > 0.68
    assert overfitted["cross_validated"]["auc"]["estimate"] == pytest.approx(0.5, abs=0.08)
    assert tied["cross_validated"]["auc"]["estimate"] == pytest.approx(tied["auc"]["estimate"])


def test_folds_without_a_fit_are_counted_and_a_split_is_refused():
    data = {"x": np.arange(20.0), "y": [0] * 9 + [1, 0] + [1] * 9, "part": ["a", "b"] * 10}
    spec = {"data": data, "models": [model("x")], "cross_validation": {}}
    assert "folds_separated" in codes(run(**spec))
    split = {"column": "part", "derivation": "a", "validation": "b"}
    assert refusal_of(**spec, split=split).faults[0].pointer == "/cross_validation"


def test_the_smooth_curve_is_a_regression_on_a_natural_spline():
    found = curve_of(data=DATA, markers=higher("risk", probability=True))["calibration"]["smooth"]
    knots = logit(np.quantile(DATA["risk"], [0.05, 0.35, 0.65, 0.95], method="inverted_cdf"))
    natural = CubicSpline(knots, np.eye(4), bc_type="natural")

    def basis(risks):
        inside = logit(risks).clip(knots[0], knots[-1])
        return natural(inside) + natural(inside, 1) * (logit(risks) - inside)[:, None]

    fit = sm.Logit(DATA["y"], basis(DATA["risk"])).fit(disp=0)
    wanted = fit.get_prediction(basis(np.array(found["predicted"])), which="linear")
    assert found["observed"] == pytest.approx(expit(wanted.predicted))
    assert found["mean_error"] == pytest.approx(np.abs(fit.predict() - DATA["risk"]).mean())
    limits = expit(wanted.conf_int()).T
    assert np.array([found["lower"], found["upper"]]) == pytest.approx(limits)


def test_copies_within_a_cluster_do_not_narrow_the_smooth_curves_band():
    data = DATA | {"id": np.arange(300), "copies": np.full(300, 9)}
    spec = {"data": data, "markers": higher("risk", probability=True)}
    once, copied = (
        curve_of(**spec, **keys)["calibration"]["smooth"]
        for keys in ({}, {"count": "copies", "cluster": "id"})
    )
    widths = [np.subtract(found["upper"], found["lower"]).mean() for found in (once, copied)]
    assert 0.9 < widths[1] / widths[0] < 1.3


def test_too_few_values_give_no_smooth_curve():
    data = DATA | {"risk": np.where(DATA["a"] > 0.5, 0.7, 0.2)}
    found = curve_of(data=data, markers=higher("risk", probability=True))
    assert found["calibration"]["smooth"] is None


def test_the_documented_example():
    page = (ROOT / "docs/models.md").read_text(encoding="utf-8")
    spec = json.loads(re.search("```json\n(.*?)```", page, re.DOTALL)[1])
    lines = [line.split(",") for line in (ROOT / "examples/sepsis.csv").read_text().splitlines()]
    (curve,) = run(data={name: cells for name, *cells in zip(*lines, strict=True)}, **spec)[
        "curves"
    ]
    assert f"AUC is {curve['auc']['estimate']:.3f}" in page
    assert f"{curve['cross_validated']['auc']['estimate']:.3f} when cross-validated" in page
