"""The 2×2 table and its measures at every point of a curve."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from roclab.analysis.measures.cutoffs.thresholds import condition_on, operator, rounded_value
from roclab.analysis.measures.cutoffs.wording import printed_condition
from roclab.analysis.measures.points import Figures
from roclab.analysis.spec import Spec
from roclab.arrays import FloatArray, IntArray
from roclab.document import cells
from roclab.document.blocks import Cell, FormattedTable
from roclab.document.wording import percent, prevalences_text, significant, stated_percent
from roclab.stats.accuracy.proportions import Proportion, koopman
from roclab.stats.accuracy.table import TwoByTwo, post_test
from roclab.stats.estimates import Estimate, Level

TableLimits = Callable[[int, int, int, int], tuple[float, ...]]  # in the order of `MEASURES`

COUNTS = "tp", "fp", "fn", "tn"
MEASURES = {
    "sensitivity": ("Sensitivity", percent),
    "specificity": ("Specificity", percent),
    "lr_positive": ("LR+", significant),
    "lr_negative": ("LR−", significant),
    "ppv": ("PPV", percent),
    "npv": ("NPV", percent),
}


@dataclass(frozen=True)
class PointMeasures:
    """What follows from some points of a curve. Each array has a row for each point."""

    counts: dict[str, IntArray]  # empty if the cases are weighted
    values: dict[str, FloatArray]
    limits: dict[str, FloatArray]  # two columns; empty if the points alone cannot give them
    prevalence: float


def point_measures(
    curve: Figures, spec: Spec, rows: slice, limits: TableLimits | None
) -> PointMeasures:
    assert curve.points
    cases = curve.cases
    sensitivity, specificity = curve.points.sensitivity[rows], curve.points.specificity[rows]
    prevalence = spec.prevalence or curve.own_prevalence
    if curve.is_weighted:
        shares = TwoByTwo(sensitivity, 1 - specificity, specificity, 1 - sensitivity)
        return PointMeasures({}, shares.measures(prevalence), {}, prevalence)
    tp = np.rint(sensitivity * cases.positive).astype(np.int64)
    tn = np.rint(specificity * cases.negative).astype(np.int64)
    table = TwoByTwo(tp, cases.negative - tn, tn, cases.positive - tp)
    # With clusters, or a model on its own cases, an interval needs the cases themselves.
    independent = cases.clusters is None and not (curve.model and curve.model.in_sample)
    return PointMeasures(
        {name: getattr(table, name) for name in COUNTS},
        table.measures(spec.prevalence),
        _limits(table, spec, limits) if limits and independent else {},
        prevalence,
    )


def threshold_table(curve: Figures, spec: Spec, rows: slice) -> FormattedTable:
    """The formatted rows of those points."""
    assert curve.points
    found = point_measures(curve, spec, rows, table_limits(spec))
    rules = (_rule(curve, point) for point in range(len(curve.points.threshold))[rows])
    columns: dict[str, list[Cell | None]] = {"Cutoff": [cells.described(r, "") for r in rules]}
    for name, counts in found.counts.items():
        columns[name.upper()] = list(map(cells.count, counts.tolist()))
    for name, (heading, write) in MEASURES.items():
        values = found.values[name]
        limits = found.limits.get(name, np.full((len(values), 2), np.nan))
        estimates = map(Estimate.of, values.tolist(), *limits.T.tolist())
        columns[heading] = [cells.estimate(estimate, write) for estimate in estimates]
    notes = [f"Predictive values are at {prevalences_text(spec.prevalence, [found.prevalence])}."]
    if found.limits:
        level = stated_percent(spec.confidence)
        notes.append(f"The {level} intervals hold for a cutoff that was fixed in advance.")
    if curve.points.thinned:
        held, total = len(curve.points.threshold), curve.points.total
        notes.append(f"These are {held:,} of {total:,} thresholds, which are not rounded.")
    table = list(zip(*columns.values(), strict=True))
    caption = f"Accuracy of {curve.name} at each threshold."
    return FormattedTable("Thresholds", caption, list(columns), table, " ".join(notes))


def _rule(curve: Figures, point: int) -> str:
    """A threshold can be rounded only if the next point is the next observed value."""
    assert curve.points
    scale, direction, thresholds = curve.scale, curve.direction, curve.points.threshold
    label = thresholds[point]
    if isinstance(label, float) and not scale.levels and not curve.points.thinned:
        after = thresholds[point + 1] if point + 1 < len(thresholds) else None
        beyond = -math.inf if direction == "higher" else math.inf
        label = rounded_value(
            scale, direction, label, after if isinstance(after, float) else beyond
        )
    return printed_condition(condition_on(scale, direction, operator(direction), label))


def table_limits(spec: Spec) -> TableLimits:
    """The limits that a fixed cutoff gets. A result's curves have many 2×2 tables in common."""
    level, method = Level.of(spec.confidence), spec.proportion_interval
    share = partial(Proportion.of, method=method)

    @cache
    def limits(tp: int, fp: int, tn: int, fn: int) -> tuple[float, ...]:
        found, cleared = share(tp, tp + fn), share(tn, tn + fp)
        return (
            *found.limits(level, method),
            *cleared.limits(level, method),
            *koopman(found, share(fp, tn + fp), level),
            *koopman(share(fn, tp + fn), cleared, level),
            *share(tp, tp + fp).limits(level, method),
            *share(tn, tn + fn).limits(level, method),
        )

    return limits


def _limits(table: TwoByTwo, spec: Spec, of_table: TableLimits) -> dict[str, FloatArray]:
    rows = list(map(of_table, *(counts.tolist() for counts in table)))
    by_measure = np.reshape(rows, (-1, len(MEASURES), 2)).swapaxes(0, 1)
    limits = dict(zip(MEASURES, by_measure, strict=True))
    if spec.prevalence:
        limits["ppv"] = post_test(spec.prevalence, limits["lr_positive"])
        limits["npv"] = 1 - post_test(spec.prevalence, limits["lr_negative"])[:, ::-1]
    return limits
