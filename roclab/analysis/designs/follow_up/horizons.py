"""From a sample's follow-up to a weighted curve for each marker, group and horizon."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from roclab.analysis.cohort.cohort import Cohort, Selection
from roclab.analysis.cohort.source import CohortSource, Scored
from roclab.analysis.designs.follow_up.endings import Endings
from roclab.analysis.designs.follow_up.keys import Options
from roclab.analysis.results import Concern
from roclab.analysis.study import CurveData
from roclab.arrays import FloatArray
from roclab.document.wording import label_text
from roclab.errors import Fault, InputError
from roclab.stats.curve.tally import Ranking
from roclab.stats.follow_up.censoring import CENSORED, Censoring

UNREACHED = Concern("horizon_past_follow_up", "None of its cases was followed to the horizon.")


class Followed(NamedTuple):
    """A group's follow-up. Its times are sorted once, for all markers and horizons."""

    distinct_times: FloatArray
    everyone: Censoring

    @classmethod
    def of(cls, group: Selection, endings: Endings) -> "Followed":
        times, ranks = np.unique(group.of(endings.times.values), return_inverse=True)
        counts, clusters = group.cohort.counts, group.cohort.clusters
        everyone = Censoring(
            rows=group.rows,
            counts=None if counts is None else group.of(counts),
            clusters=None if clusters is None else group.of(clusters),
            time_ranks=ranks,
            endings=group.of(endings.kinds),
        )
        return cls(times, everyone)


def horizon_curves(
    source: CohortSource, groups: Sequence[Selection]
) -> Iterator[tuple[CurveData, Selection]]:
    if not groups:
        return
    cohort, sample = groups[0].cohort, source.sample
    endings = cohort.outcomes
    assert isinstance(endings, Endings)
    assert isinstance(sample, Options)
    groups = [group.without(~group.of(endings.times.present), "missing_time") for group in groups]
    _require_follow_up(source, sample, groups, endings.times.values)
    cells = source.table.row_count * len(sample.tests) * len(sample.horizons)
    source.limits.require("cells", cells, pointer=f"{source.pointer}/horizons")
    followed = {group.group: Followed.of(group, endings) for group in groups}
    cohorts = {time: replace(cohort, outcomes=endings.at(time)) for time in sample.horizons}
    for scored in source.scored(groups):
        yield from _curves(scored, followed[scored.selection.group], cohorts)


def _curves(
    scored: Scored, followed: Followed, cohorts: dict[float, Cohort]
) -> Iterator[tuple[CurveData, Selection]]:
    """Censoring is estimated from the marker's own rows, and apart in each part of a split."""
    own, ranking = followed.everyone.within(scored.selection.rows), Ranking.of(scored.scores)
    early = scored.selection.in_derivation()
    members = [np.ones(len(own.rows), bool)] if early is None else [~early, early]
    parts = [own.take(np.flatnonzero(part)) for part in members]
    kept = {"score_ranks": ranking.ranks[members[0]]}  # for Harrell's C
    for horizon, cohort in cohorts.items():
        earlier = int(np.searchsorted(followed.distinct_times, horizon))
        unknown = (own.endings == CENSORED) & (own.time_ranks < earlier)
        selection = scored.selection.under(cohort).without(unknown, "censored_before_horizon")
        classed = replace(scored, selection=selection, scores=scored.scores[~unknown])
        curve = classed.curve(f"horizon {label_text(horizon)}", kept=kept)
        changes: dict[str, Any] = {"labels": {"horizon": horizon}}
        for name, part, rows in zip(("cases", "derivation"), parts, members, strict=False):
            censoring = replace(part, earlier_times=earlier)
            weighted = censoring.weigh(getattr(curve, name))
            changes[name] = weighted.ranked(ranking.take(rows & ~unknown))
            if len(part.rows) and not censoring.at_risk:
                changes["not_estimable"] = UNREACHED
        changes["labels"]["at_risk"] = replace(parts[0], earlier_times=earlier).at_risk
        yield replace(curve, **changes), selection


def _require_follow_up(
    source: CohortSource, sample: Options, groups: Sequence[Selection], times: FloatArray
) -> None:
    rows = np.concatenate([group.rows for group in groups])
    if not len(rows) or sample.time_column is None:
        return
    last, column = int(rows[np.argmax(times[rows])]), sample.time_column
    for place, horizon in enumerate(sample.horizons):
        if horizon > times[last]:
            message = (
                f"The horizon {label_text(horizon)} is past all follow-up: the longest, in this "
                f"row, is {label_text(float(times[last]))}. Give an earlier one, in the unit of "
                f'"{column}".'
            )
            pointer, row = (
                f"{source.pointer}/horizons/{place}",
                source.table.row_number(last, column),
            )
            raise InputError(UNREACHED.code, Fault(message, pointer, column, row))
