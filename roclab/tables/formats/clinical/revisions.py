"""Which records of an observation still stand, after corrections and retractions."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from operator import itemgetter
from typing import Any

from roclab.tables.formats.clinical.records import Action, ResultRecord, ResultStatus

REVISING = (Action.CORRECTION, Action.RETRACTION)

_Rank = tuple[float, ...]
_UNCLEAR_MEMBER = (
    "This corrects one of several results with the same order, OBX-3 and OBX-4, but has the time "
    "of none. Give it the OBX-14 of the result that it replaces."
)


def seconds(time: object) -> float | None:
    """An ISO 8601 time as seconds since 1970. One without a zone counts as UTC."""
    try:
        moment = datetime.fromisoformat(str(time))
    except ValueError:
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


@dataclass
class Revisions:
    """A format's rules for versions, and the count of the results that they have set aside."""

    # A record's version as numbers, the weightiest first, with None for what it does not state.
    read_version: Callable[[Any], tuple[float | None, ...]]
    newer_replaces: bool  # whether a later version replaces an earlier one without saying so
    set_aside: Counter[str] = field(default_factory=Counter)

    def standing(self, history: list[ResultRecord]) -> list[ResultRecord]:
        """What stands of one observation. Two final results that differ both do, as repeats."""
        by_time: dict[str | None, dict[Hashable, tuple[_Rank, ResultRecord]]] = {}
        superseded: set[Hashable] = set()

        def remove(times: Collection[str | None], reason: str) -> list[Hashable]:
            gone = [item for time in list(times) for item in by_time.pop(time).items()]
            self.set_aside[reason] += sum(len(record.results) for _, (_, record) in gone)
            return [content for content, _ in gone]

        for rank, record in self.in_order(history):
            # An HL7 order may hold a series, of which a revision names one member by its time.
            is_member = record.time in by_time and not self.newer_replaces
            times = [record.time] if is_member else by_time.keys()
            if record.status.action is Action.RETRACTION:
                reason = record.status.reason or ""
                self.set_aside[reason] += 0 if by_time else len(record.results)
                superseded.difference_update(remove(times, reason))
                continue
            if by_time:
                old_rank, old = next(reversed(by_time[next(reversed(times))].values()))
                if record.status.action is Action.CONFIRMATION:
                    kept = None if old.status.action is Action.INTERIM else old.status.reason
                    record = replace(old, status=ResultStatus(Action.CORRECTION, kept))
                if record.status.action is Action.FINAL and _content(record) in superseded:
                    self.set_aside["duplicate"] += len(record.results)
                    continue
                if _content(record) in by_time.get(record.time, ()):
                    self.set_aside["duplicate"] += len(record.results)
                elif record.message == old.message and record.time != old.time:
                    pass  # another member of the series
                elif self._replaces(record, old, rank > old_rank):
                    is_revision = self.newer_replaces or record.status.action is Action.CORRECTION
                    if is_revision and len(times) > 1 and not self.newer_replaces:
                        record.mark_unreadable(_UNCLEAR_MEMBER)
                    gone = remove(times if is_revision else [old.time], "superseded")
                    superseded.update(() if self.newer_replaces else gone)
                elif _gives_way(record, old, rank > old_rank):
                    self.set_aside["superseded"] += len(record.results)
                    continue
            by_time.setdefault(record.time, {})[_content(record)] = rank, record
        return [record for records in by_time.values() for _, record in records.values()]

    def in_order(self, records: Collection[ResultRecord]) -> list[tuple[_Rank, ResultRecord]]:
        """The records, oldest first, by the parts of a version that all of them state."""
        versions = [self.read_version(record.version) for record in records]
        stated: list[Any] = [part for part in zip(*versions, strict=True) if None not in part]
        ranks = zip(*stated, strict=True) if stated else [()] * len(records)
        return sorted(zip(ranks, records, strict=True), key=itemgetter(0))

    def is_later(self, record: ResultRecord, other: ResultRecord) -> bool:
        return self.in_order([record, other])[0][1] is other

    def _replaces(self, record: ResultRecord, old: ResultRecord, is_newer: bool) -> bool:
        if old.status.action is Action.INTERIM or (is_newer and self.newer_replaces):
            return True
        if record.status.action is not Action.CORRECTION:
            return False
        if is_newer or old.status.action is not Action.CORRECTION:
            return True
        # Of two corrections with one version, only a file of messages says which came last.
        return not self.newer_replaces and record.file == old.file and record.message != old.message


def _gives_way(record: ResultRecord, old: ResultRecord, is_newer: bool) -> bool:
    if record.status.action is Action.FINAL:
        return old.status.action is Action.CORRECTION and not is_newer
    return record.status.action is Action.INTERIM


def _content(record: ResultRecord) -> Hashable:
    return record.subject, record.encounter, record.time, record.results, record.status.reason
