"""Checks that the cells of a text file stand under the right headings.

A line with a cell too few or too many shifts the cells after it. Such a line is read only if it
cannot have been shifted, or if the caller says so with `ragged_rows` or `row_names`.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roclab.arrays import BoolArray, IntArray
from roclab.errors import Fault, InputError
from roclab.tables.column import Texts
from roclab.tables.formats.dialect import Head
from roclab.tables.spelling import name_key
from roclab.tables.values.absence import EMPTY_LABELS

_ID_HEADING = re.compile(
    r"(?:.*(?:id|nr|no|number|code)|#|n|row|index|obs|mrn|name|pat.*|subj.*|case|sample|record)\.?"
)
_FRACTION = re.compile(r"[<>+-]?\d*[.,]\d+(?:[eE][+-]?\d+)?")


def with_row_names(head: Head, first_line: str, stated: bool | None, pointer: str) -> Head:
    """The header, with a heading for R's row names if every line has a cell more than it has."""
    rows = [row for row in head.rows if len(row) == len(head.names) + 1]
    if stated is None:
        stated = len(rows) * 2 > len(head.rows) and _has_row_names(head, rows, first_line)
    if stated is None:
        message = (
            "The lines have one cell more than the header. If they start with row names, as R "
            'writes them, set "row_names" to true. If they end with a separator, set it to false.'
        )
        raise InputError("ragged_row", Fault(message, pointer, row=head.line))
    return replace(head, names=["", *head.names]) if stated else head


def _has_row_names(head: Head, rows: Sequence[Sequence[str]], first_line: str) -> bool | None:
    """None if the extra cell could be at either end of the line."""
    names = [row[0] for row in rows]
    if len(set(names)) < len(names) or not all(names) or any(map(_FRACTION.fullmatch, names)):
        return False
    has_heading = bool(_ID_HEADING.fullmatch(name_key(head.names[0])))
    line = first_line.strip("\r\n ")
    if not any(row[-1] for row in rows) and not line.endswith('""'):
        return False if has_heading or len(rows) < 3 else None
    if line.startswith('"'):  # R quotes row names even if they are numbers, but no other numbers
        is_numbered = all(map(str.isdecimal, names)) and line.count('"') < 2 * len(rows[0])
        return is_numbered or not has_heading or None
    is_counted = any(names == list(map(str, range(start, start + len(names)))) for start in (0, 1))
    return is_counted and ((not has_heading and len(rows) > 2) or None)


def misaligned_rows(columns: Sequence[Texts], lengths: IntArray, is_data: BoolArray) -> IntArray:
    """The rows of data that may be shifted. `lengths` holds how many cells each line had.

    A short line is safe if its last cell looks like the others in its column and like none in a
    later column, such as a number before a column of comments.
    """
    width = len(columns)
    is_uneven = is_data & (lengths != width)
    short = np.flatnonzero(is_uneven & (lengths < width))
    is_safe = np.ones(len(short), bool)
    last_cells = pa.nulls(len(short), pa.string())
    for position in range(lengths[short].min(initial=width + 1) - 1, width):
        shapes = _shapes(columns[position])
        is_safe &= ~_is_among(last_cells, shapes.filter(is_data))
        ends_here, cells = lengths[short] == position + 1, shapes.take(short)
        is_usual = _is_among(cells, shapes.filter(is_data & ~is_uneven))
        is_safe &= ~ends_here | (is_usual & ~_is_among(cells, pa.array(EMPTY_LABELS)))
        last_cells = pc.if_else(ends_here, cells, last_cells)
    is_uneven[short[is_safe]] = False
    return np.flatnonzero(is_uneven)


def _is_among(cells: Texts, others: Texts) -> BoolArray:
    found: BoolArray = pc.is_in(cells, others).to_numpy(zero_copy_only=False)
    return found


def _shapes(cells: Texts) -> Texts:
    """Texts in which all numbers look the same."""
    texts = pc.utf8_lower(pc.utf8_trim_whitespace(cells))
    return pc.if_else(pc.match_substring_regex(texts, r"^\W*\d"), "0", texts)
