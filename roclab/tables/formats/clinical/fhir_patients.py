"""What Patient and Encounter resources say of whose an Observation is."""

from roclab.tables.formats.clinical.collector import Collector
from roclab.tables.formats.clinical.fhir_elements import Element, InvalidResourceError, child, each
from roclab.tables.formats.clinical.fhir_references import References, record_number, server_of
from roclab.tables.formats.clinical.identifiers import Id, Registry
from roclab.tables.spelling import quoted


class Patients:
    """Leads every reference to a Patient or an Encounter to its id, or to its replacement's."""

    def __init__(self, collector: Collector, references: References) -> None:
        self._collector, self._references = collector, references
        self._versions: dict[Id, str] = {}

    def add_encounter(self, encounter: Element, url: str) -> None:
        self._add(self._collector.encounters, encounter, url)

    def add_patient(self, patient: Element, url: str) -> None:
        self._add(self._collector.patients, patient, url)

    def _add(self, registry: Registry, resource: Element, url: str) -> None:
        own = self._references.own_address(resource, url) or record_number(resource)
        if own is None:
            return
        try:
            for address in self._references.addresses(resource, url):
                registry.link(address, own)
            if resource["resourceType"] == "Patient":
                self._read_merges(own, resource, server_of(url))
                self._read_record_number(own, resource)
        except InvalidResourceError as error:
            registry.problems[own] = f"In its {resource['resourceType']}: {error.args[0]}"

    def _read_merges(self, own: Id, patient: Element, server: str) -> None:
        for link in each(patient, "link"):
            other = self._references.target(child(link, "other"), server, patient)
            if other and link.get("type") in ("replaced-by", "refer"):
                self._collector.patients.link(own, other)
            elif other and link.get("type") == "replaces":
                self._collector.patients.link(other, own)

    def _read_record_number(self, own: Id, patient: Element) -> None:
        numbers, number = self._collector.record_numbers, record_number(patient)
        if number is None:
            return
        version = str(child(patient, "meta").get("versionId") or "").zfill(20)
        if version > self._versions.get(own, ""):
            numbers[own], self._versions[own] = number, version
        elif version == self._versions[own] and number != numbers[own]:
            raise InvalidResourceError(
                f"Two Patients with different record numbers have the id {quoted(own.value)}. "
                "Give each its own id, or send Bundles whose fullUrls name their servers."
            )
