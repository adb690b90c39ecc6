"""Which cutoff rules and interval bounds apply to a curve, placed on its scale."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from roclab.analysis.cutoff_results import Operator
from roclab.analysis.options import CutoffRule, refusal
from roclab.analysis.spec import Direction, IntervalBounds, Marker, Model, Spec
from roclab.analysis.study import CurveData, CurveRule, Threshold
from roclab.errors import Fault, InputError
from roclab.tables import Label
from roclab.tables.spelling import label_key, listed, quoted

MOST_INTERVALS = 51


def operator(direction: Direction, *, inclusive: bool = True) -> Operator:
    if direction == "higher":
        return ">=" if inclusive else ">"
    return "<=" if inclusive else "<"


def names_of(test: Marker | Model) -> list[str]:
    """What other keys may call a marker or model by."""
    names = [test.name, test.column] if isinstance(test, Marker) else [test.name]
    return [name for name in names if name is not None]


def require_known_markers(spec: Spec) -> None:
    tests = [test for sample in spec.samples or [spec] for test in sample.tests]
    for index, rule in enumerate(spec.cutoffs):
        if rule.marker is not None and not any(_applies(rule, test) for test in tests):
            known = listed(list(dict.fromkeys(names_of(test)[0] for test in tests)))
            raise refusal(
                f"/cutoffs/{index}/marker", f"No such marker or model. There are {known}."
            )


def with_thresholds(curve: CurveData, test: Marker | Model, spec: Spec, pointer: str) -> CurveData:
    bounds = _bounds(curve, test.intervals, f"{pointer}/intervals")
    return replace(curve, rules=tuple(_rules(curve, test, spec)), bounds=bounds)


def _applies(rule: CutoffRule, test: Marker | Model) -> bool:
    return rule.marker is None or label_key(rule.marker) in map(label_key, names_of(test))


def _rules(curve: CurveData, test: Marker | Model, spec: Spec) -> Iterator[CurveRule]:
    for index, rule in enumerate(spec.cutoffs):
        if not _applies(rule, test):
            continue
        if rule.threshold is None:
            yield CurveRule(rule)
        else:
            pointer = f"/cutoffs/{index}/threshold"
            yield CurveRule(rule, fixed=_place(curve, rule.threshold, rule.inclusive, pointer))
    if zone := spec.grey_zone:
        yield CurveRule(CutoffRule(method="min_sensitivity", target=zone.sensitivity), "rule_out")
        yield CurveRule(CutoffRule(method="min_specificity", target=zone.specificity), "rule_in")


def _place(curve: CurveData, label: Label, inclusive: bool, pointer: str) -> Threshold:
    value = curve.scale.position(
        label, operator(curve.direction, inclusive=inclusive), pointer=pointer
    )
    shown = curve.scale.spelling(label, pointer=pointer)
    if np.isinf(value) and shown != curve.scale.display(value):
        message = (
            f'{quoted(label)} points against the direction "{curve.direction}". Give a number.'
        )
        raise InputError("invalid_threshold", Fault(message, pointer))
    return Threshold(shown, np.array([curve.sign * value]))


def _bounds(curve: CurveData, wanted: IntervalBounds, pointer: str) -> tuple[Threshold, ...]:
    if wanted is None:
        return ()
    if wanted == "each":
        scores = curve.cases.tally.scores
        if len(scores) > MOST_INTERVALS:
            message = (
                f"There are more than {MOST_INTERVALS} distinct values. List the bounds instead."
            )
            raise refusal(pointer, message)
        return tuple(Threshold(curve.display(score), np.array([score])) for score in scores[:-1])
    placed = [_place(curve, label, True, f"{pointer}/{i}") for i, label in enumerate(wanted)]
    distinct = {float(bound.score[0]): bound for bound in placed}
    return tuple(distinct[score] for score in sorted(distinct, reverse=True))
