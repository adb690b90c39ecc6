"""Child processes that start in milliseconds, with the app already loaded.

Forking a process that has threads is unsafe. So each API process forks one copy of itself before
it starts any, and that copy does nothing but fork a child for each socket that it is sent.
"""

import logging
import os
import signal
import socket
from collections.abc import Callable, Iterable
from typing import NoReturn

NICENESS = 5  # below the API processes; any lower, and busy workers would starve the child

log = logging.getLogger(__name__)


class Forker:
    """Runs `serve` in a new process for each call of `connect`. It ends with its parent."""

    def __init__(
        self, serve: Callable[[socket.socket], None], listeners: Iterable[socket.socket]
    ) -> None:
        self._control, theirs = socket.socketpair()
        if os.fork() == 0:
            for inherited in (self._control, *listeners):
                inherited.close()
            _run_and_exit(_fork_on_demand, theirs, serve)
        theirs.close()

    def connect(self) -> socket.socket:
        """A socket to a new child process."""
        ours, theirs = socket.socketpair()
        with theirs:
            try:
                socket.send_fds(self._control, [b"."], [theirs.fileno()])
            except BrokenPipeError:
                # The copy was killed. Only a new API process can make another.
                os.kill(os.getpid(), signal.SIGTERM)
        return ours


def _fork_on_demand(control: socket.socket, serve: Callable[[socket.socket], None]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGCHLD):
        signal.signal(number, signal.SIG_IGN)  # ignoring SIGCHLD also clears away ended children
    while descriptors := socket.recv_fds(control, 1, 1)[1]:
        with socket.socket(fileno=descriptors[0]) as connection:
            if os.fork() == 0:
                control.close()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                _run_and_exit(serve, connection)


def _run_and_exit(function: Callable[..., None], *arguments: object) -> NoReturn:
    """A forked process must never return into the code of its parent."""
    try:
        function(*arguments)
    except ConnectionError:
        pass  # the parent no longer wants the answer
    except Exception:
        log.exception("a child process failed")
    finally:
        os._exit(0)
