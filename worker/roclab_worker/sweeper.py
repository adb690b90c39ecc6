"""The chores that each worker process does beside its work.

Any number of processes may do them at once, so no single one has to stay alive. Each chore has a
thread of its own, so that a slow one cannot cost a lease.
"""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from roclab import logs
from roclab.jobs import StoreUnavailableError, Worker, callbacks, leases, removal
from roclab.jobs.lifecycle import close_batches
from roclab.jobs.records import READY, RUNNING, WORKERS
from roclab.jobs.stores.base import Change, Store
from roclab.jobs.worker import log_ending
from roclab.settings import Settings

log = logging.getLogger(__name__)

BEATS_PER_LEASE = 5
CALLBACK_THREADS = 2


def host_prefix() -> str:
    return f"{socket.gethostname()}:"


class Sweeper:
    def __init__(
        self, store: Store, settings: Settings, worker: Worker, wake: Callable[[int], None]
    ) -> None:
        self._store = store
        self._settings = settings
        self._worker = worker
        self._wake = wake
        self._name = f"{host_prefix()}{os.getpid()}"
        self._beat = settings.lease_seconds / BEATS_PER_LEASE
        self._last_outage = 0.0
        self._stopped = threading.Event()

    def start(self) -> None:
        chores = [(self._keep_lease, self._beat), (self._sweep, self._beat), (self._erase, 2)]
        if self._settings.callback_urls:
            deliver = partial(callbacks.deliver_due, self._store, self._settings)
            chores += [(deliver, 1)] * CALLBACK_THREADS
        for chore in chores:
            threading.Thread(target=self._repeat, args=chore, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        with suppress(StoreUnavailableError):
            self._store.commit(Change(scores={(WORKERS, self._name): None}))

    def _repeat(self, chore: Callable[[], None], seconds: float) -> None:
        failing = False
        while not self._stopped.is_set():
            try:
                chore()
                failing = False
            except StoreUnavailableError as error:
                if not failing:
                    log.warning("a chore is held up", extra={"reason": str(error)})
                failing = True
            except Exception:
                log.exception("a chore raised an error")
            self._stopped.wait(seconds)

    def _keep_lease(self) -> None:
        if not self._worker.keep_lease():
            log.warning("ending this process, to stop a piece that is no longer wanted")
            self.stop()
            os._exit(1)

    def _sweep(self) -> None:
        now = time.time()
        try:
            self._report_alive(now)
        except StoreUnavailableError:
            self._last_outage = time.time()
            raise
        # Nobody could renew a lease during an outage, so let the living do that first.
        if now > self._last_outage + 3 * self._beat:
            for job_id, _ in self._store.scan(RUNNING, high=now, limit=100):
                self._reclaim(job_id)
        close_batches(self._store)
        if self._worker.claim is None and self._store.count(READY):
            self._wake(1)

    def _report_alive(self, now: float) -> None:
        change = Change()
        for gone, _ in self._store.scan(WORKERS, high=now, limit=100):
            change.scores[WORKERS, gone] = None
        change.scores[WORKERS, self._name] = now + self._settings.lease_seconds
        self._store.commit(change)

    def _reclaim(self, job_id: str) -> None:
        if job := leases.reclaim(self._store, job_id, self._settings):
            logs.request_id.set(job.request_id)
            log.warning("a piece lost its worker", extra={"job": job.id})
            if job.status.ended:
                log_ending(job)
            logs.request_id.set(None)

    def _erase(self) -> None:
        removal.erase_expired(self._store)
        self._store.scrub()
