"""AUCs, and differences between curves, with their intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roclab.analysis.comparisons.difference import measure_text
from roclab.analysis.comparisons.non_inferiority import margin_of
from roclab.analysis.comparisons.results import PairResult
from roclab.document import wording
from roclab.reports.drawing.axes import Axis, Panel, linear_axis
from roclab.reports.drawing.canvas import INK, LEADING, SIZE, STRONG, Canvas, Pen
from roclab.reports.fonts import runs_leftward, width_of
from roclab.reports.plots.layout import WIDE
from roclab.reports.plots.plot import Plot, PlotContent
from roclab.reports.plots.style import MARGIN, REFERENCE, Look, footnote, look
from roclab.stats.estimates import Interval

NAMES, INTERVALS = 180.0, 165.0  # the widths of the first two columns
MOST_DIFFERENCES = 36  # with twelve AUCs, they fill a page
POINT = Look(Pen(INK, 0.9), 0.7 * look(1).symbol)


@dataclass(frozen=True)
class ForestRow:
    name: str
    estimate: float | None = None
    ci: Interval | None = None


def draw(canvas: Canvas, shown: PlotContent) -> None:
    canvas.width = WIDE
    numbers = {curve.name: shown.number(curve) for curve in shown.curves}
    pairs = [pair for pair in shown.result.comparisons if {pair.a, pair.b} <= numbers.keys()]
    drawn = pairs[:MOST_DIFFERENCES]
    names = [f"{pair.a} − {pair.b}" for pair in drawn]
    numbered = any(
        width_of(name, SIZE) > NAMES or runs_leftward(name) for name in map(canvas.spell, names)
    )
    if numbered:
        names = [f"Curve {numbers[pair.a]} − curve {numbers[pair.b]}" for pair in drawn]

    rows = []
    for curve in shown.curves:
        name = f"{numbers[curve.name]}. {curve.name}" if numbered else shown.name(curve)
        name += " (in-sample)" if curve.model and curve.model.in_sample else ""
        rows.append(
            ForestRow(name, curve.auc.estimate, curve.auc.ci) if curve.auc else ForestRow(name)
        )
    lowest = math.floor(10 * min([0.5, *_values(rows)])) / 10
    panel = _block(canvas, "Curve", rows, linear_axis("AUC", lowest, 1), shown.confidence)
    panel.upright(0.5, REFERENCE)
    if drawn:
        _differences(canvas, names, drawn, shown)
    if len(drawn) < len(pairs):
        footnote(canvas, f"The first {len(drawn)} of {len(pairs):,} differences are shown.")


def _differences(
    canvas: Canvas, names: Sequence[str], pairs: Sequence[PairResult], shown: PlotContent
) -> None:
    rows = [
        ForestRow(name, pair.difference.estimate, pair.difference.ci)
        for name, pair in zip(names, pairs, strict=True)
    ]
    compare = shown.result.provenance.spec.compare
    assert compare
    margin = margin_of(compare)
    reach = 1.05 * max([margin or 0, *map(abs, _values(rows))]) or 0.1
    axis = linear_axis(f"Difference in {measure_text(compare)}", -reach, reach)
    panel = _block(canvas, "Comparison", rows, axis, shown.confidence)
    panel.upright(0, REFERENCE)
    if margin:
        panel.upright(-margin, look(1).pen)
    footnote(
        canvas,
        f"Long dashes: the non-inferiority margin of {wording.label_text(margin)}."
        if margin
        else "",
        "Intervals are not adjusted for the number of comparisons." if len(pairs) > 1 else "",
    )


def _values(rows: Sequence[ForestRow]) -> list[float]:
    return [value for row in rows for value in (row.estimate, *(row.ci or ())) if value is not None]


def _block(
    canvas: Canvas, heading: str, rows: Sequence[ForestRow], axis: Axis, confidence: float
) -> Panel:
    header, right = canvas.height + MARGIN + SIZE, canvas.width - MARGIN
    canvas.write(MARGIN, header, [heading], STRONG)
    title = f"Estimate ({wording.stated_percent(confidence)} CI)"
    canvas.write(right, header, [title], STRONG, "end")
    names = [canvas.fit(row.name, NAMES, 2) for row in rows]
    padding = 5 if len(rows) <= 10 else 0
    edges = header + 5 + np.cumsum([0, *(LEADING * len(name) + padding for name in names)])
    height, up = float(edges[-1] - edges[0]) + 2, linear_axis("", 0, 1, ())
    panel = Panel(canvas, NAMES + 2 * MARGIN, float(edges[0]), INTERVALS, height, axis, up).frame()
    for row, name, y in zip(rows, names, ((edges[1:] + edges[:-1]) / 2).tolist(), strict=True):
        canvas.write(MARGIN, y + 2.7 - LEADING * (len(name) - 1) / 2, name)
        figures = "not estimable"
        if row.estimate is not None:
            figures = wording.decimals(row.estimate)
            if row.ci:
                figures += f" ({wording.limits(row.ci, wording.decimals)})"
                canvas.line(panel.x(np.array(row.ci, float)), y, POINT.pen)
            POINT.mark(canvas, float(panel.x(row.estimate)), y)
        canvas.write(right, y + 2.7, [figures], anchor="end")
    return panel


PLOT = Plot("AUCs and their differences", draw, "a curve", lambda _: True, most_curves=40)
