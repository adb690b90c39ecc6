"""Printed thresholds, and the figures at every threshold, against the cases themselves."""

import json
import re

import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint

from roclab.reports.main_table import main_tables
from roclab.reports.render import render
from roclab.reports.requests import RenderRequest, ThresholdOptions
from tests.reports.readers import csv_rows
from tests.reports.studies import OUTCOME, markers, result, result_of

MEASURES = "sensitivity", "specificity", "lr_positive", "lr_negative", "ppv", "npv"


def table_of(found, **options):
    return json.loads(render(found, RenderRequest("points", "json", ThresholdOptions(**options))))


def points_of(found):
    return csv_rows(render(found, RenderRequest("points", "csv")))


def study(values, ill, **marker):
    data = {"ill": ["yes" if each else "no" for each in ill], "x": values}
    marker = {"column": "x", "direction": "higher"} | marker
    return {"data": data, "outcome": OUTCOME, "markers": [marker]}


@pytest.mark.parametrize("seed", range(12))
def test_a_rounded_threshold_divides_both_parts_alike_and_no_shorter_number_does(seed):
    random, sign = np.random.default_rng(seed), (1, -1)[seed % 2]
    ill = np.arange(40) % 2 == 0
    values = random.normal(sign * ill + seed - 4) * 10.0 ** (seed - 5)
    spec = study(values.tolist(), ill, direction="higher" if sign > 0 else "lower")
    if seed % 3:
        spec["data"]["part"] = ["a"] * 20 + ["b"] * 20
        spec["split"] = {"column": "part", "derivation": "a", "validation": "b"}

    def calls(threshold):
        return (sign * values >= sign * threshold).tolist()

    (cutoff,) = result_of(spec).curves[0].cutoffs
    assert cutoff.threshold in values
    assert calls(cutoff.rounded_threshold) == calls(cutoff.threshold)
    digits = len(
        re.sub(r"\D", "", f"{cutoff.rounded_threshold:.14e}".partition("e")[0]).rstrip("0")
    )
    if digits > 1:
        step = 10 ** (np.floor(np.log10(abs(cutoff.threshold))) - digits + 2)
        shorter = step * (np.round(cutoff.threshold / step) + np.array([-1, 0, 1]))
        assert calls(cutoff.threshold) not in map(calls, shorter)


@pytest.mark.parametrize(
    ("values", "marker", "rule"),
    [
        ([0.2611, 0.2761312081079719, 0.9], {}, "≥ 0.27"),
        ([-0.3, -0.2761, 0.9], {}, "≥ −0.28"),
        (["<0.6", 0.63, 5], {}, "≥ 0.6"),
        (["<=0.6", 0.634, 5], {}, "≥ 0.63"),
        (["<0.62", 0.634, 5], {}, "≥ 0.63"),
        ([">25", 24.1, 3], {"direction": "lower"}, "≤ 25"),
        ([4, "<1", "<1"], {"direction": "lower"}, "< 1"),
        (["<5", ">=5", ">=5"], {"levels": ["<5", ">=5"]}, "“>=5” or above"),
    ],
)
def test_a_rule_reads_as_it_would_be_printed(values, marker, rule):
    found = result_of(study(values, [False, True, True], **marker))
    (table,), shown = main_tables(found, 10), table_of(found)
    assert table.rows[0][table.headings.index("Cutoff")].text == rule
    rules = [row[0]["text"] for row in shown["table"]["rows"]]
    assert (rules[0], rules[shown["start"]]) == ("none (all negative)", rule)
    assert not re.search("[≥≤] [<>]", " ".join(rules))


def test_a_models_zones_are_rounded_and_hold_the_cases_that_they_say():
    spec = markers(["a", "b"]) | {"grey_zone": {"sensitivity": 0.99, "specificity": 0.99}}
    found = result_of(spec | {"models": [{"name": "both", "predictors": ["a", "b"]}]})
    curve, data = found.curves[-1], spec["data"]
    weights = [term.estimate for term in curve.model.coefficients]
    risks = 1 / (1 + np.exp(-np.dot(weights, [np.ones(160), data["a"], data["b"]])))
    grey = curve.grey_zone.grey
    low, high = re.fullmatch(r">= (0\.\d{1,4}) and < (0\.\d{1,4})", grey.rounded_label).groups()
    assert ((risks >= float(low)) & (risks < float(high))).sum() == grey.positive + grey.negative


