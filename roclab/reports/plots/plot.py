"""What a plot's module declares, and what it is given to draw."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from roclab.analysis.results import StudyResult
from roclab.reports.drawing.canvas import Canvas
from roclab.reports.plots.plotted import PlottedCurve
from roclab.reports.requests import PlotOptions

NEEDS_POINTS = 'an estimable curve, and a spec without "points": "none"'


@dataclass(frozen=True)
class PlotContent:
    """The result to draw, and those of its curves that were chosen and suit the plot."""

    result: StudyResult
    curves: Sequence[PlottedCurve]
    options: PlotOptions

    @property
    def confidence(self) -> float:
        return self.result.provenance.spec.confidence

    def shades(self, band: Literal["pointwise", "simultaneous"], by_default: bool) -> bool:
        """Whether to draw this kind of confidence band."""
        return self.options.bands in ("all", band) if self.options.bands else by_default

    def number(self, curve: PlottedCurve) -> int:
        return next(n for n, other in enumerate(self.result.curves, 1) if other is curve)

    def name(self, curve: PlottedCurve) -> str:
        """A long name may be shortened, so it leads with its number in the result."""
        numbered = len(self.curves) > 1 and any(len(each.name) > 40 for each in self.curves)
        return f"{self.number(curve)}. {curve.name}" if numbered else curve.name


@dataclass(frozen=True)
class Plot:
    """A plot of curves has `suits_curve`, and a plot of the whole result has `suits_result`."""

    title: str
    draw: Callable[[Canvas, PlotContent], None]
    needs: str  # completes "The plot needs …" for a result that it does not suit
    suits_curve: Callable[[Any], object] | None = None
    suits_result: Callable[[Any], object] | None = None
    most_curves: int = 12

    def suits(self, result: StudyResult, curves: Sequence[PlottedCurve]) -> bool:
        if self.suits_result and not self.suits_result(result):
            return False
        return not self.suits_curve or any(map(self.suits_curve, curves))
