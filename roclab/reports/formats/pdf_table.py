"""A table fitted to a page's width, that runs on over pages under its headings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from reportlab.platypus import Flowable

from roclab.arrays import FloatArray
from roclab.document.blocks import LONGEST_TEXT, Cell, FormattedTable
from roclab.document.text import shortened
from roclab.document.wording import ABSENT
from roclab.reports.drawing.canvas import FAINT, INK, LEADING, MUTED, Canvas, Font, Pen
from roclab.reports.drawing.pdf import paint
from roclab.reports.fonts import printable, width_of

TEXT, DETAIL, HEADING = Font(7.2), Font(6.6, MUTED), Font(7.2, bold=True)
PADDING = 5.0
MOST_LINES = 24  # so that any row fits on a page
RULE, HAIRLINE = Pen(INK, 0.7), Pen(FAINT, 0.4)

Lines = list[tuple[str, Font]]


@dataclass(frozen=True)
class Layout:
    edges: Sequence[float]
    numeric: Sequence[bool]
    caption: list[str]
    note: list[str]
    header: Sequence[Lines]
    rows: Sequence[Sequence[Lines]]


class PagedTable(Flowable):
    """reportlab's own Table needs a Paragraph in each cell, and takes seconds for a long one."""

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.layout, self.spaceBefore, self.spaceAfter = layout, 10, 8
        self.width = layout.edges[-1]
        above = LEADING * len(layout.caption) + 4 + _height(layout.header)
        self.bottoms = above + np.cumsum([_height(row) for row in layout.rows])
        self.height = float(self.bottoms[-1]) + LEADING * len(layout.note) + 2

    def wrap(self, _width: float, _height: float) -> tuple[float, float]:
        return self.width, self.height

    def split(self, _width: float, height: float) -> list[Flowable]:
        layout = self.layout
        fitting = min(int(np.searchsorted(self.bottoms, height - 2)), len(layout.rows) - 1)
        if not fitting or self.height < 200 or self.bottoms[fitting - 1] < 80:
            return []  # a short table, or a stub of one, moves to the next page
        again = [" ".join(layout.caption[0].split()[:2]).rstrip(".,") + ", continued."]
        return [
            PagedTable(replace(layout, rows=layout.rows[:fitting], note=[])),
            PagedTable(replace(layout, rows=layout.rows[fitting:], caption=again)),
        ]

    def draw(self) -> None:
        layout, canvas = self.layout, Canvas("", printable, self.width, self.height)
        canvas.write(0, 8, layout.caption, Font(8, bold=True))
        top = LEADING * len(layout.caption) + 4
        for place, row in enumerate([layout.header, *layout.rows]):
            canvas.line([0, self.width], top, RULE if place < 2 else HAIRLINE)
            for column, lines in enumerate(row):
                numeric = layout.numeric[column]
                x = layout.edges[column + numeric] + (-PADDING if numeric else PADDING)
                y = top + LEADING
                for line, font in lines:
                    y = canvas.write(x, y, [line], font, "end" if numeric else "start")
            top += _height(row)
        canvas.line([0, self.width], top, RULE)
        canvas.write(0, top + LEADING, layout.note, DETAIL)
        paint(canvas, self.canv)


def paged_table(table: FormattedTable, width: float) -> PagedTable:
    canvas, numeric = Canvas("", printable), table.numeric_columns()
    texts = [[_texts(cell) for cell in row] for row in table.rows]
    lined_up = [list(map(_on_one_line, row, numeric)) for row in texts]
    shorter = all(len(lines) <= 1 for row in lined_up for lines in row)
    if shorter and _needs(table.headings, lined_up, numeric)[0].sum() <= width:
        texts = lined_up
    widths = _widths(_needs(table.headings, texts, numeric), width)

    def fitted(row: Sequence[Lines]) -> list[Lines]:
        return [
            [
                (line, font)
                for text, font in lines
                for line in canvas.fit(text, room - 2 * PADDING + 0.1, MOST_LINES, font)
            ]
            for lines, room in zip(row, widths, strict=True)
        ]

    layout = Layout(
        edges=np.cumsum([0, *widths]).tolist(),
        numeric=numeric,
        caption=canvas.fit(table.caption, width, 3, Font(8, bold=True)),
        note=canvas.fit(table.note, width, 5, DETAIL) if table.note else [],
        header=fitted([[(heading, HEADING)] for heading in table.headings]),
        rows=list(map(fitted, texts)),
    )
    return PagedTable(layout)


def _height(row: Sequence[Lines]) -> float:
    return LEADING * max(map(len, row)) + 4


def _texts(cell: Cell | None) -> Lines:
    parts = ((cell.text, TEXT), (cell.detail, DETAIL)) if cell else ((ABSENT, TEXT),)
    return [(printable(shortened(text, LONGEST_TEXT)), font) for text, font in parts if text]


def _on_one_line(lines: Lines, numeric: bool) -> Lines:
    return [(" ".join(text for text, _ in lines), TEXT)] if numeric else lines


def _needs(
    headings: Sequence[str], rows: Sequence[Sequence[Lines]], numeric: Sequence[bool]
) -> FloatArray:
    """The width that each column would like, and the least that keeps its figures unbroken."""
    wanted, least = needs = np.zeros((2, len(headings)))
    for column, heading in enumerate(headings):
        word = max(width_of(word, HEADING.size, bold=True) for word in heading.split())
        lines = {line for row in rows for line in row[column]}
        wanted[column] = max([word, *(width_of(text, font.size) for text, font in lines)])
        least[column] = max(min(wanted[column], 95), word) if numeric[column] else word
    return needs + 2 * PADDING


def _widths(needs: FloatArray, total: float) -> list[float]:
    """The widest texts give way first."""
    wanted, least = needs
    if wanted.sum() <= total:
        return list(wanted + (total - wanted.sum()) / len(wanted))
    for cap in range(int(total), 45, -2):
        if (widths := np.maximum(np.minimum(wanted, cap), least)).sum() <= total:
            break
    return list(widths * total / widths.sum())
