"""How jobs and batches begin and end. Each step joins its caller's transaction.

queued ──► running ──► succeeded | failed
   └──────────┴──────► canceled
"""

import time
from collections import Counter
from collections.abc import Sequence

from roclab.jobs import attachments, metrics
from roclab.jobs.documents import Status
from roclab.jobs.errors import MissingDataError
from roclab.jobs.records import (
    CONTENT,
    OPEN_BATCHES,
    READY,
    RESULT,
    BatchRecord,
    Item,
    JobRecord,
    Submission,
    decode_items,
    load,
    load_all,
    owned,
    save,
)
from roclab.jobs.stores.base import Store, Transaction, atomic
from roclab.jobs.views import Members, item_view
from roclab.schemas.problems import Problem


def current_turn(store: Store, owner: str) -> float:
    """Return the turn that workers have reached among an owner's jobs.

    Workers take the piece with the lowest turn, and a job or a batch moves on one turn with each
    piece. A newcomer joins one turn from now, so it waits for a piece or two of each one ahead,
    however large they are. This is known as self-clocked fair queueing.
    """
    return next((turn for _, turn in store.scan(owned(READY, owner), limit=1)), 0)


def assign_turns(store: Store, jobs: Sequence[JobRecord]) -> None:
    """Line up new jobs one behind another, so that together they get the share of one job."""
    turn = current_turn(store, jobs[0].owner) + 1 if jobs else 0
    for job in jobs:
        job.turn = turn
        turn += job.pieces


def end_job(
    transaction: Transaction, job: JobRecord, status: Status, error: Problem | None = None
) -> None:
    """End a job and delete its cases. Its leases go too, so pieces under way are dropped."""
    job.error = error
    job.leases = []
    attachments.detach(transaction, job, [CONTENT, *job.outputs()])
    result = job.chunked.get(RESULT) or transaction.change.values.get(f"{job.key}:{RESULT}")
    job.stored_bytes = attachments.size_of(result or b"")  # small quick figures go uncounted
    _end(transaction, job, status)
    metrics.count_ending(transaction.change, status, max(time.time() - job.created_at, 0))
    if job.batch:  # counted down without being read, so that workers do not contend for it
        transaction.change.add(OPEN_BATCHES, job.batch, -1)


def open_batch(transaction: Transaction, batch: BatchRecord, job_count: int) -> None:
    if job_count:
        transaction.change.scores[OPEN_BATCHES, batch.id] = job_count
    else:
        _end(transaction, batch, Status.FAILED)


def close_batches(store: Store) -> None:
    """End the batches whose jobs have all ended. Call this after ending a job of a batch."""
    for batch_id, _ in store.scan(OPEN_BATCHES, high=0, limit=100):
        _close_batch(store, batch_id)


def items_of(store: Store, batch: BatchRecord) -> list[Item]:
    """Return a batch's items, or none if it has just been erased."""
    try:
        return decode_items(*attachments.read(store, batch, [CONTENT]))
    except MissingDataError:
        return []


def members_of(store: Store, batch: BatchRecord) -> Members:
    items = items_of(store, batch)
    job_ids = [item.job for item in items if item.job]
    jobs = {job.id: job for job in load_all(store, JobRecord, job_ids)}
    return [(item, jobs.get(item.job or "")) for item in items]


def counts_of(store: Store, batch: BatchRecord) -> dict[str, int]:
    """Count a batch's studies by status, as of its end if it has ended."""
    return batch.counts or Counter(
        item_view(*member).status.value for member in members_of(store, batch)
    )


@atomic
def _close_batch(transaction: Transaction, batch_id: str) -> None:
    transaction.change.scores[OPEN_BATCHES, batch_id] = None
    batch = load(transaction, BatchRecord, batch_id)
    if batch and not batch.status.ended:
        batch.counts = counts_of(transaction.store, batch)
        status = Status.SUCCEEDED if batch.counts.get(Status.SUCCEEDED) else Status.FAILED
        _end(transaction, batch, Status.CANCELED if batch.canceled else status)


def _end(transaction: Transaction, submission: Submission, status: Status) -> None:
    submission.status = status
    submission.finished_at = time.time()
    if submission.callback_url:
        submission.callback_due = submission.finished_at
    save(transaction, submission)
    transaction.change.announcements.append(submission.id)
    transaction.change.durable = True
