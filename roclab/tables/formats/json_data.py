"""JSON: an object of columns, a list of row objects, or one of pandas' layouts."""

import math
from collections import Counter
from collections.abc import Collection
from functools import cache, partial
from itertools import chain, islice, repeat
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa

from roclab.errors import Fault, InputError
from roclab.limits import Limits
from roclab.tables.column import Cells, is_doubles
from roclab.tables.formats.grid import SEARCHED_CELLS, names_found
from roclab.tables.formats.size import require_size
from roclab.tables.sheet import TOP_ROWS, Sheet
from roclab.tables.spelling import name_key


def read_json(data: object, wanted: Collection[str], limits: Limits, pointer: str) -> Sheet:
    match data:
        case {"schema": {"fields": list()}, "data": list(rows)}:  # pandas' orient="table"
            data = rows
        case {"columns": list(names), "data": list([list(), *_] as rows)}:  # orient="split"
            return _from_lists(names, rows, limits, pointer)
        case list([[str(), *_] as header, *_]) if set(map(type, header)) == {str}:
            return _from_lists(list(header), data[1:], limits, pointer)
        case dict() if set(map(type, data.values())) == {dict}:  # orient="columns" or "index"
            if not _is_keyed_by_row(data, wanted):
                return _from_indexed_columns(data, limits, pointer)
            data = list(data.values())
    if isinstance(data, dict) and data:
        return _from_columns(data, limits, pointer)
    if isinstance(data, list) and data:
        return _from_rows(data, limits, pointer)
    message = 'Give an object of columns, {"a": [1, 2]}, or a list of rows, [{"a": 1}, {"a": 2}].'
    raise InputError("invalid_data", Fault(message, pointer))


def _is_keyed_by_row(data: dict[str, dict[str, Any]], wanted: Collection[str]) -> bool:
    """Whether the outer keys of an object of objects are row names, and not column names."""
    outer, inner = (
        list(islice(keys, SEARCHED_CELLS)) for keys in (data, next(iter(data.values())))
    )
    if names_found(outer, wanted) == len(wanted) > 0:
        return False
    is_numbered = all(map(str.isdecimal, outer)) and not all(map(str.isdecimal, inner))
    return is_numbered or names_found(inner, wanted) > names_found(outer, wanted)


def _from_indexed_columns(data: dict[str, dict[str, Any]], limits: Limits, pointer: str) -> Sheet:
    """Cells are paired by their keys, never by their order."""
    index = dict.fromkeys(chain.from_iterable(data.values()))
    require_size(len(index), len(data), limits, pointer)
    columns = {name: list(map(cells.get, index)) for name, cells in data.items()}
    return _from_columns(columns, limits, pointer)


def _from_lists(names: list[Any], rows: list[Any], limits: Limits, pointer: str) -> Sheet:
    require_size(len(rows), len(names), limits, pointer)
    uneven = [
        at for at, row in enumerate(rows, 1) if type(row) is not list or len(row) != len(names)
    ]
    if uneven:
        message = f"A row must be a list of {len(names)} values: write null for a missing one."
        raise InputError("ragged_row", (Fault(message, pointer, row=row) for row in uneven))
    return Sheet(
        "json",
        list(map(str, names)),
        cache(lambda position: list(map(itemgetter(position), rows))),
        range(1, len(rows) + 1),
        peek=lambda position: [row[position] for row in rows[:TOP_ROWS]],
    )


def _from_columns(data: dict[str, Any], limits: Limits, pointer: str) -> Sheet:
    if strays := [name for name, cells in data.items() if not _is_column(cells)]:
        message = "A column must be a list of values."
        raise InputError("invalid_data", (Fault(message, pointer, name) for name in strays))
    columns = list(data.values())
    lengths = list(map(len, columns))
    if min(lengths) != max(lengths):
        usual = Counter(lengths).most_common(1)[0][0]
        advice = "Columns must be equally long: write null for a missing value."
        raise InputError(
            "unequal_columns",
            (
                Fault(f"This column has {length} values, not {usual}. {advice}", pointer, name)
                for name, length in zip(data, lengths, strict=True)
                if length != usual
            ),
        )
    require_size(lengths[0], len(columns), limits, pointer)

    def fetch(position: int) -> Cells:
        cells = columns[position]
        if not is_doubles(cells):
            return cells
        return pa.array(cells, from_pandas=bool(np.isnan(cells).any()))  # NaN becomes null

    def peek(position: int) -> Cells:
        cells = columns[position]
        if not is_doubles(cells):
            return cells
        return [None if math.isnan(cell) else cell for cell in cells[:TOP_ROWS].tolist()]

    rows = range(1, lengths[0] + 1)
    return Sheet("json", list(data), fetch, rows, peek=peek, unconverted=columns.__getitem__)


def _is_column(cells: object) -> bool:
    return is_doubles(cells) or isinstance(cells, (list, pa.Array))


def _from_rows(data: list[Any], limits: Limits, pointer: str) -> Sheet:
    limits.require("rows", len(data), pointer=pointer)
    if set(map(type, data)) != {dict}:
        message = "A row must be an object of column names and values."
        strays = (number for number, row in enumerate(data, 1) if type(row) is not dict)
        raise InputError("invalid_data", (Fault(message, pointer, row=row) for row in strays))
    keys = set().union(*data)
    require_size(len(data), len(keys), limits, pointer)
    spellings = _spellings([*data[0], *sorted(keys.difference(data[0]))], data)

    def cells_of(rows: list[dict[str, Any]], position: int) -> list[Any]:
        name, *others = spellings[position]
        cells = list(map(dict.get, rows, repeat(name)))
        for other in others:
            cells = list(map(dict.get, rows, repeat(other), cells))
        return cells

    return Sheet(
        "json",
        [names[0] for names in spellings],
        cache(partial(cells_of, data)),
        range(1, len(data) + 1),
        peek=partial(cells_of, data[:TOP_ROWS]),
    )


def _spellings(keys: list[str], data: list[dict[str, Any]]) -> list[list[str]]:
    """Each column's keys: "CRP" in some rows and "crp" in the others are one column."""
    alike: dict[str, list[str]] = {}
    for key in keys:
        alike.setdefault(name_key(key), []).append(key)
    columns = []
    for names in alike.values():
        if len(names) > 1 and any(sum(map(row.__contains__, names)) > 1 for row in data):
            columns += [[name] for name in names]
        else:
            columns.append(names)
    return columns
