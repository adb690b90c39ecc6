"""Precision against recall, and the average precision."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from roclab.analysis.measures import points
from roclab.analysis.parts import Measure
from roclab.analysis.rates import PER_CASE, Charge, CurveShape, Rate
from roclab.analysis.results import Curve, StudyResult
from roclab.analysis.study import CurveData
from roclab.arrays import FloatArray
from roclab.document import cells
from roclab.document.blocks import Content, Draft, Figure, Row
from roclab.document.wording import percent
from roclab.stats.curve.precision_recall import average_precision, precisions
from roclab.stats.estimates import Estimate


@dataclass(frozen=True, kw_only=True)
class Options(points.Options):
    precision_recall: Annotated[bool, "Add that curve and the average precision."] = False


@dataclass(frozen=True)
class PrecisionRecall:
    """Precision against recall, at each of `points` but the first."""

    average_precision: Estimate
    prevalence: Annotated[float, "The precision of a useless test."]
    recall: Annotated[FloatArray, "The sensitivity."]
    precision: Annotated[FloatArray, "The positive predictive value."]


@dataclass(frozen=True, kw_only=True)
class Figures(Curve):
    precision_recall: PrecisionRecall | None = None


class PrecisionRecallMeasure(Measure[Options, Figures]):
    keys = (Options, Figures)
    section = "Discrimination"
    summary = cells.summary_columns("average_precision", "precision_recall/average_precision")

    def cost(self, shape: CurveShape, spec: Options) -> Iterator[Charge]:
        if spec.precision_recall:
            yield Charge(points.most_points(shape, spec), Rate(0, 0.05, 40, "point"))
            yield Charge(shape.rows * shape.passes, PER_CASE)

    def estimate(self, data: CurveData, spec: Options) -> dict[str, Any]:
        if not spec.precision_recall:
            return {}
        tally, shown = data.cases.tally, points.shown_points(data, spec)[1:]
        prevalence = spec.prevalence or data.prevalence
        average = partial(average_precision, prevalence=prevalence, confidence=spec.confidence)
        found = PrecisionRecall(
            data.judged(average),
            prevalence,
            recall=tally.tp[shown] / tally.positives,
            precision=precisions(tally, prevalence)[shown - 1],
        )
        return {"precision_recall": found}

    def tables(self, result: StudyResult[Figures]) -> Content:
        rows: list[Row] = [
            {
                "Curve": curve.name,
                "Average precision": cells.estimate(found.average_precision),
                "Prevalence": cells.number(found.prevalence, percent),
            }
            for curve in result.curves
            if (found := curve.precision_recall)
        ]
        if rows:
            yield Figure("precision-recall", "Precision against recall.")
            yield Draft("Average precision", "Average precision.", rows)

    def methods(self, result: StudyResult[Figures]) -> Iterator[str]:
        if any(curve.precision_recall for curve in result.curves):
            yield "Average precision is the sum of precision times each step in recall."


PART = PrecisionRecallMeasure()
