"""When each row's follow-up ended, and how."""

from dataclasses import dataclass, replace

import numpy as np

from roclab.analysis.cohort.classes import (
    FIRST,
    MISSING,
    SECOND,
    Sides,
    label_not_found,
    outcome_sides,
)
from roclab.analysis.designs.follow_up.keys import TimedOutcome
from roclab.analysis.options import refusal
from roclab.analysis.spec import Bounds, OneOrMore
from roclab.arrays import IntArray
from roclab.errors import Fault, InputError
from roclab.stats.follow_up.censoring import CENSORED, COMPETING, EVENT
from roclab.tables import Label, Labels, Measurements, Reading, Table
from roclab.tables.spelling import listed, quoted


@dataclass(frozen=True, kw_only=True)
class Endings(Sides):
    """A row is on the first side if it had the event at any time."""

    kinds: IntArray  # CENSORED, EVENT or COMPETING
    times: Measurements

    def at(self, horizon: float) -> Sides:
        """The classes at a horizon. A row that was censored earlier has none."""
        sides, times = np.where(self.of_rows == FIRST, SECOND, self.of_rows), self.times.values
        sides[(self.kinds == EVENT) & (times <= horizon)] = FIRST
        sides[((self.kinds == CENSORED) & (times < horizon)) | np.isnan(times)] = MISSING
        return Sides(sides, self.values)


def read_endings(table: Table, outcome: TimedOutcome, pointer: str) -> Endings:
    assert outcome.time is not None
    labels = table.labels(outcome.column, pointer=f"{pointer}/column")
    named = _each(outcome.positive), _each(outcome.competing)
    event, competing = ({labels.find(label) for label in own} - {None} for own in named)
    if not event:
        message = (
            f'No row of "{outcome.column}" holds {listed(named[0])}. Its labels are '
            f"{listed(labels.names)}. Name the label of the event."
        )
        raise InputError("label_not_found", Fault(message, f"{pointer}/positive", outcome.column))
    for label in (*named[0], *_each(outcome.negative)):
        if labels.find(label) in competing:
            message = f"{quoted(label)} is named for two kinds of ending. Leave it out of one."
            raise refusal(f"{pointer}/competing", message)

    if len(event | competing) < len(labels.names):
        either = replace(outcome, positive=(*named[0], *named[1]))
        sides = outcome_sides(table, either, pointer)
    else:  # nobody was censored, which is no obstacle here
        absent = (label for own in named for label in own if labels.find(label) is None)
        warnings = tuple(label_not_found(outcome.column, label) for label in absent)
        sides = Sides(np.where(labels.codes < 0, MISSING, FIRST).astype(np.int8), labels, warnings)
    kinds = _kinds(labels, event, competing)
    return Endings(
        np.where(kinds == COMPETING, SECOND, sides.of_rows),
        labels,
        sides.warnings,
        kinds=kinds,
        times=_times(table, outcome.time, f"{pointer}/time"),
    )


def _each(wanted: OneOrMore | Bounds | None) -> list[Label]:
    assert not isinstance(wanted, Bounds)
    return [] if wanted is None else list(wanted) if isinstance(wanted, tuple) else [wanted]


def _kinds(labels: Labels, event: set[int | None], competing: set[int | None]) -> IntArray:
    by_code = np.full(len(labels.names) + 1, CENSORED)
    by_code[np.array([*event], int)], by_code[np.array([*competing], int)] = EVENT, COMPETING
    return by_code[labels.codes]


def _times(table: Table, column: str, pointer: str) -> Measurements:
    # A column called "status" is the outcome here, and says nothing of how the time was measured.
    try:
        times = table.measurements(Reading(column=column, status_column=""), pointer=pointer)
    except InputError as error:
        raise InputError(error.code, map(_about_times, error.faults)) from None
    is_open = np.isinf(times.values) | (False if times.signs is None else times.signs != 0)
    problems = (
        (
            times.values < 0,
            'A follow-up time cannot be negative. Mend it, or list it in "missing".',
        ),
        (
            is_open,
            "A follow-up time is an exact number. Give the last contact, marked as censored.",
        ),
    )
    for is_faulty, message in problems:
        if len(rows := np.flatnonzero(is_faulty)):
            faults = (
                Fault(message, pointer, column, table.row_number(int(r), column)) for r in rows
            )
            raise InputError("invalid_time", faults)
    return times


def _about_times(fault: Fault) -> Fault:
    """A marker's remedies are keys that a time does not have."""
    if fault.row is None or "marker" not in fault.message:
        return fault
    message = (
        "A follow-up time is a plain number, in one unit for all rows, and not a date. Correct "
        'this one, or list it in "missing".'
    )
    return replace(fault, message=message)
