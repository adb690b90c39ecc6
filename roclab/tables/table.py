"""Typed columns, with one row for each case."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress
from typing import Annotated, Any, NamedTuple, Protocol

import numpy as np

from roclab.arrays import BoolArray, IntArray
from roclab.errors import Fault, InputError
from roclab.tables.column import Column, Texts, take
from roclab.tables.matrix import NumericColumns, plain_numbers
from roclab.tables.options import Declarations, Reading
from roclab.tables.sheet import SetAside, Sheet
from roclab.tables.spelling import Label
from roclab.tables.values.absence import Absences
from roclab.tables.values.labels import Labels, read_identifiers, read_labels
from roclab.tables.values.marker import MarkerCells, holds_numbers, read_counts, read_marker
from roclab.tables.values.measurements import Measurements
from roclab.tables.values.results import Conventions
from roclab.tables.values.roles import RoleFinder


@dataclass(frozen=True)
class ColumnRole:
    """What a column was used for, whether the spec named it or its content gave it away."""

    role: Annotated[str, "subject, test, value, time, anchor, sign, unit or status."]
    column: Annotated[str, "Its name in the table."]
    marker: Annotated[str | None, "The column or test whose signs, units or statuses it held."] = (
        None
    )


def roles_of(cells: MarkerCells, marker: str) -> list[ColumnRole]:
    beside = {"sign": cells.signs, "unit": cells.units, "status": cells.statuses}
    return [ColumnRole(role, one.name, marker) for role, one in beside.items() if one is not None]


class LeftOut(NamedTuple):
    """Rows of a sheet that are not used, and why."""

    reason: str
    rows: IntArray
    column: str | None = None

    def counted(self) -> SetAside:
        return SetAside(self.reason, len(self.rows), self.column)


@dataclass(frozen=True)
class Origins:
    """Where some cases came from, or some subjects or rows that did not become cases."""

    rows: IntArray | None  # their numbers in the input, unless they are subjects
    subjects: Texts | None = None
    reason: str | None = None  # why they are not cases

    def __len__(self) -> int:
        return len(self.subjects or ()) if self.rows is None else len(self.rows)


class Table(Protocol):
    """Every method raises InputError, at `pointer`, for an unknown column or a bad cell."""

    @property
    def row_count(self) -> int: ...

    @property
    def column_names(self) -> Sequence[str]:
        """Those of the table that holds the results."""

    @property
    def set_aside(self) -> tuple[SetAside, ...]:
        """Input that never became a row. It is complete once every column has been read."""

    @property
    def unmatched_labels(self) -> tuple[tuple[str, Label], ...]:
        """Each label of `where` that no row holds, after its column."""

    @property
    def roles(self) -> Sequence[ColumnRole]:
        """The columns that have served in reading the others so far."""

    @property
    def filenames(self) -> Sequence[str]:
        """The files that row numbers refer to, if there are several: see `stack.locate`."""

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

    def numeric_columns(
        self, used: Sequence[str], excepted: Sequence[str], *, pointer: str
    ) -> NumericColumns:
        """Every column of numbers but the named ones, of which the `excepted` must exist."""

    def every_label(self, column: str, *, pointer: str) -> tuple[Labels, IntArray]:
        """All the labels of subjects who may have several, and whose each label is."""

    def every_measurement(self, reading: Reading, *, pointer: str) -> tuple[Measurements, IntArray]:
        """All the results of subjects who may have several, and whose each result is."""

    def origins(self) -> list[Origins]:
        """First the table's rows, and then whatever was left out of it."""

    def source_rows(self, column: str) -> IntArray:
        """For a column that has been read, the input's row for each cell; -1 for none."""

    def row_number(self, index: int, column: str) -> int:
        """The row of the input to name in a fault of this cell."""


