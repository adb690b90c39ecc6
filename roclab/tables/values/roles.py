"""Finds the columns that hold results' signs, units and statuses, if the spec does not name them.

Overlooking one would turn "<5" into 5, rank mg/dL among mg/L, or use a cancelled result. A column's
content gives its role, wherever it stands. Its name and place then say whose results it describes.
If that is uncertain and the column could change a result, the caller must say.
"""

import re
from bisect import bisect
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np

from roclab.arrays import FloatArray
from roclab.errors import Fault, InputError
from roclab.memo import remembered
from roclab.tables.column import Column
from roclab.tables.options import Reading
from roclab.tables.sheet import Sheet
from roclab.tables.spelling import WORD, name_key, quoted
from roclab.tables.values import omop
from roclab.tables.values.limit_flags import LimitFlag
from roclab.tables.values.results import Conventions, parse_cells
from roclab.tables.values.role_candidates import (
    ANY_HEADING,
    RESULT_STATUS,
    RULES,
    Candidate,
    Role,
    distinct_texts,
    first_texts,
)
from roclab.tables.values.signs import merged_signs, read_signs, symbols_for_codes
from roclab.tables.values.units import split_heading, unit_key

_GENERAL = re.compile("(?:test|value|result|lab|obs)$")
_NEAREST = 12  # rivals on each side; comparing all would make a very wide table quadratic
_MOST_FAULTS = 200  # a column with more different texts is not read to its end


