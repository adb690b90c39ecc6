"""Where panels go: one for all curves, or one for each."""

from collections.abc import Iterator, Sequence

import numpy as np

from roclab.arrays import FloatArray, IntArray
from roclab.reports.drawing.axes import Axis, Panel, unit_axis
from roclab.reports.drawing.canvas import LEADING, STRONG, Canvas
from roclab.reports.plots.style import MARGIN

NARROW, WIDE = 300.0, 490.0
GUTTER = 40.0  # for the upright axis
MOST_DRAWN = 2_000


def square(canvas: Canvas, across: str, up: str) -> Panel:
    canvas.width, side = NARROW, NARROW - GUTTER - 2 * MARGIN
    panel = Panel(canvas, GUTTER, MARGIN, side, side, unit_axis(across), unit_axis(up)).frame()
    (left, right), (top, bottom) = panel.x([0, 1]), panel.y([1, 0])
    canvas.unit_square = left, top, right - left, bottom - top
    return panel


def grid(
    canvas: Canvas,
    titles: Sequence[str],
    axes: Sequence[tuple[Axis, Axis]],
    aspect: float,
) -> Iterator[Panel]:
    """Titled panels in up to three columns. `aspect` is their height over their width."""
    columns = 2 if len(titles) == 4 else min(len(titles), 3)
    canvas.width = NARROW if columns == 1 else WIDE
    step = (canvas.width - MARGIN) / columns
    width = step - GUTTER - MARGIN
    for first in range(0, len(titles), columns):
        row = [
            canvas.fit(title, width + 12, 2, STRONG) for title in titles[first : first + columns]
        ]
        top = canvas.height + MARGIN + LEADING * max(map(len, row))
        for column, lines in enumerate(row):
            left = column * step + GUTTER
            canvas.write(left, top - 4 - LEADING * (len(lines) - 1), lines, STRONG)
            yield Panel(canvas, left, top, width, width * aspect, *axes[first + column]).frame()


def drawn_points(x: FloatArray, y: FloatArray) -> IntArray:
    """The points that can be told apart in print: each end of every step along the line."""
    if len(x) <= MOST_DRAWN:
        return np.arange(len(x))
    travelled = np.cumsum(np.abs(np.diff(x)) + np.abs(np.diff(y)))
    starts = np.searchsorted(travelled, np.linspace(0, travelled[-1], MOST_DRAWN))
    return np.unique(np.concatenate([starts, starts + 1, [len(x) - 1]]))
