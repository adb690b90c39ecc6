"""Assembles a marker's results from its cells and its columns of signs, units and statuses."""

from dataclasses import dataclass, replace

import numpy as np

from roclab.arrays import BoolArray, FloatArray, IntArray
from roclab.errors import MOST_FAULTS
from roclab.tables.column import Column, cell_text
from roclab.tables.options import Reading
from roclab.tables.spelling import EXACT_INTEGERS, label_key, number_text, quoted, tidy
from roclab.tables.values.absence import DECLARED, MISSING, NO_RESULT, USUAL_ABSENCES, Absences
from roclab.tables.values.measurements import Measurements
from roclab.tables.values.numerals import parse_infinity
from roclab.tables.values.placeholders import placeholder_rows
from roclab.tables.values.results import Conventions, ParsedColumn, parse_cells, require_readable
from roclab.tables.values.scale import Scale
from roclab.tables.values.signs import read_signs, with_signs
from roclab.tables.values.statuses import CORRECTED, read_statuses
from roclab.tables.values.units import convert, unit_key

_VOLUMES_AND_TIMES = ("ml", "dl", "ul", "s", "sec", "seconds", "min", "days")


@dataclass(frozen=True)
class MarkerCells:
    """A marker's cells, with the columns and the heading that describe them."""

    values: Column
    signs: Column | None = None
    units: Column | None = None
    heading_unit: str | None = None
    statuses: Column | None = None

    def take(self, rows: IntArray) -> "MarkerCells":
        signs, units, statuses = (
            None if part is None else part.take(rows)
            for part in (self.signs, self.units, self.statuses)
        )
        return MarkerCells(self.values.take(rows), signs, units, self.heading_unit, statuses)


def has_result(cells: MarkerCells, reading: Reading, conventions: Conventions) -> BoolArray:
    """Which cells hold a result, readable or not, as opposed to a spelling of "no result"."""
    parsed = parse_cells(_values(cells, reading), reading, conventions)
    found = ~np.isnan(parsed.values)
    if reading.levels is None:
        found &= ~_is_declared(parsed.values, _signs(parsed, None), conventions.absences)
    found[parsed.rows_where(lambda meaning: meaning.fault)] = True
    return found


def read_marker(cells: MarkerCells, reading: Reading, conventions: Conventions) -> Measurements:
    """A marker's results in one unit. A cell that cannot be read is refused by its row."""
    column = _values(cells, reading)
    parsed = parse_cells(column, reading, conventions, MOST_FAULTS)
    if reading.levels is None and _is_true_or_false(parsed, column):
        return read_marker(cells, replace(reading, levels=(False, True)), conventions)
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
    if (declared := _is_declared(values, signs, conventions.absences)).any():
        values[declared] = np.nan
        reason_codes = np.where(
            declared, reasons.index(DECLARED), 0 if reason_codes is None else reason_codes
        )
    _refuse_placeholders(values, signs, column, conventions.absences)
    scale = Scale(_unit(parsed, cells, reading))
    if scale.unit and unit_key(scale.unit) in _VOLUMES_AND_TIMES:
        flagged = parsed.rows_where(lambda meaning: meaning.flag in ("L", "H"))
        if len(flagged):
            message = 'This letter may be a flag, or litres or hours. Say which in "recode".'
            raise column.error("mixed_units", flagged, message)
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


def _values(cells: MarkerCells, reading: Reading) -> Column:
    """The marker's own column, without the results that their status withdraws."""
    column = cells.values
    for status, rows in (read_statuses(cells.statuses) if cells.statuses else {}).items():
        if status != CORRECTED:
            column = column.with_text(rows, f"{NO_RESULT}: {status}")
    if reading.levels is not None and cells.signs is not None:
        column = with_signs(column, cells.signs)
    return column


def _is_true_or_false(parsed: ParsedColumn, column: Column) -> bool:
    """Whether the column holds no number, and true or false where it cannot be read as one."""
    faulty = parsed.rows_where(lambda meaning: meaning.fault)
    if not len(faulty) or not np.isnan(parsed.values).all():
        return False
    return isinstance(label_key(cell_text(column.cell(int(faulty[0]))) or ""), bool)


def _is_declared(values: FloatArray, signs: IntArray | None, absences: Absences) -> BoolArray:
    """Which exact values the caller has listed as missing."""
    texts = (key for key in absences.missing if isinstance(key, str))
    numbers = [key for key in absences.missing if not isinstance(key, str)]
    numbers += filter(None, map(parse_infinity, texts))
    declared: BoolArray = np.isin(values, numbers) if numbers else np.zeros(len(values), bool)
    return declared if signs is None else declared & (signs == 0)


def _signs(parsed: ParsedColumn, column: Column | None) -> IntArray | None:
    own = None
    if any(meaning.sign for meaning in parsed.meanings):
        own = parsed.spread([meaning.sign for meaning in parsed.meanings], 0)
    if column is None:
        return own
    stated = read_signs(column, ~np.isnan(parsed.values))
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


def _unit(parsed: ParsedColumn, cells: MarkerCells, reading: Reading) -> str | None:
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
        units = (tidy(cell_text(cells.units.label_of(cell)) or "") for cell in distinct)
        by_code = [code(None if USUAL_ABSENCES.of_result(unit) else unit) for unit in units]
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
    return convert(parsed.values, codes, list(index), reading, column)
