"""Applying a curve's rules: where each cutoff falls, and what it is called."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from typing import cast

import numpy as np

from roclab.analysis.cutoff_results import Operator, Origin
from roclab.analysis.options import CutoffRule
from roclab.analysis.study import CurveData, CurveRule
from roclab.analysis.thresholds import operator
from roclab.arrays import IntArray
from roclab.stats.curve import cutoffs
from roclab.stats.curve.cutoffs import Criterion
from roclab.stats.curve.geometry import as_fraction
from roclab.stats.curve.tally import Tally
from roclab.tables import Label
from roclab.tables.spelling import number_text

OPPOSITES: dict[Operator, Operator] = {">=": "<", ">": "<=", "<=": ">", "<": ">="}
NO_TIES = np.empty(0, np.int64)


@dataclass(frozen=True)
class Choice:
    source: CurveRule
    origin: Origin
    threshold: Label | None
    operator: Operator
    chosen_point: int  # on the curve of the cases that it is chosen on
    tied_points: IntArray  # likewise
    point: int  # on the curve of the cases that it is judged on
    criterion: Criterion  # for replicates of those


def choose(curve: CurveData, prevalence: float | None) -> list[Choice]:
    return [_choose(curve, source, prevalence) for source in curve.rules]


def condition(curve: CurveData, comparison: Operator, threshold: Label | None) -> str:
    """A rule as a laboratory would write it: ">= 4.2 mg/L", "<0.6"."""
    scale, unit = curve.scale, f" {curve.scale.unit}" if curve.scale.unit else ""
    if threshold is None:
        return "any result" if comparison[0] == ("<" if curve.sign > 0 else ">") else "no result"
    # A threshold such as ">1000" is itself a range, whose edge the rule runs along.
    beyond = not scale.levels and isinstance(threshold, str) and re.match("[<>]=?", threshold)
    if beyond:
        edge, outward = cast(Operator, beyond[0]), comparison[0] == beyond[0][0]
        if outward != comparison.endswith("="):
            return "any result" if comparison.endswith("=") else "no result"
        comparison, threshold = edge if outward else OPPOSITES[edge], beyond.string[beyond.end() :]
    text = number_text(threshold) if isinstance(threshold, float) else threshold
    return f"{comparison} {text}{unit}"


def rule_text(curve: CurveData, choice: Choice) -> str:
    text = condition(curve, choice.operator, choice.threshold)
    return f"{curve.marker}: {text}" if text.endswith(" result") else f"{curve.marker} {text}"


def midpoint(curve: CurveData, point: int) -> float | None:
    scores = curve.choosing.tally.scores
    if curve.scale.levels or not 0 < point < len(scores):
        return None
    halfway = float(scores[point - 1]) / 2 + float(scores[point]) / 2
    return curve.sign * halfway + 0.0 if math.isfinite(halfway) else None


def _choose(curve: CurveData, source: CurveRule, prevalence: float | None) -> Choice:
    rule, choosing, judged = source.rule, curve.choosing.tally, curve.cases.tally
    comparison = operator(curve.direction, inclusive=rule.inclusive)
    if source.fixed:
        chosen, point = (
            tally.point_of(source.fixed.score[0], inclusive=rule.inclusive)
            for tally in (choosing, judged)
        )
        return Choice(
            source,
            "prespecified",
            source.fixed.label,
            comparison,
            chosen,
            NO_TIES,
            point,
            cutoffs.fixed(point),
        )

    criterion = _criterion(rule, choosing, prevalence)
    best = cutoffs.best_points(choosing.tp, choosing.fp, *criterion)
    chosen, ties = int(best[-1]), best[:-1][best[:-1] > 0]
    threshold = curve.display(choosing.scores[chosen - 1]) if chosen else None
    if not curve.derivation:
        return Choice(source, "data", threshold, comparison, chosen, ties, chosen, criterion)
    point = judged.point_of(choosing.scores[chosen - 1]) if chosen else 0
    return Choice(
        source, "derivation", threshold, comparison, chosen, ties, point, cutoffs.fixed(point)
    )


def _criterion(rule: CutoffRule, tally: Tally, prevalence: float | None) -> Criterion:
    if rule.target is not None:
        reaching = (
            cutoffs.min_sensitivity if rule.method == "min_sensitivity" else cutoffs.min_specificity
        )
        return reaching(rule.target)
    if rule.cost_ratio is not None:
        own = Fraction(tally.positives, tally.positives + tally.negatives)
        return cutoffs.least_cost(
            rule.cost_ratio, own if prevalence is None else as_fraction(prevalence)
        )
    return cutoffs.YOUDEN if rule.method == "youden" else cutoffs.CLOSEST_TO_CORNER
