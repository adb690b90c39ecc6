"""From stored records to the documents that callers see."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import cast

import orjson

from roclab.analysis.results import Result
from roclab.jobs import failures
from roclab.jobs.documents import Batch, BatchItem, Counts, Job, Status
from roclab.jobs.records import BatchRecord, Item, JobRecord, Submission


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def path_of(submission: Submission) -> str:
    return f"/v1/{'jobs' if isinstance(submission, JobRecord) else 'batches'}/{submission.id}"


def job_view(job: JobRecord, result: bytes | None) -> Job:
    path = path_of(job)
    return Job(
        id=job.id,
        status=job.status,
        progress=job.done / job.pieces,
        created_at=moment(job.created_at),
        finished_at=moment(job.finished_at) if job.finished_at else None,
        expires_at=moment(job.expires_at),
        # Already JSON, so it goes into the answer without being parsed.
        result=cast(Result, orjson.Fragment(result)) if result else None,
        error=job.error,
        links={
            "self": path,
            "cancel": f"{path}/cancel",
            "report": f"{path}/report.html",
            "plot": f"{path}/plots/roc.svg",
            "points": f"{path}/points.csv",
        },
    )


def item_view(item: Item, job: JobRecord | None) -> BatchItem:
    if job:
        return BatchItem(id=item.id, status=job.status, job=job.id, error=job.error)
    if item.error:
        return BatchItem(id=item.id, status=Status.FAILED, job=None, error=item.error)
    return BatchItem(id=item.id, status=Status.CANCELED, job=None, error=failures.DELETED)


def batch_view(batch: BatchRecord, members: Sequence[tuple[Item, JobRecord | None]]) -> Batch:
    items = tuple(item_view(item, job) for item, job in members)
    counts = Counter(item.status for item in items)
    unfinished = [job for _, job in members if job and not job.status.ended]
    untouched = all(job.status is Status.QUEUED for _, job in members if job)
    path = path_of(batch)
    return Batch(
        id=batch.id,
        status=batch.status if batch.status.ended or untouched else Status.RUNNING,
        progress=1 - sum(1 - job.done / job.pieces for job in unfinished) / len(items),
        counts=Counts(total=len(items), **{status.value: counts[status] for status in Status}),
        created_at=moment(batch.created_at),
        finished_at=moment(batch.finished_at) if batch.finished_at else None,
        expires_at=moment(batch.expires_at),
        items=items,
        links={
            "self": path,
            "cancel": f"{path}/cancel",
            "results": f"{path}/results.ndjson",
            "summary": f"{path}/summary.csv",
        },
    )
