"""Assembles a marker's results from its cells and the columns that qualify them."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roclab.arrays import FloatArray, IntArray
from roclab.errors import MOST_FAULTS
from roclab.tables.column import Column, cell_text
from roclab.tables.options import Reading
from roclab.tables.spelling import EXACT_INTEGERS, number_text, plain, quoted, tidy
from roclab.tables.values.absence import DECLARED, MISSING, Absences
from roclab.tables.values.measurements import Measurements
from roclab.tables.values.numerals import SIGNS, SYMBOLS, Sign
from roclab.tables.values.placeholders import placeholder_rows
from roclab.tables.values.results import Conventions, Parsed, parse_cells, require_readable
from roclab.tables.values.scale import Scale
from roclab.tables.values.units import convert, unit_key

_USUAL = Absences()


@dataclass(frozen=True)
class MarkerCells:
    """A marker's cells, and what the table says about them elsewhere."""

    values: Column
    signs: Column | None = None
    units: Column | None = None
    heading_unit: str | None = None

    def take(self, rows: IntArray) -> "MarkerCells":
        signs, units = (
            None if part is None else part.take(rows) for part in (self.signs, self.units)
        )
        return MarkerCells(self.values.take(rows), signs, units, self.heading_unit)


def read_marker(cells: MarkerCells, reading: Reading, conventions: Conventions) -> Measurements:
    column = cells.values
    if reading.levels is not None and cells.signs is not None:
        column = _with_signs(column, cells.signs)
    parsed = parse_cells(column, reading, conventions, MOST_FAULTS)
    require_readable(parsed, column, reading)
    values = parsed.values
    reasons = tuple(dict.fromkeys((MISSING, DECLARED, *(m.reason for m in parsed.meanings))))
    reason_codes = None
    if len(parsed.rows_where(lambda meaning: meaning.reason != MISSING)):
        code_of = {reason: code for code, reason in enumerate(reasons)}
        reason_codes = parsed.spread([code_of[meaning.reason] for meaning in parsed.meanings], 0)
    if reading.levels is not None:
        scale = Scale(reading.unit, reading.levels)
        return Measurements(values, None, reason_codes, reasons, scale, False, column)

    signs = _signs(parsed, cells.signs)
    if numbers := [key for key in conventions.absences.missing if not isinstance(key, str)]:
        declared = np.isin(values, numbers) & (True if signs is None else signs == 0)
        values[declared] = np.nan
        reason_codes = np.where(
            declared, reasons.index(DECLARED), 0 if reason_codes is None else reason_codes
        )
    _refuse_placeholders(values, signs, column, conventions.absences)
    scale = Scale(_unit(parsed, cells, reading))
    collapse = reading.censored == "collapse"
    return Measurements(values, signs, reason_codes, reasons, scale, collapse, column)


def read_counts(column: Column, conventions: Conventions) -> IntArray:
    parsed = parse_cells(column, Reading(column=column.name), conventions)
    values = parsed.values
    is_count = (values >= 0) & (values < EXACT_INTEGERS) & (values == np.floor(values))
    is_count[parsed.rows_where(lambda meaning: meaning.sign or meaning.unit)] = False
    if not is_count.all():
        raise column.error(
            "invalid_count",
            np.flatnonzero(~is_count),
            lambda index: (
                f"{quoted(cell_text(column.cell(index)) or '')} is not a count: write a whole "
                'number from 0 up. If it has a thousands separator, state "decimal".'
            ),
        )
    return values.astype(np.int64)


def holds_numbers(column: Column, conventions: Conventions) -> bool:
    """Whether most of the cells that hold anything hold a number."""
    parsed = parse_cells(column, Reading(column=column.name), conventions)
    return parsed.is_mostly_numbers()


def sign_of(cell: object) -> int | None:
    """The sign that a cell of a sign column gives, or None if it is no sign."""
    text = plain(cell_text(cell) or "").casefold()
    return 0 if _USUAL.of_label(text) else SIGNS.get(text)


