"""Finds the table in a workbook, and reads its cells as the spreadsheet shows them."""

import datetime
import struct
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from operator import itemgetter
from typing import Any
from xml.parsers.expat import ExpatError

import numpy as np
from python_calamine import CalamineError, CellError

from roclab.arrays import BoolArray, IntArray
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
    numbered_names,
)
from roclab.tables.formats.size import require_size
from roclab.tables.formats.workbooks.appearance import Appearance
from roclab.tables.formats.workbooks.loading import Rows, Worksheet, load_workbook
from roclab.tables.options import FileOptions
from roclab.tables.sheet import TOP_ROWS, SetAside, Sheet
from roclab.tables.spelling import listed, name_key, quoted, suggestion, tidy

_PLAIN = {float, int, str, bool, type(None)}
_DAMAGE = (
    *(CalamineError, zipfile.BadZipFile, zlib.error, struct.error, ExpatError, EOFError, OSError),
    *(LookupError, OverflowError, RuntimeError, ValueError),
)


class AmbiguousSheetError(InputError):
    """Several of a workbook's sheets could hold the table."""

    def __init__(self, sheet_names: Sequence[str], pointer: str) -> None:
        message = f'Several sheets could be meant: {listed(sheet_names)}. Name one with "sheet".'
        super().__init__("ambiguous_sheet", Fault(message, pointer))
        self.sheet_names = sheet_names


def read_workbook(
    content: bytes, options: FileOptions, wanted: Collection[str], limits: Limits, pointer: str
) -> Sheet:
    with _refusing_damage(pointer):
        format, worksheets = load_workbook(content, limits, pointer)
        worksheet = _choose(worksheets, options.sheet, wanted, pointer)
        if not (rows := worksheet.rows(None)):
            raise no_header(pointer, None)
        appearance = worksheet.appearance()
    require_size(len(rows), len(rows[0]), limits, pointer)
    is_percent = _percent_cells(appearance, rows)
    _fill_merged(rows, appearance, is_percent, limits, pointer)

    top = find_header(_top(rows), wanted) if options.header_row is None else options.header_row - 1
    header = _texts(rows[top]) if 0 <= top < len(rows) else []
    names = numbered_names(len(rows[0])) if top < 0 else list(map(tidy, header))
    if not any(names):
        raise no_header(pointer, options.header_row)
    below = rows[top + 1 :]
    is_filled = np.array([row.count(None) < len(row) for row in below], bool)
    wordy = (at for at in np.flatnonzero(is_filled).tolist() if float not in map(type, below[at]))
    suspects = ((index, _texts(below[index])) for index in wordy)
    body = find_body(names, lambda index: _texts(below[index]), is_filled, suspects)
    filled = np.flatnonzero(body.is_data) + top + 1
    kept = _without_hidden(filled, appearance, len(rows), options.hidden_rows, pointer)
    hidden = (SetAside("hidden_row", len(filled) - len(kept)),) if len(kept) < len(filled) else ()
    data = [rows[index] for index in kept.tolist()]
    units = body.units | {
        column: "%" for column, flags in is_percent.items() if _scale(data, column, flags[kept])
    }
    return Sheet(
        format,
        names,
        cache(lambda position: _column(data, position)),
        kept + 1,
        units=units,
        set_aside=body.set_aside + hidden,
        peek=lambda position: _column(data[:TOP_ROWS], position),
        header_row=top + 1,
        sheet_name=worksheet.name,
        sheet_names=[sheet.name for sheet in worksheets if sheet.is_visible],
    )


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
    sheets: list[Worksheet], choice: str | int | None, wanted: Collection[str], pointer: str
) -> Worksheet:
    """The stated sheet, or else the only visible one that could be meant."""
    if isinstance(choice, int) and 1 <= choice <= len(sheets):
        return sheets[choice - 1]
    if choice is not None:
        if named := [sheet for sheet in sheets if name_key(sheet.name) == name_key(str(choice))]:
            return min(named, key=lambda sheet: sheet.name != choice)
        known = suggestion(str(choice), [sheet.name for sheet in sheets])
        message = f"There is no sheet {quoted(choice)}. {known}"
        raise InputError("unknown_sheet", Fault(message, pointer))

    sheets = [sheet for sheet in sheets if sheet.is_visible and sheet.rows(1)]
    if not sheets:
        raise no_header(pointer, None)
    if len(sheets) > 1:
        fits = [_fit(_top(sheet.rows(SEARCHED_ROWS)), wanted) for sheet in sheets]
        best = max(fits)
        sheets = [sheet for sheet, fit in zip(sheets, fits, strict=True) if fit == best]
    if len(sheets) > 1:
        raise AmbiguousSheetError([sheet.name for sheet in sheets], pointer)
    return sheets[0]


