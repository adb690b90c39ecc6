"""A laboratory's results as they finally stand, after corrections and retractions.

The FHIR and HL7 readers both post their reports here, and get a sheet of one row per result.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from enum import Enum, auto
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from roclab.limits import Limits
from roclab.tables.sheet import SetAside, Sheet
from roclab.tables.values.absence import NO_RESULT

ALIAS_SEPARATOR = "\x1f"  # between the codes of one test
COLUMNS = ("subject", "test", "sign", "value", "unit", "time", "identifier")


class Standing(Enum):
    INTERIM = auto()  # pending or unverified: no result to rest a cutoff on
    CONFIRMATION = auto()  # the interim result has become final
    FINAL = auto()
    CORRECTION = auto()
    RETRACTION = auto()

    @property
    def revises(self) -> bool:
        return self in (Standing.CORRECTION, Standing.RETRACTION)


class Subject(NamedTuple):
    id: str | None
    authority: str = ""  # who issued the id


class Result(NamedTuple):
    test: str
    value: float | str | bool | None
    sign: str | None = None
    unit: str | None = None


class Report(NamedTuple):
    """One statement about one observation, which may have several components."""

    row: int
    version: tuple[float, ...]  # later statements have higher ones
    standing: Standing
    subject: Subject
    time: str | None
    results: tuple[Result, ...]
    absence: str | None = None  # the reason why its values, if any, do not count


def no_result(reason: str) -> str:
    return f"{NO_RESULT}: {reason}"


def _with_authority(subject: Subject) -> str:
    return f"{subject.id}^{subject.authority}"


class Ledger:
    def __init__(self, limits: Limits, pointer: str, *, newer_replaces: bool) -> None:
        """`newer_replaces`: whether a higher version is a correction even if it does not say so."""
        self._limits, self._pointer = limits, pointer
        self._newer_replaces = newer_replaces
        self._histories: dict[Hashable, list[Report]] = {}
        self._size = 0
        self.set_aside: Counter[str] = Counter()

    def post(self, identity: Hashable, report: Report) -> None:
        self._histories.setdefault(identity, []).append(report)
        self._size += len(report.results)
        self._limits.require("rows", self._size, pointer=self._pointer)

    def stray_revisions(self) -> Iterator[tuple[Report, Report]]:
        """Revisions of nothing, each with an earlier number of its subject, test and time."""

        def key(report: Report) -> Hashable:
            return report.subject.id, report.results[0].test, report.time

        histories = self._histories.values()
        strays = {
            key(history[0]): history[0]
            for history in histories
            if all(report.standing.revises and not report.absence for report in history)
        }
        for history in histories if strays else ():
            last = max(reversed(history), key=attrgetter("version"))
            is_number = last.standing is Standing.FINAL and isinstance(last.results[0].value, float)
            if is_number and (stray := strays.get(key(last))) and stray.version > last.version:
                yield stray, last

    def sheet(
        self, format: str, aliases: Mapping[Subject, Subject], identifiers: Mapping[Subject, str]
    ) -> Sheet:
        """The results that stand. `aliases` resolves references to their subjects."""
        reports = [
            report for history in self._histories.values() for report in self._settle(history)
        ]
        reports.sort(key=attrgetter("row"))
        subjects = {aliases.get(report.subject, report.subject) for report in reports}
        # Two hospitals may each have a patient 1001.
        issuers = Counter(subject.id for subject in subjects if subject.authority)
        ids = {
            subject: _with_authority(subject) if issuers[subject.id] > 1 else subject.id
            for subject in subjects
        }
        records = {
            name: record
            for subject, record in identifiers.items()
            for name in (subject.id, _with_authority(subject))
        }
        cells: list[object] = []
        rows = []
        for report in reports:
            name = ids[aliases.get(report.subject, report.subject)]
            for test, value, sign, unit in report.results:
                shown = no_result(report.absence) if report.absence else value
                cells += (name, test, sign, shown, unit, report.time, records.get(name))
                rows.append(report.row)
        columns = [cells[position :: len(COLUMNS)] for position in range(len(COLUMNS))]
        set_aside = tuple(SetAside(*counted) for counted in sorted((+self.set_aside).items()))
        return Sheet(
            format, COLUMNS, columns.__getitem__, np.array(rows, np.int64), set_aside=set_aside
        )

    def _settle(self, history: list[Report]) -> list[Report]:
        """What stands of one observation. Two final results that differ both do, as repeats."""
        if len(history) == 1 and history[0].standing is not Standing.RETRACTION:
            return history
        standing: dict[Hashable, Report] = {}

        def clear(reason: str) -> None:
            self.set_aside[reason] += sum(len(report.results) for report in standing.values())
            standing.clear()

        for report in sorted(history, key=attrgetter("version")):
            latest = next(reversed(standing.values()), None)
            if latest and report.standing is Standing.CONFIRMATION:
                absence = None if latest.standing is Standing.INTERIM else latest.absence
                report = latest._replace(standing=Standing.CORRECTION, absence=absence)
            content = (report.subject, report.time, report.results, report.absence)
            if report.standing is Standing.RETRACTION:
                if not standing:
                    standing[content] = report
                clear("retracted")
            elif content in standing:
                self.set_aside["duplicate"] += len(report.results)
            elif latest is None or self._replaces(report, latest):
                clear("superseded")
                standing[content] = report
            elif report.standing is Standing.INTERIM or (
                latest.standing is Standing.CORRECTION and latest.version == report.version
            ):
                self.set_aside["superseded"] += len(report.results)
            else:
                standing[content] = report
        return list(standing.values())

    def _replaces(self, report: Report, latest: Report) -> bool:
        is_newer = self._newer_replaces and report.version > latest.version
        return (
            is_newer
            or report.standing is Standing.CORRECTION
            or latest.standing is Standing.INTERIM
        )
