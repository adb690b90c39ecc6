"""Everything that the API does with jobs, batches and datasets.

`owner` is the name of the caller's key: to anyone else, an id does not exist.
"""

from collections.abc import Callable, Iterator, Sequence

import orjson

from roclab.analysis.runner import analyse
from roclab.analysis.study import Study
from roclab.analysis.work import piece_count
from roclab.errors import Fault, InputError
from roclab.jobs import figures, removal
from roclab.jobs.admission import Admission
from roclab.jobs.datasets import Datasets
from roclab.jobs.documents import Batch, BatchItem, Job, JobPage, QueueFigures, Status
from roclab.jobs.idempotency import Idempotency
from roclab.jobs.lifecycle import load_jobs
from roclab.jobs.records import (
    CONTENT,
    ID,
    RESULT,
    BatchRecord,
    Item,
    JobRecord,
    Submission,
    decode_items,
    find,
    listing,
    listing_score,
)
from roclab.jobs.stores.base import Store, read_each
from roclab.jobs.views import batch_view, item_view, job_view
from roclab.jobs.waiting import Waiters
from roclab.schemas.derive import to_json
from roclab.schemas.problems import Problem
from roclab.schemas.stored import pack_study
from roclab.settings import Settings

StudyMaker = Callable[[], Study]  # not called for a retry, or when the queue is full


class Jobs:
    """`wake(n)` asks up to n worker processes to look for work; it may fail silently."""

    def __init__(self, store: Store, settings: Settings, wake: Callable[[int], None]) -> None:
        self.datasets = Datasets(store, settings)
        self._store = store
        self._admission = Admission(store, settings, wake)
        self._waiters = Waiters(store)

    def submit(
        self,
        owner: str,
        make_study: StudyMaker,
        *,
        idempotency: Idempotency | None = None,
        callback_url: str | None = None,
    ) -> Job:
        job = JobRecord(**self._admission.stamp(owner), callback_url=callback_url, pieces=0)
        if earlier := self._admission.screen(job, 1, idempotency):
            return self.get(owner, earlier)
        study = make_study()
        quick = to_json(analyse(study))
        job.pieces = piece_count(study)
        jobs = [(job, pack_study(study))]
        if earlier := self._admission.accept(job, jobs, {job.result_key: quick}, idempotency):
            return self.get(owner, earlier)
        return job_view(job, quick)

    def get(self, owner: str, job_id: str, *, wait: float = 0) -> Job:
        """The job as it stands once it has ended, or after `wait` seconds."""
        self._await_end(JobRecord, owner, job_id, wait)
        return job_view(*find(self._store, JobRecord, owner, job_id, RESULT))

    def result(self, owner: str, job_id: str) -> tuple[Status, bytes | None]:
        """The result as JSON. Until the job has succeeded, it is the quick figures at most."""
        job, result = find(self._store, JobRecord, owner, job_id, RESULT)
        return job.status, result

    def cancel(self, owner: str, job_id: str) -> Job:
        removal.cancel_job(self._store, find(self._store, JobRecord, owner, job_id)[0])
        return self.get(owner, job_id)

    def delete(self, owner: str, job_id: str) -> None:
        removal.erase(self._store, find(self._store, JobRecord, owner, job_id)[0])

    def page(self, owner: str, *, limit: int, cursor: str | None = None) -> JobPage:
        if cursor is not None and not ID.fullmatch(cursor):
            message = "The cursor must be the next_cursor of an earlier page."
            raise InputError("invalid_cursor", Fault(message))
        start = listing_score(cursor or "f" * 34)
        ids = [each for each, _ in self._store.scan(listing(owner), low=start, limit=limit + 1)]
        jobs = load_jobs(self._store, ids[:limit])
        return JobPage(
            jobs=tuple(job_view(job, None) for job in jobs if not job.has_expired),
            next_cursor=ids[limit] if len(ids) > limit else None,
        )

    def submit_batch(
        self,
        owner: str,
        studies: Sequence[tuple[str, StudyMaker]],
        *,
        idempotency: Idempotency | None = None,
        callback_url: str | None = None,
    ) -> Batch:
        """A study whose maker raises InputError fails alone."""
        stamp = self._admission.stamp(owner)
        batch = BatchRecord(**stamp, callback_url=callback_url)
        if earlier := self._admission.screen(batch, len(studies), idempotency):
            return self.get_batch(owner, earlier)
        members: list[tuple[Item, JobRecord | None]] = []
        jobs, size = [], 0
        for study_id, make_study in studies:
            try:
                study = make_study()
            except InputError as error:
                members.append((Item(study_id, error=Problem.of_input(error)), None))
                continue
            job = JobRecord(**stamp, batch=batch.id, pieces=piece_count(study))
            members.append((Item(study_id, job.id), job))
            jobs.append((job, pack_study(study)))
            size += len(jobs[-1][1])
            self._admission.require_batch_size(size)
        items = {batch.content_key: orjson.dumps([item for item, _ in members])}
        if earlier := self._admission.accept(batch, jobs, items, idempotency):
            return self.get_batch(owner, earlier)
        return batch_view(batch, members)

    def get_batch(self, owner: str, batch_id: str, *, wait: float = 0) -> Batch:
        self._await_end(BatchRecord, owner, batch_id, wait)
        return batch_view(*self._load_batch(owner, batch_id))

    def batch_results(self, owner: str, batch_id: str) -> Iterator[tuple[BatchItem, bytes | None]]:
        """Each item, with its result as JSON if it has succeeded. Results are read as needed."""
        _, members = self._load_batch(owner, batch_id)
        succeeded = {job.id: job for _, job in members if job and job.status is Status.SUCCEEDED}
        results = read_each(self._store, [job.result_key for job in succeeded.values()])
        return (
            (item_view(item, job), next(results) if item.job in succeeded else None)
            for item, job in members
        )

    def cancel_batch(self, owner: str, batch_id: str) -> Batch:
        removal.cancel_batch(self._store, find(self._store, BatchRecord, owner, batch_id)[0])
        return self.get_batch(owner, batch_id)

    def delete_batch(self, owner: str, batch_id: str) -> None:
        removal.erase(self._store, find(self._store, BatchRecord, owner, batch_id)[0])

    def figures(self) -> QueueFigures:
        return figures.queue_figures(self._store)

    def _await_end(self, kind: type[Submission], owner: str, record_id: str, wait: float) -> None:
        def has_ended() -> bool:
            return find(self._store, kind, owner, record_id)[0].status.ended

        if wait > 0:
            self._waiters.wait(record_id, has_ended, wait)

    def _load_batch(
        self, owner: str, batch_id: str
    ) -> tuple[BatchRecord, list[tuple[Item, JobRecord | None]]]:
        batch, content = find(self._store, BatchRecord, owner, batch_id, CONTENT)
        items = decode_items(content)
        job_ids = [item.job for item in items if item.job]
        jobs = {job.id: job for job in load_jobs(self._store, job_ids)}
        return batch, [(item, jobs.get(item.job or "")) for item in items]
