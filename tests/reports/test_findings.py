"""Sentences say what was tested, on whom, and what was adjusted."""

import re

from roclab.analysis.measures import auc
from roclab.analysis.parts import HOOKS
from roclab.analysis.registry import DESIGNS
from roclab.reports.compose import compose
from roclab.reports.main_table import main_tables
from tests.reports.studies import OUTCOME, findings_of, laboratory, markers, result, result_of


def whole_text(found):
    return " ".join(compose(found, 100).texts())


def test_a_pair_is_described_by_its_shared_cases_and_says_what_is_adjusted():
    spec = markers(["a", "b", "c"]) | {"compare": {}}
    spec["data"]["b"][:60] = [None] * 60
    found = result_of(spec)
    pair, text = found.comparisons[0], findings_of(found)
    values = f"{pair.auc_a:.3f} against {pair.auc_b:.3f}"
    assert f"In the 100 cases with both results, the AUC was {values}" in text
    assert len(re.findall(r"CI \S+ to \S+, not adjusted\)", text)) == 3
    assert text.count("(DeLong test, p") == text.count("adjusted for 3 pairs)") == 3


def test_groups_that_share_subjects_are_not_called_unpaired():
    spec = markers(["a"]) | {"group": "eye", "compare": {}}
    spec["data"] |= {"eye": ["left", "right"] * 80, "patient": [row // 2 for row in range(160)]}
    assert "In separate groups of 160 cases in all" in findings_of(result_of(spec))
    text = whole_text(result_of(spec | {"cluster": "patient"}))
    assert "allowing for subjects who are in both groups" in text
    assert not re.search("unpaired|separate groups|different cases", text)


def test_two_assays_with_one_auc_are_said_to_differ_in_sensitivity():
    data = {"ill": ["yes"] * 3 + ["no"] * 3, "a": [1, 1, 0] * 2, "b": [1, 0, 0] * 2}
    spec = {
        "data": data | {"n": [190, 30, 30, 10, 30, 210]},
        "outcome": OUTCOME,
        "count": "n",
        "markers": [{"column": name, "direction": "higher"} for name in "ab"],
        "cutoffs": [{"method": "fixed", "threshold": 1}],
        "compare": {},
    }
    text = findings_of(result_of(spec))
    assert "do not show that they differ in AUC" in text
    assert re.search(r"was 12\.0 \(.*\) percentage points in sensitivity and −12\.0 ", text)
    assert "McNemar’s test, p < 0.001 and p < 0.001" in text


def test_a_split_study_calls_nothing_exploratory_and_its_first_part_was_analysed():
    found = result("split")
    assert "exploratory" not in whole_text(found)
    assert "chosen in the derivation part" in findings_of(found)
    assert "calibration slope 0.67" in findings_of(found)
    blocks = (block for section in compose(found, 100).sections for block in section.blocks)
    cases = next(block for block in blocks if getattr(block, "name", "") == "Cases").value_columns()
    assert (cases["Not analysed"][0], cases["Derivation part"][0]) == (3, 119)


def test_many_curves_and_pairs_are_summed_up():
    found, text = result("twelve"), findings_of(result("twelve"))
    clear = sum(pair.p_adjusted < 0.05 for pair in found.comparisons)
    assert f"to {max(curve.auc.estimate for curve in found.curves):.3f} (Marker" in text
    assert f"In DeLong tests, {clear} of 66 pairs of curves differed" in text


def test_a_design_can_replace_what_another_part_says_of_a_curve(monkeypatch):
    design, found = type(DESIGNS[-1]), result_of(laboratory())

    def replaces(_, curve, spec):
        return {auc.PART: HOOKS} if curve.name == "CRP" else {}

    def main_rows(_, curve, spec):
        return [{"Own": "yes"}] if curve.name == "CRP" else []

    monkeypatch.setattr(design, "replaces", replaces)
    monkeypatch.setattr(design, "main_rows", main_rows)
    columns = main_tables(found, 100)[0].value_columns()
    assert findings_of(found).count("the AUC was") == 2
    assert columns["Own"] == ["yes"] * 2 + [None] * 4
    assert [area is None for area in columns["AUC"]] == [True] * 2 + [False] * 4
