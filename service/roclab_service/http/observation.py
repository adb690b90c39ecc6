"""Each request gets an id, a line in the log and a place in the metrics."""

import logging
import re
import secrets
import time
from functools import cache

from flask import Response, request
from prometheus_client import Counter, Histogram

from roclab.logs import request_id
from roclab_service.http.context import Visit, this_visit, visit

CALLERS_ID = re.compile(r"[\w.:-]{1,128}", re.ASCII)
METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
PROBES = {"/healthz", "/readyz", "/metrics"}

REQUESTS = Counter("roclab_http_requests", "Requests answered.", ["method", "route", "status"])
DURATIONS = Histogram(
    "roclab_http_request_duration_seconds",
    "From a request's headers to the end of its answer, long polls included.",
    ["method", "route"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60),
)

log = logging.getLogger("roclab.access")


def begin() -> None:
    offered = request.environ.get("HTTP_X_REQUEST_ID", "")
    request_id.set(offered if CALLERS_ID.fullmatch(offered) else secrets.token_hex(12))
    this_visit.set(Visit())


def end(response: Response) -> Response:
    """Stamp the answer. The bookkeeping waits until the caller has it."""
    this, status = visit(), response.status_code
    # The route's pattern, never the path or query: those may hold whatever a caller typed.
    route = request.url_rule.rule if request.url_rule else "unknown"
    method = request.method if request.method in METHODS else "other"
    client = request.remote_addr
    response.headers.add("X-Request-Id", request_id.get())

    def record() -> None:
        seconds = time.perf_counter() - this.started
        this.release()
        count, durations = _series(method, route, status)
        count.inc()
        durations.observe(seconds)
        level = logging.DEBUG if route in PROBES and status == 200 else logging.INFO
        facts = {"method": method, "route": route, "status": status, "seconds": round(seconds, 6)}
        log.log(level, "request", extra=facts | {"key": this.owner, "client": client})
        request_id.set(None)

    response.direct_passthrough = False  # or a file's answer would never call record
    response.call_on_close(record)
    return response


@cache
def _series(method: str, route: str, status: int) -> tuple[Counter, Histogram]:
    return REQUESTS.labels(method, route, status), DURATIONS.labels(method, route)