def _fit(top: list[list[str]], wanted: Collection[str]) -> tuple[int, bool]:
    is_table = len(top) > 1 and any(sum(map(bool, row)) > 1 for row in top)
    return max(names_found(row, wanted) for row in top), is_table


def _top(rows: Rows) -> list[list[str]]:
    depth = min(SEARCHED_ROWS, SEARCHED_CELLS // max(1, len(rows[0])) + 4)
    return [list(map(str.strip, _texts(row))) for row in rows[:depth]]


def _without_hidden(
    rows: IntArray, appearance: Appearance, height: int, choice: str | None, pointer: str
) -> IntArray:
    """A filter may choose the study's patients, or be left over from browsing. The caller knows."""
    is_hidden = np.zeros(height, bool)
    for span in appearance.hidden_rows if choice != "keep" else ():
        is_hidden[span.start : span.stop] = True
    if choice is None and len(hidden := rows[is_hidden[rows]]):
        message = (
            f"{len(hidden):,} of the {len(rows):,} rows are hidden, perhaps by a filter. Give "
            '"hidden_rows": "skip" to use only the visible rows, or "keep" to use all.'
        )
        raise InputError("hidden_rows", Fault(message, pointer, row=int(hidden[0]) + 1))
    return np.compress(~is_hidden[rows], rows)


def _percent_cells(appearance: Appearance, rows: Rows) -> dict[int, BoolArray]:
    """For each column that has any, which rows are shown as percentages."""
    return {
        column: np.isin(np.arange(len(rows)), found)
        for column, found in appearance.percent_rows.items()
        if 0 <= column < len(rows[0])
    }


def _scale(data: Rows, column: int, is_percent: BoolArray) -> bool:
    """Turn a cell that shows 8% from 0.08 into 8. Return whether % is the whole column's unit."""
    is_number = np.array([type(row[column]) in (int, float) for row in data], bool)
    chosen = np.flatnonzero(is_number & is_percent).tolist()
    is_whole = len(chosen) == is_number.sum()
    for index in chosen:
        percent = data[index][column] * 100
        # Spreadsheets keep 15 digits. The fixed places cannot be taken for a group of thousands.
        data[index][column] = float(f"{percent:.15g}") if is_whole else f"{percent:.12f}%"
    return is_whole and bool(chosen)


def _fill_merged(
    rows: Rows,
    appearance: Appearance,
    is_percent: dict[int, BoolArray],
    limits: Limits,
    pointer: str,
) -> None:
    """A cell that is merged downwards, such as a subject's id, holds for each of its rows."""
    spans = sum(max(0, min(bottom, len(rows)) - top) for (top, _), (bottom, _) in appearance.merged)
    limits.require("rows", spans, pointer=pointer)
    for (top, left), (bottom, _) in appearance.merged:
        if top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
            if left in is_percent:
                is_percent[left][top : bottom + 1] = is_percent[left][top]


def _column(data: Rows, position: int) -> list[Any]:
    cells = list(map(itemgetter(position), data))
    types = set(map(type, cells))
    if datetime.datetime in types:  # calamine gives midnight as a bare date
        cells = [f"{cell} 00:00:00" if type(cell) is datetime.date else cell for cell in cells]
    return cells if types <= _PLAIN else list(map(_plain, cells))


def _texts(row: Sequence[Any]) -> list[str]:
    return [cell_text(_plain(cell)) or "" for cell in row]


def _plain(cell: Any) -> Any:
    """Errors, dates and times as text. Excel turns the titre 1:40 into a time; this undoes it."""
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, datetime.time) and not cell.second and not cell.microsecond:
        return f"{cell.hour}:{cell.minute:02}"
    return cell if type(cell) in _PLAIN else str(cell)
