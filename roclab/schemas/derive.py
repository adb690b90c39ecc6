"""marshmallow schemas derived from annotated dataclasses, so that a document is defined once.

A field reads `Annotated[type, *constraints, "Description."]`, with constraints from
`annotated_types`. The schema validates requests and describes every document in OpenAPI.
"""

import dataclasses
import inspect
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from difflib import get_close_matches
from enum import Enum
from functools import cache
from operator import methodcaller
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Literal, TypeVar, Union, cast, get_args, get_origin
from typing import get_type_hints as type_hints

import orjson
from annotated_types import Ge, Gt, Le, Lt, MaxLen, MinLen
from marshmallow import Schema, ValidationError, fields, post_load

from roclab.analysis.registry import complete
from roclab.arrays import BoolArray, FloatArray, IntArray
from roclab.errors import Fault, InputError
from roclab.schemas.fields import Either, Items, Numbers, OneOf, Scalar, rule

Document = TypeVar("Document")

JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}
ARRAY_ITEMS: dict[Any, type] = {FloatArray: float, IntArray: int, BoolArray: bool}
BLANK_TYPES: dict[type, type] = {NoneType: NoneType, bool: bool, tuple: list}
UNKNOWN_KEY = "Unknown key."
API_NAMES = {"StudyResult": "Result"}  # in Python that name is the library's


class DocumentSchema(Schema):
    """The schema of one dataclass."""

    document: ClassVar[type]
    required: ClassVar[set[str]]
    blank: ClassVar[dict[str, type]]  # the keys whose default is null, false or [], with its type

    def load(self, data: Any, **options: Any) -> Any:
        """A partial load visits only the keys that are given, and names no fault."""
        if not options.get("partial"):
            return super().load(data, **options)
        known = self.fields
        if not (isinstance(data, dict) and self.required <= data.keys() <= known.keys()):
            raise ValidationError("Its keys are not those of the document.")
        blank = self.blank  # a stored spec spells out each key, though most are blank
        return self.build(
            {
                key: known[key].deserialize(value, partial=True)
                for key, value in data.items()
                if key not in blank or type(value) is not blank[key] or value
            }
        )

    @post_load
    def build(self, values: dict[str, Any], **_: Any) -> Any:
        try:
            return self.document(**values)
        except InputError as error:
            raise ValidationError([list(error.faults)]) from None


def to_json(document: object) -> bytes:
    """Serialise dataclasses and arrays directly; NaN and infinity become null."""
    return orjson.dumps(
        document,
        default=methodcaller("tolist"),  # for arrays that are not contiguous, and their like
        option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_UTC_Z,
    )


def load(kind: type[Document], value: object, pointer: str = "") -> Document:
    """Validate a JSON value as a document, reporting all its faults together."""
    schema = schema_instance(cast(type, kind))
    with suppress(ValidationError):
        # Most of a spec's keys are absent, so this is several times as quick.
        return cast(Document, schema.load(cast(Any, value), partial=True))
    try:
        return cast(Document, schema.load(cast(Any, value)))
    except ValidationError as error:
        raise InputError("invalid_spec", _faults(error.messages, pointer, schema)) from None


@cache
def schema_for(kind: type) -> type[Schema]:
    """The schema of an annotated dataclass. Loading returns an instance of the dataclass."""
    whole: type = complete(kind)
    if whole is not kind:
        return schema_for(whole)
    hints = type_hints(kind, include_extras=True)
    members: dict[str, Any] = {
        field.name: _field(hints[field.name], field) for field in dataclasses.fields(kind)
    }
    members["required"] = {name for name, member in members.items() if member.required}
    members["blank"] = {
        field.name: BLANK_TYPES[type(field.default)]
        for field in dataclasses.fields(kind)
        if type(field.default) in BLANK_TYPES and not field.default
    }
    members["__doc__"] = inspect.getdoc(kind)
    members["error_messages"] = {"unknown": UNKNOWN_KEY, "type": "Must be an object."}
    members["Meta"] = type("Meta", (), {"register": False, "description": inspect.getdoc(kind)})
    members["document"] = kind
    return type(f"{API_NAMES.get(kind.__name__, kind.__name__)}Schema", (DocumentSchema,), members)


