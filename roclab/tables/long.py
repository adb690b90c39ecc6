"""A table with one row per result, seen as one row per subject."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from roclab.arrays import BoolArray, FloatArray, IntArray
from roclab.errors import Fault, InputError
from roclab.tables.catalogue import Catalogue
from roclab.tables.column import Column
from roclab.tables.labels import Labels, read_labels, subject_ids
from roclab.tables.marker import MarkerCells, holds_numbers, read_marker
from roclab.tables.measurements import Measurements
from roclab.tables.options import Declarations, Long, Reading
from roclab.tables.repeats import choose, differing, extreme_first, one_each, refuse, repeated
from roclab.tables.sheet import SetAside
from roclab.tables.spelling import quoted, suggestion
from roclab.tables.subjects import SubjectRows, join
from roclab.tables.table import WideTable
from roclab.tables.times import read_times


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
        self._owners = [SubjectRows(results, self._subjects.of_results, self.row_count)]
        if outcomes and self._subjects.of_outcomes is not None:
            self._owners.insert(
                0, SubjectRows(outcomes, self._subjects.of_outcomes, self.row_count)
            )

        self._passed_over: dict[tuple[str, str], int] = {}
        self._origins: dict[str, tuple[Column, IntArray]] = {}
        self._qualified: dict[tuple[str | None, str | None], MarkerCells] = {}

    @property
    def set_aside(self) -> tuple[SetAside, ...]:
        passed_over = sorted(self._passed_over.items())
        return (
            *(entry for owner in reversed(self._owners) for entry in owner.table.set_aside),
            *self._subjects.set_aside,
            *([SetAside("no_test", self._tests.unnamed)] if self._tests.unnamed else []),
            *(SetAside(reason, count, test) for (test, reason), count in passed_over if count),
        )

    def labels(self, column: str, *, pointer: str) -> Labels:
        if column in self._tests and not self._find_owner(column):
            rows = self._rows(column, pointer)
            cells = self._value.take(rows)
            labels = read_labels(cells, self._results.conventions(Declarations()).absences)
            return labels.select(
                self._pick(column, cells, rows, labels.codes >= 0, (labels.codes,))
            )
        owner = self._owner(column, pointer)
        return self._agreed_labels(
            owner, owner.table.labels(column, pointer=pointer), column, pointer
        )

    def identifiers(self, column: str, *, pointer: str) -> Labels:
        owner = self._owner(column, pointer)
        ids = owner.table.identifiers(column, pointer=pointer)
        return self._agreed_labels(owner, ids, column, pointer)

    def counts(self, column: str, *, pointer: str) -> IntArray:
        owner = self._owner(column, pointer)
        counts = owner.table.counts(column, pointer=pointer)
        return counts[self._agreed(owner, column, pointer, counts >= 0, counts)]

    def is_numeric(self, column: str, *, pointer: str) -> bool:
        if column not in self._tests:
            return self._owner(column, pointer).table.is_numeric(column, pointer=pointer)
        cells = self._value.take(self._rows(column, pointer))
        return holds_numbers(cells, self._results.conventions(Declarations()))

    def measurements(self, reading: Reading, *, pointer: str) -> Measurements:
        name = reading.column
        if name not in self._tests:
            owner = self._owner(name, pointer)
            results = owner.table.measurements(reading, pointer=pointer)
            return results.select(
                self._agreed(owner, name, pointer, results.present, *_contents(results))
            )
        rows = self._rows(name, pointer)
        cells = self._qualified_cells(reading).take(rows)
        cells = replace(cells, values=replace(cells.values, pointer=pointer))
        results = read_marker(cells, reading, self._results.conventions(reading))
        chosen = self._pick(name, cells.values, rows, results.present, _contents(results), results)
        return results.select(chosen)

    def row_number(self, index: int, column: str) -> int:
        if column in self._origins and (cell := self._origins[column][1][index]) >= 0:
            return int(self._origins[column][0].rows[cell])
        return int(self._value.rows[int(np.argmax(self._subjects.of_results == index))])

    def _column(self, key: str, name: str) -> Column:
        return self._results.sheet.column(name, f"{self._pointer}/long/{key}")

    def _find_owner(self, name: str) -> SubjectRows | None:
        return next((owner for owner in self._owners if owner.table.sheet.positions(name)), None)

    def _owner(self, name: str, pointer: str) -> SubjectRows:
        if owner := self._find_owner(name):
            return owner
        columns = (column for owner in self._owners for column in owner.table.sheet.names)
        known = suggestion(name, [*self._tests.names, *columns])
        advice = "" if len(self._owners) > 1 else ' A second table goes in "long": {"outcomes": …}.'
        message = f"There is no test or column {quoted(name)}. {known}{advice}"
        raise InputError("unknown_column", Fault(message, pointer, name))

    def _agreed(
        self,
        owner: SubjectRows,
        name: str,
        pointer: str,
        present: BoolArray,
        *contents: FloatArray | IntArray,
    ) -> IntArray:
        chosen = owner.agreed(name, pointer, present, *contents)
        self._origins[name] = owner.table.sheet.column(name, pointer), chosen
        return chosen

    def _agreed_labels(self, owner: SubjectRows, labels: Labels, name: str, pointer: str) -> Labels:
        return labels.select(self._agreed(owner, name, pointer, labels.codes >= 0, labels.codes))

    def _rows(self, test: str, pointer: str) -> IntArray:
        self._tests.require_one_system(test, pointer)
        rows = self._tests.rows(test)
        return rows[self._subjects.of_results[rows] >= 0]

    def _qualified_cells(self, reading: Reading) -> MarkerCells:
        sign = self._layout.sign if reading.sign_column is None else reading.sign_column
        unit = self._layout.unit if reading.unit_column is None else reading.unit_column
        if (sign, unit) not in self._qualified:
            self._qualified[sign, unit] = self._results.marker_cells(
                self._layout.value or "", sign, unit, f"{self._pointer}/long", is_sole=True
            )
        return self._qualified[sign, unit]

    def _pick(
        self,
        test: str,
        column: Column,
        rows: IntArray,
        present: BoolArray,
        contents: tuple[FloatArray | IntArray, ...],
        results: Measurements | None = None,
    ) -> IntArray:
        """Each subject's one cell of a test. `results` is None for labels, which have no order."""
        subjects = self._subjects.of_results[rows]
        chosen = one_each(subjects, present, self.row_count)
        cells = repeated(subjects, present)
        rule = self._layout.repeats
        unsettled, advice = cells[:0], ""
        if len(cells) and rule in ("first", "last"):
            side = 1 if rule == "first" else -1
            times = np.arange(len(rows), dtype=np.float64)
            if self._time:
                times[cells] = read_times(self._time, rows[cells])
            choose(chosen, cells, subjects, (side * times[cells],))
            is_tied = ~differing(chosen, cells, subjects, (times,))
            unsettled = cells[is_tied & differing(chosen, cells, subjects, contents)]
            advice = (
                'Both have the same time. Use "highest" or "lowest", or "time": "" for row order.'
            )
        elif len(cells) and results is None:
            unsettled = cells[differing(chosen, cells, subjects, contents)]
            advice = 'Say which label counts with "repeats": "first" or "last" in "long".'
        elif len(cells) and results is not None and rule:
            choose(
                chosen,
                cells,
                subjects,
                extreme_first(results, cells, 1 if rule == "highest" else -1),
            )
        elif len(cells):
            unsettled = cells[chosen[subjects[cells]] != cells]
            advice = (
                'Say which counts with "repeats": "first", "last", "highest" or "lowest" in "long".'
            )
        message = f"Row {{row}} has another result of {quoted(test)} for this subject. {advice}"
        refuse("repeated_results", column, unsettled, chosen, subjects, message)

        used = chosen[chosen >= 0]
        self._passed_over[test, "repeated"] = int(present.sum() - present[used].sum())
        self._passed_over[test, "failed_attempt"] = int((~present).sum() - (~present[used]).sum())
        self._origins[test] = column, chosen
        return chosen


def _contents(results: Measurements) -> tuple[FloatArray | IntArray, ...]:
    return (results.values,) if results.signs is None else (results.values, results.signs)
