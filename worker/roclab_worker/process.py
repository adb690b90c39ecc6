"""One process of a worker's pool.

It may be forked or, as on macOS, started afresh. So it takes nothing from its parent but the
Celery app's configuration, and its task and signal handlers are found by importing this module.
"""

from functools import cache, partial
from typing import Any

from billiard import current_process
from celery import current_app, shared_task, signals

from roclab import logs
from roclab.jobs import Worker
from roclab.stats.warm_up import warm_up
from roclab_worker.broker import WORK, create_app, wake
from roclab_worker.sweeper import Sweeper
from roclab_worker.wiring import open_store


@cache
def _sweeper() -> Sweeper:
    settings, stopping = current_app.conf.roclab_settings, current_app.conf.roclab_stopping
    store = open_store(settings)
    worker = Worker(store, settings, is_stopping=lambda: stopping.value)
    is_spare = current_process().index >= settings.worker_processes
    return Sweeper(store, settings, worker, partial(wake, create_app(settings)), is_spare=is_spare)


@shared_task(name=WORK)  # type: ignore[untyped-decorator]
def work() -> None:
    _sweeper().worker.work()


def start(**_: Any) -> None:
    logs.configure(current_app.conf.roclab_settings.log_level)
    warm_up()
    _sweeper().start()


def stop(**_: Any) -> None:
    _sweeper().stop()


def keep_our_logging(**_: Any) -> None:
    """Celery leaves logging alone if its signal has any receiver."""


signals.setup_logging.connect(keep_our_logging)
signals.worker_process_init.connect(start)
signals.worker_process_shutdown.connect(stop)
