"""Parses a file of JSON: one document, or one value on each line."""

import io
import re
from collections.abc import Iterator
from typing import Any

import orjson

from roclab.errors import Fault, InputError

# JSON below a comment is still taken for JSON, so that its refusal names the cause.
_JSON = re.compile(r'(\s*+(//|/\*|#|```).*+)*+\s*+(\{\s*["}]|\[\s*[{\[\]])')
_JSON_LINES = re.compile(r"\s*+\{(?=[^\n]*+\n)[^\n]*\}[ \t\r]*+\n\s*+\{")
_PARSED_CONTAINER_BYTES = 96


def is_json(text: str) -> bool:
    return _JSON.match(text) is not None


def parsed_bytes(text: str) -> int:
    """About how much memory the text's objects and lists will take."""
    return (text.count("{") + text.count("[")) * _PARSED_CONTAINER_BYTES


def parse(text: str, pointer: str) -> Iterator[tuple[int | None, Any]]:
    """Each line's number and value, or None and the value of a single document."""
    if "\n" not in text:
        text = text.replace("\r", "\n")
    if not _JSON_LINES.match(text):
        yield None, _parse(text, 1, pointer)
        return
    for number, line in enumerate(io.BytesIO(text.encode()), 1):
        if content := line.strip():
            yield number, _parse(content, number, pointer)


def _parse(document: str | bytes, line: int, pointer: str) -> Any:
    try:
        return orjson.loads(document)
    except orjson.JSONDecodeError as error:
        fault = Fault(f"Not valid JSON: {error.msg}.", pointer, row=line + error.lineno - 1)
        raise InputError("malformed_json", fault) from None
