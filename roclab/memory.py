"""How the processes of a service get memory and give it back."""

import ctypes
import gc
import platform

import pyarrow

KEPT_BYTES = 512 * 2**20  # of address space: the parser reserves far more than it touches
LARGE_BYTES = 128 * 2**20
M_TRIM_THRESHOLD, M_MMAP_MAX, M_ARENA_MAX = -1, -4, -8

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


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
    """Give memory back after a large request. A traceback's cycle may still hold its data."""
    gc.collect()
    if used_bytes > LARGE_BYTES:
        pyarrow.default_memory_pool().release_unused()
        if _glibc:
            _glibc.malloc_trim(0)
