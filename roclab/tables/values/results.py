"""Parses a column's cells into numbers, limits, ordinal levels and missing results."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from roclab.arrays import FloatArray, IntArray
from roclab.tables.column import NO_ROWS, Column, Texts, cell_text, encode_array
from roclab.tables.options import Mark, Reading
from roclab.tables.spelling import Label, label_key, listed, number_text, quoted
from roclab.tables.values.absence import DECLARED, MISSING, Absences
from roclab.tables.values.numerals import (
    AmbiguousNumberError,
    Sign,
    is_grouped,
    parse_infinity,
    parse_number,
    shown_marks,
    simple_numbers,
    sole,
)
from roclab.tables.values.units import looks_like_unit, unit_key

AMBIGUOUS, UNREADABLE = "ambiguous_number", "invalid_value"

_MANY = 5
_FLAG = re.compile(r"(?:^| |(?=[(\[*!↑↓]))[(\[]?(?:HH?|LL?|(?i:high|low)|[*!↑↓]+)[*!]*[)\]]?$")


class ParsedCell(NamedTuple):
    """The content of a cell that is not a plain number: a limit, a unit, no result, or a fault."""

    value: float = math.nan
    sign: Sign = Sign.EXACT
    unit: str | None = None
    reason: str = MISSING
    fault: str | None = None
    flag: str = ""  # the H of "40 H", which marks a result outside the normal range


@dataclass(frozen=True)
class Conventions:
    """A table's missing values and decimal mark."""

    absences: Absences
    decimal: Mark | None
    usual_mark: Callable[[Texts], Mark | None]  # for texts that prove no decimal mark themselves


@dataclass(frozen=True)
class ParsedColumn:
    """A column's values, and the meaning of each cell that is more than a plain number."""

    values: FloatArray
    rows: IntArray
    codes: IntArray  # for each of `rows`, into `meanings`
    meanings: list[ParsedCell]

    def rows_where(self, test: Callable[[ParsedCell], object]) -> IntArray:
        chosen = [bool(test(meaning)) for meaning in self.meanings]
        return self.rows[np.array(chosen)[self.codes]] if any(chosen) else NO_ROWS

    def is_mostly_numbers(self) -> bool:
        ambiguous = len(self.rows_where(lambda meaning: meaning.fault == AMBIGUOUS))
        unreadable = len(self.rows_where(lambda meaning: meaning.fault == UNREADABLE))
        return int(np.count_nonzero(~np.isnan(self.values))) + ambiguous > unreadable

    def spread(self, by_meaning: list[int], elsewhere: int) -> IntArray:
        """Each row's code, given one for each meaning and one for the plain numbers."""
        codes = np.full(len(self.values), elsewhere, np.int64)
        codes[self.rows] = np.array(by_meaning, np.int64)[self.codes]
        return codes


def parse_cells(
    column: Column, reading: Reading, conventions: Conventions, most_faults: float = math.inf
) -> ParsedColumn:
    """Read the cells. A faulty one gets a meaning too; `require_readable` reports those.

    Once `most_faults` different texts are at fault, the rest are left unread.
    """
    if reading.levels is not None:
        return _parse_levels(column, reading, conventions.absences)
    values, rows, texts = column.split()
    mark = conventions.decimal
    if len(rows):
        if mark is None:
            shown = shown_marks(texts)
            mark = sole(shown) if shown else conventions.usual_mark(texts)
        numbers = simple_numbers(texts, mark)
        if len(rows) == len(values):
            values = numbers
        else:
            values[rows] = numbers
        rest = np.flatnonzero(np.isnan(numbers))
        rows, (codes, distinct) = rows[rest], encode_array(pc.take(texts, rest))
    else:
        codes, distinct = NO_ROWS, []

    recoded = _recodings(column, reading, conventions.absences)
    numbers = np.array([key for key in recoded if not isinstance(key, str)], np.float64)
    if len(numbers) and len(found := np.flatnonzero(np.isin(values, numbers))):
        numbers, inverse = np.unique(values[found], return_inverse=True)
        places = np.searchsorted(rows, found)
        rows = np.insert(rows, places, found)
        codes = np.insert(codes, places, len(distinct) + inverse)
        distinct += map(number_text, numbers)
    if not len(rows):
        return ParsedColumn(values, NO_ROWS, NO_ROWS, [])

    meanings = [ParsedCell()] * len(distinct)
    for code, meaning in enumerate(
        map(_NumberReader(reading, recoded, conventions.absences, mark).read, distinct)
    ):
        meanings[code] = meaning
        if (most_faults := most_faults - bool(meaning.fault)) <= 0:
            break
    values[rows] = np.array([meaning.value for meaning in meanings])[codes]
    if mark and not conventions.decimal and _has_thousandfold_gap(values):
        for code, text in enumerate(distinct):
            if text and is_grouped(text, mark):
                meanings[code] = ParsedCell(fault=AMBIGUOUS)
        values[rows] = np.array([meaning.value for meaning in meanings])[codes]
    return ParsedColumn(values, rows, codes, meanings)


