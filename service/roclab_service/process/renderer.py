"""Plots and reports are made in a process of their own, so that they hold up no analysis.

Each API process starts one with its first rendering, at a low priority. It is a fresh
interpreter, since forking a process that has threads is unsafe, and it ends with its parent.
"""

import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from multiprocessing import Pipe
from multiprocessing.connection import Connection

from roclab import logs
from roclab.errors import InputError
from roclab.reports.orders import Order
from roclab_service.http.problems import Refusal

MOST_WAITING = 16  # each holds one of the threads that quick analyses need too
MOST_SECONDS = 100
NICENESS = 5  # lower still, and busy workers would starve it

log = logging.getLogger("roclab.renderer")


class Renderer:
    """The API process's side. Renderings take turns."""

    def __init__(self, log_level: str, patience: float) -> None:
        self._log_level, self._patience = log_level, patience
        self._places = threading.BoundedSemaphore(MOST_WAITING)
        self._turn = threading.Lock()
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None

    def render(self, order: Order, result: Callable[[], bytes]) -> bytes:
        """`result` gives the JSON. It is not called if there is no place in the queue."""
        busy = Refusal(503, "busy", "Too many renderings are waiting.", retry_after=2)
        if not self._places.acquire(blocking=False):
            raise busy
        try:
            text = result()
            if not self._turn.acquire(timeout=self._patience):
                raise busy
            try:
                return self._exchange(order, text)
            finally:
                self._turn.release()
        finally:
            self._places.release()

    def _exchange(self, order: Order, result: bytes) -> bytes:
        connection = self._connection()
        try:
            connection.send((order, logs.request_id.get()))
            connection.send_bytes(result)
            if not connection.poll(MOST_SECONDS):
                self._stop()
                detail = (
                    f"The rendering took over {MOST_SECONDS} s. Ask for fewer curves or cutoffs."
                )
                raise Refusal(422, "limit_exceeded", detail)
            match connection.recv():
                case bytes(content):
                    return content
                case (code, faults):
                    raise InputError(code, faults)
        except (EOFError, OSError):
            self._stop()
            detail = "The process that renders has stopped. The next request starts another."
            raise Refusal(503, "renderer_stopped", detail, retry_after=1) from None
        raise RuntimeError("the renderer failed, and has logged where")

    def _connection(self) -> Connection:
        if self._child and self._child[0].poll() is not None:
            self._stop()
        if not self._child:
            ours, theirs = Pipe()
            with theirs:
                arguments = str(theirs.fileno()), self._log_level
                process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__, *arguments],
                    stdin=subprocess.PIPE,
                    pass_fds=[theirs.fileno()],
                )
            os.setpriority(os.PRIO_PROCESS, process.pid, min(os.nice(0) + NICENESS, 19))
            self._child = process, ours
        return self._child[1]

    def _stop(self) -> None:
        if self._child:
            (process, connection), self._child = self._child, None
            connection.close()
            process.kill()
            process.communicate()


def _serve(connection: Connection, log_level: str) -> None:
    """The other process's side."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
    threading.Thread(target=_end_with_parent, daemon=True).start()
    logs.configure(log_level)
    from roclab.reports.render import read_result, render

    def answer(order: Order, request_id: str | None) -> object:
        logs.request_id.set(request_id)
        result = connection.recv_bytes()
        try:
            return render(read_result(result), order)
        except InputError as error:
            return error.code, error.faults
        except Exception:
            log.exception("rendering failed")
            return None

    try:
        while True:
            connection.send(answer(*connection.recv()))
    except (EOFError, OSError):
        return


def _end_with_parent() -> None:
    """Nothing is ever written to standard input, and it closes however the parent ends."""
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])), sys.argv[2])
