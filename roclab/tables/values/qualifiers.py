"""Finds the columns that hold results' signs and units, where the spec does not name them.

Overlooking one would turn "<5" into 5, or rank mg/dL among mg/L, so this is not left to an option.
A column qualifies by its name and its content together: a hospital's "unit" and a technician who
is the "operator" are not mistaken. Where it is unclear whose a column is, the caller must say.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from enum import Enum, auto
from functools import cache

import numpy as np

from roclab.arrays import FloatArray
from roclab.errors import Fault, InputError
from roclab.tables.column import Column, cell_text
from roclab.tables.options import Reading
from roclab.tables.sheet import Sheet
from roclab.tables.spelling import name_key, quoted
from roclab.tables.values.marker import sign_of
from roclab.tables.values.results import Conventions, parse_cells
from roclab.tables.values.units import is_surely_unit, split_heading, unit_key

_SIGN_WORDS = (
    "signs?|symbol|operator|operand|comparator|qualifier|modifier|prefix|cens|censored|censoring"
    "|vorzeichen"
)
_UNIT_WORDS = "units?|uom|unitofmeasure|unitsourcevalue|einheit|unité|unidad"
_GENERAL = ("", "result", "value", "test", "lab", "obs", "observation", "detectionlimit")
_GENERAL_FOR_UNITS = (*_GENERAL, "original", "reference")
_SAMPLED_ROWS = 20


class _Claim(Enum):
    NONE = auto()
    UNCLEAR = auto()
    OWN = auto()


class Qualifiers:
    """Knows which of a sheet's columns qualifies which.

    `owner` is a column of results. In a table of one row per result, it `is_sole`.
    """

    def __init__(self, sheet: Sheet, conventions: Conventions) -> None:
        self._sheet = sheet
        self._conventions = conventions
        self._keys = [name_key(split_heading(name)[0]) for name in sheet.names]
        self._sign_stems = _by_stem(self._keys, _SIGN_WORDS)
        self._flag_stems = _by_stem(self._keys, "flag")
        self._unit_stems = _by_stem(self._keys, _UNIT_WORDS)
        self._namesakes = self._find_namesakes()
        self._distinct = cache(self._distinct_cells)
        self._holds_results = cache(self._is_column_of_results)
        self._marks_limits = cache(self._are_limits)

    def signs(self, owner: int, pointer: str, *, is_sole: bool) -> Column | None:
        for position in self._sign_stems.get(self._keys[owner], ()):
            if self._holds_signs(position):
                return self._sheet.column_at(position, pointer)

        claims = {}
        for position in self._nearest(self._sign_stems, _GENERAL, owner):
            if self._holds_signs(position):
                claim = _Claim.OWN if is_sole else self._sign_claim(owner, position, True)
                # LT may be someone's initials, and "above" may speak of the normal range.
                is_wordy = claim is _Claim.OWN and not self._has_symbols(position)
                claims[position] = _Claim.UNCLEAR if is_wordy else claim
        for position in (owner - 1, owner + 1, *self._flag_stems.get(self._keys[owner], ())):
            if position not in claims and self._is_bare_signs(position, owner):
                # After a result, < and > may flag it as outside the normal range.
                by_place = _Claim.OWN if position < owner else _Claim.UNCLEAR
                claims[position] = by_place if is_sole else self._sign_claim(owner, position, False)
        return self._settle(claims, "sign", owner, pointer)

    def units(self, owner: int, pointer: str, *, is_sole: bool) -> Column | None:
        for position in self._unit_stems.get(self._keys[owner], ()):
            if self._units_in(position):
                return self._sheet.column_at(position, pointer)

        places = self._nearest(self._unit_stems, _GENERAL_FOR_UNITS, owner)
        places += [at for at in (owner + 1, owner + 2) if self._is_bare_units(at, owner)]
        claims = {
            at: _Claim.OWN if is_sole else self._unit_claim(owner, at)
            for at in places
            if self._units_in(at)
        }
        return self._settle(claims, "unit", owner, pointer)

    def _find_namesakes(self) -> dict[int, int]:
        """For each qualifier that is named after a column, that column."""
        positions = {key: position for position, key in enumerate(self._keys) if key}
        return {
            qualifier: positions[stem]
            for stems in (self._sign_stems, self._flag_stems, self._unit_stems)
            for stem in stems.keys() & positions.keys()
            for qualifier in stems[stem]
        }

    def _nearest(self, stems: dict[str, list[int]], wanted: Iterable[str], owner: int) -> list[int]:
        places = (at for stem in wanted for at in stems.get(stem, ()) if self._is_free(at, owner))
        return sorted(places, key=lambda at: abs(at - owner))[:3]

    def _settle(
        self, claims: dict[int, _Claim], kind: str, owner: int, pointer: str
    ) -> Column | None:
        if not claims:
            return None
        position = max(claims, key=lambda at: claims[at].value)
        if claims[position] is _Claim.UNCLEAR:
            name = quoted(self._sheet.names[position])
            message = (
                f"The column {name} may or may not hold the {kind}s of these results. "
                f'Give the marker "{kind}_column": {name}, or "" if it has none.'
            )
            raise InputError("ambiguous_column", Fault(message, pointer, self._sheet.names[owner]))
        return self._sheet.column_at(position, pointer) if claims[position] is _Claim.OWN else None

    def _sign_claim(self, owner: int, position: int, is_named: bool) -> _Claim:
        """Signs usually come before their results, but the numbers that they mark tell more."""
        if self._namesakes.get(position) == owner:
            return _Claim.OWN if self._marks_limits(position, owner, is_named) else _Claim.UNCLEAR
        before, after = (self._beside(position, step, owner) for step in (-1, 1))
        fits, before_fits, after_fits = (
            at is not None and self._marks_limits(position, at, is_named)
            for at in (owner, before, after)
        )
        if owner == after:
            is_plain = is_named and owner == position + 1 and not before_fits
            return _Claim.OWN if fits or is_plain else _Claim.UNCLEAR
        if owner == before and not after_fits:
            return _Claim.OWN if fits else _Claim.UNCLEAR
        is_taken = owner != before and (before_fits or after_fits)
        return _Claim.UNCLEAR if fits and not is_taken else _Claim.NONE

    def _unit_claim(self, owner: int, position: int) -> _Claim:
        """Units come after their results. Mixed ones could change a ranking, so none are lost."""
        units, heading = self._units_in(position), self._sheet.unit_at(owner)
        if heading and unit_key(heading) not in units:
            return _Claim.NONE
        before = self._beside(position, -1, owner)
        if owner == (self._beside(position, 1, owner) if before is None else before):
            return _Claim.OWN
        return _Claim.UNCLEAR if len(units) > 1 else _Claim.NONE

    def _beside(self, position: int, step: int, owner: int) -> int | None:
        """The nearest column of results on one side, with at most one other column between."""
        places = (at for at in (position + step, position + 2 * step) if 0 <= at < len(self._keys))
        return next((at for at in places if at == owner or self._holds_results(at)), None)

    def _is_bare_signs(self, position: int, owner: int) -> bool:
        """Nothing but signs, and exact results too: a group may have the labels < and >=."""
        if not self._is_free(position, owner) or not all(map(_is_symbol, self._top(position))):
            return False
        cells = self._distinct(position)
        signs = list(map(sign_of, cells))
        return all(map(_is_symbol, cells)) and any(signs) and not all(signs)

    def _is_bare_units(self, position: int, owner: int) -> bool:
        if not self._is_free(position, owner):
            return False
        texts = list(filter(None, map(cell_text, self._top(position))))
        return sum(map(is_surely_unit, texts)) * 2 > len(texts)

    def _is_free(self, position: int, owner: int) -> bool:
        """Whether there is such a column, and it is not named after other results."""
        if position == owner or not 0 <= position < len(self._keys):
            return False
        namesake = self._namesakes.get(position, owner)
        return namesake == owner or not self._holds_results(namesake)

    def _has_symbols(self, position: int) -> bool:
        return any(_is_symbol(cell) and sign_of(cell) for cell in self._distinct(position))

    def _holds_signs(self, position: int) -> bool:
        signs = list(map(sign_of, self._distinct(position)))
        return self._has_symbols(position) or (any(signs) and None not in signs)

    def _units_in(self, position: int) -> set[str]:
        texts = (cell for cell in self._distinct(position) if isinstance(cell, str))
        return set(map(unit_key, filter(is_surely_unit, texts)))

    def _top(self, position: int) -> list[object]:
        column = self._sheet.column_at(position, "")
        return list(map(column.cell, range(min(len(column), _SAMPLED_ROWS))))

    def _distinct_cells(self, position: int) -> list[object]:
        with suppress(InputError):  # nested values, which are neither signs nor units
            return self._sheet.column_at(position, "").encode().values
        return []

    def _numbers(self, position: int) -> FloatArray:
        column = self._sheet.column_at(position, "")
        with suppress(InputError):
            return parse_cells(column, Reading(column=column.name), self._conventions).values
        return np.full(len(column), np.nan)

    def _is_column_of_results(self, position: int) -> bool:
        """Numbers, and more of them than an outcome has."""
        numbers = self._numbers(position)
        return len(np.unique(numbers[~np.isnan(numbers)])) > 2

    def _are_limits(self, position: int, results: int, may_be_several: bool) -> bool:
        """Whether the signs mark only the results' extremes, or a few values that recur."""
        codes, cells = self._sheet.column_at(position, "").encode()
        sides = np.sign([sign_of(cell) or 0 for cell in cells])[codes]
        numbers = self._numbers(results)
        is_marked = (sides != 0) & ~np.isnan(numbers)
        marked = numbers[is_marked]
        if not len(marked):
            return False
        extremes = np.where(sides[is_marked] < 0, np.nanmin(numbers), np.nanmax(numbers))
        recur = len(np.unique(marked)) <= min(4, len(marked) // 2)
        return bool((marked == extremes).all()) or (may_be_several and recur)


def _by_stem(keys: list[str], words: str) -> dict[str, list[int]]:
    """The columns whose names start or end with one of the words, by the rest of the name."""
    pattern = re.compile(f"(?s)(.*?)[.-]?(?:{words})|(?:{words})[.-]?(.*)")
    stems: dict[str, list[int]] = {}
    for position, key in enumerate(keys):
        if found := pattern.fullmatch(key):
            stems.setdefault(found[1] or found[2] or "", []).append(position)
    return stems


def _is_symbol(cell: object) -> bool:
    """Empty, or a sign that is no word: "above" and "below" may well be an outcome's labels."""
    if isinstance(cell, int | float):
        return False
    sign = sign_of(cell)
    return sign == 0 or (sign is not None and not str(cell).strip()[0].isalpha())
