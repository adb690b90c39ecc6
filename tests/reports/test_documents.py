import numpy as np
import pytest

from roclab.document import wording
from roclab.document.blocks import FormattedTable
from roclab.errors import InputError
from roclab.reports.compose import compose
from roclab.reports.render import render
from roclab.reports.requests import RenderRequest
from tests.reports.readers import Html, csv_rows, pdf_text, sheet_rows, workbook
from tests.reports.studies import LONG, OUTCOME, STUDIES, markers, rendered, result, result_of

# Hanley and McNeil's ratings of 109 CT images (Radiology 1982;143:29), whose AUC is 0.893.
RATINGS = {
    "data": {
        "ill": ["no"] * 5 + ["yes"] * 5,
        "rating": [1, 2, 3, 4, 5] * 2,
        "images": [33, 6, 6, 11, 2, 3, 2, 2, 11, 33],
    },
    "outcome": OUTCOME,
    "count": "images",
    "markers": [{"column": "rating", "direction": "higher"}],
    "cutoffs": [{"method": "fixed", "threshold": 5}, {"method": "youden"}],
}
READERS = {"html": lambda content: Html(content).text, "pdf": pdf_text}


def text_of(name):
    return Html(rendered(name, "report", "html")).text


def tables(document):
    blocks = (block for section in document.sections for block in section.blocks)
    return [block for block in blocks if isinstance(block, FormattedTable)]


@pytest.mark.parametrize("format_", READERS)
def test_a_published_table_comes_out_with_fractions_intervals_and_each_cutoffs_status(format_):
    text = READERS[format_](render(result_of(RATINGS), RenderRequest("report", format_)))
    for expected in (
        "the AUC was 0.893",
        "86.3% (44/51) (70.7% to 93.2%)",
        "77.6% (45/58)",
        "≥ 5 fixed; prespecified",
        "≥ 4 Youden’s index; exploratory",
        result_of(RATINGS).provenance.input_sha256,
    ):
        assert expected in text


@pytest.mark.parametrize("name", STUDIES)
def test_every_format_has_every_table_and_warning(name):
    expected = tables(compose(result(name), 1000))
    page, paper = text_of(name), pdf_text(rendered(name, "report", "pdf"))
    book = rendered(name, "report", "xlsx")
    assert workbook(book).sheetnames == ["Summary", *(table.name for table in expected)]
    for table in expected:
        assert table.caption in page
        assert table.caption in paper
    if name != "long":  # whose control character a workbook escapes
        warned = {row["Warning"] for row in sheet_rows(book, "Warnings")}
        assert warned == {caveat.message for caveat in result(name).warnings}


def test_each_method_has_its_table():
    assert set(workbook(rendered("everything", "report", "xlsx")).sheetnames) >= {
        *("Exclusions", "Partial AUC", "Operating points", "Average precision", "Post-test"),
        *("Optimism", "Grey zone", "Intervals", "Coefficients", "Calibration", "Differences"),
        *("Binormal", "Non-inferiority", "McNemar", "Corrected AUC", "Scales"),
    }
    set_aside = sheet_rows(rendered("samples", "report", "xlsx"), "Input")
    assert set_aside == [{"Sample": "South", "Reason": "repeated", "Test": "x", "Rows": 1}]
    assert "Derivation" in workbook(rendered("split", "report", "xlsx")).sheetnames


@pytest.mark.parametrize(
    ("name", "named", "unnamed"),
    [
        ("one", ["Wilson", "200 replicates", "DeLong"], ["Holm", "Obuchowski", "logistic"]),
        ("split", ["Clopper-Pearson", "90% confidence", "Venkatraman"], ["Wilson", "Harrell"]),
        ("clustered", ["Obuchowski", "rows of a subject"], ["DeLong", "replacement"]),
        ("everything", ["Harrell", "McClish", "likelihood-ratio test"], ["Venkatraman"]),
        ("samples", ["In “South”", "the highest was used", "Welch"], ["same cases were", "Holm"]),
        ("hostile", ["Holm", "The reference was “=1+1”"], ["replicates"]),
    ],
)
def test_the_methods_name_what_was_run_and_nothing_else(name, named, unnamed):
    methods = text_of(name).rpartition("Methods")[2]
    assert [words for words in named if words not in methods] == []
    assert [words for words in unnamed if words in methods] == []


def test_the_reading_owns_up_to_what_is_weak_or_missing():
    assert "No curve could be estimated from 0 cases" in text_of("not estimable")
    assert "These could not be tested" in text_of("not estimable")
    assert "That is below 0.5" in text_of("extreme")
    assert "which is no proof of the opposite" in text_of("three")


