"""Thousands of columns of numbers at once, as a screen needs them."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from roclab.arrays import BoolArray, FloatArray, IntArray
from roclab.errors import InputError
from roclab.tables.column import Cells, Column
from roclab.tables.options import Reading
from roclab.tables.values.placeholders import nines_rows
from roclab.tables.values.results import Conventions, parse_cells

CELLS_AT_ONCE = 2**16  # so few stay in the processor's cache


class NumericColumns(NamedTuple):
    names: list[str]
    values: FloatArray  # columns × rows, in the order of their results; NaN where there is none
    others: list[str]  # the names of the columns that hold no numbers


def plain_numbers(
    columns: Sequence[Cells], conventions: Conventions
) -> tuple[FloatArray, BoolArray]:
    """The columns' values, and which of them hold nothing but plain numbers and missing results.

    Columns of one type are stacked and read as one, which is many times quicker than one by one.
    Any other column must be read alone, since its units, limits and placeholders are its own.
    """
    rows = len(columns[0]) if columns else 0
    values, is_plain = np.empty((len(columns), rows)), np.ones(len(columns), bool)
    declared = [label for label in conventions.absences.missing if not isinstance(label, str)]
    step = CELLS_AT_ONCE // max(rows, 1) + 1
    for alike in _by_type(columns):
        for start in range(0, len(alike), step):
            places = alike[start : start + step]
            parts = list(map(columns.__getitem__, places.tolist()))
            try:
                cells = _joined(parts)
                parsed = parse_cells(
                    Column("", cells, range(len(cells)), ""), Reading(column=""), conventions
                )
            except (InputError, pa.ArrowException):
                is_plain[places] = False
                continue
            odd = parsed.rows_where(lambda cell: cell.fault or cell.sign or cell.unit or cell.flag)
            suspect = np.append(
                nines_rows(parsed.values), np.flatnonzero(np.isin(parsed.values, declared))
            )
            is_plain[places[np.concatenate([odd, suspect]) // rows]] = False
            values[places] = parsed.values.reshape(-1, rows)
    return values, is_plain


def _by_type(columns: Sequence[Cells]) -> list[IntArray]:
    """The places of the columns that can be stacked."""
    if set(map(type, columns)) in ({np.ndarray}, {list}):
        return [np.arange(len(columns))]
    places: dict[object, list[int]] = defaultdict(list)
    for place, cells in enumerate(columns):
        places[type(cells) if type(cells) in (np.ndarray, list) else cells.type.id].append(place)
    return list(map(np.array, places.values()))


def _joined(alike: Sequence[Cells]) -> Cells:
    if isinstance(alike[0], list):
        return list(chain.from_iterable(alike))
    if isinstance(alike[0], np.ndarray):
        return pa.array(np.concatenate(alike))
    return pa.concat_arrays(alike)
