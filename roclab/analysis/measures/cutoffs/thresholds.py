"""Thresholds: from what a caller wrote to a cut among the scores, and from a cut to words."""

import math
import re
from typing import NamedTuple, cast

import numpy as np
from scipy.special import expit

from roclab.analysis.measures.cutoffs.results import Operator
from roclab.analysis.spec import Direction, Marker
from roclab.analysis.study import CurveData
from roclab.document.wording import fewest_digits, label_text
from roclab.errors import Fault, InputError
from roclab.stats.curve.tally import Cut
from roclab.tables import Label, Scale
from roclab.tables.spelling import number_text, quoted

OPPOSITES: dict[Operator, Operator] = {">=": "<", ">": "<=", "<=": ">", "<": ">="}


class Threshold(NamedTuple):
    label: Label | None  # as results show it; None calls nobody positive
    cut: Cut


def operator(direction: Direction, *, inclusive: bool = True) -> Operator:
    if direction == "higher":
        return ">=" if inclusive else ">"
    return "<=" if inclusive else "<"


def place(data: CurveData, label: Label, pointer: str, *, inclusive: bool = True) -> Threshold:
    """A threshold that the caller gave."""
    comparison = operator(data.direction, inclusive=inclusive)
    value = data.scale.position(label, comparison, pointer=pointer)
    shown = data.scale.spelling(label, pointer=pointer)
    if np.isinf(value) and shown != data.scale.display(value):
        message = f'{quoted(label)} points against the direction "{data.direction}". Give a number.'
        raise InputError("invalid_threshold", Fault(message, pointer))
    if data.log_odds:
        return Threshold(shown, Cut(_least_log_odds(value, inclusive)))
    return Threshold(shown, Cut(data.sign * value, inclusive))


def observed(data: CurveData, point: int) -> Threshold:
    """The threshold of a point of the curve on which cutoffs are chosen."""
    cut = data.choosing.tally.cut_at(point)
    return Threshold(data.display(cut.score) if point else None, cut)


def midpoint(data: CurveData, point: int) -> float | None:
    scores = data.choosing.tally.scores
    if data.scale.levels or not 0 < point < len(scores):
        return None
    above, below = data.values(scores[point - 1 : point + 1]).tolist()
    return halfway if math.isfinite(halfway := above / 2 + below / 2 + 0.0) else None


def rounded(data: CurveData, threshold: Threshold) -> Threshold:
    """The observed threshold with the fewest digits that divide all cases, of both parts, alike."""
    if data.scale.levels or not isinstance(threshold.label, float):
        return threshold
    score, lower = threshold.cut.score, -math.inf
    for cases in filter(None, (data.cases, data.derivation)):
        point = cases.tally.point_of(threshold.cut)
        lower = max([lower, *cases.tally.scores[point : point + 1].tolist()])
    if data.log_odds and expit(lower) == expit(score):  # the rule is then given in log odds
        return Threshold(threshold.label, Cut(fewest_digits(lower, score)))
    neighbour = data.values(np.array([lower])).item()
    label = rounded_value(data.scale, data.direction, threshold.label, neighbour)
    return Threshold(label, threshold.cut)


def rounded_value(scale: Scale, direction: Direction, value: float, neighbour: float) -> float:
    """The shortest number from a value towards the next less suspicious one, which it excludes.

    The neighbour is infinite if it is a group beyond a detection limit, or if there is none.
    """
    sign, limit = (1, scale.below) if direction == "higher" else (-1, scale.above)
    score, lower = sign * value, sign * neighbour
    if math.isinf(lower) and limit and limit.censored:
        edge = sign * limit.value
        lower = edge if limit.inclusive else math.nextafter(edge, -math.inf)
    elif math.isinf(lower):
        lower = score - abs(score) / 1000  # any number would do, so stay near
    return sign * fewest_digits(lower, score) + 0.0


def condition(data: CurveData, comparison: Operator, threshold: Threshold) -> str:
    """A rule as a laboratory would write it: ">= 4.2 mg/L", "<0.6"."""
    if threshold.label is not None and data.log_odds and _ties_with_lower(data, threshold):
        return f"log odds {comparison} {number_text(threshold.cut.score)}"
    return condition_on(data.scale, data.direction, comparison, threshold.label)


def condition_on(
    scale: Scale, direction: Direction, comparison: Operator, label: Label | None
) -> str:
    unit = f" {scale.unit}" if scale.unit else ""
    if label is None:
        return "no result" if comparison[0] == operator(direction)[0] else "any result"
    # A threshold such as ">1000" is itself a range, whose edge the rule runs along.
    beyond = not scale.levels and isinstance(label, str) and re.match("[<>]=?", label)
    if beyond:
        edge, outward = cast(Operator, beyond[0]), comparison[0] == beyond[0][0]
        if outward != comparison.endswith("="):
            return "any result" if comparison.endswith("=") else "no result"
        comparison, label = edge if outward else OPPOSITES[edge], beyond.string[beyond.end() :]
    return f"{comparison} {number_text(label) if isinstance(label, float) else label}{unit}"


def rule_text(data: CurveData, comparison: Operator, threshold: Threshold) -> str:
    """The condition after the marker's name: "crp >= 4.2 mg/L"."""
    text = condition(data, comparison, threshold)
    if isinstance(data.test, Marker) and data.test.is_yes_no:
        text = label_text(data.display(1.0))
    return f"{data.marker} {text}" if text[0] in "<>" else f"{data.marker}: {text}"


def _ties_with_lower(data: CurveData, threshold: Threshold) -> bool:
    """Whether a probability is so near 1 that it cannot tell the cut from the next score down."""
    tally = data.choosing.tally
    point = tally.point_of(threshold.cut)
    neighbours = data.values(tally.scores[max(point - 1, 0) : point + 1])
    return len(neighbours) == 2 and point > 0 and neighbours[0] == neighbours[1]


def _least_log_odds(probability: float, inclusive: bool) -> float:
    """The least whose probability passes. A logit could round to either side of a score."""
    low, high = -800.0, 800.0

    def passes(log_odds: float) -> bool:
        return bool(expit(log_odds) >= probability if inclusive else expit(log_odds) > probability)

    if passes(low) or not passes(high):
        return -math.inf if passes(low) else math.inf
    while low < (middle := (low + high) / 2) < high:
        low, high = (low, middle) if passes(middle) else (middle, high)
    return high
