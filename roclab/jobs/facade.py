"""Everything that the API does with jobs, batches and datasets.

`owner` is the name of the caller's key. To anyone else, an id does not exist.
"""

import logging
import math
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress

import orjson

from roclab.analysis.figures import analyse
from roclab.analysis.study import Study
from roclab.analysis.work import piece_count
from roclab.errors import InputError
from roclab.garbage import collection_paused
from roclab.jobs import admission, attachments, lookup, metrics, removal, room
from roclab.jobs.datasets import Datasets
from roclab.jobs.documents import Batch, BatchItem, BatchPage, Job, JobPage, QueueMetrics, Status
from roclab.jobs.errors import (
    MissingDataError,
    NotFoundError,
    StoreFullError,
    StoreUnavailableError,
)
from roclab.jobs.idempotency import Idempotency
from roclab.jobs.leases import WAKEFUL_SECONDS
from roclab.jobs.lifecycle import members_of
from roclab.jobs.records import CONTENT, RESULT, BatchRecord, Item, JobRecord, Submission
from roclab.jobs.stores.base import Change, Store, retry
from roclab.jobs.views import Members, batch_view, item_view, job_view
from roclab.jobs.waiting import Waiters
from roclab.schemas.derive import to_json
from roclab.schemas.problems import Problem
from roclab.schemas.stored import pack_study
from roclab.settings import Settings

log = logging.getLogger(__name__)

StudyMaker = Callable[[], Study]  # not called for a retry, or when the queue is full

DOWNLOAD_RETRY_SECONDS = 300
SMALL_STUDY_BYTES = 2**18
PROBE_SECONDS = 1  # anyone may ask whether the service is ready, and a write costs a sync


