"""How jobs and batches begin and end. Each step joins its caller's transaction.

queued ──► running ──► succeeded | failed
   └──────────┴──────► canceled
"""

import time
from collections.abc import Iterable

from roclab.jobs import figures
from roclab.jobs.documents import Status
from roclab.jobs.records import (
    OPEN_BATCHES,
    READY,
    BatchRecord,
    JobRecord,
    Owned,
    Record,
    Submission,
    decode_items,
)
from roclab.jobs.stores.base import Store, Transaction, atomic
from roclab.schemas.problems import Problem


def load(transaction: Transaction, kind: type[Owned], record_id: str) -> Owned | None:
    [stored] = transaction.read(kind.key_of(record_id))
    return kind.decode(stored) if stored else None


def load_jobs(store: Store, job_ids: Iterable[str]) -> list[JobRecord]:
    """Those that still exist."""
    stored = store.read([JobRecord.key_of(job_id) for job_id in job_ids])
    return [JobRecord.decode(each) for each in stored if each]


def save(transaction: Transaction, record: Record) -> None:
    """Write a new or a loaded record, and move it in the indexes to match."""
    change = transaction.change
    stored = change.values.get(record.key) or change.expected.get(record.key)
    before = record.decode(stored).places() if stored else {}
    after = record.places()
    change.values[record.key] = record.encode()
    change.scores |= {
        place: after.get(place) for place in before | after if before.get(place) != after.get(place)
    }


def current_turn(store: Store) -> float:
    """The turn that workers have reached.

    Workers take the piece with the lowest turn, and a job or a batch moves on one turn with each
    piece. A newcomer joins one turn from now, so it waits for a piece or two of each one ahead,
    however large they are (self-clocked fair queueing).
    """
    return next((turn for _, turn in store.scan(READY, limit=1)), 0)


def enqueue(transaction: Transaction, jobs: Iterable[tuple[JobRecord, bytes]]) -> None:
    """Queue jobs with their packed studies. Together they get one job's share of the workers."""
    turn = current_turn(transaction.store) + 1
    for job, study in jobs:
        job.turn = turn
        turn += job.pieces
        save(transaction, job)
        transaction.change.values[job.content_key] = study


def end_job(
    transaction: Transaction, job: JobRecord, status: Status, error: Problem | None = None
) -> None:
    """Voids every lease, so that pieces still under way are dropped, and lets go of the cases."""
    job.error = error
    job.leases = []
    _end(transaction, job, status)
    transaction.change.values |= dict.fromkeys(job.working_keys())
    figures.count_ending(transaction.change, status, time.time() - job.created_at)
    if job.batch:  # counted down without being read, so that workers do not contend for it
        transaction.change.add(OPEN_BATCHES, job.batch, -1)


def open_batch(transaction: Transaction, batch: BatchRecord, job_count: int) -> None:
    if job_count:
        save(transaction, batch)
        transaction.change.scores[OPEN_BATCHES, batch.id] = job_count
    else:
        _end(transaction, batch, Status.FAILED)


def close_batches(store: Store) -> None:
    """End the batches whose jobs have all ended. Call it after ending a job of one."""
    for batch_id, _ in store.scan(OPEN_BATCHES, high=0, limit=100):
        _close_batch(store, batch_id)


def job_ids_of(store: Store, batch: BatchRecord) -> list[str]:
    [items] = store.read([batch.content_key])
    return [item.job for item in decode_items(items) if item.job]


@atomic
def _close_batch(transaction: Transaction, batch_id: str) -> None:
    transaction.change.scores[OPEN_BATCHES, batch_id] = None
    batch = load(transaction, BatchRecord, batch_id)
    if batch and not batch.status.ended:
        jobs = load_jobs(transaction.store, job_ids_of(transaction.store, batch))
        any_succeeded = any(job.status is Status.SUCCEEDED for job in jobs)
        status = Status.SUCCEEDED if any_succeeded else Status.FAILED
        _end(transaction, batch, Status.CANCELED if batch.canceled else status)


def _end(transaction: Transaction, submission: Submission, status: Status) -> None:
    submission.status = status
    submission.finished_at = time.time()
    if submission.callback_url:
        submission.callback_due = submission.finished_at
    save(transaction, submission)
    transaction.change.announcements.append(submission.id)
    transaction.change.durable = True
