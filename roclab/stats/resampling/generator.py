"""Random numbers inside kernels: Doty-Humphrey's SFC64, with a stream for each replicate.

A replicate depends only on the key and its own number, so no split of the work changes a result.
"""

from functools import lru_cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from roclab.stats.compiled import kernel

Key: TypeAlias = NDArray[np.uint64]
State: TypeAlias = tuple[np.uint64, np.uint64, np.uint64, np.uint64]

LOW_HALF, HALF = np.uint64(0xFFFFFFFF), np.uint64(32)


@lru_cache(maxsize=64)  # every curve of a study asks for the same
def stream_key(seed: int, stream: int = 0) -> Key:
    return np.random.SeedSequence([seed, stream]).generate_state(3, np.uint64).astype(np.uint64)


def substream(key: Key, number: int) -> Key:
    return key ^ np.array([number, 0, 0], np.uint64)


@kernel
def start(key: Key, replicate: int) -> State:
    state = key[0], key[1], key[2] ^ np.uint64(replicate), np.uint64(1)
    for _ in range(18):  # mixes neighbouring replicates apart
        state = advance(state)[1]
    return state


@kernel
def advance(state: State) -> tuple[np.uint64, State]:
    """64 random bits, and the next state."""
    a, b, c, counter = state
    bits = a + b + counter
    rotated = (c << np.uint64(24)) | (c >> np.uint64(40))
    return bits, (
        b ^ (b >> np.uint64(11)),
        c + (c << np.uint64(3)),
        rotated + bits,
        counter + np.uint64(1),
    )


@kernel
def two_below(state: State, size: np.uint64) -> tuple[np.uint64, np.uint64, State]:
    """Two unbiased draws below a size of up to 2³², by Lemire's multiply and reject."""
    while True:
        bits, state = advance(state)
        first, second = (bits & LOW_HALF) * size, (bits >> HALF) * size
        nearest = min(first & LOW_HALF, second & LOW_HALF)
        if nearest >= size or nearest >= (np.uint64(1) << HALF) % size:
            return first >> HALF, second >> HALF, state
