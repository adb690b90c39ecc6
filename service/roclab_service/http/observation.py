"""Each request gets an id, a line in the log and a place in the metrics."""

import logging
import re
import secrets
import time

from flask import Response, request

from roclab.logs import request_id
from roclab_service.http.context import RequestState, current, current_state, request_state
from roclab_service.http.metrics import METHODS

CALLERS_ID = re.compile(r"[\w.:-]{1,128}", re.ASCII)
PROBES = {"/healthz", "/readyz", "/metrics"}

log = logging.getLogger("roclab.access")


def begin() -> None:
    """Give the request its id and its state."""
    offered = request.environ.get("HTTP_X_REQUEST_ID", "")
    request_id.set(offered if CALLERS_ID.fullmatch(offered) else secrets.token_hex(12))
    current_state.set(RequestState())


def end(response: Response) -> Response:
    """Add the id to the answer. The log line and the metrics wait until it has been sent."""
    state, status, metrics = request_state(), response.status_code, current().request_metrics
    # The route's pattern, never the path or query: those may hold whatever a caller typed.
    route = request.url_rule.rule if request.url_rule else "unknown"
    method = request.method if request.method in METHODS else "other"
    client = request.remote_addr
    response.headers.add("X-Request-Id", request_id.get())

    def record() -> None:
        seconds = time.perf_counter() - state.started
        state.end_turn()
        state.held.close()
        metrics.record(method, route, status, seconds)
        level = logging.DEBUG if route in PROBES and status == 200 else logging.INFO
        facts = {"method": method, "route": route, "status": status, "seconds": round(seconds, 6)}
        log.log(level, "request", extra=facts | {"key": state.owner, "client": client})
        request_id.set(None)

    response.direct_passthrough = False  # or a file's answer would never call record
    response.call_on_close(record)
    return response
