"""Finds how deeply a JSON text nests and how much memory it needs, before it is parsed."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roclab.stats.compiled import kernel

# What CPython spends on a number and its slot in a list, and on a small list or object.
VALUE_BYTES = 32
CONTAINER_BYTES = 96

QUOTE, BACKSLASH, COMMA, OPEN, CLOSE = b'"\\,{}'
BLOCK = 256


class Outline(NamedTuple):
    depth: int
    parsed_bytes: int


def outline(text: bytes) -> Outline:
    """Measure a text, valid or not, in one pass that allocates nothing."""
    depth, containers, commas = _scan(np.frombuffer(text, np.uint8))
    return Outline(depth, containers * CONTAINER_BYTES + commas * VALUE_BYTES)


@kernel
def _scan(text: NDArray[np.uint8]) -> tuple[int, int, int]:
    depth = deepest = containers = commas = 0
    quoted = escaped = False
    for start in range(0, text.size, BLOCK):
        block = text[start : start + BLOCK]
        if not quoted:
            # Most blocks of a large body hold only numbers; this loop tells so, vectorised.
            marks = separators = 0
            for index in range(block.size):
                byte = block[index]
                marks += (byte == QUOTE) | (byte | 32 == OPEN) | (byte | 32 == CLOSE)
                separators += byte == COMMA
            if not marks:
                commas += separators
                continue
        for byte in block:
            if quoted:
                quoted = escaped or byte != QUOTE
                escaped = byte == BACKSLASH and not escaped
            elif byte == QUOTE:
                quoted = True
            elif byte | 32 == OPEN:  # the bit turns [ into { and ] into }
                containers += 1
                depth += 1
                deepest = max(deepest, depth)
            elif byte | 32 == CLOSE:
                depth -= 1
            else:
                commas += byte == COMMA
    return deepest, containers, commas
