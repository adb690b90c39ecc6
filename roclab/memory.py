"""How the processes of a service get memory and give it back."""

import ctypes
import gc
import platform
import threading

import pyarrow

KEPT_BYTES = 512 * 2**20  # of address space: the parser reserves far more than it touches
LARGE_BYTES = 128 * 2**20
PAUSE_SECONDS = 1
M_TRIM_THRESHOLD, M_MMAP_MAX, M_ARENA_MAX = -1, -4, -8

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_timer: threading.Timer | None = None
_timer_lock = threading.Lock()


def reuse_freed_memory(kept_bytes: int = KEPT_BYTES) -> None:
    """Make glibc keep one heap and reuse what is freed in it. Call this before any thread starts.

    By default each large buffer is mapped afresh, and its page faults slow a large request;
    and each thread keeps a heap of its own, so that memory creeps up.
    """
    if _glibc:
        _glibc.mallopt(M_ARENA_MAX, 1)
        _glibc.mallopt(M_MMAP_MAX, 0)
        _glibc.mallopt(M_TRIM_THRESHOLD, kept_bytes)


def tune_garbage_collection() -> None:
    """Make the collector skip what has been loaded so far, and run less often during a parse."""
    gc.freeze()
    gc.set_threshold(10_000)


def release_unused(used_bytes: float) -> None:
    """Give memory back after a large request. A traceback's cycle may still hold its data.

    It waits for a pause, since the next such request would have to fetch it again.
    """
    global _timer
    gc.collect()
    if used_bytes > LARGE_BYTES:
        with _timer_lock:
            if _timer:
                _timer.cancel()
            _timer = threading.Timer(PAUSE_SECONDS, _give_back)
            _timer.daemon = True
            _timer.start()


def _give_back() -> None:
    pyarrow.default_memory_pool().release_unused()
    if _glibc:
        _glibc.malloc_trim(0)
