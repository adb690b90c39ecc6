"""Precision against recall."""

import numpy as np

from roclab.document.wording import percent, with_interval
from roclab.reports.drawing.canvas import Canvas, Pen
from roclab.reports.plots.layout import drawn_points, square
from roclab.reports.plots.plot import NEEDS_POINTS, Plot, PlotContent
from roclab.reports.plots.plotted import PlottedCurve
from roclab.reports.plots.style import MARGIN, REFERENCE, Entry, footnote, legend, look


def draw(canvas: Canvas, shown: PlotContent) -> None:
    panel, entries = square(canvas, "Recall (sensitivity)", "Precision (PPV)"), []
    stated = shown.result.provenance.spec.prevalence
    for place, curve in enumerate(shown.curves):
        own, points = look(place), curve.points
        assert points
        prevalence = stated or curve.own_prevalence
        # From the ROC points, so that the plot needs no option in the spec.
        recall = points.sensitivity[1:]
        true = prevalence * recall
        precision = true / (true + (1 - prevalence) * (1 - points.specificity[1:]))
        kept = drawn_points(recall, precision)
        panel.line([0, 1], [prevalence] * 2, Pen(own.pen.colour, 0.4, REFERENCE.dashes))
        # In steps, whose area is the average precision: straight lines would overstate it.
        x = np.repeat(np.concatenate([[0], recall[kept]]), 2)[1:-1]
        panel.line(x, np.repeat(precision[kept], 2), own.pen)
        entries.append(Entry(own, shown.name(curve), _figures(curve, prevalence, shown)))
    legend(canvas, MARGIN, entries)
    footnote(canvas, "Level lines: the prevalence, which is the precision of a useless test.")


def _figures(curve: PlottedCurve, prevalence: float, shown: PlotContent) -> str:
    where = f"at {percent(prevalence)} prevalence"
    average = curve.precision_recall.average_precision if curve.precision_recall else None
    if average is None or average.estimate is None:
        return where
    value = with_interval(average.estimate, average.ci, shown.confidence, places=2)
    return f"average precision {value} {where}"


PLOT = Plot("Precision against recall", draw, NEEDS_POINTS, lambda curve: curve.points)
