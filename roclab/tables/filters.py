"""Applies the conditions of `where` to a table's rows."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from roclab.arrays import BoolArray, IntArray
from roclab.errors import Fault, InputError
from roclab.tables.bounds import between, reading_numbers, results_between
from roclab.tables.column import Column
from roclab.tables.options import Condition, Declarations, TableOptions
from roclab.tables.spelling import Label, label_key, listed, quoted, suggestion
from roclab.tables.table import WideTable
from roclab.tables.values.labels import read_labels
from roclab.tables.values.times import TimeColumn

FILTERED_OUT, MISSING_FILTER_VALUE = "filtered_out", "missing_filter_value"


def apply_where(
    tables: list[WideTable], options: TableOptions, pointer: str, merged: IntArray | None = None
) -> list[WideTable]:
    """Each table's rows that meet the conditions on its columns.

    If the first table's rows will be merged, `merged` gives each one's subject, or -1. An empty
    cell then stands for what the subject's other rows hold.
    """
    conditions = [(f"{pointer}/where/{index}", one) for index, one in enumerate(options.where)]
    for place, condition in conditions:
        name = condition.column
        if not any(table.sheet.positions(name) for table in tables):
            known = suggestion(name, [name for table in tables for name in table.sheet.names])
            fault = Fault(f"There is no column {quoted(name)}. {known}", f"{place}/column", name)
            raise InputError("unknown_column", fault)
    return [
        _filtered(
            table,
            [(place, one) for place, one in conditions if table.sheet.positions(one.column)],
            options,
            merged if table is tables[0] else None,
        )
        for table in tables
    ]


def _filtered(
    table: WideTable,
    conditions: Iterable[tuple[str, Condition]],
    options: TableOptions,
    subjects: IntArray | None,
) -> WideTable:
    """Each condition reads only the rows that the earlier ones have left."""
    for pointer, condition in conditions:
        meets, is_empty = np.ones(table.row_count, bool), np.zeros(table.row_count, bool)
        unmatched: list[Label] = []
        if condition.labels or condition.not_in:
            meets, is_empty, unmatched = _by_label(table, condition, pointer)
        if condition.min is not None or condition.max is not None:
            inside, is_empty = _by_bounds(table, condition, options, pointer)
            meets &= inside
        if subjects is not None:
            owners = subjects[table.kept]
            has_met, has_failed = (
                np.isin(owners, owners[rows & ~is_empty & (owners >= 0)])
                for rows in (meets, ~meets)
            )
            meets |= is_empty & has_met & ~has_failed
        if not meets.any():
            held = read_labels(table.column(condition.column, pointer), table.absences).names
            message = f"No row meets this condition. The column holds {listed(held)}."
            raise InputError("empty_table", Fault(message, pointer, condition.column))
        reasons = {FILTERED_OUT: ~meets & ~is_empty, MISSING_FILTER_VALUE: ~meets & is_empty}
        table = table.without(reasons, condition.column)
        table.unmatched_labels += tuple((condition.column, label) for label in unmatched)
    return table


def _by_label(
    table: WideTable, condition: Condition, pointer: str
) -> tuple[BoolArray, BoolArray, list[Label]]:
    """Which rows meet `in` and `not_in`, which are empty, and the labels that no row holds."""
    named = (*(condition.labels or ()), *(condition.not_in or ()))
    absences = table.conventions(Declarations(real=named)).absences  # NA may be sodium
    labels = read_labels(table.column(condition.column, f"{pointer}/column"), absences)
    codes = {label: -1 if label_key(label) == "" else labels.find(label) for label in named}

    def holds(wanted: tuple[Label, ...]) -> BoolArray:
        return np.isin(labels.codes, [code for code in map(codes.get, wanted) if code is not None])

    meets = ~holds(condition.not_in or ()) & (holds(condition.labels) if condition.labels else True)
    return meets, labels.codes < 0, [label for label, code in codes.items() if code is None]


def _by_bounds(
    table: WideTable, condition: Condition, options: TableOptions, pointer: str
) -> tuple[BoolArray, BoolArray]:
    """Which rows meet `min` and `max`, and which are empty."""
    low, high = condition.min, condition.max
    if not isinstance(low, str) and not isinstance(high, str):
        with reading_numbers(condition.column, condition.read_as) as reading:
            results = table.measurements(reading, pointer=f"{pointer}/column")
        return results_between(results, low, high), ~results.present

    column = table.sheet.column(condition.column, f"{pointer}/column")
    times = TimeColumn(options, column).read(table.kept)
    meets = times.present
    for key, text in (("min", low), ("max", high)):
        if text is None:
            continue
        cell = Column(condition.column, pa.array([text]), range(1), pointer)
        try:
            bound = TimeColumn(options, cell).read(np.zeros(table.row_count, np.int64))
        except InputError:
            message = "Must be a number, or a time such as 2024-03-01 or 2024-03-01 14:30."
            raise InputError("invalid_spec", Fault(message, f"{pointer}/{key}")) from None
        # A date as a bound takes in its whole day.
        edge = bound.seconds + bound.spans if key == "max" else bound.seconds
        bound = replace(bound, seconds=edge, spans=np.zeros(table.row_count))
        inside, uncertain = between(
            *times.since(bound), *((0, None) if key == "min" else (None, 0))
        )
        if len(cells := np.flatnonzero(uncertain)):
            message = f'This time may lie on either side of "{key}". {times.doubt(bound, cells[0])}'
            raise column.error("invalid_time", table.kept[cells], message)
        meets &= inside
    return meets, ~times.present
