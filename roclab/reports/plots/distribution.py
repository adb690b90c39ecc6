"""The marker in each class, with its cutoffs."""

import numpy as np

from roclab.arrays import FloatArray
from roclab.document.wording import counted
from roclab.reports.drawing.axes import Axis, Panel, linear_axis, round_ticks
from roclab.reports.drawing.canvas import INK, LEADING, Canvas, Pen
from roclab.reports.plots.layout import GUTTER, grid
from roclab.reports.plots.marker_axis import (
    CUTOFF_NOTE,
    draw_breaks,
    draw_cutoffs,
    marker_axis,
    values_of,
)
from roclab.reports.plots.plot import Plot, PlotContent
from roclab.reports.plots.plotted import PlottedCurve
from roclab.reports.plots.style import footnote, look

FILLS = "#d55e00", "#cfe6f5"  # dark and light, to differ in grey as well
ROWS = linear_axis("", -0.6, 1.9, ())
BOX_NOTE = (
    "Boxes: median and quartiles; whiskers: 5th and 95th percentiles; circles: least and greatest."
)


def draw(canvas: Canvas, shown: PlotContent) -> None:
    curves, shares = shown.curves, list(map(_shares_by_level, shown.curves))
    axes = [
        (marker_axis(c, "Result"), _upright_axis(own))
        for c, own in zip(curves, shares, strict=True)
    ]
    panels = grid(canvas, list(map(shown.name, curves)), axes, 0.55)
    for curve, own, panel in zip(curves, shares, panels, strict=True):
        if own is None:
            _boxes(panel, curve)
        else:
            _bars(panel, own)
        draw_cutoffs(panel, curve, between_levels=bool(curve.scale.levels))
        draw_breaks(panel, curve)
    sizes = curves[0].cases.positive, curves[0].cases.negative
    classes = (f"{word} {shown.result.spec.condition_name}" for word in ("With", "Without"))
    for fill, name, size in zip(FILLS, classes, sizes, strict=True):
        y = canvas.height = canvas.height + LEADING + 2
        canvas.box(GUTTER, y - 6.5, GUTTER + 12, y + 1, fill, Pen())
        cases = f" ({counted(size, 'case')})" if len(curves) == 1 else ""
        canvas.write(GUTTER + 17, y, canvas.fit(name + cases, canvas.width - GUTTER - 25))
    canvas.height += 3
    boxed, cut = any(own is None for own in shares), any(curve.cutoffs for curve in curves)
    footnote(canvas, BOX_NOTE if boxed else "", CUTOFF_NOTE if cut else "")


def _shares_by_level(curve: PlottedCurve) -> FloatArray | None:
    """Each class's share at each level of an ordinal marker, if the points tell them all."""
    levels, points = curve.scale.levels, curve.points
    if not levels or not points or points.thinned or len(levels) > 30:
        return None
    shares = np.zeros((2, len(levels)))
    places = values_of(curve, points.threshold[1:]).astype(int)
    shares[:, places] = np.diff(points.sensitivity), -np.diff(points.specificity)
    return shares


def _upright_axis(shares: FloatArray | None) -> Axis:
    if shares is None:
        return ROWS
    most = float(shares.max())
    return linear_axis("Share of the class", 0, 1.18 * most, round_ticks(0, most))


def _bars(panel: Panel, shares: FloatArray) -> None:
    for start, fill, own in zip((0, -0.38), FILLS, shares, strict=True):
        for level in np.flatnonzero(own):
            left, right = panel.x([level + start, level + start + 0.38])
            bottom, top = panel.y([0, own[level]])
            panel.canvas.box(left, top, right, bottom, fill, Pen(width=0.4))


def _boxes(panel: Panel, curve: PlottedCurve) -> None:
    canvas, spread, pen = panel.canvas, curve.distribution, Pen()
    assert spread
    circle = 0.55 * look(0).symbol
    for row, fill, labels in zip((1, 0), FILLS, (spread.positive, spread.negative), strict=True):
        at = dict(zip(spread.percentiles, panel.x(values_of(curve, labels)), strict=True))
        top, upper, middle, lower, bottom = panel.y(row + np.array([0.3, 0.12, 0, -0.12, -0.3]))
        canvas.line([at[5], at[95]], middle, pen)
        for whisker, extreme in ((5, 0), (95, 100)):
            canvas.line([at[whisker]] * 2, [upper, lower], pen)
            canvas.area(at[extreme] + circle[0], middle + circle[1], fill, pen=pen)
        canvas.box(at[25], top, at[75], bottom, fill, pen)
        canvas.line([at[50]] * 2, [top, bottom], Pen(INK, 1.6))


PLOT = Plot("Results by class", draw, "an estimable curve", lambda curve: curve.distribution)
