"""How a sheet's columns would be read, for its owner to check before analysing it."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Annotated, Literal

import numpy as np

from roclab.errors import Fault, InputError
from roclab.tables.column import Column
from roclab.tables.formats.clinical import HIDDEN_COLUMNS
from roclab.tables.long.catalogue import Catalogue
from roclab.tables.options import Declarations, Reading
from roclab.tables.sheet import LONG_FORMATS, SetAside, Sheet
from roclab.tables.spelling import Label
from roclab.tables.stack import locate, located
from roclab.tables.table import WideTable
from roclab.tables.values.absence import MISSING
from roclab.tables.values.labels import read_labels, subject_ids
from roclab.tables.values.marker import MarkerCells, read_marker
from roclab.tables.values.results import UNREADABLE, Conventions, ParsedColumn, parse_cells

_MOST_LABELS, _MOST_PROBLEMS, _MOST_TESTS = 50, 3, 500
_SAMPLED_ROWS = 2000


@dataclass(frozen=True)
class LabelCount:
    """A label, after letter case and stray spaces are set aside."""

    label: Annotated[Label, "Its commonest spelling."]
    count: Annotated[int, "How many rows have it."]


@dataclass(frozen=True, kw_only=True)
class ColumnSummary:
    """How one column, or one test, reads under the default settings."""

    name: Annotated[str, "The name to use in a spec."]
    title: Annotated[str | None, "For a test, the name that the file gives beside its code."] = None
    type: Annotated[Literal["number", "text", "empty"], "What most of its cells hold."]
    missing: Annotated[int, "How many rows have no value."] = 0
    missing_by_reason: Annotated[dict[str, int], 'The same by reason, such as "qns".'] = field(
        default_factory=dict
    )
    censored: Annotated[int, "How many results lie beyond a limit, such as <0.01."] = 0
    unit: Annotated[str | None, "The unit of its results."] = None
    minimum: Annotated[float | None, "The lowest number or limit."] = None
    maximum: Annotated[float | None, "The highest number or limit."] = None
    labels: Annotated[tuple[LabelCount, ...] | None, "Its labels, if there are at most 50."] = None
    words: Annotated[
        tuple[LabelCount, ...] | None,
        "Its texts that are not numbers and do not say that there is no result, if at most 50.",
    ] = None
    problems: Annotated[tuple[Fault, ...], "The first faults that an analysis would report."] = ()


@dataclass(frozen=True, kw_only=True)
class Description:
    """How a table was read."""

    format: Annotated[
        str, "csv, xlsx, xls, xlsb, ods, parquet, json, spss, stata, sas, fhir or hl7."
    ]
    rows: Annotated[int, "How many rows of data it has; for FHIR and HL7, how many results."]
    first_row: Annotated[int, "The line or sheet row at which they start."]
    separator: Annotated[str | None, "What separates the cells of a text file."]
    set_aside: Annotated[tuple[SetAside, ...], "Rows that are not data, or no longer stand."]
    columns: Annotated[tuple[ColumnSummary, ...], "Each column, in the table's order."]
    tests: Annotated[tuple[ColumnSummary, ...], "The first 500 tests, if each row is a result."]
    files: Annotated[tuple[str, ...], "The files' names, if it was read from several."] = ()


@dataclass(frozen=True)
class ResultColumns:
    """The columns of a table that has one row for each result."""

    test: Annotated[str, "The column of test names."]
    value: Annotated[str, "The column of results."]


def describe(
    sheet: Sheet, filenames: Sequence[str] = (), tests: ResultColumns | None = None
) -> Description:
    def with_files(summaries: Iterable[ColumnSummary]) -> tuple[ColumnSummary, ...]:
        return tuple(
            replace(one, problems=tuple(located(fault, filenames) for fault in one.problems))
            for one in summaries
        )

    table = WideTable(sheet, Declarations())
    conventions = table.conventions(Declarations())
    if sheet.format in LONG_FORMATS:
        tests = ResultColumns("test", "value")
    return Description(
        format=sheet.format,
        rows=len(sheet.rows),
        first_row=locate(int(sheet.rows[0]), filenames)[1],
        separator=sheet.separator,
        set_aside=sheet.set_aside,
        columns=with_files(_describe_columns(table, conventions)),
        tests=with_files(_describe_tests(table, tests, conventions) if tests else ()),
        files=tuple(filenames),
    )


def _describe_columns(table: WideTable, conventions: Conventions) -> tuple[ColumnSummary, ...]:
    sheet = table.sheet
    return tuple(
        _describe(
            sheet.column_at(position, ""),
            partial(table.marker_cells, position, None, None, ""),
            conventions,
        )
        for position in shown_positions(sheet)
    )


def shown_positions(sheet: Sheet) -> list[int]:
    """The columns that are described: all but those that a reader keeps for its own use."""
    hidden = HIDDEN_COLUMNS if sheet.format in LONG_FORMATS else ()
    return [position for position, name in enumerate(sheet.names) if name not in hidden]


def _describe_tests(
    table: WideTable, named: ResultColumns, conventions: Conventions
) -> tuple[ColumnSummary, ...]:
    sheet = table.sheet
    roles = ("sign", "unit") if sheet.format in LONG_FORMATS else ("", "")
    cells = table.marker_cells(sheet.position(named.value, "/tests/value"), *roles, "")
    tests = Catalogue(sheet.column(named.test, "/tests/test"))
    titles = sheet.column("test_name", "") if len(sheet.positions("test_name")) == 1 else None

    def describe_test(name: str) -> ColumnSummary:
        rows = tests.rows(name)
        own = cells.take(rows)
        title = next(filter(None, map(titles.cell, rows)), None) if titles else None
        return replace(_describe(own.values, lambda: own, conventions), name=name, title=title)

    return tuple(map(describe_test, tests.names[:_MOST_TESTS]))


def _describe(
    column: Column, cells: Callable[[], MarkerCells], conventions: Conventions
) -> ColumnSummary:
    name, reading = column.name, Reading(column=column.name)
    # A look at the top spares parsing a million names, or listing a million numbers as labels.
    head = column.take(np.arange(min(len(column), _SAMPLED_ROWS)))
    try:
        is_varied = len(head.encode().values) > _MOST_LABELS * 4
        labels = None if is_varied else _count_labels(column, conventions)
        words = None
        if not is_varied or _may_be_results(parse_cells(head, reading, conventions)):
            parsed = parse_cells(column, reading, conventions)
            words = _count_words(column, parsed, conventions)
            if parsed.is_mostly_numbers():
                summary = _describe_numbers(name, cells, parsed, conventions, labels)
                return replace(summary, words=words)
        missing = subject_ids(column).null_count
    except InputError as error:
        return ColumnSummary(name=name, type="text", problems=error.faults[:_MOST_PROBLEMS])
    if labels is not None:
        missing = len(column) - sum(label.count for label in labels)
    return ColumnSummary(
        name=name,
        type="empty" if missing == len(column) else "text",
        missing=missing,
        missing_by_reason={MISSING: missing} if missing else {},
        labels=labels,
        words=words,
    )


def _may_be_results(parsed: ParsedColumn) -> bool:
    return parsed.is_mostly_numbers() or _has_few_words(parsed)


def _has_few_words(parsed: ParsedColumn) -> bool:
    return sum(meaning.fault == UNREADABLE for meaning in parsed.meanings) <= _MOST_LABELS * 4


def _count_words(
    column: Column, parsed: ParsedColumn, conventions: Conventions
) -> tuple[LabelCount, ...] | None:
    if not _has_few_words(parsed):
        return None
    rows = parsed.rows_where(lambda meaning: meaning.fault == UNREADABLE)
    return _count_labels(column.take(rows), conventions) if len(rows) else ()


def _count_labels(column: Column, conventions: Conventions) -> tuple[LabelCount, ...] | None:
    labels = read_labels(column, conventions.absences)
    if len(labels.names) > _MOST_LABELS:
        return None
    counts = np.bincount(labels.codes + 1, minlength=len(labels.names) + 1)[1:].tolist()
    return tuple(map(LabelCount, labels.names, counts))


def _describe_numbers(
    name: str,
    cells: Callable[[], MarkerCells],
    parsed: ParsedColumn,
    conventions: Conventions,
    labels: tuple[LabelCount, ...] | None,
) -> ColumnSummary:
    numbers = parsed.values[~np.isnan(parsed.values)]
    missing = Counter({MISSING: len(parsed.values) - len(numbers)})
    for meaning, count in zip(parsed.meanings, np.bincount(parsed.codes).tolist(), strict=True):
        if math.isnan(meaning.value):
            missing[MISSING] -= count
            missing[meaning.reason] += 0 if meaning.fault else count
    numbers = numbers[np.isfinite(numbers)]  # JSON has no infinity
    summary = ColumnSummary(
        name=name,
        type="number",
        missing=missing.total(),
        missing_by_reason=dict(sorted((+missing).items())),
        censored=len(parsed.rows_where(lambda meaning: meaning.sign)),
        minimum=float(numbers.min()) if len(numbers) else None,
        maximum=float(numbers.max()) if len(numbers) else None,
        labels=labels,
    )
    try:
        results = read_marker(cells(), Reading(column=name), conventions)
        censored = 0 if results.signs is None else int(np.count_nonzero(results.signs))
        summary = replace(summary, unit=results.scale.unit, censored=censored)
        results.rank(np.flatnonzero(results.present))
    except InputError as error:
        return replace(summary, problems=error.faults[:_MOST_PROBLEMS])
    return summary
