"""Finds the header and the rows of data among titles, notes, units and totals."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from roclab.arrays import BoolArray, IntArray
from roclab.errors import Fault, InputError
from roclab.tables.sheet import SetAside
from roclab.tables.spelling import name_key, tidy
from roclab.tables.values.numerals import parse_number
from roclab.tables.values.units import looks_like_unit, split_heading

SEARCHED_ROWS = 200
SEARCHED_CELLS = 30_000
RULE = "---|===|___"

_RULED = re.compile(f"(?=.*(?:{RULE}))[-=_+:| ]*")
_NOTE = re.compile(
    r"#(?:$|[ #]).*|\(\d+ rows?( affected)?\)|\d+ rows selected\.?|\x1a|```", re.DOTALL
)
_TOTALS = ("total", "totals", "grandtotal", "sum", "summe", "gesamt", "mean", "average")
_FIGURES = ("median", "sd", "stdev", "min", "max", "n", "count")  # on their own, perhaps labels
_LONGEST_FOOTER = 12


def names_found(row: Sequence[str], wanted: Collection[str]) -> int:
    """How many of the wanted column names a row holds."""
    if set(wanted) <= set(row):
        return len(wanted)
    keys = {name_key(name) for cell in row if cell for name in {cell, split_heading(cell)[0]}}
    return sum(name_key(name) in keys or name_key(name.split("#")[0]) in keys for name in wanted)


def find_header(rows: Sequence[Sequence[str]], wanted: Collection[str]) -> int:
    """The index of the row that names the wanted columns, or else that looks like a header."""
    found = []
    for index, row in enumerate(rows if wanted else ()):
        found.append(0 if _is_comment(rows, index) else names_found(row, wanted))
        if found[-1] == len(wanted):
            return index
    guess = _likeliest_header(rows)
    return found.index(max(found)) if found and max(found) > found[guess] else guess


def _is_comment(rows: Sequence[Sequence[str]], index: int) -> bool:
    """Whether a row is a note. NumPy's header looks like one, but has numbers right below it."""
    row, below = rows[index], next(filter(any, rows[index + 1 : index + 4]), [""])
    if not row or not _NOTE.fullmatch(row[0]):
        return False
    is_header = len(row) > 1 and len(row) - len(below) in (0, 1) and not has_number(row)
    return not (is_header and has_number(below) and not _NOTE.fullmatch(below[0]))