def test_predictive_values_at_a_stated_prevalence_are_not_given_as_fractions_of_cases():
    stated, own = (
        sheet_rows(rendered(name, "report", "xlsx"), "Predictive values")[0]
        for name in ("everything", "one")
    )
    assert "PPV, numerator" not in stated
    assert own["PPV"] == pytest.approx(own["PPV, numerator"] / own["PPV, denominator"])


def test_the_workbook_holds_numbers_in_full_and_labels_as_text():
    content, curves = rendered("everything", "report", "xlsx"), result("everything").curves
    for row, curve in zip(sheet_rows(content, "AUC"), curves, strict=True):
        figures = row["AUC"], row["AUC, lower"], row["AUC, upper"]
        assert figures == pytest.approx((curve.auc.estimate, *curve.auc.ci), rel=1e-15)
    thresholds = [row["Positive if, threshold"] for row in sheet_rows(content, "Cutoffs")]
    assert {7.2, 10, "++"} <= set(thresholds)


def test_infinite_and_undefined_figures_are_named():
    rows = sheet_rows(rendered("extreme", "report", "xlsx"), "Accuracy")
    assert (rows[0]["LR+"], rows[0]["LR+, upper"]) == ("∞", "∞")
    assert "undefined" in {row["LR−"] for row in rows}


def test_a_long_name_is_given_in_full_once_and_numbered_elsewhere():
    assert f"{LONG}lot B" in text_of("long")
    assert "2. Plasma N-terminal" in text_of("long")
    assert sheet_rows(rendered("long", "report", "xlsx"), "AUC")[1]["Curve"] == f"{LONG}lot B"


def test_a_page_says_when_it_cuts_a_table_short_and_the_workbook_has_every_row():
    found = result_of(markers([f"m{n}" for n in range(33)], 30) | {"compare": {}})
    text = pdf_text(render(found, RenderRequest("report", "pdf")))
    assert "Only the first 500 rows are shown" in text
    assert ", continued." in text
    assert "continued, continued" not in text
    assert (
        len(sheet_rows(render(found, RenderRequest("report", "xlsx")), "Differences"))
        == 33 * 32 // 2
    )


def test_each_row_of_the_points_is_a_rule_that_gives_its_figures():
    spec = markers(["marker"])
    spec["markers"][0]["direction"] = "lower"
    first, *rows = csv_rows(render(result_of(spec), RenderRequest("points", "csv")))
    ill, values = np.array(spec["data"]["ill"]) == "yes", np.array(spec["data"]["marker"])
    assert (first["threshold"], first["operator"], first["thinned"]) == ("", "<=", "false")
    assert len(rows) == len(set(values))
    for row in rows:
        called = values <= float(row["threshold"])
        assert float(row["sensitivity"]) == called[ill].mean()
        assert float(row["specificity"]) == (~called[~ill]).mean()


def test_without_points_there_is_a_report_but_no_csv():
    found = result_of(markers(["marker"]) | {"points": "none"})
    assert "Area under the ROC curve" in Html(render(found, RenderRequest("report", "html"))).text
    with pytest.raises(InputError, check=lambda error: error.code == "points_unavailable"):
        render(found, RenderRequest("points", "csv"))


@pytest.mark.parametrize(
    ("write", "value", "text"),
    [
        (wording.decimals, 0.99996, "0.99996"),
        (wording.decimals, -0.0002, "−0.0002"),
        (wording.decimals, -1e-17, "0.000"),
        (wording.percent, 0.99981, "99.98%"),
        (wording.percent, 1, "100.0%"),
        (wording.p_text, 0.0496, "0.0496"),
        (wording.stated_percent, 0.07, "7%"),
        (wording.significant, 1234.5678, "1235"),
    ],
)
def test_rounding_never_feigns_perfection_or_hides_a_side(write, value, text):
    assert write(value) == text


def test_one_case_in_a_class_shows_no_interval_for_the_threshold():
    spec = {
        "data": {"ill": ["yes", "no", "no", "no"], "crp": [5, 1, 2, 7]},
        "outcome": OUTCOME,
        "markers": [{"column": "crp", "direction": "higher"}],
        "bootstrap": {"replicates": 20, "seed": 1},
    }
    text = Html(render(result_of(spec), RenderRequest("report", "html"))).text
    assert "≥ 5" in text
    assert "no limit" not in text
