"""`roclab serve`: runs `roclab api` and `roclab worker`, and restarts whichever stops."""

import logging
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

from roclab import logs
from roclab.settings import Settings

log = logging.getLogger(__name__)

SETUP_ERROR = 2  # the exit code of a command that no restart would help
STOP_SECONDS = 15
STEADY_SECONDS = 30
LONGEST_PAUSE_SECONDS = 10
STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}


class ChildProcess:
    """One of the two commands, with all its processes in a group of their own."""

    def __init__(self, command: str) -> None:
        self.command = command
        self._pause = 0.0
        self._start()

    def restart(self) -> None:
        self._kill_group()  # children that outlive their parent would hold on to the port
        steady = time.monotonic() - self._started > STEADY_SECONDS
        time.sleep(0 if steady else self._pause)
        self._pause = 0 if steady else min(self._pause + 0.5, LONGEST_PAUSE_SECONDS)
        self._start()

    def await_stop(self, deadline: float) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(deadline - time.monotonic())
        self._kill_group()

    def _start(self) -> None:
        self._started = time.monotonic()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "roclab_service", "--supervised", self.command],
            stdin=subprocess.PIPE,  # the child stops when this closes, so it never outlives us
            start_new_session=True,
        )

    def _kill_group(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)


def serve(settings: Settings) -> int:
    """Run until Ctrl-C or SIGTERM, and return the exit code."""
    logs.configure(settings.log_level)
    stop_requests: list[int] = []
    for number in STOP_SIGNALS:
        signal.signal(number, lambda received, _frame: stop_requests.append(received))
    children = [ChildProcess("worker"), ChildProcess("api")]
    try:
        while not stop_requests:
            for child in children:
                if (code := child.process.poll()) == SETUP_ERROR:
                    return SETUP_ERROR
                if code is not None:
                    log.error("restarting", extra={"command": child.command, "exit_code": code})
                    child.restart()
            time.sleep(0.2)
        return 0
    finally:
        for child in children:
            child.process.terminate()
        deadline = time.monotonic() + STOP_SECONDS
        for child in children:
            child.await_stop(deadline)
