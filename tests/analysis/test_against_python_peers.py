"""Agreement with statsmodels, scikit-learn and SciPy, computed as the tests run."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from scipy.stats import mannwhitneyu, norm
from sklearn import metrics
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import NormalIndPower
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from roclab.analysis.planning import PlanSpec, plan
from roclab.stats.comparisons.holm import holm
from roclab.stats.curve.tally import Cases
from roclab.stats.models.cross_fit import cross_fitted
from roclab.stats.models.logistic import content_key
from roclab.stats.resampling.generator import stream_key
from roclab.stats.resampling.units import draw, draw_together
from tests.analysis.running import codes, curve_of, higher, rows_of, run, synthetic

DATA = synthetic(400)
PANEL = {"name": "panel", "predictors": ["a", "b"]}


def glm(y, terms, **options):
    return sm.GLM(y, terms, sm.families.Binomial(), offset=options.pop("offset", None)).fit(
        tol=1e-13, **options
    )


def design(data):
    return np.column_stack([np.ones(len(data["y"])), data["a"], data["b"]])


@pytest.mark.parametrize("prevalence", [None, 0.03])
def test_precision_and_its_average_equal_scikit_learns(prevalence):
    y, a = DATA["y"], DATA["a"]
    weights = prevalence and np.where(y, prevalence / y.mean(), (1 - prevalence) / (1 - y.mean()))
    ours = curve_of(data=DATA, markers=higher("a"), precision_recall=True, prevalence=prevalence)[
        "precision_recall"
    ]
    precision, recall, _ = metrics.precision_recall_curve(y, a, sample_weight=weights)
    assert ours["precision"] == pytest.approx(precision[-2::-1])
    assert ours["recall"] == pytest.approx(recall[-2::-1])
    assert ours["average_precision"]["estimate"] == pytest.approx(
        metrics.average_precision_score(y, a, sample_weight=weights)
    )


def test_calibration_equals_statsmodels_and_scikit_learns():
    y, risk = DATA["y"], expit(2 * DATA["a"] - 1)
    ours = curve_of(data={"y": y, "risk": risk}, markers=higher("risk", probability=True))[
        "calibration"
    ]
    slope = glm(y, sm.add_constant(logit(risk)))
    level = glm(y, np.ones(len(y)), offset=logit(risk))
    assert [ours["slope"]["estimate"], *ours["slope"]["ci"]] == pytest.approx(
        [slope.params[1], *slope.conf_int()[1]]
    )
    assert [ours["intercept"]["estimate"], *ours["intercept"]["ci"]] == pytest.approx(
        [level.params[0], *level.conf_int()[0]]
    )
    assert ours["brier"]["estimate"] == pytest.approx(metrics.brier_score_loss(y, risk))
    assert sum(b["cases"] * b["predicted"] for b in ours["bins"]) == pytest.approx(risk.sum())
    assert sum(b["cases"] * b["observed"]["estimate"] for b in ours["bins"]) == pytest.approx(
        y.sum()
    )


def test_certain_probabilities_are_counted_out_of_the_slope():
    risk = expit(DATA["a"])
    risk[:3] = 0, 1, 1
    result = run(data={"y": DATA["y"], "risk": risk}, markers=higher("risk", probability=True))
    assert result["curves"][0]["calibration"]["certain"] == 3
    assert "certain_probabilities" in codes(result)


def test_clustered_coefficients_have_the_sandwich_errors():
    def errors(subjects):
        (curve,) = run(data=DATA | {"s": subjects}, models=[PANEL], cluster="s")["curves"]
        return [coefficient["se"] for coefficient in curve["model"]["coefficients"]]

    few, many = (np.arange(len(DATA["y"])) % count for count in (25, 200))
    options = {"groups": many, "use_correction": False}
    plain, count = (
        glm(DATA["y"], design(DATA), cov_type="cluster", cov_kwds=options),
        many.max() + 1,
    )
    assert errors(many) == pytest.approx(plain.bse * np.sqrt(count / (count - 1)))
    peer = sm.GEE(DATA["y"], design(DATA), few, family=sm.families.Binomial())
    assert errors(few) == pytest.approx(peer.fit(ctol=1e-12, cov_type="bias_reduced").bse)

    result = run(data=DATA, markers=higher("a"), models=[PANEL], cluster="subject", compare={})

    # The generalized score test, which for GEE with independent errors statsmodels also has.
    full, reduced = (
        sm.GEE(DATA["y"], terms, DATA["subject"], family=sm.families.Binomial())
        for terms in (design(DATA), design(DATA)[:, :2])
    )
    wanted = full.compare_score_test(reduced.fit(ctol=1e-12))["statistic"]
    assert result["comparisons"][0]["method"] == "score"
    assert result["comparisons"][0]["statistic"] == pytest.approx(wanted)


def test_few_cases_get_the_score_test_of_nested_models():
    data = synthetic(40, seed=2)
    (pair,) = run(data=data, markers=higher("a"), models=[PANEL], compare={})["comparisons"]
    wanted = glm(data["y"], design(data)[:, :2]).score_test(
        exog_extra=data["b"][:, None], observed=False
    )
    assert pair["method"] == "score"
    assert pair["statistic"] == pytest.approx(np.ravel(wanted[0])[0])


@pytest.mark.parametrize("clustered", [False, True])
def test_cross_fitted_scores_are_those_of_fits_that_leave_each_out(clustered):
    data = synthetic(150, digits=6)
    y, terms = data["y"], design(data)
    subjects = data["subject"] if clustered else np.arange(150)
    whole = glm(y, terms)
    own, risk = terms @ whole.params, whole.predict(terms)
    centred, wanted = terms - np.average(terms, axis=0, weights=risk * (1 - risk)), own.copy()
    for left_out in (subjects == subject for subject in np.unique(subjects)):
        refit = glm(y[~left_out], terms[~left_out])
        wanted[left_out] += centred[left_out] @ (refit.params - whole.params)
    cases = Cases(own, y == 1, np.arange(150), clusters=subjects if clustered else None)
    found = cross_fitted(cases, terms.T[1:])
    assert np.abs(found - wanted).mean() < 0.1 * np.abs(own - wanted).mean()


@pytest.mark.parametrize("outlier", [5e8, -5e8, 3.7e14])
def test_an_outlier_is_no_separation(outlier):
    """It is on its class's side, so it adds nothing to the likelihood."""
    row = np.flatnonzero(DATA["y"] == (outlier > 0))[0]
    data = DATA | {"a": np.where(np.arange(400) == row, outlier, DATA["a"])}
    others = rows_of(DATA, np.arange(400) != row)
    ours = curve_of(data=data, models=[PANEL])["model"]["coefficients"]
    assert [c["estimate"] for c in ours] == pytest.approx(glm(others["y"], design(others)).params)


