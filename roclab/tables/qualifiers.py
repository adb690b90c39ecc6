"""Finds the columns that hold results' signs and units, where the spec does not name them.

Overlooking one would turn "<5" into 5, or rank mg/dL among mg/L, so this is not left to an option.
A column qualifies by its name and its content together: a hospital's "unit" is not mistaken.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from roclab.errors import InputError
from roclab.tables.column import Column, cell_text
from roclab.tables.marker import sign_of
from roclab.tables.options import Reading
from roclab.tables.results import Conventions, parse_cells
from roclab.tables.sheet import Sheet
from roclab.tables.spelling import name_key
from roclab.tables.units import looks_like_unit, split_heading

_GENERAL = re.compile("|result|value|test|lab|obs|observation|detectionlimit|original|reference")


@dataclass(frozen=True)
class Qualifier:
    ending: re.Pattern[str]
    fits: Callable[[object], object]
    step: int  # where its result usually is: a sign comes before it, a unit after


SIGN = Qualifier(
    re.compile("(signs?|operator|operand|comparator|qualifier|modifier|prefix|vorzeichen)$"),
    sign_of,
    +1,
)
UNIT = Qualifier(
    re.compile("(units?|uom|unitofmeasure|unitsourcevalue|einheit|unité|unidad)$"),
    lambda cell: looks_like_unit(cell_text(cell) or ""),
    -1,
)


class Qualifiers:
    """Knows which of a sheet's columns qualifies which."""

    def __init__(self, sheet: Sheet, conventions: Conventions) -> None:
        self._sheet = sheet
        self._conventions = conventions
        keys = list(map(name_key, sheet.names))
        self._stems = {
            kind: {
                at: key[: end.start()]
                for at, key in enumerate(keys)
                if (end := kind.ending.search(key))
            }
            for kind in (SIGN, UNIT)
        }

    def find(
        self, kind: Qualifier, stated: str | None, owner: int, pointer: str, *, is_sole: bool
    ) -> Column | None:
        """The column that qualifies `owner`, which `is_sole` column of results or one of many."""
        sheet = self._sheet
        if stated is not None:
            return sheet.column(stated, pointer) if stated else None
        if not (stems := self._stems[kind]):
            return None
        own_name = name_key(split_heading(sheet.names[owner])[0])
        named = [at for at, stem in stems.items() if stem.rstrip(".-") == own_name]
        general = [at for at, stem in stems.items() if _GENERAL.fullmatch(stem.rstrip(".-"))]
        for position in named + sorted(general, key=lambda at: abs(at - owner))[:2]:
            is_near = abs(position - owner) <= 2
            is_claimed = is_sole or position in named
            if (
                position != owner
                and (is_claimed or is_near)
                and self._fits(kind, position)
                and (is_claimed or self._nearest_result(position, kind) == owner)
            ):
                return sheet.column_at(position, pointer)
        return None

    def _fits(self, kind: Qualifier, position: int) -> bool:
        with suppress(InputError):  # nested values, which are neither signs nor units
            return any(map(kind.fits, self._sheet.column_at(position, "").encode().values))
        return False

    def _nearest_result(self, position: int, kind: Qualifier) -> int | None:
        step = kind.step
        for at in (position + step, position - step, position + 2 * step, position - 2 * step):
            if 0 <= at < len(self._sheet.names) and self._holds_results(at):
                return at
        return None

    def _holds_results(self, position: int) -> bool:
        """Numbers, and more of them than an outcome has."""
        column = self._sheet.column_at(position, "")
        with suppress(InputError):
            parsed = parse_cells(column, Reading(column=column.name), self._conventions)
            numbers = parsed.values[~np.isnan(parsed.values)]
            return parsed.is_mostly_numbers() and len(np.unique(numbers)) > 2
        return False
