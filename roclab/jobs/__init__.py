"""Jobs, batches and datasets. The API uses `Jobs`; a worker process runs a `Worker`."""

from roclab.jobs.attachments import before_reading
from roclab.jobs.documents import (
    Batch,
    BatchItem,
    BatchPage,
    DatasetPage,
    Job,
    JobPage,
    QueueMetrics,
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
    "BatchPage",
    "DatasetPage",
    "Idempotency",
    "Job",
    "JobPage",
    "Jobs",
    "NotFoundError",
    "QueueFullError",
    "QueueMetrics",
    "Status",
    "StoreUnavailableError",
    "StoredDataset",
    "Worker",
    "before_reading",
]
