"""Typed columns, one row per case."""

from functools import cached_property, partial
from typing import Protocol

from roclab.arrays import IntArray
from roclab.tables.column import Column
from roclab.tables.options import Declarations, Reading
from roclab.tables.sheet import SetAside, Sheet
from roclab.tables.values.absence import Absences
from roclab.tables.values.labels import Labels, read_identifiers, read_labels
from roclab.tables.values.marker import MarkerCells, holds_numbers, read_counts, read_marker
from roclab.tables.values.measurements import Measurements
from roclab.tables.values.results import Conventions
from roclab.tables.values.roles import RoleFinder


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
        cells = self.marker_cells(
            position,
            reading.sign_column,
            reading.unit_column,
            pointer,
            status=reading.status_column,
        )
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
        status: str | None = "",
    ) -> MarkerCells:
        """`sign`, `unit` and `status` name columns. "" says that there is none; None, to look."""
        find = partial(self._roles.column, results=position, pointer=pointer, is_long=is_sole)
        return MarkerCells(
            self.sheet.column_at(position, pointer),
            find("sign", sign),
            find("unit", unit),
            self.sheet.unit_at(position),
            find("status", status),
        )

    def status_column(self, pointer: str) -> Column | None:
        """The statuses of a table with one row per result, found by their content."""
        return self._roles.column("status", None, results=-1, pointer=pointer, is_long=True)

    def conventions(self, own: Declarations) -> Conventions:
        """The table's conventions, with one marker's declarations on top."""
        table = self._declared
        real = (*(value for value in table.real if value not in own.missing), *own.real)
        absences = Absences(table.missing + own.missing, real)
        return Conventions(absences, self.sheet.decimal, self.sheet.usual_mark)

    @cached_property
    def _roles(self) -> RoleFinder:
        return RoleFinder(self.sheet, self._conventions)
