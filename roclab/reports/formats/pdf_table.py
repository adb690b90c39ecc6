"""A report's table as reportlab's LongTable, which runs on over pages under its headings."""

from collections.abc import Sequence
from typing import Any

from reportlab.lib.colors import HexColor
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable, LongTable

from roclab.document.blocks import FormattedTable
from roclab.reports.drawing.canvas import FAINT, INK, MUTED, Font
from roclab.reports.fonts import BOLD, REGULAR, printable, width_of, wrapped
from roclab.reports.formats.columns import (
    DETAIL_SIZE,
    HEADING_SIZE,
    PADDING,
    TEXT_SIZE,
    fitted,
    indents,
)

CAPTION, NOTE = Font(7.5, bold=True), Font(6.4, MUTED)
LINE, GAP = 8.4, 2.0  # the height of a line, and the space above and below a cell's lines
GREYS = {colour: round(HexColor(colour).red, 2) for colour in (INK, MUTED)}
MOST_LINES = 24  # so that any row fits on a page


class Lines(Flowable):
    """A cell in several fonts. reportlab's Paragraph would parse markup, and take far longer."""

    def __init__(
        self, texts: Sequence[tuple[str, Font]], width: float, right: bool = False
    ) -> None:
        super().__init__()
        self.lines = [
            (line, font)
            for text, font in texts
            if text
            for line in wrapped(text, width + 0.1, font.size, MOST_LINES, bold=font.bold)
        ]
        self.width, self.height, self.right = width, LINE * len(self.lines), right

    def drawOn(self, canvas: Canvas, x: float, y: float, _sW: float = 0) -> None:  # noqa: N802, N803
        """In place, since to save and move the canvas for each cell would double the time."""
        for place, (line, font) in enumerate(self.lines, 1):
            indent = self.width - width_of(line, font.size, bold=font.bold) if self.right else 0
            text = canvas.beginText(
                round(x + indent, 1), round(y + self.height - LINE * place + 1.8, 1)
            )
            text.setFont(BOLD if font.bold else REGULAR, font.size)
            text.textLine(line)
            canvas.addLiteral(f"q {GREYS[font.colour]} g {text.getCode()} Q")


def long_table(table: FormattedTable, width: float) -> LongTable:
    """The caption and the note are rows, so that they stay with it. They run over the columns."""
    fit = fitted(table, width, printable)
    text, detail = Font(TEXT_SIZE * fit.scale), Font(DETAIL_SIZE * fit.scale, MUTED)
    heading, padding = Font(HEADING_SIZE * fit.scale, bold=True), PADDING * fit.scale
    lefts = [padding + indent * fit.scale for indent in indents(fit.numeric)]
    rooms = [own - left - padding for own, left in zip(fit.widths, lefts, strict=True)]
    columns = list(zip(rooms, fit.numeric, strict=True))
    rows = [
        [Lines([(printable(table.caption), CAPTION)], width - 2 * padding)],
        [
            Lines([(own, heading)], *column)
            for own, column in zip(fit.headings, columns, strict=True)
        ],
        *(
            [
                Lines([(own, text), (below, detail)], *column)
                for (own, below), column in zip(row, columns, strict=True)
            ]
            for row in fit.rows
        ),
        [Lines([(printable(table.note), NOTE)], width - 2 * padding)],
    ]
    everywhere = (0, 0), (-1, -1)
    style: list[Any] = [
        ("FONTNAME", *everywhere, REGULAR),
        ("VALIGN", *everywhere, "TOP"),
        ("VALIGN", (0, 1), (-1, 1), "BOTTOM"),
        ("RIGHTPADDING", *everywhere, padding),
        *(("LEFTPADDING", (place, 0), (place, -1), left) for place, left in enumerate(lefts)),
        *((f"{side}PADDING", *everywhere, GAP) for side in ("TOP", "BOTTOM")),
        ("LINEBELOW", (0, 2), (-1, -2), 0.3, HexColor(FAINT)),
        ("LINEBELOW", (0, 0), (-1, 1), 0.7, HexColor(INK)),
        ("LINEBELOW", (0, -2), (-1, -2), 0.7, HexColor(INK)),
    ]
    heights = [max(cell.height for cell in row) + 2 * GAP for row in rows]
    return LongTable(
        rows, fit.widths, heights, style, repeatRows=2, rowSplitRange=(6, -4), spaceBefore=7
    )
