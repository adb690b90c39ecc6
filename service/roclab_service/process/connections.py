"""gunicorn's threaded worker, changed so that slow and stalled clients cannot stop the service.

gunicorn waits without end for a request's headers, on one of its threads, and answers what it
cannot parse in HTML. It has no setting or hook for either, so this module overrides methods that
are not public. It is the only one that does, and the reason why gunicorn's version is bounded.
"""

import logging
import re
import selectors
import time
from contextlib import suppress
from typing import Any

from gunicorn.http import errors
from gunicorn.workers.gthread import ThreadWorker

from roclab.schemas.derive import to_json
from roclab.schemas.problems import Problem
from roclab_service.process.sockets import ClientSocket, SlowClientError

MOST_HEADER_BYTES = 2**16
END_OF_HEADERS = re.compile(rb"\n\r?\n")
DRAIN_SECONDS = 10
STATUSES = {
    errors.LimitRequestLine: 414,
    errors.ExpectationFailed: 417,
    errors.LimitRequestHeaders: 431,
    errors.UnsupportedTransferCoding: 501,
}

log = logging.getLogger(__name__)


class HttpWorker(ThreadWorker):  # type: ignore[misc]
    """Gives a connection a thread only once its request's headers have arrived."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._incomplete: dict[Any, float] = {}  # each connection's deadline, the earliest first

    def enqueue_req(self, conn: Any) -> None:
        """Runs on the main thread when a connection is new or has something to read."""
        options = self.app.options
        if not conn.initialized:
            conn.sock = ClientSocket(conn.sock, options.min_bytes_per_second)
            conn.init()
        received = _whole_headers(conn)
        if received is not None:
            self._forget(conn)
        if received:
            super().enqueue_req(conn)
        elif received is not None:  # the client has hung up, which needs no thread
            self.nr_conns -= 1
            conn.close()
        elif conn not in self._incomplete:
            self._incomplete[conn] = time.monotonic() + options.socket_timeout
            self.poller.register(conn.sock, selectors.EVENT_READ, lambda _: self.enqueue_req(conn))

    def murder_pending(self) -> None:
        """Drop the connections that are overdue, or the oldest if new ones need their place."""
        while self._incomplete:
            conn, deadline = next(iter(self._incomplete.items()))
            has_room = self.nr_conns < self.worker_connections
            if self.alive and has_room and time.monotonic() < deadline:
                return
            self._forget(conn)
            if conn.parser.unreader.take_buffered():
                detail = "The headers did not arrive within ROCLAB_SOCKET_TIMEOUT."
                _send_problem(conn.sock, Problem.of(408, "request_timeout", detail))
            self.nr_conns -= 1
            conn.close()

    def handle_request(self, req: Any, conn: Any) -> bool:
        conn.sock.allow(self.app.options.socket_timeout)
        try:
            keep_open: bool = super().handle_request(req, conn)
            # Most clients read no answer until all is sent: they would miss an early 401 or 413.
            conn.sock.allow(DRAIN_SECONDS, earning=False)
            deadline = time.monotonic() + DRAIN_SECONDS
            with suppress(OSError, errors.ParseException):
                while not req.body.failed and time.monotonic() < deadline:
                    if not req.body.read(2**18):
                        return keep_open
        except SlowClientError:
            log.warning("dropped a client that read too slowly", extra={"client": conn.client[0]})
        finally:
            conn.sock.allow(0)  # the main thread must never wait for a client
        return False

    def handle_error(self, req: Any, client: ClientSocket, address: Any, error: Exception) -> None:
        """Answer with a problem. The error's text may quote a body, so it is never logged."""
        if req is None or type(error) in STATUSES or type(error) is errors.InvalidHeader:
            log.warning("refused a request that is not valid HTTP", extra={"client": address[0]})
            status = STATUSES.get(type(error), 400)
            problem = Problem.of(status, "malformed_request", f"The request is not valid: {error}")
        else:
            log.error("unexpected error", exc_info=error)
            problem = Problem.of(500, "internal_error", "The fault is the service's.")
        _send_problem(client, problem)

    def handle_exit(self, sig: int, frame: Any) -> None:
        self.app.service.stopping.set()  # ends the long polls
        super().handle_exit(sig, frame)

    def _forget(self, conn: Any) -> None:
        if self._incomplete.pop(conn, None):
            self.poller.unregister(conn.sock)


def _whole_headers(conn: Any) -> bytes | None:
    """Read what has come, and give it if the parser can now finish or fail without waiting."""
    unreader = conn.parser.unreader
    received: bytes = unreader.take_buffered()
    try:
        while not END_OF_HEADERS.search(received) and len(received) < MOST_HEADER_BYTES:
            if not (piece := conn.sock.recv(MOST_HEADER_BYTES)):
                break
            received += piece
    except SlowClientError:
        return None
    except OSError:
        pass
    finally:
        unreader.unread(received)
    return received


def _send_problem(client: ClientSocket, problem: Problem) -> None:
    body = to_json(problem)
    head = (
        f"HTTP/1.1 {problem.status} {problem.title}\r\nConnection: close\r\n"
        f"Content-Type: application/problem+json\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    with suppress(OSError):
        client.sendall(head.encode() + body)
