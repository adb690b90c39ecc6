"""A curve's bootstrap: what is asked of the replicates, and what they add to its figures."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from roclab.analysis.choices import choose
from roclab.analysis.curve_results import Band, CorrectedAuc, Curve, OperatingPoint
from roclab.analysis.cutoff_results import (
    CorrectedAccuracy,
    Cutoff,
    CutoffBootstrap,
    ThresholdInterval,
)
from roclab.analysis.spec import Spec
from roclab.analysis.study import CurveData
from roclab.arrays import FloatArray, IntArray
from roclab.stats.curve.geometry import (
    BAND_FRACTIONS,
    BAND_SPECIFICITIES,
    as_fractions,
    sensitivities_at,
)
from roclab.stats.curve.influence import has_variance, independent_units
from roclab.stats.curve.partial_auc import standardize
from roclab.stats.models.refit import Refits, Refitter
from roclab.stats.resampling.bootstrap import NO_SPAN, Questions, Replicates, Resampler
from roclab.stats.resampling.generator import Key
from roclab.stats.resampling.limits import (
    BootstrapInterval,
    band_limits,
    bootstrap_interval,
    extremes,
    neighbours,
)
from roclab.stats.resampling.simultaneous import simultaneous_limits
from roclab.tables import Label

Arrays = Sequence[np.ndarray]
Runner = Callable[[range], Arrays]


def resampler(curve: CurveData, spec: Spec, key: Key) -> Runner:
    """Gives the `Replicates`, and after them what is needed of the band's."""
    assert spec.bootstrap
    bootstrap, cases, own = spec.bootstrap, curve.cases, len(spec.sensitivity_at)
    grid = BAND_FRACTIONS if bootstrap.band else BAND_FRACTIONS[:0]
    questions = Questions(
        np.vstack([as_fractions(spec.sensitivity_at), grid]),
        as_fractions(spec.specificity_at),
        spec.partial_auc.span if spec.partial_auc else NO_SPAN,
        [choice.criterion for choice in choose(curve, spec.prevalence)],
    )
    engine = Resampler.of(cases, questions)

    def run(replicates: range) -> Arrays:
        answers = engine.run(key, replicates)
        band = answers.sensitivities[own:]
        if not bootstrap.simultaneous:
            band = extremes(band, bootstrap.replicates, confidence=spec.confidence)
        return *answers._replace(sensitivities=answers.sensitivities[:own]), band

    return run


def refitter(curve: CurveData, spec: Spec, key: Key) -> Runner:
    assert curve.terms is not None
    criteria = [choice.criterion for choice in choose(curve, spec.prevalence)]
    engine = Refitter.of(curve.cases, curve.terms, criteria)
    return lambda replicates: engine.run(key, replicates)


def with_bootstrap(
    curve: Curve, data: CurveData, spec: Spec, arrays: Arrays, refits: Refits | None
) -> Curve:
    assert curve.auc
    assert spec.bootstrap
    answers = Replicates(*arrays[:-1])
    # With one observation in a class, replicates hide that class's variation.
    varies = has_variance(data.cases)

    def limits(values: FloatArray) -> BootstrapInterval:
        return (
            bootstrap_interval(values, confidence=spec.confidence)
            if varies
            else BootstrapInterval(None)
        )

    def read_off(
        points: Sequence[OperatingPoint], values: FloatArray
    ) -> tuple[OperatingPoint, ...]:
        return tuple(
            replace(p, bootstrap=limits(row)) for p, row in zip(points, values, strict=True)
        )

    partial = curve.partial_auc
    if partial and spec.partial_auc and (ci := limits(answers.partial_auc).ci):
        standardized = tuple(standardize(limit or 0.0, spec.partial_auc.span) for limit in ci)
        partial = replace(partial, ci=ci, standardized_ci=standardized)
    model = curve.model
    if model and refits and len(fitted := refits.optimism[~np.isnan(refits.optimism)]):
        optimism = float(fitted.mean())
        corrected = CorrectedAuc(curve.auc.estimate - optimism, optimism, len(fitted))
        model = replace(model, optimism_corrected_auc=corrected)
    cutoffs = (
        replace(
            cutoff,
            bootstrap=_cutoff_bootstrap(cutoff, data, spec, table, limits),
            optimism_corrected=_corrected(out_of_bag) if cutoff.origin == "data" else None,
        )
        for cutoff, table, out_of_bag in zip(
            curve.cutoffs, answers.tables, (refits or answers).out_of_bag, strict=True
        )
    )
    return replace(
        curve,
        auc=replace(curve.auc, bootstrap=limits(answers.auc)),
        band=_band(data, spec, arrays[-1]) if spec.bootstrap.band and varies else None,
        cutoffs=tuple(cutoffs),
        partial_auc=partial,
        sensitivity_at=read_off(curve.sensitivity_at, answers.sensitivities),
        specificity_at=read_off(curve.specificity_at, answers.specificities),
        model=model,
    )


