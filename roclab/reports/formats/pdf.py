"""The report as A4 pages, with vector figures and the font embedded."""

import io
import re
from collections.abc import Iterator, Sequence
from html import escape

from reportlab import platypus
from reportlab.lib.colors import HexColor
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfgen.canvas import Canvas as Page

from roclab.analysis.results import StudyResult
from roclab.document.blocks import LONGEST_TEXT, Block, Figure, FormattedTable, Paragraph
from roclab.document.text import shortened
from roclab.reports.compose import compose
from roclab.reports.drawing.canvas import MUTED, Canvas
from roclab.reports.drawing.pdf import paint
from roclab.reports.fonts import BOLD, REGULAR, printable
from roclab.reports.formats.pdf_table import long_table
from roclab.reports.plots.catalogue import available_plots, draw_plot
from roclab.reports.plots.layout import NARROW

MOST_ROWS = 500
MARGIN = 42
WIDTH, HEIGHT = A4[0] - 2 * MARGIN, A4[1] - 2 * MARGIN
PLOT_SCALE, LEAST_PLOT_SCALE = 0.9, 0.75
BODY = ParagraphStyle("body", fontName=REGULAR, fontSize=8, leading=11, spaceAfter=5)
ASIDE = ParagraphStyle("aside", BODY, textColor=HexColor(MUTED))
TITLE = ParagraphStyle("title", BODY, fontName=BOLD, fontSize=15, leading=19)
HEADING = ParagraphStyle("heading", BODY, fontName=BOLD, fontSize=11, leading=14, spaceBefore=10)
CAPTION = ParagraphStyle("caption", BODY, fontName=BOLD, fontSize=7.5, leading=10)
SPELT_OUT = (
    "[U+…] gives the Unicode number of a character that this file cannot set. "
    "The HTML, DOCX and XLSX reports show the character itself."
)


class CaptionedPlot(platypus.Flowable):
    """It shrinks a little rather than leave the rest of a page empty."""

    def __init__(self, canvas: Canvas, caption: str) -> None:
        super().__init__()
        self.canvas, self.caption = canvas, _paragraph(caption, CAPTION)
        self.spaceBefore, self.spaceAfter = 4, 6

    def wrap(self, width: float, height: float) -> tuple[float, float]:
        canvas, self.below = self.canvas, self.caption.wrap(width, height)[1]
        largest = min(PLOT_SCALE, width / canvas.width, (HEIGHT - 70) / canvas.height)
        canvas.scale = min(
            largest, max((height - self.below - 1) / canvas.height, LEAST_PLOT_SCALE)
        )
        self.width, self.height = width, canvas.height * canvas.scale + self.below
        return self.width, self.height

    def draw(self) -> None:
        self.caption.drawOn(self.canv, 0, 0)
        self.canv.translate((self.width - self.canvas.width * self.canvas.scale) / 2, self.below)
        paint(self.canvas, self.canv)


def pdf(result: StudyResult) -> bytes:
    document, source = compose(result, MOST_ROWS, available_plots(result)), result.provenance
    story = [_paragraph(document.title, TITLE), _paragraph(document.subtitle, ASIDE)]
    if "[U+" in printable(" ".join(set().union(*document.texts()))):
        story.append(_paragraph(SPELT_OUT, ASIDE))
    for section in document.sections:
        flowables = [_flowable(block, result) for block in section.blocks]
        if section is document.sections[0]:
            flowables = list(_first_page(section.blocks, flowables))
        else:  # a heading keeps with the start of what follows it, which may itself fill pages
            start = (
                flowables[0].wrap(WIDTH, 0)[1] if isinstance(flowables[0], CaptionedPlot) else 90
            )
            story.append(platypus.CondPageBreak(start + 40))
        story += [_paragraph(section.heading, HEADING), *flowables]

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


def _flowable(block: Block, result: StudyResult) -> platypus.Flowable:
    if isinstance(block, FormattedTable):
        return long_table(block, WIDTH)
    if isinstance(block, Figure):
        return CaptionedPlot(draw_plot(result, block.kind, printable), block.caption)
    return _paragraph(block.text, BODY, block.lead)


def _first_page(
    blocks: Sequence[Block], flowables: Sequence[platypus.Flowable]
) -> Iterator[platypus.Flowable]:
    """The findings beside the first figure, then the tables. Findings that do not fit follow."""
    plot = next((each for each in flowables if isinstance(each, CaptionedPlot)), None)
    if not plot or plot.canvas.width > NARROW:
        yield from flowables
        return
    plot_width = LEAST_PLOT_SCALE * NARROW + 20
    room = plot.wrap(plot_width, HEIGHT)[1] + 70
    beside, paragraphs = (
        [],
        [f for f, b in zip(flowables, blocks, strict=True) if isinstance(b, Paragraph)],
    )
    for paragraph in paragraphs:
        if (
            room := room - paragraph.wrap(WIDTH - plot_width - 10, HEIGHT)[1] - BODY.spaceAfter
        ) > 0:
            beside.append(paragraph)
    style = [
        ("VALIGN", (0, 0), (-1, -1), "TOP"),
        ("LEFTPADDING", (0, 0), (-1, -1), 0),
        ("RIGHTPADDING", (0, 0), (0, 0), 10),
        ("RIGHTPADDING", (1, 0), (1, 0), 0),
    ]
    yield platypus.Table([[beside, plot]], [WIDTH - plot_width, plot_width], style=style)
    rest = (each for each in flowables if each is not plot and each not in beside)
    yield from sorted(rest, key=lambda each: each in paragraphs)


def _paragraph(text: str, style: ParagraphStyle, lead: str = "") -> platypus.Flowable:
    """reportlab reads a paragraph as markup, which can name files and addresses to load."""
    lead, text = (escape(printable(shortened(part, LONGEST_TEXT))) for part in (lead, text))
    text = re.sub("(?<= [≥≤<>=]) ", "\N{NO-BREAK SPACE}", text)
    return platypus.Paragraph(f'<font name="{BOLD}">{lead}:</font> {text}' if lead else text, style)
