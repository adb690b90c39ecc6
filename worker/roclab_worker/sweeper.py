"""The chores that processes do beside their work.

Any number of processes may do them at once, so no single one has to stay alive. Each chore has a
thread of its own, so that a slow one cannot cost a lease.
"""

import logging
import os
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from roclab import logs
from roclab.jobs import StoreUnavailableError, Worker, attachments, callbacks, leases, removal
from roclab.jobs.lifecycle import close_batches
from roclab.jobs.records import ALL, LEASES, PENDING_CALLBACKS, READY_JOBS, WORKERS, owner_totals
from roclab.jobs.stores.base import Change, Store
from roclab.jobs.upgrade import upgrade
from roclab.jobs.worker import log_ending
from roclab.settings import Settings

log = logging.getLogger(__name__)

SWEEPS_PER_LEASE = 5
HOUSEKEEPING_SECONDS = 2
CALLBACK_SECONDS = 0.5


def host_prefix() -> str:
    return f"{socket.gethostname()}:"


def start_housekeeping(store: Store) -> None:
    """Start the chores that need no worker, and which the API's processes therefore do too."""
    for chore in (upgrade, removal.erase_expired, attachments.discard_abandoned):
        _repeat(partial(chore, store), HOUSEKEEPING_SECONDS)
    _repeat(store.scrub, HOUSEKEEPING_SECONDS)


class Sweeper:
    """Does the chores of one worker process. It sweeps only while it may register as a worker."""

    def __init__(
        self,
        store: Store,
        settings: Settings,
        worker: Worker,
        wake: Callable[[int], None],
        may_register: Callable[[], bool] = lambda: True,
    ) -> None:
        self.worker = worker
        self._store = store
        self._settings = settings
        self._wake = wake
        self._name = f"{host_prefix()}{os.getpid()}"
        self._may_register = may_register
        self._sweeps_unchanged: Counter[tuple[str, str, float]] = Counter()
        self._senders: dict[str, threading.Thread] = {}

    def start(self) -> None:
        for chore in (self._keep_lease, self.sweep, self._repeat_wake_up):
            _repeat(chore, self._settings.lease_seconds / SWEEPS_PER_LEASE)
        if self._settings.callback_urls:
            _repeat(self._start_senders, CALLBACK_SECONDS)
        start_housekeeping(self._store)

    def stop(self) -> None:
        self._may_register = lambda: False
        with suppress(StoreUnavailableError):
            self._store.commit(Change(scores={(WORKERS, self._name): None}))

    def sweep(self) -> None:
        """Report that this process is alive, and clear up after those that have fallen silent.

        Silence is counted in sweeps that could write to the store, never by the clock. So an
        outage or a jump of the clock takes no lease from a living worker.
        """
        earlier, self._sweeps_unchanged = self._sweeps_unchanged, Counter()
        if not self._may_register():
            return
        until = time.time() + self._settings.lease_seconds
        self._store.commit(Change(scores={(WORKERS, self._name): until}))
        seen = [
            (i, *member) for i in (LEASES, WORKERS) for member in self._store.scan(i, limit=ALL)
        ]
        self._sweeps_unchanged = Counter({entry: earlier[entry] + 1 for entry in seen})
        for (index, name, score), sweeps in self._sweeps_unchanged.items():
            if sweeps > SWEEPS_PER_LEASE and index == LEASES:
                self._reclaim(name, score)
            elif sweeps > SWEEPS_PER_LEASE:
                self._store.commit(Change(scores={(WORKERS, name): None}))
        close_batches(self._store)

    def _repeat_wake_up(self) -> None:
        if not self.worker.hand and owner_totals(self._store, READY_JOBS):
            self._wake(1)

    def _keep_lease(self) -> None:
        if not self.worker.keep_lease():
            log.warning("ending this process, to stop a piece that is no longer wanted")
            self.stop()
            os._exit(1)

    def _reclaim(self, name: str, renewals: float) -> None:
        if job := leases.reclaim(self._store, name, renewals, self._settings):
            logs.request_id.set(job.request_id)
            log.warning("a piece lost its worker", extra={"job": job.id})
            if job.status.ended:
                log_ending(job)
            logs.request_id.set(None)

    def _start_senders(self) -> None:
        """Send each key's callbacks on a thread of its own, so that a slow one delays no other."""
        for owner in owner_totals(self._store, PENDING_CALLBACKS):
            if owner not in self._senders or not self._senders[owner].is_alive():
                deliver = partial(callbacks.deliver_due, self._store, self._settings, owner)
                self._senders[owner] = threading.Thread(target=_try, args=[deliver], daemon=True)
                self._senders[owner].start()


def _repeat(chore: Callable[[], None], seconds: float) -> None:
    def run() -> None:
        while True:
            _try(chore)
            time.sleep(seconds)

    threading.Thread(target=run, daemon=True).start()


def _try(chore: Callable[[], None]) -> None:
    try:
        chore()
    except StoreUnavailableError:
        pass  # the store has logged the cause
    except Exception:
        log.exception("a chore raised an error")
