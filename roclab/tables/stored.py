"""A sheet as bytes, for keeping as a dataset.

The format is a signature, then an uncompressed zip: `manifest.json`, `description.json`, `rows`
(little-endian int64) unless they are a range, and for each column `N.arrow` (an Arrow stream) or
`N.json`. Cells stay untyped, so that an analysis reads them exactly as it would the file, and
reopening touches only the columns that it asks for.

Version 2 adds `value_labels` to the manifest, and `top.json` with each column's first cells.
"""

import io
import zipfile
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import orjson
import pyarrow as pa

from roclab.errors import Fault, InputError
from roclab.tables.column import Cells
from roclab.tables.sheet import TOP_ROWS, SetAside, Sheet

VERSION = 2
_SIGNATURE = b"roclab dataset\n"


def pack_sheet(sheet: Sheet, description: object) -> bytes:
    """`description` is any JSON document to keep with it."""
    manifest = {
        "version": VERSION,
        "format": sheet.format,
        "names": sheet.names,
        "separator": sheet.separator,
        "decimal": sheet.decimal,
        "units": list(sheet.units.items()),
        "value_labels": [(at, dict(labels)) for at, labels in sheet.value_labels.items()],
        "set_aside": sheet.set_aside,
        "rows": [sheet.rows.start, sheet.rows.stop] if isinstance(sheet.rows, range) else None,
    }
    packed = io.BytesIO()
    packed.write(_SIGNATURE)
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("manifest.json", orjson.dumps(manifest))
        archive.writestr("description.json", orjson.dumps(description))
        if not isinstance(sheet.rows, range):
            archive.writestr("rows", sheet.rows.astype("<i8").tobytes())
        tops = []
        for position in range(len(sheet.names)):
            cells = sheet.fetch(position)
            tops.append(
                cells[:TOP_ROWS] if isinstance(cells, list) else cells[:TOP_ROWS].to_pylist()
            )
            if isinstance(cells, list):
                archive.writestr(f"{position}.json", orjson.dumps(cells))
            else:
                archive.writestr(f"{position}.arrow", _arrow_stream(cells))
        archive.writestr("top.json", orjson.dumps(tops))
    return packed.getvalue()


def unpack_sheet(content: bytes, pointer: str) -> Sheet:
    archive = zipfile.ZipFile(io.BytesIO(content))
    manifest = orjson.loads(archive.read("manifest.json"))
    if manifest["version"] > VERSION:
        message = "A later release stored this dataset. Upload it again."
        raise InputError("unknown_dataset", Fault(message, pointer))
    members = set(archive.namelist())

    @cache
    def fetch(position: int) -> Cells:
        if f"{position}.json" in members:
            return orjson.loads(archive.read(f"{position}.json"))
        return pa.ipc.open_stream(archive.read(f"{position}.arrow")).read_next_batch().column(0)

    sheet = Sheet(
        manifest["format"],
        manifest["names"],
        fetch,
        range(*manifest["rows"] or [0]),
        manifest["separator"],
        dict(manifest["units"]),
        tuple(SetAside(**entry) for entry in manifest["set_aside"]),
        manifest["decimal"],
        dict(manifest.get("value_labels", ())),
        orjson.loads(archive.read("top.json")).__getitem__ if "top.json" in members else None,
    )
    return (
        replace(sheet, rows=np.frombuffer(archive.read("rows"), "<i8"))
        if "rows" in members
        else sheet
    )


def unpack_description(content: bytes) -> Any:
    return orjson.loads(zipfile.ZipFile(io.BytesIO(content)).read("description.json"))


def _arrow_stream(cells: Any) -> memoryview:
    batch = pa.record_batch([cells], names=["cells"])
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return memoryview(sink.getvalue())
