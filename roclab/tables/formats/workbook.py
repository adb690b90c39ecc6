"""Excel workbooks."""

import datetime
import io
import struct
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from operator import itemgetter
from typing import Any

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from roclab.errors import Fault, InputError
from roclab.limits import Limits
from roclab.tables.column import cell_text
from roclab.tables.formats.grid import (
    SEARCHED_CELLS,
    SEARCHED_ROWS,
    find_body,
    find_header,
    names_found,
    no_header,
)
from roclab.tables.formats.inflation import require_modest_workbook
from roclab.tables.options import FileOptions
from roclab.tables.sheet import Sheet
from roclab.tables.spelling import listed, name_key, quoted, suggestion, tidy

_PLAIN = {float, int, str, bool, type(None)}
_DAMAGE = (
    *(CalamineError, zipfile.BadZipFile, zlib.error, struct.error, EOFError, OSError),
    *(OverflowError, RuntimeError, ValueError),
)


def read_workbook(
    content: bytes, options: FileOptions, wanted: Collection[str], limits: Limits, pointer: str
) -> Sheet:
    with _refusing_damage(pointer):
        archive = zipfile.ZipFile(io.BytesIO(content))
        if "xl/workbook.xml" not in map(str.lower, archive.namelist()):
            message = "This zip file is no .xlsx workbook. Send the table as .xlsx or CSV."
            raise InputError("unsupported_format", Fault(message, pointer))
        require_modest_workbook(archive, limits, pointer)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        page = _choose(book, options.sheet, wanted, limits, pointer)
        rows = _rows(page)
        _fill_merged(rows, page.merged_cell_ranges, limits, pointer)

    top = options.header_row - 1 if options.header_row else find_header(_top(rows), wanted)
    names = list(map(tidy, _texts(rows[top]))) if top < len(rows) else []
    if not any(names):
        raise no_header(pointer, options.header_row)
    del rows[: top + 1]
    is_filled = np.array([row.count(None) < len(row) for row in rows], bool)
    wordy = (at for at in np.flatnonzero(is_filled).tolist() if float not in map(type, rows[at]))
    suspects = ((index, _texts(rows[index])) for index in wordy)
    body = find_body(names, lambda index: _texts(rows[index]), is_filled, suspects)
    kept = np.flatnonzero(body.is_data)
    data = [rows[index] for index in kept.tolist()]

    @cache
    def fetch(position: int) -> list[Any]:
        cells = list(map(itemgetter(position), data))
        return cells if set(map(type, cells)) <= _PLAIN else list(map(_plain, cells))

    return Sheet("xlsx", names, fetch, kept + top + 2, None, body.units, body.set_aside)


@contextmanager
def _refusing_damage(pointer: str) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A Rust panic arrives as a BaseException whose class cannot be imported.
        if not isinstance(error, _DAMAGE) and type(error).__name__ != "PanicException":
            raise
        message = "The workbook is damaged. Copy the table into a new one, or save it as CSV."
        raise InputError("unreadable_file", Fault(message, pointer)) from None


def _choose(
    book: CalamineWorkbook,
    choice: str | int | None,
    wanted: Collection[str],
    limits: Limits,
    pointer: str,
) -> CalamineSheet:
    """The stated sheet, or else the only visible one that could be meant."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    cells = 0

    def open_sheet(name: str) -> CalamineSheet:
        nonlocal cells
        page = book.get_sheet_by_name(name, load_merged_cells=True)
        height, width = (last + 1 for last in page.end or (-1, -1))
        limits.require("cells", cells := cells + height * width, pointer=pointer)
        return page

    if choice is not None:
        named = [name for name in names if name_key(name) == name_key(str(choice))]
        if isinstance(choice, int) and 1 <= choice <= len(names):
            return open_sheet(names[choice - 1])
        if named:
            return open_sheet(choice if isinstance(choice, str) and choice in named else named[0])
        message = f"There is no sheet {quoted(choice)}. {suggestion(str(choice), names)}"
        raise InputError("unknown_sheet", Fault(message, pointer))

    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    pages = [page for page in map(open_sheet, visible) if page.height]
    if not pages:
        raise no_header(pointer, None)
    if len(pages) > 1:
        fits = [_fit(page, wanted) for page in pages]
        pages = [page for page, fit in zip(pages, fits, strict=True) if fit == max(fits)]
    if len(pages) > 1:
        choices = listed(page.name for page in pages)
        message = f'Several sheets could be meant: {choices}. Name one with "sheet".'
        raise InputError("ambiguous_sheet", Fault(message, pointer))
    return pages[0]


def _fit(page: CalamineSheet, wanted: Collection[str]) -> tuple[int, bool]:
    top = _top(_rows(page, (page.start or (0, 0))[0] + SEARCHED_ROWS))
    return max(names_found(row, wanted) for row in top), page.height > 1 and page.width > 1


def _rows(page: CalamineSheet, most: int | None = None) -> list[list[Any]]:
    return page.to_python(False, most, preserve_errors=True, empty_as_none=True)


def _top(rows: list[list[Any]]) -> list[list[str]]:
    depth = min(SEARCHED_ROWS, SEARCHED_CELLS // max(1, len(rows[0])) + 4) if rows else 0
    return [list(map(str.strip, _texts(row))) for row in rows[:depth]]


def _fill_merged(
    rows: list[list[Any]],
    ranges: Sequence[tuple[tuple[int, int], tuple[int, int]]],
    limits: Limits,
    pointer: str,
) -> None:
    """A cell that is merged downwards, such as a subject's id, holds for each of its rows."""
    spans = sum(max(0, min(bottom, len(rows)) - top) for (top, _), (bottom, _) in ranges)
    limits.require("rows", spans, pointer=pointer)
    for (top, left), (bottom, _) in ranges:
        if top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]


def _texts(row: Sequence[Any]) -> list[str]:
    return [cell_text(_plain(cell)) or "" for cell in row]


def _plain(cell: Any) -> Any:
    """Errors, dates and times as text. Excel turns the titre 1:40 into a time; this undoes it."""
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, datetime.time) and not cell.second and not cell.microsecond:
        return f"{cell.hour}:{cell.minute:02}"
    return cell if type(cell) in _PLAIN else str(cell)
