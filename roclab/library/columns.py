"""Lists, arrays, Series and data frames as the columns of a spec's inline `data`.

An array stays an array: of NumPy if it holds doubles, and else of Arrow.
Only a column of mixed types becomes a list.
"""

import math
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, time
from decimal import Decimal
from itertools import chain
from operator import eq
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roclab.errors import Fault, InputError
from roclab.tables.column import Cells, is_doubles, plain_array
from roclab.tables.spelling import quoted

_JSON_TYPES = {str, int, bool, type(None)}


def inline_data(table: Any, pointer: str) -> Any:
    """A table in memory as `data`. What is no table is passed on, for the pipeline to refuse."""
    if _is_pandas(table, "DataFrame"):
        named = [name for name in table.index.names if name is not None and name not in table]
        index = [(name, table.index.get_level_values(name)) for name in named]
        return _columns([*_pandas_columns(table), *index], pointer)
    if isinstance(table, Mapping):
        if not any(map(is_column, table.values())) or _is_document(table):
            return _nested(table)
        _require_one_index(table, pointer)
        return _columns(table.items(), pointer)
    if isinstance(table, np.ndarray) and table.dtype.names:
        return _columns([(name, table[name]) for name in table.dtype.names], pointer)
    if hasattr(table, "__arrow_c_stream__"):
        with suppress(pa.ArrowInvalid):  # the stream of a single column
            frame = pa.RecordBatchReader.from_stream(table).read_all()
            return _columns(list(zip(frame.column_names, frame.columns, strict=True)), pointer)
    if isinstance(table, list | tuple):
        return _rows(table)
    message = (
        "Give a data frame, a dict of named columns, a list of rows, or the path of a file, "
        f"and not this {type(table).__name__}."
    )
    raise InputError("invalid_data", Fault(message, pointer))


def is_column(value: object) -> bool:
    """Whether this is a sequence of cells, as opposed to a single value or a mapping."""
    if isinstance(value, str | bytes | Mapping | np.generic):
        return False
    return isinstance(value, Sequence) or any(
        hasattr(value, name) for name in ("__array__", "__arrow_c_stream__")
    )


def _pandas_columns(frame: Any) -> Iterable[tuple[Any, Any]]:
    """Making a Series costs more than a short column is worth, so a wide frame makes few."""
    if len(frame.columns) <= len(frame):
        return list(frame.items())
    is_double = np.array([dtype == np.float64 for dtype in frame.dtypes], bool)
    doubles = iter(frame.loc[:, is_double].to_numpy().T)
    others = (column for _, column in frame.loc[:, ~is_double].items())
    return zip(frame.columns, (next(doubles if one else others) for one in is_double), strict=True)


def _is_document(table: Mapping[Any, Any]) -> bool:
    """Whether its keys mark a FHIR resource or one of pandas' JSON layouts, and not columns."""
    return "resourceType" in table or (
        "data" in table and ("schema" in table or "columns" in table)
    )


def _is_pandas(value: object, kind: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, getattr(pandas, kind))


def _require_one_index(columns: Mapping[Any, Any], pointer: str) -> None:
    """Pairing Series by position would be as much a guess as pairing them by their index."""
    others = [(name, one) for name, one in columns.items() if type(one) is not np.ndarray]
    series = [(str(name), one) for name, one in others if _is_pandas(one, "Series")]
    for name, one in series[1:]:
        first_name, first = series[0]
        if len(one) == len(first) and not one.index.equals(first.index):
            message = (
                f"The Series {quoted(name)} and {quoted(first_name)} have different indexes, so "
                "their rows may not belong together. Join them in one data frame, or pass "
                ".to_numpy() of each to pair them by position."
            )
            raise InputError("mismatched_index", Fault(message, pointer, name))


def _columns(columns: Collection[tuple[Any, Any]], pointer: str) -> dict[str, Cells]:
    data = {
        str(name): own if is_doubles(own) else _cells(own, str(name), pointer)
        for name, own in columns
    }
    if len(data) < len(columns):
        [(name, uses)] = Counter(str(name) for name, _ in columns).most_common(1)
        message = f"The name {quoted(name)} occurs {uses} times. Rename or drop one."
        raise InputError("duplicate_column", Fault(message, pointer, name))
    return data


