"""Finding and listing records for a caller. To any other key, an id does not exist."""

from contextlib import suppress

from roclab.errors import Fault, InputError
from roclab.jobs import attachments
from roclab.jobs.documents import Status
from roclab.jobs.errors import MissingDataError, NotFoundError
from roclab.jobs.records import ID, AnyRecord, listing_score, load_all
from roclab.jobs.stores.base import Store


def find(store: Store, kind: type[AnyRecord], owner: str, record_id: str) -> AnyRecord:
    return _read(store, kind, owner, record_id)[0]


def find_with(
    store: Store, kind: type[AnyRecord], owner: str, record_id: str, attachment: str
) -> tuple[AnyRecord, bytes | None]:
    """Return a record and one of its attachments, as they stood at one moment."""
    tried = None
    while True:
        record, [value] = _read(store, kind, owner, record_id, attachment)
        if (chunks := record.chunked.get(attachment)) is None:
            return record, value
        if chunks == tried:
            raise MissingDataError
        with suppress(MissingDataError):  # it was replaced or erased while it was being read
            return record, attachments.read_chunks(store, chunks)
        tried = chunks


def page(
    store: Store,
    kind: type[AnyRecord],
    owner: str,
    limit: int,
    cursor: str | None,
    status: Status | None = None,
) -> tuple[list[AnyRecord], str | None]:
    """Return some of an owner's records, newest first, and the cursor of the next page."""
    if cursor is not None and not ID.fullmatch(cursor):
        message = "The cursor must be the next_cursor of an earlier page."
        raise InputError("invalid_cursor", Fault(message))
    start = listing_score(cursor or "f" * 34)
    ids = [each for each, _ in store.scan(kind.listing(owner, status), low=start, limit=limit + 1)]
    records = [each for each in load_all(store, kind, ids[:limit]) if not each.has_expired]
    return records, ids[limit] if len(ids) > limit else None


def _read(
    store: Store, kind: type[AnyRecord], owner: str, record_id: str, *names: str
) -> tuple[AnyRecord, list[bytes | None]]:
    if ID.fullmatch(record_id):
        key = kind.key_of(record_id)
        stored, *values = store.read([key, *(f"{key}:{name}" for name in names)])
        if stored and (record := kind.decode(stored)).owner == owner and not record.has_expired:
            return record, values
    raise NotFoundError(kind.kind)
