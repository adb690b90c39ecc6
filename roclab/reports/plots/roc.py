"""ROC curves with their bands and cutoffs."""

from roclab.analysis.measures.cutoffs.wording import brief_condition
from roclab.document import wording
from roclab.reports.drawing.axes import Panel
from roclab.reports.drawing.canvas import LEADING, SIZE, Canvas, Pen
from roclab.reports.fonts import width_of
from roclab.reports.plots.layout import drawn_points, square
from roclab.reports.plots.plot import NEEDS_POINTS, Plot, PlotContent
from roclab.reports.plots.plotted import PlottedCurve
from roclab.reports.plots.style import (
    MARGIN,
    REFERENCE,
    Entry,
    Look,
    footnote,
    is_prespecified,
    legend,
    look,
)

MOST_BANDS = 4
MOST_LABELS = 6


def draw(canvas: Canvas, shown: PlotContent) -> None:
    panel = square(canvas, "1 − specificity", "Sensitivity")
    curves = [(curve, look(place)) for place, curve in enumerate(shown.curves)]
    banded = len(curves) <= MOST_BANDS
    for curve, own in curves if banded else ():
        _band(panel, curve, own)
    panel.line([0, 1], [0, 1], REFERENCE)
    for curve, own in curves:
        if points := curve.points:
            kept = drawn_points(points.specificity, points.sensitivity)
            panel.line(1 - points.specificity[kept], points.sensitivity[kept], own.pen)
        if smooth := curve.smooth:
            panel.line(1 - smooth.specificity, smooth.sensitivity, Pen(own.pen.colour, 0.4))
    if len(curves) == 1:
        _label_cutoffs(panel, shown.curves[0])
    for curve, own in curves:
        for cutoff in curve.cutoffs:
            x, y = cutoff.fp / (cutoff.fp + cutoff.tn), cutoff.tp / (cutoff.tp + cutoff.fn)
            own.mark_at(panel, x, y, filled=is_prespecified(cutoff))
    entries = [
        Entry(own if curve.auc else None, shown.name(curve), _figures(curve, shown))
        for curve, own in curves
    ]
    legend(canvas, MARGIN, entries)
    footnote(canvas, *_notes(shown, banded))


def _band(panel: Panel, curve: PlottedCurve, own: Look) -> None:
    if not (band := curve.band):
        return
    x, colour = 1 - band.specificity, own.pen.colour
    if band.simultaneous_lower is not None and band.simultaneous_upper is not None:
        panel.band(x, band.simultaneous_lower, band.simultaneous_upper, colour, 0.07)
    panel.band(x, band.lower, band.upper, colour, 0.14)


def _label_cutoffs(panel: Panel, curve: PlottedCurve) -> None:
    """Below and to the right of each point, where a rising curve leaves room."""
    canvas, floor = panel.canvas, panel.top
    marks = {(-cut.tp, cut.fp, brief_condition(curve, cut)) for cut in curve.cutoffs}
    for place, (tp, fp, text) in enumerate(sorted(marks) if len(marks) <= MOST_LABELS else ()):
        x = float(panel.x(fp / curve.cases.negative))
        y = float(panel.y(-tp / curve.cases.positive))
        label = canvas.fit(text, 110)
        width = width_of(label[0], SIZE)
        left = min(x + 9, panel.right - width)
        lowest = panel.bottom - 4 - LEADING * (len(marks) - 1 - place)
        floor = min(max(y + 14, floor + LEADING), lowest)
        canvas.line([x, max(left - 1, x)], [y, floor - SIZE + 1], Pen(width=0.3))
        canvas.write(left, floor, label)


def _figures(curve: PlottedCurve, shown: PlotContent) -> str:
    if not (auc := curve.auc):
        return "not estimable"
    text = wording.with_interval(auc.estimate, auc.ci, shown.confidence, places=2)
    text += ", in-sample" if curve.model and curve.model.in_sample else ""
    if 1 < len(shown.curves) <= MOST_BANDS and len(curve.cutoffs) == 1:
        text += f"; cutoff {brief_condition(curve, curve.cutoffs[0])}"
    return f"AUC {text}"


def _notes(shown: PlotContent, banded: bool) -> list[str]:
    curves, notes = shown.curves, []
    if bands := [curve.band for curve in curves if curve.band]:
        lighter = "; lighter, simultaneous" if bands[0].simultaneous_lower is not None else ""
        level = wording.stated_percent(shown.confidence)
        notes.append(
            f"Shading: pointwise {level} confidence band{lighter}."
            if banded
            else f"Confidence bands are drawn for up to {MOST_BANDS} curves."
        )
    kinds = {is_prespecified(cutoff) for curve in curves for cutoff in curve.cutoffs}
    notes += ["Filled symbol: prespecified cutoff."] * (True in kinds)
    notes += ["Open symbol: exploratory cutoff."] * (False in kinds)
    notes += ["Hairline: binormal fit."] * any(curve.smooth for curve in curves)
    if coarse := [len(p.threshold) for c in curves if (p := c.points) and p.thinned]:
        notes += [f"Drawn through as few as {min(coarse)} of the points."] * (min(coarse) < 200)
    return notes


PLOT = Plot("ROC curves", draw, NEEDS_POINTS, lambda curve: curve.points or not curve.estimable)