def _cells(column: Any, name: str, pointer: str) -> Cells:
    if not is_column(column):
        return None  # which the pipeline refuses
    if isinstance(column, Sequence):
        return _from_objects(column)
    if len(shape := getattr(column, "shape", (0,))) != 1:
        message = (
            f"A column must have one value for each row, but this has the shape {shape}. "
            "Choose one column of it, such as [:, 1]."
        )
        raise InputError("invalid_data", Fault(message, pointer, name))
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return _from_arrow(column)
    is_numpy = isinstance(getattr(column, "dtype", None), np.dtype)
    if not is_numpy and hasattr(column, "__arrow_c_stream__") and not _holds_objects(column):
        with suppress(pa.ArrowException):  # such as categories of mixed types
            return _from_arrow(pa.chunked_array(column))
    return _from_numpy(column if isinstance(column, np.ma.MaskedArray) else np.asarray(column))


def _holds_objects(column: Any) -> bool:
    """polars would give the addresses of Python objects to Arrow."""
    return str(getattr(column, "dtype", "")) == "Object"


def _from_numpy(array: Any) -> Cells:
    values, kind = np.ma.getdata(array), array.dtype.kind
    if kind == "m":
        return _unreadable(array)
    if kind not in "biufUM":
        return _from_objects(array.tolist())
    native = np.float64 if kind == "f" and values.itemsize > 8 else values.dtype.newbyteorder("=")
    values = values.astype(native, copy=False)
    if kind == "M" and np.datetime_data(values.dtype)[0] in ("Y", "M", "W", "h", "m"):
        values = values.astype("datetime64[s]")  # Arrow lacks these units
    mask = np.ma.getmaskarray(array) if np.ma.is_masked(array) else None
    if mask is not None and kind == "M":
        mask = mask | np.isnat(values)
    return _from_arrow(pa.array(values, mask=mask))


def _from_arrow(array: Any) -> Cells:
    if isinstance(array, pa.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    if pa.types.is_dictionary(array.type):
        values = _from_arrow(array.dictionary)
        return _unreadable(array) if isinstance(values, list) else values.take(array.indices)
    if pa.types.is_duration(array.type):
        return _unreadable(array)
    try:
        array = plain_array(array)
    except pa.ArrowException:  # lists, or bytes that are not text
        return _unreadable(array)
    if pa.types.is_floating(array.type) and (is_nan := pc.is_nan(array)).true_count:
        return pc.if_else(is_nan, None, array)
    return array


def _unreadable(array: Any) -> Cells:
    """Cells that are refused only if they are used. A duration is one, since its unit is unsaid."""
    return [[]] * len(array)


def _from_objects(cells: Sequence[Any]) -> Cells:
    types = set(map(type, cells))
    if types <= _JSON_TYPES:
        return list(cells)
    if len(types) == 1 and isinstance(cells[0], float | np.number | np.bool_):
        array = np.array(cells)
        if array.dtype.kind in "biuf":
            return _from_numpy(array)
    return list(cells) if _are_json(cells) else list(map(_cell, cells))


def _are_json(cells: Sequence[Any]) -> bool:
    """Whether `_cell` would leave them all as they are. Only NaN differs from itself."""
    return set(map(type, cells)) <= {*_JSON_TYPES, float} and all(map(eq, cells, cells))


def _rows(rows: Sequence[Any]) -> Any:
    is_plain = set(map(type, rows)) == {dict} and set(map(type, set().union(*rows))) == {str}
    if is_plain and _are_json(list(chain.from_iterable(map(dict.values, rows)))):
        return list(rows)
    return _nested(rows)


def _nested(value: Any) -> Any:
    """Rows, or a FHIR resource."""
    if isinstance(value, Mapping):
        return {str(key): _nested(inner) for key, inner in value.items()}
    return list(map(_nested, value)) if isinstance(value, list | tuple) else _cell(value)


def _cell(value: Any) -> Any:
    """A value as JSON would have it. One that JSON lacks becomes a list, which no column takes."""
    if type(value) in _JSON_TYPES:
        return value
    if isinstance(value, np.floating):
        value = float(str(value))  # so that a single-precision 0.1 equals the cutoff 0.1
    elif isinstance(value, np.datetime64):
        return None if np.isnat(value) else str(value)
    elif isinstance(value, np.integer | np.bool_) and not isinstance(value, np.timedelta64):
        return value.item()
    if isinstance(value, float | Decimal):
        return None if math.isnan(value) else float(value)
    pandas = sys.modules.get("pandas")
    if value is np.ma.masked or (pandas and (value is pandas.NA or value is pandas.NaT)):
        return None
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, str):
        return str.__str__(value)
    return int(value) if isinstance(value, int) else []
