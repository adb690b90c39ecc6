"""Chooses one of several cells for each subject."""

import numpy as np

from roclab.arrays import BoolArray, FloatArray, IntArray
from roclab.tables.column import Column
from roclab.tables.measurements import Measurements


def one_each(subjects: IntArray, present: BoolArray, subject_count: int) -> IntArray:
    """Each subject's first present cell, or else its first absent one, or else -1.

    `subjects` holds each cell's subject, or -1.
    """
    size = len(subjects)
    best = np.full(subject_count + 1, 2 * size, np.int64)
    np.minimum.at(best, subjects, np.arange(size) + size * ~present)
    return np.where(best < 2 * size, best % max(size, 1), -1)[:-1]


def repeated(subjects: IntArray, present: BoolArray) -> IntArray:
    """The present cells whose subject has another."""
    cells = np.flatnonzero(present)
    owners = subjects[cells]
    return cells[np.bincount(owners)[owners] > 1]


def choose(
    chosen: IntArray, cells: IntArray, subjects: IntArray, keys: tuple[FloatArray | IntArray, ...]
) -> None:
    """Set each subject's choice to its cell with the lowest keys. The last key counts most."""
    ordered = cells[np.lexsort((*keys, subjects[cells]))]
    is_first = np.diff(subjects[ordered], prepend=-1) != 0
    chosen[subjects[ordered[is_first]]] = ordered[is_first]


def extreme_first(results: Measurements, cells: IntArray, side: int) -> tuple[FloatArray, ...]:
    """Keys that put the highest (side 1) or lowest (-1) result first.

    The highest of ">100" and 250 is ">100": that much is certain, and 250 is not.
    """
    values = side * results.values[cells]
    signs = side * (np.zeros(len(cells)) if results.signs is None else results.signs[cells] * 1.0)
    return -signs, -values, np.where(signs > 0, 0.0, 1.0)


def differing(
    chosen: IntArray,
    cells: IntArray,
    subjects: IntArray,
    contents: tuple[FloatArray | IntArray, ...],
) -> BoolArray:
    """Which of these cells say something else than their subject's chosen one."""
    choices = chosen[subjects[cells]]
    differs: BoolArray = np.any(
        [content[cells] != content[choices] for content in contents], axis=0
    )
    return differs


def refuse(
    code: str, column: Column, cells: IntArray, chosen: IntArray, subjects: IntArray, message: str
) -> None:
    """Raise a fault for each of these cells, if any. `message` names the chosen one's {row}."""
    if len(cells):
        raise column.error(
            code,
            cells,
            lambda cell: message.replace("{row}", str(column.rows[chosen[subjects[cell]]]), 1),
        )
