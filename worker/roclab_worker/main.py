"""`roclab worker`: a Celery worker whose processes take pieces from the store.

The main process only starts the others and hands out wake-up calls.
"""

import logging
import os
from typing import Any

from celery import signals
from celery.worker.consumer import Consumer
from celery.worker.state import maybe_shutdown

from roclab.jobs import StoreUnavailableError
from roclab.jobs.metrics import live_workers
from roclab.settings import Settings
from roclab_worker import process
from roclab_worker.broker import create_app, wake
from roclab_worker.sweeper import host_prefix
from roclab_worker.wiring import open_store, prepare

log = logging.getLogger(__name__)

SPARE_PROCESSES = 1  # which no single key can occupy


class EagerConsumer(Consumer):  # type: ignore[misc]
    """Looks for a lost Redis every second. Celery's own pauses grow to 30 s, and cannot be set."""

    def ensure_connected(self, conn: Any) -> Any:
        conn.ensure_connection(interval_start=1, interval_step=0, callback=maybe_shutdown)
        return super().ensure_connected(conn)

    def register_with_event_loop(self, hub: Any) -> None:
        super().register_with_event_loop(hub)
        # This also makes the loop notice a signal, which when idle it would do only every 5 s.
        hub.call_repeatedly(0.25, self.app.conf.roclab_parent.report_listening)


def run_worker(settings: Settings) -> int:
    """Work until SIGTERM or Ctrl-C, and return the exit code."""
    prepare(settings)
    app, parent = create_app(settings), process.ParentState()
    app.conf.update(
        imports=[process.__name__],
        roclab_settings=settings,
        roclab_parent=parent,
        worker_proc_alive_timeout=300,  # a process that starts afresh must load the kernels
    )
    signals.worker_ready.connect(_begin)
    signals.worker_shutting_down.connect(parent.report_stopping)
    pool_log = logging.getLogger("multiprocessing")  # which never propagates
    pool_log.handlers, pool_log.level = logging.root.handlers, logging.WARNING
    celery = app.Worker(
        hostname=f"roclab-{os.getpid()}@{host_prefix().rstrip(':')}",
        concurrency=settings.worker_processes + SPARE_PROCESSES,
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
    """Say whether a worker process on this host has lately reported to the store."""
    try:
        names = live_workers(open_store(settings), settings)
    except StoreUnavailableError:
        return False
    return any(name.startswith(host_prefix()) for name in names)


def _begin(sender: Consumer, **_: Any) -> None:
    processes = sender.app.conf.roclab_settings.worker_processes
    wake(sender.app, processes)  # there may be a backlog
    log.info("worker ready", extra={"processes": processes})
