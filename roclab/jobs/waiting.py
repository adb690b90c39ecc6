"""Long polls. Each sleeps until the store announces its job, and they share one listener."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

from roclab.jobs.errors import StoreUnavailableError
from roclab.jobs.stores.base import Store

LOOK_AGAIN_SECONDS = 0.5  # in case an announcement is lost, or the store is


class Waiters:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._waiting: dict[SimpleQueue[str], str] = {}
        self._listener: threading.Thread | None = None

    def wait(self, record_id: str, has_ended: Callable[[], bool], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        heard: SimpleQueue[str] = SimpleQueue()
        with self._lock:
            self._waiting[heard] = record_id
            if self._listener is None:
                self._listener = threading.Thread(target=self._listen, daemon=True)
                self._listener.start()
        try:
            while not (ended := has_ended()) and (left := deadline - time.monotonic()) > 0:
                with suppress(Empty):
                    if heard.get(timeout=min(left, LOOK_AGAIN_SECONDS)) == record_id:
                        return True  # it has ended, or been erased
            return ended
        finally:
            with self._lock:
                del self._waiting[heard]

    def _listen(self) -> None:
        while True:
            with suppress(StoreUnavailableError):
                for ended_id in self._store.announcements():
                    with self._lock:
                        for heard, record_id in self._waiting.items():
                            if ended_id in (record_id, ""):  # "": anything may have been missed
                                heard.put(ended_id)
            time.sleep(LOOK_AGAIN_SECONDS)
