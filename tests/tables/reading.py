"""Short ways to build a table and look at what it read."""

import io

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from roclab.errors import InputError
from roclab.limits import Limits
from roclab.schemas.derive import load
from roclab.tables import Reading, Sources, TableOptions, Upload

LIMITS = Limits()


def table_of(source, wanted=("y", "a"), *, limits=LIMITS, parts=None, **options):
    """A table from JSON data, or from a file's text or bytes."""
    files = dict(parts or {})
    if isinstance(source, str | bytes):
        files["file"] = source
    else:
        options["data"] = source
    uploads = {
        name: [Upload("", content.encode() if isinstance(content, str) else content)]
        for name, content in files.items()
    }
    return Sources(uploads, lambda _: None, limits).table(load(TableOptions, options), wanted, "")


def marker(table, column="a", **reading):
    return table.measurements(load(Reading, {"column": column, **reading}), pointer="/m")


def shown(table, column="a", **reading):
    """Each row's result as a threshold would show it, or the reason for its absence."""
    results = marker(table, column, **reading)
    cells = np.empty(table.row_count, object)
    values, scale = results.rank(np.flatnonzero(results.present))
    cells[results.present] = [scale.display(value) for value in values]
    for reason, rows in results.absences(np.flatnonzero(~results.present)).items():
        cells[rows] = reason
    return cells.tolist()


def read(cells, **reading):
    return shown(table_of({"a": cells}), **reading)


def scale_of(table, column="a", **reading):
    results = marker(table, column, **reading)
    return results.rank(np.flatnonzero(results.present))[1]


def labels(table, column="y"):
    found = table.labels(column, pointer="/y")
    return [found.names[code] if code >= 0 else None for code in found.codes]


def set_aside(table):
    return {(entry.reason, entry.column): entry.count for entry in table.set_aside}


def refusal(function, *arguments, **options):
    """The code, the rows and the first message of the InputError that a call raises."""
    with pytest.raises(InputError) as caught:
        function(*arguments, **options)
    faults = caught.value.faults
    return caught.value.code, [fault.row for fault in faults], faults[0].message


def workbook(*, merged=(), hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
        if name in hidden:
            sheet.sheet_state = "hidden"
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def parquet(columns, **options):
    content = io.BytesIO()
    pq.write_table(pa.table(columns), content, **options)
    return content.getvalue()
