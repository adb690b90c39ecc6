"""Each model's cross-validated ROC curve, beside the curve of its own cases."""

from roclab.document.wording import decimals
from roclab.reports.drawing.axes import unit_axis
from roclab.reports.drawing.canvas import ASIDE, LEADING, Canvas
from roclab.reports.plots.layout import GUTTER, drawn_points, grid
from roclab.reports.plots.plot import Plot, PlotContent
from roclab.reports.plots.style import REFERENCE, Entry, legend, look

AXES = unit_axis("1 − specificity"), unit_axis("Sensitivity")


def draw(canvas: Canvas, shown: PlotContent) -> None:
    titles = list(map(shown.name, shown.curves))
    panels = grid(canvas, titles, [AXES] * len(titles), 1)
    for curve, panel in zip(shown.curves, panels, strict=True):
        found = curve.cross_validated
        assert found
        assert curve.auc
        panel.line([0, 1], [0, 1], REFERENCE)
        for place, points in ((1, curve.points), (0, found)):
            if points:
                x, y = 1 - points.specificity, points.sensitivity
                kept = drawn_points(x, y)
                panel.line(x[kept], y[kept], look(place).pen)
        lines = [
            f"AUC {decimals(found.auc.estimate or 0)}",
            f"In-sample {decimals(curve.auc.estimate)}",
        ]
        canvas.write(panel.right - 5, panel.bottom - LEADING - 6, lines, ASIDE, "end")
    entries = [Entry(look(0), "Cross-validated"), Entry(look(1), "In-sample")]
    legend(canvas, GUTTER, entries if shown.curves[0].points else entries[:1])


PLOT = Plot(
    "Cross-validated ROC curves",
    draw,
    'a model, and a spec with "cross_validation"',
    lambda curve: curve.cross_validated,
)
