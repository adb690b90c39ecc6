"""`roclab worker`: a Celery worker whose processes take pieces from the store."""

import ctypes
import logging
import multiprocessing
import os
from functools import partial
from typing import Any

from celery import Celery, signals
from celery.worker.consumer import Consumer
from celery.worker.state import maybe_shutdown

from roclab.jobs import StoreUnavailableError, Worker
from roclab.jobs.figures import live_workers
from roclab.settings import Settings
from roclab_worker.broker import WORK, create_app, wake
from roclab_worker.sweeper import Sweeper, host_prefix
from roclab_worker.wiring import open_store, prepare

log = logging.getLogger(__name__)


class EagerConsumer(Consumer):  # type: ignore[misc]
    """Looks for a lost Redis every second. Celery's pauses grow to 30 s, and are no setting."""

    def ensure_connected(self, conn: Any) -> Any:
        conn.ensure_connection(interval_start=1, interval_step=0, callback=maybe_shutdown)
        return super().ensure_connected(conn)


def run_worker(settings: Settings) -> int:
    """Work until SIGTERM or Ctrl-C, and return the exit code."""
    prepare(settings)
    app = create_app(settings)
    _add_work(app, settings)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # or Celery would replace ours
    pool_log = logging.getLogger("multiprocessing")  # which never propagates
    pool_log.handlers, pool_log.level = logging.root.handlers, logging.WARNING
    celery = app.Worker(
        hostname=f"roclab-{os.getpid()}@{host_prefix().rstrip(':')}",
        concurrency=settings.worker_processes,
        consumer_cls=EagerConsumer,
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

    def work() -> None:
        worker.work()

    def start_chores(**_: Any) -> None:
        sweeper = Sweeper(store, settings, worker, partial(wake, create_app(settings)))
        signals.worker_process_shutdown.connect(lambda **_: sweeper.stop(), weak=False)
        sweeper.start()

    def begin(sender: Consumer, **_: Any) -> None:
        # Celery notices a signal only when its loop turns, which when idle is every 5 s.
        sender.timer.call_repeatedly(0.25, lambda: None)
        wake(app, settings.worker_processes)  # there may be a backlog
        log.info("worker ready", extra={"processes": settings.worker_processes})

    def stop_taking_pieces(**_: Any) -> None:
        stopping.value = True

    app.task(work, name=WORK, shared=False)
    signals.worker_process_init.connect(start_chores, weak=False)
    signals.worker_ready.connect(begin, weak=False)
    signals.worker_shutting_down.connect(stop_taking_pieces, weak=False)
