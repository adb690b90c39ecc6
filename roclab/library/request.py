"""A call's arguments as the request that the service would get: a spec, and files by part."""

import math
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import orjson

from roclab.errors import Fault, InputError
from roclab.library.columns import inline_data, is_column
from roclab.tables import Upload
from roclab.tables.sources import FILE_PART, OUTCOMES_PART
from roclab.tables.spelling import quoted

SpecLike: TypeAlias = Mapping[str, Any] | str | os.PathLike[str]

_SOURCES = "data", "dataset", "file"
_DATA_POINTER = re.compile(r"(/samples/\d+)?(/long/outcomes)?/data")


@dataclass
class Request:
    body: dict[str, Any] = field(default_factory=dict)
    uploads: dict[str, list[Upload]] = field(default_factory=dict)

    @classmethod
    def of(cls, table: object, spec: SpecLike, outcomes: object = None) -> "Request":
        """The caller's own objects are never changed."""
        request = cls()
        whole = spec if isinstance(spec, Mapping) else _read_spec(Path(spec))
        body = request.body = request._json(whole, "")
        samples = body.get("samples")
        places = [body]
        if samples and isinstance(samples, list):
            places = [sample for sample in samples if isinstance(sample, dict)]
        if table is not None:
            request._attach(table, places, FILE_PART, "")
        if outcomes is not None:
            layouts = [place["long"] for place in (body, *places) if place.get("long") is not None]
            layouts = layouts or [body.setdefault("long", {})]
            seconds = [one.setdefault("outcomes", {}) for one in layouts if isinstance(one, dict)]
            places = [second for second in seconds if isinstance(second, dict)]
            request._attach(outcomes, places, OUTCOMES_PART, "/long/outcomes")
        return request

    def _attach(self, table: object, places: list[dict[str, Any]], part: str, pointer: str) -> None:
        """Give a table to the places of the spec that name none of their own."""
        if files := _files(table):
            self.uploads[part] = files
            return
        vacant = [place for place in places if all(place.get(key) is None for key in _SOURCES)]
        if not vacant:
            message = (
                'Nothing in the spec uses the table that was passed. Leave "data", "dataset" and '
                '"file" out of the spec, or pass None.'
            )
            raise InputError("unused_file", Fault(message, pointer))
        data = inline_data(table, f"{pointer}/data")
        for place in vacant:
            place["data"] = data

    def _json(self, value: Any, pointer: str) -> Any:
        """Part of a spec in JSON's types. Its `data` may be any table, or a `Path`."""
        if isinstance(value, Mapping):
            found = {}
            for key, inner in value.items():
                place = f"{pointer}/{key}"
                if key != "data" or inner is None or not _DATA_POINTER.fullmatch(place):
                    found[str(key)] = self._json(inner, place)
                # A text is no path here: a spec from someone else must not read local files.
                elif files := _files(inner, os.PathLike):
                    self.uploads[part := f"file{len(self.uploads) + 1}"] = files
                    found["file"] = part
                else:
                    found["data"] = inline_data(inner, place)
            return found
        if is_column(value) and getattr(value, "ndim", None) != 0:
            return [self._json(item, f"{pointer}/{index}") for index, item in enumerate(value)]
        if isinstance(value, np.floating):
            value = float(str(value))
        try:
            if isinstance(value, float) and not math.isfinite(value):
                raise TypeError  # orjson would write null, which stands for the default
            return orjson.loads(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY))
        except TypeError:
            message = "Must be text, a finite number, True, False, None, a list or a dict."
            raise InputError("invalid_spec", Fault(message, pointer)) from None


@contextmanager
def noting_rows() -> Iterator[None]:
    """Add to a traceback what the message leaves to `errors`: each fault's row and column."""
    try:
        yield
    except InputError as error:
        if error.faults[1:] or error.faults[0].row:
            error.add_note("\n".join(f"  {described(fault)}" for fault in error.faults[:5]))
        raise


def described(fault: Fault) -> str:
    """A fault on one line, after its row and column, or else its place in the spec."""
    place = fault.pointer
    if fault.row:
        place = f"row {fault.row}" + (f", column {quoted(fault.column)}" if fault.column else "")
    return f"{place}: {fault.message}" if place else fault.message


def _files(table: Any, kind: Any = str | os.PathLike) -> list[Upload]:
    """The files, if the table is a path or a list of paths."""
    paths = table if isinstance(table, list | tuple) else [table]
    if not all(isinstance(path, kind) for path in paths):
        return []
    names = [Path(path).name for path in paths]
    if len(set(names)) < len(names):
        names = list(map(os.fspath, paths))
    return [
        Upload(os.fsencode(name).decode(errors="replace"), Path(path).expanduser().read_bytes())
        for name, path in zip(names, paths, strict=True)
    ]


def _read_spec(path: Path) -> dict[str, Any]:
    try:
        spec = orjson.loads(path.expanduser().read_bytes().removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        message = f"Not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}."
        raise InputError("malformed_json", Fault(message, "")) from None
    if not isinstance(spec, dict):
        raise InputError("invalid_spec", Fault("Must be an object.", ""))
    return spec
