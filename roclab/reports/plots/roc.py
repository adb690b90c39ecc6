"""ROC curves with their bands and cutoffs."""

from collections.abc import Iterator, Sequence

from roclab.analysis.measures.cutoffs.results import Cutoff
from roclab.analysis.measures.cutoffs.wording import printed_rule
from roclab.document import wording
from roclab.errors import Fault, InputError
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
    band_note = _draw_bands(panel, shown)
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
            own.mark_at(panel, *_place(cutoff), filled=is_prespecified(cutoff))
    entries = [
        Entry(own if curve.auc else None, shown.name(curve), _figures(curve, shown))
        for curve, own in curves
    ]
    legend(canvas, MARGIN, entries)
    footnote(canvas, band_note, *_notes(shown.curves))


def _draw_bands(panel: Panel, shown: PlotContent) -> str:
    """Shade the bands that the result has and the options allow, and say what they are."""
    bands = [(curve.band, look(place)) for place, curve in enumerate(shown.curves) if curve.band]
    few, level = len(shown.curves) <= MOST_BANDS, wording.stated_percent(shown.confidence)
    drawn = set()
    for band, own in bands:
        x, colour = 1 - band.specificity, own.pen.colour
        lower, upper = band.simultaneous_lower, band.simultaneous_upper
        if shown.shades("simultaneous", few) and lower is not None and upper is not None:
            panel.band(x, lower, upper, colour, 0.07)
            drawn.add("simultaneous")
        if shown.shades("pointwise", few):
            panel.band(x, band.lower, band.upper, colour, 0.14)
            drawn.add("pointwise")
    if len(drawn) == 2:
        return f"Shading: pointwise {level} confidence band; lighter, simultaneous."
    if drawn:
        return f"Shading: {drawn.pop()} {level} confidence band."
    if shown.options.bands in ("pointwise", "simultaneous"):
        option = '{"simultaneous": true}' if shown.options.bands == "simultaneous" else "{}"
        message = f'A {shown.options.bands} band needs a job with "bootstrap": {option}.'
        raise InputError("plot_unavailable", Fault(message))
    return "Confidence bands are left out for clarity." if bands and not shown.options.bands else ""


def _place(cutoff: Cutoff) -> tuple[float, float]:
    return cutoff.fp / (cutoff.fp + cutoff.tn), cutoff.tp / (cutoff.tp + cutoff.fn)


def _label_cutoffs(panel: Panel, curve: PlottedCurve) -> None:
    """Below and to the right of each point, where a rising curve leaves room."""
    canvas, floor = panel.canvas, panel.top
    marks = {(*_place(cut), printed_rule(curve, cut)) for cut in curve.cutoffs}
    highest_first = sorted(marks, key=lambda mark: (-mark[1], mark))
    for place, (across, up, text) in enumerate(highest_first if len(marks) <= MOST_LABELS else ()):
        x, y = float(panel.x(across)), float(panel.y(up))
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
        text += f"; cutoff {printed_rule(curve, curve.cutoffs[0])}"
    return f"AUC {text}"


def _notes(curves: Sequence[PlottedCurve]) -> Iterator[str]:
    origins = {cutoff.origin for curve in curves for cutoff in curve.cutoffs}
    if "prespecified" in origins:
        yield "Filled symbol: prespecified cutoff."
    if origins - {"prespecified"}:
        source = "in the derivation part" if "data" not in origins else "from the data"
        yield f"Open symbol: cutoff chosen {source}."
    if any(curve.smooth for curve in curves):
        yield "Hairline: binormal fit."
    coarse = [len(p.threshold) for curve in curves if (p := curve.points) and p.thinned]
    if coarse and min(coarse) < 200:
        yield f"Drawn through as few as {min(coarse)} of the points."


PLOT = Plot("ROC curves", draw, NEEDS_POINTS, lambda curve: curve.points or not curve.estimable)
