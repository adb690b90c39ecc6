"""A table's texts and the widths of its columns, fitted to a page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from roclab.arrays import FloatArray
from roclab.document.blocks import LONGEST_TEXT, FormattedTable
from roclab.document.text import shortened
from roclab.document.wording import ABSENT
from roclab.reports.fonts import width_of

TEXT_SIZE, DETAIL_SIZE, HEADING_SIZE, PADDING = 7.0, 6.2, 6.8, 3.0
INDENT = 6.0
LEAST_SCALE = 0.8
LONGEST_UNBROKEN = 75.0  # points; a figure or word that is longer may be broken

Texts = tuple[str, str]  # of a cell, and of the detail below it


@dataclass(frozen=True)
class FittedTable:
    headings: list[str]
    rows: list[list[Texts]]
    numeric: list[bool]
    widths: list[float]
    scale: float  # of the type and padding, below 1 if the columns would not fit otherwise


def fitted(table: FormattedTable, width: float, spell: Callable[[str], str]) -> FittedTable:
    """Details go beside their figures if every row then fits on one line, and else below."""
    spelt = lru_cache(None)(lambda text: spell(shortened(text, LONGEST_TEXT)))
    headings, numeric = list(map(spelt, table.headings)), table.numeric_columns()
    rows = [
        [(spelt(cell.text), spelt(cell.detail)) if cell else (ABSENT, "") for cell in row]
        for row in table.rows
    ]
    one_line = [list(map(_on_one_line, row)) for row in rows]
    needs = _needs(headings, one_line, numeric)
    if needs[0].sum() <= width:
        return FittedTable(headings, one_line, numeric, _widths(needs, width), 1)
    needs = _needs(headings, rows, numeric)
    scale = float(np.clip(width / needs[1].sum(), LEAST_SCALE, 1))
    return FittedTable(headings, rows, numeric, _widths(scale * needs, width), scale)


def indents(numeric: Sequence[bool]) -> list[float]:
    """Extra room before each column. Text after a figure would otherwise run into it."""
    return [INDENT if before and not own else 0 for before, own in pairwise([False, *numeric])]


def _on_one_line(texts: Texts) -> Texts:
    text, detail = texts
    if not detail:
        return texts
    return f"{text} {detail}" if detail.startswith("(") else f"{text} ({detail})", ""


def _needs(
    headings: Sequence[str], rows: Sequence[Sequence[Texts]], numeric: Sequence[bool]
) -> FloatArray:
    """The width that each column would like, and the least that breaks no figure or word."""
    wanted, least = needs = np.zeros((2, len(headings)))
    for place, heading in enumerate(headings):
        cells = {row[place] for row in rows}
        lines = [(text, TEXT_SIZE) for text, _ in cells] + [(d, DETAIL_SIZE) for _, d in cells]
        title = max((width_of(w, HEADING_SIZE, bold=True) for w in heading.split()), default=0)
        wanted[place] = least[place] = max(title, *(width_of(*line) for line in lines))
        if not numeric[place]:
            words = {(word, size) for text, size in lines for word in text.split()}
            least[place] = max([title, *(width_of(*word) for word in words)])
    np.minimum(least, LONGEST_UNBROKEN, out=least)
    return needs + 2 * PADDING + indents(numeric)


def _widths(needs: FloatArray, total: float) -> list[float]:
    """The widest texts give way first."""
    wanted, least = needs
    if wanted.sum() <= total:
        return list(wanted + (total - wanted.sum()) / len(wanted))
    for cap in range(int(total), 30, -2):
        if (widths := np.maximum(np.minimum(wanted, cap), least)).sum() <= total:
            break
    return list(widths * total / widths.sum())
