"""Names for the array types that the whole library passes around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

FloatArray: TypeAlias = NDArray[np.float64]
IntArray: TypeAlias = NDArray[np.int64]
BoolArray: TypeAlias = NDArray[np.bool_]
WeightArray: TypeAlias = NDArray[Any]  # integers where it counts cases, and otherwise floats
