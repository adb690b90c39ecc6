"""Builds the Flask app from its routes and from the checks that every request passes."""

import io
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from flask import Flask, Response, request

from roclab.errors import InputError
from roclab.logs import request_id
from roclab.settings import Settings
from roclab_service.http import access, audit, observation, openapi, problems
from roclab_service.http.context import Service, current, request_state
from roclab_service.http.metrics import RequestMetrics
from roclab_service.options import HttpOptions
from roclab_service.process.renderer import Renderers
from roclab_service.process.sockets import ClientSocket
from roclab_service.routes import (
    analyses,
    batches,
    datasets,
    docs,
    examples,
    jobs,
    monitoring,
    page,
    renderings,
)
from roclab_worker.wiring import open_jobs

BLUEPRINTS = (
    analyses.blueprint,
    jobs.blueprint,
    batches.blueprint,
    datasets.blueprint,
    renderings.blueprint,
    monitoring.blueprint,
    docs.blueprint,
    docs.swagger_ui,
    page.blueprint,
)
SAFE_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


class App(Flask):
    def ensure_sync(self, func: Callable[..., Any]) -> Callable[..., Any]:
        """Skip Flask's check for async views on every call, since there are none."""
        return func


def create_app(settings: Settings, options: HttpOptions) -> Flask:
    app = App(__name__, static_folder=None)
    app.url_map.merge_slashes = False  # which would answer with a redirect, in HTML
    app.before_request(observation.begin)
    app.before_request(access.admit)
    app.after_request(observation.end)
    app.after_request(audit.record_answer)
    app.after_request(_add_safe_headers)
    app.after_request(_send_in_one_piece)
    openapi.register(app, BLUEPRINTS)
    app.register_error_handler(Exception, problems.answer_error)
    metrics = RequestMetrics(
        (rule.rule for rule in app.url_map.iter_rules()), options.api_processes
    )
    service = app.extensions["roclab"] = Service(settings, options, open_jobs(settings), metrics)
    app.extensions["renderers"] = Renderers(
        service.shares, options.max_wait_seconds, settings.log_level
    )
    return app


def warm_up(app: Flask) -> None:
    """Analyse JSON and a file once, so that the first caller does not wait for code to load."""
    parts = {
        "spec": json.dumps(examples.STUDY | {"data": None}),
        "file": (io.BytesIO(b"sepsis,crp\nyes,142\nyes,19.5\nno,35\nno,<4\n"), "study.csv"),
    }
    for body in ({"json": examples.STUDY}, {"data": parts}):
        with app.test_request_context(method="POST", **body):
            observation.begin()
            request_state().owner = next(iter(current().shares))
            with suppress(InputError, problems.Refusal):  # the limits may be very low
                analyses.create_analysis()
            request_state().end_turn()
    app.url_map.update()
    request_id.set(None)


def _add_safe_headers(response: Response) -> Response:
    own = {name for name, _ in response.headers}
    for name, value in SAFE_HEADERS.items():
        if name not in own:
            response.headers.add(name, value)
    return response


def _send_in_one_piece(response: Response) -> Response:
    environ = request.environ
    if isinstance(client := environ.get("gunicorn.socket"), ClientSocket):
        has_body = response.status_code in (200, 202) and environ["REQUEST_METHOD"] != "HEAD"
        client.body_follows = has_body and response.is_sequence and any(response.response)
    return response
