from pathlib import Path

import pytest

from roclab.tables import Source, Sources, TableOptions, Upload
from roclab.tables.stored import pack_sheet
from roclab.tables.summary import LabelCount, describe
from tests.tables import test_hl7 as hl7
from tests.tables.reading import LIMITS, labels, parquet, refusal, shown, workbook


def sheet_of(content, **options):
    return Sources({"file": Upload("", content)}, {}.get, LIMITS).sheet(Source(**options), (), "")


def reopened(stored):
    return Sources({}, {"d": stored}.get, LIMITS).table(TableOptions(dataset="d"), (), "")


@pytest.mark.parametrize(
    "content",
    [
        b"Title\ny;a\n1;1.250\n\n0;<0,5\n",
        b'{"y": [1, 0], "a": [1250, "<0.5"]}',
        workbook(Data=[["y", "a"], [1, 1250], [0, "<0.5"]]),
        parquet({"y": [1, 0], "a": ["1250", "<0.5"], "nested": [[1], [2]]}),
    ],
    ids=["csv", "json", "xlsx", "parquet"],
)
def test_a_stored_sheet_reads_like_its_file(content):
    table = reopened(pack_sheet(sheet_of(content), None))
    assert (labels(table), shown(table)) == ([1, 0], [1250, "<0.5"])


def test_a_stored_sheet_keeps_its_lines_and_decimal_mark():
    table = reopened(pack_sheet(sheet_of(b"a;b\n1,000;2\n\n3;x\n", decimal=","), None))
    assert shown(table) == [1, 3]
    assert refusal(shown, table, "b")[1] == [4]


@pytest.mark.parametrize("name", ["dataset-v1-csv.bin", "dataset-v1-json.bin"])
def test_version_1_stays_readable(name):
    table = reopened((Path(__file__).parent / name).read_bytes())
    assert (labels(table), shown(table)) == (["ill", "well"], [12.5, "<0.6"])


def test_the_description_shows_how_each_column_reads():
    text = "y,a (mg/L),b,c\nill,12.5,1,\nIll,<0.6,2o,\nill,QNS,3,\nwell,,4,\n,40,5,\n"
    y, a, b, c = describe(sheet_of(text.encode())).columns
    assert (y.type, y.missing) == ("text", 1)
    assert y.labels == (LabelCount("ill", 3), LabelCount("well", 1))
    assert (a.type, a.unit, a.censored, a.minimum, a.maximum) == ("number", "mg/L", 1, 0.6, 40)
    assert (a.missing, a.missing_by_reason) == (2, {"missing": 1, "qns": 1})
    assert (b.type, b.missing, [fault.row for fault in b.problems]) == ("number", 0, [3])
    assert c.type == "empty"


def test_the_description_of_messages_lists_their_tests():
    text = hl7.message(hl7.obx("5")) + hl7.message(hl7.obx("<^1", kind="SN"), patient="8")
    (test,) = describe(sheet_of(text.encode())).tests
    assert (test.name, test.type, test.unit, test.censored) == ("1988-5", "number", "mg/L", 1)


@pytest.mark.parametrize(
    "content", [b"\nill;1,5\nwell;2\n", workbook(Data=[[], ["ill", 1.5], ["well", 2]])]
)
def test_a_table_may_have_no_header(content):
    sheet = sheet_of(content, header_row=0)
    assert (sheet.header_row, list(sheet.rows)) == (0, [2, 3])
    assert shown(reopened(pack_sheet(sheet, None)), "column 2") == [1.5, 2]


def test_a_sheet_says_where_its_header_was_found():
    assert sheet_of(b"sep=;\nTitle\n\ny;a\n1;2\n").header_row == 4
    sheet = sheet_of(workbook(Notes=[["Title"]], Data=[[], ["y", "a"], [1, 2]]))
    assert (sheet.header_row, sheet.sheet_name, sheet.sheet_names) == (2, "Data", ["Notes", "Data"])
