"""FHIR R4 Observations, from a Bundle or from NDJSON."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from roclab.errors import Fault, InputError
from roclab.limits import Limits
from roclab.tables.formats.clinical.fhir_elements import (
    Element,
    InvalidResourceError,
    codes,
    each,
    get,
    read_result,
)
from roclab.tables.formats.clinical.ledger import (
    ALIAS_SEPARATOR,
    Ledger,
    Report,
    Standing,
    Subject,
    no_result,
)
from roclab.tables.sheet import Sheet
from roclab.tables.spelling import listed, quoted
from roclab.tables.values.times import iso_instant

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
    reader.post()
    if reader.faults:
        raise InputError("invalid_fhir", reader.faults)
    return reader.ledger.sheet("fhir", reader.aliases, reader.identifiers)


class _Entry(NamedTuple):
    """An Observation, with what tells it from another one that has the same id."""

    report: Report
    server: str = ""
    code: str = ""
    version_id: str = ""


class _Reader:
    def __init__(self, limits: Limits, pointer: str) -> None:
        self._limits, self._pointer = limits, pointer
        self.ledger = Ledger(limits, pointer, newer_replaces=True)
        self.aliases: dict[Subject, Subject] = {}
        self.identifiers: dict[Subject, str] = {}
        self.faults: list[Fault] = []
        self._by_id: dict[str, list[_Entry]] = {}
        self._count = 0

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
                            self._observation(_contained(inner, resource), row or 1, "")
        except InvalidResourceError as error:
            self.faults.append(Fault(error.args[0], self._pointer, row=row))

    def post(self) -> None:
        """Post what has an id, now that every reference to a patient can be resolved."""
        for name, entries in self._by_id.items():
            for identity, entry in zip(self._tell_apart(name, entries), entries, strict=True):
                self.ledger.post((name, identity), entry.report)

    def _tell_apart(self, name: str, entries: list[_Entry]) -> list[Hashable]:
        """Which entries are versions of one Observation. In merged exports, ids collide."""
        if len(entries) == 1:
            return [None]
        servers = {entry.server for entry in entries} - {""}
        versions = {entry.version_id for entry in entries}
        keys = [
            (
                self.aliases.get(entry.report.subject, entry.report.subject),
                entry.code,
                entry.server if len(servers) > 1 else "",
            )
            for entry in entries
        ]
        owners = Counter(key for key in keys if key[0].id)
        is_history = len(servers) <= 1 and "" not in versions and len(versions) >= len(owners)
        is_one_subject = len({subject for subject, _, _ in owners}) == 1
        is_one_address = all(entry.server for entry in entries)
        if len(owners) <= 1 or (is_history and (is_one_subject or is_one_address)):
            return [None] * len(entries)
        unclear = (
            entry.report.row
            for entry, key in zip(entries, keys, strict=True)
            if is_history or (entry.report.standing.revises and owners[key] < 2 and not key[2])
        )
        message = (
            f"Observations of different subjects or tests have the id {quoted(name)}, and this one "
            "may or may not replace another. Give each its own id, or send only the latest version."
        )
        self.faults += (Fault(message, self._pointer, row=row) for row in unclear)
        return list(keys)

    def _entry(self, entry: Element, row: int, depth: int) -> None:
        request = get(entry, "request", dict) or {}
        deleted = re.search(r"Observation/([^/?]+)", get(request, "url", str) or "")
        if "resource" in entry:
            self.read(entry["resource"], row, get(entry, "fullUrl", str) or "", depth)
        elif deleted and request.get("method") == "DELETE":  # as a history Bundle lists it
            gone = Report(row, (float("inf"),), Standing.RETRACTION, Subject(None), None, ())
            self._by_id.setdefault(deleted[1], []).append(_Entry(gone))

    def _patient(self, patient: Element, url: str) -> None:
        address = _referenced(url)
        subject = Subject(get(patient, "id", str) or address.id, address.authority)
        self.aliases[address] = self.aliases[Subject(subject.id)] = subject
        identifiers = each(patient, "identifier")
        records = [one for one in identifiers if "MR" in codes(get(one, "type", dict) or {})]
        for identifier in reversed(records + identifiers):
            if (named := _identified(identifier)).id:
                self.aliases[named] = subject
                self.identifiers[subject] = named.id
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
        server = url.rpartition("/Observation/")[0]
        subject = _subject(observation, server)
        report = Report(row, version, standing, subject, time, results, absence)
        self._count += len(results)
        self._limits.require("rows", self._count, pointer=self._pointer)
        if name := get(observation, "id", str) or url:
            code = own.test.partition(ALIAS_SEPARATOR)[0]
            self._by_id.setdefault(name, []).append(_Entry(report, server, code, number))
        else:
            self.ledger.post(object(), report)


def _contained(observation: Element, report: Element) -> Element:
    """An Observation within a DiagnosticReport, which falls with it and has no id outside it."""
    inherited = {key: report.get(key) for key in ("subject", "issued")}
    if not any(key.startswith("effective") for key in observation):
        inherited |= {key: value for key, value in report.items() if key.startswith("effective")}
    withdrawn = {"status": "entered-in-error"} if report.get("status") == "entered-in-error" else {}
    return {**inherited, **observation, **withdrawn, "id": None}


def _referenced(reference: str, server: str = "") -> Subject:
    """A relative reference is to the server of the resource that makes it."""
    if patient := _PATIENT.fullmatch(reference):
        return Subject(patient[2], patient[1] or server)
    if named := _BY_IDENTIFIER.fullmatch(reference):
        return Subject(named[2], named[1] or "")
    return Subject(reference.removeprefix("urn:uuid:"))


def _identified(identifier: Element) -> Subject:
    return Subject(get(identifier, "value", str), get(identifier, "system", str) or "")


def _subject(observation: Element, server: str) -> Subject:
    subject = get(observation, "subject", dict) or {}
    reference = get(subject, "reference", str) or ""
    if reference.startswith("#"):  # a contained id means nothing outside its resource
        for inner in each(observation, "contained"):
            if inner.get("id") == reference[1:] and each(inner, "identifier"):
                return _identified(inner["identifier"][0])
    elif reference:
        return _referenced(reference, server)
    return _identified(get(subject, "identifier", dict) or {})
