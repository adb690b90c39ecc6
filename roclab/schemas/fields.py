"""Strict marshmallow fields: JSON's types are taken as they are, never coerced."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from marshmallow import ValidationError, fields

WORDS = {str: "text", int: "a whole number", float: "a number", bool: "true or false"}


class Scalar(fields.Field[Any]):
    """A value of one of the given JSON types. `true` is no number, and `"1"` is none either."""

    def __init__(self, types: Sequence[type], **options: Any) -> None:
        super().__init__(**options)
        self.types = types
        named = [WORDS[kind] for kind in types if not (kind is int and float in types)]
        self.expected = " or ".join(named)

    def _deserialize(self, value: Any, attr: Any, data: Any, **_: Any) -> Any:
        kind = type(value)
        if kind in self.types:
            return value
        if kind is int and float in self.types:
            return float(value)
        if kind is float and int in self.types and value.is_integer() and abs(value) < 2**63:
            return int(value)
        raise ValidationError(f"Must be {self.expected}.")


class OneOf(fields.Field[Any]):
    """One of a few fixed words."""

    def __init__(self, choices: Sequence[Any], **options: Any) -> None:
        super().__init__(**options)
        self.choices = choices
        self.expected = " or ".join(f'"{choice}"' for choice in choices)
        self.error_messages["required"] = f"This key is required: give {self.expected}."

    def _deserialize(self, value: Any, attr: Any, data: Any, **_: Any) -> Any:
        if value not in self.choices:
            raise ValidationError(f"Must be {self.expected}.")
        return self.choices[self.choices.index(value)]


class Items(fields.List[Any]):
    """A list, loaded as a tuple. Its length is checked before any item is read."""

    expected = "a list"

    def _deserialize(self, value: Any, attr: Any, data: Any, **options: Any) -> Any:
        if not isinstance(value, list):
            raise ValidationError("Must be a list.")
        self._validate(value)
        return tuple(super()._deserialize(value, attr, data, **options))


class Numbers(fields.Field[Any]):
    """A long list of numbers in a result, loaded at NumPy's speed."""

    def __init__(self, dtype: type, **options: Any) -> None:
        super().__init__(**options)
        self.dtype = dtype

    def _deserialize(self, value: Any, attr: Any, data: Any, **_: Any) -> Any:
        return np.asarray(value, dtype=self.dtype)


class Either(fields.Field[Any]):
    """A value of one of several types. The first member that accepts it decides."""

    def __init__(self, members: Sequence[fields.Field[Any]], **options: Any) -> None:
        super().__init__(**options)
        self.members = members

    def _deserialize(self, value: Any, attr: Any, data: Any, **_: Any) -> Any:
        complaints = []
        for member in self.members:
            try:
                return member.deserialize(value)
            except ValidationError as error:
                if isinstance(value, {Items: list, fields.Nested: dict}.get(type(member), ())):
                    raise  # the value has this member's shape, so its faults are the ones to show
                complaints.append(str(next(iter(error.messages))).removeprefix("Must be "))
        raise ValidationError(f"Must be {' or '.join(text.rstrip('.') for text in complaints)}.")


def rule(holds: Callable[[Any], bool], message: str) -> Callable[[Any], None]:
    """A validator from a condition."""

    def validate(value: Any) -> None:
        if not holds(value):
            raise ValidationError(message)

    return validate
