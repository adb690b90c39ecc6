"""What keeps one caller from using up the service: a request rate and a memory budget."""

import mmap
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from roclab_service.http.problems import Refusal


class RateLimit:
    """A token bucket per owner, holding a minute's requests.

    Buckets live in memory that forked processes share. No lock guards them, since a killed
    process could never give it back; at worst a race lets one more request through.
    """

    def __init__(self, per_minute: int, owners: Iterable[str]) -> None:
        self._per_minute = per_minute
        self._slots = {owner: slot for slot, owner in enumerate(set(owners))}
        self._full_at = memoryview(mmap.mmap(-1, 8 * len(self._slots))).cast("d")

    def spend(self, owner: str) -> None:
        slot, now = self._slots[owner], time.monotonic()
        refill_seconds = max(self._full_at[slot] - now, 0) + 60 / self._per_minute
        if refill_seconds > 60:
            detail = (
                f"Past the limit of {self._per_minute:,} requests a minute. "
                "Slow down, or have the operator raise ROCLAB_MAX_REQUESTS_PER_MINUTE."
            )
            raise Refusal(429, "rate_limited", detail, retry_after=refill_seconds - 60)
        self._full_at[slot] = now + refill_seconds


class Budget:
    """An amount that the threads of one process share, first come, first served."""

    def __init__(self, size: int, patience: float) -> None:
        self.size = size
        self._free = size
        self._patience = patience
        self._line: list[object] = []
        self._changed = threading.Condition()

    @contextmanager
    def holding(self, amount: int) -> Iterator[None]:
        amount, ticket = min(amount, self.size), object()
        with self._changed:
            self._line.append(ticket)
            admitted = self._changed.wait_for(
                lambda: self._line[0] is ticket and self._free >= amount, self._patience
            )
            self._line.remove(ticket)
            self._changed.notify_all()
            if not admitted:
                detail = "Other large requests are using the service's memory. Try again shortly."
                raise Refusal(503, "busy", detail, retry_after=5)
            self._free -= amount
        try:
            yield
        finally:
            with self._changed:
                self._free += amount
                self._changed.notify_all()
