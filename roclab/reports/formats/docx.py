"""The report as a Word document, with real headings and tables that an author can edit."""

import io
from datetime import UTC, datetime
from html import escape
from typing import Any

from docx import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Mm, Pt, RGBColor

from roclab.analysis.results import StudyResult
from roclab.document.blocks import LONGEST_TEXT, Figure, FormattedTable
from roclab.document.text import shortened, visible
from roclab.reports.compose import compose
from roclab.reports.drawing.raster import png
from roclab.reports.fonts import printable
from roclab.reports.formats.columns import PADDING, Texts, fitted, indents
from roclab.reports.plots.catalogue import available_plots, draw_plot

MOST_ROWS = 500
MARGIN, WIDTH, TALLEST_PLOT = 45, 505, 680  # points, on A4
FIRST_PLOT = 270  # the height that the findings and the main table usually leave
MOST_KEPT_TOGETHER = 15  # rows
DPI = 300
TWIPS = 20  # to a point
# For each style: its size, whether it is bold, and the space before and after it.
STYLES = {
    "Normal": (8.5, False, 0, 4),
    "Title": (16, True, 0, 4),
    "Heading 1": (12, True, 10, 4),
    "Caption": (8, True, 8, 3),
    "Table Text": (7, False, 1, 1),
    "Table Heading": (7, True, 1, 1),
    "Table Note": (6.5, False, 3, 6),
}
RULE = 'w:val="single" w:sz="6" w:space="0" w:color="000000"'


def docx(result: StudyResult) -> bytes:
    report, word = compose(result, MOST_ROWS, available_plots(result)), _blank_document()
    about = word.core_properties
    about.title, about.author = visible(report.title)[:255], ""
    about.comments, about.last_modified_by = "", ""
    about.created = about.modified = datetime.now(UTC)
    word.add_paragraph(_shown(report.title), "Title")
    word.add_paragraph(_shown(report.subtitle))
    for section in report.sections:
        word.add_heading(section.heading)
        room = FIRST_PLOT if section is report.sections[0] else TALLEST_PLOT
        for block in section.blocks:
            if isinstance(block, FormattedTable):
                _add_table(word, block)
            elif isinstance(block, Figure):
                _add_figure(word, block, result, room)
            else:
                paragraph = word.add_paragraph()
                if block.lead:
                    paragraph.add_run(f"{_shown(block.lead)}: ", "Strong")
                paragraph.add_run(_shown(block.text))
    file = io.BytesIO()
    word.save(file)
    return file.getvalue()


def _blank_document() -> Any:
    word: Any = Document()
    page = word.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Pt(MARGIN)
    for name, (size, bold, before, after) in STYLES.items():
        if name.startswith("Table"):
            word.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = word.styles["Normal"]
        style = word.styles[name]
        for theme_font in style.element.findall(f".//{qn('w:rFonts')}"):
            theme_font.getparent().remove(theme_font)
        font, spacing = style.font, style.paragraph_format
        font.name, font.size, font.bold, font.color.rgb = "Arial", Pt(size), bold, RGBColor(0, 0, 0)
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1
    word.styles.add_style("Table Detail", WD_STYLE_TYPE.CHARACTER).font.size = Pt(6)
    return word


def _add_figure(word: Any, figure: Figure, result: StudyResult, room: float) -> None:
    canvas = draw_plot(result, figure.kind, printable)
    scale = min(max(room / canvas.height, 0.7), 0.9, TALLEST_PLOT / canvas.height)
    paragraph = word.add_paragraph()
    paragraph.paragraph_format.keep_with_next = True
    paragraph.add_run().add_picture(io.BytesIO(png(canvas, DPI)), Pt(canvas.width * scale))
    paragraph._p.xpath(".//wp:docPr")[0].set("descr", _shown(figure.caption))
    word.add_paragraph(_shown(figure.caption), "Caption")


def _add_table(word: Any, table: FormattedTable) -> None:
    """As XML, since python-docx takes a millisecond for each cell."""
    fit = fitted(table, WIDTH, visible)
    widths = [round(TWIPS * width) for width in fit.widths]

    columns = list(zip(widths, indents(fit.numeric), fit.numeric, strict=True))

    def row_xml(row: list[Texts], is_header: bool) -> str:
        style = "TableHeading" if is_header else "TableText"
        keep = "<w:keepNext/>" if is_header or len(fit.rows) <= MOST_KEPT_TOGETHER else ""
        rule = f"<w:tcBorders><w:bottom {RULE}/></w:tcBorders>" if is_header else ""
        cells = (
            f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{rule}</w:tcPr><w:p><w:pPr>'
            f'<w:pStyle w:val="{style}"/>{keep}<w:ind w:left="{round(TWIPS * indent)}"/>'
            f'<w:jc w:val="{"right" if numeric else "left"}"/></w:pPr>'
            f"{_run_xml(*texts)}</w:p></w:tc>"
            for texts, (width, indent, numeric) in zip(row, columns, strict=True)
        )
        repeated = "<w:tblHeader/>" if is_header else ""
        return f"<w:tr><w:trPr><w:cantSplit/>{repeated}</w:trPr>{''.join(cells)}</w:tr>"

    padding = f'w:w="{round(TWIPS * PADDING / 2)}" w:type="dxa"'
    grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    header = row_xml([(heading, "") for heading in fit.headings], is_header=True)
    xml = (
        f'<w:tbl {nsdecls("w")}><w:tblPr><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        f"<w:tblBorders><w:top {RULE}/><w:bottom {RULE}/></w:tblBorders>"
        '<w:tblLayout w:type="fixed"/>'
        f"<w:tblCellMar><w:left {padding}/><w:right {padding}/></w:tblCellMar></w:tblPr>"
        f"<w:tblGrid>{grid}</w:tblGrid>{header}"
        f"{''.join(row_xml(row, is_header=False) for row in fit.rows)}</w:tbl>"
    )
    caption = word.add_paragraph(_shown(table.caption), "Caption")
    caption.paragraph_format.keep_with_next = True
    caption._p.addnext(parse_xml(xml))
    word.add_paragraph(_shown(table.note), "Table Note")


def _run_xml(text: str, detail: str) -> str:
    runs = f'<w:r><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'
    if detail:
        runs += (
            '<w:r><w:rPr><w:rStyle w:val="TableDetail"/></w:rPr>'
            f'<w:br/><w:t xml:space="preserve">{escape(detail)}</w:t></w:r>'
        )
    return runs


def _shown(text: str) -> str:
    return visible(shortened(text, LONGEST_TEXT))
