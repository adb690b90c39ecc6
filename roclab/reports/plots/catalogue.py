"""Each kind of plot: which curves it can show, how many, and how it is drawn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from roclab.analysis.results import Result
from roclab.errors import Fault, InputError
from roclab.reports.drawing.canvas import Canvas
from roclab.reports.lettering import Spelling
from roclab.reports.plots import (
    calibration,
    distribution,
    flow,
    forest,
    precision_recall,
    predictive_values,
    roc,
    threshold,
)
from roclab.reports.plots.layout import Selection
from roclab.reports.plots.plotted import PlottedCurve
from roclab.reports.plots.style import MARGIN, footnote

POINTS = 'an estimable curve, and a spec without "points": "none"'


@dataclass(frozen=True)
class Plot:
    title: str
    draw: Callable[[Canvas, Selection], None]
    can_show: Callable[[PlottedCurve], object] = lambda _: True
    needs: str = ""
    most: int = 12


PLOTS: dict[str, Plot] = {
    "roc": Plot("ROC curves", roc.draw, lambda c: c.points or not c.estimable, POINTS),
    "threshold": Plot(
        "Sensitivity and specificity by threshold", threshold.draw, lambda c: c.points, POINTS
    ),
    "distribution": Plot(
        "Results by class", distribution.draw, lambda c: c.distribution, "an estimable curve"
    ),
    "predictive-values": Plot(
        "Predictive values by prevalence", predictive_values.draw, lambda c: c.cutoffs, "a cutoff"
    ),
    "precision-recall": Plot(
        "Precision against recall", precision_recall.draw, lambda c: c.points, POINTS
    ),
    "calibration": Plot(
        "Calibration",
        calibration.draw,
        lambda c: c.calibration,
        'a model, or a marker with "probability": true',
    ),
    "forest": Plot("AUCs and their differences", forest.draw, most=40),
    "flow": Plot("Flow of cases", flow.draw, most=4),
}


def can_draw(result: Result, kind: str) -> bool:
    return any(map(PLOTS[kind].can_show, result.curves))


def draw_plot(result: Result, kind: str, spell: Spelling, numbers: Sequence[int] = ()) -> Canvas:
    """Of the curves with these numbers, counted from 1; by default of the first that fit."""
    plot = PLOTS[kind]
    wanted = _numbered(result, numbers, plot.most) if numbers else result.curves
    suitable = [curve for curve in wanted if plot.can_show(curve)]
    if not suitable:
        raise InputError("plot_unavailable", Fault(f"The {kind} plot needs {plot.needs}."))
    canvas = Canvas(plot.title, spell)
    plot.draw(canvas, Selection(result, suitable[: plot.most]))
    if len(suitable) > plot.most:
        footnote(canvas, f"The first {plot.most} of {len(suitable):,} curves are shown.")
    canvas.height = round(canvas.height + MARGIN)
    return canvas


def _numbered(result: Result, numbers: Sequence[int], most: int) -> list[PlottedCurve]:
    count, distinct = len(result.curves), dict.fromkeys(numbers)
    if len(distinct) > most or not all(1 <= number <= count for number in distinct):
        message = f"Query curves: give up to {most} numbers, each from 1 to {count}."
        raise InputError("invalid_query", Fault(message))
    return [result.curves[number - 1] for number in distinct]
