"""The figures of one curve that need no resampling."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from roclab.analysis.choices import choose
from roclab.analysis.curve_results import (
    Curve,
    Derivation,
    Distribution,
    OperatingPoint,
    PartialAuc,
    Points,
    PrecisionRecall,
)
from roclab.analysis.decisions import describe_cutoff, grey_zone, prevalence_for, result_intervals
from roclab.analysis.spec import Spec
from roclab.analysis.study import CurveData
from roclab.arrays import IntArray
from roclab.stats.curve.auc import estimate_auc
from roclab.stats.curve.binormal import binormal
from roclab.stats.curve.distribution import PERCENTS, percentile_places
from roclab.stats.curve.geometry import as_fractions, mirror, sensitivities_at
from roclab.stats.curve.partial_auc import Span, partial_auc, standardize
from roclab.stats.curve.precision_recall import average_precision, precisions
from roclab.stats.curve.tally import Cases, Tally
from roclab.stats.curve.thinning import thin
from roclab.stats.models.calibration import calibration


def describe_curve(curve: CurveData, spec: Spec) -> Curve:
    outline = Curve(
        name=curve.name,
        marker=curve.marker,
        group=curve.group,
        sample=curve.sample,
        direction=curve.direction,
        scale=curve.scale,
        cases=curve.summary,
        estimable=not curve.obstacle,
    )
    if curve.obstacle:
        return outline
    cases, tally, choices = curve.cases, curve.cases.tally, choose(curve, spec.prevalence)
    shown = np.empty(0, np.int64)
    if spec.points != "none":
        most = len(tally.tp) if spec.points == "all" else spec.points
        shown = thin(tally, most, keep=[choice.point for choice in choices])
    return replace(
        outline,
        auc=estimate_auc(cases, confidence=spec.confidence),
        points=_points(curve, shown) if len(shown) else None,
        distribution=_distribution(curve),
        cutoffs=tuple(describe_cutoff(curve, choice, spec) for choice in choices),
        grey_zone=grey_zone(curve, choices, spec),
        intervals=result_intervals(curve, spec),
        partial_auc=_partial_auc(tally, spec.partial_auc.span) if spec.partial_auc else None,
        sensitivity_at=_read_off(tally, spec.sensitivity_at, mirrored=False),
        specificity_at=_read_off(tally, spec.specificity_at, mirrored=True),
        precision_recall=_precision_recall(curve, shown[1:], spec)
        if spec.precision_recall
        else None,
        calibration=calibration(cases, spec.inference, in_sample=curve.terms is not None)
        if curve.probability
        else None,
        smooth=binormal(tally) if spec.smooth else None,
        model=curve.model,
        derivation=_derivation(curve.derivation, spec) if curve.derivation else None,
    )


def _points(curve: CurveData, shown: IntArray) -> Points:
    tally = curve.cases.tally
    return Points(
        threshold=(None, *curve.display_all(tally.scores[shown[1:] - 1])),
        sensitivity=tally.tp[shown] / tally.positives,
        specificity=(tally.negatives - tally.fp[shown]) / tally.negatives,
        total=len(tally.tp),
        thinned=len(shown) < len(tally.tp),
    )


def _distribution(curve: CurveData) -> Distribution:
    tally = curve.cases.tally
    positive, negative = (
        tuple(curve.display_all(tally.scores[percentile_places(passed, descending=curve.sign > 0)]))
        for passed in (tally.tp, tally.fp)
    )
    return Distribution(tuple(PERCENTS.tolist()), positive, negative)


def _partial_auc(tally: Tally, span: Span) -> PartialAuc:
    area = partial_auc(tally.tp, tally.fp, span)
    bounds = span.low, span.high
    return PartialAuc(
        "sensitivity" if span.of_sensitivity else "specificity",
        bounds,
        area,
        standardize(area, span),
    )


def _read_off(
    tally: Tally, places: Sequence[float], *, mirrored: bool
) -> tuple[OperatingPoint, ...]:
    if not places:
        return ()
    tp, fp = mirror(tally.tp, tally.fp) if mirrored else (tally.tp, tally.fp)
    return tuple(
        map(OperatingPoint, places, sensitivities_at(tp, fp, as_fractions(places)).tolist())
    )


def _precision_recall(curve: CurveData, shown: IntArray, spec: Spec) -> PrecisionRecall:
    tally, prevalence = curve.cases.tally, prevalence_for(curve, spec)
    return PrecisionRecall(
        average_precision(curve.cases, prevalence, confidence=spec.confidence),
        prevalence,
        recall=tally.tp[shown] / tally.positives,
        precision=precisions(tally, prevalence)[shown - 1],
    )


def _derivation(cases: Cases, spec: Spec) -> Derivation:
    auc = estimate_auc(cases, confidence=spec.confidence)
    return Derivation(cases.tally.positives, cases.tally.negatives, auc)
