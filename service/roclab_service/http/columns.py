"""Parses a body whose `data` has long columns of decimals, and gives those columns as arrays.

A Python object for each of a million results would take most of a request's time and memory.
"""

import secrets
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import orjson

from roclab.arrays import FloatArray
from roclab.tables.column import doubles

PIECE_BYTES = 2**14  # the objects of so short a piece stay in the processor's cache


def parse_with_arrays(text: bytes, long_lists: Sequence[slice]) -> Any:
    """The text's value, or None if it is not valid JSON. Only the whole text can tell where."""
    marker, parts, start = secrets.token_hex(16), [], 0
    for place, span in enumerate(long_lists):
        parts += text[start : span.start], orjson.dumps({marker: place})
        start = span.stop
    unparsed = set(range(len(long_lists)))

    def filled(value: Any, key: object = None, is_column: bool = False) -> Any:
        if isinstance(value, list):
            is_nested = unparsed and not {dict, list}.isdisjoint(map(type, value))
            return list(map(filled, value)) if is_nested else value
        if not isinstance(value, dict):
            return value
        if marker not in value:
            return {name: filled(inner, name, key == "data") for name, inner in value.items()}
        unparsed.remove(value[marker])
        span = long_lists[value[marker]]
        if is_column and _holds_decimals(text, span):
            return np.concatenate(list(_pieces(text, span)))
        return orjson.loads(memoryview(text)[span])

    try:
        body = filled(orjson.loads(b"".join([*parts, text[start:]])))
    except ValueError:
        return None
    return None if unparsed else body  # a repeated key has hidden one


def _holds_decimals(text: bytes, span: slice) -> bool:
    """Whole numbers may be ids, which a double would round. True and false are no numbers."""
    has_point, *has_booleans = (text.find(b, span.start, span.stop) >= 0 for b in b".tf")
    return has_point and not any(has_booleans)


def _pieces(text: bytes, span: slice) -> Iterator[FloatArray]:
    start, stop = span.start + 1, span.stop - 1
    while start <= stop:
        comma = text.find(b",", start + PIECE_BYTES, stop)
        piece = text[start : stop if comma < 0 else comma]
        if not (cells := orjson.loads(b"[%b]" % piece)):
            raise ValueError("a comma has no value beside it")
        yield np.array(cells, float) if b"n" in piece else doubles(cells)  # null becomes NaN
        start += len(piece) + 1