class RoleFinder:
    """Finds roles in one sheet. `results` is always the position of a column of results."""

    def __init__(self, sheet: Sheet, conventions: Conventions, outcome: str | None = None) -> None:
        """The column that is named as the `outcome` has that role, and no other."""
        self._sheet = sheet
        self._conventions = conventions
        self._outcome = sheet.positions(outcome) if outcome else []
        self._keys = [name_key(split_heading(name)[0]) for name in sheet.names]
        self._positions = {key: position for position, key in enumerate(self._keys) if key}
        self.memo: dict[object, Any] = {}

    def column(
        self, role: Role, stated: str | None, *, results: int, pointer: str, is_long: bool
    ) -> Column | None:
        """`stated` names the column; "" says that there is none, and None asks to look for it."""
        if stated == "":
            return None
        if stated is not None:
            return self._decoded(self._sheet.position(stated, pointer), pointer)
        if not self._suspects():
            return None
        found = self._candidates(role)
        namesakes = found.get(results, [])
        own = [one for one in namesakes if one.is_headed or role == "unit"]
        unclear = []
        for one in () if own else self._worth_asking(found, results, is_long):
            verdict = one.position != results and self._is_own(role, one, results, is_long)
            if verdict and one.is_clear:
                own.append(one)
            if verdict is not False and one.matters:
                unclear.append(one)

        used, is_settled = self._in_force(role, own, results)
        unclear = [one for one in unclear if not any(one is each for each in used)]
        if unclear and not is_settled:
            raise _ambiguous(role, unclear[0].column.name, pointer, is_long)
        columns = [replace(one.column, pointer=pointer) for one in used]
        return merged_signs(columns) if columns[1:] else next(iter(columns), None)

    def finds_any(self) -> bool:
        """Whether any column of the sheet may describe another's results."""
        return any(any(self._candidates(role).values()) for role in ("sign", "unit", "status"))

    def _in_force(
        self, role: Role, own: list[Candidate], results: int
    ) -> tuple[list[Candidate], bool]:
        """Which of the results' own columns count, and whether they outrank any that is unclear."""
        if not own:
            return [], False
        best, *others = sorted(own, key=lambda one: _preference(role, one, results))
        if role == "sign" and self._flag(best.position):  # a flag tells of only one limit
            return [best, *others], False
        flags = [one for one in others if role == "sign" and self._flag(one.position)]
        # A sign or unit in its usual place outranks others, but any status can withdraw a result.
        return [best, *flags], role != "status" and _is_in_place(role, best, results)

    def _worth_asking(
        self, found: dict[int | None, list[Candidate]], results: int, is_long: bool
    ) -> list[Candidate]:
        """The candidates that are not plainly another column's. `crp_unit` may serve `crp_num`."""
        if is_long:
            return list(chain(*found.values()))
        key = self._keys[results]
        stems = (self._positions.get(key[:end], -1) for end in range(3, min(len(key), 200)))
        middle = bisect(found[None], results, key=attrgetter("position"))
        nearest = found[None][max(0, middle - _NEAREST) : middle + _NEAREST]
        return [one for stem in (results, *stems) for one in found.get(stem, ())] + nearest

    def _is_own(self, role: Role, one: Candidate, results: int, is_long: bool) -> bool | None:
        """Whether a column describes these results. None if that is uncertain."""
        if role == "status":
            is_general = RESULT_STATUS.fullmatch(self._keys[one.position])
            return is_long or bool(is_general and self._is_only(results)) or None
        if one.namesake not in (results, None):  # `value_unit` is theirs, but `age_unit` hardly
            return one.is_headed and (bool(_GENERAL.match(self._keys[one.namesake])) or None)
        if role == "unit":
            return self._is_own_unit(one, results, is_long)
        if is_long:  # after a result, < and > may flag it as outside the normal range
            return one.is_headed or one.position == results - 1 or None
        return self._is_own_sign(one, results)

    def _is_own_unit(self, one: Candidate, results: int, is_long: bool) -> bool | None:
        """Units follow their results, or else precede them."""
        heading = self._sheet.unit_at(results)
        if heading and unit_key(heading) not in one.units:
            return False
        places = (one.position + step for step in (-1, -2, 1, 2))
        is_next = is_long or next(filter(self._holds_results, places), None) == results
        return is_next or (one.is_headed and self._is_only(results)) or None

    def _is_own_sign(self, one: Candidate, results: int) -> bool | None:
        """Signs precede their results, but the numbers that they mark tell more."""
        signs = one.position
        if (flag := self._flag(signs)) and flag.stem:  # so it names a marker, if not exactly
            is_named = flag.stem in self._beginnings(results)
            if is_named == self._marks_limits(signs, results, True):
                return is_named
            return None
        rivals = [at for at in _around(signs) if at not in (signs, results)]
        fitting = [at for at in rivals if self._marks_limits(signs, at, one.is_headed)]
        if self._marks_limits(signs, results, one.is_headed):
            return not fitting or signs == results - 1 or None
        if signs == results - 1:
            return (one.is_headed and signs - 1 not in fitting) or None
        if one.namesake == results:
            return None
        is_far = signs != results + 1
        is_taken = is_far and any(self._marks_limits(signs, at, False) for at in fitting)
        return False if is_taken or signs + 1 in fitting else None

    @remembered
    def _suspects(self) -> dict[int, list[str] | None]:
        """The first texts of each column that is not plainly one of numbers under any heading."""
        found: dict[int, list[str] | None] = {}
        for position, key in enumerate(self._keys):
            texts = None
            with suppress(InputError):
                texts = first_texts(self._sheet, position)
            if (texts is not None or ANY_HEADING.search(key)) and position not in self._outcome:
                found[position] = texts
        return found

    @remembered
    def _candidates(self, role: Role) -> dict[int | None, list[Candidate]]:
        """The columns that suit a role, by the column of results that they are named after."""
        rules = RULES[role]
        found: dict[int | None, list[Candidate]] = {None: []}
        for position, texts in self._suspects().items():
            key = self._keys[position]
            if key == omop.SOURCE_UNITS and omop.UNIT_CONCEPTS in self._positions:
                continue  # it is read as a part of that column
            is_headed = bool(rules.heading.search(key) or (role == "sign" and self._flag(position)))
            with suppress(InputError):  # a column that cannot be read has no role
                if not (is_headed or rules.may_suit(texts)):
                    continue
                column = self._decoded(position, "")
                if one := rules.judge(
                    Candidate(position, column, is_headed), distinct_texts(column)
                ):
                    namesake = self._namesake(position, role)
                    if namesake is not None or not rules.other_topic.search(key):
                        found.setdefault(namesake, []).append(replace(one, namesake=namesake))
        return found

    @remembered
    def _decoded(self, position: int, pointer: str) -> Column:
        """A column whose flags, or OMOP's or i2b2's codes, are labelled with their meanings."""
        column = self._sheet.column_at(position, pointer)
        if self._keys[position] == omop.UNIT_CONCEPTS:
            source = self._positions.get(omop.SOURCE_UNITS)
            written = None if source is None else self._sheet.column_at(source, pointer)
            return omop.units_for_concepts(column, written)
        texts = distinct_texts(column)
        flag = self._flag(position)
        symbols = (flag and flag.symbols(texts)) or symbols_for_codes(texts)
        return replace(column, value_labels=symbols) if symbols else column

    @remembered
    def _flag(self, position: int) -> LimitFlag | None:
        return LimitFlag.of(self._sheet.names[position])

    def _namesake(self, position: int, role: Role) -> int | None:
        """The column of results that this one is named after, as `crp_flag` is after `crp`."""
        flag = self._flag(position)
        stems = [
            flag.stem if flag else RULES[role].heading.sub("", self._keys[position], 1).strip(".-"),
            *self._beginnings(position),
        ]
        named = (self._positions.get(stem, position) for stem in stems)
        return next((at for at in named if at != position and self._variety(at)), None)

    def _beginnings(self, position: int) -> list[str]:
        """The keys of a heading up to each of its words, the longest first."""
        name = self._sheet.names[position][:200]
        return [name_key(name[: word.end()]) for word in WORD.finditer(name)][::-1]

    def _is_only(self, results: int) -> bool:
        return not any(at != results and self._holds_results(at) for at in _around(results))

    def _holds_results(self, position: int) -> bool:
        """Whether there is such a column, with more different numbers than an outcome has."""
        return 0 <= position < len(self._keys) and self._variety(position) > 2

    @remembered
    def _variety(self, position: int) -> int:
        numbers = self._numbers(position)
        return len(np.unique(numbers[~np.isnan(numbers)]))

    def _numbers(self, position: int) -> FloatArray:
        with suppress(InputError):
            column = self._sheet.column_at(position, "")
            reading = Reading(column=column.name)
            return parse_cells(column, reading, self._conventions, _MOST_FAULTS).values
        return np.full(len(self._sheet.rows), np.nan)

    @remembered
    def _marks_limits(self, position: int, results: int, may_be_several: bool) -> bool:
        """Whether these signs mark only the results' extremes, or a few values that recur."""
        if not self._holds_results(results):
            return False
        numbers = self._numbers(results)
        try:
            signs = read_signs(self._decoded(position, ""), ~np.isnan(numbers))
        except InputError:
            return False
        if not len(marked := numbers[signs != 0]):
            return False
        extremes = np.where(signs[signs != 0] < 0, np.nanmin(numbers), np.nanmax(numbers))
        recur = len(np.unique(marked)) <= min(4, len(marked) // 2)
        return bool((marked == extremes).all()) or (may_be_several and recur)


def _around(position: int) -> range:
    return range(position - _NEAREST, position + _NEAREST + 1)


def _is_in_place(role: Role, one: Candidate, results: int) -> bool:
    """Whether it is named after the results, or is a sign just before or a unit just after them."""
    distance = (one.position - results) * (1 if role == "unit" else -1)
    return one.namesake == results or 0 < distance <= 2


def _preference(role: Role, one: Candidate, results: int) -> tuple[bool, bool, int]:
    is_first_choice = one.matters if role == "status" else _is_in_place(role, one, results)
    return not is_first_choice, not one.is_headed, abs(one.position - results)


def _ambiguous(role: Role, column: str, pointer: str, is_long: bool) -> InputError:
    key = f'"{role}" in "long"' if is_long else f'the marker\'s "{role}_column"'
    message = (
        f"The column {quoted(column)} may or may not hold the {role} of these results. "
        f'Set {key} to {quoted(column)}, or to "" if they have none.'
    )
    return InputError("ambiguous_column", Fault(message, pointer, column))
