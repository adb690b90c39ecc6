"""How far a worksheet's cells reach. Its reader allocates the whole rectangle, filled or not."""

import re
from functools import lru_cache

from roclab.errors import Fault, InputError
from roclab.limits import Limits
from roclab.tables.formats.size import require_size

_TAG = re.compile(
    rb"<(?:[\w.-]{1,40}:)?(?:(row)|c)(?=[\s/>])"
    rb"""(?:[^<>]*?\sr\s*=\s*["']\$?([A-Za-z]{0,9})\$?0*([0-9]{0,12}))?+"""
    rb"[^<>]*+(?:(?<=/)(>)|>(\s*+</)?)"
)
_ALWAYS_ALLOWED = 2**20  # cells in the rectangle
_SPARSEST = 50  # cells in a larger rectangle for each one that is filled
_LONGEST_TAG = 2**16


class Extent:
    """Follows a worksheet's XML piece by piece. Cells that are only formatted do not count."""

    def __init__(self) -> None:
        self._height = self._width = self._filled = 0
        self._row = self._column = 0
        self._rest = b""

    def read(self, piece: bytes) -> None:
        text = self._rest + piece
        end = max(text.rfind(b"<"), 0)
        self._rest = text[end:]
        if len(self._rest) > _LONGEST_TAG:
            self._rest = b" ".join(self._rest.split())[:_LONGEST_TAG]
        row, column, height, width = self._row, self._column, self._height, self._width
        # A row or a cell without a reference follows the one before it.
        for is_row, letters, digits, is_closed, is_empty in _TAG.findall(text, 0, end + 2):
            if is_row:
                row, column = int(digits) if digits else row + 1, 0
                continue
            column = _column_number(letters) if letters else column + 1
            if not (is_closed or is_empty):
                self._filled += 1
                if column > width:
                    width = column
                if (own_row := int(digits) if digits else row) > height:
                    height = own_row
        self._row, self._column, self._height, self._width = row, column, height, width

    def require_compact(self, limits: Limits, pointer: str) -> None:
        if self._height * self._width > max(_ALWAYS_ALLOWED, self._filled * _SPARSEST):
            message = (
                f"A sheet reaches row {self._height:,} and column {self._width:,}, but only "
                f"{self._filled:,} of its cells are filled. Delete what lies far outside the "
                "table, or copy the table into a new workbook."
            )
            raise InputError("stray_cell", Fault(message, pointer))
        require_size(self._height, self._width, limits, pointer)


@lru_cache(maxsize=2**14)
def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**place for place, code in enumerate(letters.upper()[::-1]))
