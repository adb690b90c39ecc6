"""Long polls. Each sleeps until the store announces its job, and they share one listener."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from roclab.jobs.errors import StoreUnavailableError
from roclab.jobs.stores.base import Store

LOOK_AGAIN_SECONDS = 0.5  # in case an announcement is lost, or the store is


class Waiters:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._waiting: dict[threading.Event, str] = {}
        self._listener: threading.Thread | None = None

    def wait(self, record_id: str, has_ended: Callable[[], bool], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        announced = threading.Event()
        with self._lock:
            self._waiting[announced] = record_id
            if self._listener is None:
                self._listener = threading.Thread(target=self._listen, daemon=True)
                self._listener.start()
        try:
            while not (ended := has_ended()) and (left := deadline - time.monotonic()) > 0:
                announced.wait(min(left, LOOK_AGAIN_SECONDS))
                announced.clear()
            return ended
        finally:
            with self._lock:
                del self._waiting[announced]

    def _listen(self) -> None:
        while True:
            with suppress(StoreUnavailableError):
                for ended_id in self._store.announcements():
                    with self._lock:
                        for announced, record_id in self._waiting.items():
                            if ended_id in (record_id, ""):  # "": anything may have been missed
                                announced.set()
            time.sleep(LOOK_AGAIN_SECONDS)
