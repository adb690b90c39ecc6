"""The limits that hold for a table in any format."""

from roclab.limits import Limits


def require_size(rows: int, columns: int, limits: Limits, pointer: str) -> None:
    limits.require("rows", rows, pointer=pointer)
    limits.require("columns", columns, pointer=pointer)
    limits.require("cells", rows * columns, pointer=pointer)
