"""Metrics for monitoring. They live in the store, so every API process reports the same."""

import math
import time
from itertools import accumulate

from roclab.jobs.documents import QueueMetrics, Status
from roclab.jobs.records import ALL, QUEUED, RUNNING, WORKERS
from roclab.jobs.stores.base import Change, Store
from roclab.settings import Settings

TOTALS = "totals"
BUCKETS = (0.025, 0.1, 0.5, 2.0, 10.0, 60.0, 300.0, 1800.0, math.inf)
CLOCK_SKEW_SECONDS = 60


def count_ending(change: Change, status: Status, seconds: float) -> None:
    change.add(TOTALS, status.value, 1)
    change.add(TOTALS, "seconds", seconds)
    change.add(TOTALS, f"within {next(bound for bound in BUCKETS if seconds <= bound)}", 1)


def count_retry(change: Change) -> None:
    change.add(TOTALS, "retries", 1)


def live_workers(store: Store, settings: Settings) -> list[str]:
    """A report from the far future was made before the clock was set back, and does not count."""
    now = time.time()
    latest = now + settings.lease_seconds + CLOCK_SKEW_SECONDS
    return [name for name, _ in store.scan(WORKERS, low=now, high=latest, limit=ALL)]


def queue_metrics(store: Store, settings: Settings) -> QueueMetrics:
    totals = dict(store.scan(TOTALS, limit=100))
    waits = [time.time() - since for _, since in store.scan(QUEUED, limit=1)]
    within = accumulate(int(totals.get(f"within {bound}", 0)) for bound in BUCKETS)
    return QueueMetrics(
        queued=store.count(QUEUED),
        running=store.count(RUNNING),
        oldest_queued_seconds=max([0.0, *waits]),
        worker_processes=len(live_workers(store, settings)),
        ended={status: int(totals.get(status.value, 0)) for status in Status if status.ended},
        retries=int(totals.get("retries", 0)),
        seconds_total=totals.get("seconds", 0.0),
        seconds_buckets=dict(zip(BUCKETS, within, strict=True)),
    )
