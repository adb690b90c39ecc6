"""Shapes in points, from the top left corner."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from roclab.arrays import FloatArray
from roclab.reports.fonts import Spelling, width_of, wrapped

INK, MUTED, FAINT, WHITE = "#111111", "#595959", "#e6e6e6", "#ffffff"
SIZE = 7.5
LEADING = 10.0


@dataclass(frozen=True)
class Pen:
    colour: str = INK
    width: float = 0.6
    dashes: tuple[float, ...] = ()


@dataclass(frozen=True)
class Path:
    """A line through the points or, with a fill, the closed shape that they bound."""

    points: FloatArray
    pen: Pen | None
    fill: str | None = None
    opacity: float = 1.0  # of the fill


@dataclass(frozen=True)
class Font:
    size: float = SIZE
    colour: str = INK
    bold: bool = False


PLAIN, STRONG, ASIDE = Font(), Font(bold=True), Font(7, MUTED)
Anchor = Literal["start", "middle", "end"]


@dataclass(frozen=True)
class Text:
    """One line, with its anchor on the baseline."""

    x: float
    y: float
    text: str
    font: Font = PLAIN
    anchor: Anchor = "start"
    upward: bool = False

    @property
    def start(self) -> tuple[float, float]:
        share = {"start": 0, "middle": 0.5, "end": 1}[self.anchor]
        back = share and share * width_of(self.text, self.font.size, bold=self.font.bold)
        return (self.x, self.y + back) if self.upward else (self.x - back, self.y)


@dataclass
class Canvas:
    """It grows downward: `height` is where the next block goes."""

    title: str
    spell: Spelling
    width: float = 0
    height: float = 0
    shapes: list[Path | Text] = field(default_factory=list)
    unit_square: tuple[float, ...] = ()  # left, top, width and height of a lone panel's (0 to 1)²
    scale: float = 1  # of the file that is made from it

    def move_down(self, distance: float) -> None:
        """Make room at the top."""
        self.height += distance
        if self.unit_square:
            left, top, *size = self.unit_square
            self.unit_square = left, top + distance, *size
        self.shapes = [
            replace(shape, y=shape.y + distance)
            if isinstance(shape, Text)
            else replace(shape, points=np.add(shape.points, [0, distance]))
            for shape in self.shapes
        ]

    def line(self, x: ArrayLike, y: ArrayLike, pen: Pen) -> None:
        self.shapes.append(Path(_points(x, y), pen))

    def area(
        self, x: ArrayLike, y: ArrayLike, fill: str, opacity: float = 1, pen: Pen | None = None
    ) -> None:
        self.shapes.append(Path(_points(x, y), pen, fill, opacity))

    def box(
        self, left: float, top: float, right: float, bottom: float, fill: str, pen: Pen
    ) -> None:
        self.area([left, right, right, left], [top, top, bottom, bottom], fill, pen=pen)

    def fit(self, text: str, width: float, most: int = 1, font: Font = PLAIN) -> list[str]:
        """Users' text, as lines that this canvas's format can show."""
        return wrapped(self.spell(text), width, font.size, most, bold=font.bold)

    def write(
        self, x: float, y: float, lines: list[str], font: Font = PLAIN, anchor: Anchor = "start"
    ) -> float:
        """Set lines from the baseline `y` down, and give the next baseline."""
        for line in lines:
            self.shapes.append(Text(x, y, line, font, anchor))
            y += LEADING
        return y


def _points(x: ArrayLike, y: ArrayLike) -> FloatArray:
    points = np.empty((np.size(x), 2))
    points[:, 0], points[:, 1] = x, y
    return points
