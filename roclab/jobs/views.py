"""Turns stored records into the documents that callers see."""

from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import cast

import orjson

from roclab.analysis.results import StudyResult
from roclab.jobs import failures
from roclab.jobs.documents import Batch, BatchItem, Counts, DatasetEntry, Job, Status
from roclab.jobs.records import BatchRecord, DatasetRecord, Item, JobRecord, Submission

Members = list[tuple[Item, JobRecord | None]]  # a batch's items, each with its job if it has one


def timestamp(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def path_of(submission: Submission) -> str:
    return f"/v1/{submission.plural}/{submission.id}"


def job_view(job: JobRecord, result: bytes | None) -> Job:
    path = path_of(job)
    return Job(
        id=job.id,
        status=job.status,
        progress=job.done / job.pieces,
        created_at=timestamp(job.created_at),
        finished_at=timestamp(job.finished_at) if job.finished_at else None,
        expires_at=timestamp(job.expires_at),
        # Already JSON, so it goes into the answer without being parsed.
        result=cast(StudyResult, orjson.Fragment(result)) if result else None,
        error=job.error,
        links={
            "self": path,
            "cancel": f"{path}/cancel",
            "report": f"{path}/report.html",
            "plot": f"{path}/plots/roc.svg",
            "points": f"{path}/points.csv",
        },
    )


def dataset_view(dataset: DatasetRecord) -> DatasetEntry:
    created_at, expires_at = timestamp(dataset.created_at), timestamp(dataset.expires_at)
    return DatasetEntry(id=dataset.id, created_at=created_at, expires_at=expires_at)


def counts_view(counts: Mapping[str, int]) -> Counts:
    return Counts(
        total=sum(counts.values()), **{each.value: counts.get(each, 0) for each in Status}
    )


def item_view(item: Item, job: JobRecord | None) -> BatchItem:
    if job:
        return BatchItem(id=item.id, status=job.status, job=job.id, error=job.error)
    if item.error:
        return BatchItem(id=item.id, status=Status.FAILED, job=None, error=item.error)
    return BatchItem(id=item.id, status=Status.CANCELED, job=None, error=failures.DELETED)


def batch_view(batch: BatchRecord, members: Members, *, items: bool = True) -> Batch:
    """A batch that has ended knows its counts, so in a list it needs no members."""
    views = tuple(item_view(item, job) for item, job in members)
    counts = Counter(view.status.value for view in views) or batch.counts or {}
    unfinished = [job for _, job in members if job and not job.status.ended]
    untouched = all(job.status is Status.QUEUED for _, job in members if job)
    path = path_of(batch)
    return Batch(
        id=batch.id,
        status=batch.status if batch.status.ended or untouched else Status.RUNNING,
        progress=1 - sum(1 - job.done / job.pieces for job in unfinished) / (len(views) or 1),
        counts=counts_view(counts),
        created_at=timestamp(batch.created_at),
        finished_at=timestamp(batch.finished_at) if batch.finished_at else None,
        expires_at=timestamp(batch.expires_at),
        items=views if items else (),
        links={
            "self": path,
            "cancel": f"{path}/cancel",
            "results": f"{path}/results.ndjson",
            "summary": f"{path}/summary.csv",
        },
    )
