"""The threads that a caller of the library allows. The service shares its cores, and allows one."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from roclab.settings import usable_cores

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_allowed = ContextVar("threads", default=1)


@contextmanager
def allowing(threads: int | None) -> Iterator[None]:
    """None is one for each core."""
    token = _allowed.set(threads or usable_cores())
    try:
        yield
    finally:
        _allowed.reset(token)


def allowed() -> int:
    return _allowed.get()


def in_threads(work: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    """For work that spends its time outside Python's lock."""
    if min(allowed(), len(items)) < 2:
        return list(map(work, items))
    with ThreadPoolExecutor(allowed(), "roclab") as pool:
        return list(pool.map(work, items))
