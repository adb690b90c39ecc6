"""Typed columns, one row per case."""

from functools import cached_property
from typing import Protocol

from roclab.arrays import IntArray
from roclab.tables.options import Declarations, Reading
from roclab.tables.sheet import SetAside, Sheet
from roclab.tables.values.absence import Absences
from roclab.tables.values.labels import Labels, read_identifiers, read_labels
from roclab.tables.values.marker import MarkerCells, holds_numbers, read_counts, read_marker
from roclab.tables.values.measurements import Measurements
from roclab.tables.values.qualifiers import Qualifiers
from roclab.tables.values.results import Conventions


class Table(Protocol):
    """Every method raises InputError, at `pointer`, for an unknown column or a bad cell."""

    @property
    def row_count(self) -> int: ...

    @property
    def set_aside(self) -> tuple[SetAside, ...]:
        """Input that never became a row. It is complete once every column has been read."""

    def labels(self, column: str, *, pointer: str) -> Labels:
        """An outcome, a group or another category."""

    def identifiers(self, column: str, *, pointer: str) -> Labels:
        """Ids, which stay text: 007 is not 7."""

    def counts(self, column: str, *, pointer: str) -> IntArray:
        """Frequencies: whole numbers from 0 up."""

    def is_numeric(self, column: str, *, pointer: str) -> bool:
        """Whether it holds numbers, perhaps with a few typing errors, rather than categories."""

    def measurements(self, reading: Reading, *, pointer: str) -> Measurements:
        """A marker's results."""

    def row_number(self, index: int, column: str) -> int:
        """The row of the input, as its owner sees it, that this cell came from."""


class WideTable:
    """A sheet that has one row per case already."""

    def __init__(self, sheet: Sheet, declared: Declarations) -> None:
        self.sheet = sheet
        self.row_count = len(sheet.rows)
        self.set_aside = sheet.set_aside
        self._declared = declared
        self._conventions = self.conventions(Declarations())

    def labels(self, column: str, *, pointer: str) -> Labels:
        return read_labels(self.sheet.column(column, pointer), self._conventions.absences)

    def identifiers(self, column: str, *, pointer: str) -> Labels:
        return read_identifiers(self.sheet.column(column, pointer))

    def counts(self, column: str, *, pointer: str) -> IntArray:
        return read_counts(self.sheet.column(column, pointer), self._conventions)

    def is_numeric(self, column: str, *, pointer: str) -> bool:
        return holds_numbers(self.sheet.column(column, pointer), self._conventions)

    def measurements(self, reading: Reading, *, pointer: str) -> Measurements:
        position = self.sheet.position(reading.column, pointer)
        cells = self.marker_cells(position, reading.sign_column, reading.unit_column, pointer)
        return read_marker(cells, reading, self.conventions(reading))

    def row_number(self, index: int, column: str) -> int:
        return int(self.sheet.rows[index])

    def marker_cells(
        self,
        position: int,
        sign: str | None,
        unit: str | None,
        pointer: str,
        *,
        is_sole: bool = False,
    ) -> MarkerCells:
        """`sign` and `unit` name their columns. "" says that there is none; None, to look."""
        signs, units = (self.sheet.column(name, pointer) if name else None for name in (sign, unit))
        if sign is None:
            signs = self._qualifiers.signs(position, pointer, is_sole=is_sole)
        if unit is None:
            units = self._qualifiers.units(position, pointer, is_sole=is_sole)
        values = self.sheet.column_at(position, pointer)
        return MarkerCells(values, signs, units, self.sheet.unit_at(position))

    def conventions(self, own: Declarations) -> Conventions:
        """The table's conventions, with one marker's declarations on top."""
        table = self._declared
        real = (*(value for value in table.real if value not in own.missing), *own.real)
        absences = Absences(table.missing + own.missing, real)
        return Conventions(absences, self.sheet.decimal, self.sheet.usual_mark)

    @cached_property
    def _qualifiers(self) -> Qualifiers:
        return Qualifiers(self.sheet, self._conventions)