def test_a_model_of_one_predictor_ranks_as_that_does_where_probabilities_round_to_one():
    data = DATA | {"a": np.where(DATA["a"] > 2, 1000 * DATA["a"], DATA["a"]), "y": DATA["y"].copy()}
    data["y"][data["a"] > 2] = 1
    models = [{"name": "m", "predictors": ["a"]}]
    cutoffs = [{"method": "fixed", "marker": "m", "threshold": 1}]
    marker, model = run(data=data, markers=higher("a"), models=models, cutoffs=cutoffs)["curves"]
    assert model["points"]["total"] == marker["points"]["total"]
    assert model["auc"]["estimate"] == marker["auc"]["estimate"]
    assert model["cutoffs"][0]["tp"] == np.count_nonzero(data["a"] > 2)


def test_a_models_chosen_threshold_gives_the_same_table_when_it_is_fixed():
    (chosen,) = curve_of(data=DATA, models=[PANEL])["cutoffs"]
    rule = {"method": "fixed", "threshold": chosen["threshold"]}
    (fixed,) = curve_of(data=DATA, models=[PANEL], cutoffs=[rule])["cutoffs"]
    assert (fixed["tp"], fixed["fp"]) == (chosen["tp"], chosen["fp"])


def test_a_split_fits_and_chooses_on_one_part_and_judges_on_the_other():
    early, late = (rows_of(DATA, DATA["part"] == part) for part in ("fit", "test"))
    peer = glm(early["y"], design(early))
    false, true, thresholds = metrics.roc_curve(early["y"], peer.predict(design(early)))
    threshold, risk = thresholds[np.argmax(true - false)], peer.predict(design(late))
    curve = curve_of(
        data=DATA,
        models=[PANEL],
        split={"column": "part", "derivation": "fit", "validation": "test"},
    )
    (cutoff,) = curve["cutoffs"]
    assert [c["odds_ratio"]["estimate"] for c in curve["model"]["coefficients"]] == pytest.approx(
        np.exp(peer.params)
    )
    assert curve["auc"]["estimate"] == pytest.approx(metrics.roc_auc_score(late["y"], risk))
    assert (cutoff["origin"], cutoff["threshold"]) == ("derivation", pytest.approx(threshold))
    table = metrics.confusion_matrix(late["y"], risk >= threshold - 1e-9).ravel().tolist()
    assert [cutoff[cell] for cell in ("tn", "fp", "fn", "tp")] == table
    assert cutoff["derivation"]["youden"] == pytest.approx((true - false).max())
    assert curve["cases"]["exclusions"][0]["count"] == len(early["y"])


@pytest.mark.slow
def test_harrells_optimism_equals_a_loop_over_statsmodels():
    y, terms = DATA["y"], design(DATA)
    cases = Cases(DATA["a"], y == 1, np.arange(len(y)))
    (units,) = draw_together([cases], [content_key(terms.T[1:], cases.positive)])
    times, gaps = np.empty(len(y), np.uint16), []
    for replicate in range(20):
        draw(stream_key(5), replicate, units.strata, times)
        rows = np.arange(len(y)).repeat(times[units.of_cases])
        risk = expit(terms @ glm(y[rows], terms[rows]).params).round(12)
        gaps.append(metrics.roc_auc_score(y[rows], risk[rows]) - metrics.roc_auc_score(y, risk))
    curve = curve_of(data=DATA, models=[PANEL], bootstrap={"replicates": 20, "seed": 5})
    assert curve["model"]["optimism_corrected_auc"]["optimism"] == pytest.approx(np.mean(gaps))


