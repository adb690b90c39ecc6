"""Sorts rows into two sides: positive and negative, or the parts of a split."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from roclab.analysis.results import Concern
from roclab.analysis.spec import Bounds, OneOrMore, Outcome, Split
from roclab.arrays import IntArray
from roclab.errors import Fault, InputError
from roclab.tables import Label, Labels, Measurements, Table
from roclab.tables.bounds import reading_numbers, results_between, results_cells
from roclab.tables.spelling import listed, quoted

FIRST, SECOND, OTHER, MISSING = range(4)


@dataclass(frozen=True)
class Sides:
    """Each row's side, and the label or number that put it there."""

    of_rows: NDArray[np.int8]
    values: Labels | Measurements
    warnings: tuple[Concern, ...] = ()
    times: Measurements | None = None  # of follow-up


def outcome_sides(table: Table, outcome: Outcome, pointer: str) -> Sides:
    """FIRST is positive and SECOND negative."""
    place, positive, negative = f"{pointer}/column", outcome.positive, outcome.negative
    assert positive is not None
    if isinstance(positive, Bounds):
        assert negative is None or isinstance(negative, Bounds)
        with reading_numbers(outcome.column, outcome.read_as) as reading:
            if not outcome.any:
                return _by_bounds(table.measurements(reading, pointer=place), positive, negative)
            results, subjects = table.every_measurement(reading, pointer=place)
        sides = _by_bounds(results, positive, negative)
    else:
        assert not isinstance(negative, Bounds)
        if not outcome.any:
            labels = table.labels(outcome.column, pointer=place)
            return _by_labels(table, labels, outcome, positive, negative, pointer)
        labels, subjects = table.every_label(outcome.column, pointer=place)
        sides = _by_labels(table, labels, outcome, positive, negative, pointer)
    return _by_subject(sides, subjects, table.row_count)


def _by_subject(sides: Sides, subjects: IntArray, count: int) -> Sides:
    """Each subject's deciding row: a positive one, or else a negative one, or else any."""
    order = np.lexsort((sides.of_rows, subjects))
    firsts = order[np.diff(subjects[order], prepend=-1) != 0]
    deciding = np.full(count, -1)
    deciding[subjects[firsts]] = firsts
    of_subjects = np.append(sides.of_rows, np.int8(MISSING))[deciding]
    return Sides(of_subjects, sides.values.select(deciding), sides.warnings)


def _by_bounds(results: Measurements, positive: Bounds, negative: Bounds | None) -> Sides:
    is_positive = results_between(results, positive.min, positive.max)
    is_negative = results.present & ~is_positive
    if negative:
        is_negative = results_between(results, negative.min, negative.max)
        if len(both := np.flatnonzero(is_positive & is_negative)):
            message = 'This value is within both "positive" and "negative". Narrow one of them.'
            raise results.column.error("invalid_spec", results_cells(results, both), message)
    sides = np.select([is_positive, is_negative, results.present], [FIRST, SECOND, OTHER], MISSING)
    return Sides(sides.astype(np.int8), results)


def _by_labels(
    table: Table,
    labels: Labels,
    outcome: Outcome,
    present: OneOrMore,
    absent: OneOrMore | None,
    pointer: str,
) -> Sides:
    column = outcome.column
    positive = _codes(labels, present, column, f"{pointer}/positive")
    if absent is not None:
        negative = _codes(labels, absent, column, f"{pointer}/negative")
        return _sides(labels, positive, negative, column, f"{pointer}/negative", present, absent)

    others = set(range(len(labels.names))) - positive
    if not others:
        message = (
            f'Every outcome in "{column}" is positive ({listed(labels.names)}). '
            "A ROC curve needs cases without the condition too."
        )
        raise InputError("one_class", Fault(message, pointer, column))
    if len(others) > 1 and not outcome.any:
        sizes = np.bincount(labels.codes + 1)[1:]
        rarest = min(others, key=sizes.__getitem__)
        row = table.row_number(int(np.argmax(labels.codes == rarest)), column)
        message = (
            f'"{column}" has the labels {listed(labels.names)}; this row holds '
            f'{quoted(labels.names[rarest])}. Mend the labels, or say in "negative" which are '
            "negative: rows with any other are then excluded and counted."
        )
        raise InputError("extra_outcome_labels", Fault(message, f"{pointer}/negative", column, row))
    return _sides(labels, positive, others, column, pointer, present)


def split_sides(table: Table, split: Split, pointer: str) -> Sides:
    """FIRST is the derivation part and SECOND the validation part."""
    column, last = split.column, f"{pointer}/validation"
    labels = table.labels(column, pointer=f"{pointer}/column")
    derivation = _codes(labels, split.derivation, column, f"{pointer}/derivation")
    validation = _codes(labels, split.validation, column, last)
    return _sides(labels, derivation, validation, column, last, split.derivation, split.validation)


def _each(wanted: OneOrMore) -> Iterator[Label]:
    return iter(wanted if isinstance(wanted, tuple) else [wanted])


def _codes(labels: Labels, wanted: OneOrMore, column: str, pointer: str) -> set[int]:
    codes = {code for code in map(labels.find, _each(wanted)) if code is not None}
    if not codes:
        held = f"Its labels are {listed(labels.names)}" if labels.names else "It has no values"
        message = (
            f'No row of "{column}" holds {listed(list(_each(wanted)))}. {held}. '
            "Name a label that is there: the analysis needs rows of both kinds."
        )
        raise InputError("label_not_found", Fault(message, pointer, column))
    return codes


def _sides(
    labels: Labels, first: set[int], second: set[int], column: str, pointer: str, *named: OneOrMore
) -> Sides:
    if both := first & second:
        message = f"{quoted(labels.names[min(both)])} is named on both sides. Leave it out of one."
        raise InputError("invalid_spec", Fault(message, pointer, column))
    named_sides = dict.fromkeys(first, FIRST) | dict.fromkeys(second, SECOND)
    sides = [named_sides.get(code, OTHER) for code in range(len(labels.names))]
    by_code = np.array([*sides, MISSING], np.int8)
    warnings = tuple(
        label_not_found(column, label)
        for wanted in named
        for label in _each(wanted)
        if labels.find(label) is None
    )
    return Sides(by_code.take(labels.codes), labels, warnings)


def label_not_found(column: str, label: Label) -> Concern:
    message = f'No row of "{column}" holds {quoted(label)}. Check its spelling.'
    return Concern("label_not_found", message)
