"""A table with several rows for a subject, seen as one row for each subject."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from roclab.arrays import IntArray
from roclab.errors import Fault, InputError
from roclab.tables.column import Column
from roclab.tables.filters import apply_where
from roclab.tables.formats.clinical import lookups
from roclab.tables.long.catalogue import Catalogue
from roclab.tables.long.chooser import ResultChooser
from roclab.tables.long.reader import ResultReader
from roclab.tables.long.repeats import Read, SubjectCells, presence
from roclab.tables.long.subjects import match_ids, select_subjects
from roclab.tables.matrix import NumericColumns
from roclab.tables.options import Long, Reading, TableOptions, TimeColumns
from roclab.tables.sheet import SetAside
from roclab.tables.spelling import Label, quoted, suggestion
from roclab.tables.table import ColumnRole, Origins, WideTable
from roclab.tables.values.labels import Labels
from roclab.tables.values.marker import holds_numbers
from roclab.tables.values.measurements import Measurements
from roclab.tables.values.times import TimeColumn, Times

_CONFLICT = "says otherwise of the same subject, who can have only one value here."


class _Joined(NamedTuple):
    """The rows of a table that belong to cases."""

    table: WideTable
    subjects: IntArray  # each row's case


class LongTable:
    """A name is a test, or a column of either table that holds one value for each subject.

    Without a column of tests, each marker's column in the first table stands for a test.
    """

    def __init__(
        self, tables: list[WideTable], options: TableOptions, layout: Long, pointer: str
    ) -> None:
        """`tables` holds the results, and then the outcomes if there are any."""
        self._options, self._layout, self._pointer = options, layout, pointer
        self._sheet, self.filenames = tables[0].sheet, tables[0].filenames
        self._roles: list[ColumnRole] = []
        self._require_keys()
        subject = self._column("subject")
        self._tests = Catalogue(self._column("test")) if layout.test else None
        self._value = self._column("value") if layout.value else None

        outcome_ids = None
        if layout.outcomes:
            name = layout.outcomes.subject or layout.subject or ""
            outcome_ids = tables[1].sheet.column(name, f"{pointer}/long/outcomes/subject")
        ids = match_ids(self._sheet, subject, outcome_ids)
        self._tables = apply_where(
            tables, options, pointer, None if layout.test else ids.of_tables[0]
        )
        self._subjects = select_subjects(ids, [table.kept for table in self._tables])
        self.row_count = len(self._subjects.cases)
        if not self.row_count:
            message = "No subject is left. Check the column of subject ids, and any conditions."
            raise InputError("empty_table", Fault(message, f"{pointer}/long/subject"))
        self._joined = []
        for table, subjects in zip(self._tables, self._subjects.of_tables, strict=True):
            rows = table.kept[subjects[table.kept] >= 0]
            self._joined.append(_Joined(table.only(rows), subjects[rows]))

        self._source_rows: dict[str, IntArray] = {}
        chooser = ResultChooser(
            layout,
            self._subjects.of_tables[0],
            self.row_count,
            self._time_column(self._tables[0], layout.time, "time") if layout.time else None,
            self._anchors(layout.window.anchor) if layout.window else None,
            tuple(self._sheet.names),
            pointer,
        )
        self._reader = ResultReader(self._tables[0], self._tests, chooser)

    @property
    def column_names(self) -> Sequence[str]:
        return self._sheet.names

    @property
    def set_aside(self) -> tuple[SetAside, ...]:
        subjects, results = self._subjects, self._tables[0]
        entries = (
            *(entry for table in self._tables for entry in table.set_aside),
            SetAside("unreadable", lookups.count_unreadable(self._sheet)),
            SetAside("no_subject", sum(map(len, self._rows_without_subject()))),
            *(SetAside(reason, len(ids)) for reason, ids in subjects.left_out.items()),
            SetAside("no_test", self._tests.count_unnamed(results.kept) if self._tests else 0),
            *self._reader.set_aside,
        )
        return tuple(entry for entry in entries if entry.count)

    @property
    def unmatched_labels(self) -> tuple[tuple[str, Label], ...]:
        return tuple(entry for table in self._tables for entry in table.unmatched_labels)

    @property
    def roles(self) -> tuple[ColumnRole, ...]:
        own = (role for table in self._tables for role in table.roles)
        return tuple(dict.fromkeys((*self._roles, *own)))

    def labels(self, column: str, *, pointer: str) -> Labels:
        if self._is_test(column) and not self._find(column):
            labels, rows = self._reader.labels(column, pointer)
            self._source_rows[column] = self._tables[0].numbers(rows)
            return labels
        labels = self._owner(column, pointer).table.labels(column, pointer=pointer)
        return labels.select(self._agreed(column, pointer, labels))

    def identifiers(self, column: str, *, pointer: str) -> Labels:
        ids = self._owner(column, pointer).table.identifiers(column, pointer=pointer)
        return ids.select(self._agreed(column, pointer, ids))

    def counts(self, column: str, *, pointer: str) -> IntArray:
        counts = self._owner(column, pointer).table.counts(column, pointer=pointer)
        return counts[self._agreed(column, pointer, counts)]

    def is_numeric(self, column: str, *, pointer: str) -> bool:
        if not (self._tests and self._value and column in self._tests):
            return self._owner(column, pointer).table.is_numeric(column, pointer=pointer)
        rows = np.intersect1d(self._tests.rows(column), self._joined[0].table.kept, True)
        conventions = self._tables[0].conventions(Reading(column=column))
        return holds_numbers(self._value.take(rows), conventions)

    def measurements(self, reading: Reading, *, pointer: str) -> Measurements:
        name = reading.column
        if not self._has_repeats(name, pointer):
            results = self._owner(name, pointer).table.measurements(reading, pointer=pointer)
            return results.select(self._agreed(name, pointer, results))
        results, rows = self._reader.measurements(reading, pointer)
        self._source_rows[name] = self._tables[0].numbers(rows)
        return results

    def numeric_columns(
        self, used: Sequence[str], excepted: Sequence[str], *, pointer: str
    ) -> NumericColumns:
        results, subjects = self._joined[0]
        if self._tests or len(np.unique(subjects)) < len(subjects):
            message = "A screen needs a column for each marker, and one row for each subject."
            raise InputError("invalid_spec", Fault(message, pointer))
        found = results.numeric_columns(
            [*used, self._layout.subject or ""], excepted, pointer=pointer
        )
        values = np.full((len(found.names), self.row_count), np.nan)
        values[:, subjects] = found.values
        return found._replace(values=values)

    def every_label(self, column: str, *, pointer: str) -> tuple[Labels, IntArray]:
        if self._is_test(column) and not self._find(column):
            return self._reader.every_label(column, pointer)
        table, subjects = self._owner(column, pointer)
        return table.labels(column, pointer=pointer), subjects

    def every_measurement(self, reading: Reading, *, pointer: str) -> tuple[Measurements, IntArray]:
        if self._is_test(reading.column):
            return self._reader.every_measurement(reading, pointer)
        table, subjects = self._owner(reading.column, pointer)
        return table.measurements(reading, pointer=pointer), subjects

    def origins(self) -> list[Origins]:
        ids, table = self._subjects.ids, self._tables[0]
        groups = [(None, self._subjects.cases), *self._subjects.left_out.items()]
        nobody = table.numbers(self._rows_without_subject()[0])
        return [
            *(Origins(None, ids.texts.take(some), reason) for reason, some in groups),
            Origins(nobody, None, "no_subject"),
        ]

    def source_rows(self, column: str) -> IntArray:
        return self._source_rows.get(column, np.full(self.row_count, -1))

    def row_number(self, index: int, column: str) -> int:
        if (row := int(self.source_rows(column)[index])) >= 0:
            return row
        table, subjects = self._find(column) or self._joined[0]
        return table.row_number(int(np.argmax(subjects == index)), column)

    def _require_keys(self) -> None:
        layout, lacking = self._layout, {}
        if not layout.subject:
            lacking["subject"] = "Name the column of subject ids."
        if bool(layout.test) != bool(layout.value):
            message = 'Name both "test" and "value", or neither if each marker is a column.'
            lacking["value" if layout.test else "test"] = message
        if layout.window and not layout.time:
            lacking["time"] = "A window needs the column that says when each result was taken."
        if lacking:
            faults = (Fault(text, f"{self._pointer}/long/{key}") for key, text in lacking.items())
            raise InputError("invalid_spec", faults)

    def _column(self, role: str) -> Column:
        column = self._sheet.column(getattr(self._layout, role), f"{self._pointer}/long/{role}")
        self._roles.append(ColumnRole(role, column.name))
        return column

    def _time_column(self, table: WideTable, names: TimeColumns, role: str) -> TimeColumn:
        pointer = f"{self._pointer}/long/{'window/anchor' if role == 'anchor' else role}"
        each = [names] if isinstance(names, str) else names
        columns = [table.sheet.column(name, pointer) for name in each]
        self._roles += [ColumnRole(role, column.name) for column in columns]
        return TimeColumn(self._options, *columns)

    def _anchors(self, names: TimeColumns) -> Times:
        """Each subject's one time in this column."""
        first = names if isinstance(names, str) else names[0]
        table, subjects = self._owner(first, f"{self._pointer}/long/window/anchor")
        column = self._time_column(table, names, "anchor")
        times = column.read(table.kept)
        cells = SubjectCells(
            column.column.take(table.kept), times.present, subjects, self.row_count
        )
        advice = (
            'For several admissions, take the encounter as "subject", or keep one with "where".'
        )
        differing = cells.differing(times, cells.rivals)
        cells.refuse(differing, "conflicting_values", lambda _: f"{_CONFLICT} {advice}")
        return times.take(cells.chosen)

    def _rows_without_subject(self) -> list[IntArray]:
        pairs = zip(self._tables, self._subjects.ids.of_tables, strict=True)
        return [table.kept[ids[table.kept] < 0] for table, ids in pairs]

    def _is_test(self, name: str) -> bool:
        return self._tests is not None and name in self._tests

    def _has_repeats(self, name: str, pointer: str) -> bool:
        """Whether a subject may have several results under this name."""
        return self._is_test(name) if self._tests else self._owner(name, pointer) is self._joined[0]

    def _find(self, name: str) -> _Joined | None:
        """The table that has this column; the outcomes, if both have."""
        return next((one for one in self._joined[::-1] if one.table.sheet.positions(name)), None)

    def _owner(self, name: str, pointer: str) -> _Joined:
        if owner := self._find(name):
            return owner
        columns = (column for table in self._tables for column in table.sheet.names)
        known = suggestion(name, [*(self._tests.names if self._tests else ()), *columns])
        advice = "" if self._layout.outcomes else ' A second table goes in "long": {"outcomes": …}.'
        if not self._tests:
            advice += ' If each row is one result, name the columns "test" and "value" in "long".'
        message = f"There is no test or column {quoted(name)}. {known}{advice}"
        raise InputError("unknown_column", Fault(message, pointer, name))

    def _agreed(self, name: str, pointer: str, read: Read) -> IntArray:
        """Each subject's cell of a column in which their rows agree, or are empty."""
        table, subjects = self._owner(name, pointer)
        cells = SubjectCells(table.column(name, pointer), presence(read), subjects, self.row_count)
        advice = ' An outcome in a table of diagnoses needs "any": true.'
        differing = cells.differing(read, cells.rivals)
        cells.refuse(differing, "conflicting_values", lambda _: _CONFLICT + advice)
        self._source_rows[name] = table.source_rows(name)[cells.chosen]
        return cells.chosen
