"""FHIR R4 Observations, from a Bundle or from NDJSON."""

import re
from collections.abc import Iterable
from typing import Any

from roclab.errors import Fault, InputError
from roclab.limits import Limits
from roclab.tables.formats.fhir_elements import (
    Element,
    InvalidResourceError,
    codes,
    each,
    get,
    read_result,
)
from roclab.tables.formats.ledger import (
    Ledger,
    Report,
    Standing,
    Subject,
    no_result,
)
from roclab.tables.sheet import Sheet
from roclab.tables.spelling import listed, quoted
from roclab.tables.times import iso_instant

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
_PATIENT = re.compile(r"(?:(.*)/)?Patient/([^/]+)(?:/_history/.*)?", re.DOTALL)
_BY_IDENTIFIER = re.compile(r"Patient\?identifier=(?:([^|&]*)\|)?([^&]+)")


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
            if not isinstance(resource, dict) or not get(resource, "resourceType", str):
                raise InvalidResourceError('A FHIR resource is an object with a "resourceType".')
            match resource["resourceType"]:
                case "Bundle":
                    for position, entry in enumerate(each(resource, "entry"), 1):
                        self._entry(entry, row or position, depth + 1)
                case "Observation":
                    self._observation(resource, row or 1, url)
                case "Patient":
                    self._patient(resource, url)
                case "DiagnosticReport":
                    for inner in each(resource, "contained"):
                        if inner.get("resourceType") == "Observation":
                            inherited = {"subject": resource.get("subject"), **inner, "id": None}
                            self._observation(inherited, row or 1, "")
        except InvalidResourceError as error:
            self.faults.append(Fault(error.args[0], self._pointer, row=row))

    def _entry(self, entry: Element, row: int, depth: int) -> None:
        request = get(entry, "request", dict) or {}
        deleted = re.search(r"Observation/([^/?]+)", get(request, "url", str) or "")
        if "resource" in entry:
            self.read(entry["resource"], row, get(entry, "fullUrl", str) or "", depth)
        elif deleted and request.get("method") == "DELETE":  # as a history Bundle lists it
            gone = Report(row, (float("inf"),), Standing.RETRACTION, Subject(None), None, ())
            self.ledger.post(deleted[1], gone)

    def _patient(self, patient: Element, url: str) -> None:
        subject = Subject(get(patient, "id", str) or url.removeprefix("urn:uuid:"))
        self.aliases[_referenced(url)] = subject
        identifiers = each(patient, "identifier")
        records = [one for one in identifiers if "MR" in codes(get(one, "type", dict) or {})]
        for identifier in reversed(records + identifiers):
            if (named := _identified(identifier)).id:
                self.aliases[named] = subject
                self.identifiers[subject.id] = named.id
        self.aliases.pop(Subject(""), None)

    def _observation(self, observation: Element, row: int, url: str) -> None:
        status = get(observation, "status", str)
        if status not in _STATUSES:
            known = listed(_STATUSES)
            raise InvalidResourceError(f"The status {quoted(status)} is not one of {known}.")
        standing, absence = _STATUSES[status]
        results = tuple(map(read_result, each(observation, "component")))
        own = read_result(observation)
        if own.value is not None or not results:
            results = (own, *results)
        if absence and all(str(result.value).startswith(no_result("")) for result in results):
            absence = None  # its own reason says more than its status

        meta = get(observation, "meta", dict) or {}
        number = get(meta, "versionId", str) or ""
        version = (
            iso_instant(get(meta, "lastUpdated", str)) or 0,
            float(number) if number.isdecimal() else 0,
            standing is Standing.RETRACTION,
        )
        time = (
            get(observation, "effectiveDateTime", str)
            or get(observation, "effectiveInstant", str)
            or get(get(observation, "effectivePeriod", dict) or {}, "start", str)
            or get(observation, "issued", str)
        )
        subject = _subject(observation)
        identity = get(observation, "id", str) or url or object()
        self.ledger.post(identity, Report(row, version, standing, subject, time, results, absence))


def _referenced(reference: str) -> Subject:
    if patient := _PATIENT.fullmatch(reference):
        return Subject(patient[2], patient[1] or "")
    if named := _BY_IDENTIFIER.fullmatch(reference):
        return Subject(named[2], named[1] or "")
    return Subject(reference.removeprefix("urn:uuid:"))


def _identified(identifier: Element) -> Subject:
    return Subject(get(identifier, "value", str), get(identifier, "system", str) or "")


def _subject(observation: Element) -> Subject:
    subject = get(observation, "subject", dict) or {}
    reference = get(subject, "reference", str) or ""
    if reference.startswith("#"):  # a contained id means nothing outside its resource
        for inner in each(observation, "contained"):
            if inner.get("id") == reference[1:] and each(inner, "identifier"):
                return _identified(inner["identifier"][0])
    elif reference:
        return _referenced(reference)
    return _identified(get(subject, "identifier", dict) or {})
