"""What a worksheet shows beyond the values of its cells."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

Corner: TypeAlias = tuple[int, int]  # a row and a column, from 0

_BUILT_IN_PERCENT_FORMATS = (9, 10)
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')


@dataclass
class Appearance:
    """Hidden rows, cells shown as percentages, and merged cells. All count from 0."""

    hidden_rows: list[range] = field(default_factory=list)
    percent_rows: "defaultdict[int, array[int]]" = field(  # by column
        default_factory=lambda: defaultdict(lambda: array("q"))
    )
    merged: list[tuple[Corner, Corner]] = field(default_factory=list)


def percent_styles(format_ids: Iterable[int], codes: Mapping[int, str]) -> set[int]:
    """The positions of the Excel styles whose number format shows 0.08 as 8%."""
    shows_percent = dict.fromkeys(_BUILT_IN_PERCENT_FORMATS, True)
    shows_percent |= {number: "%" in _LITERAL.sub("", code) for number, code in codes.items()}
    return {style for style, number in enumerate(format_ids) if shows_percent.get(number)}
