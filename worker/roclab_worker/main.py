"""`roclab worker`: a Celery worker whose processes take pieces from the store."""

import ctypes
import logging
import multiprocessing
import os
from functools import partial
from typing import Any

from celery import Celery, signals

from roclab.jobs import StoreUnavailableError, Worker
from roclab.jobs.figures import live_workers
from roclab.settings import Settings
from roclab_worker.broker import WORK, create_app, wake
from roclab_worker.sweeper import Sweeper, host_prefix
from roclab_worker.wiring import open_store, prepare

log = logging.getLogger(__name__)


def run_worker(settings: Settings) -> int:
    """Work until SIGTERM or Ctrl-C, and return the exit code."""
    prepare(settings)
    app = create_app(settings)
    _add_work(app, settings)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # or Celery would replace ours
    celery = app.Worker(
        hostname=f"roclab-{os.getpid()}@{host_prefix().rstrip(':')}",
        concurrency=settings.worker_processes,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    celery.start()
    return int(celery.exitcode or 0)


def worker_is_healthy(settings: Settings) -> bool:
    """Whether a worker process on this host has lately reported to the store."""
    try:
        return any(name.startswith(host_prefix()) for name in live_workers(open_store(settings)))
    except StoreUnavailableError:
        return False


def _add_work(app: Celery, settings: Settings) -> None:
    """The main process only forks and hands out calls: its children alone use the store."""
    stopping = multiprocessing.RawValue(ctypes.c_bool)  # shared with the children
    store = open_store(settings)
    worker = Worker(store, settings, is_stopping=lambda: stopping.value)
    app.task(name=WORK)(lambda: worker.work())

    @signals.worker_process_init.connect(weak=False)
    def start_chores(**_: Any) -> None:
        sweeper = Sweeper(store, settings, worker, partial(wake, create_app(settings)))
        signals.worker_process_shutdown.connect(lambda **_: sweeper.stop(), weak=False)
        sweeper.start()

    @signals.worker_ready.connect(weak=False)
    def look_for_backlog(**_: Any) -> None:
        wake(app, settings.worker_processes)
        log.info("worker ready", extra={"processes": settings.worker_processes})

    @signals.worker_shutting_down.connect(weak=False)
    def stop_taking_pieces(**_: Any) -> None:
        stopping.value = True
