"""Axes, and panels that place data between two of them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from roclab.arrays import FloatArray
from roclab.reports.drawing.canvas import FAINT, LEADING, SIZE, Canvas, Pen, Text
from roclab.reports.fonts import width_of

Tick = tuple[float, str]
TICK = 3.0
GRID = Pen(FAINT, 0.4)


@dataclass(frozen=True)
class Axis:
    """`share` says how far along it values lie. Of ticks that would collide, the earlier stays."""

    title: str
    share: Callable[[FloatArray], FloatArray]
    ticks: Sequence[Tick]
    label_rows: int = 1  # to stagger labels in, where none can be guessed from its neighbours


def linear_axis(title: str, low: float, high: float, ticks: Sequence[Tick] | None = None) -> Axis:
    def share(values: FloatArray) -> FloatArray:
        # In halves, since the span of two doubles may itself overflow.
        return 0.02 + 0.96 * (values / 2 - low / 2) / (high / 2 - low / 2)

    return Axis(title, share, round_ticks(low, high) if ticks is None else ticks)


def unit_axis(title: str) -> Axis:
    return linear_axis(title, 0, 1, [(tick / 5, f"{tick / 5:.1f}") for tick in range(6)])


def round_ticks(low: float, high: float) -> list[Tick]:
    ticks = np.array([low, high])
    if 1e-100 < high - low < 1e100:
        proposed = np.asarray(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high))
        slack = (high - low) * 1e-9
        proposed = proposed[(proposed >= low - slack) & (proposed <= high + slack)]
        ticks = np.where(np.abs(proposed) < slack, 0, proposed) if len(proposed) > 1 else ticks
    return [(tick, tick_text(tick)) for tick in ticks.tolist()]


def power_ticks(least: float, most: float) -> list[Tick]:
    """Powers of ten between two magnitudes and, over a short span, their doubles and halves."""
    powers = range(math.floor(math.log10(least)), math.floor(math.log10(most)) + 1)
    return [
        (tick, tick_text(tick))
        for factor in ((1, 2, 5) if len(powers) <= 3 else (1,))
        for power in powers[:: len(powers) // 8 + 1]
        if least <= (tick := float(f"{factor}e{power}")) <= most
    ]


def tick_text(value: float) -> str:
    return (f"{value:z.12g}" if abs(value) < 1e6 else f"{value:.9g}").replace("-", "−")


@dataclass(frozen=True)
class Panel:
    canvas: Canvas
    left: float
    top: float
    width: float
    height: float
    across: Axis
    up: Axis

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    def x(self, values: ArrayLike) -> FloatArray:
        return self.left + self.width * self.across.share(np.asarray(values, float))

    def y(self, values: ArrayLike) -> FloatArray:
        return self.bottom - self.height * self.up.share(np.asarray(values, float))

    def line(self, x: ArrayLike, y: ArrayLike, pen: Pen) -> None:
        self.canvas.line(self.x(x), self.y(y), pen)

    def upright(self, x: float, pen: Pen) -> None:
        self.canvas.line(self.x([x, x]), [self.top, self.bottom], pen)

    def band(
        self, x: FloatArray, lower: FloatArray, upper: FloatArray, colour: str, opacity: float
    ) -> None:
        outline = np.concatenate([x, x[::-1]]), np.concatenate([lower, upper[::-1]])
        self.canvas.area(self.x(outline[0]), self.y(outline[1]), colour, opacity)

    def frame(self) -> "Panel":
        """Draw the grid and both axes, and make room for them on the canvas."""
        canvas, left, bottom, pen = self.canvas, self.left, self.bottom, Pen()
        ticks = list(self._ticks_across())
        for x, label, row in ticks:
            canvas.line([x, x], [self.top, bottom], GRID)
            canvas.line([x, x], [bottom, bottom + TICK], pen)
            canvas.write(x, bottom + TICK + SIZE + 1 + row * LEADING, [label], anchor="middle")
        for value, label in self.up.ticks:
            y = float(self.y(value))
            canvas.line([left, self.right], y, GRID)
            canvas.line([left - TICK, left], y, pen)
            canvas.write(left - TICK - 2, y + 0.36 * SIZE, [label], anchor="end")
        if self.up.ticks:
            canvas.line([left, left], [self.top, bottom + pen.width / 2], pen)
        canvas.line([left, self.right], bottom, pen)
        if self.up.title:
            middle = self.top + self.height / 2
            canvas.shapes.append(
                Text(left - 25, middle, self.up.title, anchor="middle", upward=True)
            )
        title = canvas.fit(self.across.title, self.width + 16, 2)
        below = 24 + LEADING * max((row for *_, row in ticks), default=0)
        end = canvas.write(left + self.width / 2, bottom + below, title, anchor="middle")
        canvas.height = max(canvas.height, end - LEADING + 6)
        return self

    def _ticks_across(self) -> Iterator[tuple[float, str, int]]:
        """Each one's place, its label, and the row of that."""
        rows: list[list[tuple[float, float]]] = [[] for _ in range(self.across.label_rows)]
        slot = self.width / max(len(self.across.ticks), 1)
        room = len(rows) * slot - 4 if len(rows) > 1 else self.width
        for value, text in self.across.ticks:
            x = float(self.x(value))
            label = self.canvas.fit(text, max(room, 30))[0]
            reach = width_of(label, SIZE) / 2 + 1.5
            for row, taken in enumerate(rows if reach < x < self.canvas.width - reach else ()):
                if all(abs(x - other) > reach + its_reach for other, its_reach in taken):
                    taken.append((x, reach))
                    yield x, label, row
                    break
