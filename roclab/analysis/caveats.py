"""Warnings in plain words, read off the finished figures."""

from collections.abc import Iterator
from dataclasses import replace

from roclab.analysis.comparison_results import Comparison, Omnibus
from roclab.analysis.curve_results import Curve, FittedModel
from roclab.analysis.cutoff_results import Cutoff
from roclab.analysis.results import Caveat, Intake
from roclab.analysis.spec import Spec
from roclab.analysis.study import CurveData
from roclab.stats.curve.influence import independent_units

FEW = 30
CASES_PER_TERM = 10


def intake_caveats(intake: Intake) -> Iterator[Caveat]:
    where = f' of "{intake.sample}"' if intake.sample else ""
    if intake.without_group:
        message = f"{intake.without_group:,} of the cases{where} have no group and are in no curve."
        yield Caveat("missing_group", message)
    if aside := sum(rows.count for rows in intake.set_aside):
        yield Caveat(
            "rows_set_aside", f"{aside:,} of the rows{where} were set aside before analysis."
        )


def curve_caveats(curve: Curve, data: CurveData, spec: Spec) -> Iterator[Caveat]:
    notes = [*_about_cases(curve, data), *_about_auc(curve), *_about_extras(curve, spec)]
    notes += (note for cutoff in curve.cutoffs for note in _about_cutoff(cutoff))
    if curve.model:
        notes += _about_model(curve, curve.model, spec)
    return (replace(note, curve=curve.name) for note in dict.fromkeys(notes))


def comparison_caveats(comparison: Comparison, in_sample: set[str], spec: Spec) -> Iterator[Caveat]:
    pair = f'"{comparison.a}" and "{comparison.b}"'
    if comparison.method in ("likelihood_ratio", "robust_wald"):
        yield Caveat(
            "nested_models",
            f"{pair} are nested and fitted on the same rows, where tests of their curves are "
            "invalid. The p-value tests whether the added predictors improve the model, and no "
            "interval, one-sided test or margin applies.",
        )
    elif in_sample & {comparison.a, comparison.b}:
        yield Caveat(
            "in_sample_comparison",
            f"The test of {pair} favours a model that is judged on the rows it was fitted on, as "
            'does their omnibus test. No margin is tested for it. Use "split" for a fair test.',
        )
    if comparison.method == "venkatraman" and spec.resampling:
        at_floor = comparison.p_value == 1 / (spec.resampling.replicates + 1)
        if at_floor and (comparison.p_adjusted or 0) > 1 - spec.confidence:
            message = (
                f"There are too few replicates for any adjusted p-value of {pair} to be small."
            )
            yield Caveat("too_few_replicates", message)
    if comparison.p_value is None:
        message = f"{pair} cannot be tested: they have too few cases, or cases that do not vary."
        yield Caveat("comparison_undefined", message)
    elif comparison.difference.se == 0:
        message = f"{pair} do not differ at all here, so the interval understates the uncertainty."
        yield Caveat("zero_variance", message)
    if comparison.curves_cross:
        message = f"The curves of {pair} cross: which is better depends on the specificity needed."
        yield Caveat("curves_cross", message)


def omnibus_caveats(omnibus: Omnibus) -> Iterator[Caveat]:
    if omnibus.p_value is None:
        yield Caveat(
            "omnibus_undefined",
            f'No omnibus test is given for "{omnibus.curves[0]}" and the curves compared with it: '
            "they have too few complete cases, do not vary, or include nested models.",
        )


def _about_cases(curve: Curve, data: CurveData) -> Iterator[Caveat]:
    cases = curve.cases
    if lost := sum(part.count for part in cases.exclusions if part.reason != "derivation"):
        yield Caveat(
            "cases_excluded",
            f"{lost:,} of {cases.total:,} cases were excluded. If they are atypical, "
            "the figures are biased.",
        )
    if min(cases.positive, cases.negative) < FEW:
        yield Caveat(
            "few_cases",
            f"Only {cases.positive:,} positive and {cases.negative:,} negative cases: "
            f"with under {FEW} of either, estimates are unstable and intervals approximate.",
        )
    elif (fewest := min(independent_units(data.cases))) < FEW:
        message = f"One class comes from only {fewest} subjects, so intervals may be too narrow."
        yield Caveat("few_clusters", message)


