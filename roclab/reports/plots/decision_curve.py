"""Net benefit against the threshold probability."""

import numpy as np

from roclab.arrays import FloatArray
from roclab.document.wording import stated_percent
from roclab.reports.drawing.axes import Panel, linear_axis
from roclab.reports.drawing.canvas import MUTED, Canvas, Pen
from roclab.reports.plots.layout import GUTTER, grid
from roclab.reports.plots.plot import Plot, PlotContent
from roclab.reports.plots.style import REFERENCE, Entry, footnote, legend, look

MOST_BANDS, MOST_MARKS = 3, 12
STEPS = 400  # of a line that may leave the panel


def draw(canvas: Canvas, shown: PlotContent) -> None:
    curves = [curve.decision_curve for curve in shown.curves if curve.decision_curve]
    x, order = np.unique(curves[0].threshold, return_index=True)
    top = max(max(found.upper.max(), found.prevalence) for found in curves)
    floor = -top / 5  # net benefit falls without bound, and only its gain over nobody matters
    span = (x[0], x[-1]) if len(x) > 1 else (0, 1)
    axes = linear_axis("Threshold probability", *span), linear_axis("Net benefit", floor, top)
    (panel,) = grid(canvas, [""], [axes], 0.8)
    panel.line(span, [0, 0], REFERENCE)
    everywhere = np.linspace(span[0], span[1], STEPS)
    for prevalence in dict.fromkeys(found.prevalence for found in curves):
        with np.errstate(divide="ignore"):
            treat_all = prevalence - (1 - prevalence) * everywhere / (1 - everywhere)
        _line_above(panel, everywhere, treat_all, floor, Pen(MUTED, 0.7))
    is_banded = len(curves) <= MOST_BANDS and len(x) > 1
    for place, found in enumerate(curves):
        own, y = look(place), found.net_benefit[order]
        fine = np.union1d(x, np.linspace(x[0], x[-1], STEPS))
        if is_banded:
            lower, upper = (np.interp(fine, x, side[order]) for side in (found.lower, found.upper))
            panel.band(fine, lower.clip(floor), upper.clip(floor), own.pen.colour, 0.14)
        _line_above(panel, fine, np.interp(fine, x, y), floor, own.pen)
        for k in np.flatnonzero(y >= floor) if len(x) <= MOST_MARKS else ():
            own.mark_at(panel, x[k], y[k])
    legend(canvas, GUTTER, [Entry(look(k), shown.name(c)) for k, c in enumerate(shown.curves)])
    is_in_sample = any(curve.model and curve.model.in_sample for curve in shown.curves)
    footnote(
        canvas,
        "Thin grey line: treating everybody. Dotted line: treating nobody.",
        f"Shading: pointwise {stated_percent(shown.confidence)} confidence limits."
        if is_banded
        else "",
        "Models are judged on the cases that they were fitted on." if is_in_sample else "",
    )


def _line_above(panel: Panel, x: FloatArray, y: FloatArray, floor: float, pen: Pen) -> None:
    inside = np.flatnonzero(y >= floor)
    for run in np.split(inside, np.flatnonzero(np.diff(inside) > 1) + 1):
        if len(run) > 1:
            panel.line(x[run], y[run], pen)


PLOT = Plot(
    "Decision curves", draw, 'a spec with "decision_curve"', lambda curve: curve.decision_curve
)
