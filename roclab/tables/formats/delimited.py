"""CSV, TSV and their kin. Arrow splits the rows; every cell stays text."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from roclab.arrays import BoolArray, IntArray
from roclab.errors import Fault, InputError
from roclab.limits import Limits
from roclab.tables.column import NO_ROWS, Texts, text_bytes, text_offsets
from roclab.tables.formats.dialect import Head, lines_of, read_head, records
from roclab.tables.formats.grid import RULE, find_body
from roclab.tables.formats.size import require_size
from roclab.tables.options import FileOptions
from roclab.tables.sheet import Sheet

_BLOCK_BYTES = 2**22


def read_delimited(
    text: str, options: FileOptions, wanted: Collection[str], limits: Limits, pointer: str
) -> Sheet:
    head = _with_row_names(read_head(text, options, wanted, pointer), text)
    content = memoryview(text.encode())[len(text[: head.offset].encode()) :]
    line_count = _count_lines(content, has_returns="\r" in text)
    width = max(len(head.names), Counter(head.widths or [0]).most_common(1)[0][0])
    require_size(line_count, width, limits, pointer)

    columns, overlong = _split(content, head.separator, width, '"' in text, pointer)
    lines: range | IntArray = range(head.line, head.line + len(columns[0]))
    if len(lines) != line_count or _has_line_break(column[-1:] for column in columns):
        lines = _checked_lines(text, head, pointer)
        if len(lines) != len(columns[0]):
            message = "Spaces before a quote leave it unclear where a cell of several lines ends."
            raise InputError("unclosed_quote", Fault(message, pointer))
    for column in columns[len(head.names) :]:
        overlong += np.flatnonzero(~_is_blank(column))[:100].tolist()
    if overlong:
        message = (
            f"This line has more cells than the header's {len(head.names)}. Put quotes around "
            f"a cell that holds {head.separator!r}, as a number with a decimal comma may, or "
            'state "separator" and "header_row".'
        )
        faults = (Fault(message, pointer, row=int(lines[index])) for index in sorted(set(overlong)))
        raise InputError("ragged_row", faults)
    return _sheet(head, columns[: len(head.names)], lines)


def _with_row_names(head: Head, text: str) -> Head:
    """R's write.table puts a quoted name before each row, and nothing for it in the header."""
    first_row = next(lines_of(text, head.offset), "").rstrip("\r\n")
    is_quoted = first_row.startswith('"') and not first_row.rstrip('" ').endswith(head.separator)
    if is_quoted and set(head.widths) == {len(head.names) + 1}:
        rows = records(lines_of(text, head.offset), head.separator)
        names = [row[0] for row, _ in zip(filter(any, rows), head.widths, strict=False)]
        if len(set(names)) == len(names):
            return replace(head, names=["", *head.names])
    return head


def _count_lines(content: memoryview, *, has_returns: bool) -> int:
    codes = np.frombuffer(content, np.uint8)
    ends = codes == ord("\n")
    if has_returns:
        ends[:-1] |= (codes[:-1] == ord("\r")) & ~ends[1:]
    return int(np.count_nonzero(ends[:-1])) + bool(len(codes))


def _split(
    content: memoryview, separator: str, width: int, has_quotes: bool, pointer: str
) -> tuple[list[Texts], list[int]]:
    """The columns, with short rows padded, and the indices of the rows that are too long."""
    if not len(content):
        return [pa.array([], pa.string())] * width, []
    ragged: dict[int, str] = {}

    def put_by(row: Any) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    names = list(map(str, range(width)))
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(use_threads=False, block_size=_BLOCK_BYTES, column_names=names),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,
                invalid_row_handler=put_by,
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.string())
            ),
        )
        columns = [column.combine_chunks() for column in table.columns]
        return _with_ragged(columns, ragged, separator) if ragged else (columns, [])
    except (pa.ArrowInvalid, csv.Error):
        message = "A line is far too long, or a quote is never closed."
        raise InputError("unreadable_file", Fault(message, pointer)) from None


