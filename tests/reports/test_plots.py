import io
import re
from itertools import combinations, pairwise
from xml.etree import ElementTree

import numpy as np
import pypdf
import pytest
from PIL import Image
from sklearn.metrics import precision_recall_curve, roc_curve

from roclab.errors import InputError
from roclab.reports.drawing.canvas import Path, Text
from roclab.reports.fonts import printable, width_of
from roclab.reports.plots.catalogue import available_plots, draw_plot
from roclab.reports.plots.style import look
from roclab.reports.render import render
from roclab.reports.requests import PlotOptions, RenderRequest
from tests.reports.readers import SVG, pdf_text, svg_lines, svg_texts
from tests.reports.studies import LEVELS, OUTCOME, STUDIES, markers, rendered, result, result_of

FIRST, SECOND = look(0).pen.colour, look(1).pen.colour


def plot(spec, kind, curves=()):
    return render(
        result_of(spec), RenderRequest(kind, "svg", PlotOptions(curves=",".join(map(str, curves))))
    )


def in_data_units(svg, line, panel=0):
    """Points of a panel whose axes both run from 0 to 1, placed by its grid lines."""
    grid = svg_lines(svg, "#e6e6e6")[12 * panel : 12 * panel + 12]
    (left, _), (right, _), (_, bottom), (_, top) = (grid[place][0] for place in (0, 5, 6, 11))
    return (np.array(line) - [left, bottom]) / [right - left, top - bottom]


def extent(text):
    (x, y), size = text.start, text.font.size
    length = width_of(text.text, size, bold=text.font.bold)
    if text.upward:
        return x - 0.8 * size, y - length, x + 0.2 * size, y
    return x, y - 0.8 * size, x + length, y + 0.2 * size


@pytest.mark.parametrize("name", STUDIES)
def test_nothing_leaves_the_canvas_and_no_text_covers_another(name):
    for kind in available_plots(result(name)):
        canvas = draw_plot(result(name), kind, printable)
        boxes = [(extent(s), s.text) for s in canvas.shapes if isinstance(s, Text)]
        corners = [np.reshape(box, (2, 2)) for box, _ in boxes]
        points = np.vstack([*(s.points for s in canvas.shapes if isinstance(s, Path)), *corners])
        assert ((points >= 0) & (points <= [canvas.width, canvas.height])).all(), kind
        for (a, first), (b, second) in combinations(boxes, 2):
            apart = a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]
            assert apart, (kind, first, second)


def test_the_roc_curve_is_square_and_passes_through_scikit_learns_points():
    spec = markers(["marker"])
    svg, data = plot(spec, "roc"), spec["data"]
    false, true, _ = roc_curve(
        data["ill"], data["marker"], pos_label="yes", drop_intermediate=False
    )
    line = svg_lines(svg, FIRST)[0]
    assert in_data_units(svg, line) == pytest.approx(np.c_[false, true], abs=1e-4)
    width, height = np.ptp(line, axis=0)
    assert width == pytest.approx(height)


def test_precision_is_drawn_in_steps_through_scikit_learns_points():
    spec = markers(["marker"])
    svg, data = plot(spec, "precision-recall"), spec["data"]
    precision, recall, _ = precision_recall_curve(data["ill"], data["marker"], pos_label="yes")
    drawn = in_data_units(svg, svg_lines(svg, FIRST)[1])
    assert drawn[1::2] == pytest.approx(np.c_[recall, precision][-2::-1], abs=1e-4)


def test_predictive_values_follow_bayes_rule():
    spec = markers(["marker"]) | {"cutoffs": [{"method": "fixed", "threshold": 11}]}
    ill = np.array(spec["data"]["ill"]) == "yes"
    called = np.array(spec["data"]["marker"]) >= 11
    true, false = called[ill].mean(), called[~ill].mean()
    svg = plot(spec, "predictive-values")
    (p, ppv), (_, npv) = (in_data_units(svg, svg_lines(svg, FIRST)[n], n).T for n in (0, 1))
    assert ppv == pytest.approx(true * p / (true * p + false * (1 - p)), abs=1e-3)
    cleared = (1 - false) * (1 - p)
    assert npv == pytest.approx(cleared / (cleared + (1 - true) * p), abs=1e-3)


@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_between_two_values_a_threshold_has_the_sensitivity_of_its_rule(direction):
    data = {"ill": ["yes", "no", "yes"], "x": [1, 0, 2]}
    spec = {"data": data, "outcome": OUTCOME, "markers": [{"column": "x", "direction": direction}]}
    line = np.array(svg_lines(plot(spec, "threshold"), FIRST)[0])
    top, middle = line[:, 1].min(), np.median(np.unique(line[:, 0]))
    # Sensitivity is 1 up to 1 for "higher", and from 2 on for "lower": at 1.5 it is a half.
    level = [a[1] for a, b in pairwise(line) if max(a[0], b[0]) > middle and a[0] != b[0]]
    zero = svg_lines(plot(spec, "threshold"), "#e6e6e6")[-6][0][1]
    assert (zero - np.array(level)) / (zero - top) == pytest.approx([0.5], abs=1e-3)


