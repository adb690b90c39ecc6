"""Chooses one of several cells for each subject."""

from collections.abc import Callable

import numpy as np

from roclab.arrays import BoolArray, FloatArray, IntArray
from roclab.tables.column import Column
from roclab.tables.values.labels import Labels
from roclab.tables.values.measurements import Measurements
from roclab.tables.values.times import Times

Read = Labels | Measurements | IntArray


class SubjectCells:
    """One cell of a column for each subject: at first its first value, or else its first absence.

    `subjects` holds each cell's subject. `chosen` holds each subject's cell, or -1. `rivals` are
    the cells with a value whose subject has several such cells.
    """

    def __init__(self, column: Column, present: BoolArray, subjects: IntArray, count: int) -> None:
        self.column, self.present, self._subjects = column, present, subjects
        size = len(subjects)
        best = np.full(count, 2 * size, np.int64)
        np.minimum.at(best, subjects, np.arange(size) + size * ~present)
        self.chosen: IntArray = np.where(best < 2 * size, best % max(size, 1), -1)

        cells = np.flatnonzero(present)
        owners = subjects[cells]
        self.rivals: IntArray = cells[np.bincount(owners)[owners] > 1]

    def by_time(self, times: Times, side: int) -> tuple[IntArray, Callable[[int], str]]:
        """Choose the last (side 1) or first (-1) rival, given the time of each.

        Returns the other rivals that may be as late or as early, and a way to say why.
        """
        self._choose(-side * times.seconds[0])
        places = np.searchsorted(self.rivals, self._chosen_for(self.rivals))
        chosen = times.take(places)
        least, most = times.since(chosen, same_column=True)
        is_tied = (most >= 0 if side > 0 else least <= 0) & (places != np.arange(len(places)))
        return (
            self.rivals[is_tied],
            lambda cell: times.doubt(chosen, int(np.searchsorted(self.rivals, cell))),
        )

    def by_size(self, results: Measurements, side: int) -> None:
        """Choose the highest (side 1) or lowest (-1) rival.

        The highest of ">100" and 250 is ">100": that much is certain, and 250 is not.
        """
        values, signs = (side * content[self.rivals] for content in _contents(results))
        self._choose(signs <= 0, -values, -signs)

    def differing(self, read: Read | Times, cells: IntArray) -> IntArray:
        """Those of these cells that say something else than their subject's chosen cell."""
        chosen = self._chosen_for(cells)
        differ: BoolArray = np.any(
            [part[cells] != part[chosen] for part in _contents(read)], axis=0
        )
        return cells[differ]

    def refuse(self, cells: IntArray, code: str, problem: Callable[[int], str]) -> None:
        """Report these cells, if there are any, against their subjects' chosen cells."""
        if len(cells):
            raise self.column.error(
                code,
                cells,
                lambda cell: (
                    f"Row {self.column.rows[self.chosen[self._subjects[cell]]]} {problem(cell)}"
                ),
            )

    def passed_over(self) -> BoolArray:
        is_left = np.ones(len(self._subjects), bool)
        is_left[self.chosen[self.chosen >= 0]] = False
        return is_left

    def _choose(self, *keys: FloatArray | IntArray | BoolArray) -> None:
        """The rival with the lowest first key; among equals, the next key and then the row."""
        left, owners = np.arange(len(self.rivals)), self._subjects[self.rivals]
        for key in (*keys, self.rivals):
            values, lowest = key[left].astype(np.float64), np.full(len(self.chosen), np.inf)
            np.minimum.at(lowest, owners, values)
            is_lowest = values == lowest[owners]
            left, owners = left[is_lowest], owners[is_lowest]
        self.chosen[owners] = self.rivals[left]

    def _chosen_for(self, cells: IntArray) -> IntArray:
        return self.chosen[self._subjects[cells]]


def presence(read: Read) -> BoolArray:
    if isinstance(read, Measurements):
        return read.present
    return (read.codes if isinstance(read, Labels) else read) >= 0


def _contents(read: Read | Times) -> tuple[FloatArray | IntArray, ...]:
    if isinstance(read, Times):
        return (*read.seconds, read.clocks)
    if isinstance(read, Measurements):
        signs = np.zeros(len(read.values), np.int64) if read.signs is None else read.signs
        return read.values, signs
    return (read.codes if isinstance(read, Labels) else read,)
