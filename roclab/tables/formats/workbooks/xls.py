"""The appearance of a sheet of an .xls workbook. Names are those of [MS-XLS] and [MS-CFB]."""

import struct
from collections.abc import Iterator, Sequence

from roclab.tables.formats.workbooks.appearance import Appearance, percent_styles

_EOF, _BOUND_SHEET, _MUL_RK, _XF, _MERGE_CELLS = 0x0A, 0x85, 0xBD, 0xE0, 0xE5
_ROW, _FORMAT, _BOF = 0x208, 0x41E, 0x809
_NUMBER_CELLS = (0x06, 0x203, 0x27E)  # Formula, Number, RK
_IS_HIDDEN = 0x20
_MINI_SECTOR_BYTES, _SMALLEST_STREAM = 64, 4096


def xls_appearance(content: bytes, position: int) -> Appearance:
    """`position` counts the worksheets from 0."""
    stream, codes, format_ids, starts = _workbook_stream(content), {}, [], []
    for kind, record in _records(stream, 0):
        if kind == _FORMAT:
            # The characters that matter are ASCII, whether each takes one byte or two.
            code = record[4:].replace(b"\0", b"").decode("latin-1")
            codes[int.from_bytes(record[:2], "little")] = code
        elif kind == _XF:
            format_ids.append(int.from_bytes(record[2:4], "little"))
        elif kind == _BOUND_SHEET and record[5] == 0:
            starts.append(int.from_bytes(record[:4], "little"))

    styles, appearance = percent_styles(format_ids, codes), Appearance()
    for kind, record in _records(stream, starts[position]):
        if kind in _NUMBER_CELLS or kind == _MUL_RK:
            row, first = struct.unpack_from("<HH", record)
            offsets = range(4, len(record) - 2, 6) if kind == _MUL_RK else [4]
            for column, offset in enumerate(offsets, first):
                if int.from_bytes(record[offset : offset + 2], "little") in styles:
                    appearance.percent_rows[column].append(row)
        elif kind == _ROW and record[12] & _IS_HIDDEN:
            row = int.from_bytes(record[:2], "little")
            appearance.hidden_rows.append(range(row, row + 1))
        elif kind == _MERGE_CELLS:
            for top, bottom, left, right in struct.iter_unpack("<4H", record[2:]):
                appearance.merged.append(((top, left), (bottom, right)))
    return appearance


def _records(stream: bytes, position: int) -> Iterator[tuple[int, bytes]]:
    """The records of the workbook's header or of one sheet, without those of embedded charts."""
    depth = 0
    while position + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, position)
        depth += (kind == _BOF) - (kind == _EOF)
        if depth <= 0:
            return
        if depth == 1:
            yield kind, stream[position + 4 : position + 4 + size]
        position += 4 + size


def _workbook_stream(content: bytes) -> bytes:
    """An .xls file is a small file system, in which a table chains each stream's sectors."""
    shift, directory, mini_table, more = struct.unpack_from("<H16xI8xI4xI", content, 30)
    size = 2 ** min(max(shift, 9), 12)
    sectors = [content[start : start + size] for start in range(size, len(content), size)]
    listed = _numbers(content[76:512])
    while more < len(sectors) and len(listed) < len(sectors):
        *others, more = _numbers(sectors[more])
        listed += others
    table = _numbers(b"".join(sectors[number] for number in listed if number < len(sectors)))
    entries = _chain(sectors, table, directory)
    streams = {
        name.decode("utf-16-le", "replace").partition("\0")[0].lower(): (start, length)
        for name, start, length in struct.iter_unpack("<64s52xII4x", entries)
    }
    start, length = streams.get("workbook") or streams["book"]
    if length < _SMALLEST_STREAM:
        table, small = (
            _numbers(_chain(sectors, table, mini_table)),
            _chain(sectors, table, int.from_bytes(entries[116:120], "little")),
        )
        step = _MINI_SECTOR_BYTES
        sectors = [small[offset : offset + step] for offset in range(0, len(small), step)]
    return _chain(sectors, table, start)[:length]


def _chain(sectors: Sequence[bytes], table: Sequence[int], number: int) -> bytes:
    found: list[bytes] = []
    while number < len(sectors) and len(found) < len(sectors):
        found.append(sectors[number])
        number = table[number]
    return b"".join(found)


def _numbers(content: bytes) -> list[int]:
    return list(struct.unpack_from(f"<{len(content) // 4}I", content))
