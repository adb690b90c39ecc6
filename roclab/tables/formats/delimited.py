"""CSV, TSV and other delimited text. Arrow splits the rows; every cell stays text."""

import csv
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from roclab.arrays import BoolArray, IntArray
from roclab.errors import MOST_FAULTS, Fault, InputError
from roclab.limits import Limits
from roclab.tables.column import NO_ROWS, Texts, text_bytes, text_offsets
from roclab.tables.formats.alignment import misaligned_rows, with_row_names
from roclab.tables.formats.dialect import Head, lines_of, read_head, records
from roclab.tables.formats.grid import RULE, Body, find_body, has_number
from roclab.tables.formats.size import require_size
from roclab.tables.options import FileOptions
from roclab.tables.sheet import TOP_ROWS, Sheet

_BLOCK_BYTES = 2**22
_COLUMN_BYTES = 2**12  # a block's least for each column, since every block pays for each


class _Uneven(NamedTuple):
    """The lines that do not have the usual number of cells."""

    lengths: IntArray | None  # of every line; None if all are the same
    overlong: list[int]  # the rows with more than empty cells to spare


def read_delimited(
    text: str, options: FileOptions, wanted: Collection[str], limits: Limits, pointer: str
) -> Sheet:
    head = read_head(text, options, wanted, pointer)
    first_line = next(filter(str.strip, lines_of(text, head.offset)), "")
    head = with_row_names(head, first_line, options.row_names, pointer)
    content = memoryview(text.encode())[len(text[: head.offset].encode()) :]
    line_count = _count_lines(content, has_returns="\r" in text)
    width = max(len(head.names), head.usual_width)
    require_size(line_count, width, limits, pointer)

    has_quotes = '"' in text
    columns, uneven = _split(content, head.separator, width, has_quotes, pointer)
    lines: range | IntArray = range(head.line, head.line + len(columns[0]))
    if len(lines) != line_count or (has_quotes and _has_line_break(c[-1:] for c in columns)):
        lines = _checked_lines(text, head, pointer)
        if len(lines) != len(columns[0]):
            message = "Spaces before a quote leave it unclear where a cell of several lines ends."
            raise InputError("unclosed_quote", Fault(message, pointer))
    overlong = uneven.overlong
    for column in columns[len(head.names) :]:
        overlong += np.flatnonzero(~_is_blank(column))[:MOST_FAULTS].tolist()
    if overlong:
        message = (
            f"This line has more cells than the header's {len(head.names)}. Put quotes around "
            f"a cell that holds {head.separator!r}, as a number with a decimal comma may, or "
            'state "separator", "header_row" or "row_names".'
        )
        faults = (Fault(message, pointer, row=int(lines[index])) for index in sorted(set(overlong)))
        raise InputError("ragged_row", faults)

    body = _find_body(head.names, columns[: len(head.names)])
    if uneven.lengths is not None and options.ragged_rows is None:
        faults = (
            Fault(
                f"This line has {uneven.lengths[index]} cells where {width} are expected, so some "
                "may stand under the wrong heading. Correct it. If it only lacks or adds empty "
                'cells at its end, give "ragged_rows": "pad".',
                pointer,
                row=int(lines[index]),
            )
            for index in misaligned_rows(columns, uneven.lengths, body.is_data)
        )
        if (error := InputError("ragged_row", faults)).faults:
            raise error

    sheet = Sheet(
        "csv",
        head.names,
        columns.__getitem__,
        lines,
        head.separator,
        body.units,
        body.set_aside,
        header_row=head.header_line,
    )
    if body.is_data.all():
        return sheet
    kept = np.flatnonzero(body.is_data)
    return replace(
        sheet,
        rows=lines.start + kept if isinstance(lines, range) else lines[kept],
        fetch=cache(lambda position: columns[position].take(kept)),
        peek=lambda position: columns[position].take(kept[:TOP_ROWS]),
    )


def _count_lines(content: memoryview, *, has_returns: bool) -> int:
    codes = np.frombuffer(content, np.uint8)
    ends = codes == ord("\n")
    if has_returns:
        ends[:-1] |= (codes[:-1] == ord("\r")) & ~ends[1:]
    return int(np.count_nonzero(ends[:-1])) + bool(len(codes))


