"""A table with several rows for a subject, seen as one row for each subject."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roclab.arrays import IntArray
from roclab.errors import Fault, InputError
from roclab.tables.column import Column
from roclab.tables.filters import FILTERED_OUT, filtered
from roclab.tables.formats.clinical import lookups
from roclab.tables.long.catalogue import Catalogue
from roclab.tables.long.repeats import Read, SubjectCells, presence
from roclab.tables.long.results import Candidates, ResultChooser
from roclab.tables.long.subjects import match_ids, select_subjects
from roclab.tables.options import Condition, Long, Reading, TableOptions, TimeColumns
from roclab.tables.sheet import SetAside
from roclab.tables.spelling import Label, quoted, suggestion
from roclab.tables.table import ColumnRole, LeftOut, Origins, WideTable, roles_of
from roclab.tables.values.absence import EMPTY_LABELS
from roclab.tables.values.labels import Labels, read_labels
from roclab.tables.values.marker import MarkerCells, has_result, holds_numbers, read_marker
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
        self,
        tables: list[WideTable],
        conditions: dict[str, Condition],
        options: TableOptions,
        layout: Long,
        pointer: str,
    ) -> None:
        """`tables` holds the results, and then the outcomes if any. Conditions come by pointer."""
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
        self._tables = self._filtered(tables, conditions, None if layout.test else ids.of_tables[0])
        self._subjects = select_subjects(ids, [table.kept for table in self._tables])
        self.row_count = len(self._subjects.cases)
        if not self.row_count:
            message = "No subject is left. Check the column of subject ids, and any conditions."
            raise InputError("empty_table", Fault(message, f"{pointer}/long/subject"))
        self._joined = []
        for table, subjects in zip(self._tables, self._subjects.of_tables, strict=True):
            rows = table.kept[subjects[table.kept] >= 0]
            self._joined.append(_Joined(table.only(rows), subjects[rows]))

        self._left_out: dict[str, list[LeftOut]] = {}
        self._source_rows: dict[str, IntArray] = {}
        self._cells: dict[tuple[str | None, ...], MarkerCells] = {}
        self._chooser = ResultChooser(
            layout,
            self._subjects.of_tables[0],
            self.row_count,
            self._time_column(self._tables[0], layout.time, "time") if layout.time else None,
            self._anchors(layout.window.anchor) if layout.window else None,
            tuple(self._sheet.names),
            pointer,
        )

    @property
    def set_aside(self) -> tuple[SetAside, ...]:
        subjects, results = self._subjects, self._tables[0]
        entries = (
            *(entry for table in self._tables for entry in table.set_aside),
            SetAside("unreadable", lookups.count_unreadable(self._sheet)),
            SetAside("no_subject", sum(map(len, self._rows_without_subject()))),
            *(SetAside(reason, len(ids)) for reason, ids in subjects.left_out.items()),
            SetAside("no_test", self._tests.count_unnamed(results.kept) if self._tests else 0),
            *(entry for test, parts in self._left_out.items() for entry in _counted(test, parts)),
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
            candidates = self._candidates(Reading(column=column), pointer, is_label=True)
            read = partial(self._read_labels, candidates)
            labels, rows = self._chooser.choose(candidates, read)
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
        candidates = self._candidates(reading, pointer)
        reading = self._coded(reading, candidates)
        conventions = self._tables[0].conventions(reading)
        results, rows = self._chooser.choose(
            candidates,
            lambda cells: read_marker(cells, reading, conventions),
            lambda cells: has_result(cells, reading, conventions),
        )
        self._source_rows[name] = self._tables[0].numbers(rows)
        return self._explained(results, rows, candidates)

    def every_label(self, column: str, *, pointer: str) -> tuple[Labels, IntArray]:
        if self._is_test(column) and not self._find(column):
            candidates = self._candidates(Reading(column=column), pointer, is_label=True)
            labels = self._read_labels(candidates, candidates.current())
            return labels, self._chooser.subjects[candidates.rows]
        table, subjects = self._owner(column, pointer)
        return table.labels(column, pointer=pointer), subjects

    def every_measurement(self, reading: Reading, *, pointer: str) -> tuple[Measurements, IntArray]:
        if self._is_test(reading.column):
            candidates = self._candidates(reading, pointer)
            conventions = self._tables[0].conventions(reading)
            results = read_marker(candidates.current(), reading, conventions)
            return results, self._chooser.subjects[candidates.rows]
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

    def _filtered(
        self, tables: list[WideTable], conditions: dict[str, Condition], merged: IntArray | None
    ) -> list[WideTable]:
        """A condition applies to each table that has its column."""
        for pointer, condition in conditions.items():
            if not any(table.sheet.positions(condition.column) for table in tables):
                names = [name for table in tables for name in table.sheet.names]
                name = condition.column
                message = f"There is no column {quoted(name)}. {suggestion(name, names)}"
                raise InputError("unknown_column", Fault(message, f"{pointer}/column", name))
        return [
            filtered(
                table,
                [pair for pair in conditions.items() if table.sheet.positions(pair[1].column)],
                self._options,
                merged if table is tables[0] else None,
            )
            for table in tables
        ]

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

    def _candidates(self, reading: Reading, pointer: str, *, is_label: bool = False) -> Candidates:
        """The results of a test that are in the window and stand."""
        name, results = reading.column, self._joined[0].table
        cells = self._marker_cells(reading, pointer, is_label)
        self._roles += roles_of(cells, name)
        if self._tests:
            self._tests.require_one_system(name, pointer)
            rows = self._tests.rows(name)
        else:  # an empty cell is no result, since the row may be there for other columns
            rows = _filled(
                cells.values, (*reading.real, *self._options.real, *(reading.levels or ()))
            )
        candidates = Candidates(name, cells, rows[self._chooser.subjects[rows] >= 0])
        if results.left_out:
            candidates.drop({FILTERED_OUT: ~np.isin(candidates.rows, results.kept, kind="table")})
        self._left_out[name] = candidates.left_out
        self._chooser.apply_window(candidates)
        undated = (part.rows for part in candidates.left_out if part.reason == "missing_time")
        lookups.require_readable(self._sheet, np.concatenate([candidates.rows, *undated]), pointer)
        self._chooser.apply_statuses(candidates)
        return candidates

    def _marker_cells(self, reading: Reading, pointer: str, is_label: bool) -> MarkerCells:
        """A marker's own keys outrank those of `long`."""
        layout, table, place = self._layout, self._tables[0], f"{self._pointer}/long"
        sign, unit, status = (
            getattr(layout, role) if own is None else own
            for role, own in (
                ("sign", "" if is_label else reading.sign_column),
                ("unit", "" if is_label else reading.unit_column),
                ("status", reading.status_column),
            )
        )
        name = layout.value or reading.column
        if (key := (name, sign, unit, status)) not in self._cells:
            position = self._sheet.position(name, pointer)
            self._cells[key] = table.marker_cells(
                position, sign, unit, place, is_sole=bool(layout.test), status=status
            )
        cells = self._cells[key]
        return replace(cells, values=replace(cells.values, pointer=pointer))

    def _read_labels(self, candidates: Candidates, cells: MarkerCells) -> Labels:
        labels = read_labels(cells.values, self._tables[0].absences)
        aliases = lookups.value_aliases(self._sheet, candidates.rows)
        return replace(labels, aliases={**labels.aliases, **aliases})

    def _coded(self, reading: Reading, candidates: Candidates) -> Reading:
        aliases = lookups.value_aliases(self._sheet, candidates.rows)
        return lookups.with_coded_values(reading, aliases)

    def _explained(self, results: Measurements, rows: IntArray, of: Candidates) -> Measurements:
        """A subject whose results were all left out has the last reason as the cause."""
        reasons, codes = list(results.reasons), results.reason_codes
        for part in of.left_out:
            subjects = self._chooser.subjects[part.rows]
            if len(subjects := subjects[rows[subjects] < 0]):
                codes = np.zeros(self.row_count, np.int64) if codes is None else codes
                reasons += [] if part.reason in reasons else [part.reason]
                codes[subjects] = reasons.index(part.reason)
        return replace(results, reasons=tuple(reasons), reason_codes=codes)


def _filled(column: Column, real: tuple[Label, ...]) -> IntArray:
    """The rows in which a column is not empty."""
    empty = sorted(set(EMPTY_LABELS) - {str(label).lower() for label in real} | {""})
    texts = pc.ascii_lower(pc.utf8_trim_whitespace(column.texts())).fill_null("")
    return np.flatnonzero(~pc.is_in(texts, pa.array(empty)).to_numpy(zero_copy_only=False))


def _counted(test: str, parts: list[LeftOut]) -> list[SetAside]:
    counts: dict[str, int] = {}
    for part in parts:
        if part.reason != FILTERED_OUT:  # the table has counted those, for all tests at once
            counts[part.reason] = counts.get(part.reason, 0) + len(part.rows)
    return [SetAside(reason, count, test) for reason, count in counts.items()]