@cache
def schema_instance(kind: type) -> Schema:
    """The one instance of a dataclass's schema, since making one is slow."""
    return schema_for(kind)()


def _field(hint: Any, member: dataclasses.Field[Any] | None = None) -> fields.Field[Any]:
    alternatives, notes, nullable = _unwrap(hint)
    options: dict[str, Any] = {
        "allow_none": nullable,
        "validate": [_constraint(note)[0] for note in notes if not isinstance(note, str)],
        "error_messages": {"required": "This key is required.", "null": "Must not be null."},
        "metadata": {} if _holds(hint, dataclasses.is_dataclass) else _json_schema(hint),
    }
    if isinstance(options["metadata"].get("type"), list):
        options["metadata"]["type"].remove("null")  # apispec adds it again
    options["metadata"] |= _keywords(notes, alternatives[0])
    if member:
        options["required"] = member.default is member.default_factory is dataclasses.MISSING
        if type(member.default) in JSON_TYPES:
            options["metadata"]["default"] = member.default

    first = alternatives[0]
    if first in ARRAY_ITEMS:
        return Numbers(ARRAY_ITEMS[first], **options)
    if _holds(hint, lambda part: part in (Any, object)):
        return fields.Raw(**options)
    if all(kind in JSON_TYPES for kind in alternatives):
        return Scalar(alternatives, **options)
    if len(alternatives) > 1:
        scalars = [kind for kind in alternatives if kind in JSON_TYPES]
        others = [_field(kind) for kind in alternatives if kind not in JSON_TYPES]
        return Either([Scalar(scalars), *others] if scalars else others, **options)
    if choices := _choices(first):
        return OneOf(choices, **options)
    if first is datetime:
        return fields.AwareDateTime(**options)
    if get_origin(first) is tuple:
        return Items(_field(get_args(first)[0]), **options)
    if get_origin(first) is dict:
        return fields.Dict(keys=fields.String(), values=_field(get_args(first)[1]), **options)
    return fields.Nested(schema_for(first), **options)


def _unwrap(hint: Any) -> tuple[list[Any], list[Any], bool]:
    """A hint's alternatives other than None, its annotations, and whether None is allowed."""
    if get_origin(hint) is Annotated:
        alternatives, notes, nullable = _unwrap(get_args(hint)[0])
        return alternatives, [*notes, *get_args(hint)[1:]], nullable
    if isinstance(hint, TypeVar):
        return _unwrap(hint.__bound__)
    if dataclasses.is_dataclass(get_origin(hint)):
        return [get_origin(hint)], [], False
    if get_origin(hint) not in (Union, UnionType):
        return [hint], [], False
    present = [kind for kind in get_args(hint) if kind is not NoneType]
    alternatives, notes = _unwrap(present[0])[:2] if len(present) == 1 else (present, [])
    return alternatives, notes, NoneType in get_args(hint)


def _holds(hint: Any, wanted: Any) -> bool:
    if hint in tuple(ARRAY_ITEMS):
        return False
    if isinstance(hint, TypeVar) or dataclasses.is_dataclass(get_origin(hint)):
        return bool(wanted(_unwrap(hint)[0][0]))
    parts = get_args(hint)[:1] if get_origin(hint) is Annotated else get_args(hint)
    return bool(wanted(hint)) or any(_holds(part, wanted) for part in parts)


def _choices(kind: Any) -> list[Any]:
    if get_origin(kind) is Literal:
        return list(get_args(kind))
    return list(kind) if inspect.isclass(kind) and issubclass(kind, Enum) else []


