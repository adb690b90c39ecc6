"""Chooses a subject's result by the window, the statuses and the rule for repeats."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from roclab.arrays import BoolArray, IntArray
from roclab.errors import Fault, InputError
from roclab.tables.bounds import between
from roclab.tables.long.repeats import SubjectCells, presence
from roclab.tables.options import Long
from roclab.tables.spelling import quoted
from roclab.tables.table import LeftOut
from roclab.tables.values.labels import Labels
from roclab.tables.values.marker import MarkerCells
from roclab.tables.values.measurements import Measurements
from roclab.tables.values.statuses import CORRECTED, read_statuses
from roclab.tables.values.times import TimeColumn, Times
from roclab.tables.values.timestamps import DAY, HOUR, INSTANT

Values = TypeVar("Values", Labels, Measurements)

_TIME_NAME = re.compile("date|time|collect|drawn|visit|datum|zeit|fecha", re.IGNORECASE)


@dataclass
class Candidates:
    """The rows of one test that are still in question, and those that have been left out."""

    test: str
    cells: MarkerCells  # of the whole sheet
    rows: IntArray
    left_out: list[LeftOut] = field(default_factory=list)

    def drop(self, leaving: dict[str, BoolArray]) -> None:
        """Leave out the rows of these masks, which must not overlap."""
        self.left_out += [
            LeftOut(reason, self.rows[mask], self.test) for reason, mask in leaving.items()
        ]
        if leaving:
            self.rows = self.rows[~np.any(list(leaving.values()), axis=0)]

    def current(self) -> MarkerCells:
        return replace(self.cells, statuses=None).take(self.rows)


@dataclass(frozen=True)
class ResultChooser:
    """The rules of `long`, applied to one test at a time."""

    layout: Long
    subjects: IntArray  # of each row of the sheet
    count: int
    time: TimeColumn | None
    anchors: Times | None  # of each subject, if there is a window
    names: tuple[str, ...]  # of the sheet's columns
    pointer: str

    def apply_window(self, candidates: Candidates) -> None:
        if not (self.layout.window and self.anchors and self.time):
            return
        candidates.drop({"missing_anchor": ~self.anchors.present[self.subjects[candidates.rows]]})
        rows, window = candidates.rows, self.layout.window
        times, anchors = self.time.read(rows), self.anchors.take(self.subjects[rows])
        least, most = times.since(anchors)
        if window.from_hours % 24 == window.to_hours % 24 == 0:  # whole days between bare dates
            are_dates = (times.spans > HOUR * 2) & (anchors.spans > HOUR * 2)
            least = np.where(are_dates, np.round(least / DAY + 1) * DAY, least)
            most = np.where(are_dates, np.round(most / DAY - 1) * DAY, most)
        start, end = window.from_hours * HOUR - INSTANT / 2, window.to_hours * HOUR + INSTANT / 2
        inside, uncertain = between(least, most, start, end)
        if uncertain.any():
            raise self.time.column.error(
                "invalid_time",
                rows[uncertain],
                lambda row: (
                    "This result may lie inside or outside the window. "
                    + times.doubt(anchors, int(np.searchsorted(rows, row)))
                ),
            )
        candidates.drop({"missing_time": ~times.present, "outside_window": times.present & ~inside})

    def apply_statuses(self, candidates: Candidates) -> None:
        """Leave out the results that do not stand, and those that another row revises."""
        if candidates.cells.statuses is None:
            return
        statuses = np.full(len(candidates.rows), "", object)
        for status, cells in read_statuses(candidates.cells.statuses.take(candidates.rows)).items():
            statuses[cells] = status
        self._revise(candidates, statuses)
        gone = sorted(set(statuses.tolist()) - {"", CORRECTED})
        candidates.drop({reason: statuses == reason for reason in gone})

    def _revise(self, candidates: Candidates, statuses: np.ndarray) -> None:
        """Among a subject's results of one time, mark those that are corrected or withdrawn."""
        subjects = self.subjects[candidates.rows]
        is_revision = np.isin(statuses, [CORRECTED, "retracted", "canceled"])
        cells = np.flatnonzero(np.isin(subjects, subjects[is_revision]))
        rows, values = candidates.rows[cells], candidates.cells.values
        times = self.time.texts(rows).to_pylist() if self.time else [""] * len(rows)
        groups: dict[tuple[int, str], list[int]] = defaultdict(list)
        for cell, subject, time in zip(
            cells.tolist(), subjects[cells].tolist(), times, strict=True
        ):
            groups[subject, time].append(cell)
        texts = dict(zip(cells.tolist(), values.take(rows).texts().to_pylist(), strict=True))
        for group in groups.values():
            finals = [cell for cell in group if not statuses[cell]]
            corrections = [cell for cell in group if statuses[cell] == CORRECTED]
            withdrawn = {texts[cell]: statuses[cell] for cell in group if is_revision[cell]}
            if finals and (corrections or any(texts[cell] in withdrawn for cell in finals)):
                self._require_time_if_dated()
            if corrections and len({texts[cell] for cell in finals}) > 1:
                message = (
                    "This row corrects one of several results of its subject and time, and it "
                    "is unclear which. Remove the result that it corrects."
                )
                raise values.error("repeated_results", candidates.rows[corrections], message)
            for cell in finals:
                statuses[cell] = "superseded" if corrections else withdrawn.get(texts[cell], "")

    def choose(
        self,
        candidates: Candidates,
        read: Callable[[MarkerCells], Values],
        has_result: Callable[[MarkerCells], BoolArray] | None = None,
    ) -> tuple[Values, IntArray]:
        """Each subject's result and its row, or -1. The other candidates are left out."""
        side = {"first": -1, "last": 1}.get(self.layout.repeats or "")
        try:
            values = read(candidates.current())
        except InputError:
            if not (side and has_result):
                raise
            # The fault may lie in a repeat that would not be chosen, which must refuse nothing.
            cells = self._cells(candidates, has_result(candidates.current()))
            tied, _ = cells.by_time(self._times(candidates, cells), side)
            is_passed_over = cells.passed_over()
            is_passed_over[tied] = False
            self._pass_over(candidates, cells, is_passed_over)
            values = read(candidates.current())

        cells = self._cells(candidates, presence(values))
        problem = f"has another result of {quoted(candidates.test)} for this subject."
        if side:
            tied, doubt = cells.by_time(self._times(candidates, cells), side)
            advice = 'If their order is unknown, use "highest" or "lowest", or "time": "".'
            cells.refuse(
                cells.differing(values, tied),
                "repeated_results",
                lambda cell: f"{problem} {doubt(cell)} {advice}",
            )
        elif self.layout.repeats and isinstance(values, Measurements):
            cells.by_size(values, 1 if self.layout.repeats == "highest" else -1)
        else:
            is_label = isinstance(values, Labels)
            rules = '"first" or "last"' if is_label else '"first", "last", "highest" or "lowest"'
            others = cells.rivals[cells.passed_over()[cells.rivals]]
            # A wide table may give a subject's age on each of their rows.
            at_fault = (
                cells.differing(values, others) if is_label or not self.layout.test else others
            )
            advice = f'Set "repeats" in "long" to {rules}.'
            cells.refuse(at_fault, "repeated_results", lambda _: f"{problem} {advice}")
        rows = np.append(candidates.rows, -1)[cells.chosen]
        self._pass_over(candidates, cells, cells.passed_over())
        return values.select(cells.chosen), rows

    def _cells(self, candidates: Candidates, present: BoolArray) -> SubjectCells:
        column = candidates.cells.values.take(candidates.rows)
        return SubjectCells(column, present, self.subjects[candidates.rows], self.count)

    @staticmethod
    def _pass_over(candidates: Candidates, cells: SubjectCells, leaving: BoolArray) -> None:
        present = cells.present
        candidates.drop({"failed_attempt": leaving & ~present, "repeated": leaving & present})

    def _times(self, candidates: Candidates, cells: SubjectCells) -> Times:
        """What orders the rivals: their times, or else their rows."""
        rows = candidates.rows[cells.rivals]
        if self.time and len(rows):
            return self.time.read(rows, to_order=True)
        if len(rows):
            self._require_time_if_dated()
        return Times.of_numbers(rows.astype(np.float64))

    def _require_time_if_dated(self) -> None:
        """In a table that has dates, the order of the rows is not used unless it is asked for."""
        if self.layout.time is None and (dated := next(filter(_TIME_NAME.search, self.names), "")):
            message = (
                f'Say what orders repeated results: "time": {quoted(dated)}, or "time": "" '
                "for the order of the rows."
            )
            raise InputError("repeated_results", Fault(message, f"{self.pointer}/long/time"))
