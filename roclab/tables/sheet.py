"""The sheet: named columns of untyped cells, which every file format is read into."""

import re
from bisect import bisect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any

import pyarrow.compute as pc

from roclab.arrays import IntArray
from roclab.errors import Fault, InputError
from roclab.tables.column import Cells, Column, Texts, cell_text, text_bytes
from roclab.tables.options import Mark
from roclab.tables.spelling import name_key, quoted, suggestion
from roclab.tables.values.numerals import shown_marks, sole
from roclab.tables.values.units import split_heading

LONG_FORMATS = ("fhir", "hl7")
TOP_ROWS = 20

_OCCURRENCE = re.compile(r"(.*)#([1-9][0-9]{0,4})", re.DOTALL)
_SAMPLED_CELLS = 20_000
_USUAL_MARKS = {",": ".", ";": ","}  # by separator


@dataclass(frozen=True)
class SetAside:
    """Rows of the input that did not become rows of the analysis."""

    reason: Annotated[str, 'Why: "repeated", "retracted", "subject_without_outcome" and others.']
    count: Annotated[int, "How many results or subjects."]
    column: Annotated[str | None, "The test that they belong to, if it is a single one."] = None


@dataclass(frozen=True)
class Sheet:
    """A table before its cells are interpreted. Each column is fetched when it is first needed."""

    format: str
    names: Sequence[str]
    fetch: Callable[[int], Cells]
    rows: range | IntArray  # the line or sheet row of each row, for messages
    separator: str | None = None
    units: Mapping[int, str] = field(default_factory=dict)  # from a row below the header
    set_aside: tuple[SetAside, ...] = ()
    decimal: Mark | None = None  # as the caller stated it
    value_labels: Mapping[int, Mapping[str, str]] = field(default_factory=dict)  # by position
    peek: Callable[[int], Cells] | None = None  # a column's first cells, where `fetch` is costly
    unconverted: Callable[[int], Any] | None = None  # a column as it came, if some came from NumPy
    header_row: int | None = None  # the line or sheet row of the header; 0 if there is none
    sheet_name: str | None = None  # of a workbook
    sheet_names: Sequence[str] = ()  # all of the workbook's visible sheets

    def column_at(self, position: int, pointer: str) -> Column:
        labels = self.value_labels.get(position, {})
        cells = self.fetch(position)
        return Column(
            self.names[position], cells, self.rows, pointer, labels, self.format == "json"
        )

    def top(self, position: int) -> Column:
        """A column's first cells, which show what kind of column it is."""
        cells = (self.peek or self.fetch)(position)[:TOP_ROWS]
        labels = self.value_labels.get(position, {})
        return Column(self.names[position], cells, range(len(cells)), "", labels)

    def first_text(self, position: int) -> str | None:
        """A column's first cell, or its label. This is quick enough for thousands of columns."""
        if not len(cells := (self.peek or self.fetch)(position)):
            return None
        text = cell_text(cells[0] if isinstance(cells, list) else cells[0].as_py())
        return self.value_labels.get(position, {}).get((text or "").strip(), text)

    def column(self, name: str, pointer: str) -> Column:
        return self.column_at(self.position(name, pointer), pointer)

    def unit_at(self, position: int) -> str | None:
        return self.units.get(position) or split_heading(self.names[position])[1]

    def position(self, name: str, pointer: str) -> int:
        found = self.positions(name)
        if not found:
            message = f"There is no column {quoted(name)}. {suggestion(name, self.names)}"
            raise InputError("unknown_column", Fault(message, pointer, name))
        if len(found) > 1:
            message = (
                f"The name {quoted(name)} occurs {len(found)} times, in columns "
                f"{', '.join(str(position + 1) for position in found[:10])}. Rename one, or write "
                f"{quoted(name + '#1')} for the first and {quoted(name + '#2')} for the second."
            )
            raise InputError("duplicate_column", Fault(message, pointer, name))
        return found[0]

    def positions(self, name: str) -> list[int]:
        """The columns of this name: as spelt, or else in another case, or else with a unit."""
        if found := self._spelt(name) or self._by_loose_name(name):
            return found
        if numbered := _OCCURRENCE.fullmatch(name):
            alike = self._spelt(numbered[1]) or self._by_loose_name(numbered[1])
            return alike[int(numbered[2]) - 1 :][:1]
        return []

    def unambiguous_name(self, position: int) -> str:
        """A column's name, numbered as in "crp#2" if others have it too."""
        alike = self._by_name[name := self.names[position]]
        return name if len(alike) == 1 else f"{name}#{bisect(alike, position)}"

    def usual_mark(self, texts: Texts) -> Mark | None:
        """The decimal mark that the rest of the file implies for 1,000 or 1.250, if any."""
        everything = text_bytes(texts)
        has_comma = b"," in everything
        if not has_comma and (self.separator is None or b"." not in everything):
            return "."
        if self.separator is not None and self._marks:
            # Another column's "1,2" may be a list, and its 03.2025 a month.
            mark, usual = sole(self._marks), _USUAL_MARKS.get(self.separator)
            return None if usual and mark != usual and usual.encode() in everything else mark
        if has_comma or self.separator == ";":
            return None
        # Tabs suit any locale, and 950 beside 1.250 suggests that the point sets off thousands.
        if self.separator != "," and pc.match_substring_regex(texts, r"^\s*\d{3}\s*$").true_count:
            return None
        return "."

    @cached_property
    def _marks(self) -> set[Mark]:
        """The decimal marks in the first rows of a text file, taken over all its columns."""
        depth = _SAMPLED_CELLS // len(self.names) + 1
        columns = map(self.fetch, range(len(self.names)))
        return {mark for cells in columns for mark in shown_marks(cells[:depth])}

    def _by_loose_name(self, name: str) -> list[int]:
        key = name_key(name)
        return self._by_key.get(key) or self._by_key_without_unit.get(key, [])

    @property
    def repeats_names(self) -> bool:
        return len(self._last_of_name) < len(self.names)

    def _spelt(self, name: str) -> list[int] | None:
        if self.repeats_names:
            return self._by_name.get(name)
        return None if (position := self._last_of_name.get(name)) is None else [position]

    @cached_property
    def _last_of_name(self) -> dict[str, int]:
        return dict(zip(self.names, range(len(self.names)), strict=True))

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        return self._index(str)

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        return self._index(name_key)

    @cached_property
    def _by_key_without_unit(self) -> dict[str, list[int]]:
        return self._index(lambda name: name_key(split_heading(name)[0]))

    def _index(self, key: Callable[[str], str]) -> dict[str, list[int]]:
        index: dict[str, list[int]] = {}
        for position, name in enumerate(map(key, self.names)):
            index.setdefault(name, []).append(position)
        return index