def _about_auc(curve: Curve) -> Iterator[Caveat]:
    assert curve.auc
    if curve.auc.estimate < 0.5:
        yield Caveat(
            "auc_below_half",
            f"The AUC is below 0.5: {curve.direction} values go with negative cases "
            "here. Check the direction and the positive label. Nothing was flipped.",
        )
    if curve.auc.se is None:
        yield Caveat(
            "no_variance",
            "A class has one independent observation, so the AUC has no interval or p-value.",
        )
    elif curve.auc.se == 0:
        yield Caveat(
            "zero_variance",
            "The classes are perfectly separated, or all results are equal. The AUC's standard "
            "error is 0, so its interval is a score interval; bootstrap ones are too narrow.",
        )


def _about_cutoff(cutoff: Cutoff) -> Iterator[Caveat]:
    if cutoff.origin == "data":
        yield Caveat(
            "optimistic_cutoff",
            "A cutoff was judged on the cases that chose it, so it will do worse in new ones. "
            "Use the bootstrap's optimism-corrected figures, or a validation sample.",
        )
    if cutoff.origin == "data" and cutoff.target and cutoff.bootstrap:
        measure = cutoff.method.removeprefix("min_")
        yield Caveat(
            "target_met_by_construction",
            f"Each replicate chooses a cutoff that meets the target {measure}, so the bootstrap "
            f"interval of that {measure} says nothing about new cases. Use its ordinary interval.",
        )
    if cutoff.threshold is None:
        yield Caveat(
            "no_cutoff",
            f'No observed value meets the "{cutoff.method}" rule better than calling nobody '
            "positive, so its threshold is null.",
        )
    if not cutoff.tp + cutoff.fp or not cutoff.tn + cutoff.fn:
        yield Caveat(
            "undefined_measure",
            f'"{cutoff.rule}" puts every case on one side, so the likelihood ratio and '
            "predictive value of the other side are undefined.",
        )


def _about_extras(curve: Curve, spec: Spec) -> Iterator[Caveat]:
    if curve.partial_auc and curve.partial_auc.standardized is None:
        yield Caveat(
            "partial_auc_below_diagonal",
            "The curve lies below the diagonal in that range, so it has no standardized area.",
        )
    if spec.smooth and not curve.smooth:
        yield Caveat(
            "not_smoothable", "The curve has too few points off the axes for a binormal fit."
        )
    if curve.grey_zone and not curve.grey_zone.grey:
        yield Caveat("no_grey_zone", "One cutoff meets both targets, so there is no grey zone.")
    if any(not part.positive + part.negative for part in curve.intervals):
        yield Caveat(
            "empty_interval", "An interval holds no case, so its likelihood ratio is undefined."
        )
    if curve.band and (curve.band.lower[1:] == 1).any():
        yield Caveat(
            "band_collapsed",
            "Where the curve has caught every positive case, replicates cannot vary and the "
            "pointwise band has no width. The simultaneous band does not have this fault.",
        )
    if (fit := curve.calibration) and not (curve.model and curve.model.in_sample):
        if fit.certain:
            yield Caveat(
                "certain_probabilities",
                f"{fit.certain:,} probabilities are exactly 0 or 1. The calibration slope and "
                "intercept leave them out.",
            )
        if not fit.slope or not fit.intercept:
            yield Caveat(
                "calibration_undefined",
                "The probabilities are constant or separate the classes, so the calibration "
                "slope is undefined.",
            )


def _about_model(curve: Curve, model: FittedModel, spec: Spec) -> Iterator[Caveat]:
    if model.in_sample:
        yield Caveat(
            "in_sample_model",
            "The model was judged on the cases that it was fitted on, so its AUC and intervals "
            "are optimistic. Use the bootstrap's optimism-corrected AUC, or a validation part.",
        )
    fitted = curve.derivation or curve.cases
    if min(fitted.positive, fitted.negative) < CASES_PER_TERM * (len(model.coefficients) - 1):
        yield Caveat(
            "few_cases_per_term",
            f"The smaller class has under {CASES_PER_TERM} cases for each term, "
            "so the model is likely to be overfitted.",
        )
    if model.in_sample and curve.auc and curve.auc.bootstrap and spec.bootstrap:
        corrected = model.optimism_corrected_auc
        if failed := spec.bootstrap.replicates - (corrected.replicates if corrected else 0):
            yield Caveat(
                "replicates_separated",
                f"The model could not be fitted in {failed:,} replicates, which the optimism "
                "correction leaves out. It may then be too small.",
            )
