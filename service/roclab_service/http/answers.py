"""Reads a request's query string, and writes its JSON answer."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, cast

import orjson
from flask import Response, request

from roclab.errors import Fault, InputError
from roclab.schemas.derive import Document, load, schema_instance, to_json


def answer(document: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(to_json(document), status, headers, content_type="application/json")


def read_query(kind: type[Document]) -> Document:
    """Validate the query string. Its numbers, true and false are written as in JSON."""
    fields = schema_instance(cast(type, kind)).fields
    values: dict[str, Any] = request.args.to_dict()
    for name, text in values.items():
        if name in fields and "string" not in fields[name].metadata.get("type", "string"):
            with suppress(orjson.JSONDecodeError):
                values[name] = orjson.loads(text)
    try:
        return load(kind, values)
    except InputError as error:
        faults = (Fault(f"Query {(f.pointer or '/')[1:]}: {f.message}") for f in error.faults)
        raise InputError("invalid_query", faults) from None


def without_query(view: Callable[..., Response]) -> Callable[..., Response]:
    """Refuse a query, which would otherwise seem to have had an effect."""

    @wraps(view)
    def checked(**path: str) -> Response:
        if request.args:
            names = ", ".join(request.args)
            raise InputError("invalid_query", Fault(f"Query {names}: this route takes no query."))
        return view(**path)

    return checked


def no_content() -> Response:
    response = Response(status=204)
    del response.headers["Content-Type"]
    return response
