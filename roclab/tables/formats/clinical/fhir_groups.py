"""What a DiagnosticReport, a panel or a Specimen says of its Observations."""

from typing import NamedTuple

from roclab.tables.formats.clinical.fhir_elements import (
    Element,
    InvalidResourceError,
    child,
    clinical_time,
    each,
    get,
)
from roclab.tables.formats.clinical.fhir_references import References, server_of
from roclab.tables.formats.clinical.identifiers import Id, with_authorities
from roclab.tables.formats.clinical.records import (
    CANCELED,
    REJECTED,
    RETRACTED,
    Action,
    ResultRecord,
    ResultStatus,
)

# The statuses of a report, a panel or a specimen that overrule those of its Observations.
_OVERRULING = {"entered-in-error": RETRACTED, "cancelled": CANCELED, "unsatisfactory": REJECTED}


class Context(NamedTuple):
    """What an Observation takes over where it says nothing itself, and what overrules it."""

    subject: Id | None = None
    encounter: Id | None = None
    time: str | None = None
    status: ResultStatus | None = None
    problem: str | None = None

    def apply(self, record: ResultRecord) -> None:
        record.subject = record.subject or self.subject
        record.encounter = record.encounter or self.encounter
        record.time = record.time or self.time
        if self.status and record.status.action is not Action.RETRACTION:
            record.status = self.status
        if self.problem:
            record.mark_unreadable(self.problem)


class Groups:
    """Waits for the end of the input, since a reference may point ahead or into another file."""

    def __init__(self, references: References) -> None:
        self._references = references
        self.urls: list[
            tuple[str, ResultRecord]
        ] = []  # of the Observations that a Bundle names by a URN
        self._specimens: dict[Id, Context] = {}
        self._taken_from: list[tuple[Id, ResultRecord]] = []
        self._members: list[tuple[Id, object, Context]] = []

    def add_specimen(self, specimen: Element, url: str) -> None:
        context = self._context(specimen, server_of(url), specimen)
        self._specimens.update(dict.fromkeys(self._references.addresses(specimen, url), context))

    def link_specimen(
        self, record: ResultRecord, link: Element, server: str, container: Element
    ) -> None:
        literal = get(link, "reference", str) or ""
        if literal.startswith("#"):
            specimen = self._references.contained(container, literal)
            self._context(specimen, server, container).apply(record)
        elif address := self._references.target(link, server, container):
            self._taken_from.append((address, record))

    def add_group(self, group: Element, key: str, server: str, container: Element) -> Context:
        """Note the Observations that a report or a panel lists under `key`."""
        context = self._context(group, server, container)
        name = key, get(group, "id", str) or object()
        for member in each(group, key):
            literal = get(member, "reference", str)
            if literal and not literal.startswith("#"):
                self._members.append((self._references.address(literal, server), name, context))
        return context

    def apply(self, records: list[ResultRecord]) -> None:
        self._apply_specimens()
        if self._members:
            self._apply_groups(records)

    def _context(self, resource: Element, server: str, container: Element) -> Context:
        target = self._references.target
        try:
            return Context(
                target(child(resource, "subject"), server, container),
                target(child(resource, "encounter"), server, container),
                clinical_time(resource, "effective")
                or clinical_time(child(resource, "collection"), "collected"),
                _OVERRULING.get(get(resource, "status", str) or ""),
            )
        except InvalidResourceError as error:
            return Context(problem=f"In its report, panel or specimen: {error.args[0]}")

    def _apply_specimens(self) -> None:
        full = with_authorities({*self._specimens, *(address for address, _ in self._taken_from)})
        specimens = {full[address]: context for address, context in self._specimens.items()}
        for address, record in self._taken_from:
            if specimen := specimens.get(full[address]):
                specimen.apply(record)

    def _apply_groups(self, records: list[ResultRecord]) -> None:
        addressed = [(self._references.address(url, ""), record) for url, record in self.urls]
        addressed += (
            (Id(f"Observation/{record.observation}", record.version[-1], True), record)
            for record in records
        )
        full = with_authorities({one[0] for one in addressed} | {one[0] for one in self._members})
        groups: dict[Id, dict[object, Context]] = {}
        for address, group, context in self._members:
            known = groups.setdefault(full[address], {})
            if group not in known or not known[group].status:  # a withdrawal is the last version
                known[group] = context
        # Reports speak for an Observation only in what they agree on.
        agreed = {
            address: Context(
                *(x[0] if len(set(x)) == 1 else None for x in zip(*known.values(), strict=True))
            )
            for address, known in groups.items()
        }
        for address, record in addressed:
            if full[address] in agreed:
                agreed[full[address]].apply(record)
