"""Which records of an observation still stand, after corrections and retractions."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from operator import itemgetter
from typing import Any

from roclab.tables.formats.clinical.records import CORRECTED, Action, Record

REVISING = (Action.CORRECTION, Action.RETRACTION)

_Rank = tuple[float, ...]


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

    def standing(self, history: list[Record]) -> list[Record]:
        """What stands of one observation. Two final results that differ both do, as repeats."""
        by_time: dict[str | None, dict[Hashable, Record]] = {}
        corrected: set[Hashable] = set()
        latest, latest_rank = None, None

        def remove(times: Collection[str | None], reason: str) -> Iterator[Hashable]:
            for time in list(times):
                for content, record in by_time.pop(time).items():
                    self.set_aside[reason] += len(record.results)
                    yield content

        for rank, record in self.in_order(history):
            if latest and record.status.action is Action.CONFIRMATION:
                was_interim = latest.status.action is Action.INTERIM
                status = CORRECTED if was_interim else CORRECTED._replace(reason=latest.status[1])
                record = replace(latest, status=status, message=record.message)
            action, reason = record.status
            content = (record.subject, record.encounter, record.time, record.results, reason)
            # One order may hold a series, of which a revision names one member by its time.
            is_member = record.time in by_time and not self.newer_replaces
            targets = [record.time] if is_member else by_time
            if action is Action.RETRACTION:
                self.set_aside[reason or ""] += 0 if by_time else len(record.results)
                corrected.difference_update(remove(targets, reason or ""))
                latest = latest if by_time else None
                continue
            is_newer = latest_rank is not None and rank > latest_rank
            if content in by_time.get(record.time, ()) or (
                action is Action.FINAL and content in corrected and not self.newer_replaces
            ):
                self.set_aside["duplicate"] += len(record.results)
                latest_rank = rank
                continue
            if latest and self._replaces(record, latest, is_newer):
                corrected.update(remove(targets, "superseded"))
            elif latest and self._gives_way(record, latest, is_newer):
                self.set_aside["superseded"] += len(record.results)
                continue
            by_time.setdefault(record.time, {})[content] = latest = record
            latest_rank = rank
        return [record for records in by_time.values() for record in records.values()]

    def in_order(self, records: Collection[Record]) -> list[tuple[_Rank, Record]]:
        """The records, oldest first, by the parts of a version that all of them state."""
        versions = [self.read_version(record.version) for record in records]
        stated: list[Any] = [part for part in zip(*versions, strict=True) if None not in part]
        ranks = zip(*stated, strict=True) if stated else [()] * len(records)
        return sorted(zip(ranks, records, strict=True), key=itemgetter(0))

    def is_later(self, record: Record, other: Record) -> bool:
        return self.in_order([record, other])[0][1] is other

    def _replaces(self, record: Record, latest: Record, is_newer: bool) -> bool:
        if latest.status.action is Action.INTERIM or (is_newer and self.newer_replaces):
            return True
        if record.status.action is not Action.CORRECTION:
            return False
        if is_newer or latest.status.action is not Action.CORRECTION:
            return record.message != latest.message or record.time == latest.time
        # Of two corrections with one version, only a file of messages says which came last.
        return (
            not self.newer_replaces
            and record.file == latest.file
            and record.message != latest.message
        )

    @staticmethod
    def _gives_way(record: Record, latest: Record, is_newer: bool) -> bool:
        if record.message == latest.message and record.time != latest.time:
            return False
        return record.status.action is Action.INTERIM or (
            record.status.action is Action.FINAL
            and latest.status.action is Action.CORRECTION
            and not is_newer
        )
