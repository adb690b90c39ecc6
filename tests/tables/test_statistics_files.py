"""SPSS, Stata and SAS files."""

import datetime
import struct

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from roclab.limits import Limits
from roclab.tables.stored import pack_sheet
from tests.tables.reading import labels, refusal, scale_of, shown, table_of
from tests.tables.test_stored import reopened, sheet_of

pytestmark = pytest.mark.slow  # each file is parsed in a child process

OUTCOMES = {"y": {1: "ill", 2: "well", 9: "refused"}}


@pytest.fixture
def saved(tmp_path):
    def save(kind, columns, **options):
        getattr(pyreadstat, f"write_{kind}")(pd.DataFrame(columns), tmp_path / "file", **options)
        return (tmp_path / "file").read_bytes()

    return save


@pytest.mark.parametrize(
    ("kind", "options"),
    [("sav", {"compress": True}), ("dta", {"version": 12}), ("dta", {}), ("xport", {})],
)
def test_each_format_gives_the_same_cells(saved, kind, options):
    columns = {"y": ["ill", "", "well"], "a": [0.1, None, 1250], "id": [7, 8, 9]}
    table = table_of(saved(kind, columns, column_labels={"a": "CRP (mg/L)"}, **options))
    assert (labels(table), shown(table)) == (["ill", None, "well"], [0.1, "missing", 1250])
    assert table.identifiers("id", pointer="").names == ("7", "8", "9")
    assert scale_of(table).unit == "mg/L"


def test_value_labels_and_declared_missing_values_hold_in_a_dataset_too(saved):
    content = saved(
        "sav",
        {"y": [1, 2, 9, 1], "a": [3.5, -1, 777, np.inf], "grade": [2, 0, 1, 2]},
        variable_value_labels={
            **OUTCOMES,
            "a": {777: "not done"},
            "grade": {0: "none", 1: "mild", 2: "severe"},
        },
        missing_ranges={"y": [9], "a": [{"lo": -9, "hi": -1}]},
    )
    for table in (table_of(content), reopened(pack_sheet(sheet_of(content), None))):
        outcomes = table.labels("y", pointer="")
        assert labels(table) == ["ill", "well", None, "ill"]
        assert [outcomes.find(label) for label in ("Well", 2, 1, 9)] == [1, 1, 0, None]
        assert shown(table) == [3.5, "declared_missing", "not_performed", "Infinity"]
        assert shown(table, "grade") == shown(table, "grade", levels=[0, 1, 2]) == [2, 0, 1, 2]
        assert shown(table, "grade", levels=["none", "mild", "severe"])[:2] == ["severe", "none"]


def test_statas_lettered_missing_values_are_declared_ones(saved):
    content = saved("dta", {"a": np.array([1.5, "a"], object)}, missing_user_values={"a": ["a"]})
    assert shown(table_of(content)) == [1.5, "declared_missing"]


def test_single_precision_and_midnight_are_read_as_they_are_shown(tmp_path):
    frame = pd.DataFrame({"a": np.float32([0.1]), "y": [datetime.datetime(2025, 3, 1)]})
    frame.to_stata(tmp_path / "file")
    table = table_of((tmp_path / "file").read_bytes())
    assert (shown(table), labels(table)) == ([0.1], ["2025-03-01 00:00:00"])


@pytest.mark.parametrize("kind", ["sav", "dta", "xport"])
def test_a_file_that_is_cut_short_or_too_large_is_refused(saved, kind):
    content = saved(kind, {"a": np.arange(100) + 0.5})
    assert refusal(table_of, content[:-300])[0] == "unreadable_file"
    assert refusal(table_of, content, limits=Limits(cells=99))[0] == "limit_exceeded"


def test_a_file_that_claims_too_many_rows_is_refused(saved):
    content = saved("sav", {"a": [1.5]})
    claiming = content[:80] + struct.pack("<i", 10**8) + content[84:]
    assert refusal(table_of, claiming)[0] == "limit_exceeded"
