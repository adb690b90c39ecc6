"""The report as a Word document, with real headings and tables that an author can edit."""

import io

from docx import Document

from roclab.analysis.results import Result
from roclab.document.blocks import Figure, FormattedTable
from roclab.document.text import visible
from roclab.document.wording import ABSENT
from roclab.reports.compose import compose
from roclab.reports.drawing.raster import png
from roclab.reports.fonts import printable
from roclab.reports.plots.catalogue import available_plots, draw_plot

MOST_ROWS = 500


def docx(result: Result) -> bytes:
    document, word = compose(result, MOST_ROWS, available_plots(result)), Document()
    word.add_heading(visible(document.title), 0)
    for section in document.sections:
        word.add_heading(section.heading, 1)
        for block in section.blocks:
            if isinstance(block, FormattedTable):
                word.add_paragraph(visible(block.caption), "Caption")
                table = word.add_table(0, len(block.headings))
                texts = (
                    [f"{c.text} {c.detail}" if c else ABSENT for c in row] for row in block.rows
                )
                for row in [block.headings, *texts]:
                    for cell, text in zip(table.add_row().cells, row, strict=True):
                        cell.text = visible(text)
            elif isinstance(block, Figure):
                word.add_picture(io.BytesIO(png(draw_plot(result, block.kind, printable), 300)))
                word.add_paragraph(visible(block.caption), "Caption")
            else:
                word.add_paragraph(
                    visible(f"{block.lead}: {block.text}" if block.lead else block.text)
                )
    file = io.BytesIO()
    word.save(file)
    return file.getvalue()
