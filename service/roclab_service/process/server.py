"""`roclab api`: gunicorn, set up for this service."""

import logging
import resource
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

from roclab import memory
from roclab.settings import Settings
from roclab_service.app import create_app, warm_up
from roclab_service.http.context import Service
from roclab_service.http.turns import answer_in_child
from roclab_service.options import HttpOptions
from roclab_service.process.connections import HttpWorker
from roclab_service.process.forker import Forker
from roclab_worker.wiring import prepare, start_expiry

OPEN_FILES = 10_240  # the most that macOS grants


def run_api(settings: Settings, options: HttpOptions) -> None:
    """Load and warm the app once, then serve it from forked processes until a signal comes."""
    memory.reuse_freed_memory()
    with _explaining_a_slow_start():
        prepare(settings)
    app = create_app(settings, options)
    warm_up(app)
    memory.tune_garbage_collection()
    sys.setswitchinterval(0.001)  # a quick request waits less behind a thread that computes
    Server(app).run()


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
    """gunicorn's main process, which starts the API processes and replaces those that end."""

    def __init__(self, app: Flask) -> None:
        self.flask_app = app
        self.service: Service = app.extensions["roclab"]
        self.options = self.service.options
        super().__init__()

    def load_config(self) -> None:
        options, metrics = self.options, self.service.request_metrics
        connections = _raise_file_limit() // 2  # the store and child processes need files too
        config = {
            "bind": options.address,
            "workers": options.api_processes,
            "worker_class": HttpWorker,
            "worker_connections": connections,
            "threads": connections // 2,  # started on demand; each key has its own limit
            "keepalive": 75,  # longer than the idle time of common load balancers
            "timeout": 120,
            "graceful_timeout": 10,
            "sendfile": False,  # it would go round ClientSocket's deadline
            "logger_class": RootLogger,
            "control_socket_disable": True,
            "when_ready": lambda _: print(f"roclab is listening on {options.url}", flush=True),
            "pre_fork": lambda _, worker: metrics.assign(worker),
            "post_fork": lambda _, worker: self._start_forker(worker),
            "post_worker_init": lambda _: start_expiry(self.service.settings),
            "child_exit": lambda _, worker: metrics.vacate(worker),
        }
        for name, value in config.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        return self.flask_app

    def _start_forker(self, worker: HttpWorker) -> None:
        """Only a service with several keys has another key to shield from a large request."""
        if len(self.service.shares) > 1:
            self.service.forker = Forker(partial(answer_in_child, self.flask_app), worker.sockets)


def _raise_file_limit() -> int:
    """Ask for as many open files as the service can use, and return how many it may have."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, OPEN_FILES)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
        return wanted
    return soft


class RootLogger(Logger):  # type: ignore[misc]
    """Sends gunicorn's messages to the service's own JSON log."""

    def setup(self, cfg: Any) -> None:
        super().setup(cfg)
        self.error_log.handlers.clear()
        self.error_log.propagate = True
        self.error_log.setLevel(logging.NOTSET)