@pytest.mark.parametrize(("ours", "theirs"), [("wilson", "wilson"), ("clopper_pearson", "beta")])
def test_intervals_at_a_cutoff_equal_statsmodels(ours, theirs):
    spec = {"data": DATA, "markers": higher("a"), "proportion_interval": ours, "confidence": 0.9}
    (chosen,) = curve_of(**spec)["cutoffs"]
    rule = {"method": "fixed", "threshold": chosen["threshold"]}
    (cutoff,) = curve_of(**spec, cutoffs=[rule])["cutoffs"]
    stricter = 2 * norm.sf(np.sqrt(-2 * np.log(0.1)))
    tp, fp, tn, fn = (cutoff[cell] for cell in ("tp", "fp", "tn", "fn"))
    for name, hits, misses in (
        ("sensitivity", tp, fn),
        ("specificity", tn, fp),
        ("ppv", tp, fp),
        ("npv", tn, fn),
    ):
        assert cutoff[name]["ci"] == pytest.approx(
            proportion_confint(hits, hits + misses, 0.1, theirs)
        )
        lower = proportion_confint(hits, hits + misses, stricter, theirs)[0]
        assert chosen[name]["ci"] == pytest.approx([lower, cutoff[name]["ci"][1]])
    assert chosen["lr_positive"]["ci"][0] < cutoff["lr_positive"]["ci"][0]
    assert chosen["lr_negative"]["ci"][1] > cutoff["lr_negative"]["ci"][1]
    score = confint_proportions_2indep(
        tp, tp + fn, fp, fp + tn, "score", "ratio", 0.1, correction=False
    )
    assert cutoff["lr_positive"]["ci"] == pytest.approx(score)


@pytest.mark.parametrize(
    ("positives", "negatives", "shift", "digits"),
    [(4, 7, 20, 9), (11, 27, 1, 9), (49, 49, 3, 9), (49, 50, 1, 9), (12, 9, 1, 0), (300, 90, 2, 1)],
)
def test_the_p_value_is_mann_and_whitneys(positives, negatives, shift, digits):
    y = np.repeat([1, 0], [positives, negatives])
    a = np.random.default_rng(0).normal(shift * y).round(digits)
    method = "exact" if digits == 9 and negatives < 50 else "asymptotic"
    wanted = mannwhitneyu(a[y == 1], a[y == 0], method=method).pvalue
    auc = curve_of(data={"y": y, "a": a}, markers=higher("a"))["auc"]
    assert auc["p_value"] == pytest.approx(wanted, rel=1e-9, abs=0)


def test_no_p_value_is_zero():
    data = {"y": [1, 0, 1, 0], "a": [2, 1, 1, 2], "n": [10**6, 10**6, 1, 1]}
    auc = curve_of(data=data, markers=higher("a"), count="n")["auc"]
    assert 0 < auc["p_value"] < 1e-300
    assert 0 < auc["wald_p_value"] < 1e-300


def test_holm_equals_statsmodels_and_skips_missing_tests():
    p_values = np.random.default_rng(1).random(12) ** 3
    assert holm([None, *p_values]) == pytest.approx(
        [None, *multipletests(p_values, method="holm")[1]]
    )


def test_a_planned_width_is_the_smallest_size_that_reaches_it():
    planned = plan(PlanSpec(goal="sensitivity_width", sensitivity=0.9, width=0.1, prevalence=0.2))
    widths = [
        np.ptp(proportion_confint(0.9 * n, n, method="wilson"))
        for n in (planned.positives, planned.positives - 1)
    ]
    assert planned.width == pytest.approx(widths[0])
    assert widths[0] <= 0.1 < widths[1]
    assert planned.negatives == pytest.approx(4 * planned.positives, abs=4)


@pytest.mark.parametrize(("goal", "correlation"), [("unpaired_aucs", None), ("paired_aucs", 0.5)])
def test_the_power_for_two_aucs_is_that_of_a_z_test(goal, correlation):
    errors = [
        plan(PlanSpec(goal="auc_width", auc=auc, positives=90)).width / 3.919928
        for auc in (0.8, 0.7)
    ]
    spread = np.sqrt(
        errors[0] ** 2 + errors[1] ** 2 - 2 * (correlation or 0) * errors[0] * errors[1]
    )
    planned = plan(
        PlanSpec(goal=goal, auc=0.8, other_auc=0.7, correlation=correlation, positives=90)
    )
    assert planned.power == pytest.approx(
        NormalIndPower().power(0.1 / spread, 1, 0.025, 0, "larger")
    )
