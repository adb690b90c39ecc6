"""Finds the columns that hold results' signs and units, where the spec does not name them.

Overlooking one would turn "<5" into 5, or rank mg/dL among mg/L, so this is not left to an option.
A column qualifies by its name and its content together: a hospital's "unit" is not mistaken.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from roclab.errors import Fault, InputError
from roclab.tables.column import Column, cell_text
from roclab.tables.marker import sign_of
from roclab.tables.options import Reading
from roclab.tables.results import Conventions, parse_cells
from roclab.tables.sheet import Sheet
from roclab.tables.spelling import name_key, quoted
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
        self._keys = [name_key(split_heading(name)[0]) for name in sheet.names]
        self._stems = {
            kind: {
                at: key[: end.start()].rstrip(".-")
                for at, key in enumerate(self._keys)
                if (end := kind.ending.search(key))
            }
            for kind in (SIGN, UNIT)
        }

    def find(
        self, kind: Qualifier, stated: str | None, owner: int, pointer: str, *, is_sole: bool
    ) -> Column | None:
        """The column that qualifies `owner`, which `is_sole` column of results or one of many."""
        if stated is not None:
            return self._sheet.column(stated, pointer) if stated else None
        stems = self._stems[kind]
        named = [at for at, stem in stems.items() if stem == self._keys[owner]]
        general = [at for at, stem in stems.items() if _GENERAL.fullmatch(stem)]
        general = sorted(general, key=lambda at: (abs(at - owner), at * kind.step))[:2]
        if kind is SIGN:  # a column of nothing but signs needs no telling name
            general += filter(self._starts_with_signs, (owner - 1, owner + 1))
        for position in named + general:
            is_own = is_sole or position in named
            is_near = 0 < abs(position - owner) <= 2
            if (
                (is_own or is_near)
                and self._fits(kind, position)
                and (is_own or self._belongs_to(owner, position, kind, pointer))
            ):
                return self._sheet.column_at(position, pointer)
        return None

    def _starts_with_signs(self, position: int) -> bool:
        if not 0 <= position < len(self._keys):
            return False
        column = self._sheet.column_at(position, "")
        return all(_is_symbol(column.cell(index)) for index in range(min(len(column), 20)))

    def _fits(self, kind: Qualifier, position: int) -> bool:
        with suppress(InputError):  # nested values, which are neither signs nor units
            cells = self._sheet.column_at(position, "").encode().values
            is_named = position in self._stems[kind]
            return (is_named or all(map(_is_symbol, cells))) and any(map(kind.fits, cells))
        return False

    def _belongs_to(self, owner: int, position: int, kind: Qualifier, pointer: str) -> bool:
        """Whether, of the results around a qualifier, it is the owner's."""
        places = (position + steps * kind.step for steps in (1, -1, 2, -2))
        around = [at for at in places if at == owner or self._holds_results(at)]
        namesakes = [at for at in around if self._keys[position].startswith(self._keys[at])]
        nearest = (namesakes or around)[0]
        if kind is SIGN and not namesakes and nearest != owner == position - 1:
            name, other = (quoted(self._sheet.names[at]) for at in (position, nearest))
            message = (
                f"The signs in the column {name} may be this marker's, or those of {other}. "
                f'Give the marker "sign_column": {name}, or "" if it has none.'
            )
            raise InputError("ambiguous_column", Fault(message, pointer, self._sheet.names[owner]))
        return nearest == owner

    def _holds_results(self, position: int) -> bool:
        """Numbers, and more of them than an outcome has."""
        if not 0 <= position < len(self._keys):
            return False
        column = self._sheet.column_at(position, "")
        with suppress(InputError):
            parsed = parse_cells(column, Reading(column=column.name), self._conventions)
            numbers = parsed.values[~np.isnan(parsed.values)]
            return parsed.is_mostly_numbers() and len(np.unique(numbers)) > 2
        return False


def _is_symbol(cell: object) -> bool:
    """Empty, or a sign that is no word: "above" and "below" may well be an outcome's labels."""
    if isinstance(cell, int | float):
        return False
    sign = sign_of(cell)
    return sign == 0 or (sign is not None and not str(cell).strip()[0].isalpha())
