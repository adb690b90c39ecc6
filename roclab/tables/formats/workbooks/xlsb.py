"""The appearance of a sheet of an .xlsb workbook. Record names are those of [MS-XLSB]."""

import struct
from collections.abc import Iterator

from roclab.tables.formats.workbooks.appearance import Appearance, percent_styles
from roclab.tables.formats.workbooks.archive import Archive

_ROW_HDR, _FMT, _XF, _BUNDLE_SH, _MERGE_CELL, _BEGIN_CELL_XFS = 0, 44, 47, 156, 176, 617
_NUMBER_CELLS = (2, 5, 9)  # BrtCellRk, BrtCellReal, BrtFmlaNum
_IS_HIDDEN = 0x10


def xlsb_appearance(archive: Archive, sheet: str) -> Appearance:
    styles, appearance, row = _percent_styles(archive), Appearance(), 0
    for kind, record in _records(archive.read(_path(archive, sheet))):
        if kind == _ROW_HDR:
            row, flags = struct.unpack_from("<I7xB", record)
            if flags & _IS_HIDDEN:
                appearance.hidden_rows.append(range(row, row + 1))
        elif styles and kind in _NUMBER_CELLS:
            column, style = struct.unpack_from("<II", record)
            if style & 0xFFFFFF in styles:
                appearance.percent_rows[column].append(row)
        elif kind == _MERGE_CELL:
            top, bottom, left, right = struct.unpack_from("<4I", record)
            appearance.merged.append(((top, left), (bottom, right)))
    return appearance


def _path(archive: Archive, sheet: str) -> str:
    for kind, record in _records(archive.read("xl/workbook.bin")):
        if kind == _BUNDLE_SH:
            link, end = _text(record, 8)
            if _text(record, end)[0] == sheet:
                return archive.sheet_paths("xl/_rels/workbook.bin.rels")[link]
    raise KeyError


def _percent_styles(archive: Archive) -> set[int]:
    codes: dict[int, str] = {}
    format_ids: list[int] = []
    for kind, record in _records(archive.read("xl/styles.bin")):
        if kind == _FMT:
            codes[int.from_bytes(record[:2], "little")] = _text(record, 2)[0]
        elif kind == _BEGIN_CELL_XFS:
            format_ids.clear()  # those before it are named styles
        elif kind == _XF:
            format_ids.append(int.from_bytes(record[2:4], "little"))
    return percent_styles(format_ids, codes)


def _text(record: bytes, start: int) -> tuple[str, int]:
    """A string, and where it ends."""
    end = start + 4 + 2 * max(0, struct.unpack_from("<i", record, start)[0])
    return record[start + 4 : end].decode("utf-16-le", "replace"), end


def _records(content: bytes) -> Iterator[tuple[int, bytes]]:
    position = 0

    def number(most_bytes: int) -> int:
        nonlocal position
        value = 0
        for shift in range(0, 7 * most_bytes, 7):
            byte, position = content[position], position + 1
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                break
        return value

    while position < len(content):
        kind, size = number(2), number(4)
        yield kind, content[position : position + size]
        position += size
