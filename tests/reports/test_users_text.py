"""Names come out as the text that went in, whatever a format might make of them."""

import json
import re
import shutil

import pytest
from hypothesis import Phase, given, reject, settings
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright

from roclab.errors import InputError
from roclab.reports.plots.catalogue import available_plots
from roclab.reports.render import render
from roclab.reports.requests import PlotOptions, RenderRequest
from tests.reports.readers import (
    Html,
    csv_rows,
    docx_text,
    pdf_text,
    sheet_rows,
    svg_texts,
    workbook,
)
from tests.reports.studies import HOSTILE, STUDIES, markers, rendered, result_of


@pytest.mark.parametrize("kind", ["roc", "forest", "predictive-values", "precision-recall"])
def test_in_plots(kind):
    for text in (
        " ".join(svg_texts(rendered("hostile", kind, "svg"))),
        pdf_text(rendered("hostile", kind, "pdf")),
    ):
        assert [name for name in HOSTILE if name not in text] == []


def test_in_pages():
    page = Html(rendered("hostile", "report", "html"))
    assert not page.tags & {"script", "img", "r"}
    paper, word = (rendered("hostile", "report", format_) for format_ in ("pdf", "docx"))
    for text in page.text, pdf_text(paper), docx_text(word):
        assert [name for name in HOSTILE if f"{name}: In 54 cases" not in text] == []


@pytest.mark.slow
def test_the_conditions_name_and_a_plots_title():
    name = '<w:br/>&lt; =1 "\x00'
    shown = name.replace("\x00", "[U+0000]")
    found = result_of(markers(["marker"]) | {"condition": name, "name": name * 20})
    readers = {"html": lambda content: Html(content).text, "pdf": pdf_text, "docx": docx_text}
    for format_, read in readers.items():
        text = read(render(found, RenderRequest("report", format_)))
        assert f"54 cases with {shown} and 106 without" in text
        assert "with the condition" not in text.lower()
    assert shown in svg_texts(render(found, RenderRequest("roc", "svg", PlotOptions(title=name))))


def test_in_spreadsheets():
    content = rendered("hostile", "report", "xlsx")
    assert [row["Curve"] for row in sheet_rows(content, "AUC")] == HOSTILE
    kinds = {cell.data_type for sheet in workbook(content) for row in sheet.rows for cell in row}
    assert kinds == {"s", "n"}
    names = dict.fromkeys(row["curve"] for row in csv_rows(rendered("hostile", "points", "csv")))
    assert list(names) == [name.replace("=1", "'=1") for name in HOSTILE]
    assert "'++" in {row["threshold"] for row in csv_rows(rendered("three", "points", "csv"))}


def test_a_script_that_the_font_lacks_is_spelt_out_in_pdf_and_kept_elsewhere():
    paper = pdf_text(rendered("long", "report", "pdf"))
    assert "[U+8840][U+6E05]" in paper
    assert "gives the Unicode number" in paper
    assert "Unicode number" not in pdf_text(rendered("hostile", "report", "pdf"))
    page = Html(rendered("long", "report", "html")).text
    assert "血清フェリチン" in page
    assert "a[U+0000][U+202E]b" in page


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_a_browser_shows_the_report_styled_and_fetches_and_runs_nothing(service, tmp_path):
    job = service.run_job(STUDIES["hostile"]())
    saved = tmp_path / "report.html"
    saved.write_bytes(service.client.get(job["links"]["report"]).content)
    addresses, requests, complaints = [service.url + job["links"]["report"], saved.as_uri()], [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 375, "height": 700})
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        for address in addresses:
            page.goto(address)
            assert page.title() == page.inner_text("h1") == HOSTILE[0]
            assert (
                page.evaluate("getComputedStyle(document.querySelector('nav')).display") == "flex"
            )
            assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert (requests, complaints) == (addresses, [])


TEXTS = st.text(min_size=1, max_size=80)
NUMBERS = st.one_of(st.integers(0, 3), st.floats(allow_nan=False, allow_infinity=False))


@st.composite
def odd_studies(draw):
    rows, levels = (
        draw(st.integers(2, 12)),
        draw(st.lists(TEXTS, min_size=2, max_size=4, unique=True)),
    )

    def column(cells):
        return draw(st.lists(cells, min_size=rows, max_size=rows))

    direction = st.sampled_from(["higher", "lower"])
    levels = [f"{place}{text}x" for place, text in enumerate(levels)]
    return {
        "name": draw(TEXTS),
        "condition": draw(TEXTS),
        "data": {
            "ill": [True, False, *column(st.booleans())[2:]],
            "number": column(NUMBERS),
            "limited": column(st.sampled_from(["<1", ">90", 1, 2.5, 80, None])),
            "level": column(st.sampled_from(levels)),
        },
        "outcome": {"column": "ill", "positive": True},
        "markers": [
            {"column": "number", "name": f"a{draw(TEXTS)}", "direction": draw(direction)},
            {"column": "limited", "unit": "µg/L", "direction": draw(direction)},
            {
                "column": "level",
                "levels": levels,
                "intervals": "each",
                "direction": draw(direction),
            },
        ],
        "cutoffs": [
            {"method": "cost", "cost_ratio": 0.01},
            {"method": "fixed", "marker": "number", "threshold": draw(NUMBERS)},
            {
                "method": "fixed",
                "marker": "limited",
                "threshold": draw(st.sampled_from(["<1", ">90", "5"])),
            },
        ],
        "points": draw(st.sampled_from([2, 3, "all"])),
        "pre_test": [0.1],
        "grey_zone": {},
        "partial_auc": {"sensitivity": [0.5, 1]},
        "precision_recall": True,
        "bootstrap": {"replicates": 20, "seed": 1, "simultaneous": True},
        "compare": {"margin": 0.1},
    }


@pytest.mark.slow
@pytest.mark.filterwarnings("error:::roclab.reports")
@settings(derandomize=True, max_examples=12, deadline=None, database=None, phases=[Phase.generate])
@given(odd_studies())
def test_any_result_renders_as_files_that_parse(spec):
    try:
        found = result_of(spec)
    except InputError:
        reject()
    for kind in available_plots(found):
        content = render(found, RenderRequest(kind, "svg"))
        assert svg_texts(content)
        assert not re.search(rb'points="[^"]*null', content)
    assert render(found, RenderRequest("roc", "png")).startswith(b"\x89PNG")
    assert "Provenance" in Html(render(found, RenderRequest("report", "html"))).text
    assert render(found, RenderRequest("report", "pdf")).startswith(b"%PDF")
    assert len(sheet_rows(render(found, RenderRequest("report", "xlsx")), "Cases")) == 3
    assert json.loads(render(found, RenderRequest("points", "json")))["table"]["rows"]
    assert csv_rows(render(found, RenderRequest("points", "csv")))
