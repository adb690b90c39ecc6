"""Parses a body whose `data` has long columns of decimals or digits, and gives those as arrays.

A Python object for each of a million results would take most of a request's time and memory.
"""

import secrets
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import orjson
import pyarrow as pa

from roclab.arrays import FloatArray
from roclab.tables.column import doubles
from roclab.tables.spelling import EXACT_INTEGERS

PIECE_BYTES = 2**15  # the objects of so short a piece stay in the processor's cache


def parse_with_arrays(text: bytes, long_lists: Sequence[slice]) -> Any:
    """The text's value, or None if it is not valid JSON. Only the whole text can tell where."""
    lists = _LongLists(text, long_lists)
    try:
        body = lists.filled(orjson.loads(lists.text_without()))
    except ValueError:
        return None
    return None if lists.unparsed else body  # a repeated key has hidden one


class _LongLists:
    """Takes long lists out of a text, and puts their values into what is parsed of the rest."""

    def __init__(self, text: bytes, spans: Sequence[slice]) -> None:
        self._text, self._marker = text, secrets.token_hex(16)
        self.unparsed = dict(enumerate(spans))

    def text_without(self) -> bytes:
        parts: list[bytes] = []
        start = 0
        for place, span in self.unparsed.items():
            parts += self._text[start : span.start], orjson.dumps({self._marker: place})
            start = span.stop
        return b"".join([*parts, self._text[start:]])

    def filled(self, value: Any, in_data: bool = False) -> Any:
        if self._stands_in(value):
            return self._list(self.unparsed.pop(value[self._marker]))
        if isinstance(value, list) and self.unparsed and {dict, list} & set(map(type, value)):
            return [self.filled(item, in_data) for item in value]
        if not isinstance(value, dict):
            return value
        return {
            key: self._table(inner)
            if key == "data" and not in_data
            else self.filled(inner, in_data)
            for key, inner in value.items()
        }

    def _table(self, data: Any) -> Any:
        if not (isinstance(data, dict) and all(map(self._is_list, data.values()))):
            return self.filled(data, in_data=True)
        return {name: self._column(cells) for name, cells in data.items()}

    def _column(self, cells: Any) -> Any:
        if not self._stands_in(cells):
            return self.filled(cells, in_data=True)
        span = self.unparsed.pop(cells[self._marker])
        has_point, *has_booleans = (self._text.find(b, span.start, span.stop) >= 0 for b in b".tf")
        if has_point and not any(has_booleans):
            numbers = np.concatenate(list(_pieces(self._text, span)))
            if max(np.nanmax(numbers), -np.nanmin(numbers)) < EXACT_INTEGERS:  # or ids would round
                return numbers
        if not has_point and (digits := _digits(self._text[span])) is not None:
            return digits
        return self._list(span)

    def _list(self, span: slice) -> Any:
        return orjson.loads(memoryview(self._text)[span])

    def _is_list(self, value: Any) -> bool:
        return isinstance(value, list) or self._stands_in(value)

    def _stands_in(self, value: Any) -> bool:
        return isinstance(value, dict) and self._marker in value


def _digits(text: bytes) -> Any:
    """A list's values if each is one digit, as outcomes and grades are, and else None."""
    inner = text[1:-1].translate(None, b" \t\r\n")
    digits = inner[::2]
    if digits.isdigit() and inner[1::2] == b"," * (len(digits) - 1):
        return pa.array(np.frombuffer(digits, np.uint8) - ord("0"))
    return None


def _pieces(text: bytes, span: slice) -> Iterator[FloatArray]:
    start, stop = span.start + 1, span.stop - 1
    while start <= stop:
        comma = text.find(b",", start + PIECE_BYTES, stop)
        piece = text[start : stop if comma < 0 else comma]
        if not (cells := orjson.loads(b"[%b]" % piece)):
            raise ValueError("a comma has no value beside it")
        yield np.array(cells, float) if b"n" in piece else doubles(cells)  # null becomes NaN
        start += len(piece) + 1
