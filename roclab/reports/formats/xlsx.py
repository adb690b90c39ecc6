"""The report's tables as a workbook: one sheet each, with numbers as numbers."""

import io
from typing import Any

from xlsxwriter import Workbook

from roclab.analysis.results import StudyResult
from roclab.document.blocks import Document, FormattedTable, Paragraph
from roclab.document.text import shortened
from roclab.reports.compose import compose
from roclab.tables import Label

# Excel's own limits
MOST_ROWS = 1_048_000
LONGEST_TEXT = 32_767
HEADER_ROW = 3


def xlsx(result: StudyResult) -> bytes:
    document, file = compose(result, MOST_ROWS), io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:  # or patient data would pass through /tmp
        styles = {
            "title": book.add_format({"bold": True, "font_size": 13}),
            "heading": book.add_format({"bold": True, "bottom": 1, "text_wrap": True}),
            "prose": book.add_format({"text_wrap": True, "valign": "top"}),
        }
        _summary(book.add_worksheet("Summary"), document, styles)
        for section in document.sections:
            for block in section.blocks:
                if isinstance(block, FormattedTable):
                    _table(book.add_worksheet(block.name), block, styles)
    return file.getvalue()


def _summary(sheet: Any, document: Document, styles: dict[str, Any]) -> None:
    sheet.set_column(0, 0, 28, styles["prose"])
    sheet.set_column(1, 1, 110, styles["prose"])
    _write(sheet, 0, 0, document.title, styles["title"])
    _write(sheet, 1, 1, f"{document.subtitle} Percentages are proportions in the tables.")
    row = 2
    for section in document.sections:
        if paragraphs := [block for block in section.blocks if isinstance(block, Paragraph)]:
            _write(sheet, row := row + 1, 0, section.heading, styles["title"])
            for paragraph in paragraphs:
                _write(sheet, row := row + 1, 0, paragraph.lead)
                _write(sheet, row, 1, paragraph.text)
            row += 1


def _table(sheet: Any, table: FormattedTable, styles: dict[str, Any]) -> None:
    _write(sheet, 0, 0, table.caption, styles["title"])
    _write(sheet, 1, 0, table.note)
    for column, (title, values) in enumerate(table.value_columns().items()):
        _write(sheet, HEADER_ROW, column, title, styles["heading"])
        for row, value in enumerate(values, HEADER_ROW + 1):
            _write(sheet, row, column, value)
        longest = max((len(value) for value in values if isinstance(value, str)), default=0)
        sheet.set_column(column, column, min(max(longest + 2, 14), 70))
    sheet.freeze_panes(HEADER_ROW + 1, 0)


def _write(sheet: Any, row: int, column: int, value: Label | None, style: Any = None) -> None:
    """Never `sheet.write`, which would make a formula of "=1+1" and a link of an address."""
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, int | float):
        sheet.write_number(row, column, value)
    elif value:
        text = shortened(value, LONGEST_TEXT)
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter takes such a string for its own XML. In pieces, it is escaped.
            sheet.write_rich_string(row, column, text[0], text[1], text[2:])
        else:
            sheet.write_string(row, column, text, style)
