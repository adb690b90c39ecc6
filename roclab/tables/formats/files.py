"""Tells a file's format by its content, whatever it is called."""

import re
from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any

import charset_normalizer
import orjson

from roclab.errors import Fault, InputError
from roclab.limits import Limits
from roclab.tables.formats.clinical import hl7
from roclab.tables.formats.clinical.fhir import is_fhir, read_fhir
from roclab.tables.formats.delimited import read_delimited
from roclab.tables.formats.inflation import gunzip
from roclab.tables.formats.json_data import read_json
from roclab.tables.formats.parquet import read_parquet
from roclab.tables.formats.workbook import read_workbook
from roclab.tables.options import FileOptions
from roclab.tables.sheet import Sheet

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# JSON below a comment is still taken for JSON, so that its refusal names the cause.
_JSON = re.compile(r'(\s*+(//|/\*|#|```).*+)*+\s*+(\{\s*["}]|\[\s*[{\[\]])')
_JSON_LINES = re.compile(r"\s*+\{[^\n]*\}[ \t\r]*+\n\s*+\{")
_PARSED_CONTAINER_BYTES = 96
_REFUSED = {
    b"\xd0\xcf\x11\xe0": "an old Excel file (.xls), or a workbook with a password",
    b"%PDF-": "a PDF",
}


def read_file(
    content: bytes, options: FileOptions, wanted: Collection[str], limits: Limits, pointer: str
) -> Sheet:
    """`wanted`, the columns that will be read, helps to find the sheet and its header."""
    if content.startswith(b"\x1f\x8b"):
        content = gunzip(content, limits, pointer)
    if content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return read_workbook(content, options, wanted, limits, pointer)
    if content.startswith(b"PAR1") and (content.endswith(b"PAR1") or b"\0" in content[:100]):
        return read_parquet(content, limits, pointer)
    text = _decode(content, pointer)
    if hl7.HEADER.match(text):
        return hl7.read_hl7(text, limits, pointer)
    if _JSON.match(text):
        return _read_json_text(text, limits, pointer)
    if re.match(r"\s*<(\?xml|!doctype|html|table|bundle)", text, re.IGNORECASE):
        raise _unsupported("XML or HTML", pointer)
    return read_delimited(text, options, wanted, limits, pointer)


def read_value(data: object, limits: Limits, pointer: str) -> Sheet:
    """Read parsed JSON: columns, rows, or FHIR resources."""
    if not is_fhir(data):
        return read_json(data, limits, pointer)
    return read_fhir(
        enumerate(data, 1) if isinstance(data, list) else [(None, data)], limits, pointer
    )


def _decode(content: bytes, pointer: str) -> str:
    for signature, what in _REFUSED.items():
        if content.startswith(signature):
            raise _unsupported(what, pointer)
    # With no sample to judge by, valid UTF-8 wins. Given one, "âˆ’1.5" may outrank "−1.5".
    best = charset_normalizer.from_bytes(
        content, cp_isolation=_ENCODINGS, steps=1, chunk_size=0, preemptive_behaviour=False
    ).best()
    if best is None:
        raise _unsupported("not text in UTF-8, Windows-1252, or UTF-16 with a BOM", pointer)
    text = str(best).replace("\ufeff", "")  # each of several joined files has its own
    if (nul := text.find("\0")) >= 0:
        message = "This line has a NUL character. Save the file as UTF-8 text, without it."
        raise InputError(
            "unreadable_file", Fault(message, pointer, row=text.count("\n", 0, nul) + 1)
        )
    return text


def _unsupported(what: str, pointer: str) -> InputError:
    message = f"This file is {what}. Send CSV, TSV, XLSX, Parquet, JSON, FHIR JSON or HL7 v2."
    return InputError("unsupported_format", Fault(message, pointer))


def _read_json_text(text: str, limits: Limits, pointer: str) -> Sheet:
    def parse(document: str, line: int) -> Any:
        try:
            return orjson.loads(document)
        except orjson.JSONDecodeError as error:
            fault = Fault(f"Not valid JSON: {error.msg}.", pointer, row=line + error.lineno - 1)
            raise InputError("malformed_json", fault) from None

    def parse_lines() -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(re.finditer(r"(.*)\n?", text), 1):
            if line[1].strip():
                yield number, parse(line[1], number)

    containers = text.count("{") + text.count("[")
    limits.require("inflated_bytes", containers * _PARSED_CONTAINER_BYTES, pointer=pointer)
    if not _JSON_LINES.match(text):
        return read_value(parse(text, 1), limits, pointer)
    lines = parse_lines()
    first = next(lines)
    if is_fhir(first[1]):
        return read_fhir(chain([first], lines), limits, pointer)
    return read_json([value for _, value in chain([first], lines)], limits, pointer)
