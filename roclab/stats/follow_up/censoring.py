"""Weights that let those who were followed to a horizon stand in for those who were not.

A case weighs the inverse of Kaplan and Meier's chance of staying uncensored until its class was
known. At one time, events come before censoring, so a case censored at the horizon has reached it.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from roclab.arrays import FloatArray, IntArray
from roclab.stats.curve.tally import Cases, Nuisance

CENSORED, EVENT, COMPETING = range(3)


@dataclass(frozen=True, eq=False, kw_only=True)
class Censoring(Nuisance, kind="censoring"):
    """Everyone's follow-up, including theirs who were censored before the horizon."""

    time_ranks: IntArray  # each row's place among the distinct times, from the earliest
    endings: IntArray  # CENSORED, EVENT or COMPETING
    earlier_times: int = 0  # how many of the distinct times are before the horizon

    def take(self, places: IntArray) -> "Censoring":
        if len(places) == len(self.rows):
            return self
        columns = {
            k: getattr(self, k) for k in ("rows", "counts", "clusters", "time_ranks", "endings")
        }
        return replace(self, **{k: v[places] for k, v in columns.items() if v is not None})

    def within(self, rows: IntArray) -> "Censoring":
        return self.take(np.searchsorted(self.rows, rows))

    @property
    def reaches_horizon(self) -> bool:
        """Without anybody who does, nobody can stand in for the censored."""
        return bool(self.time_ranks.max(initial=-1) >= self.earlier_times)

    def weigh(self, cases: Cases) -> Cases:
        """These cases, which are all among its rows, with their weights."""
        censored, later = self._at_each_time
        weights = np.append(1.0, np.cumprod(1 + censored / later))
        places = np.searchsorted(self.rows, cases.rows)
        return replace(cases, case_weights=weights[self._times_passed[places]], nuisance=self)

    def correction(self, cases: Cases, pulls: FloatArray) -> FloatArray:
        """A case censored at a time adds weight to all who pass it; one who passes dilutes that."""
        censored, later = self._at_each_time
        passed = self._times_passed
        per_later = _beyond(passed[cases.places], pulls, self.earlier_times) / later
        diluted = per_later * censored / (later + censored)
        until = np.append(0.0, np.cumsum(diluted))
        at_own_time = np.append(per_later - diluted, 0.0)
        return np.asarray(at_own_time[passed] * (self.endings == CENSORED) - until[passed])

    @cached_property
    def _times_passed(self) -> IntArray:
        """How many of the times before the horizon each row was followed beyond."""
        return np.minimum(self.time_ranks, self.earlier_times)

    @cached_property
    def _at_each_time(self) -> tuple[FloatArray, FloatArray]:
        """The cases censored at each time before the horizon, and those followed beyond it."""
        passed, size, counts = (
            self._times_passed,
            self.earlier_times,
            self.frequencies.astype(float),
        )
        censored = np.bincount(passed, counts * (self.endings == CENSORED), size + 1)[:size]
        return np.asarray(censored, float), np.maximum(_beyond(passed, counts, size), 1)


def _beyond(ranks: IntArray, values: FloatArray, size: int) -> FloatArray:
    """For each rank below `size`, the sum of the values at higher ranks."""
    return np.cumsum(np.bincount(ranks, values, size + 1)[:0:-1], dtype=float)[::-1]
