"""How jobs and batches begin and end. Each step joins its caller's transaction.

queued ──► running ──► succeeded | failed
   └──────────┴──────► canceled
"""

import time
from collections.abc import Iterable

from roclab.jobs import figures
from roclab.jobs.documents import Status
from roclab.jobs.records import READY, BatchRecord, JobRecord, Owned, Record, Submission
from roclab.jobs.stores.base import Store, Transaction
from roclab.schemas.problems import Problem


def load(transaction: Transaction, kind: type[Owned], record_id: str) -> Owned | None:
    [stored] = transaction.read(kind.key_of(record_id))
    return kind.decode(stored) if stored else None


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
    if job.batch and (batch := load(transaction, BatchRecord, job.batch)):
        batch.unfinished -= 1
        batch.succeeded += status is Status.SUCCEEDED
        update_batch(transaction, batch)


def update_batch(transaction: Transaction, batch: BatchRecord) -> None:
    if batch.unfinished:
        save(transaction, batch)
    elif batch.canceled:
        _end(transaction, batch, Status.CANCELED)
    else:
        _end(transaction, batch, Status.SUCCEEDED if batch.succeeded else Status.FAILED)


def _end(transaction: Transaction, submission: Submission, status: Status) -> None:
    submission.status = status
    submission.finished_at = time.time()
    if submission.callback_url:
        submission.callback_due = submission.finished_at
    save(transaction, submission)
    transaction.change.announcements.append(submission.id)
    transaction.change.durable = True
