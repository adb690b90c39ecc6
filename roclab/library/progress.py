"""A line on standard error that shows how far long work has come."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

OnProgress: TypeAlias = Callable[[float], object]
Progress: TypeAlias = bool | OnProgress | None

QUIET_SECONDS = 1.0
BAR_WIDTH = 30


@contextmanager
def showing(progress: Progress) -> Iterator[OnProgress]:
    """Yields a function that takes the share of the work that is done, from 0 to 1."""
    if callable(progress):
        yield progress
        return
    is_watched = bool(sys.stderr and sys.stderr.isatty()) or "ipykernel" in sys.modules
    is_wanted = is_watched if progress is None else progress
    start, line = time.monotonic(), ""

    def show(share: float) -> None:
        nonlocal line
        if is_wanted and (progress or time.monotonic() - start > QUIET_SECONDS):
            line = f"Analysing [{'#' * round(share * BAR_WIDTH):-<{BAR_WIDTH}}] {share:4.0%}"
            print(f"\r{line}", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if line:
            print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
