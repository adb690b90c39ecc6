"""Several files as one table, in which each row still knows its file.

A row's number is its line, plus `PER_FILE` times its file's place among the request's files.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import numpy as np
import pyarrow as pa

from roclab.errors import Fault, InputError
from roclab.tables.column import Cells
from roclab.tables.sheet import LONG_FORMATS, SetAside, Sheet
from roclab.tables.spelling import listed, name_key, quoted

PER_FILE = 10**10

_ROW_IN_MESSAGE = re.compile(r"(?<=[Rr]ow )\d{11,15}\b")


def stack(sheets: Sequence[Sheet], filenames: Sequence[str], pointer: str) -> Sheet:
    """One sheet of all these files' rows. FHIR and HL7 files come as a single sheet already."""
    first = sheets[0]
    if first.format in LONG_FORMATS:
        if "file" not in first.names or not len(first.rows):
            return first
        places = {name: place for place, name in enumerate(filenames, 1)}
        codes, names = first.column("file", pointer).encode()
        offsets = np.array([places[name] for name in names], np.int64)[codes] * PER_FILE
        return replace(first, rows=first.rows + offsets)
    positions = [
        _positions(sheet, first, f"{quoted(name)} and {quoted(filenames[0])}", pointer)
        for sheet, name in zip(sheets, filenames, strict=True)
    ]

    @cache
    def fetch(position: int) -> Cells:
        parts = [sheet.fetch(own[position]) for sheet, own in zip(sheets, positions, strict=True)]
        if {getattr(part, "type", None) for part in parts} == {getattr(parts[0], "type", list)}:
            return pa.concat_arrays(parts)
        return [c for part in parts for c in (part if isinstance(part, list) else part.to_pylist())]

    counts: dict[tuple[str, str | None], int] = {}
    for entry in (entry for sheet in sheets for entry in sheet.set_aside):
        counts[entry.reason, entry.column] = (
            counts.get((entry.reason, entry.column), 0) + entry.count
        )
    rows = [
        np.asarray(sheet.rows, np.int64) + place * PER_FILE for place, sheet in enumerate(sheets, 1)
    ]
    set_aside = tuple(SetAside(reason, count, column) for (reason, column), count in counts.items())
    return replace(
        first,
        fetch=fetch,
        peek=None,
        unconverted=None,
        rows=np.concatenate(rows),
        set_aside=set_aside,
    )


def _positions(sheet: Sheet, first: Sheet, pair: str, pointer: str) -> list[int]:
    """Where the sheet has each of the first sheet's columns."""
    positions = list(range(len(first.names)))
    problem = None
    if (sheet.format, sheet.separator) != (first.format, first.separator):
        problem = "their format or separator"
    elif list(sheet.names) != list(first.names):
        places = {name_key(name): place for place, name in enumerate(sheet.names)}
        positions = [places.get(name_key(name), -1) for name in first.names]
        if sorted(positions) != list(range(len(sheet.names))):
            problem = f"their columns: {listed(sorted(set(sheet.names) ^ set(first.names)))}"
    if not problem and any(
        (sheet.units.get(own), sheet.value_labels.get(own))
        != (first.units.get(position), first.value_labels.get(position))
        for position, own in enumerate(positions)
    ):
        problem = "their units or value labels"
    if problem:
        message = f"The files {pair} cannot form one table, since they differ in {problem}."
        raise InputError("mismatched_files", Fault(message, pointer))
    return positions


def locate(row: int, filenames: Sequence[str]) -> tuple[str | None, int]:
    """A row's file, if it is one of several, and its number within that file."""
    place, line = divmod(row, PER_FILE)
    return (filenames[place - 1], line) if 0 < place <= len(filenames) else (None, row)


@contextmanager
def locating(filenames: Sequence[str]) -> Iterator[None]:
    """Name the file in the faults that are raised within."""
    try:
        yield
    except InputError as error:
        raise InputError(error.code, (located(one, filenames) for one in error.faults)) from None


def located(fault: Fault, filenames: Sequence[str]) -> Fault:
    """The fault with its rows as their owner sees them: by file and line."""

    def spelt_out(found: re.Match[str]) -> str:
        name, line = locate(int(found[0]), filenames)
        return found[0] if name is None else f"{line} of {quoted(name)}"

    message = _ROW_IN_MESSAGE.sub(spelt_out, fault.message)
    name, line = locate(fault.row or 0, filenames)
    if name is None:
        return replace(fault, message=message)
    return replace(fault, message=f"In {quoted(name)}: {message}", row=line)
