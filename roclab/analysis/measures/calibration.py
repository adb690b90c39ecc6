"""Whether predicted probabilities come true."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from roclab.analysis.parts import Measure
from roclab.analysis.rates import PER_CASE, Charge, CurveShape, Rate
from roclab.analysis.results import Concern, Curve, StudyResult
from roclab.analysis.spec import Spec
from roclab.analysis.study import CurveData
from roclab.document import cells
from roclab.document.blocks import Content, Draft, Figure, Row
from roclab.document.wording import decimals, percent, series, with_interval
from roclab.stats.models.calibration import Calibration, brier_score, calibration
from roclab.stats.models.smooth_calibration import POINTS


@dataclass(frozen=True, kw_only=True)
class Figures(Curve):
    calibration: Calibration | None = None


class CalibrationMeasure(Measure[Spec, Figures]):
    keys = (Figures,)
    section = "Models and calibration"
    summary = cells.summary_columns("brier", "calibration/brier")

    def cost(self, shape: CurveShape, spec: Spec) -> Iterator[Charge]:
        if shape.is_probability:
            yield Charge(shape.curves, Rate(0, 900, 2000))
            yield Charge(shape.curves * POINTS, Rate(0, 0, 80, "listed"))
            yield Charge(shape.rows, Rate(0, 0.4))
            yield Charge(shape.rows * shape.passes, PER_CASE)

    def estimate(self, data: CurveData, spec: Spec) -> dict[str, Any]:
        if not data.is_probability:
            return {}
        found = calibration(data.risks(data.cases), spec.inference, in_sample=data.in_sample)
        if data.in_sample:
            brier = data.judged(lambda cases: brier_score(data.risks(cases), spec.confidence))
            found = replace(found, brier=brier)
        return {"calibration": found}

    def warnings(self, curve: Figures, data: CurveData, spec: Spec) -> Iterator[Concern]:
        if not (fit := curve.calibration) or data.in_sample:
            return
        if fit.certain:
            yield Concern(
                "certain_probabilities",
                "The calibration slope and intercept leave out probabilities of exactly 0 or 1.",
                f'"{curve.name}" has {fit.certain:,}.',
            )
        if not fit.slope or not fit.intercept:
            yield Concern(
                "calibration_undefined",
                "The probabilities are constant or separate the classes, so the calibration "
                "slope is undefined.",
            )

    def findings(self, curve: Figures, spec: Spec) -> Iterator[str]:
        if not (fit := curve.calibration):
            return
        named = {"calibration slope": fit.slope, "intercept": fit.intercept}
        figures = [
            f"{name} {with_interval(figure.estimate, figure.ci, spec.confidence, places=2)}"
            for name, figure in named.items()
            if figure and figure.estimate is not None
        ]
        if len(figures) == len(named):
            yield f"Its probabilities had {series(figures)}; 1 and 0 are ideal."
        elif fit.brier.estimate is not None:
            yield f"Its Brier score was {decimals(fit.brier.estimate)}."

    def tables(self, result: StudyResult[Figures]) -> Content:
        fits = [(curve, curve.calibration) for curve in result.curves if curve.calibration]
        yield Figure("calibration", "Observed proportions against predicted probabilities.")
        yield Draft(
            "Calibration",
            "Overall fit and calibration.",
            (_overall(curve, fit) for curve, fit in fits),
            "Ideally the Brier score is 0, the slope 1 and the intercept 0. In a model’s own cases "
            "the last two are so by construction, and are left out. The mean error is the distance "
            "from the smooth curve to the diagonal, averaged over the cases.",
        )
        bins = (row for curve, fit in fits for row in _bins(curve, fit))
        yield Draft("Calibration groups", "Calibration in groups of cases.", bins)

    def methods(self, result: StudyResult[Figures]) -> Iterator[str]:
        if any(curve.calibration for curve in result.curves):
            yield "Calibration was assessed by the Brier score, and in up to ten groups of cases."
        if any(curve.calibration and curve.calibration.slope for curve in result.curves):
            yield "Its slope and intercept come from logistic regressions on the log odds."
        if any(curve.calibration and curve.calibration.smooth for curve in result.curves):
            yield (
                "The smooth calibration curve is a logistic regression on a restricted cubic "
                "spline of the log odds, with three to five knots and Wald limits."
            )


def _overall(curve: Curve, fit: Calibration) -> Row:
    likelihood = curve.model.log_likelihood if curve.model else None
    return {
        "Curve": curve.name,
        "Brier score": cells.estimate(fit.brier),
        "Slope": cells.estimate(fit.slope),
        "Intercept": cells.estimate(fit.intercept),
        "Mean error": cells.number(fit.smooth.mean_error if fit.smooth else None),
        "Log likelihood of the fit": cells.number(likelihood),
    }


def _bins(curve: Curve, fit: Calibration) -> Iterator[Row]:
    for part in fit.bins:
        hits = round((part.observed.estimate or 0) * part.cases)
        yield {
            "Curve": curve.name,
            "Mean predicted": cells.number(part.predicted, percent),
            "Observed": cells.fraction(part.observed, hits, part.cases),
        }


PART = CalibrationMeasure()
