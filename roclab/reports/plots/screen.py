"""A screen's markers, by their AUC and their p-value."""

import math
from typing import cast

import numpy as np

from roclab.analysis.designs.screen.keys import Figures
from roclab.document.wording import stated_percent
from roclab.reports.drawing.axes import Panel, linear_axis, unit_axis
from roclab.reports.drawing.canvas import Canvas
from roclab.reports.plots.layout import GUTTER, NARROW
from roclab.reports.plots.plot import Plot, PlotContent
from roclab.reports.plots.style import MARGIN, REFERENCE, Entry, Look, legend, look

CELLS = 100  # along each axis; of markers that share a cell, one is drawn


def draw(canvas: Canvas, shown: PlotContent) -> None:
    points = np.array(
        [
            (found.auc.estimate, -math.log10(found.auc.p_value), found.q_value)
            for found in cast(Figures, shown.result).screen
            if found.auc and found.auc.p_value
        ]
    )
    top, rate = max(points[:, 1].max(), 2), 1 - shown.confidence
    canvas.width, side = NARROW, NARROW - GUTTER - 2 * MARGIN
    axes = unit_axis("AUC"), linear_axis("−log10 of the p-value", 0, top)
    panel = Panel(canvas, GUTTER, MARGIN, side, 0.8 * side, *axes).frame()
    panel.upright(0.5, REFERENCE)
    entries, is_found = [], points[:, 2] <= rate
    kinds = (f"q ≤ {stated_percent(rate)}", points[is_found]), ("Others", points[~is_found])
    for place, (name, own) in enumerate(kinds):
        small = Look(look(1 - place).pen, 0.5 * look(0).symbol)
        _, drawn = np.unique(np.rint(own[:, :2] * CELLS / [1, top]), axis=0, return_index=True)
        for auc, height, _ in own[drawn].tolist():
            small.mark_at(panel, auc, height, filled=not place)
        entries.append(Entry(small, name, f"{len(own):,}"))
    legend(canvas, MARGIN, entries)


PLOT = Plot(
    "Screen of markers",
    draw,
    'a spec with "screen"',
    suits_result=lambda result: any(found.tested for found in result.screens),
)
