"""Health, readiness and metrics."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from flask import Response
from prometheus_client import REGISTRY, CollectorRegistry, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from roclab import __version__
from roclab.jobs import StoreUnavailableError
from roclab_service.http.answers import answer
from roclab_service.http.context import current
from roclab_service.http.openapi import operation, resource
from roclab_service.http.problems import Refusal

blueprint = resource("monitoring", "", __doc__)


@dataclass(frozen=True)
class Health:
    """A sign of life."""

    status: Annotated[str, "`alive` or `ready`."]
    version: Annotated[str, "The version of roclab."] = __version__


@blueprint.get("/healthz")
@operation(answers={200: Health}, public=True)
def get_health() -> Response:
    """Is the API alive?

    It can then answer quick analyses, whatever the state of the store and the workers.
    """
    return answer(Health("alive"))


@blueprint.get("/readyz")
@operation(answers={200: Health}, problems=(503,), public=True)
def get_readiness() -> Response:
    """Can jobs run?

    Yes if the store answers and a worker is alive, and otherwise a 503.
    """
    if not current().jobs.figures().worker_processes:
        raise Refusal(503, "no_worker", "No worker is running. Jobs will wait.", retry_after=5)
    return answer(Health("ready"))


@blueprint.get("/metrics")
@operation(answers={200: "text/plain"})
def get_metrics() -> Response:
    """Read the metrics

    In Prometheus's text format: this API's requests, and the whole installation's queue.
    """
    registry = CollectorRegistry()
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(REGISTRY)
    registry.register(QueueCollector())
    return Response(generate_latest(registry), content_type="text/plain; version=0.0.4")


class QueueCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        store_up = partial(GaugeMetricFamily, "roclab_store_up", "Whether the store answers.")
        try:
            figures = current().jobs.figures()
        except StoreUnavailableError:
            yield store_up(0)
            return
        yield store_up(1)
        for name, meaning, value in (
            ("queue_depth", "Jobs that have not started.", figures.queued),
            ("queue_age_seconds", "The longest wait among them.", figures.oldest_queued_seconds),
            ("jobs_running", "Jobs under way.", figures.running),
            ("worker_processes", "Worker processes that are alive.", figures.worker_processes),
        ):
            yield GaugeMetricFamily(f"roclab_{name}", meaning, value)
        yield CounterMetricFamily(
            "roclab_job_retries", "Pieces run again after losing their worker.", figures.retries
        )
        ended = CounterMetricFamily("roclab_jobs_ended", "Jobs that ended.", labels=["status"])
        for status, count in figures.ended.items():
            ended.add_metric([status], count)
        yield ended
        yield HistogramMetricFamily(
            "roclab_job_duration_seconds",
            "From a job's acceptance to its end.",
            [
                (str(bound).replace("inf", "+Inf"), count)
                for bound, count in figures.seconds_buckets.items()
            ],
            figures.seconds_total,
        )