def _constraint(note: Any) -> tuple[Any, str, Any]:
    """A constraint's validator, its JSON Schema keyword and its bound."""
    match note:
        case Gt(gt=low):
            return rule(lambda x: x > low, f"Must be above {low}."), "exclusiveMinimum", low
        case Ge(ge=low):
            return rule(lambda x: x >= low, f"Must be at least {low}."), "minimum", low
        case Lt(lt=high):
            return rule(lambda x: x < high, f"Must be below {high}."), "exclusiveMaximum", high
        case Le(le=high):
            return rule(lambda x: x <= high, f"Must be at most {high}."), "maximum", high
        case MinLen(min_length=least):
            message = f"Must have a length of at least {least}."
            return rule(lambda x: len(x) >= least, message), "min{}", least
        case MaxLen(max_length=most):
            message = f"Must have a length of at most {most}."
            return rule(lambda x: len(x) <= most, message), "max{}", most
    raise TypeError(f"unsupported annotation {note!r}")


def _keywords(notes: list[Any], kind: Any) -> dict[str, Any]:
    length = {tuple: "Items", dict: "Properties"}.get(get_origin(kind), "Length")
    keywords: dict[str, Any] = {}
    for note in notes:
        keyword, value = ("description", note) if isinstance(note, str) else _constraint(note)[1:]
        keywords[keyword.format(length)] = value
    return keywords


def _json_schema(hint: Any) -> dict[str, Any]:
    """Describe a type that holds no document; apispec describes those that do."""
    alternatives, notes, nullable = _unwrap(hint)
    if float in alternatives and int in alternatives:
        alternatives.remove(int)
    shapes = [_shape(kind) for kind in alternatives] + [{"type": "null"}] * nullable
    if len(shapes) == 1:
        schema = shapes[0]
    elif len(alternatives) == 1 and "enum" not in shapes[0] and "type" in shapes[0]:
        schema = shapes[0] | {"type": [shapes[0]["type"], "null"]}
    else:
        schema = {"anyOf": shapes}
    return schema | _keywords(notes, alternatives[0])


def _shape(kind: Any) -> dict[str, Any]:
    if get_origin(kind) is Annotated:
        return _json_schema(kind)
    if kind in JSON_TYPES:
        return {"type": JSON_TYPES[kind]}
    if kind in ARRAY_ITEMS:
        return {"type": "array", "items": _shape(ARRAY_ITEMS[kind])}
    if choices := _choices(kind):
        values = [getattr(choice, "value", choice) for choice in choices]
        return {"type": JSON_TYPES[type(values[0])], "enum": values}
    if kind is datetime:
        return {"type": "string", "format": "date-time"}
    if get_origin(kind) in (tuple, list):
        return {"type": "array", "items": _json_schema(get_args(kind)[0])}
    if get_origin(kind) is dict:
        return {"type": "object", "additionalProperties": _json_schema(get_args(kind)[1])}
    return {}


def _faults(messages: Any, pointer: str, owner: Any) -> Iterator[Fault]:
    """Flatten marshmallow's nested messages. `owner` is the schema or field that gave them."""
    if isinstance(messages, Fault):
        yield dataclasses.replace(messages, pointer=pointer + (messages.pointer or ""))
    elif isinstance(messages, str):
        yield Fault(messages, pointer)
    elif isinstance(messages, list):
        for message in messages:
            yield from _faults(message, pointer, owner)
    else:
        known = getattr(getattr(owner, "schema", owner), "fields", {})
        for key, inner in messages.items():
            step = str(key).replace("~", "~0").replace("/", "~1")
            if inner == [UNKNOWN_KEY]:
                close = get_close_matches(key[:100].lower(), known, n=1)
                advice = f'Did you mean "{close[0]}"?' if close else f"Known: {', '.join(known)}."
                yield Fault(f'Unknown key "{key}". {advice}', f"{pointer}/{step}")
            elif key == "_schema":
                yield from _faults(inner, pointer, owner)
            else:
                child = known.get(key) or getattr(owner, "inner", None)
                yield from _faults(inner, f"{pointer}/{step}", child)
