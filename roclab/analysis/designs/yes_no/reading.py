"""Reads a yes/no test's labels as 1 for a positive result and 0 for a negative one."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from roclab.analysis.designs.yes_no.results import Answers
from roclab.analysis.spec import OneOrMore
from roclab.document.wording import MOST_LISTED, label_text
from roclab.errors import Fault, InputError
from roclab.tables import Label, Labels, Measurements, Reading, Scale, Table
from roclab.tables.options import MOST_LABELS
from roclab.tables.spelling import label_key, listed, quoted
from roclab.tables.table import WideTable
from roclab.tables.values.absence import Absences

OTHER_RESULT = "other_result"
# Elsewhere these stand for no result. Beside "+" or "present" they are the negative one.
MAY_BE_NEGATIVE = "none", "-", "(-)"
UNDECIDED = "equivocal", "indeterminate", "inconclusive", "borderline", "uncertain", "+/-", "±"


def read_answers(
    table: Table, reading: Reading, positive: OneOrMore, negative: OneOrMore | None, pointer: str
) -> tuple[Measurements, Answers]:
    """The test's results. A label is negative only if it is named so, or is the only one left."""
    column, place = reading.column, f"{pointer}/column"
    if isinstance(table, WideTable):
        labels = table.labels(column, pointer=place)
    else:
        labels = table.every_label(column, pointer=place)[0]
    if len(labels.names) > MOST_LABELS:
        message = f'"{column}" has too many values for a yes/no test. Give it a "direction".'
        raise InputError("extra_result_labels", Fault(message, f"{pointer}/positive", column))
    yes, no = _named(labels, positive), _named(labels, negative)
    for key in yes.keys() & no.keys():
        message = f"{quoted(yes[key])} is named on both sides. Leave it out of one."
        raise InputError("invalid_spec", Fault(message, f"{pointer}/negative", column))
    rest = [label for key, label in _results(labels, reading).items() if key not in yes | no]

    # In this order, the "highest" of a subject's repeats is positive if any of them is.
    levels = (*no.values(), *rest, *yes.values())
    results = table.measurements(replace(reading.of(column), levels=levels), pointer=place)
    places = np.nan_to_num(results.values, nan=len(levels)).astype(np.int64)
    sizes = dict(zip(levels, np.bincount(places, minlength=len(levels)).tolist(), strict=False))
    present, absent = tuple(yes.values()), tuple(no.values())
    others = tuple(label for label in rest if sizes[label])

    held = listed(label for label in levels if sizes[label])
    for key, named in (("positive", present), ("negative", absent)):
        # With both sides named and nothing left over, a test may well give only one answer.
        if named and not any(sizes[label] for label in named) and (others or not absent):
            message = (
                f'No row of "{column}" holds {listed(named)}. Its labels are {held}. Name a label '
                'that is there or, if every result is the same, give "positive" and "negative".'
            )
            raise InputError("label_not_found", Fault(message, f"{pointer}/{key}", column))
    if not absent:
        if len(others) > 1 or any(label_key(label) in UNDECIDED for label in others):
            rarest = min(others, key=sizes.__getitem__)
            row = table.row_number(int(np.argmax(places == levels.index(rarest))), column)
            message = (
                f'"{column}" has the labels {held}; this row holds {quoted(rarest)}. List each in '
                '"positive" or "negative". Rows with any other are then excluded and counted.'
            )
            fault = Fault(message, f"{pointer}/negative", column, row)
            raise InputError("extra_result_labels", fault)
        absent, others = others, ()

    sides = [1.0 if label in present else 0.0 if label in absent else np.nan for label in levels]
    values = np.array([*sides, np.nan])[places]
    own_reasons = 0 if results.reason_codes is None else results.reason_codes
    results = replace(
        results,
        values=values,
        reasons=(*results.reasons, OTHER_RESULT),
        reason_codes=np.where(results.present, len(results.reasons), own_reasons),
        scale=Scale(levels=(_joined(absent), _joined(present))),
    )
    not_found = tuple(label for label in (*present, *absent) if not sizes[label])
    answers = {"positive": present, "negative": absent, "other": others[:MOST_LISTED]}
    return results, answers | {"not_found": not_found}


def _by_key(labels: Iterable[Label]) -> dict[Label, Label]:
    return {label_key(label): label for label in labels}


def _named(labels: Labels, wanted: OneOrMore | None) -> dict[Label, Label]:
    """The labels that the spec names, as the column spells them."""
    each = () if wanted is None else wanted if isinstance(wanted, tuple) else (wanted,)
    codes = zip(each, map(labels.find, each), strict=True)
    return _by_key(label if code is None else labels.names[code] for label, code in codes)


def _results(labels: Labels, reading: Reading) -> dict[Label, Label]:
    """The column's labels after `recode`, without those such as "invalid" that mean no result."""
    recoded = {label_key(old): new for old, new in (reading.recode or {}).items()}
    absences = Absences(reading.missing, reading.real)
    found = _by_key(recoded.get(label_key(label), label) for label in labels.names)
    return {
        key: label
        for key, label in found.items()
        if not absences.is_declared(label)
        and (key in MAY_BE_NEGATIVE or not absences.of_result(str(label)))
    }


def _joined(labels: tuple[Label, ...]) -> Label:
    if len(labels) == 1:
        return labels[0]
    more = ["others"] * (len(labels) > MOST_LISTED)
    return " or ".join([*map(label_text, labels[:MOST_LISTED]), *more]) or "any other result"
