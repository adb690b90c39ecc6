"""Health, readiness and metrics."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from flask import Response
from prometheus_client import CollectorRegistry, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from roclab import __version__
from roclab.jobs import StoreUnavailableError
from roclab_service.http.answers import answer
from roclab_service.http.context import LOCAL_OWNER, current
from roclab_service.http.openapi import operation, resource
from roclab_service.http.problems import Refusal

log = logging.getLogger(__name__)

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

    Yes if the store is durable, takes writes and has room, and a worker is alive. Otherwise the
    answer is a 503, and the log names the cause.
    """
    service = current()
    service.jobs.require_accepting(set(service.options.owners.values()) or {LOCAL_OWNER})
    if not service.jobs.worker_count():
        log.warning("not ready", extra={"cause": "no worker has reported lately"})
        raise Refusal(503, "no_worker", "No worker is running. Jobs will wait.", retry_after=5)
    return answer(Health("ready"))


@blueprint.get("/metrics")
@operation(answers={200: "text/plain"})
def get_metrics() -> Response:
    """Read the metrics

    In Prometheus's text format: this API's requests, and the whole installation's queue.
    """
    registry = CollectorRegistry()
    registry.register(current().request_metrics)
    registry.register(QueueCollector())
    return Response(generate_latest(registry), content_type="text/plain; version=0.0.4")


class QueueCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        store_up = partial(GaugeMetricFamily, "roclab_store_up", "Whether the store answers.")
        try:
            queue = current().jobs.metrics()
        except StoreUnavailableError:
            yield store_up(0)
            return
        yield store_up(1)
        for name, meaning, value in (
            ("queue_depth", "Jobs that have not started.", queue.queued),
            ("queue_age_seconds", "The longest wait among them.", queue.oldest_queued_seconds),
            ("jobs_running", "Jobs under way.", queue.running),
            ("worker_processes", "Worker processes that are alive.", queue.worker_processes),
        ):
            yield GaugeMetricFamily(f"roclab_{name}", meaning, value)
        yield CounterMetricFamily(
            "roclab_job_retries", "Pieces run again after losing their worker.", queue.retries
        )
        ended = CounterMetricFamily("roclab_jobs_ended", "Jobs that ended.", labels=["status"])
        for status, count in queue.ended.items():
            ended.add_metric([status], count)
        yield ended
        yield HistogramMetricFamily(
            "roclab_job_duration_seconds",
            "From a job's acceptance to its end.",
            [
                (str(bound).replace("inf", "+Inf"), count)
                for bound, count in queue.seconds_buckets.items()
            ],
            queue.seconds_total,
        )
