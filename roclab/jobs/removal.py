"""Canceling and erasing, at a caller's wish or on expiry."""

import logging
import time
from contextlib import suppress

from roclab.jobs import attachments, idempotency
from roclab.jobs.documents import Status
from roclab.jobs.errors import StoreUnavailableError
from roclab.jobs.lifecycle import close_batches, end_job, items_of
from roclab.jobs.records import (
    EXPIRY,
    OPEN_BATCHES,
    BatchRecord,
    JobRecord,
    Record,
    Submission,
    decode,
    load,
    load_all,
    save,
)
from roclab.jobs.stores.base import Change, Store, Transaction, atomic

log = logging.getLogger(__name__)

JOBS_PER_COMMIT = 50
POSTPONE_SECONDS = 60


def cancel_job(store: Store, job: JobRecord) -> None:
    _cancel_jobs(store, [job.id])
    close_batches(store)


def cancel_batch(store: Store, batch: BatchRecord) -> None:
    if _mark_canceled(store, batch.id):
        for job_ids in _job_groups(store, batch):
            _cancel_jobs(store, job_ids)
        close_batches(store)


def erase(store: Store, record: Record, reason: str = "deleted") -> None:
    """Erase a record with all that belongs to it, and log that."""
    if isinstance(record, BatchRecord):
        _expire_now(store, record.id)  # so that expiry completes an erasure that is cut short
        for job_ids in _job_groups(store, record):
            _log_erasure(_erase(store, JobRecord, job_ids), reason)
    _log_erasure(_erase(store, type(record), [record.id]), reason)
    with suppress(StoreUnavailableError):  # the erasure stands, and the sweeper does this too
        close_batches(store)


def erase_expired(store: Store) -> None:
    """Erase what has expired. A record that cannot be erased is put off, and holds up no other."""
    tried: set[str] = set()
    while due := [
        key
        for key, _ in store.scan(EXPIRY, high=time.time(), limit=len(tried) + 100)
        if key not in tried
    ]:
        for key in due:
            [stored] = store.read([key])
            try:
                if stored:
                    erase(store, decode(key, stored), "expired")
                else:
                    store.commit(Change(scores={(EXPIRY, key): None}))
            except Exception:
                log.exception("an expired record could not be erased", extra={"record": key})
                tried.add(key)
                later = {(EXPIRY, key): time.time() + POSTPONE_SECONDS}
                with suppress(StoreUnavailableError):
                    store.commit(Change(expected={key: stored}, scores={**later}))


@atomic
def _cancel_jobs(transaction: Transaction, job_ids: list[str]) -> None:
    for job in load_all(transaction, JobRecord, job_ids):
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
def _expire_now(transaction: Transaction, batch_id: str) -> None:
    if (batch := load(transaction, BatchRecord, batch_id)) and not batch.has_expired:
        batch.expires_at, batch.callback_url, batch.callback_due = 0, None, None
        idempotency.release(transaction, batch)
        save(transaction, batch)
        transaction.change.erases = True  # which also lets it through on a full store


@atomic
def _erase(transaction: Transaction, kind: type[Record], record_ids: list[str]) -> list[Record]:
    transaction.change.durable = transaction.change.erases = True
    records = load_all(transaction, kind, record_ids)
    for record in records:
        if isinstance(record, JobRecord):
            _cancel(transaction, record)
        if isinstance(record, BatchRecord):
            transaction.change.scores[OPEN_BATCHES, record.id] = None
        if isinstance(record, Submission):
            idempotency.release(transaction, record)
            transaction.change.announcements.append(record.id)
        attachments.detach(transaction, record, record.attachments())
        save(transaction, record, remove=True)
    return records


def _cancel(transaction: Transaction, job: JobRecord) -> None:
    if not job.status.ended:
        end_job(transaction, job, Status.CANCELED)


def _log_erasure(records: list[Record], reason: str) -> None:
    for record in records:
        cause = reason if record.expires_at else "deleted"  # expiry may finish a batch's deletion
        fields = {record.kind: record.id, "key": record.owner, "reason": cause}
        log.info("%s erased", record.kind, extra=fields)


def _job_groups(store: Store, batch: BatchRecord) -> list[list[str]]:
    """Group a batch's jobs from the back. One commit for all would keep losing to the workers'."""
    job_ids = [item.job for item in reversed(items_of(store, batch)) if item.job]
    starts = range(0, len(job_ids), JOBS_PER_COMMIT)
    return [job_ids[start : start + JOBS_PER_COMMIT] for start in starts]
