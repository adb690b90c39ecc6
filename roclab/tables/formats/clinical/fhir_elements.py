"""The elements of a FHIR resource, checked as they are read, and an Observation's value."""

from collections.abc import Iterator
from typing import Any, TypeVar

from roclab.tables.formats.clinical.ledger import ALIAS_SEPARATOR, Result, no_result
from roclab.tables.spelling import number_text, quoted
from roclab.tables.values.absence import Absences

Element = dict[str, Any]
Kind = TypeVar("Kind")

_COMPARATORS = ("<", "<=", ">=", ">")
_OTHER_VALUES = ("valueSampledData", "valuePeriod", "valueDateTime", "valueTime")
_USUAL = Absences()


class InvalidResourceError(Exception):
    """Holds the message for the caller."""


def get(element: Element, key: str, kind: type[Kind]) -> Kind | None:
    value = element.get(key)
    if value is None or type(value) is kind:
        return value
    raise InvalidResourceError(f'"{key}" does not have the JSON type that FHIR gives it.')


def each(element: Element, key: str) -> list[Element]:
    items = get(element, key, list) or []
    if not all(isinstance(item, dict) for item in items):
        raise InvalidResourceError(f'"{key}" must be a list of objects.')
    return items


def codes(concept: Element) -> Iterator[str]:
    for coding in each(concept, "coding"):
        if code := get(coding, "code", str):
            yield code
            if system := get(coding, "system", str):
                yield f"{system}|{code}"


def _wording(concept: Element) -> str | None:
    """A coded value as a label. A code has one display, while free text varies."""
    displays = (get(coding, "display", str) for coding in each(concept, "coding"))
    return (
        next(filter(None, displays), None)
        or get(concept, "text", str)
        or next(codes(concept), None)
    )


def read_result(element: Element) -> Result:
    """The value of an Observation, or of one of its components."""
    if element.get("modifierExtension"):
        raise InvalidResourceError(
            "A modifierExtension may change what the result means, and FHIR forbids ignoring it."
        )
    concept = get(element, "code", dict) or {}
    test = ALIAS_SEPARATOR.join(codes(concept)) or get(concept, "text", str)
    if not test:
        raise InvalidResourceError('An Observation and each of its components need a "code".')
    if quantity := get(element, "valueQuantity", dict):
        number, sign = _number(quantity), _comparator(quantity) or _off_scale(element)
        unit = get(quantity, "code", str) or get(quantity, "unit", str)
        if number is not None:
            return Result(test, number, sign, unit)
    return Result(test, _other_value(element))


def _number(quantity: Element) -> float | None:
    value = quantity.get("value")
    if value is None or (type(value) in (int, float) and abs(value) < 1e308):
        return None if value is None else float(value)
    raise InvalidResourceError("A quantity's value must be a JSON number.")


def _comparator(quantity: Element) -> str | None:
    sign = get(quantity, "comparator", str)
    if sign is None or sign in _COMPARATORS:
        return sign
    raise InvalidResourceError(f"The comparator {quoted(sign)} is not one of <, <=, >= and >.")


def _off_scale(element: Element) -> str | None:
    flags = (code for concept in each(element, "interpretation") for code in codes(concept))
    return next((flag for flag in flags if flag in ("<", ">")), None)


def _other_value(element: Element) -> float | str | bool | None:
    for key, kind in (("valueString", str), ("valueInteger", int), ("valueBoolean", bool)):
        if element.get(key) is not None:
            get(element, key, kind)
            value: float | str | bool = element[key]
            return value
    if concept := get(element, "valueCodeableConcept", dict):
        return _wording(concept)
    for key, ends, joint in (
        ("valueRatio", ("numerator", "denominator"), ":"),
        ("valueRange", ("low", "high"), "-"),
    ):
        if pair := get(element, key, dict):
            first, second = (_quantity_text(get(pair, end, dict) or {}) for end in ends)
            if joint == "-" and not (first and second):  # a range's bounds are inclusive
                return f">={first}" if first else f"<={second}"
            return f"{first}{joint}{second}"
    if absent := get(element, "dataAbsentReason", dict):
        wording = _wording(absent) or ""
        return no_result(_USUAL.of_result(wording) or wording)
    return next((f"({key})" for key in _OTHER_VALUES if key in element), None)


def _quantity_text(quantity: Element) -> str:
    number = _number(quantity)
    return "" if number is None else (_comparator(quantity) or "") + number_text(number)
