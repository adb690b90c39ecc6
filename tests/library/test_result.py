"""A result prints, tabulates, plots and saves itself."""

import json
import pickle
from html.parser import HTMLParser

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import roc_auc_score, roc_curve

import roclab
from roclab.reports.requests import FORMATS
from tests.library.studies import HIGHER, SPEC, columns

Y, X = columns()
ODD_NAME = "_<b>$\\x$ &amp; \x1b[2J"


@pytest.fixture(scope="module")
def result():
    markers = [{"column": "x", "direction": "higher", "name": ODD_NAME}]
    markers += [{"column": "p", "direction": "higher", "probability": True}]
    spec = SPEC | {"markers": markers, "bootstrap": {"seed": 1, "replicates": 50}, "compare": {}}
    return roclab.analyze({"y": Y, "x": X, "p": (X % 50 + 1) / 52}, spec)


def test_it_prints_its_main_table_and_warnings(result):
    text = str(result)
    assert f"{roc_auc_score(Y, X):.3f}" in text
    assert "Warning" in text
    assert "\x1b" not in text
    assert all(len(repr(curve)) < 160 for curve in result.curves)
    assert "<b>" not in str(result.curves[1]).partition("Warning")[0]


def test_names_stay_text_in_a_notebook(result):
    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), texts.append
    parser.feed(result._repr_html_() + result.curves[0]._repr_html_())
    assert "table" in tags
    assert "b" not in tags
    assert any(text.startswith("_<b>$\\x$ &amp;") for text in texts)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_frame_holds_unrounded_numbers(result, library):
    assert result.to_frame(library=library)["AUC"][0] == pytest.approx(roc_auc_score(Y, X), 1e-12)
    assert result.to_frame("AUC", library=library)["SE"][1] == result.curves[1].auc.se
    perfect = roclab.roc([0, 0, 1, 1], [1, 2, 3, 4], **HIGHER).to_frame(library=library)
    assert perfect["LR+"][0] == np.inf


def test_it_draws_the_curve_in_the_datas_coordinates(result):
    figure = Figure()
    ax = result.curves[0].plot(figure.subplots(), color="red")
    [line] = [line for line in ax.lines if line.get_color() == "red"]
    expected = np.column_stack(roc_curve(Y, X, drop_intermediate=False)[:2])
    np.testing.assert_allclose(line.get_xydata(), expected, atol=1e-12)
    assert len(result.plot(ax).get_legend().texts) == 3
    figure.draw_without_rendering()  # the name is not valid as mathematics


@pytest.mark.slow
def test_every_rendering_can_be_saved(result, tmp_path):
    starts = {"pdf": b"%PDF", "png": b"\x89PNG", "tiff": b"II*", "docx": b"PK", "xlsx": b"PK"}
    starts |= {"json": b"{", "html": b"<", "svg": b"<", "csv": b"\xef\xbb\xbf"}
    for subject, formats in FORMATS.items():
        for ending in formats:
            path = tmp_path / f"{subject}.{ending}"
            try:
                result.save(path)
            except roclab.InputError as error:
                assert (error.code, path.exists()) == ("plot_unavailable", False)  # noqa: PT017
                assert subject not in ("report", "points", "roc", "calibration")
            else:
                assert path.read_bytes().startswith(starts[ending]), path.name
    result.save(tmp_path / "figure 1.SVG")
    assert (tmp_path / "figure 1.SVG").read_bytes() == (tmp_path / "roc.svg").read_bytes()
    result.save(tmp_path / "mine.svg", "roc", curves=[2], title="Only p")
    assert "Only p" in (tmp_path / "mine.svg").read_text()


@pytest.mark.parametrize("name", ["report.doc", "roc.html", "result", "cases.csv"])
def test_a_name_that_fits_no_rendering_is_refused(result, tmp_path, name):
    with pytest.raises(ValueError, match=r"must end in|list_cases"):
        result.save(tmp_path / name)


def test_it_comes_back_from_a_file_or_a_pickle(result, tmp_path):
    result.save(path := tmp_path / "study.json")
    assert json.loads(path.read_text("utf-8")) == result.to_dict()
    assert str(roclab.Result.from_json(path.read_bytes())) == str(result)
    assert pickle.loads(pickle.dumps(result.curves[1])).auc == result.curves[1].auc


def test_a_curve_has_its_warnings_and_its_keys():
    curve = roclab.roc(Y, -X, **HIGHER)
    assert "auc_below_half" in [warning.code for warning in curve.warnings]
    assert set(curve.to_dict()) <= set(dir(curve))
    assert not hasattr(curve, "acu")


def test_a_yes_or_no_test_prints_and_plots():
    spec = SPEC | {"markers": [{"column": "x", "positive": True}]}
    [curve] = roclab.analyze({"y": Y, "x": X > 50}, spec).curves
    assert f"{np.mean(X[Y == 1] > 50):.1%}" in str(curve)
    assert curve.plot(Figure().subplots()).collections


def test_a_result_without_curves_prints_and_tabulates_but_does_not_plot():
    spec = {"outcome": SPEC["outcome"], "screen": {"direction": "higher"}}
    result = roclab.analyze({"y": Y, "gene": X, "other": X % 7}, spec)
    assert (result.curves, len(result.to_frame())) == ((), 2)
    assert "gene" in str(result)
    assert "gene" in result._repr_html_()
    with pytest.raises(roclab.InputError, match="needs an estimable curve"):
        result.plot()
