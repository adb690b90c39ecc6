"""Canceling and erasing, at a caller's wish or on expiry."""

import time

from roclab.jobs import idempotency
from roclab.jobs.documents import Status
from roclab.jobs.lifecycle import end_job, load, save
from roclab.jobs.records import (
    EXPIRY,
    BatchRecord,
    JobRecord,
    Record,
    Submission,
    decode,
    decode_items,
)
from roclab.jobs.stores.base import Store, Transaction, atomic

ERASURES_PER_COMMIT = 50


@atomic
def cancel_job(transaction: Transaction, job_id: str) -> None:
    _cancel(transaction, load(transaction, JobRecord, job_id))


def cancel_batch(store: Store, batch: BatchRecord) -> None:
    """A commit for each job: one for all of them would always lose to some worker's."""
    if _mark_canceled(store, batch.id):
        for job_id in _job_ids(store, batch):
            cancel_job(store, job_id)


def erase(store: Store, record: Record) -> None:
    """A batch goes after its jobs, so that expiry completes an erasure that was cut short."""
    if isinstance(record, BatchRecord):
        cancel_batch(store, record)
        job_ids = _job_ids(store, record)
        for start in range(0, len(job_ids), ERASURES_PER_COMMIT):
            _erase(store, JobRecord, job_ids[start : start + ERASURES_PER_COMMIT])
    _erase(store, type(record), [record.id])


def erase_expired(store: Store) -> None:
    while due := [key for key, _ in store.scan(EXPIRY, high=time.time(), limit=100)]:
        stored = {key: value for key, value in zip(due, store.read(due), strict=True) if value}
        if not stored:
            return
        for key, value in stored.items():
            erase(store, decode(key, value))


@atomic
def _mark_canceled(transaction: Transaction, batch_id: str) -> bool:
    batch = load(transaction, BatchRecord, batch_id)
    if batch is None or batch.status.ended:
        return False
    batch.canceled = True
    save(transaction, batch)
    return True


@atomic
def _erase(transaction: Transaction, kind: type[Record], record_ids: list[str]) -> None:
    change = transaction.change
    change.durable = change.erases = True
    transaction.read(*map(kind.key_of, record_ids))
    for record in filter(None, (load(transaction, kind, each) for each in record_ids)):
        if isinstance(record, JobRecord):
            _cancel(transaction, record)
        if isinstance(record, Submission):
            idempotency.release(transaction, record)
        change.values |= dict.fromkeys([record.key, *record.attachments()])
        change.scores |= dict.fromkeys(record.places())


def _cancel(transaction: Transaction, job: JobRecord | None) -> None:
    if job and not job.status.ended:
        end_job(transaction, job, Status.CANCELED)


def _job_ids(store: Store, batch: BatchRecord) -> list[str]:
    [items] = store.read([batch.content_key])
    return [item.job for item in decode_items(items) if item.job]
