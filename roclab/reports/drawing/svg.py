"""SVG whose text stays text. It has no styles, ids or links, so any page can hold it."""

from html import escape

import numpy as np
import orjson

from roclab.reports.drawing.canvas import SIZE, WHITE, Canvas, Path, Text

FAMILIES = "DejaVu Sans, Verdana, Arial, sans-serif"


def svg(canvas: Canvas) -> str:
    width, height = f"{canvas.width:.0f}", f"{canvas.height:.0f}"
    size = f'width="{canvas.width * canvas.scale:g}pt" height="{canvas.height * canvas.scale:g}pt"'
    if canvas.unit_square:  # for a page that lays its own marks over the plot
        size += f' data-plot-area="{" ".join(f"{edge:.2f}" for edge in canvas.unit_square)}"'
    shapes = (_path(shape) if isinstance(shape, Path) else _text(shape) for shape in canvas.shapes)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {size} '
        f'viewBox="0 0 {width} {height}" font-family="{FAMILIES}" font-size="{SIZE}" '
        f'stroke-linejoin="round" text-rendering="geometricPrecision">'
        f"<title>{escape(canvas.title)}</title>\n"
        f'<rect width="{width}" height="{height}" fill="{WHITE}"/>\n{"".join(shapes)}</svg>'
    )


def _path(path: Path) -> str:
    numbers = orjson.dumps(np.round(path.points.ravel(), 2), option=orjson.OPT_SERIALIZE_NUMPY)
    paint = f'fill="{path.fill or "none"}"'
    if path.opacity < 1:
        paint += f' fill-opacity="{path.opacity}"'
    if pen := path.pen:
        paint += f' stroke="{pen.colour}" stroke-width="{pen.width}"'
        paint += f' stroke-dasharray="{" ".join(map(str, pen.dashes))}"' if pen.dashes else ""
    return (
        f'<{"polygon" if path.fill else "polyline"} points="{numbers[1:-1].decode()}" {paint}/>\n'
    )


def _text(text: Text) -> str:
    font, x, y = text.font, f"{text.x:.2f}", f"{text.y:.2f}"
    style = f'fill="{font.colour}" font-size="{font.size}" text-anchor="{text.anchor}"'
    style += ' font-weight="bold"' if font.bold else ""
    style += f' transform="rotate(-90 {x} {y})"' if text.upward else ""
    return f'<text x="{x}" y="{y}" {style}>{escape(text.text)}</text>\n'
