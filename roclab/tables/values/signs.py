"""Signs such as < and >= in a column of their own, beside the results that they qualify."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roclab.arrays import BoolArray, IntArray
from roclab.tables.column import Column, cell_text
from roclab.tables.spelling import plain, quoted
from roclab.tables.values.absence import USUAL_ABSENCES
from roclab.tables.values.numerals import SIGNS, SYMBOLS, Sign

OMOP_OPERATORS = {"4171756": "<", "4171754": "<=", "4172703": "=", "4171755": ">=", "4172704": ">"}
_I2B2_OPERATORS = {"L": "<", "LE": "<=", "E": "=", "GE": ">=", "G": ">"}


def sign_of(cell: object) -> Sign | None:
    """The sign that a cell gives, or None if it is no sign. An empty cell means "exact"."""
    text = plain(cell_text(cell) or "").casefold()
    return Sign.EXACT if USUAL_ABSENCES.is_blank(text) else SIGNS.get(text)


def symbols_for_codes(texts: list[str]) -> dict[str, str]:
    """The symbols for a column that holds OMOP's or i2b2's codes. Without E, an L means "low"."""
    if not OMOP_OPERATORS.keys().isdisjoint(texts):
        return {**OMOP_OPERATORS, "0": ""}
    return _I2B2_OPERATORS if "E" in texts else {}


def read_signs(column: Column, present: BoolArray) -> IntArray:
    """Each row's `Sign`. Only the rows that have a result need one."""
    codes, cells = column.encode()
    signs = [sign_of(column.label_of(cell)) for cell in cells]
    if len(unknown := np.flatnonzero(np.array([s is None for s in signs], bool)[codes] & present)):
        raise column.error(
            "invalid_sign",
            unknown,
            lambda index: f"{quoted(column.cell(index))} is not one of <, <=, =, >= and >.",
        )
    stated: IntArray = np.array([sign or 0 for sign in signs], np.int64)[codes] * present
    return stated


def merged_signs(columns: Sequence[Column]) -> Column:
    """One column for several, such as a flag for each limit. Two signs in a row are no sign."""
    labels = []
    for column in columns:
        codes, cells = column.encode()
        shown = (column.label_of(cell) for cell in cells)
        texts = [
            SYMBOLS.get(sign, "") if (sign := sign_of(x)) is not None else str(x) for x in shown
        ]
        labels.append(np.array(texts, object)[codes])
    joined = [" and ".join(dict.fromkeys(filter(None, row))) for row in zip(*labels, strict=True)]
    name = " and ".join(column.name for column in columns)
    return replace(columns[0], name=name, cells=joined, value_labels={})


def with_signs(column: Column, signs: Column) -> Column:
    """Ordinal results with their signs before them: the titre <1:10 is a level of its own."""
    codes, cells = signs.encode()
    symbols = [SYMBOLS.get(sign_of(signs.label_of(cell)) or Sign.EXACT, "") for cell in cells]
    texts = column.texts()
    prefixes = pa.array(symbols, pa.string()).take(codes)
    is_bare = pc.invert(pc.match_substring_regex(texts, r"^\s*([<>≤≥]|no result|$)"))
    return replace(
        column, cells=pc.if_else(is_bare, pc.binary_join_element_wise(prefixes, texts, ""), texts)
    )
