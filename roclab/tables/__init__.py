"""Reads files and JSON into typed columns.

`formats` turns each kind of input into a `Sheet` of untyped cells, so that every later rule is
written once. `values` gives cells their meaning, `filters` chooses rows, and `long` brings a
subject's several rows to one.
"""

from roclab.tables.options import (
    Condition,
    FileOptions,
    JsonData,
    Long,
    Outcomes,
    Reading,
    Source,
    TableOptions,
)
from roclab.tables.sheet import SetAside
from roclab.tables.sources import Sources, Upload, json_table
from roclab.tables.spelling import Label
from roclab.tables.table import ColumnRole, Table
from roclab.tables.values.labels import Labels
from roclab.tables.values.measurements import Measurements
from roclab.tables.values.scale import DetectionLimit, Scale

__all__ = [
    "ColumnRole",
    "Condition",
    "DetectionLimit",
    "FileOptions",
    "JsonData",
    "Label",
    "Labels",
    "Long",
    "Measurements",
    "Outcomes",
    "Reading",
    "Scale",
    "SetAside",
    "Source",
    "Sources",
    "Table",
    "TableOptions",
    "Upload",
    "json_table",
]