def test_a_prespecified_threshold_is_printed_as_it_was_given():
    spec = study([1, 9], [False, True]) | {"cutoffs": [{"method": "fixed", "threshold": 4.321}]}
    assert result_of(spec).curves[0].cutoffs[0].rounded_rule == "x >= 4.321"


def test_each_row_of_the_points_is_a_rule_that_gives_its_counts_and_figures():
    spec = markers(["marker"]) | {"proportion_interval": "wilson"}
    spec["markers"][0]["direction"] = "lower"
    first, *rows = points_of(result_of(spec))
    ill, values = np.array(spec["data"]["ill"]) == "yes", np.array(spec["data"]["marker"])
    assert list(first)[:6] == [
        "curve",
        "operator",
        "threshold",
        "sensitivity",
        "specificity",
        "thinned",
    ]
    assert (first["threshold"], first["operator"], first["thinned"]) == ("", "<=", "false")
    assert (first["ppv"], len(rows)) == ("", len(set(values)))
    for row in rows:
        called = values <= float(row["threshold"])
        assert float(row["sensitivity"]) == called[ill].mean()
        assert float(row["specificity"]) == (~called[~ill]).mean()
        assert (int(row["tp"]), int(row["fp"])) == (called[ill].sum(), called[~ill].sum())
        wilson = proportion_confint(called[ill].sum(), called.sum(), method="wilson")
        assert (float(row["ppv_low"]), float(row["ppv_high"])) == pytest.approx(wilson, abs=1e-12)


@pytest.mark.parametrize(
    "options", [{}, {"prevalence": 0.02, "proportion_interval": "clopper_pearson"}]
)
def test_a_point_has_the_figures_that_a_fixed_cutoff_there_would_have(options):
    values = [1, 2, 3, 4, 5, 6, 7, 8]
    cutoffs = [{"method": "fixed", "threshold": value} for value in values[:0:-1]]
    found = result_of(study(values, [0, 0, 1, 0, 1, 0, 1, 1]) | options | {"cutoffs": cutoffs})
    for row, cutoff in zip(points_of(found)[1:-1], found.curves[0].cutoffs, strict=True):
        assert float(row["prevalence"]) == cutoff.prevalence
        for name in MEASURES:
            figure = getattr(cutoff, name)
            expected = [np.inf if v is None else v for v in (figure.estimate, *figure.ci)]
            given = [float(row[name + side]) for side in ("", "_low", "_high")]
            assert given == pytest.approx(expected), name


def test_points_of_clustered_cases_have_counts_but_no_intervals():
    row = points_of(result("clustered"))[20]
    assert (row["tp"].isdigit(), row["sensitivity_low"], row["npv_high"]) == (True, "", "")


def test_the_table_of_thresholds_comes_in_pages_and_does_not_round_a_thinned_curve():
    found = result_of(markers(["a", "b"]) | {"points": 20})
    page, thresholds = table_of(found, curve=2, offset=5, limit=3), found.curves[1].points.threshold
    assert (page["number"], page["total"]) == (2, len(thresholds))
    assert [float(row[0]["text"][2:]) for row in page["table"]["rows"]] == list(thresholds[5:8])
    assert table_of(found, offset=500)["table"]["rows"] == []


def test_a_weighted_curve_has_the_predictive_values_of_its_weights_and_no_counts():
    spec = study([1, 2, 3, 4], [False, True, False, True]) | {"weight": "w"}
    spec["data"]["w"] = [10.5, 1, 3.25, 2]
    found = result_of(spec)
    row = next(row for row in points_of(found) if row["threshold"] == "3")
    assert (row["tp"], row["ppv_low"]) == ("", "")
    assert (float(row["ppv"]), float(row["prevalence"])) == pytest.approx((2 / 5.25, 3 / 16.75))
    assert "17.9% prevalence" in render(found, RenderRequest("precision-recall", "svg")).decode()
    assert b"Test positive" not in render(found, RenderRequest("flow", "svg"))
