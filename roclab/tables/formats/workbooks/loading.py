"""Opens a workbook of any of the four formats as a list of worksheets."""

import io
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, TypeAlias

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from roclab.errors import Fault, InputError
from roclab.limits import Limits
from roclab.tables.formats import child_parser
from roclab.tables.formats.isolation import parse_isolated
from roclab.tables.formats.workbooks.appearance import Appearance
from roclab.tables.formats.workbooks.archive import Archive
from roclab.tables.formats.workbooks.ods import ods_appearance
from roclab.tables.formats.workbooks.xls import xls_appearance
from roclab.tables.formats.workbooks.xlsb import xlsb_appearance
from roclab.tables.formats.workbooks.xlsx import SheetScan, scan_workbook

Rows: TypeAlias = list[list[Any]]

XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
SIGNATURES = (XLS_SIGNATURE, b"PK\x03\x04", b"PK\x05\x06")


@dataclass(frozen=True)
class Worksheet:
    """One sheet. `rows` gives all its rows from A1, or the first so many that hold anything."""

    name: str
    is_visible: bool
    rows: Callable[[int | None], Rows]
    appearance: Callable[[], Appearance]


def load_workbook(content: bytes, limits: Limits, pointer: str) -> tuple[str, list[Worksheet]]:
    """The name of the format, and the worksheets."""

    def isolated(appearance: Callable[[int, str, Rows], Appearance]) -> list[Worksheet]:
        sheets = parse_isolated(child_parser.read_workbook, content, limits=limits, pointer=pointer)
        return [
            Worksheet(name, is_visible, partial(_first, rows), partial(appearance, at, name, rows))
            for at, (name, is_visible, rows) in enumerate(sheets)
        ]

    if content.startswith(XLS_SIGNATURE):
        return "xls", isolated(lambda position, name, rows: xls_appearance(content, position))
    archive = Archive(content, limits, pointer)
    if "xl/workbook.xml" in archive.members:
        return "xlsx", _load_xlsx(content, scan_workbook(archive, limits, pointer))
    if "xl/workbook.bin" in archive.members:
        return "xlsb", isolated(lambda position, name, rows: xlsb_appearance(archive, name))
    if b"opendocument.spreadsheet" in archive.read("mimetype"):
        return "ods", isolated(
            lambda position, name, rows: ods_appearance(archive, name, len(rows), len(rows[0]))
        )
    message = "This zip file is no workbook. Unpack it, and send the files that it holds."
    raise InputError("unsupported_format", Fault(message, pointer))


def _first(rows: Rows, most: int | None) -> Rows:
    start = next((at for at, row in enumerate(rows) if row.count(None) < len(row)), 0)
    return rows if most is None else rows[start : start + most]


def _load_xlsx(content: bytes, scans: dict[str, SheetScan]) -> list[Worksheet]:
    """The scan has bounded the memory that this takes, so it needs no process of its own."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))

    @cache
    def page(name: str) -> CalamineSheet:
        return book.get_sheet_by_name(name, load_merged_cells=scans[name].has_merged_cells)

    def rows(name: str, most: int | None) -> Rows:
        return page(name).to_python(
            most is not None, most, preserve_errors=True, empty_as_none=True
        )

    def appearance(name: str) -> Appearance:
        merged = page(name).merged_cell_ranges if scans[name].has_merged_cells else []
        return replace(scans[name].appearance, merged=merged)

    return [
        Worksheet(
            sheet.name,
            sheet.visible == SheetVisibleEnum.Visible,
            partial(rows, sheet.name),
            partial(appearance, sheet.name),
        )
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
    ]
