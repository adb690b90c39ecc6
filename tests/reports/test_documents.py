import io
import json
import lzma
import re
import shutil
import subprocess
from pathlib import Path

import pypdf
import pytest

from roclab.document import wording
from roclab.document.blocks import FormattedTable
from roclab.errors import InputError
from roclab.reports.compose import compose
from roclab.reports.reading import read_result
from roclab.reports.render import render
from roclab.reports.requests import RenderRequest
from tests.reports.readers import (
    Html,
    docx_tables,
    docx_text,
    pdf_text,
    sheet_rows,
    workbook,
)
from tests.reports.studies import (
    HOSTILE,
    LONG,
    OUTCOME,
    STUDIES,
    example,
    markers,
    rendered,
    result,
    result_of,
)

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
    "proportion_interval": "wilson",
}
READERS = {"html": lambda content: Html(content).text, "pdf": pdf_text, "docx": docx_text}


def text_of(name):
    return Html(rendered(name, "report", "html")).text


def tables(document):
    blocks = (block for section in document.sections for block in section.blocks)
    return [block for block in blocks if isinstance(block, FormattedTable)]


@pytest.mark.parametrize("format_", READERS)
def test_a_published_table_comes_out_with_counts_intervals_and_each_cutoffs_status(format_):
    text = READERS[format_](render(result_of(RATINGS), RenderRequest("report", format_)))
    for expected in (
        "the AUC was 0.893",
        "rating 51/58 0.893",
        "≥ 5 prespecified 64.7% (51.0–76.4) 96.6% (88.3–99.0)",  # Wilson's, for 33/51 and 56/58
        "≥ 4 Youden’s index 86.3% (70.7–93.4) 77.6%",
        "≥ 4 Youden’s index 44 13 7 45",
        "at the sample’s prevalence of 46.8%",
        result_of(RATINGS).provenance.input_sha256,
    ):
        assert expected in text


@pytest.mark.slow
@pytest.mark.parametrize("name", STUDIES)
def test_every_format_has_every_table_and_warning(name):
    expected = tables(compose(result(name), 1000))
    page, paper = text_of(name), pdf_text(rendered(name, "report", "pdf"))
    book = rendered(name, "report", "xlsx")
    assert workbook(book).sheetnames == ["Summary", *(table.name for table in expected)]
    blocks = (
        b for s in json.loads(rendered(name, "report", "json"))["sections"] for b in s["blocks"]
    )
    as_data = [block["table"] for block in blocks if block["table"]]
    assert [(t["caption"], len(t["rows"])) for t in as_data] == [
        (t.caption, len(t.rows)) for t in expected
    ]
    for table in expected:
        assert table.caption in page
        assert table.caption in paper
    if name != "long":  # whose control character a workbook escapes
        warned = {row["Warning"] for row in sheet_rows(book, "Warnings")}
        assert warned == {caveat.message for caveat in result(name).warnings}


def test_each_method_has_its_table():
    assert set(workbook(rendered("everything", "report", "xlsx")).sheetnames) >= {
        *("Exclusions", "Partial AUC", "Operating points", "Average precision", "Post-test"),
        *("Chosen cutoffs", "Grey zone", "Intervals", "Coefficients", "Calibration", "Differences"),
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


@pytest.mark.parametrize("name", ["everything", "split"])
def test_every_table_with_predictive_values_states_the_prevalence(name):
    concerned = [
        table
        for table in tables(compose(result(name), 1000))
        if {"PPV", "Probability"} & set(table.headings)
    ]
    assert len(concerned) >= 3
    for table in concerned:
        assert re.search(r"prevalence.* \d[\d.]*%", table.note), table.name


@pytest.mark.slow
def test_the_example_has_its_answer_on_the_first_of_at_most_nine_pages():
    paper = render(result_of(example()), RenderRequest("report", "pdf"))
    pages = [page.extract_text() for page in pypdf.PdfReader(io.BytesIO(paper)).pages]
    first, text = " ".join(pages[0].split()), " ".join(pages)
    assert len(pages) <= 9
    for expected in ("In 62 cases with sepsis", "Figure 1. Receiver", "Table 1.", "≥ 0.249"):
        assert expected in first
    assert "at a stated prevalence of 10%" in first  # the end of the table's note
    assert not re.search(r"\d\.\d{7}", text)
    figures = re.findall(r"Figure \d+\. (.*)", text)
    assert len(figures) == len(set(figures)) == 7


def test_the_word_document_has_real_tables():
    found = result_of(RATINGS)
    heading, first, second = docx_tables(render(found, RenderRequest("report", "docx")))[0]
    assert heading == [
        "Curve",
        "Cases",
        "AUC",
        "Cutoff",
        "Sensitivity",
        "Specificity",
        "LR+",
        "LR−",
        "PPV",
        "NPV",
    ]
    assert (first[:2], second[:2]) == (["rating", "51/58"], ["", ""])


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not on PATH")
@pytest.mark.parametrize("format_", ["docx", "xlsx"])
def test_libreoffice_opens_it_and_shows_users_text_as_text(format_, tmp_path):
    file = tmp_path / f"report.{format_}"
    file.write_bytes(rendered("hostile", "report", format_))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "html", file.name]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=300)
    page = Html((tmp_path / "report.html").read_bytes())
    assert "table" in page.tags
    assert [name for name in HOSTILE if name not in page.text] == []
    assert result("hostile").provenance.input_sha256 in page.text


