"""A table with one row for each rating, checked for completeness and divided into curves."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from roclab.analysis.cohort.classes import SECOND
from roclab.analysis.cohort.cohort import Selection
from roclab.analysis.cohort.source import CohortSource, Scored
from roclab.analysis.designs.readers.keys import Readers
from roclab.analysis.study import CurveData
from roclab.arrays import IntArray
from roclab.document.wording import counted, label_text
from roclab.errors import Fault, InputError
from roclab.tables import Labels
from roclab.tables.spelling import listed, quoted


@dataclass(frozen=True)
class Ratings:
    """Whose each row is. A reading is one reader's work in one modality, and gives one curve."""

    source: CohortSource
    columns: Readers
    cases: Labels
    readers: Labels
    modalities: Labels | None
    readings: IntArray  # of each row, numbered by modality and then by reader

    @classmethod
    def of(cls, source: CohortSource, columns: Readers) -> "Ratings":
        table, pointer = source.table, f"{source.pointer}/readers"
        cases = table.identifiers(columns.case, pointer=f"{pointer}/case")
        readers = table.labels(columns.reader, pointer=f"{pointer}/reader")
        modalities, readings = None, readers.codes.astype(np.int64)
        if columns.modality is not None:
            modalities = table.labels(columns.modality, pointer=f"{pointer}/modality")
            readings += modalities.codes.astype(np.int64) * len(readers.names)
        ratings = cls(source, columns, cases, readers, modalities, readings)
        for key, labels in (("case", cases), ("reader", readers), ("modality", modalities)):
            if labels and len(blank := np.flatnonzero(labels.codes < 0)):
                message = f"This rating has no {key}. Fill it in, or remove the row."
                faults = (ratings._fault(message, key, row) for row in blank.tolist())
                raise InputError("incomplete_ratings", faults)
        return ratings

    def check(self, group: Selection) -> None:
        """Each case has one outcome, and no reading has it twice."""
        rows = _all_rows(group)
        rows = rows[np.lexsort((self.readings[rows], self.cases.codes[rows]))]
        same_case = np.diff(self.cases.codes[rows]) == 0
        sides = group.cohort.outcomes.of_rows[rows].clip(max=SECOND + 1)
        problems = {
            "repeated_rating": (
                same_case & (np.diff(self.readings[rows]) == 0),
                "{reading} has already rated case {case}, in row {row}. Keep one rating, or name "
                'the column that tells them apart as "modality".',
            ),
            "conflicting_outcomes": (
                same_case & (np.diff(sides) != 0),
                "Case {case} has another outcome in row {row}. Give all rows of a case the same "
                "outcome, and each case an id of its own.",
            ),
        }
        for code, (is_faulty, message) in problems.items():
            if len(places := np.flatnonzero(is_faulty)):
                faults = (self._clash(message, rows[at], rows[at + 1]) for at in places)
                raise InputError(code, faults)

    def curves(self, scored: Scored) -> Iterator[tuple[CurveData, Selection]]:
        """Those of one marker in one group. Their `rows` are the cases' numbers, so they pair."""
        whole = scored.selection
        for reading, places in zip(*self._complete(scored), strict=True):
            rows = whole.rows[places]
            own = self._selection(whole, reading, rows)
            modality, reader = divmod(reading, len(self.readers.names))
            labels = {"reader": self.readers.names[reader]}
            if self.modalities:
                labels = {"modality": self.modalities.names[modality]} | labels
            qualifiers = (f"{key} {label_text(label)}" for key, label in labels.items())
            part = Scored(own, scored.scores[places], scored.scale, scored.details)
            curve = part.curve(*qualifiers, labels=labels, kept={"table_rows": rows})
            by_case = replace(curve.cases, rows=self.cases.codes[rows].astype(np.int64))
            yield replace(curve, cases=by_case), own

    def _selection(self, whole: Selection, reading: int, rows: IntArray) -> Selection:
        """One reading's rows, with its share of those that the group lost."""
        lost = [(reason, own[self.readings[own] == reading]) for reason, own in whole.lost]
        every = np.concatenate([rows, *(own for _, own in lost)])
        selection = Selection(whole.cohort, whole.group, every, len(every))
        for reason, own in lost:
            selection = selection.without(np.isin(selection.rows, own), reason)
        return selection

    def _complete(self, scored: Scored) -> tuple[list[int], IntArray]:
        """The group's readings, and for each the places of its ratings in the order of cases."""
        rows, pointer = scored.selection.rows, f"{self.source.pointer}/readers/reader"
        seen = np.unique(self.readings[_all_rows(scored.selection)])
        modalities, readers = map(np.unique, np.divmod(seen, len(self.readers.names)))
        self.source.limits.require("curves", len(modalities) * len(readers), pointer=pointer)
        if len(readers) < 2:
            group = scored.selection.group
            where = "There is" if group is None else f"The group {quoted(group)} has"
            message = (
                f"{where} only one reader, so nothing shows how readers vary. Leave out "
                '"readers", and give each modality\'s ratings a column and a marker.'
            )
            raise InputError("one_reader", Fault(message, pointer, self.columns.reader))
        readings = (modalities[:, None] * len(self.readers.names) + readers).ravel()
        cases = np.unique(self.cases.codes[rows])
        sizes = np.bincount(np.searchsorted(readings, self.readings[rows]), minlength=len(readings))
        if len(short := readings[sizes < len(cases)]):
            faults = (self._missed(scored, reading, cases) for reading in short.tolist())
            raise InputError("incomplete_ratings", faults)
        order = np.lexsort((self.cases.codes[rows], self.readings[rows]))
        return readings.tolist(), order.reshape(len(readings), len(cases))

    def _missed(self, scored: Scored, reading: int, cases: IntArray) -> Fault:
        """It points at the empty rating, or else at another rating of the same case."""
        rated, rows = scored.selection.rows, _all_rows(scored.selection)
        missed = np.setdiff1d(cases, self.cases.codes[rated[self.readings[rated] == reading]])
        rows = rows[self.cases.codes[rows] == missed[0]]
        names = listed([self.cases.names[case] for case in missed.tolist()])
        message = (
            f'{self._name(reading)} has no "{scored.details["marker"]}" for '
            f"{counted(len(missed), 'case')}: {names}. Every reader must rate every case in every "
            'modality. Add the ratings, or leave out those cases or this reader with "where".'
        )
        return self._fault(message, "reader", rows[np.argmax(self.readings[rows] == reading)])

    def _clash(self, message: str, first: int, second: int) -> Fault:
        text = message.format(
            reading=self._name(int(self.readings[second])),
            case=quoted(self.cases.names[self.cases.codes[second]]),
            row=self.source.table.row_number(int(first), self.columns.case),
        )
        return self._fault(text, "case", second)

    def _name(self, reading: int) -> str:
        modality, reader = divmod(reading, len(self.readers.names))
        within = (
            f" in modality {quoted(self.modalities.names[modality])}" if self.modalities else ""
        )
        return f"Reader {quoted(self.readers.names[reader])}{within}"

    def _fault(self, message: str, key: str, row: int) -> Fault:
        column = getattr(self.columns, key)
        number = self.source.table.row_number(int(row), column)
        return Fault(message, f"{self.source.pointer}/readers/{key}", column, number)


def _all_rows(selection: Selection) -> IntArray:
    """Those that it kept, and those that it lost."""
    return np.sort(np.concatenate([selection.rows, *(rows for _, rows in selection.lost)]))