def _with_signs(column: Column, signs: Column) -> Column:
    """Labels with their signs before them: the titre <1:10 is a level of its own."""
    codes, distinct = signs.encode()
    symbols = [SYMBOLS.get(Sign(sign_of(cell) or 0), "") for cell in distinct]
    texts = column.texts()
    prefixes = pa.array(symbols, pa.string()).take(codes)
    is_bare = pc.invert(pc.match_substring_regex(texts, r"^\s*([<>≤≥]|no result|$)"))
    return replace(
        column, cells=pc.if_else(is_bare, pc.binary_join_element_wise(prefixes, texts, ""), texts)
    )


def _signs(parsed: Parsed, column: Column | None) -> IntArray | None:
    own = None
    if any(meaning.sign for meaning in parsed.meanings):
        own = parsed.spread([meaning.sign for meaning in parsed.meanings], 0)
    if column is None:
        return own
    codes, distinct = column.encode()
    by_code = list(map(sign_of, distinct))
    present = ~np.isnan(parsed.values)
    unknown = np.flatnonzero(np.array([sign is None for sign in by_code], bool)[codes] & present)
    if len(unknown):
        raise column.error(
            "invalid_sign",
            unknown,
            lambda index: f"{quoted(column.cell(index))} is not one of <, <=, =, >= and >.",
        )
    stated: IntArray = np.array([sign or 0 for sign in by_code], np.int64)[codes] * present
    if own is None:
        return stated if stated.any() else None
    clashing = np.flatnonzero((own != 0) & (stated != 0) & (own != stated))
    if len(clashing):
        message = "This sign contradicts the one that is written in the result."
        raise column.error("invalid_sign", clashing, message)
    return np.where(own != 0, own, stated)


def _refuse_placeholders(
    values: FloatArray, signs: IntArray | None, column: Column, absences: Absences
) -> None:
    rows = placeholder_rows(values, absences.real)
    if signs is not None:
        rows = rows[signs[rows] == 0]

    def describe(index: int) -> str:
        number = number_text(values[index])
        return (
            f'{number} looks like a placeholder, not a result. Declare it with "missing": '
            f'[{number}] to exclude these rows, or "real": [{number}] to keep them.'
        )

    if len(rows):
        raise column.error("placeholder_value", rows, describe)


def _unit(parsed: Parsed, cells: MarkerCells, reading: Reading) -> str | None:
    """Bring the values into one unit. A unit in the cell outranks one in the column's heading."""
    written = [meaning.unit for meaning in parsed.meanings]
    if cells.units is None and not any(written) and not (reading.unit and cells.heading_unit):
        return reading.unit or cells.heading_unit
    index: dict[str, int] = {}

    def code(unit: str | None) -> int:
        return index.setdefault(unit, len(index)) if unit else -1

    column, present = cells.values, ~np.isnan(parsed.values)
    codes = parsed.spread(list(map(code, written)), -1)
    if cells.units is not None:
        cell_codes, distinct = cells.units.encode()
        units = (tidy(cell_text(cell) or "") for cell in distinct)
        by_code = [code(None if _USUAL.of_result(unit) else unit) for unit in units]
        stated = np.array(by_code, np.int64)[cell_codes]
        keys = np.array([*map(unit_key, index), ""], object)
        both = np.flatnonzero(present & (codes >= 0) & (stated >= 0))
        if len(clashing := both[keys[codes[both]] != keys[stated[both]]]):
            message = "This unit contradicts the one that is written in the result."
            raise cells.units.error("mixed_units", clashing, message)
        codes = np.where(stated >= 0, stated, codes)
    elif not (reading.unit or cells.heading_unit) and (present & (codes < 0)).any():
        raise column.error(
            "mixed_units",
            np.flatnonzero(present & (codes >= 0)),
            lambda row: (
                f"{quoted(column.cell(row))} has a unit, while other results have none. "
                'State theirs with the marker\'s "unit".'
            ),
        )
    if cells.heading_unit or cells.units is None:
        codes[codes < 0] = code(cells.heading_unit or reading.unit)
    unit = convert(parsed.values, codes, list(index), reading, column)
    if len(overflown := np.flatnonzero(np.isinf(parsed.values))):
        raise column.error("invalid_value", overflown, "This result is too large once converted.")
    return unit
