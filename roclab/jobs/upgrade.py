"""Brings a store that an earlier release wrote up to today's format.

Old records can be read as they are, and `save` moves one into today's indexes. So the upgrade only
saves each record once. It may be cut short, or run in several processes, while roclab serves.
"""

import logging

from roclab.jobs.lifecycle import items_of
from roclab.jobs.records import ALL, EXPIRY, BatchRecord, JobRecord, Record, decode, save
from roclab.jobs.stores.base import FORMAT, Change, Store, Transaction, atomic

log = logging.getLogger(__name__)

FORMAT_1_INDEXES = ("ready", "callbacks")  # which now exist once for each owner


def upgrade(store: Store) -> None:
    [found] = store.read(["format"])
    if int(found or 0) >= FORMAT:
        return
    for key, _ in store.scan(EXPIRY, limit=ALL):
        try:
            if isinstance(record := _save_again(store, key), BatchRecord):
                for item in items_of(store, record):
                    if item.job:
                        _save_again(store, JobRecord.key_of(item.job))
        except (ValueError, TypeError, KeyError):
            log.exception("a record cannot be read", extra={"record": key})
    old = [(name, member) for name in FORMAT_1_INDEXES for member, _ in store.scan(name, limit=ALL)]
    store.commit(Change(values={"format": b"%d" % FORMAT}, scores=dict.fromkeys(old), durable=True))


@atomic
def _save_again(transaction: Transaction, key: str) -> Record | None:
    [stored] = transaction.read([key])
    record = decode(key, stored) if stored else None
    if record and record.format < FORMAT:
        save(transaction, record)
    return record
