"""Finds how deeply a JSON text nests and how much memory it needs, before it is parsed."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roclab.arrays import IntArray
from roclab.stats.compiled import kernel

# What CPython spends on a number and its slot in a list, and on a small list or object.
VALUE_BYTES = 32
CONTAINER_BYTES = 96

QUOTE, BACKSLASH, COMMA, OPEN, CLOSE = b'"\\,{}'
BLOCK = 192  # so that a block's counts fit in bytes
LONG_LIST = 2**18  # bytes; a shorter one is parsed more quickly with the rest


class Outline(NamedTuple):
    depth: int
    parsed_bytes: int
    long_lists: list[slice]  # those that hold no text and nothing nested, with their brackets


def outline(text: bytes) -> Outline:
    """Measure a text, valid or not, in one pass."""
    spans = np.empty((len(text) // LONG_LIST, 2), np.int64)
    depth, containers, commas, count = _scan(np.frombuffer(text, np.uint8), spans)
    long_lists = [slice(*span) for span in spans[:count].tolist()]
    return Outline(depth, containers * CONTAINER_BYTES + commas * VALUE_BYTES, long_lists)


@kernel
def _scan(text: NDArray[np.uint8], spans: IntArray) -> tuple[int, int, int, int]:
    depth = deepest = containers = commas = count = 0
    opened = text.size  # where the list in hand began, as long as it is flat and without text
    quoted = escaped = False
    for start in range(0, text.size, BLOCK):
        block = text[start : start + BLOCK]
        if not quoted:
            # Most blocks of a large body hold only numbers; this loop tells so, vectorised.
            marks = separators = np.uint8(0)
            for index in range(block.size):
                byte = block[index]
                is_mark = (byte == QUOTE) | (byte | 32 == OPEN) | (byte | 32 == CLOSE)
                marks, separators = (
                    np.uint8(marks + is_mark),
                    np.uint8(separators + (byte == COMMA)),
                )
            if not marks:
                commas += int(separators)
                continue
        for at, byte in enumerate(block, start):
            if quoted:
                quoted = escaped or byte != QUOTE
                escaped = byte == BACKSLASH and not escaped
            elif byte == QUOTE:
                quoted, opened = True, text.size
            elif byte | 32 == OPEN:  # the bit turns [ into { and ] into }
                containers += 1
                depth += 1
                deepest, opened = max(deepest, depth), text.size if byte == OPEN else at
            elif byte | 32 == CLOSE:
                if byte != CLOSE and at - opened >= LONG_LIST:
                    spans[count, 0], spans[count, 1] = opened, at + 1
                    count += 1
                depth, opened = depth - 1, text.size
            else:
                commas += byte == COMMA
    return deepest, containers, commas, count
