"""Jobs, batches and the queue, as callers see them."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Annotated

from annotated_types import Ge, Le

from roclab.analysis.results import StudyResult
from roclab.schemas.problems import Problem

Progress = Annotated[float, Ge(0), Le(1), "The share of the work that is done."]
CreatedAt = Annotated[datetime, "When it was accepted."]
FinishedAt = Annotated[datetime | None, "When it ended."]
ExpiresAt = Annotated[datetime, "When it will be erased, with its data."]
NextCursor = Annotated[str | None, "The `cursor` of the next page; null on the last."]


class Status(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELED = "canceled"

    @property
    def ended(self) -> bool:
        return self not in (Status.QUEUED, Status.RUNNING)


@dataclass(frozen=True, kw_only=True)
class Job:
    """An analysis that workers carry out."""

    id: Annotated[str, "The job's id."]
    status: Annotated[Status, "Where the job stands."]
    progress: Progress
    created_at: CreatedAt
    finished_at: FinishedAt
    expires_at: ExpiresAt
    result: Annotated[
        StudyResult | None,
        "The whole result once the job has succeeded, and until then the quick figures. "
        "Null in lists. A study of a batch, or a very large one, has none until it has succeeded.",
    ]
    error: Annotated[Problem | None, "Why the job failed."]
    links: Annotated[dict[str, str], "Paths of the job itself and of what can be done with it."]


@dataclass(frozen=True, kw_only=True)
class JobPage:
    """Some of the caller's jobs, newest first. A batch lists its own."""

    jobs: Annotated[tuple[Job, ...], "The jobs, without their results."]
    next_cursor: NextCursor


@dataclass(frozen=True, kw_only=True)
class BatchItem:
    """One study of a batch."""

    id: Annotated[str, "The id that the caller gave the study."]
    status: Annotated[Status, "Where the study stands."]
    job: Annotated[str | None, "The id of its job; null if it was refused or has been deleted."]
    error: Annotated[Problem | None, "Why the study has no result."]


@dataclass(frozen=True, kw_only=True)
class Counts:
    """How many studies of a batch have each status."""

    total: Annotated[int, "All studies."]
    queued: Annotated[int, "Not yet started."]
    running: Annotated[int, "Under way."]
    succeeded: Annotated[int, "Ended with a result."]
    failed: Annotated[int, "Refused, or failed while running."]
    canceled: Annotated[int, "Canceled or deleted."]


@dataclass(frozen=True, kw_only=True)
class Batch:
    """Many studies, each of which succeeds or fails alone."""

    id: Annotated[str, "The batch's id."]
    status: Annotated[
        Status,
        "Once every study has ended: `canceled` if the batch was canceled, `succeeded` if any "
        "study succeeded (see `counts`), and otherwise `failed`.",
    ]
    progress: Progress
    counts: Annotated[Counts, "Over the whole batch, whichever items are shown."]
    created_at: CreatedAt
    finished_at: FinishedAt
    expires_at: ExpiresAt
    items: Annotated[
        tuple[BatchItem, ...], "The studies, in the order in which they were sent. Empty in lists."
    ]
    links: Annotated[dict[str, str], "Paths of the batch itself and of what can be done with it."]


@dataclass(frozen=True, kw_only=True)
class BatchPage:
    """Some of the caller's batches, newest first."""

    batches: Annotated[tuple[Batch, ...], "The batches, without their items."]
    next_cursor: NextCursor


@dataclass(frozen=True, kw_only=True)
class DatasetEntry:
    """A dataset in a list."""

    id: Annotated[str, "The dataset's id."]
    created_at: CreatedAt
    expires_at: ExpiresAt


@dataclass(frozen=True, kw_only=True)
class DatasetPage:
    """Some of the caller's datasets, newest first."""

    datasets: Annotated[tuple[DatasetEntry, ...], "The datasets, without their descriptions."]
    next_cursor: NextCursor


@dataclass(frozen=True, kw_only=True)
class StoredDataset(DatasetEntry):
    """An upload that is kept for later analyses. What its bytes mean is up to the caller."""

    content: bytes


@dataclass(frozen=True, kw_only=True)
class QueueMetrics:
    """The state of the whole installation, and its totals since the store was made."""

    queued: int
    running: int
    oldest_queued_seconds: float
    worker_processes: int
    ended: dict[Status, int]
    retries: int  # pieces that were run again because their worker was lost
    seconds_total: float  # from acceptance to end, summed over ended jobs
    seconds_buckets: dict[float, int]  # ended jobs that took at most so long; the last is inf