@pytest.mark.slow
def test_a_result_of_version_0_1_is_reported_with_its_own_thresholds_and_methods():
    fixture = Path(__file__).parents[1] / "jobs" / "version-1" / "sqlite.json.xz"
    stored = [each["stored"] for each in json.loads(lzma.decompress(fixture.read_bytes()))]
    results = [
        job["result"] for job in stored if job.get("status") == "succeeded" and job.get("result")
    ]
    assert len(results) >= 5
    for old in results:
        found = read_result(json.dumps(old).encode())
        text = Html(render(found, RenderRequest("report", "html"))).text
        assert [w for w in ("fewest digits", "Bayesian", "was moved out") if w in text] == []
        for cutoff in (cutoff for curve in old["curves"] for cutoff in curve["cutoffs"]):
            if isinstance(threshold := cutoff["threshold"], float):
                assert repr(abs(threshold)).removesuffix(".0") in text


def test_the_workbook_holds_numbers_in_full_and_labels_as_text():
    content, curves = rendered("everything", "report", "xlsx"), result("everything").curves
    main = sheet_rows(content, "Main results")
    for row, curve in zip(
        (r for r in main if r["Cutoff, status"] == "exploratory"), curves, strict=True
    ):
        figures = row["AUC"], row["AUC, lower"], row["AUC, upper"]
        assert figures == pytest.approx((curve.auc.estimate, *curve.auc.ci), rel=1e-15)
    thresholds = [row["Cutoff, threshold"] for row in sheet_rows(content, "Cutoffs")]
    assert {7.2, 10, "++"} <= set(thresholds)


def test_infinite_and_undefined_figures_are_named():
    rows = sheet_rows(rendered("extreme", "report", "xlsx"), "Main results")
    assert (rows[0]["LR+"], rows[0]["LR+, upper"]) == ("∞", "∞")
    assert "undefined" in {row["LR−"] for row in rows}


def test_a_long_name_is_given_in_full_once_and_numbered_elsewhere():
    assert f"{LONG}lot B" in text_of("long")
    assert "2. Plasma N-terminal" in text_of("long")
    assert sheet_rows(rendered("long", "report", "xlsx"), "AUC")[1]["Curve"] == f"{LONG}lot B"


@pytest.mark.slow
def test_a_page_says_when_it_cuts_a_table_short_and_the_workbook_has_every_row():
    found = result_of(markers([f"m{n}" for n in range(33)], 30) | {"compare": {}})
    text = pdf_text(render(found, RenderRequest("report", "pdf")))
    assert "Only the first 500 rows are shown" in text
    assert text.count("Differences in AUC. A B Design") > 5  # on each of its pages
    assert (
        len(sheet_rows(render(found, RenderRequest("report", "xlsx")), "Differences"))
        == 33 * 32 // 2
    )


def test_without_points_there_is_a_report_but_no_csv():
    found = result_of(markers(["marker"]) | {"points": "none"})
    assert (
        "Standard error, test and other intervals of the AUC"
        in Html(render(found, RenderRequest("report", "html"))).text
    )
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
        (wording.measured, 0.2761312081079719, "0.276"),
        (wording.measured, 1387.25, "1387.25"),
        (wording.ratio_writer((0.96, 1.0318)), 0.995244, "0.995"),
        (wording.ratio_writer((0.96, 1.0318)), 1.0318, "1.032"),
        (wording.ratio_writer((1.00002, 1.00031)), 1.000164, "1.00016"),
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
