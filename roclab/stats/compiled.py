"""Compiling functions with Numba.

Kernels are serial and release the GIL: parallelism comes from the worker processes, and Numba's
own threading layers do not survive a fork.
"""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def _sources_digest() -> str:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    return hashlib.sha256(b"".join(s for s in sources if b"@kernel" in s)).hexdigest()[:12]


_DIGEST = _sources_digest()


def kernel(function: Function) -> Function:
    """Compile a function on its first call, and keep the machine code for later runs."""
    # Numba watches only a kernel's own file, not those of the kernels that it calls. It names a
    # cache after the function, so with the digest in that name no cache outlives any kernel's edit.
    function.__qualname__ += f"_{_DIGEST}"
    # A call that is not inlined counts references to each of its arrays, in every replicate.
    compiled = njit(cache=True, nogil=True, error_model="numpy", forceinline=True)
    return cast(Function, compiled(function))
