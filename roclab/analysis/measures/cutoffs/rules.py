"""Which cutoff rules apply to a curve, and where each one falls."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from roclab.analysis.measures.cutoffs.options import CutoffRule, Options
from roclab.analysis.measures.cutoffs.results import GreyZoneRole, Operator, Origin
from roclab.analysis.measures.cutoffs.thresholds import (
    Threshold,
    observed,
    operator,
    place,
    rule_text,
)
from roclab.analysis.options import refusal
from roclab.analysis.spec import Marker, Model
from roclab.analysis.study import CurveData
from roclab.arrays import IntArray
from roclab.memo import remembered_alone
from roclab.stats.curve import cutoffs
from roclab.stats.curve.cutoffs import Criterion
from roclab.stats.curve.geometry import as_fraction
from roclab.stats.curve.optimism import lead_over_no_test
from roclab.stats.curve.tally import Cut, Tally
from roclab.tables.spelling import label_key, listed

NO_TIES = np.empty(0, np.int64)


@dataclass(frozen=True)
class CurveRule:
    rule: CutoffRule
    role: GreyZoneRole | None = None
    fixed: Threshold | None = None


@dataclass(frozen=True)
class PlacedRule:
    """A rule, and the threshold that it comes to on one curve."""

    rule: CutoffRule
    role: GreyZoneRole | None
    origin: Origin
    threshold: Threshold
    operator: Operator
    text: str
    chosen_point: int  # on the curve of the cases that it is chosen on
    tied_points: IntArray  # likewise
    point: int  # on the curve of the cases that it is judged on
    criterion: Criterion | None  # if those chose it
    lead: float  # over using no test, in standard errors, if it was chosen for its cost


def require_known_markers(spec: Options) -> None:
    tests = [test for sample in spec.samples or [spec] for test in sample.tests]
    for index, rule in enumerate(spec.cutoffs):
        if rule.marker is not None and not any(applies(rule, test) for test in tests):
            known = listed(list(dict.fromkeys(test.names[0] for test in tests)))
            message = f"No such marker or model. There are {known}."
            raise refusal(f"/cutoffs/{index}/marker", message)


@remembered_alone
def of_curve(data: CurveData, spec: Options) -> tuple[CurveRule, ...]:
    """The rules that apply. Raises InputError for a fixed threshold that is not on the scale."""
    if is_yes_no(data.test):  # its one cutoff lies between its two results
        positive = Threshold(data.display(1.0), Cut(1.0))
        return (CurveRule(CutoffRule(method="fixed", threshold=positive.label), fixed=positive),)
    found = []
    for index, rule in enumerate(spec.cutoffs):
        if applies(rule, data.test):
            fixed, pointer = None, f"/cutoffs/{index}/threshold"
            if rule.threshold is not None:
                fixed = place(data, rule.threshold, pointer, inclusive=rule.inclusive)
            found.append(CurveRule(rule, fixed=fixed))
    if zone := spec.grey_zone:
        found += (
            CurveRule(CutoffRule(method="min_sensitivity", target=zone.sensitivity), "rule_out"),
            CurveRule(CutoffRule(method="min_specificity", target=zone.specificity), "rule_in"),
        )
    return tuple(found)


@remembered_alone
def settled(data: CurveData, spec: Options) -> tuple[CurveRule, ...]:
    """Those that the curve's own cases do not choose."""
    return tuple(own for own in of_curve(data, spec) if own.fixed or data.derivation)


@remembered_alone
def placed(data: CurveData, spec: Options) -> tuple[PlacedRule, ...]:
    return tuple(_place(data, own, spec.prevalence) for own in of_curve(data, spec))


def is_yes_no(test: Marker | Model) -> bool:
    return isinstance(test, Marker) and test.is_yes_no


def applies(rule: CutoffRule, test: Marker | Model) -> bool:
    return rule.marker is None or label_key(rule.marker) in map(label_key, test.names)


def _place(data: CurveData, own: CurveRule, prevalence: float | None) -> PlacedRule:
    choosing, ties, criterion = data.choosing.tally, NO_TIES, None
    origin: Origin = "prespecified"
    if not (threshold := own.fixed):
        origin = "derivation" if data.derivation else "data"
        criterion = _criterion(own.rule, choosing, prevalence)
        best = cutoffs.best_points(choosing, criterion)
        threshold, ties = observed(data, int(best[-1])), best[:-1][best[:-1] > 0]
    comparison = operator(data.direction, inclusive=own.rule.inclusive)
    chosen_point, lead = choosing.point_of(threshold.cut), math.inf
    if criterion and own.rule.method == "cost" and 0 < chosen_point < len(choosing.scores):
        lead = lead_over_no_test(data.choosing, chosen_point, criterion)
    return PlacedRule(
        rule=own.rule,
        role=own.role,
        origin=origin,
        threshold=threshold,
        operator=comparison,
        text=rule_text(data, comparison, threshold),
        chosen_point=chosen_point,
        tied_points=ties,
        point=data.cases.tally.point_of(threshold.cut),
        criterion=criterion if origin == "data" else None,
        lead=lead,
    )


def _criterion(rule: CutoffRule, tally: Tally, prevalence: float | None) -> Criterion:
    if rule.target is not None:
        reaching = (
            cutoffs.min_sensitivity if rule.method == "min_sensitivity" else cutoffs.min_specificity
        )
        return reaching(rule.target)
    if rule.cost_ratio is not None:
        own = Fraction(tally.positives) / Fraction(tally.positives + tally.negatives)
        return cutoffs.least_cost(
            rule.cost_ratio, own if prevalence is None else as_fraction(prevalence)
        )
    return cutoffs.YOUDEN if rule.method == "youden" else cutoffs.CLOSEST_TO_CORNER