def _has_thousandfold_gap(values: FloatArray) -> bool:
    """Whether a few small values lie far below all the rest: one typed 1,02 among many 1.025."""
    large = np.count_nonzero(values >= 1000)
    if large < _MANY or ((values >= 100) & (values < 1000)).any():
        return False
    return bool(0 < np.count_nonzero((values > 0) & (values < 100)) < large)


def _recodings(column: Column, reading: Reading, absences: Absences) -> dict[Label, Label]:
    """What to read in place of a cell, by its key. A value label may say that it is no result."""
    stated = {label_key(old): new for old, new in (reading.recode or {}).items()}
    by_label: dict[Label, Label] = {}
    for code, label in column.value_labels.items():
        key = label_key(label)
        is_absent = key not in ("none", "-") and absences.of_result(label)
        if key in stated:
            by_label[label_key(code)] = stated[key]
        elif absences.is_declared(label) or (is_absent and label_key(code) not in absences.real):
            by_label[label_key(code)] = label
    return by_label | stated


class _NumberReader:
    def __init__(
        self, reading: Reading, recoded: dict[Label, Label], absences: Absences, mark: Mark | None
    ) -> None:
        self._absences = absences
        self._mark = mark
        self._recoded = recoded
        self._declared = {"", reading.unit or "", *(reading.conversions or ())}
        self._declared_units = set(map(unit_key, self._declared))
        self._is_unit = {"": True}

    def read(self, text: str | None) -> ParsedCell:
        if text is None:
            return ParsedCell()
        mark, recoded = self._mark, self._recoded.get(label_key(text)) if self._recoded else None
        if recoded is not None:
            text, mark = cell_text(recoded) or "", "."
        if self._absences.is_declared(text):
            return ParsedCell(reason=DECLARED)
        try:
            written = parse_number(text, mark)
        except AmbiguousNumberError:
            return ParsedCell(fault=AMBIGUOUS)
        flag = written and written.suffix not in self._declared and _FLAG.search(written.suffix)
        if written and flag and self._allows(unit := written.suffix[: flag.start()]):
            return ParsedCell(written.value, written.sign, unit or None, flag=flag[0])
        if written and self._allows(written.suffix):
            return ParsedCell(written.value, written.sign, written.suffix or None)
        if (infinity := parse_infinity(text)) is not None:
            return ParsedCell(infinity)
        reason = self._absences.of_result(text)
        return ParsedCell(reason=reason) if reason else ParsedCell(fault=UNREADABLE)

    def _allows(self, suffix: str) -> bool:
        if suffix not in self._is_unit:
            is_declared = unit_key(suffix) in self._declared_units
            self._is_unit[suffix] = is_declared or looks_like_unit(suffix)
        return self._is_unit[suffix]


def _parse_levels(column: Column, reading: Reading, absences: Absences) -> ParsedColumn:
    positions = {label_key(level): index for index, level in enumerate(reading.levels or ())}
    recoded = {label_key(old): new for old, new in (reading.recode or {}).items()}
    # Elsewhere these say that there is no result. Here they may be a grade that was not listed.
    is_graded = any(str(key).endswith("+") for key in positions)
    lowest_grades = ("none", "-", "(-)") if is_graded else ("none",)

    def read(cell: Label | None) -> ParsedCell:
        if cell is None:
            return ParsedCell()
        label, code = (recoded.get(label_key(one), one) for one in (column.label_of(cell), cell))
        for key in (label_key(label), label_key(code)):
            if key in positions:
                return ParsedCell(positions[key])
        if absences.is_declared(label) or absences.is_declared(code):
            return ParsedCell(reason=DECLARED)
        reason = None if label_key(label) in lowest_grades else absences.of_result(str(label))
        return ParsedCell(reason=reason) if reason else ParsedCell(fault=UNREADABLE)

    codes, distinct = column.encode()
    meanings = list(map(read, distinct))
    values = np.array([meaning.value for meaning in meanings], np.float64)[codes]
    rows = np.flatnonzero(np.isnan(values))
    return ParsedColumn(values, rows, codes[rows], meanings)


def require_readable(parsed: ParsedColumn, column: Column, reading: Reading) -> None:
    faulty = parsed.rows_where(lambda meaning: meaning.fault)
    if not len(faulty):
        return

    def fault_at(index: int) -> str:
        return parsed.meanings[parsed.codes[np.searchsorted(parsed.rows, index)]].fault or ""

    def describe(index: int) -> str:
        cell = quoted(cell_text(column.cell(index)))
        if fault_at(index) == AMBIGUOUS:
            return (
                f"{cell} is ambiguous: its mark may set off decimals or thousands. "
                'State the decimal mark with "decimal": "." or "decimal": ",".'
            )
        if reading.levels is not None:
            problem, remedy = f"is not one of the levels ({listed(reading.levels)})", "add it there"
        else:
            problem, remedy = "is not a number", 'give the marker its ordered "levels"'
        return (
            f'{cell} {problem}. Correct it, list it in "missing" if it stands for no result, '
            f'say in "recode" what it stands for, or {remedy}.'
        )

    raise column.error(fault_at(int(faulty[0])), faulty, describe)