def test_the_legend_gives_the_auc_and_the_plot_marks_the_cutoffs():
    texts = svg_texts(rendered("one", "roc", "svg"))
    assert {"CRP: AUC 0.81 (95% CI 0.75 to 0.87)", "≥ 10 mg/L", "≥ 7.2 mg/L"} <= set(texts)
    assert "pointwise 95% confidence band" in " ".join(texts)
    assert "not estimable" in " ".join(svg_texts(rendered("not estimable", "roc", "svg")))


@pytest.mark.parametrize("kind", ["threshold", "distribution"])
def test_levels_and_censored_groups_are_on_the_axis_as_written(kind):
    assert {"<0.6", ">200", *LEVELS} <= set(svg_texts(rendered("three", kind, "svg")))


def test_twelve_curves_differ_without_colour():
    assert len({(look(n).pen.dashes, look(n).pen.width) for n in range(12)}) == 12


@pytest.mark.parametrize("kind", ["threshold", "forest", "flow"])
def test_an_indexed_png_keeps_white_paper_and_the_full_colour_image(kind, monkeypatch):
    found, order = result("three"), RenderRequest(kind, "png")
    indexed = Image.open(io.BytesIO(render(found, order)))
    monkeypatch.setattr("roclab.reports.drawing.raster._palette", lambda _: None)
    full = np.asarray(Image.open(io.BytesIO(render(found, order))))
    error = np.abs(np.asarray(indexed.convert("RGB"), np.int16) - full).max(axis=2)
    assert indexed.mode == "P"
    assert not error[full.min(axis=2) == 255].any()
    assert (error > 8).mean() < 0.001  # only where the edges of two inks cross


def test_a_png_is_at_print_resolution_and_a_pdf_holds_real_text():
    image = Image.open(io.BytesIO(rendered("three", "roc", "png")))
    assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    assert {FIRST, SECOND} <= {"#" + bytes(rgb).hex() for _, rgb in image.getcolors(2**24)}
    assert "AUC 0.81 (95% CI 0.75 to 0.87)" in pdf_text(rendered("three", "roc", "pdf"))


def test_a_plot_says_when_it_shows_only_the_first_curves_and_others_can_be_chosen():
    spec = markers([f"m{n}" for n in range(1, 16)], 30)
    assert "The first 12 of 15 curves are shown." in svg_texts(plot(spec, "roc"))
    legend = [text for text in svg_texts(plot(spec, "roc", (15, 2))) if text.startswith("m")]
    assert [text.partition(":")[0] for text in legend] == ["m15", "m2"]
    for wrong in [(0,), (16,), tuple(range(1, 14))]:
        with pytest.raises(InputError, check=lambda error: error.code == "invalid_query"):
            plot(spec, "roc", wrong)


def test_all_the_points_of_a_long_curve_make_a_small_plot_of_the_same_shape():
    found = result_of(markers(["marker"], 60_000) | {"points": "all"})
    svg = render(found, RenderRequest("roc", "svg"))
    x, y = in_data_units(svg, svg_lines(svg, FIRST)[0]).T
    assert len(x) < 4100
    assert re.search(r"AUC 0\.\d+ \(95% CI (\S+) to (?!\1\))", svg.decode())
    assert np.trapezoid(y, x) == pytest.approx(found.curves[0].auc.estimate, abs=1e-4)


@pytest.mark.parametrize(
    ("kind", "options"),
    [("calibration", {}), ("roc", {"points": "none"}), ("predictive-values", {"cutoffs": []})],
)
def test_a_plot_that_the_result_cannot_give_is_refused(kind, options):
    with pytest.raises(InputError, check=lambda error: error.code == "plot_unavailable"):
        plot(markers(["marker"]) | options, kind)


@pytest.mark.parametrize("format_", ["png", "tiff"])
def test_an_image_has_the_width_and_resolution_that_were_asked_for(format_):
    request = RenderRequest("roc", format_, PlotOptions(width=84.67, dpi=600))
    image = Image.open(io.BytesIO(render(result("one"), request)))
    assert (image.format.lower(), image.width) == (format_, 2000)
    assert tuple(map(float, image.info["dpi"])) == pytest.approx((600, 600), abs=0.01)


def test_a_vector_plot_has_that_width_and_its_title_above_the_plot_area():
    options = PlotOptions(width=127, title="Figure 2")
    svg, paper = (render(result("one"), RenderRequest("roc", f, options)) for f in ("svg", "pdf"))
    root = ElementTree.fromstring(svg)
    assert root.get("width") == "360pt"
    assert pypdf.PdfReader(io.BytesIO(paper)).pages[0].mediabox.width == pytest.approx(360)
    left, top, width, height = map(float, root.get("data-plot-area").split())
    line = svg_lines(svg, FIRST)[0]
    assert [*line[0], *line[-1]] == pytest.approx([left, top + height, left + width, top], abs=0.02)
    assert [
        float(node.get("y")) < top for node in root.iter(f"{SVG}text") if node.text == "Figure 2"
    ] == [True]


@pytest.mark.parametrize(
    ("bands", "shaded"),
    [(None, 0), ("all", 10), ("pointwise", 5), ("simultaneous", 5), ("none", 0)],
)
def test_the_bands_can_be_chosen(bands, shaded):
    svg = render(result("everything"), RenderRequest("roc", "svg", PlotOptions(bands=bands)))
    assert svg.count(b"fill-opacity") == shaded
    assert ("simultaneous" in " ".join(svg_texts(svg))) == (bands in ("all", "simultaneous"))
