"""A table with one row per result, seen as one row per subject."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from roclab.arrays import FloatArray, IntArray
from roclab.errors import Fault, InputError
from roclab.tables.column import Column
from roclab.tables.long.catalogue import Catalogue
from roclab.tables.long.repeats import Choice
from roclab.tables.long.subjects import join
from roclab.tables.options import Declarations, Long, Reading
from roclab.tables.sheet import SetAside
from roclab.tables.spelling import quoted, suggestion
from roclab.tables.table import WideTable
from roclab.tables.values.labels import Labels, read_labels, subject_ids
from roclab.tables.values.marker import MarkerCells, holds_numbers, read_marker
from roclab.tables.values.measurements import Measurements
from roclab.tables.values.times import read_times

_TIME_NAME = re.compile("date|time|collect|drawn|visit|datum|zeit|fecha", re.IGNORECASE)


class _Owner(NamedTuple):
    table: WideTable
    subjects: IntArray  # each row's, or -1


class LongTable:
    """A name is a test, or a column of either table that holds one value for each subject."""

    def __init__(
        self, results: WideTable, outcomes: WideTable | None, layout: Long, pointer: str
    ) -> None:
        self._results, self._layout, self._pointer = results, layout, pointer
        named = {"subject": layout.subject, "test": layout.test, "value": layout.value}
        if lacking := [key for key, name in named.items() if not name]:
            message = 'Name the columns with "subject", "test" and "value".'
            raise InputError(
                "invalid_spec", (Fault(message, f"{pointer}/long/{key}") for key in lacking)
            )
        subject, test, self._value = (self._column(key, name or "") for key, name in named.items())
        self._tests = Catalogue(test)
        self._time = self._column("time", layout.time) if layout.time else None

        outcome_ids = None
        if outcomes and layout.outcomes:
            name = layout.outcomes.subject or layout.subject or ""
            outcome_ids = subject_ids(
                outcomes.sheet.column(name, f"{pointer}/long/outcomes/subject")
            )
            if results.sheet.format == "fhir":
                outcome_ids = pc.replace_substring_regex(outcome_ids, "^(Patient/|urn:uuid:)", "")
        self._subjects = join(subject_ids(subject), outcome_ids, pointer)
        self.row_count = self._subjects.count
        self._owners = [_Owner(results, self._subjects.of_results)]
        if outcomes and self._subjects.of_outcomes is not None:
            self._owners.insert(0, _Owner(outcomes, self._subjects.of_outcomes))

        self._conventions = results.conventions(Declarations())
        self._passed_over: dict[str, dict[str, int]] = {}
        self._origins: dict[str, tuple[Column, IntArray]] = {}
        self._qualified: dict[tuple[str | None, str | None], MarkerCells] = {}

    @property
    def set_aside(self) -> tuple[SetAside, ...]:
        entries = (
            *(entry for owner in reversed(self._owners) for entry in owner.table.set_aside),
            *self._subjects.set_aside,
            SetAside("no_test", self._tests.unnamed),
            *(
                SetAside(reason, count, test)
                for test, counts in self._passed_over.items()
                for reason, count in counts.items()
            ),
        )
        return tuple(entry for entry in entries if entry.count)

    def labels(self, column: str, *, pointer: str) -> Labels:
        if column in self._tests and not self._find_owner(column):
            rows = self._rows(column, pointer)
            cells = replace(self._value.take(rows), pointer=pointer)
            labels = read_labels(cells, self._conventions.absences)
            return labels.select(self._pick(column, cells, rows, labels))
        labels = self._owner(column, pointer).table.labels(column, pointer=pointer)
        return labels.select(self._agreed(column, pointer, labels))

    def identifiers(self, column: str, *, pointer: str) -> Labels:
        ids = self._owner(column, pointer).table.identifiers(column, pointer=pointer)
        return ids.select(self._agreed(column, pointer, ids))

    def counts(self, column: str, *, pointer: str) -> IntArray:
        counts = self._owner(column, pointer).table.counts(column, pointer=pointer)
        return counts[self._agreed(column, pointer, counts)]

    def is_numeric(self, column: str, *, pointer: str) -> bool:
        if column not in self._tests:
            return self._owner(column, pointer).table.is_numeric(column, pointer=pointer)
        return holds_numbers(self._value.take(self._rows(column, pointer)), self._conventions)

    def measurements(self, reading: Reading, *, pointer: str) -> Measurements:
        name = reading.column
        if name not in self._tests:
            results = self._owner(name, pointer).table.measurements(reading, pointer=pointer)
            return results.select(self._agreed(name, pointer, results))
        rows = self._rows(name, pointer)
        cells = self._qualified_cells(reading).take(rows)
        cells = replace(cells, values=replace(cells.values, pointer=pointer))
        results = read_marker(cells, reading, self._results.conventions(reading))
        return results.select(self._pick(name, cells.values, rows, results))

    def row_number(self, index: int, column: str) -> int:
        if column in self._origins and (cell := self._origins[column][1][index]) >= 0:
            return int(self._origins[column][0].rows[cell])
        return int(self._value.rows[int(np.argmax(self._subjects.of_results == index))])

    def _column(self, key: str, name: str) -> Column:
        return self._results.sheet.column(name, f"{self._pointer}/long/{key}")

    def _find_owner(self, name: str) -> _Owner | None:
        return next((owner for owner in self._owners if owner.table.sheet.positions(name)), None)

    def _owner(self, name: str, pointer: str) -> _Owner:
        if owner := self._find_owner(name):
            return owner
        columns = (column for owner in self._owners for column in owner.table.sheet.names)
        known = suggestion(name, [*self._tests.names, *columns])
        advice = "" if len(self._owners) > 1 else ' A second table goes in "long": {"outcomes": …}.'
        message = f"There is no test or column {quoted(name)}. {known}{advice}"
        raise InputError("unknown_column", Fault(message, pointer, name))

    def _agreed(self, name: str, pointer: str, read: Labels | Measurements | IntArray) -> IntArray:
        """Each subject's cell of a column in which its rows agree, or are empty."""
        owner = self._owner(name, pointer)
        column = owner.table.sheet.column(name, pointer)
        choice = Choice(column, read, owner.subjects, self.row_count)
        problem = "says otherwise of the same subject, who can have only one value here."
        choice.require_agreement("conflicting_values", problem)
        self._origins[name] = column, choice.chosen
        return choice.chosen

    def _rows(self, test: str, pointer: str) -> IntArray:
        self._tests.require_one_system(test, pointer)
        rows = self._tests.rows(test)
        return rows[self._subjects.of_results[rows] >= 0]

    def _qualified_cells(self, reading: Reading) -> MarkerCells:
        sign = self._layout.sign if reading.sign_column is None else reading.sign_column
        unit = self._layout.unit if reading.unit_column is None else reading.unit_column
        if (sign, unit) not in self._qualified:
            pointer = f"{self._pointer}/long"
            position = self._results.sheet.position(self._layout.value or "", pointer)
            self._qualified[sign, unit] = self._results.marker_cells(
                position, sign, unit, pointer, is_sole=True
            )
        return self._qualified[sign, unit]

    def _pick(
        self, test: str, column: Column, rows: IntArray, read: Labels | Measurements
    ) -> IntArray:
        """Each subject's cell of a test, by the rule for repeats."""
        choice = Choice(column, read, self._subjects.of_results[rows], self.row_count)
        rule = self._layout.repeats
        problem = f"has another result of {quoted(test)} for this subject"
        if rule in ("first", "last"):
            choice.by_time(
                self._times(rows[choice.rivals]) * (1 if rule == "first" else -1),
                f'{problem}, with the same time. Use "highest" or "lowest", or "time": "".',
            )
        elif isinstance(read, Labels):
            advice = 'Set "repeats" in "long" to "first" or "last".'
            choice.require_agreement("repeated_results", f"{problem}. {advice}")
        elif rule:
            choice.by_size(1 if rule == "highest" else -1)
        else:
            advice = 'Set "repeats" in "long" to "first", "last", "highest" or "lowest".'
            choice.require_single("repeated_results", f"{problem}. {advice}")
        self._passed_over[test] = choice.passed_over()
        self._origins[test] = column, choice.chosen
        return choice.chosen

    def _times(self, rows: IntArray) -> FloatArray:
        """What orders these rows. Their position does not, unasked, in a table that has dates."""
        if self._time and len(rows):
            return read_times(self._time, rows)
        dated = [name for name in self._results.sheet.names if _TIME_NAME.search(name)]
        if dated and len(rows) and self._layout.time is None:
            message = (
                f'Say what orders repeated results: "time": {quoted(dated[0])}, or "time": "" '
                "for the order of the rows."
            )
            raise InputError("repeated_results", Fault(message, f"{self._pointer}/long/time"))
        return rows.astype(np.float64)
