"""Whether a column holds signs, units or statuses, judged by its content and its heading."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

from roclab.tables.column import Column, cell_text
from roclab.tables.sheet import Sheet
from roclab.tables.spelling import name_key
from roclab.tables.values.absence import USUAL_ABSENCES
from roclab.tables.values.limit_flags import CLUE
from roclab.tables.values.signs import OMOP_OPERATORS, sign_of, symbols_for_codes
from roclab.tables.values.statuses import CORRECTED, FINAL, status_of
from roclab.tables.values.units import is_surely_unit, unit_key

Role: TypeAlias = Literal["sign", "unit", "status"]

RESULT_STATUS = re.compile("(?:result|test|lab|obs|observation|order|report|value|sample)*stat.*")

_SURE_STATUS = re.compile("final|prelim|corrected|amended|endbefund|vorläufig", re.IGNORECASE)
_WITHDRAWN = re.compile("cancel|error|deleted|retracted|void|storniert", re.IGNORECASE)
# A bare "unit" may be a ward.
_MEASURE = re.compile("^units|uom|einheit|unitofmeasure|(?:result|value|test|lab)unit")
_NUMBER = re.compile(r"-?[0-9.,]*[0-9]")
_MOST_TEXTS = 2000


@dataclass(frozen=True)
class Candidate:
    """A column whose content suits a role."""

    position: int
    column: Column
    is_headed: bool  # its heading names the role
    namesake: int | None = None  # the column of results that it is named after
    matters: bool = True  # it holds a limit, mixed units, or a result that does not stand
    is_clear: bool = True  # false for signs such as LT, which may be someone's initials
    units: frozenset[str] = frozenset()


class RoleRules(NamedTuple):
    """How a role is recognised. The patterns are for headings, as `name_key` spells them."""

    heading: re.Pattern[str]
    other_topic: re.Pattern[str]  # such as the sign of a reference range
    suits_text: Callable[[str], object]
    judge: Callable[[Candidate, list[str]], Candidate | None]

    def may_suit(self, first_texts: list[str] | None) -> bool:
        """Whether a column's first cells leave it possible. Most need not be read any further."""
        if first_texts is None:
            return False
        return sum(bool(self.suits_text(text)) for text in first_texts) * 2 >= len(first_texts)


def distinct_texts(column: Column) -> list[str]:
    """The different texts in a column, without the blank ones."""
    cells = column.encode().values[:_MOST_TEXTS]
    texts = ((cell_text(column.label_of(cell)) or "").strip() for cell in cells)
    return [text for text in dict.fromkeys(texts) if not USUAL_ABSENCES.is_blank(text)]


def first_texts(sheet: Sheet, position: int) -> list[str] | None:
    """The texts in a column's first cells, or None if it plainly holds numbers."""
    first = sheet.first_text(position)
    if first and _NUMBER.fullmatch(first) and first not in OMOP_OPERATORS:
        return None
    texts = distinct_texts(sheet.top(position))
    symbols = symbols_for_codes(texts)
    return [symbols.get(text, text) for text in texts]


def _judge_signs(one: Candidate, texts: list[str]) -> Candidate | None:
    limits = [text for text in texts if sign_of(text)]
    has_symbols = any(not text[0].isalpha() for text in limits)
    is_all_signs = all(sign_of(text) is not None for text in texts)
    if one.is_headed:
        is_sure = has_symbols or any(len(text) > 2 for text in limits)
        if not (is_sure or (limits and is_all_signs)):
            return None
        return replace(one, is_clear=is_sure or len(limits) < len(texts))
    # Groups may be labelled < and >=, and outcomes "above" and "below". Neither is ever exact.
    if not (limits and is_all_signs) or any(text.lower() in ("above", "below") for text in limits):
        return None
    if all(sign_of(one.column.label_of(cell)) for cell in one.column.encode().values):
        return None
    return replace(one, is_clear=has_symbols and "E" not in one.column.value_labels)


def _judge_units(one: Candidate, texts: list[str]) -> Candidate | None:
    units = list(filter(is_surely_unit, texts))
    if not units and _MEASURE.search(name_key(one.column.name)):
        # The heading is plain enough, although no spelling in the column is known.
        keys = frozenset(unit_key(text) for text in texts if not _NUMBER.fullmatch(text))
        return replace(one, units=keys, is_clear=False) if len(keys) > 1 else None
    keys = frozenset(map(unit_key, units))
    suits = units and (one.is_headed or len(units) * 2 >= len(texts))
    return replace(one, matters=len(keys) > 1, units=keys) if suits else None


def _judge_statuses(one: Candidate, texts: list[str]) -> Candidate | None:
    # Single letters could be anything: F is also a sex, and D and W are marital statuses.
    has_letters = one.is_headed and "F" in texts and all(map(status_of, texts))
    statuses = [status_of(text) for text in texts if has_letters or len(text) > 1]
    # "Complete" and "partial" may as well describe a response to treatment.
    is_sure = has_letters or any(map(_SURE_STATUS.search, texts))
    is_mostly = statuses.count(None) * 2 < len(statuses)
    is_general = bool(RESULT_STATUS.fullmatch(name_key(one.column.name)))
    one = replace(one, matters=not set(statuses) <= {FINAL, CORRECTED})
    if (is_sure or any(map(_WITHDRAWN.search, texts))) and (is_mostly or one.is_headed):
        return replace(one, is_clear=is_mostly and (is_sure or is_general))
    is_possible = is_general and FINAL in statuses and None not in statuses  # "OK" and "rejected"
    return replace(one, is_clear=False) if is_possible else None


RULES: dict[Role, RoleRules] = {
    "sign": RoleRules(
        re.compile(
            "signs?|symbol|operator|operand|comparator|qualifier|modifier|prefix"
            "|cens(?:ored|oring)?|vorzeichen|tvalchar"
        ),
        re.compile("(?<!p)ref|range|normal"),
        lambda text: sign_of(text) is not None,
        _judge_signs,
    ),
    "unit": RoleRules(
        re.compile("units?|uom|einheit|unité|unidad"),
        re.compile("dose"),
        is_surely_unit,
        _judge_units,
    ),
    "status": RoleRules(
        re.compile("status|state|stat$"),
        re.compile("visit|encounter|appointment|study"),
        status_of,
        _judge_statuses,
    ),
}
ANY_HEADING = re.compile("|".join([CLUE, *(rules.heading.pattern for rules in RULES.values())]))
