"""Sorting rows into two sides by their labels: positive and negative, or the parts of a split."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from roclab.analysis.results import Caveat
from roclab.analysis.spec import OneOrMore, Outcome, Split
from roclab.errors import Fault, InputError
from roclab.tables import Label, Labels, Table
from roclab.tables.spelling import listed, quoted

FIRST, SECOND, OTHER, MISSING = range(4)


@dataclass(frozen=True)
class Sides:
    of_rows: NDArray[np.int8]
    warnings: tuple[Caveat, ...]


def outcome_sides(table: Table, outcome: Outcome, pointer: str) -> Sides:
    """FIRST is positive and SECOND negative."""
    column = outcome.column
    labels = table.labels(column, pointer=f"{pointer}/column")
    positive = _codes(labels, outcome.positive, column, f"{pointer}/positive")
    if outcome.negative is not None:
        negative = _codes(labels, outcome.negative, column, f"{pointer}/negative")
        named = outcome.positive, outcome.negative
        return _sides(labels, positive, negative, column, f"{pointer}/negative", *named)

    others = set(range(len(labels.names))) - positive
    if not others:
        message = (
            f'Every outcome in "{column}" is positive ({listed(labels.names)}). '
            "A ROC curve needs cases without the condition too."
        )
        raise InputError("one_class", Fault(message, pointer, column))
    if len(others) > 1:
        sizes = np.bincount(labels.codes + 1)[1:]
        rarest = min(others, key=sizes.__getitem__)
        row = table.row_number(int(np.argmax(labels.codes == rarest)), column)
        message = (
            f'"{column}" has the labels {listed(labels.names)}; this row holds '
            f'{quoted(labels.names[rarest])}. Mend the labels, or say in "negative" which are '
            "negative: rows with any other are then excluded and counted."
        )
        raise InputError("extra_outcome_labels", Fault(message, f"{pointer}/negative", column, row))
    return _sides(labels, positive, others, column, pointer, outcome.positive)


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
    by_code = np.full(len(labels.names) + 1, OTHER, np.int8)
    by_code[list(first)], by_code[list(second)], by_code[-1] = FIRST, SECOND, MISSING
    warnings = tuple(
        Caveat(
            "label_not_found", f'No row of "{column}" holds {quoted(label)}. Check its spelling.'
        )
        for wanted in named
        for label in _each(wanted)
        if labels.find(label) is None
    )
    return Sides(by_code.take(labels.codes), warnings)
