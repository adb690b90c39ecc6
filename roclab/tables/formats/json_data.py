"""JSON: an object of columns, or a list of row objects."""

from collections import Counter
from functools import cache
from itertools import repeat
from typing import Any

from roclab.errors import Fault, InputError
from roclab.limits import Limits
from roclab.tables.formats.size import require_size
from roclab.tables.sheet import Sheet
from roclab.tables.spelling import name_key


def read_json(data: object, limits: Limits, pointer: str) -> Sheet:
    if isinstance(data, dict) and data:
        return _from_columns(data, limits, pointer)
    if isinstance(data, list) and data:
        return _from_rows(data, limits, pointer)
    message = 'Give an object of columns, {"a": [1, 2]}, or a list of rows, [{"a": 1}, {"a": 2}].'
    raise InputError("invalid_data", Fault(message, pointer))


def _from_columns(data: dict[str, Any], limits: Limits, pointer: str) -> Sheet:
    if strays := [name for name, cells in data.items() if not isinstance(cells, list)]:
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
    return Sheet("json", list(data), columns.__getitem__, range(1, lengths[0] + 1))


def _from_rows(data: list[Any], limits: Limits, pointer: str) -> Sheet:
    limits.require("rows", len(data), pointer=pointer)
    if set(map(type, data)) != {dict}:
        message = "A row must be an object of column names and values."
        strays = (number for number, row in enumerate(data, 1) if type(row) is not dict)
        raise InputError("invalid_data", (Fault(message, pointer, row=row) for row in strays))
    keys = set().union(*data)
    require_size(len(data), len(keys), limits, pointer)
    spellings = _spellings([*data[0], *sorted(keys.difference(data[0]))], data)

    @cache
    def fetch(position: int) -> list[Any]:
        name, *others = spellings[position]
        cells = list(map(dict.get, data, repeat(name)))
        for other in others:
            cells = list(map(dict.get, data, repeat(other), cells))
        return cells

    return Sheet("json", [names[0] for names in spellings], fetch, range(1, len(data) + 1))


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
