"""A result from its JSON."""

from collections.abc import Callable
from functools import cache
from typing import Any, cast

import orjson
from marshmallow import Schema, fields

from roclab.analysis.results import StudyResult
from roclab.schemas.derive import schema_instance
from roclab.schemas.fields import Items, Scalar

Reader = Callable[[Any], Any]


def read_result(text: bytes) -> StudyResult:
    """roclab wrote the text, so its values are not checked again: that would take longest."""
    return cast(StudyResult, _result_reader()(orjson.loads(text)))


@cache
def _result_reader() -> Reader:
    return _document_reader(schema_instance(StudyResult))


def _document_reader(schema: Schema) -> Reader:
    members = [(own.data_key or name, name, _reader(own)) for name, own in schema.fields.items()]
    build = cast(Any, schema).build

    def read(stored: dict[str, Any]) -> Any:
        values = {
            name: value if (value := stored[key]) is None or not reader else reader(value)
            for key, name, reader in members
            if key in stored  # else an earlier release wrote it, and the default applies
        }
        return build(values)

    return read


def _reader(field: fields.Field[Any]) -> Reader | None:
    """None if the value is used as it is."""
    if isinstance(field, fields.Nested):
        return _document_reader(field.schema)
    if isinstance(field, Items):
        if not (item := _reader(field.inner)):
            return tuple
        return lambda values: tuple([None if value is None else item(value) for value in values])
    return None if isinstance(field, Scalar) else field.deserialize
