"""The limits that hold for a table in any format."""

from roclab.limits import Limits


def require_size(rows: int, columns: int, limits: Limits, pointer: str) -> None:
    limits.require("rows", rows, pointer=pointer)
    limits.require("columns", columns, pointer=pointer)
    limits.require("cells", rows * columns, pointer=pointer)


def most_object_cells(limits: Limits) -> int:
    """The limit for workbooks and SPSS files, whose cells take far more memory than text does."""
    return min(limits.cells, limits.workbook_bytes // 16)
