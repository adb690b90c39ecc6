"""A script that parses one binary file in a process of its own, for `isolation.parse_isolated`.

It reads the file from standard input and pickles the result to standard output. It imports nothing
of roclab, so that it starts quickly.
"""

import io
import json
import pickle
import sys
from contextlib import suppress
from typing import Any

PAST_LIMIT = 3  # an exit status


def read_workbook(content: bytes, cells: int) -> object:
    """Each worksheet's name, visibility and rows."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book, sheets = CalamineWorkbook.from_filelike(io.BytesIO(content)), []
    for sheet in book.sheets_metadata:
        if sheet.typ == SheetTypeEnum.WorkSheet:
            page = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
            bottom, right = page.end or (-1, -1)
            if (cells := cells - (bottom + 1) * (right + 1)) < 0:
                raise MemoryError
            rows = page.to_python(False, preserve_errors=True, empty_as_none=True)
            sheets.append((sheet.name, sheet.visible == SheetVisibleEnum.Visible, rows))
    return sheets


def read_statistics(content: bytes, cells: int, reader: str, options: dict[str, Any]) -> object:
    """The columns by name, and the file's metadata as a dictionary."""
    import pyreadstat

    def read(**more: object) -> Any:
        return getattr(pyreadstat, reader)(
            io.BytesIO(content), output_format="dict", **options, **more
        )

    declared = read(metadataonly=True)[1]
    most_rows = cells // max(1, declared.number_columns)
    if (declared.number_rows or 0) > most_rows:
        raise MemoryError
    # Some files do not declare how many rows they have.
    columns, metadata = read(row_limit=0 if declared.number_rows else most_rows + 1)
    if metadata.number_rows > most_rows:
        raise MemoryError
    return dict(columns), vars(metadata)


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        return (str, (value.value,)) if type(value).__name__ == "CellError" else NotImplemented


def main(function: str, memory: int, seconds: int, arguments: list[Any]) -> None:
    with suppress(ImportError, ValueError):  # not every system can set each of these
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would hold patients' values
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    try:
        pickler = _Pickler(sys.stdout.buffer)
        pickler.fast = True  # no table of the objects seen, which would double the memory
        pickler.dump(globals()[function](sys.stdin.buffer.read(), *arguments))
    except MemoryError:
        sys.exit(PAST_LIMIT)


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
