"""Runs a study in this process, with threads in place of the service's workers."""

import os
import threading
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import fields, replace
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from roclab.analysis import results, work
from roclab.analysis.study import Study
from roclab.library.progress import OnProgress
from roclab.limits import Limits
from roclab.threads import allowed

# These stay finite, because a few damaged bytes can declare a table of any size.
_FILE_LIMITS = {"body_bytes": 2**31, "inflated_bytes": 2**34, "workbook_bytes": 2**31}
_UNLIMITED = 2**62


def own_limits() -> Limits:
    """A caller shares its process with nobody, so it has only the limits that it sets itself."""
    limits: dict[str, Any] = {}
    for name in (limit.name for limit in fields(Limits)):
        stated = os.environ.get(f"ROCLAB_MAX_{name.upper()}")
        limits[name] = int(float(stated)) if stated else _FILE_LIMITS.get(name, _UNLIMITED)
    return Limits(**limits)


def run(study: Study, on_progress: OnProgress = lambda _: None) -> results.StudyResult:
    """The result that a job would give, whatever the number of threads."""
    pieces, outputs = work.piece_count(study), []
    threads = min(allowed(), pieces) if work.suits_threads(study) else 1
    with closing(_outputs(study, pieces, threads)) as found:
        for output in found:
            outputs.append(output)
            on_progress(len(outputs) / pieces)
    return work.finish(study, outputs)


def _outputs(study: Study, pieces: int, threads: int) -> Generator[bytes, None, None]:
    if threads == 1:
        yield from (work.run_piece(study, piece) for piece in range(pieces))
        return
    own = threading.local()

    def run_piece(piece: int) -> bytes:
        # A study and its curves keep their work in progress, so each thread has copies of them.
        # The cases, which are only read, are shared.
        if not hasattr(own, "study"):
            own.study = replace(study, curves=tuple(map(replace, study.curves)))
        return work.run_piece(own.study, piece)

    with ThreadPoolExecutor(threads, "roclab") as pool:
        yield from pool.map(run_piece, range(pieces))  # closing this cancels what has not begun


class _SerialBlas:
    """Holds BLAS to one thread, as the service does: the rounding of a sum depends on its threads.

    The setting is the whole process's, so the last of several calls to end is the one to undo it.
    """

    def __init__(self) -> None:
        self._lock, self._calls, self._undo = threading.Lock(), 0, ExitStack()
        self._libraries = cache(ThreadpoolController)

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._calls:
                self._undo.enter_context(self._libraries().limit(limits=1, user_api="blas"))
            self._calls += 1
        try:
            yield
        finally:
            with self._lock:
                self._calls -= 1
                if not self._calls:
                    self._undo.close()


serial_blas = _SerialBlas()