def _with_ragged(
    columns: list[Texts], ragged: dict[int, str], separator: str
) -> tuple[list[Texts], list[int]]:
    width = len(columns)
    cells: list[str] = []
    overlong = []
    for index, line in ragged.items():
        row = next(records(lines_of(line), separator), [])
        if any(map(str.strip, row[width:])):
            overlong.append(index)
        cells += row[:width] + [""] * (width - len(row))
    is_ragged = np.zeros(len(columns[0]) + len(ragged), bool)
    is_ragged[list(ragged)] = True
    order = np.where(is_ragged, len(columns[0]) + np.cumsum(is_ragged), np.cumsum(~is_ragged)) - 1
    merged = (
        pa.concat_arrays([column, pa.array(cells[position::width], pa.string())]).take(order)
        for position, column in enumerate(columns)
    )
    return list(merged), overlong


def _has_line_break(cells: Iterator[Texts]) -> bool:
    return any(re.search(b"[\r\n]", text_bytes(cell)) for cell in cells)


def _checked_lines(text: str, head: Head, pointer: str) -> IntArray:
    """Each row's first line, where cells span lines. A stray quote must not swallow rows."""
    reader = records(_without_padding(lines_of(text, head.offset)), head.separator, strict=True)
    starts = [head.line]
    try:
        starts.extend(head.line + reader.line_num for _ in reader)
    except csv.Error:
        message = 'A quote in this row is not closed. Within a quoted cell, write " as "".'
        raise InputError("unclosed_quote", Fault(message, pointer, row=starts[-1])) from None
    return np.array(starts[:-1], np.int64)


def _without_padding(lines: Iterator[str]) -> Iterator[str]:
    return (re.sub('" +', '"', line) if '" ' in line else line for line in lines)


def _is_blank(column: Texts) -> BoolArray:
    offsets = text_offsets(column)
    is_blank: BoolArray = offsets[1:] == offsets[:-1]
    if not is_blank.all():
        firsts = np.frombuffer(column.buffers()[2], np.int8).take(offsets[:-1], mode="clip")
        # A space or a control character, or as a signed byte anything beyond ASCII.
        if len(unsure := np.flatnonzero((firsts <= ord(" ")) & ~is_blank)):
            trimmed = pc.utf8_ltrim_whitespace(column.take(unsure))
            is_blank[unsure] = pc.binary_length(trimmed).to_numpy() == 0
    return is_blank


def _rows_like(column: Texts, name: str) -> IntArray:
    """The rows in which a column repeats its name or holds a ruled line."""
    everything = text_bytes(column)

    def occurs(clue: str) -> bool:
        return clue.encode()[:1] in everything and clue.encode() in everything

    rows = NO_ROWS
    if occurs(name):
        trimmed = pc.utf8_trim_whitespace(column) if occurs(" ") else column
        rows = _true_rows(pc.equal(trimmed, name))
    if any(map(occurs, RULE.split("|"))):
        rows = np.union1d(rows, _true_rows(pc.match_substring_regex(column, RULE)))
    return rows


def _true_rows(flags: Any) -> IntArray:
    return np.flatnonzero(flags.to_numpy(zero_copy_only=False))


def _sheet(head: Head, columns: list[Texts], lines: range | IntArray) -> Sheet:
    """The rows that are data. Those that may not be are picked out in bulk, then looked at."""
    first = columns[0]
    sparse = np.flatnonzero(_is_blank(columns[-1]))  # rows with nothing past the first cell
    for column in columns[1:-1]:
        sparse = sparse[_is_blank(column.take(sparse))] if len(sparse) else sparse
    is_filled = np.ones(len(first), bool)
    is_filled[sparse[_is_blank(first.take(sparse))]] = False

    named = next((position for position, name in enumerate(head.names) if name), 0)
    suspects = _rows_like(columns[named], head.names[named])
    if len(sparse):
        noted = pc.match_substring_regex(first.take(sparse), rf"[#(`\x1a]|rows selected|{RULE}")
        suspects = np.union1d(suspects, sparse[_true_rows(noted)])
    rows = zip(
        *(column.take(suspects).to_pylist() for column in columns if len(suspects)), strict=True
    )
    body = find_body(
        head.names,
        lambda index: [column[index].as_py() for column in columns],
        is_filled,
        zip(suspects.tolist(), rows, strict=True),
    )

    fetch: Callable[[int], Texts] = columns.__getitem__
    if not body.is_data.all():
        kept = np.flatnonzero(body.is_data)
        lines = lines.start + kept if isinstance(lines, range) else lines[kept]
        fetch = cache(lambda position: columns[position].take(kept))
    return Sheet("csv", head.names, fetch, lines, head.separator, body.units, body.set_aside)
