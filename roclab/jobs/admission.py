"""What a submission must pass before it is accepted, and the commit that accepts it."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from roclab import logs
from roclab.errors import Fault, InputError
from roclab.jobs import callbacks, figures
from roclab.jobs.errors import QueueFullError, StoreUnavailableError
from roclab.jobs.idempotency import Idempotency
from roclab.jobs.lifecycle import enqueue, open_batch
from roclab.jobs.records import QUEUED, BatchRecord, JobRecord, Submission
from roclab.jobs.stores.base import Store, Transaction, atomic
from roclab.settings import Settings

log = logging.getLogger(__name__)


class Admission:
    def __init__(self, store: Store, settings: Settings, wake: Callable[[int], None]) -> None:
        self._store = store
        self._settings = settings
        self._wake = wake

    def stamp(self, owner: str) -> dict[str, Any]:
        """The members that a submission's records share."""
        now = time.time()
        return {
            "owner": owner,
            "created_at": now,
            "expires_at": now + self._settings.retention_seconds,
            "request_id": logs.request_id.get(),
        }

    def screen(
        self, submission: Submission, job_count: int, idempotency: Idempotency | None
    ) -> str | None:
        """The checks that come before reading any data. Returns an earlier try's id, if any."""
        transaction = Transaction(self._store)
        if idempotency and (earlier := idempotency.earlier_id(transaction, submission)):
            return earlier
        if submission.callback_url is not None:
            callbacks.require_listed(submission.callback_url, self._settings)
        if self._store.count(QUEUED) + job_count > self._settings.max_queue_depth:
            raise QueueFullError(self._settings.max_queue_depth)
        return None

    def require_batch_size(self, size: int) -> None:
        if size > (allowed := self._settings.max_batch_bytes):
            message = (
                f"The studies' cases take more than the limit of {allowed:,} bytes a batch. "
                "Send smaller batches, or have the operator raise ROCLAB_MAX_BATCH_BYTES."
            )
            raise InputError("limit_exceeded", Fault(message, "/studies"))

    def accept(
        self,
        submission: Submission,
        jobs: Sequence[tuple[JobRecord, bytes]],
        attachments: Mapping[str, bytes],
        idempotency: Idempotency | None,
    ) -> str | None:
        """Store it all durably and wake workers, unless a concurrent try won: then its id."""
        contents = [*attachments.values(), *(study for _, study in jobs)]
        self._store.require_room(sum(map(len, contents)))
        if earlier := _commit(self._store, submission, jobs, attachments, idempotency):
            return earlier
        self._wake(self._useful_workers(sum(job.pieces for job, _ in jobs)))
        log.info("%s accepted", submission.kind, extra={submission.kind: submission.id})
        return None

    def _useful_workers(self, pieces: int) -> int:
        if pieces > 2:
            with suppress(StoreUnavailableError):  # it is accepted now, whatever else happens
                return min(pieces, len(figures.live_workers(self._store)))
        return min(pieces, 2)


@atomic
def _commit(
    transaction: Transaction,
    submission: Submission,
    jobs: Sequence[tuple[JobRecord, bytes]],
    attachments: Mapping[str, bytes],
    idempotency: Idempotency | None,
) -> str | None:
    if idempotency:
        if earlier := idempotency.earlier_id(transaction, submission):
            return earlier
        idempotency.bind(transaction, submission)
    enqueue(transaction, jobs)
    if isinstance(submission, BatchRecord):
        open_batch(transaction, submission, len(jobs))
    transaction.change.values |= attachments
    transaction.change.durable = True
    return None
