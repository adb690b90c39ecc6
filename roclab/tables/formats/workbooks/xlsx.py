"""One pass over an .xlsx file's XML, for its size and its appearance, before calamine loads it."""

import re
from functools import lru_cache

import numpy as np

from roclab.errors import Fault, InputError
from roclab.limits import Limits
from roclab.tables.formats.size import most_object_cells, require_size
from roclab.tables.formats.workbooks.appearance import Appearance, percent_styles
from roclab.tables.formats.workbooks.archive import Archive

_TAG = (
    rb"<(?:[\w.-]{1,40}:)?(?:(row)|c)(?=[\s/>])%s"
    rb"""(?:[^<>]*?\sr\s*=\s*["']\$?([A-Za-z]{0,9})\$?0*([0-9]{0,12}))?+"""
    rb"[^<>]*+(?:(?<=/)(>)|>(\s*+</)?)"
)
_HIDDEN = rb"""hidden\s*=\s*["'][1t]"""
_PLAIN_TAG = re.compile(_TAG % b"()")
# Here the second group is filled for a hidden row, and holds the style of a cell.
_MARKED_TAG = re.compile(
    _TAG % (rb"""(?:(?=[^<>]*?\s(?(1)|s\s*=\s*["'])((?(1)%s|[0-9]+))))?+""" % _HIDDEN)
)
_SHARED_STRING = re.compile(rb"<(?:\w{1,20}:)?si[\s/>]")
_SHARED_CELL = re.compile(rb"""\bt\s*=\s*["']s["'][^<]{0,200}<[^>]{1,30}>\s*\+?0*(\d{1,9})""")
_SHORTEST_SHARED_CELL = len('<c t="s"><v>0</v></c>')
_ALWAYS_ALLOWED = 2**20  # cells in the rectangle
_SPARSEST = 50  # cells in a larger rectangle for each one that is filled
_LONGEST_TAG = 2**16


class SheetScan:
    """Follows a worksheet's XML piece by piece. Cells that are only formatted do not count."""

    def __init__(self, percent_styles: set[int]) -> None:
        self.appearance = Appearance()
        self.has_merged_cells = False
        self.height = self.width = self.filled = 0
        self._row = self._column = 0
        self._rest = b""
        self._styles = set(map(b"%d".__mod__, percent_styles))

    def read(self, piece: bytes) -> None:
        text = self._rest + piece
        end = max(text.rfind(b"<"), 0)
        self._rest = text[end:]
        if len(self._rest) > _LONGEST_TAG:
            self._rest = b" ".join(self._rest.split())[:_LONGEST_TAG]
        self.has_merged_cells |= b"mergeCell" in text
        row, column, height, width = self._row, self._column, self.height, self.width
        tags = self._pattern(text).findall(text, 0, end + 2)
        # A row or a cell without a reference follows the one before it.
        for is_row, mark, letters, digits, is_closed, is_empty in tags:
            if is_row:
                row, column = int(digits) if digits else row + 1, 0
                if mark:
                    self.appearance.hidden_rows.append(range(row - 1, row))
                continue
            column = _column_number(letters) if letters else column + 1
            if not (is_closed or is_empty):
                self.filled += 1
                if column > width:
                    width = column
                if (own_row := int(digits) if digits else row) > height:
                    height = own_row
                if mark in self._styles:
                    self.appearance.percent_rows[column - 1].append(own_row - 1)
        self._row, self._column, self.height, self.width = row, column, height, width

    def _pattern(self, text: bytes) -> re.Pattern[bytes]:
        """The cheapest pattern that finds all there is in this text."""
        is_plain = not self._styles and not re.search(_HIDDEN, text)
        return _PLAIN_TAG if is_plain else _MARKED_TAG


def scan_workbook(archive: Archive, limits: Limits, pointer: str) -> dict[str, SheetScan]:
    """Each sheet's scan, by its name. A workbook that would take too much memory is refused."""
    # Each cell gets its own copy of a shared string, so a long one counts each time it is used.
    strings = archive.read("xl/sharedstrings.xml")
    starts = [found.start() for found in _SHARED_STRING.finditer(strings)]
    lengths = np.append(np.diff([*starts, len(strings)]), 0)
    may_be_large = int(lengths.max()) * archive.size > limits.workbook_bytes * _SHORTEST_SHARED_CELL
    styles, scans, copied, cells = _percent_styles(archive), {}, 0, 0
    for name in archive.members:
        scans[name] = scan = SheetScan(styles)
        for piece in archive.pieces(name):
            scan.read(piece)
            if may_be_large:
                used = np.array(list(map(int, _SHARED_CELL.findall(piece))), np.int64)
                copied += int(lengths[np.minimum(used, len(starts))].sum())
                limits.require("workbook_bytes", copied, pointer=pointer)
        _require_compact(scan, cells := cells + scan.height * scan.width, limits, pointer)
    paths = archive.sheet_paths("xl/_rels/workbook.xml.rels")
    return {
        sheet["name"]: scans[paths[sheet["id"]]]
        for tag, sheet in archive.elements("xl/workbook.xml")
        if tag == "sheet" and paths.get(sheet.get("id", "")) in scans
    }


def _percent_styles(archive: Archive) -> set[int]:
    codes, format_ids, section = {}, [], ""
    for tag, attributes in archive.elements("xl/styles.xml"):
        if tag in ("numFmts", "cellStyleXfs", "cellXfs", "dxfs"):
            section = tag
        elif (section, tag) == ("numFmts", "numFmt"):
            codes[int(attributes["numFmtId"])] = attributes.get("formatCode", "")
        elif (section, tag) == ("cellXfs", "xf"):
            format_ids.append(int(attributes.get("numFmtId", 0)))
    return percent_styles(format_ids, codes)


def _require_compact(scan: SheetScan, cells_so_far: int, limits: Limits, pointer: str) -> None:
    """Calamine allocates the whole rectangle that a sheet's cells span, filled or not."""
    if scan.height * scan.width > max(_ALWAYS_ALLOWED, scan.filled * _SPARSEST):
        message = (
            f"A sheet reaches row {scan.height:,} and column {scan.width:,}, but only "
            f"{scan.filled:,} of its cells are filled. Delete what lies far outside the "
            "table, or copy the table into a new workbook."
        )
        raise InputError("stray_cell", Fault(message, pointer))
    require_size(scan.height, scan.width, limits, pointer)
    if cells_so_far > most_object_cells(limits):
        message = (
            f"The sheets span more than {most_object_cells(limits):,} cells. Save the table as "
            "CSV, or have the operator raise ROCLAB_MAX_WORKBOOK_BYTES."
        )
        raise InputError("limit_exceeded", Fault(message, pointer))


@lru_cache(maxsize=2**14)
def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**place for place, code in enumerate(letters.upper()[::-1]))
