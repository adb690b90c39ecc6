"""Harrell's C of each marker, and the tests between them."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from roclab.analysis.comparisons.pairs import Pair, name_of_test, pairs
from roclab.analysis.comparisons.results import Difference
from roclab.analysis.designs.follow_up.keys import Concordance, ConcordanceComparison
from roclab.analysis.parts import Arrays
from roclab.analysis.spec import Spec
from roclab.analysis.study import CurveData, Study
from roclab.arrays import IntArray
from roclab.stats.comparisons.holm import holm
from roclab.stats.estimates import critical_value, finite, p_value
from roclab.stats.follow_up.censoring import COMPETING, EVENT, Censoring
from roclab.stats.follow_up.concordance import HarrellsC, difference_se


def concordance(curves: Sequence[CurveData], confidence: float) -> Concordance:
    """From the curves of one marker in one group, any of which holds all its follow-up."""
    follow_up = follow_up_of(curves[0])
    c, counts = _harrells_c(curves[0], follow_up.rows), follow_up.frequencies
    found = Concordance(
        **name_of_test(curves[0]),
        curves=tuple(curve.name for curve in curves),
        n=int(counts.sum()),
        events=int(counts @ (follow_up.endings == EVENT)),
        competing=int(counts @ (follow_up.endings == COMPETING)),
        estimate=finite(c.estimate),
    )
    return replace(found, se=c.se, ci=c.limits(confidence)) if c.events > 1 else found


def follow_up_of(curve: CurveData) -> Censoring:
    assert isinstance(curve.cases.nuisance, Censoring)
    return curve.cases.nuisance


def compared_pairs(study: Study) -> list[Pair]:
    """One pair of curves for each two markers or groups that are compared at any horizon."""
    timed = (pair for pair in pairs(study) if "horizon" in pair.a.labels)
    return list({tuple((c.sample, c.marker, c.group) for c in p): p for p in timed}.values())


def difference(pair: Pair) -> list[float]:
    """The number of cases, the difference in C, its standard error, and the fewer events."""
    rows = [follow_up_of(curve).rows for curve in pair]
    if pair.paired:
        rows = [np.intersect1d(rows[0], rows[1], assume_unique=True)] * 2
    a, b = map(_harrells_c, pair, rows)
    sizes = [
        follow_up_of(c).within(own).frequencies.sum() for c, own in zip(pair, rows, strict=True)
    ]
    se = difference_se(a, b, dependent=pair.dependent)
    n = sizes[0] if pair.paired else sum(sizes)
    return [n, a.estimate - b.estimate, se, min(a.events, b.events)]


def comparisons(study: Study, outputs: Sequence[Arrays]) -> tuple[ConcordanceComparison, ...]:
    found = [
        _tested(pair, study.spec, *figures.tolist())
        for pair, [figures] in zip(compared_pairs(study), outputs, strict=True)
    ]
    adjusted = zip(found, holm([each.p_value for each in found]), strict=True)
    return tuple(replace(each, p_adjusted=p) for each, p in adjusted)


def _harrells_c(curve: CurveData, rows: IntArray) -> HarrellsC:
    follow_up = follow_up_of(curve)
    if len(rows) == len(follow_up.rows):
        return HarrellsC.of(follow_up, curve.kept["score_ranks"])
    places = np.searchsorted(follow_up.rows, rows)
    return HarrellsC.of(follow_up.take(places), curve.kept["score_ranks"][places])


def _tested(
    pair: Pair, spec: Spec, n: float, lead: float, se: float, events: float
) -> ConcordanceComparison:
    assert spec.compare
    found = ConcordanceComparison(
        a=name_of_test(pair.a)["name"],
        b=name_of_test(pair.b)["name"],
        design="paired" if pair.paired else "unpaired",
        n=int(n),
        difference=Difference(finite(lead)),
    )
    if events < 2 or math.isnan(lead) or not se:
        return found
    df = int(events) - 1
    reach = critical_value(spec.confidence, df) * se
    return replace(
        found,
        difference=Difference(lead, se, (max(lead - reach, -1.0), min(lead + reach, 1.0))),
        statistic=lead / se,
        df=df,
        p_value=p_value(lead / se, spec.compare.alternative, df),
    )
