"""The report's tables as text for a terminal and as HTML for a notebook. No number is made here."""

import shutil
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from html import escape

from roclab.analysis.results import AnalysisWarning
from roclab.document.blocks import Cell, FormattedTable
from roclab.document.text import shortened, visible
from roclab.document.wording import ABSENT

MOST_WARNINGS = 5
LONGEST_CELL, LONGEST_LINE, LONGEST_WARNING = 80, 120, 600
GAP = "  "


def as_text(
    tables: Sequence[FormattedTable], warnings: Sequence[AnalysisWarning] = (), names: int = 1
) -> str:
    """Columns that do not fit go on below, again beside the first `names`, which name the row."""
    width = max(shutil.get_terminal_size((100, 24)).columns, 40)
    blocks = ["\n".join(_table_lines(table, width, names)) for table in tables]
    notes = (
        textwrap.fill(line, width, subsequent_indent=GAP, break_on_hyphens=False)
        for line in _warnings(warnings)
    )
    return "\n\n".join(filter(None, [*blocks, "\n".join(notes)]))


def as_html(tables: Sequence[FormattedTable], warnings: Sequence[AnalysisWarning]) -> str:
    parts = []
    for table in tables:
        rows = ["".join(f"<th>{_escaped(heading)}</th>" for heading in table.headings)]
        rows += ("".join(f"<td>{_cell_html(cell)}</td>" for cell in row) for row in table.rows)
        parts.append(
            f"<table><caption>{_escaped(table.caption)}</caption><thead><tr>{rows[0]}</tr></thead>"
            f"<tbody>{''.join(f'<tr>{row}</tr>' for row in rows[1:])}</tbody></table>"
            f"<p><small>{_escaped(table.note)}</small></p>"
        )
    parts += (f"<p>{_escaped(line)}</p>" for line in _warnings(warnings))
    # The classes keep a notebook from setting a name with dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def as_line(table: FormattedTable) -> str:
    """The first row's name, and as many of its cells as fit on a line."""
    name, *cells = (" ".join(_cell_lines(cell)).strip() for cell in table.rows[0])
    line = f"{name}:"
    for heading, text in zip(table.headings[1:], cells, strict=True):
        if len(line) + len(heading) + len(text) > LONGEST_LINE:
            return f"{line} …"
        line += f" {_shown(heading)} {text};"
    return line[:-1]


def _table_lines(table: FormattedTable, width: int, names: int) -> Iterator[str]:
    yield from textwrap.wrap(visible(table.caption), width)
    rows = [[(_shown(heading), "") for heading in table.headings]]
    rows += (list(map(_cell_lines, row)) for row in table.rows)
    widths = [
        max(_width(line) for cell in column for line in cell) for column in zip(*rows, strict=True)
    ]
    for number, places in enumerate(_panels(widths, width, names)):
        if number:
            yield ""
        for row in rows:
            for level in (0, 1):
                cells = ((row[place][level], widths[place]) for place in places)
                line = GAP.join(text + " " * (room - _width(text)) for text, room in cells)
                if line.strip():
                    yield line.rstrip()
    yield from textwrap.wrap(visible(table.note), width)


def _panels(widths: Sequence[int], width: int, names: int) -> Iterator[list[int]]:
    places = list(range(names))
    for place in range(names, len(widths)):
        if places[names:] and sum(widths[at] + len(GAP) for at in places) + widths[place] > width:
            yield places
            places = places[:names]
        places.append(place)
    yield places


def _cell_lines(cell: Cell | None) -> tuple[str, str]:
    return (_shown(cell.text), _shown(cell.detail)) if cell else (ABSENT, "")


def _cell_html(cell: Cell | None) -> str:
    return "<br>".join(map(_escaped, filter(None, _cell_lines(cell))))


def _shown(text: str) -> str:
    return visible(shortened(text, LONGEST_CELL))


def _escaped(text: str) -> str:
    return escape(visible(text))


def _width(text: str) -> int:
    """In a terminal's cells."""
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return len(text) + wide - sum(unicodedata.combining(letter) > 0 for letter in text)


def _warnings(warnings: Sequence[AnalysisWarning]) -> Iterator[str]:
    for warning in warnings[:MOST_WARNINGS]:
        names = ", ".join(warning.curves or filter(None, [warning.curve]))
        lead = f"Warning ({_shown(names)})" if names else "Warning"
        yield f"{lead}: {visible(shortened(warning.message, LONGEST_WARNING))}"
    if more := len(warnings[MOST_WARNINGS:]):
        yield f"The result and the report hold {more:,} more."
