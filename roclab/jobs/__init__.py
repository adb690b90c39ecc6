"""Jobs, batches and datasets. The API uses `Jobs`; a worker process runs a `Worker`."""

from roclab.jobs.documents import (
    Batch,
    BatchItem,
    Job,
    JobPage,
    QueueFigures,
    Status,
    StoredDataset,
)
from roclab.jobs.errors import NotFoundError, QueueFullError, StoreUnavailableError
from roclab.jobs.facade import Jobs
from roclab.jobs.idempotency import Idempotency
from roclab.jobs.worker import Worker

__all__ = [
    "Batch",
    "BatchItem",
    "Idempotency",
    "Job",
    "JobPage",
    "Jobs",
    "NotFoundError",
    "QueueFigures",
    "QueueFullError",
    "Status",
    "StoreUnavailableError",
    "StoredDataset",
    "Worker",
]
