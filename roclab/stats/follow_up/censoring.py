"""Weights that let those who were followed to a horizon stand in for those who were not.

A case weighs the inverse of Kaplan and Meier's chance of staying uncensored until its class was
known. At one time, events come before censoring, so a case censored at the horizon has reached it.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from roclab.arrays import FloatArray, IntArray
from roclab.stats.compiled import kernel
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
        return self if len(rows) == len(self.rows) else self.take(np.searchsorted(self.rows, rows))

    @property
    def at_risk(self) -> int:
        """The cases who reached the horizon. Without any, nobody can stand in for the censored."""
        return int(self.frequencies @ (self.time_ranks >= self.earlier_times))

    def weigh(self, cases: Cases) -> Cases:
        """These cases, which are all among its rows, with their weights."""
        censored, later = self._at_each_time
        weights = np.append(1.0, np.cumprod(1 + censored / later))
        passed = self._stages[np.searchsorted(self.rows, cases.rows)] // 2
        return replace(cases, case_weights=weights[passed], nuisance=self)

    def correction(self, cases: Cases, pulls: FloatArray) -> FloatArray:
        return _through_weights(self._stages, cases.places, pulls, *self._at_each_time)

    @cached_property
    def _stages(self) -> IntArray:
        """Twice the number of censoring times that a row passed, and 1 if it ended at the next.

        Only those before the horizon count, since only they change a weight.
        """
        is_early = (self.endings == CENSORED) & (self.time_ranks < self.earlier_times)
        ranks = np.minimum(self.time_ranks, self.earlier_times)
        is_censoring_time = np.zeros(self.earlier_times + 1, bool)
        is_censoring_time[ranks.compress(is_early)] = True
        passed = is_censoring_time.cumsum() - is_censoring_time
        return np.asarray(2 * passed[ranks] + is_early)

    @cached_property
    def _at_each_time(self) -> tuple[FloatArray, FloatArray]:
        """The cases censored at each of those times, and the cases followed beyond it."""
        size = (self._stages.max(initial=0) + 1) // 2 * 2 + 1
        by_stage = np.bincount(self._stages, self.counts, size).astype(float)
        later = by_stage[::-1].cumsum()[::-1][2::2]
        return by_stage[1::2].copy(), np.maximum(later, 1)


@kernel
def _through_weights(
    stages: IntArray, places: IntArray, pulls: FloatArray, censored: FloatArray, later: FloatArray
) -> FloatArray:
    """A case censored at a time adds weight to all who pass it, and one who passes dilutes that."""
    by_stage = np.zeros(2 * len(later) + 1)
    for case, place in enumerate(places):
        by_stage[stages[place]] += pulls[case]
    beyond, diluted = by_stage.sum(), 0.0
    for time in range(len(later)):
        beyond -= by_stage[2 * time] + by_stage[2 * time + 1]
        added = beyond / (later[time] + censored[time])
        by_stage[2 * time], by_stage[2 * time + 1] = -diluted, added - diluted
        diluted += added * censored[time] / later[time]
    by_stage[-1] = -diluted
    return by_stage[stages]
