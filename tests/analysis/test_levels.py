"""A short, seeded form of the coverage study, on populations where the usual methods fail most."""

import numpy as np
import pytest
from scipy.special import ndtr
from scipy.stats import f as f_distribution
from scipy.stats import t as t_distribution

from benchmarks.coverage.models import Predictors
from benchmarks.coverage.populations import Population
from benchmarks.coverage.simulation import checks, simulate
from roclab.stats.comparisons.crossing import curves_cross
from tests.analysis.running import curve_of, higher, run, synthetic
from tests.stats.brute_force import cases_of

STUDIES = 150
HARDEST = {
    "One curve": [
        Population("skewed", 0.95, 10, 10),
        Population("some look healthy", 0.7, 200, 12),
    ],
    "One curve, three rows to a subject": [Population("five grades", 0.95, 10, 10)],
    "Comparisons": [Population("binormal", 0.7, 10, 10)],
    "Models": [Predictors(0.5, 8, 30, 30)],
}
# Every other check runs on its first population.
CASES = [
    (name, p) for name, check in checks().items() for p in HARDEST.get(name, check.populations[:1])
]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "population"), CASES, ids=str)
def test_intervals_cover_and_tests_hold_their_level(name, population):
    studies = STUDIES if name in HARDEST else STUDIES // 3
    rates = simulate(name, population, studies)
    own = {key: rate for key, rate in rates.items() if not key.usual and key.kind != "error"}
    assert own
    for key, rate in own.items():
        slack = 3 * np.sqrt(0.08 * 0.92 / rate.studies)
        missed = np.max(rate.mean if key.kind == "test" else 1 - rate.mean)
        assert missed <= 0.08 + slack, key.name
    errors = [(rate.mean, key.usual) for key, rate in rates.items() if key.kind == "error"]
    if errors and population.shape != "five grades":
        assert sum(error if usual else -error for error, usual in errors) > 0


def test_honesty_costs_under_a_tenth_in_width_at_an_ordinary_size():
    population, rng = Population("binormal", 0.75, 100, 100), np.random.default_rng(1)
    widths = {"bayesian": 0, "percentile": 0}
    for seed in range(25):
        data = population.draw(rng)
        for method in widths:
            curve = curve_of(
                data=data, markers=higher("a"), bootstrap={"method": method, "seed": seed}
            )
            band, auc = curve["band"], curve["auc"]
            of_band = np.subtract(band["upper"], band["lower"])[[30, 50, 70, 80]]
            own = auc["ci" if method == "bayesian" else "wald_ci"]
            widths[method] += np.array([np.ptp(own), np.ptp(auc["bootstrap"]["ci"]), *of_band])
    assert (widths["bayesian"] / widths["percentile"] < 1.1).all(), (
        widths["bayesian"] / widths["percentile"]
    )


@pytest.mark.parametrize(("crosses", "least", "most"), [(False, 0, 0.075), (True, 0.85, 1)])
def test_curves_are_said_to_cross_when_they_do(crosses, least, most):
    """The hardest null hypothesis: one curve leads in one half, and is equal in the other."""
    rng, found = np.random.default_rng(1), []
    for _ in range(400):
        a, b, healthy_a, healthy_b = rng.normal(size=(4, 100))
        ill = (2 * a + 1.9, b / 2 + 0.94) if crosses else (np.where(a > 0, a + 4, a + 0.7), b + 0.7)
        found.append(curves_cross(*map(cases_of, ill, (healthy_a, healthy_b)), confidence=0.95))
    assert least <= np.mean(found) <= most


def test_with_one_small_class_delongs_tests_allow_for_the_uncertain_variance():
    data = Population("binormal", 0.7, 200, 12).draw(np.random.default_rng(1))
    result = run(data=data, markers=higher(*"abc"), compare={})
    pair, (omnibus,) = result["comparisons"][0], result["omnibus"]
    df = (1 / 200 + 1 / 12) ** 2 / (1 / 200**2 / 199 + 1 / 12**2 / 11)
    assert pair["p_value"] == pytest.approx(2 * t_distribution.sf(abs(pair["statistic"]), df))
    wanted = f_distribution.sf(omnibus["statistic"] * (df - 1) / (2 * df), 2, df - 1)
    assert (omnibus["variance_df"], omnibus["p_value"]) == pytest.approx((df, wanted))


def test_a_difference_of_aucs_stays_within_minus_one_to_one():
    data = {"y": [1, 1, 1, 0, 0, 0], "a": [6, 5, 4, 3, 2, 1], "b": [1, 2, 4, 3, 5, 6]}
    (pair,) = run(data=data, markers=higher("a", "b"), compare={})["comparisons"]
    assert pair["difference"]["estimate"] + 1.96 * pair["difference"]["se"] > 1
    assert pair["difference"]["ci"][1] == 1


def test_an_in_sample_models_intervals_reach_down_to_what_it_will_do():
    data = synthetic(80) | {f"x{k}": np.random.default_rng(k).normal(size=80) for k in range(8)}
    models = [{"name": "noise", "predictors": [f"x{k}" for k in range(8)]}]
    curve = curve_of(data=data, models=models, bootstrap={"seed": 1, "replicates": 200})
    assert (
        curve["auc"]["wald_ci"][0]
        > 0.5
        > max(curve["auc"]["ci"][0], curve["auc"]["bootstrap"]["ci"][0])
    )


@pytest.mark.slow
@pytest.mark.parametrize("subjects", [6, 20])
def test_few_subjects_with_many_rows_each_are_allowed_for(subjects):
    rng, subject = np.random.default_rng(4), np.repeat(np.arange(subjects), 40)
    y, truth, missed = np.tile([0, 1], 20 * subjects), ndtr(0.7 / np.sqrt(2 * 1.09)), []
    for seed in range(300):
        effects = 0.3 * rng.normal(size=(2, subjects, 2))[:, subject, y]
        a, b = 0.7 * y + effects + rng.normal(size=effects.shape)
        study = {"data": {"y": y, "a": a, "b": b, "s": subject}, "markers": higher("a", "b")}
        plan = {"replicates": 400, "seed": seed, "band": False}
        delong, resampled = (
            run(**study, cluster="s", cutoffs=[], bootstrap=plan, compare={"method": method})
            for method in ("delong", "bootstrap")
        )
        auc = delong["curves"][0]["auc"]
        uncovered = [not low <= truth <= high for low, high in (auc["ci"], auc["bootstrap"]["ci"])]
        missed.append(
            uncovered + [r["comparisons"][0]["p_value"] < 0.05 for r in (delong, resampled)]
        )
    assert np.mean(missed, axis=0).max() < 0.09
