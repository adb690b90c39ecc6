"""What new work must pass before it is accepted, and the commit that accepts it."""

import logging
import time
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from roclab import logs
from roclab.errors import Fault, InputError
from roclab.jobs import callbacks, room
from roclab.jobs.attachments import Staged, Staging, attach, size_of
from roclab.jobs.documents import Status
from roclab.jobs.errors import QueueFullError
from roclab.jobs.idempotency import Idempotency
from roclab.jobs.lifecycle import assign_turns, open_batch
from roclab.jobs.records import (
    QUEUED_JOBS,
    RESULT,
    BatchRecord,
    JobRecord,
    Record,
    Submission,
    load,
    owner_totals,
    save,
)
from roclab.jobs.stores.base import Store, Transaction, atomic
from roclab.settings import Settings

log = logging.getLogger(__name__)


def common_members(owner: str, settings: Settings) -> dict[str, Any]:
    """Return the members that the records of one submission share."""
    now = time.time()
    return {
        "owner": owner,
        "created_at": now,
        "expires_at": now + settings.retention_seconds,
        "request_id": logs.request_id.get(),
    }


def screen(
    store: Store,
    settings: Settings,
    submission: Submission,
    job_count: int,
    idempotency: Idempotency | None,
) -> str | None:
    """Make the checks that come before reading any data. Return an earlier try's id, if any."""
    if idempotency and (earlier := idempotency.earlier_id(Transaction(store), submission)):
        return earlier
    if submission.callback_url is not None:
        callbacks.require_listed(submission.callback_url, settings)
    queued = owner_totals(store, QUEUED_JOBS).get(submission.owner, 0)
    if queued + job_count > settings.max_queue_depth:
        raise QueueFullError(settings.max_queue_depth)
    return None


def require_batch_size(size: int, settings: Settings) -> None:
    if size > settings.max_batch_bytes:
        message = (
            f"The studies' cases take more than the limit of {settings.max_batch_bytes:,} bytes a "
            "batch. Send smaller batches, or have the operator raise ROCLAB_MAX_BATCH_BYTES."
        )
        raise InputError("limit_exceeded", Fault(message, "/studies"))


def accept(
    store: Store,
    records: Sequence[tuple[Record, Mapping[str, bytes]]],
    idempotency: Idempotency | None = None,
) -> str | None:
    """Store a job, a dataset, or a batch followed by its jobs, each with its attachments.

    If a concurrent try with the same idempotency key came first, return its id instead.
    """
    first = records[0][0]
    require_room = partial(room.require_for_new_work, store, first.owner)
    require_room(sum(len(value) for _, values in records for value in values.values()))
    with Staging(store, require_room) as staging:
        staged = [
            (record, {name: staging.stage(value) for name, value in values.items()})
            for record, values in records
        ]
        store.require_durable()
        if earlier := _commit(store, staged, idempotency):
            return earlier
    log.info("%s accepted", first.kind, extra={first.kind: first.id, "key": first.owner})
    return None


def add_quick_figures(store: Store, job: JobRecord, result: bytes) -> None:
    """Store the result that an accepted job shows until it has succeeded."""
    with Staging(store, partial(room.require_for_new_work, store, job.owner)) as staging:
        _attach_quick_figures(store, job.id, staging.stage(result))


@atomic
def _attach_quick_figures(transaction: Transaction, job_id: str, result: Staged) -> None:
    job = load(transaction, JobRecord, job_id)
    if job and job.status is not Status.SUCCEEDED:
        attach(transaction, job, RESULT, result)
        job.stored_bytes += size_of(result)
        save(transaction, job)
        transaction.change.durable = True


@atomic
def _commit(
    transaction: Transaction,
    records: Sequence[tuple[Record, Mapping[str, Staged]]],
    idempotency: Idempotency | None,
) -> str | None:
    first = records[0][0]
    if idempotency and isinstance(first, Submission):
        if earlier := idempotency.earlier_id(transaction, first):
            return earlier
        idempotency.bind(transaction, first)
    jobs = [record for record, _ in records if isinstance(record, JobRecord)]
    assign_turns(transaction.store, jobs)
    for record, values in records:
        record.chunked, record.stored_bytes = {}, sum(map(size_of, values.values()))
        for name, value in values.items():
            attach(transaction, record, name, value)
        save(transaction, record)
    if isinstance(first, BatchRecord):
        open_batch(transaction, first, len(jobs))
    transaction.change.durable = True
    return None
