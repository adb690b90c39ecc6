"""Bytes and JSON to typed columns.

`formats` reads each kind of input into a `Sheet` of untyped cells. From there every rule is written
once: `labels` for categories, `results` and `marker` for results, `long` for one row per result.
"""

from roclab.tables.options import (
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
from roclab.tables.table import Table
from roclab.tables.values.labels import Labels
from roclab.tables.values.measurements import Measurements
from roclab.tables.values.scale import DetectionLimit, Scale

__all__ = [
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
