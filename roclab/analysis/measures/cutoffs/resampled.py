"""The bootstrap of cutoffs: their measures' intervals, their thresholds' and their optimism."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from roclab.analysis.measures.cutoffs import rules
from roclab.analysis.measures.cutoffs.options import Options
from roclab.analysis.measures.cutoffs.results import (
    CorrectedAccuracy,
    Cutoff,
    CutoffBootstrap,
    ThresholdInterval,
)
from roclab.analysis.measures.cutoffs.rules import PlacedRule
from roclab.analysis.parts import Statistic
from roclab.analysis.study import CurveData
from roclab.arrays import FloatArray
from roclab.frozen import amended
from roclab.stats.accuracy.table import TwoByTwo
from roclab.stats.curve.cutoffs import best_edges
from roclab.stats.curve.geometry import Curves
from roclab.stats.curve.optimism import expected_accuracy, optimism_at
from roclab.stats.curve.tally import Cases, Cut
from roclab.stats.curve.threshold import plausible_points
from roclab.stats.estimates import Level
from roclab.stats.resampling.limits import Replicated
from roclab.tables import Label

MEASURES = "sensitivity", "specificity", "youden", "lr_positive", "lr_negative", "ppv", "npv"


def statistics(data: CurveData, spec: Options) -> Iterator[Statistic]:
    """Every cutoff's measures. Then, for those that these cases chose, the replicates' choice."""
    own = rules.of_curve(data, spec)  # placing them takes a sort, which planning a job can skip
    if own:
        cuts = partial(_cuts, data, spec)
        yield Statistic(partial(_measures, data, spec), len(MEASURES) * len(own), cuts)
    if chosen := len(own) - len(rules.settled(data, spec)):
        yield Statistic(partial(_choices, data, spec), 3 * chosen, whole=True, half_cases=False)


def with_bootstrap(
    cutoffs: Sequence[Cutoff], data: CurveData, spec: Options, replicated: Sequence[Replicated]
) -> tuple[Cutoff, ...]:
    placed, again = rules.placed(data, spec), _chooses_again(spec)
    estimates, levels = [], []
    for cutoff, rule in zip(cutoffs, placed, strict=True):
        values = TwoByTwo(cutoff.tp, cutoff.fp, cutoff.tn, cutoff.fn).measures(spec.prevalence)
        is_optimistic = bool(rule.criterion) and not again
        level = Level.of(spec.confidence, optimistic=is_optimistic, lead=rule.lead)
        estimates += [values[name] for name in MEASURES]
        levels += [level.swapped() if name == "lr_negative" else level for name in MEASURES]
    intervals = replicated[0].intervals(np.array(estimates), *np.array(levels).T)
    choices = replicated[-1].lesser.reshape(-1, 3, replicated[-1].total) if replicated[1:] else ()
    points, found = (own[0] for own in choices), []
    for place, (cutoff, rule) in enumerate(zip(cutoffs, placed, strict=True)):
        limits: tuple[Label | None, ...] = cutoff.threshold, cutoff.threshold
        if rule.criterion and again:
            limits = _percentile_thresholds(data, next(points), spec.confidence)
        elif rule.criterion:
            limits = _plausible_thresholds(data, rule, spec.confidence)
        own = intervals[place * len(MEASURES) : (place + 1) * len(MEASURES)]
        found.append(amended(cutoff, bootstrap=CutoffBootstrap(ThresholdInterval(limits), *own)))
    if data.in_sample or not len(choices):  # a model's optimism comes from fitting it again
        return tuple(found)
    return corrected(found, data, spec, np.concatenate([own[1:] for own in choices]))


def corrected(
    cutoffs: Sequence[Cutoff], data: CurveData, spec: Options, optimism: FloatArray
) -> tuple[Cutoff, ...]:
    """With Harrell's correction. `optimism` has two rows for each cutoff that these cases chose."""
    means, found = iter(optimism.mean(axis=1).reshape(-1, 2).tolist()), []
    for cutoff, rule in zip(cutoffs, rules.placed(data, spec), strict=True):
        if rule.criterion:
            sensitivity, specificity = expected_accuracy(data.cases.tally, rule.point, *next(means))
            youden = sensitivity + specificity - 1
            expected = CorrectedAccuracy(sensitivity, specificity, youden, "harrell")
            cutoff = amended(cutoff, optimism_corrected=expected)
        found.append(cutoff)
    return tuple(found)


def _chooses_again(spec: Options) -> bool:
    """As pROC does. The intervals then describe the replicates' cutoffs and not the data's."""
    return bool(spec.bootstrap and spec.bootstrap.method == "percentile")


def _cuts(data: CurveData, spec: Options) -> list[Cut]:
    return [rule.threshold.cut for rule in rules.placed(data, spec)]


def _measures(data: CurveData, spec: Options, curves: Curves) -> FloatArray:
    rows: list[FloatArray] = []
    for rule in rules.placed(data, spec):
        if rule.criterion and _chooses_again(spec):
            table = curves.table_at(best_edges(curves, rule.criterion))
        else:
            table = curves.table_at(curves.edge_of(rule.threshold.cut))
        rows += map(table.measures(spec.prevalence).__getitem__, MEASURES)
    return np.array(rows)


def _choices(data: CurveData, spec: Options, curves: Curves) -> FloatArray:
    """The point that each replicate chooses, and how much better it does there than in the data."""
    rows: list[np.ndarray] = []
    for rule in rules.placed(data, spec):
        if rule.criterion:
            edges, own = best_edges(curves, rule.criterion), curves.edge_of(rule.threshold.cut)
            rows += curves.blocks.points[edges], *optimism_at(curves, edges, own)
    return np.array(rows, float)


def _plausible_thresholds(
    data: CurveData, rule: PlacedRule, confidence: float
) -> tuple[Label | None, ...]:
    def scores(cases: Cases) -> list[Any]:
        assert rule.criterion
        scores = cases.tally.scores
        points = plausible_points(cases, rule.criterion, confidence=confidence)
        return [scores[k - 1] if 0 < k <= len(scores) else None for k in points]  # None: no limit

    strict, lenient = zip(*(scores(c) for c in (data.cases, data.cross_fitted) if c), strict=True)
    if rule.threshold.label is None:
        strict = (None,)
    own = rule.threshold.cut.score
    low = None if None in lenient else data.display(min(own, *lenient))
    high = None if None in strict else data.display(max(own, *strict))
    return (low, high)[:: data.sign]


def _percentile_thresholds(
    data: CurveData, points: FloatArray, confidence: float
) -> tuple[Label | None, ...]:
    """Interpolated between numbers. Between labels, the outer one."""
    weight, place = np.modf((len(points) - 1) * (1 - confidence) / 2)

    def limit(ordered: FloatArray) -> Label | None:
        outer, inner = (
            data.display(data.cases.tally.scores[int(k) - 1]) if k else None
            for k in ordered[[int(place), int(place) + int(weight > 0)]]
        )
        if data.scale.levels or not isinstance(outer, float) or not isinstance(inner, float):
            return outer
        return outer if outer == inner else float(outer * (1 - weight) + inner * weight)

    ordered = np.sort(points)
    return (limit(ordered[::-1]), limit(ordered))[:: data.sign]
