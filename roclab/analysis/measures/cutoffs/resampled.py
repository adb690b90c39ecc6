"""The bootstrap of cutoffs: their measures' intervals, their thresholds' and their optimism."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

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
from roclab.stats.accuracy.table import TwoByTwo
from roclab.stats.curve.cutoffs import best_edges
from roclab.stats.curve.geometry import Curves
from roclab.stats.curve.optimism import expected_accuracy, optimism_at
from roclab.stats.curve.tally import Cases
from roclab.stats.curve.threshold import plausible_points
from roclab.stats.estimates import Level
from roclab.stats.resampling.limits import Replicated
from roclab.tables import Label

MEASURES = "sensitivity", "specificity", "youden", "lr_positive", "lr_negative", "ppv", "npv"
LOWER_IS_BETTER = np.array([name == "lr_negative" for name in MEASURES])


def statistics(data: CurveData, spec: Options) -> Iterator[Statistic]:
    """Every cutoff's measures. Then, for those that these cases chose, the replicates' choice."""
    placed, again = rules.placed(data, spec), _chooses_again(spec)
    if placed:
        cuts = [rule.threshold.cut for rule in placed]
        measures = partial(_measures, placed, spec.prevalence, again)
        yield Statistic(measures, len(MEASURES) * len(placed), cuts)
    if chosen := [rule for rule in placed if rule.criterion]:
        yield Statistic(partial(_choices, chosen), 3 * len(chosen), whole=True, half_cases=False)


def with_bootstrap(
    cutoffs: Sequence[Cutoff], data: CurveData, spec: Options, replicated: Sequence[Replicated]
) -> tuple[Cutoff, ...]:
    placed, again = rules.placed(data, spec), _chooses_again(spec)
    tables = TwoByTwo(*np.array([(c.tp, c.fp, c.tn, c.fn) for c in cutoffs]).T)
    estimates = tables.measures(spec.prevalence)
    levels = [
        Level.of(spec.confidence, optimistic=bool(r.criterion) and not again, lead=r.lead)
        for r in placed
    ]
    flattered, other = np.hsplit(np.array(levels), 2)
    intervals = replicated[0].intervals(
        np.column_stack([estimates[name] for name in MEASURES]).ravel(),
        np.ravel(np.where(LOWER_IS_BETTER, other, flattered)),
        np.ravel(np.where(LOWER_IS_BETTER, flattered, other)),
    )
    choices = replicated[-1].lesser.reshape(-1, 3, replicated[-1].total) if replicated[1:] else ()
    points, found = (own[0] for own in choices), []
    for place, (cutoff, rule) in enumerate(zip(cutoffs, placed, strict=True)):
        limits: tuple[Label | None, ...] = cutoff.threshold, cutoff.threshold
        if rule.criterion and again:
            limits = _percentile_thresholds(data, next(points), spec.confidence)
        elif rule.criterion:
            limits = _plausible_thresholds(data, rule, spec.confidence)
        own = intervals[place * len(MEASURES) : (place + 1) * len(MEASURES)]
        found.append(replace(cutoff, bootstrap=CutoffBootstrap(ThresholdInterval(limits), *own)))
    if data.in_sample or not len(choices):  # a model's optimism comes from fitting it again
        return tuple(found)
    return corrected(found, data, spec, np.vstack([own[1:] for own in choices]))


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
            cutoff = replace(cutoff, optimism_corrected=expected)
        found.append(cutoff)
    return tuple(found)


def _chooses_again(spec: Options) -> bool:
    """As pROC does. The intervals then describe the replicates' cutoffs and not the data's."""
    return bool(spec.bootstrap and spec.bootstrap.method == "percentile")


def _measures(
    placed: Sequence[PlacedRule], prevalence: float | None, again: bool, curves: Curves
) -> FloatArray:
    edges = [
        best_edges(curves, rule.criterion)
        if again and rule.criterion
        else np.full(len(curves.tp), curves.edge_of(rule.threshold.cut))
        for rule in placed
    ]
    values = curves.table_at(np.array(edges)).measures(prevalence)
    return np.stack([values[name] for name in MEASURES], axis=1).reshape(-1, len(curves.tp))


def _choices(chosen: Sequence[PlacedRule], curves: Curves) -> FloatArray:
    """The point that each replicate chooses, and how much better it does there than in the data."""
    edges = np.array([best_edges(curves, rule.criterion) for rule in chosen if rule.criterion])
    own = np.array([[curves.edge_of(rule.threshold.cut)] for rule in chosen])
    rows = [curves.blocks.points[edges], *optimism_at(curves, edges, own)]
    return np.stack(rows, axis=1).reshape(-1, len(curves.tp))


def _plausible_thresholds(
    data: CurveData, rule: PlacedRule, confidence: float
) -> tuple[Label | None, ...]:
    def scores(cases: Cases) -> list[float]:
        assert rule.criterion
        scores = cases.tally.scores
        points = plausible_points(cases, rule.criterion, confidence=confidence)
        return [scores[k - 1] if 0 < k <= len(scores) else np.nan for k in points]  # NaN: no limit

    strict, lenient = np.array([scores(c) for c in (data.cases, data.cross_fitted) if c]).T
    own = rule.threshold.cut.score if rule.threshold.label is not None else np.nan
    ends = np.minimum(lenient.min(), np.nan_to_num(own, nan=np.inf)), np.maximum(strict.max(), own)
    return tuple(None if np.isnan(score) else data.display(score) for score in ends[:: data.sign])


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
