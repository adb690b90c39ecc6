"""The counts and times of requests, summed over the API's processes."""

import mmap
import threading
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from http import HTTPStatus
from itertools import product

import numpy as np
from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "other")
BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0)
STATUSES = {status.value: column for column, status in enumerate(HTTPStatus)}
FIRST_BUCKET = len(STATUSES)


class RequestMetrics(Collector):
    """A table in memory that forked processes share, so that there are no files to lose.

    Each process writes to a copy of its own. A row stands for a method and a route, and holds a
    count for each status, a count for each bucket of time, and the sum of the times.
    """

    def __init__(self, routes: Iterable[str], processes: int) -> None:
        series = product(METHODS, sorted({*routes, "unknown"}))
        self._rows = {labels: row for row, labels in enumerate(series)}
        # On a reload, gunicorn starts the new processes before the old ones have ended.
        shape = 2 * processes, len(self._rows), FIRST_BUCKET + len(BUCKETS) + 2
        self._copies = np.frombuffer(mmap.mmap(-1, 8 * int(np.prod(shape)))).reshape(shape)
        self._writers: dict[object, int] = {}
        self._own, self._lock = 0, threading.Lock()

    def assign(self, process: object) -> None:
        """Choose the copy that the process which is forked next will write to."""
        free = set(range(len(self._copies))) - set(self._writers.values())
        self._own = self._writers[process] = min(free, default=0)

    def vacate(self, process: object) -> None:
        """Let another process carry on with the counts of one that has ended."""
        self._writers.pop(process, None)

    def record(self, method: str, route: str, status: int, seconds: float) -> None:
        row = self._copies[self._own, self._rows[method, route]]
        with self._lock:
            row[STATUSES[status]] += 1
            row[FIRST_BUCKET + bisect_left(BUCKETS, seconds)] += 1
            row[-1] += seconds

    def collect(self) -> Iterator[Metric]:
        requests = CounterMetricFamily(
            "roclab_http_requests", "Requests answered.", labels=["method", "route", "status"]
        )
        durations = HistogramMetricFamily(
            "roclab_http_request_duration_seconds",
            "From a request's headers to the end of its answer, long polls included.",
            labels=["method", "route"],
        )
        for labels, row in zip(self._rows, self._copies.sum(axis=0), strict=True):
            if row[-1]:
                for status, column in STATUSES.items():
                    if row[column]:
                        requests.add_metric([*labels, str(status)], row[column])
                counts = zip(
                    [*map(str, BUCKETS), "+Inf"], row[FIRST_BUCKET:-1].cumsum(), strict=True
                )
                durations.add_metric(labels, list(counts), row[-1])
        yield from (requests, durations)
