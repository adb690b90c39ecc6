"""What a workbook shows counts, in each of the four formats."""

import io
import struct
import zipfile
from pathlib import Path

import pytest
import xlsxwriter

from roclab.limits import Limits
from roclab.tables.stored import pack_sheet
from tests.tables.reading import labels, refusal, scale_of, set_aside, shown, table_of
from tests.tables.test_stored import reopened, sheet_of

# In every format, A2:A3 is merged, column a is shown in percent, and the last row is hidden.
ROWS = [["y", "a", "b"], ["ill", 0.08, 1], [None, 0.07, 2], ["well", 0.055, 3], ["well", 0.25, 4]]


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def xlsx():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        book.add_worksheet("Notes").set_row(1, options={"hidden": True})
        sheet, percent = book.add_worksheet(), book.add_format({"num_format": "0.0%"})
        quoted_sign = book.add_format({"num_format": '0" %"'})
        sheet.merge_range("A2:A3", "")
        for number, row in enumerate(ROWS):
            for column, style in enumerate((None, percent, quoted_sign)):
                sheet.write(number, column, row[column], style)
        sheet.set_row(4, options={"hidden": True})
    return content.getvalue()


def xls():
    return (Path(__file__).parent / "files" / "synthetic.xls").read_bytes()


def ods():
    def cell(value, row, column):
        if value is None:
            return "<table:covered-table-cell/>"
        if isinstance(value, str):
            span = ' table:number-rows-spanned="2"' if (row, column) == (1, 0) else ""
            text = f"<text:p>{value}</text:p>"
            return f'<table:table-cell office:value-type="string"{span}>{text}</table:table-cell>'
        kind = "percentage" if column == 1 else "float"
        return f'<table:table-cell office:value-type="{kind}" office:value="{value}"/>'

    rows = "".join(
        ('<table:table-row table:visibility="filter">' if number == 4 else "<table:table-row>")
        + "".join(cell(value, number, column) for column, value in enumerate(row))
        + "</table:table-row>"
        for number, row in enumerate(ROWS)
    )
    table = f'<table:table table:name="Data">{rows}</table:table>'
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f"<office:document-content>{table}</office:document-content>",
        }
    )


def xlsb(last_row=4, last_column=2):
    def record(kind, body=b""):
        return (
            bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7])
            + bytes([len(body)])
            + body
        )

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    sheet = record(129) + record(148, struct.pack("<4I", 0, 4, 0, 2)) + record(145)
    for number, row in zip([0, 1, 2, 3, last_row], ROWS, strict=True):
        sheet += record(0, struct.pack("<I7xB5x", number, 0x10 if row is ROWS[4] else 0))
        for column, value in zip([0, 1, last_column], row, strict=True):
            place = struct.pack("<II", column, column == 1)
            if isinstance(value, str):
                sheet += record(6, place + text(value))
            elif value:
                sheet += record(5, place + struct.pack("<d", value))
    sheet += record(146) + record(176, struct.pack("<4I", 1, 2, 0, 0)) + record(130)
    formats = b"".join(record(47, struct.pack("<HH12x", 0, number)) for number in (0, 10))
    book = record(156, bytes(8) + text("rId1") + text("Data")) + record(144) + record(132)
    link = '<Relationships><Relationship Id="%s" Type="%s" Target="%s"/></Relationships>'
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
    return zipped(
        {
            "_rels/.rels": link % ("rId1", kinds + "officeDocument", "xl/workbook.bin"),
            "xl/workbook.bin": book,
            "xl/_rels/workbook.bin.rels": link % ("rId1", kinds + "worksheet", "worksheets/1.bin"),
            "xl/styles.bin": record(617, struct.pack("<I", 2)) + formats + record(618),
            "xl/worksheets/1.bin": sheet,
        }
    )


FORMATS = [xlsx, *(pytest.param(make, marks=pytest.mark.slow) for make in (xls, xlsb, ods))]


@pytest.mark.parametrize("make", FORMATS)
def test_merged_cells_and_percentages_are_read_as_shown_and_stored_so(make):
    sheet = sheet_of(make(), hidden_rows="keep")
    table = reopened(pack_sheet(sheet, None))
    assert sheet.format == make.__name__
    assert labels(table) == ["ill", "ill", "well", "well"]
    assert (shown(table), scale_of(table).unit) == ([8, 7, 5.5, 25], "%")
    assert (shown(table, "b"), scale_of(table, "b").unit) == ([1, 2, 3, 4], None)


@pytest.mark.parametrize("make", FORMATS)
def test_hidden_rows_are_the_callers_to_keep_or_skip(make):
    code, rows, message = refusal(table_of, make())
    assert (code, rows, '"hidden_rows"' in message) == ("hidden_rows", [5], True)
    table = table_of(make(), hidden_rows="skip")
    assert (shown(table), set_aside(table)) == ([8, 7, 5.5], {("hidden_row", None): 1})


def test_percent_cells_among_plain_numbers_need_a_unit_for_those():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["a", 6.5])
        sheet.write(2, 0, 0.08125, book.add_format({"num_format": 10}))
    table = table_of(content.getvalue(), ("a",), decimal=",")
    assert refusal(shown, table)[:2] == ("mixed_units", [3])
    assert shown(table, unit="%") == [6.5, 8.125]


@pytest.mark.slow
def test_a_cell_that_would_take_all_memory_ends_only_the_child_process():
    assert refusal(table_of, xlsb(1_048_575, 16_383))[0] == "limit_exceeded"


@pytest.mark.parametrize("make", FORMATS)
def test_the_cells_of_a_workbook_are_limited(make):
    assert refusal(table_of, make(), limits=Limits(cells=14))[0] == "limit_exceeded"


@pytest.mark.parametrize("make", FORMATS)
def test_a_workbook_that_is_cut_short_is_refused(make):
    assert refusal(table_of, make()[:-600])[0] == "unreadable_file"
