"""Reads one test at a time from a table of results."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roclab.arrays import IntArray
from roclab.tables.column import Column
from roclab.tables.filters import FILTERED_OUT
from roclab.tables.formats.clinical import lookups
from roclab.tables.long.catalogue import Catalogue
from roclab.tables.long.chooser import Candidates, ResultChooser
from roclab.tables.options import Reading
from roclab.tables.sheet import SetAside
from roclab.tables.spelling import Label
from roclab.tables.table import LeftOut, WideTable, roles_of
from roclab.tables.values.absence import EMPTY_LABELS
from roclab.tables.values.labels import Labels, read_labels
from roclab.tables.values.marker import MarkerCells, has_result, read_marker
from roclab.tables.values.measurements import Measurements


class ResultReader:
    """Without a catalogue of tests, each column of the table stands for a test."""

    def __init__(self, table: WideTable, tests: Catalogue | None, chooser: ResultChooser) -> None:
        self._table, self._tests, self._chooser = table, tests, chooser
        self._left_out: dict[str, list[LeftOut]] = {}
        self._cells: dict[tuple[str | None, ...], MarkerCells] = {}

    @property
    def set_aside(self) -> list[SetAside]:
        """What has been left out of the tests that were read."""
        counts: Counter[tuple[str, str]] = Counter()
        for test, parts in self._left_out.items():
            for part in parts:
                if part.reason != FILTERED_OUT:  # the table counts those, for all tests at once
                    counts[part.reason, test] += len(part.rows)
        return [SetAside(reason, count, test) for (reason, test), count in counts.items()]

    def labels(self, test: str, pointer: str) -> tuple[Labels, IntArray]:
        """Each subject's label, and its row of the sheet or -1."""
        candidates = self._candidates(Reading(column=test, sign_column="", unit_column=""), pointer)
        return self._chooser.choose(candidates, lambda cells: self._labels(cells, candidates.rows))

    def measurements(self, reading: Reading, pointer: str) -> tuple[Measurements, IntArray]:
        """Each subject's result, and its row of the sheet or -1."""
        candidates = self._candidates(reading, pointer)
        aliases = lookups.value_aliases(self._table.sheet, candidates.rows)
        reading = lookups.with_coded_values(reading, aliases)
        conventions = self._table.conventions(reading)
        results, rows = self._chooser.choose(
            candidates,
            lambda cells: read_marker(cells, reading, conventions),
            lambda cells: has_result(cells, reading, conventions),
        )
        return self._with_reasons(results, rows, candidates.left_out), rows

    def every_label(self, test: str, pointer: str) -> tuple[Labels, IntArray]:
        """The labels with their repeats, and the subject of each."""
        candidates = self._candidates(Reading(column=test, sign_column="", unit_column=""), pointer)
        labels = self._labels(candidates.current(), candidates.rows)
        return labels, self._chooser.subjects[candidates.rows]

    def every_measurement(self, reading: Reading, pointer: str) -> tuple[Measurements, IntArray]:
        """The results with their repeats, and the subject of each."""
        candidates = self._candidates(reading, pointer)
        results = read_marker(candidates.current(), reading, self._table.conventions(reading))
        return results, self._chooser.subjects[candidates.rows]

    def _candidates(self, reading: Reading, pointer: str) -> Candidates:
        """The results of a test that meet the conditions, are in the window and stand."""
        name, table = reading.column, self._table
        cells = self._marker_cells(reading, pointer)
        table.roles += roles_of(cells, name)
        if self._tests:
            self._tests.require_one_system(name, pointer)
            rows = self._tests.rows(name)
        else:  # an empty cell is no result, since the row may be there for other columns
            real = table.conventions(reading).absences.real
            rows = _filled(cells.values, (*real, *(reading.levels or ()), *(reading.recode or ())))
        candidates = Candidates(name, cells, rows[self._chooser.subjects[rows] >= 0])
        if table.left_out:
            candidates.drop({FILTERED_OUT: ~np.isin(candidates.rows, table.kept, kind="table")})
        self._left_out[name] = candidates.left_out
        self._chooser.apply_window(candidates)
        undated = (part.rows for part in candidates.left_out if part.reason == "missing_time")
        lookups.require_readable(table.sheet, np.concatenate([candidates.rows, *undated]), pointer)
        self._chooser.apply_statuses(candidates)
        return candidates

    def _marker_cells(self, reading: Reading, pointer: str) -> MarkerCells:
        """A marker's own keys outrank those of `long`."""
        layout = self._chooser.layout
        name = layout.value or reading.column
        sign = layout.sign if reading.sign_column is None else reading.sign_column
        unit = layout.unit if reading.unit_column is None else reading.unit_column
        status = layout.status if reading.status_column is None else reading.status_column
        if (key := (name, sign, unit, status)) not in self._cells:
            position, place = (
                self._table.sheet.position(name, pointer),
                f"{self._chooser.pointer}/long",
            )
            self._cells[key] = self._table.marker_cells(
                position, sign, unit, place, is_sole=bool(layout.test), status=status
            )
        cells = self._cells[key]
        return replace(cells, values=replace(cells.values, pointer=pointer))

    def _labels(self, cells: MarkerCells, rows: IntArray) -> Labels:
        labels = read_labels(cells.values, self._table.absences)
        aliases = lookups.value_aliases(self._table.sheet, rows)
        return replace(labels, aliases={**labels.aliases, **aliases})

    def _with_reasons(
        self, results: Measurements, rows: IntArray, left_out: list[LeftOut]
    ) -> Measurements:
        """If all of a subject's results were left out, the last step to do so is the reason."""
        reasons, codes = list(results.reasons), results.reason_codes
        for part in left_out:
            subjects = self._chooser.subjects[part.rows]
            if len(subjects := subjects[rows[subjects] < 0]):
                if part.reason not in reasons:
                    reasons.append(part.reason)
                codes = np.zeros(len(rows), np.int64) if codes is None else codes
                codes[subjects] = reasons.index(part.reason)
        return replace(results, reasons=tuple(reasons), reason_codes=codes)


def _filled(column: Column, real: tuple[Label, ...]) -> IntArray:
    """The rows in which a column is not empty."""
    empty = sorted(set(EMPTY_LABELS) - {str(label).lower() for label in real} | {""})
    texts = pc.ascii_lower(pc.utf8_trim_whitespace(column.texts())).fill_null("")
    return np.flatnonzero(~pc.is_in(texts, pa.array(empty)).to_numpy(zero_copy_only=False))
