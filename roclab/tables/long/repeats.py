"""Chooses one of several cells for each subject."""

import numpy as np

from roclab.arrays import BoolArray, FloatArray, IntArray
from roclab.tables.column import Column
from roclab.tables.values.labels import Labels
from roclab.tables.values.measurements import Measurements


class Choice:
    """One cell of a column for each subject: at first its first value, or else its first absence.

    `subjects` holds each cell's subject, or -1. `chosen` holds each subject's cell, or -1.
    """

    def __init__(
        self,
        column: Column,
        read: Labels | Measurements | IntArray,
        subjects: IntArray,
        subject_count: int,
    ) -> None:
        self.column, self._subjects = column, subjects
        self._present, self._contents = _contents(read)
        size = len(subjects)
        best = np.full(subject_count + 1, 2 * size, np.int64)
        np.minimum.at(best, subjects, np.arange(size) + size * ~self._present)
        self.chosen: IntArray = np.where(best < 2 * size, best % max(size, 1), -1)[:-1]

        cells = np.flatnonzero(self._present & (subjects >= 0))
        owners = subjects[cells]
        self.rivals: IntArray = cells[np.bincount(owners)[owners] > 1]

    def by_time(self, times: FloatArray, problem: str) -> None:
        """Choose the rival with the lowest time. Rivals that tie for it must agree."""
        self._choose(times)
        everywhere = np.zeros(len(self._subjects))
        everywhere[self.rivals] = times
        self._refuse(
            self._differ(*self._contents) & ~self._differ(everywhere), "repeated_results", problem
        )

    def by_size(self, side: int) -> None:
        """Choose the highest (side 1) or lowest (-1) rival.

        The highest of ">100" and 250 is ">100": that much is certain, and 250 is not.
        """
        values, signs = (side * content[self.rivals] for content in self._contents)
        self._choose(-signs, -values, signs <= 0)

    def require_agreement(self, code: str, problem: str) -> None:
        self._refuse(self._differ(*self._contents), code, problem)

    def require_single(self, code: str, problem: str) -> None:
        self._refuse(self._differ(np.arange(len(self._subjects))), code, problem)

    def passed_over(self) -> dict[str, int]:
        """How many cells were not chosen: values, and absences that a later attempt made good."""
        is_left = np.ones(len(self._subjects), bool)
        is_left[self.chosen[self.chosen >= 0]] = False
        repeated = int((is_left & self._present).sum())
        return {"failed_attempt": int(is_left.sum()) - repeated, "repeated": repeated}

    def _choose(self, *keys: FloatArray | IntArray | BoolArray) -> None:
        """The rival with the lowest keys, of which the last counts most."""
        ordered = self.rivals[np.lexsort((*keys, self._subjects[self.rivals]))]
        firsts = ordered[np.diff(self._subjects[ordered], prepend=-1) != 0]
        self.chosen[self._subjects[firsts]] = firsts

    def _differ(self, *contents: FloatArray | IntArray) -> BoolArray:
        """Which rivals say something else than their subject's chosen cell."""
        chosen = self.chosen[self._subjects[self.rivals]]
        differ: BoolArray = np.any([part[self.rivals] != part[chosen] for part in contents], axis=0)
        return differ

    def _refuse(self, at_fault: BoolArray, code: str, problem: str) -> None:
        if at_fault.any():
            rows = self.column.rows
            raise self.column.error(
                code,
                self.rivals[at_fault],
                lambda cell: f"Row {rows[self.chosen[self._subjects[cell]]]} {problem}",
            )


def _contents(
    read: Labels | Measurements | IntArray,
) -> tuple[BoolArray, tuple[FloatArray | IntArray, ...]]:
    if isinstance(read, Measurements):
        signs = np.zeros(len(read.values), np.int64) if read.signs is None else read.signs
        return read.present, (read.values, signs)
    codes = read.codes if isinstance(read, Labels) else read
    return codes >= 0, (codes,)
