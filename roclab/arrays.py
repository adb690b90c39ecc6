"""Names for the array types that the whole library passes around."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

FloatArray: TypeAlias = NDArray[np.float64]
IntArray: TypeAlias = NDArray[np.int64]
BoolArray: TypeAlias = NDArray[np.bool_]
WeightArray: TypeAlias = NDArray[Any]  # integers where it counts cases, and otherwise floats


def joined(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """Arrays end to end along their last axis. A single one is not copied."""
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays, axis=-1)
