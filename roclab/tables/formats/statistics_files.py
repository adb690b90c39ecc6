"""SPSS, Stata and SAS files, with their value labels and declared missing values."""

import math
import re
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from roclab.errors import Fault, InputError
from roclab.limits import Limits
from roclab.tables.column import cell_text
from roclab.tables.formats import child_parser
from roclab.tables.formats.isolation import parse_isolated
from roclab.tables.formats.size import require_size
from roclab.tables.sheet import TOP_ROWS, Sheet
from roclab.tables.values.absence import DECLARED, NO_RESULT
from roclab.tables.values.units import split_heading

_DECLARED_MISSING = f"{NO_RESULT}: {DECLARED}"
_TRANSPORT_RECORD_BYTES = 80


class Kind(NamedTuple):
    """A file format, and pyreadstat's function for it."""

    format: str
    signature: bytes  # a pattern for the start of the file
    reader: str
    options: dict[str, object]


_KINDS = (
    Kind("spss", rb"\$FL[23]@\(#\)", "read_sav", {"user_missing": True}),
    Kind(
        "stata", rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00", "read_dta", {"user_missing": True}
    ),
    Kind("sas", rb"\x00{12}\xc2\xea\x81\x60", "read_sas7bdat", {"user_missing": True}),
    Kind("sas", rb"HEADER RECORD\*{7}LIB", "read_xport", {}),
)


def kind_of(content: bytes) -> Kind | None:
    return next((kind for kind in _KINDS if re.match(kind.signature, content)), None)


def read_statistics_file(
    content: bytes, kind: Kind, encoding: str | None, limits: Limits, pointer: str
) -> Sheet:
    if kind.reader == "read_xport":
        _require_one_whole_table(content, pointer)
    options = {**kind.options, "encoding": encoding}
    columns, metadata = parse_isolated(
        child_parser.read_statistics, content, kind.reader, options, limits=limits, pointer=pointer
    )
    names, row_count = list(columns), min(map(len, columns.values()), default=0)
    require_size(row_count, len(names), limits, pointer)
    units = (split_heading(metadata["column_names_to_labels"].get(name) or "")[1] for name in names)
    return Sheet(
        kind.format,
        names,
        cache(lambda at: _cells(columns[names[at]], names[at], metadata)),
        range(1, row_count + 1),
        units={position: unit for position, unit in enumerate(units) if unit},
        value_labels={
            position: {cell_text(code) or "": label for code, label in labels.items() if label}
            for position, name in enumerate(names)
            if (labels := metadata["variable_value_labels"].get(name))
        },
        peek=lambda at: _cells(columns[names[at]][:TOP_ROWS], names[at], metadata),
    )


def _require_one_whole_table(content: bytes, pointer: str) -> None:
    """A transport file does not say how many rows it has, so its reader notices neither fault."""
    if len(content) % _TRANSPORT_RECORD_BYTES:
        raise InputError("unreadable_file", Fault("This SAS transport file is cut short.", pointer))
    if content.count(b"HEADER RECORD*******MEMB") > 1:
        message = "This SAS transport file holds several tables. Export one of them alone."
        raise InputError("unsupported_format", Fault(message, pointer))


def _cells(values: list[Any], name: str, metadata: dict[str, Any]) -> list[Any]:
    """Numbers, texts and None. A value that the file declares missing becomes a text saying so."""
    tags = set(metadata["missing_user_values"].get(name, ()))  # such as Stata's .a
    ranges = [(span["lo"], span["hi"]) for span in metadata["missing_ranges"].get(name, ())]
    is_single = metadata["readstat_variable_types"][name] == "float"

    def convert(value: Any) -> Any:
        if value is None or value != value:
            return None
        is_text = isinstance(value, str)
        if not (is_text or isinstance(value, int | float)):
            return str(value)  # a date or a time
        comparable = (span for span in ranges if isinstance(span[0], str) == is_text)
        if value in tags or any(low <= value <= high for low, high in comparable):
            return _DECLARED_MISSING
        if is_text or math.isinf(value):
            return str(value)
        # By way of its decimal text, so that a single-precision 0.1 equals the cutoff 0.1.
        return float(str(np.float32(value))) if is_single else value

    converted = {value: convert(value) for value in set(values)}
    return list(map(converted.__getitem__, values))
