"""Intervals for the measures that sum up a whole 2×2 table."""

import math
from collections.abc import Callable

from roclab.stats.accuracy.proportions import Proportion, ProportionMethod, clopper_pearson
from roclab.stats.accuracy.table import TwoByTwo
from roclab.stats.estimates import Estimate, Level, critical_value

SPARSE = 5  # cases in a cell

# The design effect of the mean of a value that depends only on a case's cell.
Effect = Callable[[TwoByTwo], float]


def overall_estimates(
    table: TwoByTwo, effect: Effect | None, level: Level, method: ProportionMethod
) -> dict[str, Estimate]:
    """Accuracy, the diagnostic odds ratio, kappa and F1. Independent cases need no `effect`."""
    tp, fp, tn, fn = table
    right = Proportion.of(tp + tn, tp + tn + fp + fn, method, is_binomial=not effect)
    if effect:
        right = right._replace(design_effect=effect(TwoByTwo(1, 0, 1, 0)))
    # F1 rises with the share of true positives among all but the true negatives.
    share = tp / (tp + fp + fn)
    residuals = TwoByTwo(1 - share, -share, 0, -share)
    found = Proportion(tp, tp + fp + fn, effect(residuals) if effect else 1)
    low, high = found.limits(level, "clopper_pearson")
    rough = _with_half_cases(table, right.design_effect)  # with no empty cell, for the effects
    limits = {
        "accuracy": right.limits(level, method),
        "diagnostic_odds_ratio": _odds_ratio_limits(table, rough, effect, level),
        "kappa": _kappa_limits(table, rough, effect, level),
        "f1": (2 * low / (1 + low), 2 * high / (1 + high)),
    }
    return {name: Estimate.of(getattr(table, name), *limits[name]) for name in limits}


def _odds_ratio_limits(
    table: TwoByTwo, rough: TwoByTwo, effect: Effect | None, level: Level
) -> tuple[float, float]:
    """Woolf's interval. With a sparse cell it covers too little, so each counts half a case less.

    If one is empty, each gains half a case for the centre, and one side is unbounded.
    """
    tp, fp, tn, fn = rough
    weight = effect(TwoByTwo(1 / tp, -1 / fp, 1 / tn, -1 / fn)) if effect else 1
    ratio = (table if min(table) else _with_half_cases(table, weight)).diagnostic_odds_ratio
    less = 0.5 if min(table) < (SPARSE - 1e-9) * weight else 0.0
    se = math.sqrt(sum(1 / max(cell / weight - less, 0.5) for cell in table))
    low, high = (math.exp(critical_value(side) * se) for side in level)
    return (
        ratio / low if table.tp and table.tn else 0.0,
        ratio * high if table.fp and table.fn else math.inf,
    )


def _kappa_limits(
    table: TwoByTwo, rough: TwoByTwo, effect: Effect | None, level: Level
) -> tuple[float, float]:
    """Clopper and Pearson's interval for (1 + kappa) / 2, at the size that gives kappa's variance.

    The large-sample variance is taken with half a case more in each cell, since it is 0 at
    perfect agreement.
    """
    weight = effect(_kappa_influence(rough)) if effect else 1
    filled = _with_half_cases(table, weight)
    variance = sum(
        n * pull * pull for n, pull in zip(filled, _kappa_influence(filled), strict=True)
    )
    size = (1 - filled.kappa**2) / (variance * weight)
    low, high = clopper_pearson(size * min((1 + table.kappa) / 2, 1), size, level)
    return 2 * low - 1, 2 * high - 1


def _kappa_influence(table: TwoByTwo) -> TwoByTwo:
    """Kappa's derivative by each cell."""
    (tp, fp, tn, fn), kappa = table, table.kappa
    chance = table.chance_disagreement
    return TwoByTwo(
        (2 * tn - kappa * (2 * tn + fp + fn)) / chance,
        (-2 * fn - kappa * (2 * fp + tp + tn)) / chance,
        (2 * tp - kappa * (2 * tp + fp + fn)) / chance,
        (-2 * fp - kappa * (2 * fn + tp + tn)) / chance,
    )


def _with_half_cases(table: TwoByTwo, weight: float) -> TwoByTwo:
    half = weight / 2
    return TwoByTwo(table.tp + half, table.fp + half, table.tn + half, table.fn + half)
