"""Ending a process together with its parent, by means that every POSIX system has."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress


def when_closed(descriptor: int, end: Callable[[], object] = lambda: os._exit(0)) -> None:
    """Call `end` once the parent's side of a pipe closes, as it does however the parent ends."""

    def watch() -> None:
        with suppress(OSError):
            os.read(descriptor, 1)
        end()

    threading.Thread(target=watch, daemon=True).start()
