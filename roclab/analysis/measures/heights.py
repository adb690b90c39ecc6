"""The sensitivity at stated specificities, and the reverse."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import numpy as np
from annotated_types import MaxLen

from roclab.analysis.options import Share
from roclab.analysis.parts import Measure, Statistic
from roclab.analysis.rates import Charge, CurveShape, Rate
from roclab.analysis.results import Curve, StudyResult
from roclab.analysis.spec import Spec
from roclab.analysis.study import CurveData
from roclab.arrays import FloatArray, IntArray
from roclab.document import cells
from roclab.document.blocks import Content, Draft, Row
from roclab.document.wording import percent, stated_percent
from roclab.frozen import amended
from roclab.stats.curve.geometry import Curves, as_fractions
from roclab.stats.resampling.limits import BootstrapInterval, Replicated

# The same name is a key of the spec, a key of the result and a method of `Curves`.
HEIGHTS = {"sensitivity_at": "specificity", "specificity_at": "sensitivity"}


@dataclass(frozen=True, kw_only=True)
class Options(Spec):
    sensitivity_at: Annotated[
        tuple[Share, ...], MaxLen(101), "Read the sensitivity off at these specificities."
    ] = ()
    specificity_at: Annotated[
        tuple[Share, ...], MaxLen(101), "Read the specificity off at these sensitivities."
    ] = ()


@dataclass(frozen=True)
class OperatingPoint:
    """Sensitivity at a stated specificity, or the reverse, read off the curve."""

    at: Annotated[float, "The value stated."]
    estimate: Annotated[float, "The value read off."]
    bootstrap: BootstrapInterval | None = None


@dataclass(frozen=True, kw_only=True)
class Figures(Curve):
    sensitivity_at: tuple[OperatingPoint, ...] = ()
    specificity_at: tuple[OperatingPoint, ...] = ()


class HeightsMeasure(Measure[Options, Figures]):
    keys = (Options, Figures)
    section = "Discrimination"

    def cost(self, shape: CurveShape, spec: Options) -> Iterator[Charge]:
        count = shape.curves * (len(spec.sensitivity_at) + len(spec.specificity_at))
        yield Charge(count, Rate(0, 40, 150) if spec.bootstrap else Rate(0, 11, 60))

    def estimate(self, data: CurveData, spec: Options) -> dict[str, Any]:
        found = {}
        for key, places in _asked(spec).items():
            heights = _read_off(key, as_fractions(places), data.geometry)[:, 0].tolist()
            found[key] = tuple(map(OperatingPoint, places, heights))
        return found

    def statistics(self, data: CurveData, spec: Options) -> Iterator[Statistic]:
        for key, places in _asked(spec).items():
            yield Statistic(partial(_read_off, key, as_fractions(places)), len(places))

    def with_bootstrap(
        self, curve: Figures, data: CurveData, spec: Options, replicated: Sequence[Replicated]
    ) -> Figures:
        found: dict[str, Any] = {}
        for key, values in zip(_asked(spec), replicated, strict=True):
            points = getattr(curve, key)
            intervals = values.intervals(np.array([p.estimate for p in points]), spec.confidence)
            found[key] = tuple(
                amended(point, bootstrap=limits)
                for point, limits in zip(points, intervals, strict=True)
            )
        return amended(curve, **found)

    def tables(self, result: StudyResult[Figures]) -> Content:
        yield Draft(
            "Operating points",
            "Sensitivity and specificity read off the curve.",
            (row for curve in result.curves for row in _rows(curve)),
            "These may lie between observed points, where no real cutoff gives them.",
        )

    def methods(self, result: StudyResult[Figures]) -> Iterator[str]:
        if any(curve.sensitivity_at or curve.specificity_at for curve in result.curves):
            yield "Operating points were interpolated linearly between the curve’s points."


def _asked(spec: Options) -> dict[str, tuple[float, ...]]:
    return {key: places for key in HEIGHTS if (places := getattr(spec, key))}


def _read_off(key: str, places: IntArray, curves: Curves) -> FloatArray:
    return np.asarray(getattr(curves, key)(places))


def _rows(curve: Figures) -> Iterator[Row]:
    for key, other in HEIGHTS.items():
        for point in getattr(curve, key):
            ci = point.bootstrap.ci if point.bootstrap else None
            yield {
                "Curve": curve.name,
                "Measure": f"{key.replace('_', ' ')} {other}",
                "At": cells.number(point.at, stated_percent),
                "Estimate": cells.with_limits(point.estimate, ci, percent),
            }


PART = HeightsMeasure()
