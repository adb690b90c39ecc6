"""One process of a worker's pool.

It may be forked or, as on macOS, started afresh. So it takes nothing from its parent but the
Celery app's configuration, and its task and signal handlers are found by importing this module.
"""

import mmap
import os
import struct
import tempfile
import time
from functools import cache, partial
from typing import Any

from billiard import current_process
from billiard.reduction import DupFd
from celery import current_app, shared_task, signals

from roclab import logs, memory
from roclab.jobs import Worker
from roclab.stats.warm_up import warm_up
from roclab_worker.broker import WORK, create_app, wake
from roclab_worker.sweeper import Sweeper
from roclab_worker.wiring import open_store

KEPT_BYTES = 64 * 2**20
SILENT_PARENT_SECONDS = 10
STOPPING, LISTENED_AT = range(2)  # places in the shared memory


class ParentState:
    """What the worker's main process tells the pool's processes, through shared memory."""

    def __init__(self, inherited: Any = None) -> None:
        if inherited:
            self._descriptor = inherited.detach()
        else:  # billiard's own shared values would leave a folder behind after kill -9
            with tempfile.TemporaryFile() as file:
                file.write(struct.pack("dd", False, time.monotonic()))
                self._descriptor = os.dup(file.fileno())
        self._values = memoryview(mmap.mmap(self._descriptor, 0)).cast("d")

    def __reduce__(self) -> tuple[Any, ...]:
        return ParentState, (DupFd(self._descriptor),)

    def report_stopping(self, **_: Any) -> None:
        self._values[STOPPING] = True

    def report_listening(self) -> None:
        self._values[LISTENED_AT] = time.monotonic()

    def is_stopping(self) -> bool:
        return bool(self._values[STOPPING])

    def is_listening(self) -> bool:
        """Say whether wake-up calls still arrive, without which no job would run."""
        return time.monotonic() < self._values[LISTENED_AT] + SILENT_PARENT_SECONDS


@cache
def _sweeper() -> Sweeper:
    settings, parent = current_app.conf.roclab_settings, current_app.conf.roclab_parent
    store = open_store(settings)
    worker = Worker(store, settings, parent.is_stopping)
    is_spare = current_process().index >= settings.worker_processes
    call = partial(wake, create_app(settings))
    return Sweeper(store, settings, worker, call, lambda: not is_spare and parent.is_listening())


@shared_task(name=WORK)  # type: ignore[untyped-decorator]
def work() -> None:
    _sweeper().worker.work()


def start(**_: Any) -> None:
    logs.configure(current_app.conf.roclab_settings.log_level)
    memory.reuse_freed_memory(KEPT_BYTES)
    warm_up()
    memory.tune_garbage_collection()
    _sweeper().start()


def stop(**_: Any) -> None:
    _sweeper().stop()


def keep_our_logging(**_: Any) -> None:
    """Celery leaves logging alone if its signal has any receiver."""


signals.setup_logging.connect(keep_our_logging)
signals.worker_process_init.connect(start)
signals.worker_process_shutdown.connect(stop)