def _band(data: CurveData, spec: Spec, replicates: FloatArray) -> Band:
    assert spec.bootstrap
    tally = data.cases.tally
    lower, upper = band_limits(replicates, spec.bootstrap.replicates, confidence=spec.confidence)
    band = Band(
        BAND_SPECIFICITIES, sensitivities_at(tally.tp, tally.fp, BAND_FRACTIONS), lower, upper
    )
    if not spec.bootstrap.simultaneous:
        return band
    units = independent_units(data.cases)[:2]
    low, high = simultaneous_limits(tally, replicates, units, confidence=spec.confidence)
    return replace(
        band, simultaneous_lower=np.minimum(low, lower), simultaneous_upper=np.maximum(high, upper)
    )


def _cutoff_bootstrap(
    cutoff: Cutoff,
    data: CurveData,
    spec: Spec,
    table: IntArray,
    limits: Callable[[FloatArray], BootstrapInterval],
) -> CutoffBootstrap:
    points, tp, fp, tn, fn = table
    positives, negatives = tp + fn, tn + fp
    true, false, missed, cleared = tp / positives, fp / negatives, fn / positives, tn / negatives
    odds = spec.prevalence / (1 - spec.prevalence) if spec.prevalence else positives / negatives
    thresholds = cutoff.threshold, cutoff.threshold
    if cutoff.origin == "data":
        varies = has_variance(data.cases)
        thresholds = _threshold_limits(data, points, spec.confidence) if varies else (None, None)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        return CutoffBootstrap(
            threshold=ThresholdInterval(thresholds),
            sensitivity=limits(true),
            specificity=limits(cleared),
            youden=limits(true - false),
            lr_positive=limits(true / false),
            lr_negative=limits(missed / cleared),
            ppv=limits(odds * true / (odds * true + false)),
            npv=limits(cleared / (cleared + odds * missed)),
        )


def _threshold_limits(
    data: CurveData, points: IntArray, confidence: float
) -> tuple[Label | None, Label | None]:
    """Interpolated between numbers. Between labels, the outer one."""
    strict, lenient, weight = neighbours(np.sort(points).astype(float), len(points), confidence)

    def limit(*places: float) -> Label | None:
        outer, inner = (
            data.display(data.cases.tally.scores[int(k) - 1]) if k else None for k in places
        )
        if data.scale.levels or not isinstance(outer, float) or not isinstance(inner, float):
            return outer
        return outer if outer == inner else outer * (1 - weight) + inner * weight

    limits = limit(*strict), limit(*lenient[::-1])
    return limits[::-1] if data.sign > 0 else limits


def _corrected(out_of_bag: FloatArray) -> CorrectedAccuracy | None:
    defined = [values[~np.isnan(values)] for values in out_of_bag]
    if not all(map(len, defined)):
        return None
    sensitivity, specificity = (float(values.mean()) for values in defined)
    return CorrectedAccuracy(sensitivity, specificity, sensitivity + specificity - 1)
