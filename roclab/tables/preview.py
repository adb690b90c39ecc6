"""A table's first rows and its description, to check how it is read before analysing it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from roclab.tables.column import Column, cell_text
from roclab.tables.formats.workbooks.reader import AmbiguousSheetError
from roclab.tables.options import Source
from roclab.tables.sources import Sources
from roclab.tables.stack import locate
from roclab.tables.summary import (
    ColumnSummary,
    Description,
    ResultColumns,
    describe,
    shown_positions,
)

_ROWS, _LONGEST_CELL = 8, 100


@dataclass(frozen=True, kw_only=True)
class PreviewSource(Source):
    """A table to preview."""

    tests: Annotated[
        ResultColumns | None, "If each row is one result: describe each test as well."
    ] = None


@dataclass(frozen=True, kw_only=True)
class Preview:
    """How a table is read."""

    table: Annotated[Description | None, "Null if several sheets could be meant: name a `sheet`."]
    sheets: Annotated[tuple[str, ...], "The names of a workbook's visible sheets."]
    sheet: Annotated[str | None, "The one that was read."] = None
    header_row: Annotated[
        int | None, "The line or sheet row that was taken as the header; 0 if it has none."
    ] = None
    row_numbers: Annotated[tuple[int, ...], "The line or sheet row of each of the first rows."] = ()
    cells: Annotated[
        tuple[tuple[str, ...], ...], "For each column, its cells in those rows, to 100 characters."
    ] = ()


def preview(source: PreviewSource, sources: Sources) -> Preview:
    try:
        sheet = sources.sheet(source, (), "")
    except AmbiguousSheetError as error:
        return Preview(table=None, sheets=tuple(error.sheet_names))
    sources.require_all_used()
    tests = source.tests
    if tests and not (sheet.positions(tests.test) and sheet.positions(tests.value)):
        tests = None  # the caller needs the columns in order to name the right ones
    table = describe(sheet, sources.filenames, tests)
    first = np.arange(min(len(sheet.rows), _ROWS))
    return Preview(
        table=replace(table, columns=tuple(_numbered(table.columns))),
        sheets=tuple(sheet.sheet_names),
        sheet=sheet.sheet_name,
        header_row=sheet.header_row,
        row_numbers=tuple(locate(int(row), sources.filenames)[1] for row in sheet.rows[:_ROWS]),
        cells=tuple(_texts(sheet.column_at(at, "").take(first)) for at in shown_positions(sheet)),
    )


def _numbered(columns: Sequence[ColumnSummary]) -> Iterator[ColumnSummary]:
    """Under the names that a spec knows them by: crp#2 is the second of two named crp."""
    totals = Counter(column.name for column in columns)
    seen: Counter[str] = Counter()
    for column in columns:
        seen[name := column.name] += 1
        yield replace(column, name=f"{name}#{seen[name]}") if totals[name] > 1 else column


def _texts(column: Column) -> tuple[str, ...]:
    cells = (column.label_of(column.cell(index)) for index in range(len(column)))
    return tuple(_printable(cell) for cell in cells)


def _printable(cell: object) -> str:
    """Nested values and bytes, which no analysis can use, are not shown."""
    if cell is not None and not isinstance(cell, str | int | float):
        return "…"
    return (cell_text(cell) or "")[:_LONGEST_CELL].encode(errors="replace").decode()
