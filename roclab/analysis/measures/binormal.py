"""A smooth, binormal curve."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

from roclab.analysis.parts import Measure
from roclab.analysis.rates import PER_CASE, Charge, CurveShape, Rate
from roclab.analysis.results import Concern, Curve, StudyResult
from roclab.analysis.spec import Spec
from roclab.analysis.study import CurveData
from roclab.document import cells
from roclab.document.blocks import Content, Draft
from roclab.document.wording import significant
from roclab.stats.curve.binormal import Binormal, binormal


@dataclass(frozen=True, kw_only=True)
class Options(Spec):
    smooth: Annotated[bool, "Add a binormal curve."] = False


@dataclass(frozen=True, kw_only=True)
class Figures(Curve):
    smooth: Binormal | None = None


class BinormalMeasure(Measure[Options, Figures]):
    keys = (Options, Figures)
    section = "Discrimination"

    def cost(self, shape: CurveShape, spec: Options) -> Iterator[Charge]:
        if spec.smooth:
            yield from (Charge(shape.curves, Rate(0, 50, 5800)), Charge(shape.rows, PER_CASE))

    def estimate(self, data: CurveData, spec: Options) -> dict[str, Any]:
        return {"smooth": binormal(data.cases.tally) if spec.smooth else None}

    def warnings(self, curve: Figures, data: CurveData, spec: Options) -> Iterator[Concern]:
        if spec.smooth and not curve.smooth:
            message = "The curve has too few points off the axes for a binormal fit."
            yield Concern("not_smoothable", message)

    def tables(self, result: StudyResult[Figures]) -> Content:
        rows = (
            {
                "Curve": curve.name,
                "AUC": cells.number(fit.auc),
                "Intercept a": cells.number(fit.a, significant),
                "Slope b": cells.number(fit.b, significant),
            }
            for curve in result.curves
            if (fit := curve.smooth)
        )
        yield Draft("Binormal", "The binormal fit.", rows)

    def methods(self, result: StudyResult[Figures]) -> Iterator[str]:
        if any(curve.smooth for curve in result.curves):
            yield "Binormal curves were fitted by least squares on probit axes."


PART = BinormalMeasure()
