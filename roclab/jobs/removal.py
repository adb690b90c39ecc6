"""Canceling and erasing, at a caller's wish or on expiry."""

import time

from roclab.jobs import idempotency
from roclab.jobs.documents import Status
from roclab.jobs.lifecycle import close_batches, end_job, job_ids_of, load, save
from roclab.jobs.records import EXPIRY, BatchRecord, JobRecord, Owned, Record, Submission, decode
from roclab.jobs.stores.base import Store, Transaction, atomic

JOBS_PER_COMMIT = 50


def cancel_job(store: Store, job: JobRecord) -> None:
    _cancel_jobs(store, [job.id])
    close_batches(store)


def cancel_batch(store: Store, batch: BatchRecord) -> None:
    """From the back and in groups: one commit for all would keep losing to the workers'."""
    if _mark_canceled(store, batch.id):
        for job_ids in reversed(_job_groups(store, batch)):
            _cancel_jobs(store, job_ids)
        close_batches(store)


def erase(store: Store, record: Record) -> None:
    """A batch goes after its jobs, so that expiry completes an erasure that was cut short."""
    if isinstance(record, BatchRecord):
        cancel_batch(store, record)
        for job_ids in _job_groups(store, record):
            _erase(store, JobRecord, job_ids)
    _erase(store, type(record), [record.id])
    close_batches(store)


def erase_expired(store: Store) -> None:
    while expired := _expired(store):
        for record in expired:
            erase(store, record)


@atomic
def _cancel_jobs(transaction: Transaction, job_ids: list[str]) -> None:
    for job in _load_all(transaction, JobRecord, job_ids):
        _cancel(transaction, job)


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
    for record in _load_all(transaction, kind, record_ids):
        if isinstance(record, JobRecord):
            _cancel(transaction, record)
        if isinstance(record, Submission):
            idempotency.release(transaction, record)
        change.values |= dict.fromkeys([record.key, *record.attachments()])
        change.scores |= dict.fromkeys(record.places())


def _cancel(transaction: Transaction, job: JobRecord) -> None:
    if not job.status.ended:
        end_job(transaction, job, Status.CANCELED)


def _load_all(transaction: Transaction, kind: type[Owned], record_ids: list[str]) -> list[Owned]:
    stored = transaction.read(*map(kind.key_of, record_ids))
    return [kind.decode(each) for each in stored if each]


def _expired(store: Store) -> list[Record]:
    keys = [key for key, _ in store.scan(EXPIRY, high=time.time(), limit=100)]
    return [decode(key, each) for key, each in zip(keys, store.read(keys), strict=True) if each]


def _job_groups(store: Store, batch: BatchRecord) -> list[list[str]]:
    job_ids = job_ids_of(store, batch)
    starts = range(0, len(job_ids), JOBS_PER_COMMIT)
    return [job_ids[start : start + JOBS_PER_COMMIT] for start in starts]
