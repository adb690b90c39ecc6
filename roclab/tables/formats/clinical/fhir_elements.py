"""The elements of a FHIR resource, checked as they are read, and an Observation's value."""

from functools import cache
from typing import Any, TypeVar

import orjson

from roclab.tables.formats.clinical.identifiers import Id
from roclab.tables.formats.clinical.records import (
    Concept,
    ObservedResult,
    ObservedValue,
    concept,
    no_result,
    unreadable,
)
from roclab.tables.spelling import number_text, quoted
from roclab.tables.values.absence import Absences

Element = dict[str, Any]
Kind = TypeVar("Kind")

NO_TEST = concept([], None)
MODIFIED = "A {} may change what the result means, and FHIR forbids ignoring it."
_NUMBERS = (float, int)  # and not bool
_COMPARATORS = (None, "<", "<=", ">=", ">")
_OTHER_VALUES = ("valueSampledData", "valuePeriod", "valueDateTime", "valueTime")
_USUAL = Absences()


class InvalidResourceError(Exception):
    """Holds the message for the caller."""


def get(element: Element, key: str, kind: type[Kind]) -> Kind | None:
    value = element.get(key)
    if value is None or type(value) is kind:
        return value
    raise InvalidResourceError(f'"{key}" does not have the JSON type that FHIR gives it.')


def child(element: Element, key: str) -> Element:
    value = element.get(key)
    return value if type(value) is dict else get(element, key, dict) or {}


def each(element: Element, key: str) -> list[Element]:
    items = get(element, key, list) or []
    if not {dict}.issuperset(map(type, items)):
        raise InvalidResourceError(f'"{key}" must be a list of objects.')
    return items


def codes(codings: list[Element]) -> list[Id]:
    return [
        Id(code, get(coding, "system", str) or "")
        for coding in codings
        if (code := get(coding, "code", str))
    ]


def clinical_time(element: Element, prefix: str) -> str | None:
    """An element such as effective[x]. A period counts from its start, or else its end."""
    if time := get(element, f"{prefix}DateTime", str) or get(element, f"{prefix}Instant", str):
        return time
    period = child(element, f"{prefix}Period")
    events = get(child(element, f"{prefix}Timing"), "event", list) or []
    event = events[0] if len(events) == 1 and isinstance(events[0], str) else None
    return get(period, "start", str) or get(period, "end", str) or event


class ValueReader:
    """Reads values. A code that recurs in a file is read only once."""

    def __init__(self) -> None:
        self._concept = cache(_read_concept)

    def result(self, element: Element) -> ObservedResult:
        """The value of an Observation, or of one of its components."""
        test = NO_TEST
        try:
            test = self.concept(element.get("code"))
            if element.get("modifierExtension"):
                raise InvalidResourceError(MODIFIED.format("modifierExtension"))
            value: ObservedValue
            value, sign, unit = _quantity(child(element, "valueQuantity"))
            if value is None:
                value, unit = self._other_value(element)
            elif element.get("dataAbsentReason"):
                raise InvalidResourceError('A result cannot have a value and a "dataAbsentReason".')
            if "interpretation" in element and not sign and type(value) in _NUMBERS:
                sign = self._off_scale(element)
        except InvalidResourceError as error:
            return unreadable(test, error.args[0])
        return test, value, sign, unit, None

    def concept(self, element: object) -> Concept:
        try:
            return self._concept(orjson.dumps(element))
        except orjson.JSONEncodeError:
            raise InvalidResourceError("A code is not valid text, or is nested too deep.") from None

    def _off_scale(self, element: Element) -> str | None:
        flags = (self.concept(flag).key for flag in each(element, "interpretation"))
        return next((flag for flag in flags if flag in ("<", ">")), None)

    def _other_value(self, element: Element) -> tuple[ObservedValue, str | None]:
        for key, kind in (("valueString", str), ("valueInteger", int), ("valueBoolean", bool)):
            if get(element, key, kind) is not None:
                return element[key], None
        if coded := element.get("valueCodeableConcept"):
            found = self.concept(coded)
            return found if found.code else found.wording, None
        if ratio := child(element, "valueRatio"):
            (first, unit), (second, per) = _ends(ratio, "numerator", "denominator")
            return f"{first}:{second}", f"{unit or 1}/{per}" if per and per != unit else unit
        if span := child(element, "valueRange"):
            (low, unit), (high, other) = _ends(span, "low", "high")
            if not (low and high):  # a range's bounds are inclusive
                return (f">={low}", unit) if low else (f"<={high}", other)
            if unit and other and unit != other:
                raise InvalidResourceError("The two ends of a range must have the same unit.")
            return f"{low}-{high}", unit or other
        if absent := element.get("dataAbsentReason"):
            reason = self.concept(absent)
            wording = reason.wording or reason.key or ""
            return no_result(_USUAL.of_result(wording) or wording), None
        return next((f"({key})" for key in _OTHER_VALUES if key in element), None), None


def _read_concept(document: bytes) -> Concept:
    element = orjson.loads(document) or {}
    if not isinstance(element, dict):
        raise InvalidResourceError('A coded element must be an object with "coding" or "text".')
    codings = each(element, "coding")
    # A code has one display, while free text varies. Without a code, the text is all there is.
    wordings = [get(coding, "display", str) for coding in codings]
    found = codes(codings)
    wordings.insert(len(wordings) if found else 0, get(element, "text", str))
    return concept(found, next(filter(None, wordings), None))


def _quantity(quantity: Element) -> tuple[float | None, str | None, str | None]:
    """A quantity's number, comparator and unit."""
    number, sign = quantity.get("value"), quantity.get("comparator")
    if number is None:
        return None, None, None
    if type(number) not in _NUMBERS or not -1e308 < number < 1e308:
        raise InvalidResourceError("A quantity's value must be a JSON number.")
    if sign not in _COMPARATORS:
        raise InvalidResourceError(f"The comparator {quoted(sign)} is not one of <, <=, >= and >.")
    return float(number), sign, get(quantity, "code", str) or get(quantity, "unit", str)


def _ends(pair: Element, *keys: str) -> list[tuple[str, str | None]]:
    """The two quantities of a ratio or a range, each as its text and its unit."""
    quantities = (_quantity(child(pair, key)) for key in keys)
    return [
        ("" if number is None else (sign or "") + number_text(number), unit)
        for number, sign, unit in quantities
    ]
