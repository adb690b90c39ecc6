"""From the records that a reader found to a sheet with one row for each result that stands."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from roclab.limits import Limits
from roclab.tables.formats.clinical.coded_results import label_coded_results
from roclab.tables.formats.clinical.identifiers import Id, Registry, id_texts, with_authorities
from roclab.tables.formats.clinical.records import Action, Record, no_result
from roclab.tables.formats.clinical.revisions import REVISING, Revisions
from roclab.tables.sheet import SetAside, Sheet
from roclab.tables.spelling import quoted

_ALWAYS = ("subject", "test", "sign", "value", "unit", "time", "identifier", "encounter")


class Collector:
    """Gathers the records of all files, since one may correct or refer to another."""

    def __init__(self, revisions: Revisions, limits: Limits, pointer: str) -> None:
        self.revisions, self._limits, self._pointer = revisions, limits, pointer
        self._size = 0
        self.records: list[Record] = []
        self.set_aside: Counter[str] = revisions.set_aside
        self.patients, self.encounters = Registry(), Registry()
        self.record_numbers: dict[Id, Id] = {}

    def add(self, record: Record) -> None:
        self.records.append(record)
        self._size += len(record.results)
        if self._size > self._limits.rows:
            self._limits.require("rows", self._size, pointer=self._pointer)

    def resolve_identifiers(self) -> None:
        """Give each record the patient and the encounter that its identifiers lead to."""
        records = self.records
        subjects = {record.subject for record in records if record.subject}
        patients: Mapping[Any, Id] = self.patients.resolve(subjects | self.record_numbers.keys())
        encounters: Mapping[Any, Id] = self.encounters.resolve(
            {record.encounter for record in records if record.encounter}
        )
        problems: dict[Any, str] = self.patients.problems
        encounter_problems: dict[Any, str] = self.encounters.problems
        for record in records if problems or encounter_problems else ():
            if problem := problems.get(record.subject) or encounter_problems.get(record.encounter):
                record.mark_unreadable(problem)
        for record in records:
            record.subject = patients.get(record.subject)
            record.encounter = encounters.get(record.encounter)
        self.record_numbers = {
            patients[patient]: number
            for patient, number in self.record_numbers.items()
            if patients[patient].value == patient.value  # and not merged into another
        }

    def sheet(self, format: str, histories: Iterable[list[Record]], *, has_files: bool) -> Sheet:
        """`histories` holds the records of each observation."""
        standing: list[Record] = []
        unmatched: list[Record] = []
        for history in histories:
            first = history[0]
            if first.status.action in REVISING and all(x.status[0] in REVISING for x in history):
                unmatched.append(first)
            is_settled = len(history) == 1 and first.status.action is not Action.RETRACTION
            standing += history if is_settled else self.revisions.standing(history)
        if unmatched:
            standing += self._mark_near_misses(unmatched, standing)
        standing.sort(key=attrgetter("row"))
        standing.sort(key=attrgetter("message"))

        records = [record for record in standing for _ in record.results]
        columns = self._columns(records, _result_columns(standing))
        if has_files:
            columns["file"] = [record.file for record in records]
        names = (*_ALWAYS, *(x for x in columns if x not in _ALWAYS and any(columns[x])))
        return Sheet(
            format,
            names,
            [columns[name] for name in names].__getitem__,
            np.array([record.row for record in records], np.int64),
            set_aside=tuple(SetAside(*counted) for counted in sorted((+self.set_aside).items())),
        )

    def _mark_near_misses(self, unmatched: list[Record], standing: list[Record]) -> list[Record]:
        """Mark revisions of nothing that fit an earlier number's patient, test and time.

        Returns the retractions among them, which must stand so that they can refuse a study.
        """

        def key(record: Record) -> Hashable:
            return record.subject and record.subject.value, record.results[0][0].key, record.time

        # FHIR's usual way to mend a result is to retract it, and make another with a new id.
        suspects = {
            key(record): record
            for record in unmatched
            if record.results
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
                    retractions.append(suspect)
                    self.set_aside["retracted"] -= len(suspect.results)
                place = f" of {quoted(record.file)}" if record.file != suspect.file else ""
                differs = "its id" if self._is_fhir else "PID-3, the order number or OBX-4"
                suspect.mark_unreadable(
                    f"This seems to correct or retract the result in line {record.row}{place}, "
                    f"but {differs} differs. Make them agree, or remove one of the two."
                )
        return retractions

    @property
    def _is_fhir(self) -> bool:
        return self.revisions.newer_replaces

    def _may_revise(self, revision: Record, record: Record) -> bool:
        if self._is_fhir:  # whose resources need not say when they were written
            return bool(record.time) and not self.revisions.is_later(record, revision)
        return self.revisions.is_later(revision, record)

    def _columns(
        self, records: list[Record], columns: dict[str, list[Any]]
    ) -> dict[str, list[Any]]:
        subjects = [record.subject for record in records]
        known = self.record_numbers
        full = with_authorities(known.values())
        numbers: dict[Id | None, Id] = {patient: full[number] for patient, number in known.items()}
        if self._is_fhir:  # a subject that is named only by a record number
            numbers |= {one: one for one in set(subjects) if one and not one.is_resource_id}
        return {
            **columns,
            "time": [record.time for record in records],
            **_id_columns("subject", subjects),
            **_id_columns("identifier", list(map(numbers.get, subjects)), numbers.values()),
            **_id_columns("encounter", [record.encounter for record in records]),
        }


def _result_columns(records: list[Record]) -> dict[str, list[Any]]:
    results = [
        result
        if result[4] or not record.status.reason
        else (result[0], no_result(record.status.reason), *result[2:])
        for record in records
        for result in record.results
    ]
    tests = [result[0] for result in results]
    values, value_codes = label_coded_results(tests, [result[1] for result in results])
    return {
        "test": [test.aliases or test.wording for test in tests],
        "value": values,
        "sign": [result[2] for result in results],
        "unit": [result[3] for result in results],
        "test_name": [test.wording for test in tests],
        "value_codes": value_codes,
        "problem": [result[4] for result in results],
    }


def _id_columns(
    name: str, ids: Sequence[Id | None], others: Iterable[Id] = ()
) -> dict[str, list[Any]]:
    """`others` have no results, but may share a value with one who has."""
    texts: Mapping[Any, str] = id_texts(filter(None, (*ids, *others)))
    authorities = {one: one.authority for one in texts if one.authority}
    return {
        name: list(map(texts.get, ids)),
        f"{name}_authority": list(map(authorities.get, ids)) if authorities else [],
    }
