"""FHIR R4 Observations, from a Bundle or from NDJSON."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from roclab.errors import Fault, InputError
from roclab.limits import Limits
from roclab.tables.absence import Absences
from roclab.tables.formats.ledger import (
    ALIAS_SEPARATOR,
    Ledger,
    Report,
    Result,
    Standing,
    Subject,
    no_result,
)
from roclab.tables.sheet import Sheet
from roclab.tables.spelling import listed, number_text, quoted
from roclab.tables.times import iso_instant

Element = dict[str, Any]
Kind = TypeVar("Kind")

_STATUSES = {
    "registered": (Standing.INTERIM, "pending"),
    "preliminary": (Standing.INTERIM, "preliminary"),
    "final": (Standing.FINAL, None),
    "amended": (Standing.CORRECTION, None),
    "corrected": (Standing.CORRECTION, None),
    "cancelled": (Standing.CORRECTION, "canceled"),
    "entered-in-error": (Standing.RETRACTION, None),
    "unknown": (Standing.INTERIM, "status unknown"),
}
_COMPARATORS = ("<", "<=", ">=", ">")
_OTHER_VALUES = ("valueSampledData", "valuePeriod", "valueDateTime", "valueTime")
_PATIENT = re.compile(r"(?:(.*)/)?Patient/([^/]+)(?:/_history/.*)?")
_BY_IDENTIFIER = re.compile(r"Patient\?identifier=(?:([^|&]*)\|)?([^&]+)")
_USUAL = Absences()


class _InvalidResourceError(Exception):
    """Holds the message for the caller."""


def is_fhir(value: object) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, dict) and isinstance(first.get("resourceType"), str)


def read_fhir(
    resources: Iterable[tuple[int | None, object]], limits: Limits, pointer: str
) -> Sheet:
    """Read resources, each with its line. Without one, a row is the position in the Bundle."""
    reader = _Reader(limits, pointer)
    for line, resource in resources:
        reader.read(resource, line, "", 0)
    if reader.faults:
        raise InputError("invalid_fhir", reader.faults)
    return reader.ledger.sheet("fhir", reader.aliases, reader.identifiers)


class _Reader:
    def __init__(self, limits: Limits, pointer: str) -> None:
        self._limits, self._pointer = limits, pointer
        self.ledger = Ledger(limits, pointer, newer_replaces=True)
        self.aliases: dict[Subject, Subject] = {}
        self.identifiers: dict[str | None, str] = {}
        self.faults: list[Fault] = []

    def read(self, resource: Any, row: int | None, url: str, depth: int) -> None:
        self._limits.require("nesting", depth, pointer=self._pointer)
        try:
            if not isinstance(resource, dict) or not _get(resource, "resourceType", str):
                raise _InvalidResourceError('A FHIR resource is an object with a "resourceType".')
            match resource["resourceType"]:
                case "Bundle":
                    for position, entry in enumerate(_each(resource, "entry"), 1):
                        self._entry(entry, row or position, depth + 1)
                case "Observation":
                    self._observation(resource, row or 1, url)
                case "Patient":
                    self._patient(resource, url)
                case "DiagnosticReport":
                    for inner in _each(resource, "contained"):
                        if inner.get("resourceType") == "Observation":
                            inherited = {"subject": resource.get("subject"), **inner, "id": None}
                            self._observation(inherited, row or 1, "")
        except _InvalidResourceError as error:
            self.faults.append(Fault(error.args[0], self._pointer, row=row))

    def _entry(self, entry: Element, row: int, depth: int) -> None:
        request = _get(entry, "request", dict) or {}
        deleted = re.search(r"Observation/([^/?]+)", _get(request, "url", str) or "")
        if "resource" in entry:
            self.read(entry["resource"], row, _get(entry, "fullUrl", str) or "", depth)
        elif deleted and request.get("method") == "DELETE":  # as a history Bundle lists it
            gone = Report(row, (float("inf"),), Standing.RETRACTION, Subject(None), None, ())
            self.ledger.post(deleted[1], gone)

    def _patient(self, patient: Element, url: str) -> None:
        subject = Subject(_get(patient, "id", str) or url.removeprefix("urn:uuid:"))
        self.aliases[_referenced(url)] = subject
        identifiers = _each(patient, "identifier")
        records = [one for one in identifiers if "MR" in _codes(_get(one, "type", dict) or {})]
        for identifier in reversed(records + identifiers):
            if (named := _identified(identifier)).id:
                self.aliases[named] = subject
                self.identifiers[subject.id] = named.id
        self.aliases.pop(Subject(""), None)

    def _observation(self, observation: Element, row: int, url: str) -> None:
        status = _get(observation, "status", str)
        if status not in _STATUSES:
            known = listed(_STATUSES)
            raise _InvalidResourceError(f"The status {quoted(status)} is not one of {known}.")
        standing, absence = _STATUSES[status]
        results = tuple(map(_result, _each(observation, "component")))
        own = _result(observation)
        if own.value is not None or not results:
            results = (own, *results)
        if absence and all(str(result.value).startswith(no_result("")) for result in results):
            absence = None  # its own reason says more than its status

        meta = _get(observation, "meta", dict) or {}
        number = _get(meta, "versionId", str) or ""
        version = (
            iso_instant(_get(meta, "lastUpdated", str)) or 0,
            float(number) if number.isdecimal() else 0,
            standing is Standing.RETRACTION,
        )
        time = (
            _get(observation, "effectiveDateTime", str)
            or _get(observation, "effectiveInstant", str)
            or _get(_get(observation, "effectivePeriod", dict) or {}, "start", str)
            or _get(observation, "issued", str)
        )
        subject = _subject(observation)
        identity = _get(observation, "id", str) or url or object()
        self.ledger.post(identity, Report(row, version, standing, subject, time, results, absence))


def _get(element: Element, key: str, kind: type[Kind]) -> Kind | None:
    value = element.get(key)
    if value is None or type(value) is kind:
        return value
    raise _InvalidResourceError(f'"{key}" does not have the JSON type that FHIR gives it.')


def _each(element: Element, key: str) -> list[Element]:
    items = _get(element, key, list) or []
    if not all(isinstance(item, dict) for item in items):
        raise _InvalidResourceError(f'"{key}" must be a list of objects.')
    return items


def _codes(concept: Element) -> Iterator[str]:
    for coding in _each(concept, "coding"):
        if code := _get(coding, "code", str):
            yield code
            if system := _get(coding, "system", str):
                yield f"{system}|{code}"


def _wording(concept: Element) -> str | None:
    """A coded value as a label. A code has one display, while free text varies."""
    displays = (_get(coding, "display", str) for coding in _each(concept, "coding"))
    return (
        next(filter(None, displays), None)
        or _get(concept, "text", str)
        or next(_codes(concept), None)
    )


def _referenced(reference: str) -> Subject:
    if patient := _PATIENT.fullmatch(reference):
        return Subject(patient[2], patient[1] or "")
    if named := _BY_IDENTIFIER.fullmatch(reference):
        return Subject(named[2], named[1] or "")
    return Subject(reference.removeprefix("urn:uuid:"))


def _identified(identifier: Element) -> Subject:
    return Subject(_get(identifier, "value", str), _get(identifier, "system", str) or "")


def _subject(observation: Element) -> Subject:
    subject = _get(observation, "subject", dict) or {}
    reference = _get(subject, "reference", str) or ""
    if reference.startswith("#"):  # a contained id means nothing outside its resource
        for inner in _each(observation, "contained"):
            if inner.get("id") == reference[1:] and _each(inner, "identifier"):
                return _identified(inner["identifier"][0])
    elif reference:
        return _referenced(reference)
    return _identified(_get(subject, "identifier", dict) or {})


def _result(element: Element) -> Result:
    """The value of an Observation, or of one of its components."""
    if element.get("modifierExtension"):
        raise _InvalidResourceError(
            "A modifierExtension may change what the result means, and FHIR forbids ignoring it."
        )
    concept = _get(element, "code", dict) or {}
    test = ALIAS_SEPARATOR.join(_codes(concept)) or _get(concept, "text", str)
    if not test:
        raise _InvalidResourceError('An Observation and each of its components need a "code".')
    if quantity := _get(element, "valueQuantity", dict):
        number, sign = _number(quantity), _comparator(quantity) or _off_scale(element)
        unit = _get(quantity, "code", str) or _get(quantity, "unit", str)
        if number is not None:
            return Result(test, number, sign, unit)
    return Result(test, _other_value(element))


def _number(quantity: Element) -> float | None:
    value = quantity.get("value")
    if value is None or (type(value) in (int, float) and abs(value) < 1e308):
        return None if value is None else float(value)
    raise _InvalidResourceError("A quantity's value must be a JSON number.")


def _comparator(quantity: Element) -> str | None:
    sign = _get(quantity, "comparator", str)
    if sign is None or sign in _COMPARATORS:
        return sign
    raise _InvalidResourceError(f"The comparator {quoted(sign)} is not one of <, <=, >= and >.")


def _off_scale(element: Element) -> str | None:
    flags = (code for concept in _each(element, "interpretation") for code in _codes(concept))
    return next((flag for flag in flags if flag in ("<", ">")), None)


def _other_value(element: Element) -> float | str | bool | None:
    for key, kind in (("valueString", str), ("valueInteger", int), ("valueBoolean", bool)):
        if element.get(key) is not None:
            _get(element, key, kind)
            value: float | str | bool = element[key]
            return value
    if concept := _get(element, "valueCodeableConcept", dict):
        return _wording(concept)
    for key, ends, joint in (
        ("valueRatio", ("numerator", "denominator"), ":"),
        ("valueRange", ("low", "high"), "-"),
    ):
        if pair := _get(element, key, dict):
            first, second = (_quantity_text(_get(pair, end, dict) or {}) for end in ends)
            if joint == "-" and not (first and second):  # a range's bounds are inclusive
                return f">={first}" if first else f"<={second}"
            return f"{first}{joint}{second}"
    if absent := _get(element, "dataAbsentReason", dict):
        wording = _wording(absent) or ""
        return no_result(_USUAL.of_result(wording) or wording)
    return next((f"({key})" for key in _OTHER_VALUES if key in element), None)


def _quantity_text(quantity: Element) -> str:
    number = _number(quantity)
    return "" if number is None else (_comparator(quantity) or "") + number_text(number)
