"""FHIR R4 Observations, with what other resources say of their patient, time and standing."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from roclab.errors import Fault, InputError
from roclab.garbage import collection_paused
from roclab.limits import Limits
from roclab.tables.formats.clinical.collector import Collector
from roclab.tables.formats.clinical.fhir_elements import (
    MODIFIED,
    Element,
    InvalidResourceError,
    ValueReader,
    child,
    clinical_time,
    each,
    get,
)
from roclab.tables.formats.clinical.fhir_groups import Groups
from roclab.tables.formats.clinical.fhir_pages import Pages, failure
from roclab.tables.formats.clinical.fhir_patients import Patients
from roclab.tables.formats.clinical.fhir_references import References, server_of
from roclab.tables.formats.clinical.fhir_versions import ISSUED, read_version, tell_apart
from roclab.tables.formats.clinical.records import (
    CANCELED,
    CORRECTED,
    FINAL,
    PENDING,
    PRELIMINARY,
    RETRACTED,
    Action,
    ResultRecord,
    ResultStatus,
    no_result,
)
from roclab.tables.formats.clinical.revisions import Revisions
from roclab.tables.sheet import Sheet
from roclab.tables.spelling import listed, quoted

# Each resource with its line. Without a line, a row is the position in the Bundle.
Resources: TypeAlias = Iterable[tuple[int | None, object]]

_STATUSES = {
    "registered": PENDING,
    "preliminary": PRELIMINARY,
    "final": FINAL,
    "amended": CORRECTED,
    "corrected": CORRECTED,
    "cancelled": CANCELED,
    "entered-in-error": RETRACTED,
    "unknown": ResultStatus(Action.INTERIM, "status unknown"),
}
_OTHER_FOCUS = ResultStatus(Action.RETRACTION, "not_about_the_subject")
_PARTS_OF_THE_SUBJECT = ("BodyStructure/", "Condition/", "Specimen/")
_RESOURCE_TYPE = re.compile(r"(?:[A-Z][a-z]+)+")
_OTHER_TIMES = frozenset(("effectiveInstant", "effectivePeriod", "effectiveTiming"))
_UNCOMMON = frozenset(("implicitRules", "focus", "specimen", "hasMember", "contained"))


def is_fhir(value: object) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, dict) and isinstance(first.get("resourceType"), str)


@collection_paused()
def read_fhir_files(files: Sequence[tuple[str, Resources]], limits: Limits, pointer: str) -> Sheet:
    """Read the resources of each named file into one sheet."""
    reader = _ResourceReader(limits, pointer)
    for name, resources in files:
        reader.file = name if len(files) > 1 else ""
        for line, resource in resources:
            reader.read(resource, line)
    return reader.sheet()


class _ResourceReader:
    """Reads resources one by one, and links them when all are there."""

    def __init__(self, limits: Limits, pointer: str) -> None:
        self.file = ""
        self._limits, self._pointer = limits, pointer
        self._collector = Collector(
            "fhir", Revisions(read_version, newer_replaces=True), limits, pointer
        )
        self._results, self._references, self._pages = ValueReader(), References(), Pages()
        self._groups = Groups(self._references)
        self._patients = Patients(self._collector, self._references)
        self._count = 0
        self._test_data: list[ResultRecord] = []

    def read(self, resource: Any, row: int | None, url: str = "", depth: int = 0) -> None:
        kind = resource.get("resourceType") if isinstance(resource, dict) else None
        try:
            if kind == "Observation":
                self._read_observation(resource, row or 1, url, resource)
            elif kind == "Bundle":
                self._limits.require("nesting", depth + 1, pointer=self._pointer)
                self._pages.add(resource, self.file, row)
                for position, entry in enumerate(each(resource, "entry"), 1):
                    self._read_entry(entry, row or position, depth + 1)
            elif kind == "Patient":
                self._patients.add_patient(resource, url)
            elif kind == "Encounter":
                self._patients.add_encounter(resource, url)
            elif kind == "DiagnosticReport":
                self._read_members(resource, "result", row or 1, url, resource)
            elif kind == "Specimen":
                self._groups.add_specimen(resource, url)
            elif kind == "OperationOutcome" and (message := failure(resource)):
                raise self._error("incomplete_file", message, self.file, row)
            elif not (isinstance(kind, str) and _RESOURCE_TYPE.fullmatch(kind)):
                raise InvalidResourceError(
                    'A FHIR resource is an object with a "resourceType" that is spelt exactly as '
                    'FHIR spells it, such as "Observation".'
                )
        except InvalidResourceError as error:
            if kind in ("Patient", "Encounter", "DiagnosticReport", "Specimen"):
                self._collector.set_aside["unreadable_resource"] += 1
            else:
                raise self._error("invalid_fhir", error.args[0], self.file, row) from None

    def sheet(self) -> Sheet:
        if gap := self._pages.gap():
            raise self._error("incomplete_file", *gap)
        collector = self._collector
        if not collector.records:
            raise self._error("empty_table", "The FHIR input holds no Observation.", "", None)
        if len(self._test_data) < len(collector.records):  # or else someone is trying things out
            for record in self._test_data:
                collector.set_aside["not_production"] += len(record.results)
                record.results, record.observation = (), None
        self._groups.apply(collector.records)
        self._fall_back_on_issued()
        collector.resolve_identifiers()
        alike = collector.histories([record.observation for record in collector.records])
        return collector.sheet([history for x in alike.values() for history in tell_apart(x)])

    def _error(self, code: str, message: str, file: str, row: int | None) -> InputError:
        place = f"In {quoted(file)}: " if file else ""
        return InputError(code, Fault(place + message, self._pointer, row=row))

    def _read_entry(self, entry: Element, row: int, depth: int) -> None:
        url = get(entry, "fullUrl", str) or ""
        if "request" in entry and (request := child(entry, "request")).get("method") == "DELETE":
            target = self._references.address(get(request, "url", str) or "", server_of(url))
            kind, _, name = target.value.partition("/")
            if kind == "Observation":
                version = None, None, None, True, target.authority
                gone = ResultRecord(
                    self.file, row, 0, name, version, RETRACTED, None, None, None, ()
                )
                self._collector.add(gone)
        elif "resource" in entry:
            self.read(entry["resource"], row, url, depth)
        elif str(child(entry, "response").get("status")).startswith(("4", "5")):
            message = "The server failed to answer this entry of the batch. Export it again."
            raise self._error("incomplete_file", message, self.file, row)

    def _read_observation(
        self, observation: Element, row: int, url: str, container: Element
    ) -> ResultRecord:
        """`container` is the Observation itself, or the resource that contains it."""
        self._count += 1
        own, server = self._results.result(observation), url and server_of(url)
        code, meta = observation.get("status"), container.get("meta")
        status = FINAL if code == "final" else _STATUSES.get(str(code))
        issued = observation.get("issued") or container.get("issued")
        version: tuple[object, ...] = None, None, issued, status is RETRACTED, server
        if type(meta) is dict:
            version = meta.get("lastUpdated"), meta.get("versionId"), *version[2:]
        else:
            meta = {}
        record = ResultRecord(
            self.file, row, self._count, None, version, FINAL, None, None, None, (own,)
        )
        try:
            target = self._references.target
            record.subject = target(observation.get("subject"), server, container)
            if "encounter" in observation:
                record.encounter = target(observation["encounter"], server, container)
            record.observation = get(observation, "id", str) or url or None
            record.time = get(observation, "effectiveDateTime", str) or None
            if not (record.time or _OTHER_TIMES.isdisjoint(observation)):
                record.time = clinical_time(observation, "effective")
            if "component" in observation:
                components = tuple(map(self._results.result, each(observation, "component")))
                record.results = (own, *components) if own[1] is not None else components or (own,)
                if own[4]:
                    record.mark_unreadable(own[4])
            if status is not FINAL or "tag" in meta or "security" in meta:
                self._read_status(record, code, meta)
            if not _UNCOMMON.isdisjoint(observation):
                self._read_links(record, observation, url, container)
        except InvalidResourceError as error:
            record.mark_unreadable(error.args[0])
        if url.startswith("urn:") and container is observation:
            self._groups.urls.append((url, record))
        self._collector.add(record)
        return record

    def _read_status(self, record: ResultRecord, code: object, meta: Element) -> None:
        status = _STATUSES.get(str(code))
        tags = [tag.get("code") for tag in (*each(meta, "tag"), *each(meta, "security"))]
        if "HTEST" in tags:
            self._test_data.append(record)
        if status is None:
            known = listed(_STATUSES)
            raise InvalidResourceError(f"The status {quoted(code)} is not one of {known}.")
        if "SUBSETTED" in tags:
            raise InvalidResourceError(
                "The server left elements out of this Observation (its tag is SUBSETTED). Export "
                "it again without _summary or _elements."
            )
        has_own_reason = status.reason and all(
            str(result[1]).startswith(no_result("")) and not result[4] for result in record.results
        )
        record.status = (
            ResultStatus(status.action) if has_own_reason and status != RETRACTED else status
        )

    def _read_links(
        self, record: ResultRecord, observation: Element, url: str, container: Element
    ) -> None:
        server, target = server_of(url), self._references.target
        if container is observation or "hasMember" in observation:
            self._read_members(observation, "hasMember", record.row, url, container)
        if observation.get("implicitRules"):
            raise InvalidResourceError(MODIFIED.format("resource's implicitRules"))
        for focus in each(observation, "focus"):
            about = target(focus, server, container)
            if not about or not (
                about == record.subject or about.value.startswith(_PARTS_OF_THE_SUBJECT)
            ):
                record.status = _OTHER_FOCUS
        self._groups.link_specimen(record, child(observation, "specimen"), server, container)

    def _read_members(
        self, group: Element, key: str, row: int, url: str, container: Element
    ) -> None:
        """Read the Observations that a report or a panel contains, and note those that it lists."""
        context = self._groups.add_group(group, key, server_of(url), container)
        for inner in each(group, "contained") if container is group else ():
            if inner.get("resourceType") == "Observation":
                record = self._read_observation(inner, row, url, container)
                names = group.get("id"), inner.get("id")
                record.observation = "{}#{}".format(*names) if all(names) else None
                # An Observation without members may contain those that it was derived from.
                if key == "result" or "hasMember" in group:
                    context.apply(record)

    def _fall_back_on_issued(self) -> None:
        """The time of reporting orders a test's results only if none says when it was taken."""
        records = self._collector.records
        issued = [
            record
            for record in records
            if not record.time and type(record.version[ISSUED]) is str and record.results
        ]
        if issued:
            timed = {
                result[0].key for record in records if record.time for result in record.results
            }
            for record in issued:
                if record.results[0][0].key not in timed:
                    record.time = record.version[ISSUED]
