"""gunicorn, set up and tuned for this service."""

import logging
import os
import select
import shutil
import socket
import struct
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from flask import Flask
from gunicorn import util
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger
from gunicorn.http.errors import ParseException
from gunicorn.workers.gthread import ThreadWorker

from roclab.schemas.derive import to_json
from roclab.schemas.problems import Problem
from roclab.settings import Settings
from roclab_service.options import HttpOptions
from roclab_service.process import memory

WORKING_THREADS = 32
LINGER_MILLISECONDS = 5
DRAIN_SECONDS = 10


def run_api(settings: Settings, options: HttpOptions) -> None:
    """Load and warm the app once, then serve it from forked processes until a signal comes."""
    memory.reuse_freed_memory()
    # prometheus_client looks for this folder when it is imported, so the app comes after.
    metrics_folder = os.environ["PROMETHEUS_MULTIPROC_DIR"] = tempfile.mkdtemp(prefix="roclab-")
    from roclab_service.app import create_app, rehearse
    from roclab_worker.wiring import prepare

    parent = os.getpid()
    try:
        with _explaining_a_slow_start():
            prepare(settings)
        app = create_app(settings, options)
        rehearse(app)
        memory.settle()
        sys.setswitchinterval(0.001)  # a quick request waits less behind a thread that computes
        util.write_error = _write_problem  # gunicorn has no hook for what it refuses by itself
        Server(app, options).run()
    finally:
        if os.getpid() == parent:
            shutil.rmtree(metrics_folder, ignore_errors=True)


@contextmanager
def _explaining_a_slow_start() -> Iterator[None]:
    notice = "roclab is compiling its statistics, as it does on a first start"
    timer = threading.Timer(3, partial(print, notice, flush=True))
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()


class Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, app: Flask, options: HttpOptions) -> None:
        self.flask_app, self.options = app, options
        super().__init__()

    def load_config(self) -> None:
        options = self.options
        config = {
            "bind": options.address,
            "workers": options.api_processes,
            "worker_class": Worker,
            "threads": WORKING_THREADS + options.max_long_polls,
            "keepalive": 75,  # longer than the idle time of common load balancers
            "timeout": 120,
            "graceful_timeout": 10,
            "logger_class": RootLogger,
            "control_socket_disable": True,
            "when_ready": lambda _: print(f"roclab is listening on {options.url}", flush=True),
        }
        for name, value in config.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        return self.flask_app


class RootLogger(Logger):  # type: ignore[misc]
    """Sends gunicorn's messages to the service's own JSON log."""

    def setup(self, cfg: Any) -> None:
        super().setup(cfg)
        self.error_log.handlers.clear()
        self.error_log.propagate = True
        self.error_log.setLevel(logging.NOTSET)
        self.error_log.addFilter(_without_quoted_request)


def _without_quoted_request(record: logging.LogRecord) -> bool:
    """gunicorn quotes what it cannot parse, which may be a body taken for a request line."""
    if str(record.msg).startswith("Invalid request from"):
        record.msg = "Refused a request that is not valid HTTP"
    return True


class Worker(ThreadWorker):  # type: ignore[misc]
    """gunicorn's threaded worker, with fewer hand-overs and no endless wait for a client."""

    def handle(self, conn: Any) -> Any:
        if not conn.initialized:
            patience = struct.pack("ll", self.app.options.socket_timeout, 0)
            conn.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, patience)
            conn.sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, patience)
            # gunicorn would make and close a whole selector to learn the same.
            conn.data_ready = conn.data_ready or self._next_request_follows(conn)
        while (keep_open := super().handle(conn)) is True and self._next_request_follows(conn):
            pass
        if not keep_open:
            with suppress(OSError):  # or the main thread waits for this client to hang up
                conn.sock.shutdown(socket.SHUT_RDWR)
        return keep_open

    def handle_request(self, req: Any, conn: Any) -> bool:
        keep_open: bool = super().handle_request(req, conn)
        # Most clients read no answer until all is sent: they would miss an early 401 or 413.
        deadline = time.monotonic() + DRAIN_SECONDS
        with suppress(OSError, ParseException):
            while not req.body.failed and time.monotonic() < deadline:
                if not req.body.read(2**18):
                    return keep_open
        return False

    def handle_exit(self, sig: int, frame: Any) -> None:
        self.app.flask_app.extensions["roclab"].stopping.set()  # ends the long polls
        super().handle_exit(sig, frame)

    def _next_request_follows(self, conn: Any) -> bool:
        """While threads are spare, keep a busy connection instead of handing it to the poller."""
        if self.nr_conns > self.cfg.threads:
            return False
        readable = select.poll()
        readable.register(conn.sock, select.POLLIN)
        return bool(readable.poll(LINGER_MILLISECONDS))


def _write_problem(client: socket.socket, status: int, _reason: str, message: str) -> None:
    problem = Problem.of(status, "malformed_request", message or "The request cannot be read.")
    body = to_json(problem)
    head = (
        f"HTTP/1.1 {status} {problem.title}\r\nConnection: close\r\n"
        f"Content-Type: application/problem+json\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    util.write_nonblock(client, head.encode() + body)
