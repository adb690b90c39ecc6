"""Sensitivity and specificity against the threshold."""

import numpy as np

from roclab.reports.drawing.axes import linear_axis, unit_axis
from roclab.reports.drawing.canvas import Canvas
from roclab.reports.plots.layout import GUTTER, drawn_points, grid
from roclab.reports.plots.marker_axis import (
    CUTOFF_NOTE,
    draw_breaks,
    draw_cutoffs,
    marker_axis,
    values_of,
)
from roclab.reports.plots.plot import NEEDS_POINTS, Plot, PlotContent
from roclab.reports.plots.style import Entry, footnote, legend, look

SHARES = linear_axis("Proportion", 0, 1.12, unit_axis("").ticks)  # with headroom for the cutoffs
MOST_MARKED = 12


def draw(canvas: Canvas, shown: PlotContent) -> None:
    titles = list(map(shown.name, shown.curves))
    axes = [(marker_axis(curve, "Threshold"), SHARES) for curve in shown.curves]
    for curve, panel in zip(shown.curves, grid(canvas, titles, axes, 0.7), strict=True):
        points = curve.points
        assert points
        kept = drawn_points(points.specificity, points.sensitivity)[1:]
        x = values_of(curve, [points.threshold[place] for place in kept.tolist()])
        draw_cutoffs(panel, curve)
        draw_breaks(panel, curve)
        for place, shares in enumerate((points.sensitivity[kept], points.specificity[kept])):
            own = look(place)
            if curve.scale.levels or len(x) + 1 < points.total:
                panel.line(x, shares, own.pen)
            else:  # between two observed values, a threshold acts as the more suspicious one
                panel.line(np.repeat(x, 2)[1:], np.repeat(shares, 2)[:-1], own.pen)
            for point in zip(x, shares, strict=True) if len(x) <= MOST_MARKED else ():
                own.mark_at(panel, *point)
    legend(canvas, GUTTER, [Entry(look(0), "Sensitivity"), Entry(look(1), "Specificity")])
    footnote(canvas, CUTOFF_NOTE if any(curve.cutoffs for curve in shown.curves) else "")


PLOT = Plot(
    "Sensitivity and specificity by threshold", draw, NEEDS_POINTS, lambda curve: curve.points
)
