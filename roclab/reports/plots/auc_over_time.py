"""The AUC of each marker at each horizon, with its interval."""

import math
from typing import Any

import numpy as np

from roclab.analysis.designs.follow_up.keys import Figures
from roclab.document.wording import stated_percent, with_interval
from roclab.reports.drawing.axes import Panel, linear_axis
from roclab.reports.drawing.canvas import Canvas, Pen
from roclab.reports.plots.layout import GUTTER, WIDE
from roclab.reports.plots.plot import Plot, PlotContent
from roclab.reports.plots.style import MARGIN, REFERENCE, Entry, footnote, legend, look

MOST_LINES = 12
APART = 3.0  # points between the intervals of neighbouring markers


def draw(canvas: Canvas, shown: PlotContent) -> None:
    assert isinstance(shown.result, Figures)
    estimated = {curve.name: curve for curve in shown.result.curves if curve.auc}
    every = [
        (found, sorted((estimated[name] for name in names), key=lambda curve: curve.horizon))
        for found in shown.result.concordance
        if (names := estimated.keys() & found.curves)
    ]
    lines = every[:MOST_LINES]
    panel, entries = _panel(canvas, [curve for _, curves in lines for curve in curves]), []
    for place, (found, curves) in enumerate(lines):
        own, shift = look(place), APART * (place - (len(lines) - 1) / 2)
        x = panel.x([curve.horizon for curve in curves]) + shift
        y = panel.y([curve.auc.estimate for curve in curves])
        canvas.line(x, y, own.pen)
        for curve, across, up in zip(curves, x.tolist(), y.tolist(), strict=True):
            if curve.auc.ci:
                canvas.line([across] * 2, panel.y(np.array(curve.auc.ci)), Pen(own.pen.colour, 0.6))
            own.mark(canvas, across, up)
        c = found.estimate and with_interval(found.estimate, found.ci, shown.confidence, places=2)
        entries.append(Entry(own, found.name, f"Harrell’s C {c}" if c else ""))
    legend(canvas, GUTTER, entries)
    footnote(
        canvas,
        f"Bars: {stated_percent(shown.confidence)} confidence intervals, each for its own horizon.",
        f"The first {MOST_LINES} of {len(every):,} are shown." if len(every) > MOST_LINES else "",
    )


def _panel(canvas: Canvas, curves: list[Any]) -> Panel:
    least = min(0.5, *((curve.auc.ci or [curve.auc.estimate])[0] for curve in curves))
    last = max(curve.horizon for curve in curves)
    across = linear_axis("Horizon", 0, 1.05 * last)
    up = linear_axis("AUC", math.floor(10 * least) / 10, 1)
    canvas.width = WIDE
    panel = Panel(canvas, GUTTER, MARGIN, WIDE - GUTTER - 2 * MARGIN, 200, across, up).frame()
    panel.line([0, 1.05 * last], [0.5, 0.5], REFERENCE)
    return panel


PLOT = Plot(
    "The AUC over time",
    draw,
    'a study with "horizons"',
    suits_result=lambda result: any(curve.horizon and curve.auc for curve in result.curves),
)
