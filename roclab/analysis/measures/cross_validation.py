"""A model's cross-validated curve: how it does in cases that each fit did not see."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Le
from scipy.special import expit

from roclab.analysis.options import refusal
from roclab.analysis.parts import Measure
from roclab.analysis.rates import Charge, CurveShape, Rate
from roclab.analysis.results import Concern, Curve, StudyResult
from roclab.analysis.spec import Model, Spec
from roclab.analysis.study import CurveData
from roclab.arrays import FloatArray
from roclab.document import cells
from roclab.document.blocks import Content, Draft, Figure
from roclab.document.wording import counted, decimals
from roclab.stats.curve.auc import estimate_auc
from roclab.stats.curve.geometry import area
from roclab.stats.curve.thinning import thin
from roclab.stats.estimates import Estimate
from roclab.stats.models.cross_validation import held_out
from roclab.stats.models.logistic import CollinearError, SeparationError, fit_logistic

MOST_POINTS = 200


@dataclass(frozen=True, kw_only=True)
class Folds:
    """Add each model's cross-validated curve. A cluster is never divided between folds."""

    folds: Annotated[int, Ge(2), Le(100), "The parts that are left out in turn."] = 10
    repeats: Annotated[int, Ge(1), Le(100), "How often the cases are divided afresh."] = 5


@dataclass(frozen=True, kw_only=True)
class Options(Spec):
    cross_validation: Folds | None = None


@dataclass(frozen=True)
class CrossValidated:
    """A model's figures in the cases that each fit left out, over all repeats."""

    auc: Annotated[Estimate, "The interval is that of the curve's AUC, stretched to hold this one."]
    brier: Annotated[float, "The mean squared error of the probabilities."]
    slope: Annotated[float | None, "The calibration slope. Below 1, the model is overfitted."]
    sensitivity: Annotated[FloatArray, "At up to 200 points of the curve."]
    specificity: Annotated[FloatArray, "At the same points."]
    failed: Annotated[int, "Folds that are left out, since the other cases gave no fit."]


@dataclass(frozen=True, kw_only=True)
class Figures(Curve):
    cross_validated: CrossValidated | None = None


class CrossValidationMeasure(Measure[Options, Figures]):
    keys = (Options, Figures)
    section = "Models and calibration"
    summary = cells.summary_columns("auc_cross_validated", "cross_validated/auc")

    def check_spec(self, spec: Options) -> None:
        if spec.cross_validation and not any(s.models and not s.split for _, s in spec.sources()):
            message = 'Cross-validation needs one of "models", judged without a "split".'
            raise refusal("/cross_validation", message)

    def cost(self, shape: CurveShape, spec: Options) -> Iterator[Charge]:
        if (asked := spec.cross_validation) and isinstance(shape.test, Model):
            fits, terms = asked.folds * asked.repeats, shape.terms
            yield Charge(shape.curves, Rate(0, 1000 + 150 * fits, 400))
            yield Charge(shape.curves * MOST_POINTS, Rate(0, 0, 40, "listed"))
            yield Charge(shape.rows * fits, Rate(0, 0.3 + 0.02 * terms + terms**2 / 2000))

    def estimate(self, data: CurveData, spec: Options) -> dict[str, Any]:
        if not (asked := spec.cross_validation) or data.terms is None:
            return {}
        ranked, log_odds, failed = held_out(data.cases, data.terms, asked.folds, asked.repeats)
        positive, weights, slope = ranked.positive, ranked.weights, None
        if positive.all() or not positive.any():
            return {}
        with suppress(CollinearError, SeparationError):
            slope = float(fit_logistic(log_odds[None], positive, weights).coefficients[1])
        tally = ranked.tally
        auc, shown = area(tally.tp, tally.fp), thin(tally, MOST_POINTS)
        own = data.judged(partial(estimate_auc, confidence=spec.confidence)).ci
        found = CrossValidated(
            auc=Estimate(auc, own and (min(own[0] or 0, auc), max(own[1] or 0, auc))),
            brier=float(np.average((expit(log_odds) - positive) ** 2, weights=weights)),
            slope=slope,
            sensitivity=tally.tp[shown] / tally.positives,
            specificity=1 - tally.fp[shown] / tally.negatives,
            failed=failed,
        )
        return {"cross_validated": found}

    def warnings(self, curve: Figures, data: CurveData, spec: Options) -> Iterator[Concern]:
        found = curve.cross_validated
        if (asked := spec.cross_validation) and data.in_sample and (not found or found.failed):
            lost = f"{found.failed:,} of {asked.folds * asked.repeats:,}" if found else "too many"
            yield Concern(
                "folds_separated",
                "Cross-validation leaves out the folds without which the model could not be "
                "fitted. Those hold its errors, so its figures are then too good.",
                f'"{curve.name}" lost {lost}.',
            )

    def findings(self, curve: Figures, spec: Options) -> Iterator[str]:
        if found := curve.cross_validated:
            yield f"Cross-validated, its AUC was {decimals(found.auc.estimate or 0)}."

    def tables(self, result: StudyResult[Figures]) -> Content:
        rows = (
            {
                "Curve": curve.name,
                "AUC": cells.estimate(found.auc),
                "Brier score": cells.number(found.brier),
                "Calibration slope": cells.number(found.slope),
            }
            for curve in result.curves
            if (found := curve.cross_validated)
        )
        note = "A slope below 1 means that the model’s probabilities are too extreme."
        yield Draft("Cross-validation", "Models in the cases that each fit left out.", rows, note)
        yield Figure("cross-validation", "ROC curves of the models, cross-validated.")

    def methods(self, result: StudyResult[Figures]) -> Iterator[str]:
        assert isinstance(result.spec, Options)
        if (asked := result.spec.cross_validation) and any(
            c.cross_validated for c in result.curves
        ):
            yield (
                f"Models were cross-validated in {asked.folds} stratified folds, with "
                f"{counted(asked.repeats, 'repeat')}. For the curve, each left-out case was given "
                "its rank among all cases under the fit without it."
            )


PART = CrossValidationMeasure()
