"""The points of the curve."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Ge

from roclab.analysis.measures.cutoffs import rules
from roclab.analysis.measures.cutoffs.options import Options as CutoffOptions
from roclab.analysis.parts import Measure
from roclab.analysis.rates import Charge, CurveShape, Rate
from roclab.analysis.results import Curve
from roclab.analysis.study import CurveData, Study
from roclab.arrays import FloatArray, IntArray
from roclab.limits import Limits
from roclab.stats.curve.thinning import thin
from roclab.tables import Label


@dataclass(frozen=True, kw_only=True)
class Options(CutoffOptions):
    points: Annotated[
        Literal["all", "none"] | Annotated[int, Ge(2)], "The most points of a curve to return."
    ] = 2000


@dataclass(frozen=True)
class Points:
    """Parallel lists, from "nobody is positive" (threshold null) to "everybody is"."""

    threshold: Annotated[tuple[Label | None, ...], "Observed values, the most suspicious first."]
    sensitivity: Annotated[FloatArray, "At each threshold."]
    specificity: Annotated[FloatArray, "At each threshold."]
    total: Annotated[int, "How many points the whole curve has."]
    thinned: Annotated[bool, "Whether these are only some of them. No statistic uses the subset."]


@dataclass(frozen=True, kw_only=True)
class Figures(Curve):
    points: Points | None = None


def most_points(shape: CurveShape, spec: Options) -> int:
    if spec.points == "none":
        return 0
    return shape.rows if spec.points == "all" else min(shape.rows, shape.curves * spec.points)


def shown_points(data: CurveData, spec: Options) -> IntArray:
    """The points that the result holds. The cutoffs are always among them."""
    if spec.points == "none":
        return np.empty(0, np.int64)
    tally = data.cases.tally
    most = len(tally.tp) if spec.points == "all" else spec.points
    return thin(tally, most, keep=[rule.point for rule in rules.placed(data, spec)])


class PointsMeasure(Measure[Options, Figures]):
    keys = (Options, Figures)
    section = "Discrimination"

    def check_study(self, study: Study, limits: Limits) -> None:
        assert isinstance(study.spec, Options)
        if (asked := study.spec.points) != "none":
            most = limits.points + 1 if asked == "all" else asked
            # The rows are a bound that needs no sorting.
            if sum(min(len(curve.cases.rows) + 1, most) for curve in study.curves) > limits.points:
                for shown in accumulate(min(len(c.cases.tally.tp), most) for c in study.curves):
                    limits.require("points", shown, pointer="/points")

    def cost(self, shape: CurveShape, spec: Options) -> Iterator[Charge]:
        yield Charge(most_points(shape, spec), Rate(0, 0.1, 58, "point"))

    def estimate(self, data: CurveData, spec: Options) -> dict[str, Any]:
        if not len(shown := shown_points(data, spec)):
            return {}
        tally = data.cases.tally
        points = Points(
            threshold=(None, *data.display_all(tally.scores[shown[1:] - 1])),
            sensitivity=tally.tp[shown] / tally.positives,
            specificity=(tally.negatives - tally.fp[shown]) / tally.negatives,
            total=len(tally.tp),
            thinned=len(shown) < len(tally.tp),
        )
        return {"points": points}


PART = PointsMeasure()
