"""What tells curves apart without relying on colour, and the legend that explains it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roclab.analysis.measures.cutoffs.results import Cutoff
from roclab.arrays import FloatArray
from roclab.reports.drawing.axes import Panel
from roclab.reports.drawing.canvas import ASIDE, LEADING, MUTED, SIZE, WHITE, Canvas, Pen
from roclab.reports.fonts import runs_leftward, width_of

MARGIN = 8.0
REFERENCE = Pen("#8c8c8c", 0.6, (2, 2))
CUTOFF_PENS = {True: Pen(MUTED, 0.8), False: Pen(MUTED, 0.8, (3, 2))}  # by whether prespecified

# Okabe and Ito's palette for colour blindness, without its yellow.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#000000", "#cc79a7", "#e69f00", "#56b4e9")
_DASHES = ((), (5, 2), (1.3, 1.3), (6, 1.6, 1.3, 1.6), (10, 2.5), (5, 1.4, 1.2, 1.4, 1.2, 1.4))


def _polygon(corners: int, radius: float, turn: float = 0, inner: float = 1) -> FloatArray:
    angles = 2 * np.pi * (np.arange(corners) / corners + turn)
    radii = radius * np.resize([1, inner], corners)
    return np.array([radii * np.sin(angles), -radii * np.cos(angles)])


_SYMBOLS = (
    _polygon(20, 2.7),
    _polygon(4, 3.4, 1 / 8),
    _polygon(3, 3.7),
    _polygon(4, 3.5),
    _polygon(3, 3.7, 1 / 2),
    _polygon(10, 4.2, inner=0.5),
    _polygon(3, 3.7, 1 / 4),
)


@dataclass(frozen=True)
class Look:
    pen: Pen
    symbol: FloatArray

    def mark(self, canvas: Canvas, x: float, y: float, *, filled: bool = True) -> None:
        colour = self.pen.colour
        fill = colour if filled else WHITE
        canvas.area(x + self.symbol[0], y + self.symbol[1], fill, pen=Pen(colour, 0.9))

    def mark_at(self, panel: Panel, x: float, y: float, *, filled: bool = True) -> None:
        self.mark(panel.canvas, float(panel.x(x)), float(panel.y(y)), filled=filled)


def look(place: int) -> Look:
    """In grey, too, no two of the first twelve agree in both dashes and width."""
    pen = Pen(_COLOURS[place % 7], 1.4 if place < 6 else 0.8, _DASHES[place % 6])
    return Look(pen, _SYMBOLS[place % 7])


def is_prespecified(cutoff: Cutoff) -> bool:
    return cutoff.origin == "prespecified"


@dataclass(frozen=True)
class Entry:
    """A line of the legend. The name may be shortened; the figures never are."""

    look: Look | None
    name: str
    figures: str = ""


def legend(canvas: Canvas, left: float, entries: Sequence[Entry]) -> None:
    """Below the panels, where it hides no data however long it is."""
    start, y = left + 32, canvas.height + LEADING
    room = canvas.width - MARGIN - start
    texts = [": ".join(filter(None, (entry.name, entry.figures))) for entry in entries]
    brief = all(width_of(t, SIZE) < room and not runs_leftward(t) for t in map(canvas.spell, texts))
    for entry, text in zip(entries, texts, strict=True):
        if entry.look:
            canvas.line([left, left + 27], y - 2.7, entry.look.pen)
            entry.look.mark(canvas, left + 22, y - 2.7)
        lines = canvas.fit(text if brief else entry.name, room, 2)
        lines += canvas.fit(entry.figures, room, 4) if entry.figures and not brief else []
        y = canvas.write(start, y, lines) + 2
    canvas.height = y - LEADING


def footnote(canvas: Canvas, *sentences: str) -> None:
    if text := " ".join(filter(None, sentences)):
        lines = canvas.fit(text, canvas.width - 2 * MARGIN, 10, ASIDE)
        canvas.height = canvas.write(MARGIN, canvas.height + LEADING + 2, lines, ASIDE) - LEADING
