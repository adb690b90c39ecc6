"""The one way that functions are compiled.

Kernels are serial and release the GIL: parallelism comes from the worker processes, and Numba's
own threading layers do not survive a fork. Numba's cache watches only a kernel's own file, so
delete `__pycache__` here after changing a kernel that one in another file calls.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    return cast(Function, njit(cache=True, nogil=True, error_model="numpy")(function))
