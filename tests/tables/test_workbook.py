import datetime
import io
import struct
import zipfile

import pytest
import xlsxwriter

from roclab.limits import Limits
from tests.tables.reading import labels, refusal, scale_of, shown, table_of, workbook

ROWS = [["y", "a"], [1, 12.5], [0, "<0,6"], [1, "#N/A"], ["0", " 3 "]]


@pytest.mark.parametrize("wanted", [("y", "a"), ()], ids=["analysis", "dataset"])
@pytest.mark.parametrize(
    "content",
    [
        workbook(Data=ROWS),
        workbook(Data=[["Study 12"], [], *([None, *row] for row in ROWS), [], [None, "Total", 16]]),
        workbook(Notes=[["Exported by the laboratory"]], Empty=[], Data=ROWS),
        workbook(Data=ROWS, Old=ROWS[:2], hidden=["Old"]),
    ],
    ids=["clean", "titled", "notes first", "hidden sheet"],
)
def test_a_workbook_reads_like_a_text_file(content, wanted):
    table = table_of(content, wanted)
    assert labels(table) == [1, 0, 1, 0]
    assert shown(table) == [12.5, "<0.6", "missing", 3]


def test_a_choice_of_sheets_is_the_callers():
    content = workbook(First=ROWS, Second=[["y", "a"], [1, 7]])
    code, _, message = refusal(table_of, content)
    assert (code, '"sheet"' in message) == ("ambiguous_sheet", True)
    assert shown(table_of(content, sheet="second")) == shown(table_of(content, sheet=2)) == [7]
    assert refusal(table_of, content, sheet=3)[0] == "unknown_sheet"


def test_a_number_that_excel_made_a_date_is_refused_by_its_sheet_row():
    content = workbook(Data=[[], ["y", "a"], [1, 2], [], [0, datetime.date(2024, 5, 1)], [0, True]])
    assert refusal(shown, table_of(content))[:2] == ("invalid_value", [5, 6])


def test_a_titre_that_excel_made_a_time_is_a_level():
    content = workbook(Data=[["y", "a"], [1, datetime.time(1, 40)], [0, "1:160"]])
    assert shown(table_of(content), levels=["1:40", "1:160"]) == ["1:40", "1:160"]


def test_a_merged_cell_holds_for_each_of_its_rows():
    content = workbook(Data=[["y", "a"], ["ill", 1], [None, 2], ["well", 3]], merged=["A2:A3"])
    assert labels(table_of(content)) == ["ill", "ill", "well"]


def test_headings_may_be_merged_over_a_row_of_units():
    rows = [["y", "b", "a"], [None, None, "mg/L"], [1, 2, 3], [0, 4, 5]]
    table = table_of(workbook(Data=rows, merged=["A1:A2", "B1:B2"]))
    assert (shown(table, "b"), scale_of(table).unit) == ([2, 4], "mg/L")


def test_doubles_arrive_unchanged():
    values = [0.1, 2.500000000000001, 1e-300, 123456.789012345]
    assert shown(table_of(workbook(Data=[["y", "a"], *([1, v] for v in values)]))) == values


def padded(size):
    content = io.BytesIO(workbook(Data=ROWS))
    with zipfile.ZipFile(content, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding.xml", b" " * size)
    return content.getvalue()


def test_a_workbook_that_inflates_past_the_limit_is_refused():
    assert (
        refusal(table_of, padded(10**7), limits=Limits(workbook_bytes=10**6))[0] == "limit_exceeded"
    )


def test_a_workbook_that_understates_its_size_is_refused():
    understated = padded(10**7).replace(struct.pack("<I", 10**7), struct.pack("<I", 10))
    limits = Limits(workbook_bytes=10**6)
    assert refusal(table_of, understated, limits=limits)[0] == "unreadable_file"


def written(fill):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        fill(book.add_worksheet())
    return content.getvalue()


def test_a_long_text_counts_each_time_that_it_is_used():
    content = written(lambda sheet: sheet.write_column(0, 0, ["x" * 30_000] * 100))
    assert refusal(table_of, content, limits=Limits(workbook_bytes=10**6))[0] == "limit_exceeded"


def rewritten(old, new):
    content = io.BytesIO()
    source = zipfile.ZipFile(io.BytesIO(workbook(Data=ROWS)))
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new.encode()))
    return content.getvalue()


@pytest.mark.parametrize(
    "row",
    [
        '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>',
        '<row r="1000000"><c r="CQ1000000"><v>1</v></c></row>',
        '<row r="1000000"><c r="AA1000000"><v>1</v></c></row>',
        "<row><c s='0' r = 'aa1000000'><v>1</v></c></row>",
        f'<row r="900000">{"<c/>" * 40}<c><v>1</v></c></row>',
    ],
    ids=["corner", "past the limit", "within the limit", "other spelling", "no reference"],
)
def test_a_far_off_cell_is_refused_before_the_sheet_is_loaded(row):
    content = rewritten(b"</sheetData>", f"{row}</sheetData>")
    assert refusal(table_of, content)[0] == "stray_cell"


def test_far_off_cells_that_are_only_formatted_do_no_harm():
    row = '<row r="1048576"><c r="XFC1048576" s="0"></c><c r="XFD1048576" s="0"/></row>'
    assert labels(table_of(rewritten(b"</sheetData>", f"{row}</sheetData>"))) == [1, 0, 1, 0]


def test_a_workbook_that_is_cut_short_is_refused():
    assert refusal(table_of, workbook(Data=ROWS)[:-100])[0] == "unreadable_file"
