"""A client's socket, which waits only so long for a slow client."""

import errno
import select
import socket
import threading
import time
from collections.abc import Callable
from typing import Any

MORE = getattr(socket, "MSG_MORE", 0)  # Linux alone has it

# Every wait holds a thread, so only a few clients without a key may be waited for at once.
_keyless_waits = threading.BoundedSemaphore(64)


class SlowClientError(BrokenPipeError):
    """The client has used up its time. gunicorn treats this as a closed connection."""


class ClientSocket(socket.socket):
    """A socket that gives its client an allowance of time, in place of a timeout for each read.

    Waiting for the client uses up the allowance. Each byte that it sends or reads earns a little
    back, up to the full amount. A transfer therefore ends within the allowance plus its size over
    the least rate, however the client spaces its bytes.
    """

    def __init__(self, accepted: socket.socket, least_rate: float) -> None:
        super().__init__(accepted.family, accepted.type, accepted.proto, accepted.detach())
        super().setblocking(False)
        self._least_rate = least_rate
        self.allow(0)

    def allow(self, seconds: float, *, earning: bool = True) -> None:
        """Start a new allowance, for a client that has yet to show its key."""
        self._left, self._most = seconds, seconds if earning else 0
        self.has_key = False
        self.body_follows = False  # the next write then waits for it, so the client wakes only once

    def setblocking(self, flag: bool) -> None:
        """Do nothing, since this class does all the waiting itself."""

    def settimeout(self, value: float | None) -> None:
        """Do nothing, for the same reason."""

    def recv(self, size: int, flags: int = 0) -> bytes:
        data: bytes = self._when_ready(select.POLLIN, super().recv, size)
        self._earn(len(data))
        return data

    def sendall(self, data: Any, flags: int = 0) -> None:
        unsent, flags = memoryview(data), MORE if self.body_follows else 0
        self.body_follows = False
        while unsent:
            sent = self._when_ready(select.POLLOUT, self.send, unsent, flags)
            self._earn(sent)
            unsent = unsent[sent:]

    def _earn(self, size: int) -> None:
        if self._left < self._most:
            self._left = min(self._left + size / self._least_rate, self._most)

    def _when_ready(self, event: int, transfer: Callable[..., Any], *arguments: object) -> Any:
        while True:
            try:
                return transfer(*arguments)
            except BlockingIOError:
                self._wait(event)

    def _wait(self, event: int) -> None:
        if self._left <= 0 or not (self.has_key or _keyless_waits.acquire(blocking=False)):
            raise SlowClientError(errno.EPIPE, "the client is too slow")
        started = time.monotonic()
        try:
            poller = select.poll()
            poller.register(self, event)
            # A send buffer is reported as ready only when much of it is free, so try each second.
            poller.poll(1000 * min(self._left, 1))
        finally:
            self._left -= time.monotonic() - started
            if not self.has_key:
                _keyless_waits.release()
