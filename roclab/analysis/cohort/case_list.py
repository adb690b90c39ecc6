"""The list of cases: for each subject or row, the values and class used, or why it was left out."""

import csv
import io
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from roclab.analysis.cohort.classes import FIRST, SECOND
from roclab.analysis.cohort.cohort import Selection
from roclab.analysis.comparisons.pairs import OUTCOME_LABELS
from roclab.analysis.prepare import SampleCases
from roclab.analysis.spec import Marker
from roclab.arrays import IntArray
from roclab.document.wording import label_text
from roclab.spreadsheets import inert
from roclab.tables import Label, Labels, Measurements
from roclab.tables.column import cell_text
from roclab.tables.stack import PER_FILE
from roclab.tables.table import Origins
from roclab.tables.values.numerals import SYMBOLS, Sign

CaseColumn: TypeAlias = NDArray[np.object_]
Heading: TypeAlias = tuple[str, str]  # a marker's name or "", and what the column says of it

_ROWS_AT_ONCE = 10_000


def cases_csv(samples: Sequence[SampleCases]) -> Iterator[str]:
    """The list as CSV, in pieces. Samples share the columns that they have in common."""
    tables = list(map(_columns, samples))
    headings = list(dict.fromkeys(heading for table in tables for heading in table))
    names = (inert(f"{marker}: {part}" if marker else part) for marker, part in headings)
    yield "\ufeff" + _lines([list(names)])  # the mark makes Excel read the file as UTF-8
    for table in tables:
        blank = np.full(len(table["", "left_out"]), None, object)
        columns = [table.get(heading, blank) for heading in headings]
        for start in range(0, len(blank), _ROWS_AT_ONCE):
            pieces = (column[start : start + _ROWS_AT_ONCE].tolist() for column in columns)
            yield _lines(zip(*pieces, strict=True))


def _lines(rows: Any) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def _columns(sample: SampleCases) -> dict[Heading, CaseColumn]:
    """The cases come first. What never became a case has only its origin and the reason."""
    origins, count = sample.table.origins(), sample.table.row_count
    sizes = list(map(len, origins))
    total, has_subjects = sum(sizes), origins[0].rows is None
    rows = np.concatenate([np.full(len(o), -1) if o.rows is None else o.rows for o in origins])

    columns: dict[Heading, CaseColumn] = {}
    if sample.intake.sample is not None:
        columns["", "sample"] = np.full(total, inert(sample.intake.sample), object)
    if has_subjects:
        columns["", "subject"] = np.concatenate(list(map(_subjects, origins)))
    if (rows >= 0).any():
        columns |= _places("", rows, sample.table.filenames)
    columns |= {("", name): cells for name, cells in _classes(sample)}
    left_out = np.repeat(np.array([one.reason for one in origins], object), sizes)
    left_out[:count] = _excluded_from_all(sample)
    columns["", "left_out"] = left_out
    columns |= _curves(sample, left_out[:count], has_subjects)

    order = slice(None) if has_subjects else np.argsort(rows, kind="stable")
    return {
        heading: np.append(cells, np.full(total - len(cells), None, object))[order]
        for heading, cells in columns.items()
    }


def _subjects(origins: Origins) -> CaseColumn:
    ids = [None] * len(origins) if origins.subjects is None else origins.subjects.to_pylist()
    return np.array(list(map(inert, ids)), object)


def _places(marker: str, rows: IntArray, filenames: Sequence[str]) -> dict[Heading, CaseColumn]:
    places, lines = np.divmod(np.maximum(rows, 0), PER_FILE)
    files = {(marker, "file"): _named(filenames, places - 1)} if filenames else {}
    return files | {(marker, "row"): np.where(rows < 0, np.array(None), lines.astype(object))}


def _classes(sample: SampleCases) -> Iterator[tuple[str, CaseColumn]]:
    cohort = sample.cohort
    if cohort.groups:
        yield "group", _shown(cohort.groups)
    if cohort.parts:
        yield "part", _named(("derivation", "validation", None, None), cohort.parts.of_rows)
    if cohort.counts is not None:
        yield "count", cohort.counts.astype(object)
    if cohort.case_weights is not None:
        yield "weight", np.where(cohort.case_weights > 0, cohort.case_weights, np.array(None))
    yield "outcome", _shown(cohort.outcomes.values)
    if cohort.outcomes.times is not None:
        yield "time", _shown(cohort.outcomes.times)
    if not any(_has_own_classes(sample, selection) for _, selection in sample.curves):
        yield "class", _class_names(cohort.outcomes.of_rows)


def _class_names(sides: NDArray[np.int8]) -> CaseColumn:
    return _named(("positive", "negative"), np.where(np.isin(sides, (FIRST, SECOND)), sides, -1))


def _has_own_classes(sample: SampleCases, selection: Selection) -> bool:
    return selection.cohort.outcomes is not sample.cohort.outcomes


def _excluded_from_all(sample: SampleCases) -> CaseColumn:
    """Why a case is in no curve, whatever its results."""
    cohort = sample.cohort
    reasons = np.full(sample.table.row_count, None, object)
    if cohort.counts is not None:
        reasons[cohort.counts == 0] = "zero_count"
    if cohort.groups:
        reasons[cohort.groups.codes < 0] = "missing_group"
    for selection in cohort.selections()[0]:
        for reason, rows in selection.lost:
            reasons[rows] = reason
    return reasons


def _curves(
    sample: SampleCases, excluded: CaseColumn, has_subjects: bool
) -> dict[Heading, CaseColumn]:
    """Each marker's and model's columns. Its curves, one for each group, fill them together."""
    columns: dict[Heading, CaseColumn] = {}
    for curve, selection in sample.curves:
        outcome = (f"{k} {label_text(v)}" for k, v in curve.labels.items() if k in OUTCOME_LABELS)
        name = ", ".join([curve.marker, *outcome])
        if (name, "value") not in columns:
            if _has_own_classes(sample, selection):
                columns[name, "class"] = _class_names(selection.cohort.outcomes.of_rows)
            columns[name, "value"] = np.full(len(excluded), None, object)
            if has_subjects and isinstance(curve.test, Marker):
                rows = sample.table.source_rows(curve.test.column)
                columns |= _places(name, rows, sample.table.filenames)
            columns[name, "left_out"] = excluded.copy()
        for reason, rows in selection.lost:
            columns[name, "left_out"][rows] = reason
        if isinstance(curve.test, Marker) or curve.model:  # an unfitted model has no scores
            for cases in filter(None, (curve.cases, curve.derivation)):
                scores, codes = np.unique(cases.scores, return_inverse=True)
                rows = curve.kept.get("table_rows", cases.rows)
                columns[name, "value"][rows] = _named(curve.display_all(scores), codes)
    return columns


def _shown(values: Labels | Measurements) -> CaseColumn:
    if isinstance(values, Labels):
        return _named(values.names, values.codes)
    cells = np.full(len(values.values), None, object)
    cells[values.present] = [cell_text(value) for value in values.values[values.present].tolist()]
    if values.signs is not None:
        for row in np.flatnonzero(values.signs):
            cells[row] = SYMBOLS[Sign(values.signs[row])] + cells[row]
    return cells


def _named(names: Sequence[Label | None], codes: NDArray[np.integer]) -> CaseColumn:
    """Each code's name, safe to open in a spreadsheet. The code -1 has none."""
    cells: CaseColumn = np.array([*(cell_text(inert(name)) for name in names), None], object)[codes]
    return cells
