"""From the records that a reader found to a sheet with one row for each result that stands."""

from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import chain, filterfalse
from operator import attrgetter, ne

from roclab.limits import Limits
from roclab.tables.formats.clinical.identifiers import (
    Id,
    Registry,
    have_one_issuer,
    with_authorities,
)
from roclab.tables.formats.clinical.records import FINAL, Action, ResultRecord, no_result
from roclab.tables.formats.clinical.result_sheet import result_sheet
from roclab.tables.formats.clinical.revisions import REVISING, Revisions
from roclab.tables.sheet import Sheet
from roclab.tables.spelling import quoted


class Collector:
    """Gathers the records of all files, since one may correct or refer to another."""

    def __init__(self, format: str, revisions: Revisions, limits: Limits, pointer: str) -> None:
        self._format, self._is_fhir = format, format == "fhir"
        self.revisions, self._limits, self._pointer = revisions, limits, pointer
        self._size = 0
        self.records: list[ResultRecord] = []
        self.set_aside: Counter[str] = revisions.set_aside
        self.patients, self.encounters = Registry(), Registry()
        self.record_numbers: dict[Id, Id] = {}

    def add(self, record: ResultRecord) -> None:
        self.records.append(record)
        self._size += len(record.results)
        if self._size > self._limits.rows:
            self._limits.require("rows", self._size, pointer=self._pointer)

    def resolve_identifiers(self) -> None:
        """Give each record the patient and the encounter that its identifiers lead to."""
        patients = self._resolve("subject", self.patients, self.record_numbers.keys())
        self._resolve("encounter", self.encounters, ())
        numbered = [patients.get(patient, patient) for patient in self.record_numbers]
        self.record_numbers = {
            resolved: number
            for resolved, (patient, number) in zip(
                numbered, self.record_numbers.items(), strict=True
            )
            if resolved.value == patient.value  # not merged
        }
        if self._is_fhir:  # a subject that is named only by a record number
            subjects = filter(None, map(attrgetter("subject"), self.records))
            by_number = filterfalse(attrgetter("is_resource_id"), chain(subjects, numbered))
            self.record_numbers |= {one: one for one in by_number}

    def _resolve(self, field: str, registry: Registry, others: Iterable[Id]) -> dict[Id, Id]:
        """Gives what each identifier leads to. It may leave out those that stay as they are."""
        ids = list(map(attrgetter(field), self.records))
        named = [*filter(None, ids), *others]
        if registry.is_empty and have_one_issuer(named):
            return {}
        resolved = registry.resolve(set(named))
        if registry.problems or any(map(ne, resolved, resolved.values())):
            for record, one in zip(self.records, ids, strict=True):
                setattr(record, field, resolved.get(one))
                if one in registry.problems:
                    record.mark_unreadable(registry.problems[one])
        return resolved

    def histories(self, keys: list[Hashable]) -> dict[Hashable, list[ResultRecord]]:
        """The records that share their key with another. `keys` has one for each record."""
        histories: dict[Hashable, list[ResultRecord]] = {}
        firsts: dict[Hashable, ResultRecord] = {}
        for key, record, first in zip(
            keys, self.records, map(firsts.setdefault, keys, self.records), strict=True
        ):
            if first is not record and key is not None:
                histories.setdefault(key, [first]).append(record)
        return histories

    def sheet(self, histories: list[list[ResultRecord]]) -> Sheet:
        """`histories` holds the records of each observation that has more than one."""
        grouped = {id(record) for history in histories for record in history}
        alone = [x for x in self.records if id(x) not in grouped] if grouped else self.records
        standing = [record for record in alone if record.status is FINAL]
        unmatched: list[ResultRecord] = []
        for history in (*histories, *([x] for x in alone if x.status is not FINAL)):
            if all(record.status.action in REVISING for record in history):
                unmatched.append(history[0])
            standing += self.revisions.standing(history)
        if unmatched:
            standing += self._mark_near_misses(unmatched, standing)
        standing.sort(key=attrgetter("row"))
        standing.sort(key=attrgetter("message"))

        full = with_authorities(self.record_numbers.values())
        numbers = {patient: full[number] for patient, number in self.record_numbers.items()}
        return result_sheet(self._format, standing, numbers, self.set_aside)

    def _mark_near_misses(
        self, unmatched: list[ResultRecord], standing: list[ResultRecord]
    ) -> list[ResultRecord]:
        """Mark revisions of nothing that fit an earlier number's patient, test and time.

        Returns the retractions among them, which must stand so that they can refuse a study.
        """

        def key(record: ResultRecord) -> Hashable:
            return record.subject and record.subject.value, record.results[0][0].key, record.time

        # FHIR's usual way to mend a result is to retract it, and make another with a new id.
        suspects = {
            key(record): record
            for record in unmatched
            if record.results
            and not str(record.results[0][1]).startswith(no_result(""))
            and record.status.reason in ((None,) if self._is_fhir else (None, "retracted"))
        }
        times = {record.time for record in suspects.values()}
        retractions = []
        for record in standing:
            if (
                record.time in times
                and record.status.action is Action.FINAL
                and isinstance(record.results[0][1], float)
                and (suspect := suspects.get(key(record)))
                and self._may_revise(suspect, record)
            ):
                del suspects[key(record)]
                if suspect.status.action is Action.RETRACTION:
                    suspect.status = FINAL
                    retractions.append(suspect)
                    self.set_aside["retracted"] -= len(suspect.results)
                place = f" of {quoted(record.file)}" if record.file != suspect.file else ""
                differs = "its id" if self._is_fhir else "PID-3, the order number or OBX-4"
                suspect.mark_unreadable(
                    f"This seems to correct or retract the result in line {record.row}{place}, "
                    f"but {differs} differs. Make them agree, or remove one of the two."
                )
        return retractions

    def _may_revise(self, revision: ResultRecord, record: ResultRecord) -> bool:
        if self._is_fhir:  # whose resources need not say when they were written
            return "T" in (record.time or "") and not self.revisions.is_later(record, revision)
        return self.revisions.is_later(revision, record)
