"""Plots and reports are made in processes of their own, so that they hold up no analysis.

An API process starts a renderer when it needs one and none is idle. A renderer is a fresh
interpreter at a low priority, since only it loads the drawing libraries. It ends with its parent.
"""

import gc
import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Collection
from contextlib import ExitStack
from multiprocessing import Pipe
from multiprocessing.connection import Connection

from roclab import logs
from roclab.errors import InputError
from roclab.reports.requests import RenderRequest
from roclab_service.http.guards import Budget
from roclab_service.http.problems import Refusal
from roclab_service.process.forker import NICENESS
from roclab_service.process.lifetime import when_closed

MOST_WAITING = 16  # for each key
MOST_RENDERERS = 4
MOST_SECONDS = 100

log = logging.getLogger("roclab.renderer")


class Renderers:
    """An API process's renderers. A key uses one at a time, so it cannot keep the others busy."""

    def __init__(self, owners: Collection[str], wait: float, log_level: str) -> None:
        self._log_level = log_level
        self._places = {name: threading.BoundedSemaphore(MOST_WAITING) for name in owners}
        self._turns = {name: Budget(1, wait) for name in owners}
        self._processes = Budget(MOST_RENDERERS, wait)
        self._idle: list[Renderer] = []

    def render(self, owner: str, request: RenderRequest, result: Callable[[], bytes]) -> bytes:
        """Render the JSON that `result` gives. It is called only once the key's turn has come."""
        if not self._places[owner].acquire(blocking=False):
            raise Refusal(503, "busy", "Too many of this key's renderings wait.", retry_after=2)
        with ExitStack() as held:
            held.callback(self._places[owner].release)
            held.enter_context(self._turns[owner].holding(1))
            text = result()
            held.enter_context(self._processes.holding(1))
            try:
                renderer = self._idle.pop()
            except IndexError:
                renderer = Renderer(self._log_level)
            held.callback(self._idle.append, renderer)
            return renderer.render(request, text)


class Renderer:
    """The API process's side of one renderer, which it replaces if it stops."""

    def __init__(self, log_level: str) -> None:
        self._log_level = log_level
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None

    def render(self, request: RenderRequest, result: bytes) -> bytes:
        connection = self._connection()
        try:
            connection.send((request, logs.request_id.get()))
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
    """Render what the API process sends, until it closes the connection."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
    when_closed(sys.stdin.fileno())
    logs.configure(log_level)
    from roclab.reports.reading import read_result
    from roclab.reports.render import render

    # A large report makes millions of small objects, and few of them are garbage.
    gc.freeze()
    gc.set_threshold(50_000)

    def answer(request: RenderRequest, request_id: str | None) -> object:
        logs.request_id.set(request_id)
        result = connection.recv_bytes()
        try:
            return render(read_result(result), request)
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


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])), sys.argv[2])
