"""PNG at print resolution, through matplotlib's Agg renderer."""

import io

import matplotlib.path
import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties
from matplotlib.transforms import Affine2D
from PIL import Image

from roclab.reports.drawing.canvas import WHITE, Canvas, Path, Pen, Text
from roclab.reports.lettering import BOLD, FONT_FILES, REGULAR

DPI = 300
SCALE = DPI / 72


def png(canvas: Canvas) -> bytes:
    size = round(canvas.width * SCALE), round(canvas.height * SCALE)
    renderer = RendererAgg(*size, DPI)
    to_pixels = Affine2D().scale(SCALE, -SCALE).translate(0, size[1])
    corners = np.array([[-1, -1], [2, -1], [2, 2], [-1, 2]]) * [canvas.width, canvas.height]
    for shape in (Path(corners, None, WHITE), *canvas.shapes):
        if isinstance(shape, Path):
            _path(renderer, shape, to_pixels)
        else:
            _text(renderer, shape)
    image = Image.frombuffer("RGBA", size, renderer.buffer_rgba()).convert("RGB")
    file = io.BytesIO()
    image.save(file, "png", dpi=(DPI, DPI), compress_level=2)
    return file.getvalue()


def _path(renderer: RendererAgg, path: Path, to_pixels: Affine2D) -> None:
    style, pen = renderer.new_gc(), path.pen or Pen(width=0)
    style.set_foreground(pen.colour)
    style.set_linewidth(pen.width)
    style.set_dashes(0, pen.dashes or None)
    points = np.vstack([path.points, path.points[:1]]) if path.fill else path.points
    fill = to_rgba(path.fill, path.opacity) if path.fill else None
    renderer.draw_path(style, matplotlib.path.Path(points, closed=bool(fill)), to_pixels, fill)


def _text(renderer: RendererAgg, text: Text) -> None:
    style, (x, y) = renderer.new_gc(), text.start
    style.set_foreground(text.font.colour)
    font = FontProperties(
        fname=FONT_FILES[BOLD if text.font.bold else REGULAR], size=text.font.size
    )
    renderer.draw_text(style, x * SCALE, y * SCALE, text.text, font, 90 * text.upward)
