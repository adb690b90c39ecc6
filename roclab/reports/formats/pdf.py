"""The report as A4 pages, with vector figures and the font embedded."""

import io
from collections.abc import Iterator
from html import escape

from reportlab import platypus
from reportlab.lib.colors import HexColor
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfgen.canvas import Canvas as Page

from roclab.analysis.results import Result
from roclab.document.blocks import LONGEST_TEXT, Block, Figure, FormattedTable
from roclab.document.text import shortened
from roclab.reports.compose import compose
from roclab.reports.drawing.canvas import MUTED, Canvas
from roclab.reports.drawing.pdf import paint
from roclab.reports.fonts import BOLD, REGULAR, printable
from roclab.reports.formats.pdf_table import paged_table
from roclab.reports.plots.catalogue import available_plots, draw_plot

MOST_ROWS = 500
MARGIN = 50
WIDTH, HEIGHT = A4[0] - 2 * MARGIN, A4[1] - 2 * MARGIN
BODY = ParagraphStyle("body", fontName=REGULAR, fontSize=8.5, leading=12.5, spaceAfter=6)
ASIDE = ParagraphStyle("aside", BODY, textColor=HexColor(MUTED))
TITLE = ParagraphStyle("title", BODY, fontName=BOLD, fontSize=16, leading=20)
HEADING = ParagraphStyle("heading", BODY, fontName=BOLD, fontSize=11.5, leading=15, spaceBefore=14)
CAPTION = ParagraphStyle("caption", BODY, fontName=BOLD, fontSize=8, leading=10, spaceAfter=10)
SPELT_OUT = (
    "[U+…] gives the Unicode number of a character that this file cannot set. "
    "The HTML and XLSX reports show the character itself."
)


class Plot(platypus.Flowable):
    """At its own size, unless that is taller than a page."""

    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self.canvas, self.scale = canvas, min(1, (HEIGHT - 70) / canvas.height)
        self.width, self.height = canvas.width * self.scale, canvas.height * self.scale
        self.hAlign = "CENTER"

    def draw(self) -> None:
        self.canv.scale(self.scale, self.scale)
        paint(self.canvas, self.canv)


def pdf(result: Result) -> bytes:
    document, source = compose(result, MOST_ROWS, available_plots(result)), result.provenance
    story = [_paragraph(document.title, TITLE), _paragraph(document.subtitle, ASIDE)]
    if "[U+" in printable(" ".join(set(str(document)))):
        story.append(_paragraph(SPELT_OUT, ASIDE))
    for section in document.sections:
        first, *rest = (list(_flowables(block, result)) for block in section.blocks)
        # A heading keeps with the start of what follows it, which may itself fill pages.
        start = first[0].wrap(WIDTH, HEIGHT)[1]
        room = start + 70 if isinstance(first[0], Plot) else min(start, 200) + 50
        story += [platypus.CondPageBreak(room), _paragraph(section.heading, HEADING), *first]
        story += (part[0] if len(part) == 1 else platypus.KeepTogether(part) for part in rest)

    def footer(page: Page, _: object) -> None:
        page.setFont(REGULAR, 7)
        page.setFillColor(MUTED)
        origin = f"{source.software} {source.version}, input {source.input_sha256[:12]}"
        page.drawString(MARGIN, MARGIN - 22, origin)
        page.drawRightString(MARGIN + WIDTH, MARGIN - 22, str(page.getPageNumber()))

    file, frame = io.BytesIO(), platypus.Frame(MARGIN, MARGIN, WIDTH, HEIGHT, 0, 0, 0, 0)
    platypus.BaseDocTemplate(
        file,
        pagesize=A4,
        pageTemplates=[platypus.PageTemplate(frames=[frame], onPage=footer)],
        title=document.title,
        author="",
        creator=source.software,
        lang="en",
        initialFontName=REGULAR,
    ).build(story)
    return file.getvalue()


def _flowables(block: Block, result: Result) -> Iterator[platypus.Flowable]:
    if isinstance(block, FormattedTable):
        yield paged_table(block, WIDTH)
    elif isinstance(block, Figure):
        yield Plot(draw_plot(result, block.kind, printable))
        yield _paragraph(block.caption, CAPTION)
    else:
        yield _paragraph(block.text, BODY, block.lead)


def _paragraph(text: str, style: ParagraphStyle, lead: str = "") -> platypus.Flowable:
    """reportlab reads a paragraph as markup, which can name files and addresses to load."""
    lead, text = (escape(printable(shortened(part, LONGEST_TEXT))) for part in (lead, text))
    return platypus.Paragraph(f'<font name="{BOLD}">{lead}:</font> {text}' if lead else text, style)
