"""Observed shares against predicted probabilities."""

import numpy as np

from roclab.document.wording import decimals, stated_percent
from roclab.reports.drawing.axes import unit_axis
from roclab.reports.drawing.canvas import ASIDE, LEADING, Canvas, Pen
from roclab.reports.plots.layout import grid
from roclab.reports.plots.plot import Plot, PlotContent
from roclab.reports.plots.style import REFERENCE, footnote, look

AXES = unit_axis("Predicted probability"), unit_axis("Observed proportion")


def draw(canvas: Canvas, shown: PlotContent) -> None:
    titles, own = list(map(shown.name, shown.curves)), look(0)
    panels = grid(canvas, titles, [AXES] * len(titles), 1)
    for curve, panel in zip(shown.curves, panels, strict=True):
        fit = curve.calibration
        assert fit
        panel.line([0, 1], [0, 1], REFERENCE)
        x = [part.predicted for part in fit.bins]
        y = [part.observed.estimate or 0 for part in fit.bins]
        if smooth := fit.smooth:
            panel.band(smooth.predicted, smooth.lower, smooth.upper, own.pen.colour, 0.14)
            panel.line(smooth.predicted, smooth.observed, own.pen)
        else:
            panel.line(x, y, Pen(own.pen.colour, 0.9))
        for part, observed in zip(fit.bins, y, strict=True):
            if ci := part.observed.ci:
                panel.line([part.predicted] * 2, np.array(ci, float), Pen(own.pen.colour, 0.6))
            own.mark_at(panel, part.predicted, observed)
        figures = (
            ("Brier", fit.brier, 3),
            ("Slope", fit.slope, 2),
            ("Intercept", fit.intercept, 2),
        )
        lines = [
            f"{name} {decimals(figure.estimate, places)}"
            for name, figure, places in figures
            if figure and figure.estimate is not None
        ]
        if curve.model and curve.model.in_sample:
            lines.append("In-sample")
        canvas.write(panel.left + 5, panel.top + LEADING, lines, ASIDE)
    is_smoothed = any(curve.calibration and curve.calibration.smooth for curve in shown.curves)
    footnote(
        canvas,
        f"Each point is about a tenth of the cases, with its {stated_percent(shown.confidence)} "
        "confidence interval. Diagonal: perfect calibration.",
        "Curve and shading: a spline, with its pointwise limits." if is_smoothed else "",
    )


PLOT = Plot(
    "Calibration",
    draw,
    'a model, or a marker with "probability": true',
    lambda curve: curve.calibration,
)
