"""Arrays to bytes and back, with no pickle and no copy on reading."""

import math
from collections.abc import Sequence

import numpy as np
import orjson

ALIGNMENT = 8


def pack_arrays(arrays: Sequence[np.ndarray]) -> bytes:
    """The length of a JSON list of types and shapes, that list, and each array's bytes."""
    header = orjson.dumps([(array.dtype.str, array.shape) for array in arrays])
    parts: list[bytes | memoryview] = [len(header).to_bytes(ALIGNMENT, "little")]
    for part in [memoryview(header), *(array.ravel().view(np.uint8).data for array in arrays)]:
        parts += part, bytes(-len(part) % ALIGNMENT)
    return b"".join(parts)


def unpack_arrays(packed: bytes) -> list[np.ndarray]:
    offset = ALIGNMENT + int.from_bytes(packed[:ALIGNMENT], "little")
    arrays = []
    for dtype, shape in orjson.loads(packed[ALIGNMENT:offset]):
        offset += -offset % ALIGNMENT
        array = np.frombuffer(packed, dtype, math.prod(shape), offset)
        arrays.append(array if len(shape) == 1 else array.reshape(shape))
        offset += array.nbytes
    return arrays
