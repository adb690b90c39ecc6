"""Screens, against SciPy and against the same markers analysed one by one."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control, mannwhitneyu

import roclab
from tests.analysis.running import OUTCOME, codes, documented, higher, refusal_of, run

RNG = np.random.default_rng(5)
Y = np.repeat([1, 0], [25, 35])
GENES = {f"g{k}": RNG.normal(Y * (k % 5) / 2).round(1 if k % 3 else 9) for k in range(30)}
DATA = {"id": np.arange(60), "y": Y, "site": RNG.choice(["north", "south"], 60), **GENES}
SCREEN = {"direction": "higher", "except": ["id"]}
EXAMPLES = {"by site": {"data": DATA, "screen": SCREEN, "group": "site"}}


def test_p_and_q_values_are_scipys_and_rank_the_markers():
    result = run(data=DATA, screen=SCREEN)
    wanted = [
        mannwhitneyu(
            x[Y == 1], x[Y == 0], method="exact" if len(set(x)) == 60 else "asymptotic"
        ).pvalue
        for x in GENES.values()
    ]
    found = result["screen"]
    assert (result["curves"], [each["marker"] for each in found]) == ([], list(GENES))
    assert [each["auc"]["p_value"] for each in found] == pytest.approx(wanted, rel=1e-9, abs=0)
    assert [each["q_value"] for each in found] == pytest.approx(false_discovery_control(wanted))
    assert np.argsort([each["rank"] for each in found]).tolist() == np.argsort(wanted).tolist()
    assert result["screens"][0]["not_numbers"] == ["site"]
    assert result["screens"][0]["discoveries"] == (false_discovery_control(wanted) <= 0.05).sum()
    assert "columns_not_screened" in codes(result)


@pytest.mark.parametrize("as_file", [False, True])
def test_each_marker_has_the_figures_of_its_own_curve_however_it_is_written(as_file, tmp_path):
    odd = {
        "gaps": [None if k % 7 == 0 else x for k, x in enumerate(GENES["g3"].tolist())],
        "limited": ["<0" if x < 0 else x for x in GENES["g4"].tolist()],
        "coded": [-1234 if k % 9 == 0 else x for k, x in enumerate(GENES["g8"].tolist())],
        "constant": [1] * 60,
    }
    table = {"y": Y.tolist(), "g1": GENES["g1"].tolist(), **odd}
    names, spec = list(table)[1:], {"outcome": OUTCOME, "missing": [-1234]}
    if as_file:
        rows = [list(table), *zip(*table.values(), strict=True)]
        text = "\n".join(";".join(str(cell) for cell in row) for row in rows)
        table = tmp_path / "genes.csv"
        table.write_text(text.replace("None", "").replace(".", ","))
    screened = roclab.analyze(table, spec | {"screen": {"direction": "lower"}}).to_dict()["screen"]
    markers = [{"column": name, "direction": "lower"} for name in names]
    curves = roclab.analyze(table, spec | {"markers": markers}).to_dict()["curves"]
    for found, curve in zip(screened, curves, strict=True):
        assert found["auc"] == {key: curve["auc"][key] for key in found["auc"]}
        assert (found["positive"], found["negative"]) == (
            curve["cases"]["positive"],
            curve["cases"]["negative"],
        )


def test_the_columns_are_the_entries_whether_the_result_was_computed_or_loaded():
    data = DATA | {"rare": [1.0, *[None] * 58, 0.0], "only ill": [*range(25), *[None] * 35]}
    result = roclab.analyze(data, {"outcome": OUTCOME, "screen": SCREEN, "group": "site"})
    loaded = roclab.Result.from_json(result.to_json())
    frame = pd.DataFrame(result.screen.columns)
    pd.testing.assert_frame_equal(frame, pd.DataFrame(loaded.screen.columns))
    assert loaded.screen == result.screen
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    for row, entry in zip(rows, result.to_dict()["screen"], strict=True):
        auc = entry.pop("auc") or dict.fromkeys(("estimate", "se", "ci", "method", "p_value"))
        entry["auc"], (entry["lower"], entry["upper"]) = (
            auc.pop("estimate"),
            auc.pop("ci") or [None] * 2,
        )
        assert row == entry | auc


def test_changing_the_columns_leaves_the_result_as_it_was():
    result, untouched = (roclab.analyze(DATA, {"outcome": OUTCOME, "screen": SCREEN}) for _ in "ab")
    columns = result.screen.columns
    columns["auc"][0], columns["more"] = 2, columns["rank"]
    assert result.to_json() == untouched.to_json()


def test_threads_change_no_figure_and_the_digest_covers_every_value():
    values = np.random.default_rng(1).normal(Y / 2, size=(9000, 60))

    def screened(threads):
        table = {"y": Y, **{f"g{k}": row for k, row in enumerate(values)}}
        spec = {"outcome": OUTCOME, "screen": {"direction": "higher"}}
        return roclab.analyze(table, spec, threads=threads)

    alone = screened(1)
    assert screened(3).to_json() == alone.to_json()
    expected = mannwhitneyu(values[:, :25], values[:, 25:], axis=1).statistic / (25 * 35)
    assert alone.screen.columns["auc"] == pytest.approx(expected)
    values[-1, -1] = np.nextafter(values[-1, -1], 9)
    assert screened(3).provenance.input_sha256 != alone.provenance.input_sha256


def test_a_column_of_signs_is_not_overlooked():
    data = {"y": [1, 1, 0, 0], "a_sign": [">", "", "", ""], "a": [5, 5, 5, 1]}
    (found,) = run(data=data, screen={"direction": "higher"})["screen"]
    assert found["auc"]["estimate"] == 0.875


def test_excluded_cases_are_counted_and_a_marker_without_results_is_not_ranked():
    data = {"y": [1, 1, 0, 0, None], "a": [4, 3, 2, 1, 0], "b": [None, None, 1, 2, 3]}
    result = run(data=data, screen={"direction": "higher"})
    assert [(each["rank"], each["auc"] is None) for each in result["screen"]] == [
        (1, False),
        (None, True),
    ]
    assert result["screens"][0]["cases"]["exclusions"][0]["reason"] == "missing_outcome"
    assert {"cases_excluded", "markers_not_tested"} <= codes(result)


def test_the_outcomes_may_be_in_a_table_of_their_own():
    outcomes = {"data": {"id": np.arange(60)[::-1], "y": Y[::-1]}}
    joined = run(
        data={"id": np.arange(60), **GENES},
        long={"subject": "id", "outcomes": outcomes},
        screen={"direction": "higher"},
    )
    assert joined["screen"] == run(data=DATA, screen=SCREEN)["screen"]


@pytest.mark.parametrize(
    ("keys", "code", "pointer"),
    [
        ({"markers": higher("g1")}, "invalid_spec", "/markers"),
        ({"cluster": "id"}, "invalid_spec", "/cluster"),
        ({"bootstrap": {}}, "invalid_spec", "/bootstrap"),
        ({"screen": SCREEN | {"except": ["idd"]}}, "unknown_column", "/screen/except/0"),
        (
            {"data": DATA | {"g2": [*GENES["g2"][1:].tolist(), 99999]}},
            "placeholder_value",
            "/screen",
        ),
        ({"data": DATA | {"g2": [*GENES["g2"][1:].tolist(), "1..2"]}}, "invalid_value", "/screen"),
    ],
)
def test_what_cannot_be_screened_is_refused(keys, code, pointer):
    error = refusal_of(**{"data": DATA, "screen": SCREEN} | keys)
    assert (error.code, error.faults[0].pointer) == (code, pointer)


def test_the_manuals_example_gives_the_answer_shown():
    page, (spec,) = documented("designs/screen.md")
    best = min(run(**spec)["screen"], key=lambda found: found["rank"])
    assert (
        f"{best['marker']}, with p = {best['auc']['p_value']:.3f} and q = {best['q_value']:.3f}"
        in page
    )


def test_groups_may_be_the_combinations_of_two_columns():
    data = DATA | {"sex": ["f", "m"] * 30}
    result = run(data=data, screen=SCREEN, group=["site", "sex"])
    assert (len(result["screens"]), len(result["screen"])) == (4, 4 * len(GENES))


def test_a_screen_of_several_json_files_uses_them_all(tmp_path):
    rng, paths = np.random.default_rng(3), [tmp_path / "a.json", tmp_path / "b.json"]
    whole = {"y": [0, 1] * 20, "g": rng.normal(size=40).tolist(), "h": rng.normal(size=40).tolist()}
    for path, rows in zip(paths, (slice(20), slice(20, None)), strict=True):
        path.write_text(json.dumps({name: cells[rows] for name, cells in whole.items()}))
    spec = {"outcome": {"column": "y", "positive": 1}, "screen": {"direction": "higher"}}
    split, joined = (roclab.analyze(table, spec).to_dict()["screen"] for table in (paths, whole))
    assert split == joined
    assert split[0]["positive"] == 20