def _split(
    content: memoryview, separator: str, width: int, has_quotes: bool, pointer: str
) -> tuple[list[Texts], _Uneven]:
    """The columns, with short rows padded and long ones cut."""
    if not len(content):
        return [pa.array([], pa.string())] * width, _Uneven(None, [])
    ragged: dict[int, str] = {}

    def note_ragged(row: Any) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    names, block = list(map(str, range(width))), max(_BLOCK_BYTES, width * _COLUMN_BYTES)
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(use_threads=False, block_size=block, column_names=names),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,
                invalid_row_handler=note_ragged,
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.string())
            ),
        )
        columns = [column.chunk(0) for column in table.combine_chunks().columns]
        return _with_ragged(columns, ragged, separator) if ragged else (columns, _Uneven(None, []))
    except (pa.ArrowInvalid, csv.Error):
        message = "A line is far too long, or a quote is never closed."
        raise InputError("unreadable_file", Fault(message, pointer)) from None


def _with_ragged(
    columns: list[Texts], ragged: dict[int, str], separator: str
) -> tuple[list[Texts], _Uneven]:
    width = len(columns)
    cells: list[str] = []
    overlong = []
    lengths = np.full(len(columns[0]) + len(ragged), width)
    for index, line in ragged.items():
        row = next(records(lines_of(line), separator), [])
        lengths[index] = len(row)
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
    return list(merged), _Uneven(lengths, overlong)


def _has_line_break(cells: Iterator[Texts]) -> bool:
    return any(re.search(b"[\r\n]", text_bytes(cell)) for cell in cells)


def _checked_lines(text: str, head: Head, pointer: str) -> IntArray:
    """Each row's first line, where cells span lines. A stray quote must not swallow rows."""
    reader = records(_without_padding(lines_of(text, head.offset)), head.separator, strict=True)
    starts = [head.line]
    try:
        for row in reader:
            end = head.line + reader.line_num
            if end > starts[-1] + 1 and any(_holds_a_row(cell, head) for cell in row):
                raise csv.Error
            starts.append(end)
    except csv.Error:
        message = 'A quote in this row is not closed. Within a quoted cell, write " as "".'
        raise InputError("unclosed_quote", Fault(message, pointer, row=starts[-1])) from None
    return np.array(starts[:-1], np.int64)


def _holds_a_row(cell: str, head: Head) -> bool:
    """Whether two stray quotes, such as ditto marks, have joined rows into this cell."""
    first, *others = (line.split(head.separator) for line in cell.splitlines() or [""])
    if not others or head.usual_width < 2:
        return False
    *between, last = others
    fits = len(first) + len(last) - 1 == head.usual_width
    is_even = all(len(row) in (1, head.usual_width) for row in between)
    return fits and is_even and has_number([*first, *last])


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


def _find_body(names: list[str], columns: list[Texts]) -> Body:
    """Which rows are data. Those that may not be are picked out in bulk, then looked at."""
    first = columns[0]
    sparse = np.flatnonzero(_is_blank(columns[-1]))  # rows with nothing past the first cell
    for column in columns[1:-1]:
        sparse = sparse[_is_blank(column.take(sparse))] if len(sparse) else sparse
    is_filled = np.ones(len(first), bool)
    is_filled[sparse[_is_blank(first.take(sparse))]] = False

    named = next((position for position, name in enumerate(names) if name), 0)
    suspects = _rows_like(columns[named], names[named])
    if len(sparse):
        noted = pc.match_substring_regex(first.take(sparse), rf"[#(`\x1a]|rows selected|{RULE}")
        suspects = np.union1d(suspects, sparse[_true_rows(noted)])
    rows = zip(
        *(column.take(suspects).to_pylist() for column in columns if len(suspects)), strict=True
    )
    return find_body(
        names,
        lambda index: [column[index].as_py() for column in columns],
        is_filled,
        zip(suspects.tolist(), rows, strict=True),
    )
