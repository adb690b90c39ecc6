"""Predictive values against prevalence, by Bayes' rule from a cutoff's likelihood ratios."""

import math

import numpy as np

from roclab.analysis.measures.cutoffs.wording import STATUS, printed_rule
from roclab.arrays import FloatArray
from roclab.document.wording import prevalences_text, stated_percent
from roclab.reports.drawing.axes import unit_axis
from roclab.reports.drawing.canvas import Canvas
from roclab.reports.plots.layout import GUTTER, grid
from roclab.reports.plots.plot import Plot, PlotContent
from roclab.reports.plots.style import Entry, footnote, legend, look
from roclab.stats.estimates import Estimate

# Closer together at the ends, where the lines bend fastest.
PREVALENCES = (1 - np.cos(np.linspace(0, np.pi, 122)[1:-1])) / 2
MOST_LINES, MOST_BANDS = 6, 3
TITLES = "Positive predictive value", "Negative predictive value"


def draw(canvas: Canvas, shown: PlotContent) -> None:
    rules = [(curve, cutoff) for curve in shown.curves for cutoff in curve.cutoffs]
    first_only = len(rules) > max(MOST_LINES, len(shown.curves))
    if first_only:
        rules = [(curve, curve.cutoffs[0]) for curve in shown.curves]
    axes = [(unit_axis("Prevalence"), unit_axis(short)) for short in ("PPV", "NPV")]
    banded = shown.shades("pointwise", len(rules) <= MOST_BANDS)
    for negative, panel in enumerate(grid(canvas, TITLES, axes, 0.75)):
        for place, (_, cutoff) in enumerate(rules):
            own, ratio = look(place), cutoff.lr_negative if negative else cutoff.lr_positive
            if (value := (cutoff.npv if negative else cutoff.ppv).estimate) is None:
                continue
            middle, *limits = (abs(negative - _post_test(each)) for each in _ratios(ratio))
            if banded and limits:
                panel.band(PREVALENCES, limits[0], limits[1], own.pen.colour, 0.14)
            panel.line(PREVALENCES, middle, own.pen)
            own.mark_at(panel, cutoff.prevalence, value)
    entries = [
        Entry(look(place), shown.name(curve), f"{printed_rule(curve, cut)}, {STATUS[cut.origin]}")
        for place, (curve, cut) in enumerate(rules)
    ]
    legend(canvas, GUTTER, entries)
    at = prevalences_text(shown.result.spec.prevalence, (cut.prevalence for _, cut in rules))
    level = stated_percent(shown.confidence)
    footnote(
        canvas,
        f"Symbols: at {at}.",
        f"Shading: from the {level} confidence limits of the likelihood ratios." if banded else "",
        "Each curve’s first cutoff is shown." if first_only else "",
    )


def _ratios(ratio: Estimate) -> list[float]:
    return [math.inf if value is None else value for value in (ratio.estimate, *(ratio.ci or ()))]


def _post_test(ratio: float) -> FloatArray:
    odds: FloatArray = min(ratio, 1e100) * PREVALENCES / (1 - PREVALENCES)
    return odds / (1 + odds)


PLOT = Plot("Predictive values by prevalence", draw, "a cutoff", lambda curve: curve.cutoffs)