class Jobs:
    """`wake(n)` asks up to n worker processes to look for work. It must not raise."""

    def __init__(self, store: Store, settings: Settings, wake: Callable[[int], None]) -> None:
        self.datasets = Datasets(store, settings)
        self._store = store
        self._settings = settings
        self._wake = wake
        self._waiters = Waiters(store)
        self._next_probe = 0.0

    @collection_paused()
    def submit(
        self,
        owner: str,
        make_study: StudyMaker,
        *,
        idempotency: Idempotency | None = None,
        callback_url: str | None = None,
        quick_figures: Callable[[Study], bytes | None] = lambda study: to_json(analyse(study)),
    ) -> Job:
        """`quick_figures` gives the result that is shown until the job has succeeded, if any."""
        members = admission.common_members(owner, self._settings)
        job = JobRecord(**members, callback_url=callback_url, pieces=0)
        if earlier := admission.screen(self._store, self._settings, job, 1, idempotency):
            return self.get(owner, earlier)
        study = make_study()
        job.pieces = piece_count(study)
        if earlier := self._accept(job, pack_study(study), idempotency):
            return self.get(owner, earlier)
        quick = None
        try:  # the job is accepted, so no failure may keep its id from the caller
            if quick := quick_figures(study):
                with suppress(StoreUnavailableError):
                    admission.add_quick_figures(self._store, job, quick)
        except Exception:
            log.exception("a job goes without its quick figures", extra={"job": job.id})
        return job_view(job, quick)

    def get(self, owner: str, job_id: str) -> Job:
        return job_view(*lookup.find_with(self._store, JobRecord, owner, job_id, RESULT))

    def wait_for_job(self, owner: str, job_id: str, seconds: float) -> bool:
        """Wait for at most so long, and say whether the job has ended."""
        return self._wait(JobRecord, owner, job_id, seconds)

    def result(self, owner: str, job_id: str) -> tuple[Status, bytes | None]:
        """Return the result as JSON. Until the job has succeeded, it has only the quick figures."""
        job, result = lookup.find_with(self._store, JobRecord, owner, job_id, RESULT)
        return job.status, result

    def cancel(self, owner: str, job_id: str) -> Job:
        removal.cancel_job(self._store, lookup.find(self._store, JobRecord, owner, job_id))
        return self.get(owner, job_id)

    def delete(self, owner: str, job_id: str) -> None:
        removal.erase(self._store, lookup.find(self._store, JobRecord, owner, job_id))

    def page(
        self, owner: str, *, limit: int, cursor: str | None = None, status: Status | None = None
    ) -> JobPage:
        jobs, next_cursor = lookup.page(self._store, JobRecord, owner, limit, cursor, status)
        views = (job_view(job, None) for job in jobs if status in (None, job.status))
        return JobPage(jobs=tuple(views), next_cursor=next_cursor)

    @collection_paused()
    def submit_batch(
        self,
        owner: str,
        studies: Sequence[tuple[str, StudyMaker]],
        *,
        idempotency: Idempotency | None = None,
        callback_url: str | None = None,
    ) -> Batch:
        """A study whose maker raises InputError fails alone."""
        store, settings = self._store, self._settings
        common = admission.common_members(owner, settings)
        batch = BatchRecord(**common, callback_url=callback_url)
        if earlier := admission.screen(store, settings, batch, len(studies), idempotency):
            return self.get_batch(owner, earlier)
        members: Members = []
        jobs, size = [], 0
        for study_id, make_study in studies:
            try:
                study = make_study()
            except InputError as error:
                members.append((Item(study_id, error=Problem.of_input(error)), None))
                continue
            job = JobRecord(**common, batch=batch.id, pieces=piece_count(study))
            members.append((Item(study_id, job.id), job))
            jobs.append((job, {CONTENT: (packed := pack_study(study))}))
            size += len(packed)
            admission.require_batch_size(size, settings)
        items = {CONTENT: orjson.dumps([item for item, _ in members])}
        if earlier := admission.accept(store, [(batch, items), *jobs], idempotency):
            return self.get_batch(owner, earlier)
        self._wake_workers(sum(job.pieces for job, _ in jobs))
        return batch_view(batch, members)

    def get_batch(self, owner: str, batch_id: str) -> Batch:
        return batch_view(*self._load_batch(owner, batch_id))

    def wait_for_batch(self, owner: str, batch_id: str, seconds: float) -> bool:
        """Wait for at most so long, and say whether the batch has ended."""
        return self._wait(BatchRecord, owner, batch_id, seconds)

    def batch_page(self, owner: str, *, limit: int, cursor: str | None = None) -> BatchPage:
        batches, next_cursor = lookup.page(self._store, BatchRecord, owner, limit, cursor)
        views = (
            batch_view(batch, [] if batch.counts else members_of(self._store, batch), items=False)
            for batch in batches
        )
        return BatchPage(batches=tuple(views), next_cursor=next_cursor)

    def batch_results(self, owner: str, batch_id: str) -> Iterator[tuple[BatchItem, bytes | None]]:
        """Yield each item, with its result as JSON if it has succeeded. Results are read lazily."""
        _, members = self._load_batch(owner, batch_id)
        return (self._item_result(*member) for member in members)

    def cancel_batch(self, owner: str, batch_id: str) -> Batch:
        removal.cancel_batch(self._store, lookup.find(self._store, BatchRecord, owner, batch_id))
        return self.get_batch(owner, batch_id)

    def delete_batch(self, owner: str, batch_id: str) -> None:
        removal.erase(self._store, lookup.find(self._store, BatchRecord, owner, batch_id))

    def metrics(self) -> QueueMetrics:
        return metrics.queue_metrics(self._store, self._settings)

    def worker_count(self) -> int:
        return len(metrics.live_workers(self._store, self._settings))

    def require_accepting(self, owners: Collection[str]) -> None:
        """Raise StoreUnavailableError unless one of these keys could submit a small job now."""
        self._store.require_durable()
        if not any(room.has_room_for_a_job(self._store, owner) for owner in owners):
            raise StoreFullError
        if time.monotonic() >= self._next_probe:
            probe = Change(values={"probe": b""}, scores={("probe", ""): 0})
            probe.add("probe", "", 1)
            probe.announcements.append("probe")
            self._store.commit(probe)
            self._next_probe = time.monotonic() + PROBE_SECONDS

    def _accept(self, job: JobRecord, study: bytes, idempotency: Idempotency | None) -> str | None:
        """A wake-up call takes about as long as a small commit, so it goes ahead of one."""
        heeded_until = -math.inf
        if len(study) < SMALL_STUDY_BYTES:
            heeded_until = time.monotonic() + WAKEFUL_SECONDS
            self._wake_workers(job.pieces)
        earlier = admission.accept(self._store, [(job, {CONTENT: study})], idempotency)
        if time.monotonic() > heeded_until:
            self._wake_workers(job.pieces)
        return earlier

    def _wake_workers(self, pieces: int) -> None:
        count = min(pieces, 2)
        if pieces > 2:
            with suppress(StoreUnavailableError):  # the work is accepted, whatever else happens
                count = min(pieces, self.worker_count())
        self._wake(count)

    def _wait(self, kind: type[Submission], owner: str, record_id: str, seconds: float) -> bool:
        def has_ended() -> bool:
            return lookup.find(self._store, kind, owner, record_id).status.ended

        return self._waiters.wait(record_id, has_ended, seconds)

    def _load_batch(self, owner: str, batch_id: str) -> tuple[BatchRecord, Members]:
        batch = lookup.find(self._store, BatchRecord, owner, batch_id)
        if members := members_of(self._store, batch):
            return batch, members
        raise NotFoundError(batch.kind)

    def _item_result(self, item: Item, job: JobRecord | None) -> tuple[BatchItem, bytes | None]:
        """The download has begun by now, so it waits through an outage and outlives a deletion."""
        if not job or job.status is not Status.SUCCEEDED:
            return item_view(item, job), None
        deadline = time.monotonic() + DOWNLOAD_RETRY_SECONDS
        try:
            result = retry(
                lambda: next(attachments.read(self._store, job, [RESULT])),
                give_up=lambda _: time.monotonic() > deadline,
            )
        except MissingDataError:
            return item_view(item, None), None
        return item_view(item, job), result
