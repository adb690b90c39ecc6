"""The means of sharing out the service: a rate, a number of places, and a budget."""

import mmap
import threading
import time
from collections import deque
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


class Places:
    """A number of places, such as long polls. Whoever finds none free is refused at once."""

    def __init__(self, count: int, name: str) -> None:
        self._count, self._name = count, name
        self._free = threading.BoundedSemaphore(count)

    def __enter__(self) -> None:
        if not self._free.acquire(blocking=False):
            word = self._name.replace(" ", "_")
            detail = (
                f"This key is past the limit of {self._count} {self._name} at once. "
                f"Wait for some to end, or have the operator raise ROCLAB_MAX_{word.upper()}."
            )
            raise Refusal(429, f"too_many_{word}", detail, retry_after=1)

    def __exit__(self, *_: object) -> None:
        self._free.release()


class Budget:
    """An amount that the threads of one process share. They are served in the order they come."""

    def __init__(self, size: int, timeout: float) -> None:
        self.size = self._free = size
        self._timeout = timeout
        self._waiting: deque[tuple[int, threading.Event]] = deque()
        self._lock = threading.Lock()

    def take(self, amount: int) -> int:
        """Wait for an amount, or for the whole budget if that is less. Returns what was taken."""
        amount = min(amount, self.size)
        with self._lock:
            if not self._waiting and amount <= self._free:
                self._free -= amount
                return amount
            granted = threading.Event()
            self._waiting.append((amount, granted))
        granted.wait(self._timeout)
        with self._lock:
            if granted.is_set():
                return amount
            self._waiting.remove((amount, granted))
        self.give(0)  # those who waited behind this one may fit
        detail = "Earlier requests are still using the memory that this one needs. Try again."
        raise Refusal(503, "busy", detail, retry_after=5)

    def give(self, amount: int) -> None:
        """Give an amount back. A negative one is taken at once, even if it overdraws the budget."""
        with self._lock:
            self._free += amount
            while self._waiting and self._waiting[0][0] <= self._free:
                taken, granted = self._waiting.popleft()
                self._free -= taken
                granted.set()

    @contextmanager
    def holding(self, amount: int) -> Iterator[None]:
        amount = self.take(amount)
        try:
            yield
        finally:
            self.give(amount)