def _likeliest_header(rows: Sequence[Sequence[str]]) -> int:
    """The first row as wide as the table, unless an empty row sets a later one apart."""
    filled = [0 if _is_comment(rows, at) else sum(map(bool, row)) for at, row in enumerate(rows)]
    widths = sorted(filter(None, filled))
    if not widths:
        return 0
    usual = widths[len(widths) * 3 // 4]

    def is_wide(index: int) -> bool:
        # R and pandas give their first column no name, and R's write.table not even a cell.
        lacks_one = len(rows[index]) == usual - 1 and any(map(has_number, rows[index + 1 :][:1]))
        width = filled[index] + (lacks_one or not any(rows[index][:1]))
        return filled[index] >= min(2, usual) and width * 4 >= usual * 3

    first, *later = filter(is_wide, range(len(rows)))
    # Lines such as "Exported;2024-05-01" are as wide as a table of two columns.
    for index in later[:10] if usual <= 3 else ():
        above, row, below = rows[first + 1 : index], rows[index], rows[index + 1 : index + 4]
        if sum(map(has_number, above)) > 1:
            break
        recurs = not set(filter(None, row)).isdisjoint(chain(*above, *below))
        if not (filled[index - 1] or has_number(row) or recurs) and any(map(has_number, below)):
            return index
    return first


def has_number(row: Iterable[str]) -> bool:
    """Whether any cell is a bare number."""
    return any((number := parse_number(cell, ".")) and not number.suffix for cell in row)


def numbered_names(count: int) -> list[str]:
    """The column names of a table without a header."""
    return [f"column {number}" for number in range(1, count + 1)]


def no_header(pointer: str, row: int | None) -> InputError:
    message = f"There is no header in row {row}."
    if not row:
        message = "The file holds no table. A text file needs one separator between its cells."
    return InputError("empty_table", Fault(message, pointer, row=row or None))


@dataclass(frozen=True)
class Body:
    """Which of the rows below a header are data, and the units that one of the others gives."""

    is_data: BoolArray
    units: dict[int, str]
    set_aside: tuple[SetAside, ...]


def find_body(
    names: Sequence[str],
    row_at: Callable[[int], Sequence[str]],
    is_filled: BoolArray,
    suspects: Iterable[tuple[int, Sequence[str]]],
) -> Body:
    """Leave out ruled lines, notes, repeats of the header, and rows of units and totals.

    The first three are looked for among the suspects, which a reader picks out in bulk.
    """
    is_data = is_filled.copy()
    reasons: Counter[str] = Counter()

    def drop(index: int, reason: str) -> None:
        is_data[index] = False
        reasons[reason] += 1

    header = list(filter(None, names))
    for index, row in suspects:
        filled = list(filter(None, map(tidy, row)))
        if all(map(_RULED.fullmatch, filled)):
            is_data[index] = False
        elif len(filled) == 1 and _NOTE.fullmatch(tidy(row[0])):
            drop(index, "note")
        elif filled == header:
            drop(index, "repeated_header")

    units = {}
    if len(kept := np.flatnonzero(is_data)) > 1:
        # A heading that is merged downwards recurs in the row of units.
        pairs = zip(row_at(int(kept[0])), names, strict=True)
        first = ["" if tidy(cell) == name else cell for cell, name in pairs]
        if (stated := _units(first, row_at(int(kept[1])))) is not None:
            units = stated
            drop(kept[0], "units_row")
        for index, reason in _footer(np.flatnonzero(is_data), row_at, is_filled):
            drop(index, reason)
    return Body(is_data, units, tuple(SetAside(*counted) for counted in sorted(reasons.items())))


def _units(row: Sequence[str], next_row: Sequence[str]) -> dict[int, str] | None:
    """The units in a row that holds little but units, or dashes for none, above numbers."""
    cells = {at: text for at, cell in enumerate(row) if (text := tidy(cell).strip("()[]"))}
    if has_number(cells.values()):
        return None
    units = {at: cell for at, cell in cells.items() if looks_like_unit(cell)}
    if not units:
        is_dashes = all(cell == "-" and has_number([next_row[at]]) for at, cell in cells.items())
        return {} if is_dashes else None
    words = [cell for cell in cells.values() if cell != "-"]
    is_units = len(units) * 2 >= len(words)
    return units if is_units and has_number([next_row[at] for at in units]) else None


def _footer(
    kept: IntArray, row_at: Callable[[int], Sequence[str]], is_filled: BoolArray
) -> list[tuple[int, str]]:
    """The last rows, from a total down, or from a lone sentence below an empty row."""
    footer: list[tuple[int, str]] = []
    certain = 0
    for index in kept[:0:-1][:_LONGEST_FOOTER].tolist():
        row = row_at(index)
        title, *others = list(filter(None, map(tidy, row))) or [""]
        key = name_key(title)
        word = key.partition("(")[0].rstrip(":")
        is_total = word in _TOTALS + _FIGURES
        if not (is_total or (" " in title and not others and len(row) > 1)):
            break
        above = map(row_at, kept[kept < index][-SEARCHED_ROWS:].tolist())
        if any(key in map(name_key, cells) for cells in above):
            break  # a label like any other
        footer.append((index, "total_row" if is_total else "note"))
        if word in _TOTALS or not (is_total or is_filled[index - 1]):
            certain = len(footer)
    return footer[:certain]
