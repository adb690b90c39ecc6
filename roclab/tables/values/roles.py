"""Finds the columns that hold results' signs, units and statuses, if the spec does not name them.

Overlooking one would turn "<5" into 5, rank mg/dL among mg/L, or use a cancelled result. A column's
content gives its role, wherever it stands. Its name and place then say whose results it describes.
If that is uncertain and the column could change a result, the caller must say.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, TypeAlias

import numpy as np

from roclab.arrays import FloatArray
from roclab.errors import Fault, InputError
from roclab.tables.column import Column, cell_text
from roclab.tables.options import Reading
from roclab.tables.sheet import Sheet
from roclab.tables.spelling import name_key, quoted
from roclab.tables.values import omop
from roclab.tables.values.absence import USUAL_ABSENCES
from roclab.tables.values.results import Conventions, parse_cells
from roclab.tables.values.signs import read_signs, sign_of, symbols_for_codes
from roclab.tables.values.statuses import CORRECTED, FINAL, status_of
from roclab.tables.values.units import is_surely_unit, split_heading, unit_key

Role: TypeAlias = Literal["sign", "unit", "status"]

_HEADINGS: dict[Role, re.Pattern[str]] = {
    "sign": re.compile(
        "signs?|symbol|operator|operand|comparator|qualifier|modifier|prefix|cens(?:ored|oring)?"
        "|vorzeichen|tvalchar"
    ),
    "unit": re.compile("units?|uom|einheit|unité|unidad"),
    "status": re.compile("status|state"),
}
_OTHER_TOPICS = re.compile("ref(?!erenceunit)|range|normal|dose|visit|encounter|appointment|study")
_SURE_STATUS = re.compile("final|prelim|corrected|amended|endbefund|vorläufig", re.IGNORECASE)
_WITHDRAWN = re.compile("cancel|error|deleted|retracted|void|storniert", re.IGNORECASE)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+")
_MOST_TEXTS = 2000
_NEAREST_COLUMNS = 12  # on each side; more would make a very wide table quadratic


@dataclass(frozen=True)
class _Candidate:
    """A column whose content suits a role."""

    position: int
    column: Column
    is_headed: bool  # its heading names the role
    namesake: int | None  # the column of results that it is named after
    matters: bool  # it holds a limit, mixed units, or a result that does not stand
    is_clear: bool = True  # false for signs such as LT, which may be someone's initials
    units: frozenset[str] = frozenset()


class RoleFinder:
    """Finds roles in one sheet. `results` is always the position of a column of results."""

    def __init__(self, sheet: Sheet, conventions: Conventions) -> None:
        self._sheet = sheet
        self._conventions = conventions
        self._keys = [name_key(split_heading(name)[0]) for name in sheet.names]
        self._positions = {key: position for position, key in enumerate(self._keys) if key}
        self._candidates = cache(self._find_candidates)
        self._holds_results = cache(self._is_column_of_results)
        self._top = cache(lambda position: _texts(sheet.top(position)))
        self._decoded = cache(self._with_codes_labelled)
        self._limited = cache(self._columns_with_limits)

    def column(
        self, role: Role, stated: str | None, *, results: int, pointer: str, is_long: bool
    ) -> Column | None:
        """`stated` names the column; "" says that there is none, and None asks to look for it."""
        if stated is not None:
            return self._decoded(self._sheet.position(stated, pointer), pointer) if stated else None
        by_namesake = self._candidates(role)
        own = [one for one in by_namesake.get(results, ()) if one.is_headed or role == "unit"]
        unclear: list[_Candidate] = []
        for namesake in () if own else by_namesake if is_long else (results, None):
            for one in by_namesake.get(namesake, ()):
                verdict = one.position != results and self._is_own(role, one, results, is_long)
                own += [one] if verdict and one.is_clear else []
                unclear += [one] if verdict is not False and one.matters else []
        # Of two statuses that matter, such as the order's and the result's, neither can be ignored.
        if own and not (role == "status" and len(unclear) > 1):
            best = min(own, key=lambda one: _preference(role, one, results))
            if role != "status" or best.matters or not unclear:
                return replace(best.column, pointer=pointer)
        if unclear:
            name = quoted(unclear[0].column.name)
            key = f'"{role}" in "long"' if is_long else f'the marker\'s "{role}_column"'
            message = (
                f"The column {name} may or may not hold the {role} of these results. "
                f'Set {key} to {name}, or to "" if they have none.'
            )
            column = unclear[0].column.name if results < 0 else self._sheet.names[results]
            raise InputError("ambiguous_column", Fault(message, pointer, column))
        return None

    def _is_own(self, role: Role, one: _Candidate, results: int, is_long: bool) -> bool | None:
        """Whether a column describes these results. None if that is uncertain."""
        if role == "status":
            return is_long or (one.is_headed and self._is_only(results)) or None
        if one.namesake not in (results, None):  # `age_unit` is not theirs, but `test_unit` is
            return one.is_headed and ("test" in self._keys[one.namesake] or None)
        if role == "unit":
            heading = self._sheet.unit_at(results)
            if heading and unit_key(heading) not in one.units:
                return False
            owner = self._beside(one.position, -1)
            owner = self._beside(one.position, 1) if owner is None else owner
            is_only = one.is_headed and self._is_only(results)
            return owner == results or is_long or is_only or None

        # Signs come before their result. After it, < and > may flag it as outside the normal range.
        is_before = one.position == results - 1
        if is_long:
            return one.is_headed or is_before or None
        limited = self._limited(one.position, one.is_headed)
        if results in limited:
            return len(limited) == 1 or is_before or None
        if is_before:
            return (one.is_headed and results - 2 not in limited) or None
        is_near = one.namesake == results or one.position == results + 1
        is_taken = one.position + 1 in limited or (limited and not is_near)
        return False if is_taken and one.namesake is None else None

    def _find_candidates(self, role: Role) -> dict[int | None, list[_Candidate]]:
        """The columns that suit a role, by the column of results that they are named after."""
        recognise, test = _TESTS[role]
        found: dict[int | None, list[_Candidate]] = {}
        for position, key in enumerate(self._keys):
            if key == omop.SOURCE_UNITS and omop.UNIT_CONCEPTS in self._positions:
                continue  # it is read as a part of that column
            is_headed = bool(_HEADINGS[role].search(key))
            with suppress(InputError):  # a column that cannot be read has no role
                top = self._top(position)
                symbols = symbols_for_codes(top)
                suits = sum(bool(recognise(symbols.get(text, text))) for text in top)
                # The first rows rule out most columns, which then need not be read.
                if not is_headed and suits * 2 < len(top):
                    continue
                column = self._decoded(position, "")
                texts = _texts(column)
                if one := test(_Candidate(position, column, is_headed, None, False), texts):
                    namesake = self._namesake(position, role)
                    if namesake is not None or not _OTHER_TOPICS.search(key):
                        found.setdefault(namesake, []).append(replace(one, namesake=namesake))
        return found

    def _with_codes_labelled(self, position: int, pointer: str) -> Column:
        """A column in which OMOP's and i2b2's codes are labelled with their signs or units."""
        column = self._sheet.column_at(position, pointer)
        if self._keys[position] == omop.UNIT_CONCEPTS:
            source = self._positions.get(omop.SOURCE_UNITS)
            return omop.units_for_concepts(
                column, None if source is None else self._sheet.column_at(source, pointer)
            )
        symbols = symbols_for_codes(_texts(column))
        return replace(column, value_labels=symbols) if symbols else column

    def _namesake(self, position: int, role: Role) -> int | None:
        """The column of results that this one is named after, as `crp_flag` is after `crp`."""
        name = self._sheet.names[position][:200]
        stems = [
            _HEADINGS[role].sub("", self._keys[position], 1).strip(".-"),
            *(name_key(name[: word.end()]) for word in reversed(list(_WORD.finditer(name)))),
        ]
        named = (self._positions.get(stem, position) for stem in stems)
        return next((at for at in named if at != position and self._holds_results(at, 0)), None)

    def _around(self, position: int) -> range:
        start = max(0, position - _NEAREST_COLUMNS)
        return range(start, min(len(self._keys), position + _NEAREST_COLUMNS + 1))

    def _is_only(self, results: int) -> bool:
        return not any(at != results and self._holds_results(at, 2) for at in self._around(results))

    def _beside(self, position: int, step: int) -> int | None:
        """The nearest column of results on one side, with at most one other column between."""
        places = (at for at in (position + step, position + 2 * step) if 0 <= at < len(self._keys))
        return next((at for at in places if self._holds_results(at, 2)), None)

    def _numbers(self, position: int) -> FloatArray:
        with suppress(InputError):
            column = self._sheet.column_at(position, "")
            return parse_cells(column, Reading(column=column.name), self._conventions, 200).values
        return np.full(len(self._sheet.rows), np.nan)

    def _is_column_of_results(self, position: int, fewest: int) -> bool:
        """Whether it has more than `fewest` different numbers. An outcome has only two."""
        numbers = self._numbers(position)
        return len(np.unique(numbers[~np.isnan(numbers)])) > fewest

    def _columns_with_limits(self, position: int, may_be_several: bool) -> set[int]:
        """The columns in which these signs mark only the extremes, or a few values that recur."""
        signs = np.zeros(len(self._sheet.rows), np.int64)
        with suppress(InputError):
            signs = read_signs(self._decoded(position, ""), signs == 0)

        def has_limits(numbers: FloatArray) -> bool:
            is_marked = (signs != 0) & ~np.isnan(numbers)
            if not len(marked := numbers[is_marked]):
                return False
            extremes = np.where(signs[is_marked] < 0, np.nanmin(numbers), np.nanmax(numbers))
            recur = len(np.unique(marked)) <= min(4, len(marked) // 2)
            return bool((marked == extremes).all()) or (may_be_several and recur)

        places = (at for at in self._around(position) if at != position)
        return {at for at in places if self._holds_results(at, 2) and has_limits(self._numbers(at))}


def _texts(column: Column) -> list[str]:
    """The different texts in a column, without the blank ones."""
    cells = column.encode().values[:_MOST_TEXTS]
    texts = ((cell_text(column.label_of(cell)) or "").strip() for cell in cells)
    return [text for text in dict.fromkeys(texts) if not USUAL_ABSENCES.is_blank(text.casefold())]


def _preference(role: Role, one: _Candidate, results: int) -> tuple[bool, bool, int]:
    """Of several columns, signs just before the results and units just after them come first."""
    if role == "status":
        return not one.matters, not one.is_headed, one.position
    distance = (one.position - results) * (1 if role == "unit" else -1)
    return not 0 < distance <= 2, not one.is_headed, abs(distance)


def _as_signs(one: _Candidate, texts: list[str]) -> _Candidate | None:
    limits = [text for text in texts if sign_of(text)]
    has_symbols = any(not text[0].isalpha() for text in limits)
    is_all_signs = all(sign_of(text) is not None for text in texts)
    if one.is_headed:
        suits = has_symbols or (limits and is_all_signs)
    else:
        # Groups may be labelled < and >=, and outcomes "above" and "below". Neither is ever exact.
        is_label = any(text.casefold() in ("above", "below") for text in limits)
        suits = limits and is_all_signs and not is_label and _has_exact(one.column)
    is_clear = has_symbols or len(limits) < len(texts) or any(len(text) > 2 for text in limits)
    return replace(one, matters=True, is_clear=is_clear) if suits else None


def _has_exact(column: Column) -> bool:
    return any(sign_of(column.label_of(cell)) == 0 for cell in column.encode().values)


def _as_units(one: _Candidate, texts: list[str]) -> _Candidate | None:
    units = frozenset(map(unit_key, filter(is_surely_unit, texts)))
    suits = units and (one.is_headed or sum(map(is_surely_unit, texts)) * 2 >= len(texts))
    return replace(one, matters=len(units) > 1, units=units) if suits else None


def _as_statuses(one: _Candidate, texts: list[str]) -> _Candidate | None:
    # Single letters could be anything: F is also a sex, and D and W are marital statuses.
    has_letters = one.is_headed and "F" in texts and all(map(status_of, texts))
    statuses = [status_of(text) for text in texts if has_letters or len(text) > 1]
    # "Complete" and "partial" may as well describe a response to treatment.
    is_sure = has_letters or any(_SURE_STATUS.search(text) for text in texts)
    is_withdrawn = any(_WITHDRAWN.search(text) for text in texts)
    is_mostly = statuses.count(None) * 2 < len(statuses)
    if not ((is_sure or is_withdrawn) and (is_mostly or one.is_headed)):
        return None
    is_clear = is_mostly and (is_sure or one.is_headed)
    return replace(one, matters=not set(statuses) <= {FINAL, CORRECTED}, is_clear=is_clear)


# For each role: whether one text suits it, and the verdict on a whole column.
_TESTS: dict[
    Role, tuple[Callable[[str], object], Callable[[_Candidate, list[str]], _Candidate | None]]
] = {
    "sign": (lambda text: sign_of(text) is not None, _as_signs),
    "unit": (is_surely_unit, _as_units),
    "status": (status_of, _as_statuses),
}
