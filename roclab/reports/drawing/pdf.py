"""Vector PDF with the font embedded, as a file of its own or on a page of the report."""

import io

from reportlab.pdfgen.canvas import Canvas as Page

from roclab.reports.drawing.canvas import Canvas, Path, Text
from roclab.reports.fonts import BOLD, REGULAR


def pdf(canvas: Canvas) -> bytes:
    file = io.BytesIO()
    size = canvas.width * canvas.scale, canvas.height * canvas.scale
    page = Page(file, size, initialFontName=REGULAR)  # type: ignore[arg-type]
    page.setTitle(canvas.title)
    page.setAuthor("")
    paint(canvas, page)
    page.save()
    return file.getvalue()


def paint(canvas: Canvas, page: Page) -> None:
    """With the bottom left corner at the page's origin."""
    page.setLineJoin(1)
    page.scale(canvas.scale, canvas.scale)
    for shape in canvas.shapes:
        page.saveState()
        if isinstance(shape, Path):
            _path(page, shape, canvas.height)
        else:
            _text(page, shape, canvas.height)
        page.restoreState()


def _path(page: Page, path: Path, height: float) -> None:
    if pen := path.pen:
        page.setStrokeColor(pen.colour)
        page.setLineWidth(pen.width)
        page.setDash(list(pen.dashes))
    if path.fill:
        page.setFillColor(path.fill, alpha=path.opacity)
    # PDF's own operators, in one format: reportlab's path object takes ten times as long.
    numbers = (path.points * [1, -1] + [0, height]).ravel().tolist()
    moves = "%.2f %.2f m " + "%.2f %.2f l " * (len(path.points) - 1)
    page.addLiteral(moves % tuple(numbers) + (("b" if pen else "f") if path.fill else "S"))


def _text(page: Page, text: Text, height: float) -> None:
    x, y = text.start
    page.translate(x, height - y)
    if text.upward:
        page.rotate(90)
    page.setFillColor(text.font.colour)
    page.setFont(BOLD if text.font.bold else REGULAR, text.font.size)
    page.drawString(0, 0, text.text)
