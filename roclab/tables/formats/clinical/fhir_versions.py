"""Which Observations are versions of one another. In merged exports, ids collide."""

from collections import Counter
from collections.abc import Hashable
from typing import Any, NamedTuple

from roclab.tables.formats.clinical.records import ResultRecord
from roclab.tables.formats.clinical.revisions import REVISING, seconds
from roclab.tables.spelling import quoted


class Version(NamedTuple):
    """The parts of a record's `version`, which is a plain tuple because that is quicker to make."""

    last_updated: object
    version_id: object
    issued: object
    is_retraction: bool
    server: str


ISSUED = Version._fields.index("issued")  # a record keeps a plain tuple, which is quick to make


def read_version(version: Any) -> tuple[float | None, ...]:
    """A retraction that does not say when it was made comes last."""
    last_updated, version_id, issued, is_retraction, _ = version
    number = float(str(version_id)) if str(version_id).isdecimal() else None
    return seconds(last_updated), number, None if is_retraction else seconds(issued), is_retraction


def tell_apart(records: list[ResultRecord]) -> list[list[ResultRecord]]:
    """The versions of each Observation, among records that have one id."""
    versions = [Version(*record.version) for record in records]
    servers = {version.server for version in versions} - {""}
    numbers = {str(version.version_id or "") for version in versions}
    keys = [
        (
            record.subject,
            record.results[0][0].key if record.results else None,
            version.server if len(servers) > 1 else "",
        )
        for record, version in zip(records, versions, strict=True)
    ]
    owners = Counter(key for key in keys if key[0])
    is_history = len(servers) <= 1 and all(numbers) and len(numbers) >= len(owners)
    is_one_subject = len({subject for subject, _, _ in owners}) == 1
    is_one_address = all(version.server for version in versions)
    if len(owners) <= 1 or (is_history and (is_one_subject or is_one_address)):
        return [records]

    apart: dict[Hashable, list[ResultRecord]] = {}
    for record, key in zip(records, keys, strict=True):
        apart.setdefault(key, []).append(record)
    is_unclear = is_history or any(
        record.status.action in REVISING and owners[key] < 2 and not (key[0] and key[2])
        for record, key in zip(records, keys, strict=True)
    )
    for record in records if is_unclear else ():
        record.mark_unreadable(
            f"Observations of different subjects or tests have the id {quoted(record.observation)}"
            ", and one may or may not replace another. Give each its own id, or send only the "
            "latest version."
        )
    return list(apart.values())
