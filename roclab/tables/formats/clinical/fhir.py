"""FHIR R4 Observations, with what other resources say of their patient, time and standing."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from roclab.errors import Fault, InputError
from roclab.limits import Limits
from roclab.tables.formats.clinical.collector import Collector
from roclab.tables.formats.clinical.fhir_elements import (
    MODIFIED,
    Element,
    InvalidResourceError,
    ResultReader,
    child,
    clinical_time,
    each,
    get,
)
from roclab.tables.formats.clinical.fhir_pages import Pages, failure
from roclab.tables.formats.clinical.fhir_references import (
    References,
    contained,
    identifier,
    record_number,
    server_of,
)
from roclab.tables.formats.clinical.fhir_versions import histories, read_version
from roclab.tables.formats.clinical.identifiers import Id, Registry, with_authorities
from roclab.tables.formats.clinical.records import (
    CANCELED,
    CORRECTED,
    FINAL,
    PENDING,
    PRELIMINARY,
    REJECTED,
    RETRACTED,
    Action,
    Record,
    Status,
    no_result,
)
from roclab.tables.formats.clinical.revisions import Revisions
from roclab.tables.formats.garbage import collection_paused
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
    "unknown": Status(Action.INTERIM, "status unknown"),
}
# The statuses of a report, a panel or a specimen that overrule those of its Observations.
_OVERRULING = {"entered-in-error": RETRACTED, "cancelled": CANCELED, "unsatisfactory": REJECTED}
_OTHER_FOCUS = Status(Action.RETRACTION, "not_about_the_subject")
_PARTS_OF_THE_SUBJECT = ("BodyStructure/", "Condition/", "Specimen/")
_UNCOMMON = frozenset(("implicitRules", "focus", "specimen", "hasMember", "contained"))


def is_fhir(value: object) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, dict) and isinstance(first.get("resourceType"), str)


def read_fhir(resources: Resources, limits: Limits, pointer: str) -> Sheet:
    return read_fhir_files([("", resources)], limits, pointer)


@collection_paused()
def read_fhir_files(files: Sequence[tuple[str, Resources]], limits: Limits, pointer: str) -> Sheet:
    """Read the resources of each named file into one sheet."""
    reader = _Reader(limits, pointer)
    for name, resources in files:
        reader.file = name if len(files) > 1 else ""
        for line, resource in resources:
            reader.read(resource, line)
    return reader.sheet()


class _Context(NamedTuple):
    """What a report, a panel or a specimen says of its Observations."""

    subject: Id | None = None
    encounter: Id | None = None
    time: str | None = None
    status: Status | None = None
    problem: str | None = None

    def apply(self, record: Record) -> None:
        record.subject = record.subject or self.subject
        record.encounter = record.encounter or self.encounter
        record.time = record.time or self.time
        if self.status and record.status.action is not Action.RETRACTION:
            record.status = self.status
        if self.problem:
            record.mark_unreadable(self.problem)


class _Reader:
    def __init__(self, limits: Limits, pointer: str) -> None:
        self.file = ""
        self._limits, self._pointer = limits, pointer
        self._collector = Collector(Revisions(read_version, newer_replaces=True), limits, pointer)
        self._results, self._references, self._pages = ResultReader(), References(), Pages()
        self._count = 0
        self._test_data: list[Record] = []
        # These wait until the end, since a reference may point ahead or into another file.
        self._urls: list[tuple[str, Record]] = []
        self._specimens: dict[Id, _Context] = {}
        self._taken_from: list[tuple[Id, Record]] = []
        self._members: list[tuple[Id, object, _Context]] = []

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
                self._read_addresses(self._collector.patients, resource, url)
            elif kind == "Encounter":
                self._read_addresses(self._collector.encounters, resource, url)
            elif kind == "DiagnosticReport":
                self._read_members(resource, "result", row or 1, url, resource)
            elif kind == "Specimen":
                for address in self._addresses(resource, url):
                    self._specimens[address] = self._context(resource, server_of(url), resource)
            elif kind == "OperationOutcome" and (message := failure(resource)):
                raise self._error("incomplete_file", message, self.file, row)
            elif not (kind and isinstance(kind, str)):
                raise InvalidResourceError('A FHIR resource is an object with a "resourceType".')
        except InvalidResourceError as error:
            if kind in ("Patient", "Encounter", "DiagnosticReport", "Specimen"):
                self._collector.set_aside["unreadable_resource"] += 1
            else:
                raise self._error("invalid_fhir", error.args[0], self.file, row) from None

    def sheet(self) -> Sheet:
        if gap := self._pages.gap():
            raise self._error("incomplete_file", *gap)
        collector = self._collector
        if len(self._test_data) < len(collector.records):  # or else someone is trying things out
            for record in self._test_data:
                collector.set_aside["not_production"] += len(record.results)
                record.results, record.observation = (), None
        self._apply_specimens()
        self._apply_reports()
        self._fall_back_on_issued()
        collector.resolve_identifiers()
        return collector.sheet("fhir", histories(collector.records))

    def _error(self, code: str, message: str, file: str, row: int | None) -> InputError:
        place = f"In {quoted(file)}: " if file else ""
        return InputError(code, Fault(place + message, self._pointer, row=row))

    def _read_entry(self, entry: Element, row: int, depth: int) -> None:
        url = get(entry, "fullUrl", str) or ""
        request = child(entry, "request") if "request" in entry else {}
        if request.get("method") == "DELETE":  # as a history lists it
            target = self._references.address(get(request, "url", str) or "", server_of(url))
            kind, _, name = target.value.partition("/")
            if kind == "Observation":
                version = None, None, None, True, target.authority
                gone = Record(self.file, row, 0, name, version, RETRACTED, None, None, None, ())
                self._collector.add(gone)
        elif "resource" in entry:
            self.read(entry["resource"], row, url, depth)
        elif str(child(entry, "response").get("status")).startswith(("4", "5")):
            message = "The server failed to answer this entry of the batch. Export it again."
            raise self._error("incomplete_file", message, self.file, row)

    def _read_observation(
        self, observation: Element, row: int, url: str, container: Element
    ) -> Record:
        """`container` is the Observation itself, or the resource that contains it."""
        self._count += 1
        own, server = self._results.result(observation), url and server_of(url)
        version: tuple[Any, ...] = None, None, None, False, server
        record = Record(self.file, row, self._count, None, version, FINAL, None, None, None, (own,))
        try:
            target = self._references.target
            record.subject = target(child(observation, "subject"), server, container)
            if "encounter" in observation:
                record.encounter = target(child(observation, "encounter"), server, container)
            record.observation = get(observation, "id", str) or url or None
            record.time = get(observation, "effectiveDateTime", str) or clinical_time(
                observation, "effective"
            )
            if "component" in observation:
                components = tuple(map(self._results.result, each(observation, "component")))
                record.results = (own, *components) if own[1] is not None else components or (own,)
                if own[4]:
                    record.mark_unreadable(own[4])
            self._read_standing(record, observation, container)
            if not _UNCOMMON.isdisjoint(observation):
                self._read_links(record, observation, url, container)
        except InvalidResourceError as error:
            record.mark_unreadable(error.args[0])
        if url.startswith("urn:") and container is observation:
            self._urls.append((url, record))
        self._collector.add(record)
        return record

    def _read_standing(self, record: Record, observation: Element, container: Element) -> None:
        code = observation.get("status")
        status = _STATUSES.get(str(code))
        meta = child(container, "meta")
        issued = observation.get("issued") or container.get("issued")
        is_retraction, server = status is RETRACTED, record.version[4]
        record.version = (
            meta.get("lastUpdated"),
            meta.get("versionId"),
            issued,
            is_retraction,
            server,
        )
        if status is FINAL and "tag" not in meta and "security" not in meta:
            return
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
        record.status = Status(status.action) if has_own_reason and status != RETRACTED else status

    def _read_links(
        self, record: Record, observation: Element, url: str, container: Element
    ) -> None:
        server, target = server_of(url), self._references.target
        if container is observation or "hasMember" in observation:
            self._read_members(observation, "hasMember", record.row, url, container)
        if observation.get("implicitRules"):
            raise InvalidResourceError(MODIFIED.format("resource's implicitRules"))
        for focus in each(observation, "focus"):
            about = target(focus, server, container)
            if not about or not (
                about == record.subject or about[0].startswith(_PARTS_OF_THE_SUBJECT)
            ):
                record.status = _OTHER_FOCUS
        specimen = child(observation, "specimen")
        literal = get(specimen, "reference", str) or ""
        if literal.startswith("#"):
            self._context(contained(container, literal) or {}, server, container).apply(record)
        elif address := target(specimen, server, container):
            self._taken_from.append((address, record))

    def _read_members(
        self, group: Element, key: str, row: int, url: str, container: Element
    ) -> None:
        """Read the Observations that a report or a panel contains, and note those that it lists."""
        server = server_of(url)
        context = self._context(group, server, container)
        name = group.get("id") if isinstance(group.get("id"), str) else None
        for inner in each(group, "contained") if container is group else ():
            # A panel may also contain the results that it was derived from.
            if inner.get("resourceType") == "Observation":
                record = self._read_observation(inner, row, url, container)
                inner_name = record.observation if "id" in inner else None
                record.observation = f"{name}#{inner_name}" if name and inner_name else None
                if key == "result" or "hasMember" in group:
                    context.apply(record)
        for member in each(group, key):
            literal = get(member, "reference", str)
            if literal and not literal.startswith("#"):
                address = self._references.address(literal, server)
                self._members.append((address, (key, name or object()), context))

    def _context(self, resource: Element, server: str, container: Element) -> _Context:
        target = self._references.target
        try:
            return _Context(
                target(child(resource, "subject"), server, container),
                target(child(resource, "encounter"), server, container),
                clinical_time(resource, "effective")
                or clinical_time(child(resource, "collection"), "collected"),
                _OVERRULING.get(get(resource, "status", str) or ""),
            )
        except InvalidResourceError as error:
            return _Context(problem=f"In its report, panel or specimen, {error.args[0]}")

    def _addresses(self, resource: Element, url: str) -> list[Id]:
        """Every way to refer to a resource, its own id first."""
        own = self._references.own_address(resource, url)
        by_url = self._references.address(url, "") if url else None
        return list(filter(None, (own, by_url, *map(identifier, each(resource, "identifier")))))

    def _read_addresses(self, registry: Registry, resource: Element, url: str) -> None:
        """Lead every reference to a Patient or an Encounter to its id, or to its replacement."""
        own = self._references.own_address(resource, url) or record_number(resource)
        if own is None:
            return
        try:
            for address in self._addresses(resource, url):
                registry.link(address, own)
            if registry is self._collector.patients and (number := record_number(resource)):
                self._collector.record_numbers[own] = number
            for link in each(resource, "link"):
                other = self._references.target(child(link, "other"), server_of(url), resource)
                if other and link.get("type") in ("replaced-by", "refer"):
                    registry.link(own, other)
                elif other and link.get("type") == "replaces":
                    registry.link(other, own)
        except InvalidResourceError as error:
            registry.problems[own] = f"In its {resource['resourceType']}, {error.args[0]}"

    def _apply_specimens(self) -> None:
        full = with_authorities({*self._specimens, *(address for address, _ in self._taken_from)})
        specimens = {full[address]: context for address, context in self._specimens.items()}
        for address, record in self._taken_from:
            if specimen := specimens.get(full[address]):
                specimen.apply(record)

    def _apply_reports(self) -> None:
        if not self._members:
            return
        addressed = [(self._references.address(url, ""), record) for url, record in self._urls]
        addressed += (
            (Id(f"Observation/{record.observation}", record.version[4], True), record)
            for record in self._collector.records
        )
        full = with_authorities({one[0] for one in addressed} | {one[0] for one in self._members})
        groups: dict[Id, dict[object, _Context]] = {}
        for address, group, context in self._members:
            known = groups.setdefault(full[address], {})
            if group not in known or not known[group].status:  # a withdrawal is the last version
                known[group] = context
        # Reports speak for an Observation only in what they agree on.
        agreed = {
            address: _Context(
                *(x[0] if len(set(x)) == 1 else None for x in zip(*known.values(), strict=True))
            )
            for address, known in groups.items()
        }
        for address, record in addressed:
            if full[address] in agreed:
                agreed[full[address]].apply(record)

    def _fall_back_on_issued(self) -> None:
        """The time of reporting orders a test's results only if none says when it was taken."""
        records = self._collector.records
        if untimed := [record for record in records if not record.time and record.results]:
            timed = {
                result[0].key for record in records if record.time for result in record.results
            }
            for record in untimed:
                if record.results[0][0].key not in timed and isinstance(record.version[2], str):
                    record.time = record.version[2]