class WideTable:
    """A sheet, or some of its rows, with one row for each case."""

    def __init__(
        self,
        sheet: Sheet,
        declared: Declarations,
        filenames: Sequence[str] = (),
        outcome: str | None = None,
    ) -> None:
        self.sheet, self.filenames, self._outcome = sheet, filenames, outcome
        self.roles: list[ColumnRole] = []
        self.row_count = len(sheet.rows)
        self.left_out: tuple[LeftOut, ...] = ()
        self.unmatched_labels: tuple[tuple[str, Label], ...] = ()
        self._kept: IntArray | None = None
        self._declared = declared
        self._conventions = self.conventions(Declarations())
        self.absences = self._conventions.absences

    @property
    def kept(self) -> IntArray:
        """The positions of its rows in the sheet."""
        return np.arange(self.row_count) if self._kept is None else self._kept

    @property
    def set_aside(self) -> tuple[SetAside, ...]:
        return (*self.sheet.set_aside, *(rows.counted() for rows in self.left_out))

    @property
    def column_names(self) -> Sequence[str]:
        return self.sheet.names

    def only(self, kept: IntArray) -> "WideTable":
        """The table of these rows of the sheet, in rising order."""
        table = copy(self)
        table.row_count = len(kept)
        table._kept = None if len(kept) == len(self.sheet.rows) else kept
        return table

    def without(self, reasons: Mapping[str, BoolArray], column: str) -> "WideTable":
        """The table without some of its rows, which are counted by reason."""
        table = self.only(self.kept[~np.any(list(reasons.values()), axis=0)])
        table.left_out += tuple(
            LeftOut(reason, self.kept[rows], column)
            for reason, rows in reasons.items()
            if rows.any()
        )
        return table

    def column(self, name: str, pointer: str) -> Column:
        column = self.sheet.column(name, pointer)
        return column if self._kept is None else column.take(self._kept)

    def labels(self, column: str, *, pointer: str) -> Labels:
        return read_labels(self.column(column, pointer), self.absences)

    def identifiers(self, column: str, *, pointer: str) -> Labels:
        return read_identifiers(self.column(column, pointer))

    def counts(self, column: str, *, pointer: str) -> IntArray:
        return read_counts(self.column(column, pointer), self._conventions)

    def is_numeric(self, column: str, *, pointer: str) -> bool:
        return holds_numbers(self.column(column, pointer), self._conventions)

    def measurements(self, reading: Reading, *, pointer: str) -> Measurements:
        position = self.sheet.position(reading.column, pointer)
        cells = self.marker_cells(
            position,
            reading.sign_column,
            reading.unit_column,
            pointer,
            status=reading.status_column,
        )
        self.roles += [role for role in roles_of(cells, reading.column) if role not in self.roles]
        kept = cells if self._kept is None else cells.take(self._kept)
        return read_marker(kept, reading, self.conventions(reading))

    def numeric_columns(
        self, used: Sequence[str], excepted: Sequence[str], *, pointer: str
    ) -> NumericColumns:
        sheet = self.sheet
        taken = {position for name in used for position in sheet.positions(name)}
        taken |= {sheet.position(name, f"{pointer}/except/{i}") for i, name in enumerate(excepted)}
        positions = np.delete(np.arange(len(sheet.names)), list(taken)).tolist()
        names = list(map(sheet.names.__getitem__, positions))
        columns = list(map(sheet.unconverted or sheet.fetch, positions))
        if self._kept is not None:
            columns = [take(cells, self._kept) for cells in columns]
        values, is_plain = plain_numbers(columns, self._conventions)
        if sheet.repeats_names:
            names = [sheet.unambiguous_name(position) for position in positions]
        if sheet.value_labels:
            is_plain &= ~np.isin(positions, list(sheet.value_labels))
        is_empty: Any = np.isnan(values[:, :1]).all(axis=1)  # this settles most columns
        is_empty[is_empty] = np.isnan(values[is_empty]).all(axis=1)
        is_number = is_plain & ~is_empty
        if not is_plain.all() and self._finder.finds_any():  # signs, units or statuses
            is_plain[:] = False
        for place in np.flatnonzero(~is_plain).tolist():
            is_number[place] = self.is_numeric(names[place], pointer=pointer)
            if is_number[place]:
                results = self.measurements(Reading(column=names[place]), pointer=pointer)
                values[place], rows = np.nan, np.flatnonzero(results.present)
                values[place, rows] = results.rank(rows)[0]
        return NumericColumns(
            list(compress(names, is_number.tolist())),
            values if is_number.all() else values[is_number],
            [names[place] for place in np.flatnonzero(~is_number)],
        )

    def every_label(self, column: str, *, pointer: str) -> tuple[Labels, IntArray]:
        raise _without_subjects(pointer)

    def every_measurement(self, reading: Reading, *, pointer: str) -> tuple[Measurements, IntArray]:
        raise _without_subjects(pointer)

    def origins(self) -> list[Origins]:
        left_out = (Origins(self.numbers(out.rows), reason=out.reason) for out in self.left_out)
        return [Origins(self.numbers(self.kept)), *left_out]

    def source_rows(self, column: str) -> IntArray:
        return self.numbers(self.kept)

    def row_number(self, index: int, column: str) -> int:
        return int(self.sheet.rows[index if self._kept is None else self._kept[index]])

    def numbers(self, positions: IntArray) -> IntArray:
        """The numbers that the sheet's owner sees beside these rows; -1 for the position -1."""
        rows = self.sheet.rows
        numbers = rows.start + positions if isinstance(rows, range) else rows[positions]
        return np.where(positions < 0, -1, numbers)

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
        find = partial(self._finder.column, results=position, pointer=pointer, is_long=is_sole)
        return MarkerCells(
            self.sheet.column_at(position, pointer),
            find("sign", sign),
            find("unit", unit),
            self.sheet.unit_at(position),
            find("status", status),
        )

    def conventions(self, own: Declarations) -> Conventions:
        """The table's conventions, with one marker's declarations on top."""
        table = self._declared
        real = (*(value for value in table.real if value not in own.missing), *own.real)
        absences = Absences(table.missing + own.missing, real)
        return Conventions(absences, self.sheet.decimal, self.sheet.usual_mark)

    @cached_property
    def _finder(self) -> RoleFinder:
        return RoleFinder(self.sheet, self._conventions, self._outcome)


def _without_subjects(pointer: str) -> InputError:
    message = '"any" needs to know whose each row is. Give "long": {"subject": the column of ids}.'
    return InputError("invalid_spec", Fault(message, pointer))
