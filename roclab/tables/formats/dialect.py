"""The top of a delimited text file: its separator and its header."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from statistics import mode
from typing import TYPE_CHECKING

from roclab.errors import Fault, InputError
from roclab.tables.formats.grid import (
    SEARCHED_CELLS,
    SEARCHED_ROWS,
    find_header,
    names_found,
    no_header,
    numbered_names,
)
from roclab.tables.options import FileOptions
from roclab.tables.spelling import tidy

if TYPE_CHECKING:
    from _csv import Reader

# In order of preference: a comma or a space is the likeliest to be part of a cell.
_SEPARATORS = ("\t", ";", "|", ",", " ")
_SEP_LINE = re.compile(r'"?sep=([^\w\r\n"])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_SEARCHED_CHARACTERS = 2**21


@dataclass(frozen=True)
class Head:
    """A file's header, and where the rows below it start."""

    separator: str
    text: str
    names: list[str]
    rows: list[list[str]]  # the first rows below it, without empty ones
    offset: int
    line: int
    header_line: int  # 0 if there is no header

    @property
    def is_plausible(self) -> bool:
        """Whether the separator divides the header and most of the rows below it."""
        divided = sum(len(row) > 1 for row in self.rows)
        return sum(map(bool, self.names)) > 1 and divided * 2 >= len(self.rows)

    @cached_property
    def usual_width(self) -> int:
        return mode(map(len, self.rows or [self.names]))


def lines_of(text: str, start: int = 0, end: int = 2**62) -> Iterator[str]:
    return (line[0] for line in _LINE.finditer(text, start, end))


def records(lines: Iterable[str], separator: str, *, strict: bool = False) -> "Reader":
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ", strict=strict)


def read_head(text: str, options: FileOptions, wanted: Collection[str], pointer: str) -> Head:
    declared = _SEP_LINE.match(text)
    stated = options.separator or (declared[1] if declared and declared[1].isascii() else None)
    start = declared.end() if declared else 0
    occurring = [mark for mark in _SEPARATORS if text.find(mark, start, _SEARCHED_CHARACTERS) >= 0]

    heads = []
    for separator in [stated] if stated else occurring or [","]:
        head = _head(text, start, separator, options.header_row, wanted)
        if head and len(wanted) > 1 and names_found(head.names, wanted) == len(wanted):
            heads = [head]
            break
        heads += [head] if head else []
    if not heads:
        raise no_header(pointer, options.header_row)

    # The header decides, not the rows: decimal commas divide those of a German table as evenly as
    # its semicolons do, but its header has no comma.
    lines = [one.text for one in heads if one.is_plausible]

    def fit(head: Head) -> tuple[int, bool, bool, int, bool]:
        is_likely = head.is_plausible and head.separator != " "
        in_headers = sum(head.separator in line for line in lines) if is_likely else 0
        found = names_found(head.names, wanted)
        return found, is_likely, head.is_plausible, in_headers, len(head.names) == head.usual_width

    head = max(heads, key=fit)
    if head.offset >= _SEARCHED_CHARACTERS:
        raise InputError("unreadable_file", Fault("The header is too long.", pointer))
    return head


def _head(
    text: str, start: int, separator: str, header_row: int | None, wanted: Collection[str]
) -> Head | None:
    offset, line, cells = start, 1 + bool(start), 0

    def counted_lines() -> Iterator[str]:
        nonlocal offset, line
        for content in lines_of(text, start, _SEARCHED_CHARACTERS):
            offset, line = offset + len(content), line + 1
            yield content

    rows: list[list[str]] = []
    ends: list[tuple[int, int]] = []
    with suppress(csv.Error):  # an overlong cell: the body's reader names its line
        for row in records(counted_lines(), separator):
            if header_row is None or line > header_row:
                rows.append(list(map(str.strip, row)))
                ends.append((offset, line))
                cells += len(row)
            if len(rows) >= SEARCHED_ROWS or (cells > SEARCHED_CELLS and len(rows) > 3):
                break
    if header_row == 0:
        filled = list(filter(any, rows))
        names = numbered_names(mode(map(len, filled))) if filled else None
        return Head(separator, "", names, filled, start, 1 + bool(start), 0) if names else None
    index = 0 if header_row else find_header(rows, wanted)
    if not rows or not any(rows[index]):
        return None
    if separator == " " and "  " in " ".join(rows[index]).strip():
        return None  # columns lined up with spaces: splitting at each one would shift the cells
    header, below = rows[index], list(filter(any, rows[index + 1 :]))
    first_line = header_row or (ends[index - 1][1] if index else 1 + bool(start))
    names = list(map(tidy, header))
    head = Head(separator, separator.join(header), names, below, *ends[index], first_line)
    if separator == " " and head.names[0] == "#" and len(head.names) > head.usual_width:
        del head.names[0]  # NumPy writes its header as a comment
    # A separator at the end of the header makes no column. If the rows end with one too but are
    # shorter, it is a heading that is too many, and the rows are refused as short.
    if len(head.names) < head.usual_width or any(row[-1] for row in head.rows):
        while head.names[1:] and not head.names[-1] and len(head.names) != head.usual_width:
            head.names.pop()
    return head
