"""PNG and TIFF: paths by matplotlib's Agg renderer, and text by Pillow."""

# mypy: allow-untyped-calls

import io
import zlib
from functools import lru_cache

import matplotlib.path
import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgb, to_rgba
from matplotlib.transforms import Affine2D
from PIL import Image, ImageDraw, ImageFont

from roclab.errors import Fault, InputError
from roclab.reports.drawing.canvas import WHITE, Canvas, Font, Path, Pen, Text
from roclab.reports.fonts import BOLD, FONT_FILES, REGULAR, width_of

PALETTE_SIZE, LEAST_TINTS = 256, 24
MOST_PIXELS = 50_000_000


def png(canvas: Canvas, dpi: int) -> bytes:
    image, file = _image(canvas, dpi), io.BytesIO()
    if palette := _palette(canvas):
        image = image.quantize(palette=palette, dither=Image.Dither.NONE)
    image.save(file, "png", dpi=(dpi, dpi), compress_level=1, compress_type=zlib.Z_RLE)
    return file.getvalue()


def tiff(canvas: Canvas, dpi: int) -> bytes:
    """In RGB with LZW compression, which loses nothing."""
    file = io.BytesIO()
    _image(canvas, dpi).save(file, "tiff", dpi=(dpi, dpi), compression="tiff_lzw")
    return file.getvalue()


def _image(canvas: Canvas, dpi: int) -> Image.Image:
    scale = canvas.scale * dpi / 72  # pixels to a point of the canvas
    size = round(canvas.width * scale), round(canvas.height * scale)
    if size[0] * size[1] > MOST_PIXELS:
        message = (
            f"The image would be {size[0]:,} by {size[1]:,} pixels, and the most is "
            f"{MOST_PIXELS:,} in all. Ask for a smaller width or dpi, or for SVG or PDF."
        )
        raise InputError("limit_exceeded", Fault(message))
    renderer = RendererAgg(*size, 72 * scale)
    np.asarray(renderer.buffer_rgba()).fill(255)
    to_pixels = Affine2D().scale(scale, -scale).translate(0, size[1])
    for shape in canvas.shapes:
        if isinstance(shape, Path):
            _path(renderer, shape, to_pixels)
    image = Image.frombytes("RGB", size, renderer.buffer_rgba(), "raw", "RGBX")
    drawing = ImageDraw.Draw(image)
    for shape in canvas.shapes:
        if isinstance(shape, Text):
            _text(drawing, shape, scale)
    return image


def _palette(canvas: Canvas) -> Image.Image | None:
    """For line art in a few opaque inks, each one's tints: a palette is far quicker to encode."""
    inks: set[str | None] = set()
    for shape in canvas.shapes:
        if isinstance(shape, Text):
            inks.add(shape.font.colour)
        elif shape.opacity < 1:
            return None
        else:
            inks.update((shape.fill, shape.pen.colour if shape.pen else None))
    depths = 1 - np.array([to_rgb(ink) for ink in sorted(filter(None, inks - {WHITE}))])
    tints = (PALETTE_SIZE - 1) // len(depths)
    if tints < LEAST_TINTS:
        return None
    strengths = np.linspace(1, 0, tints, endpoint=False)[:, None, None]
    colours = np.rint(255 * (1 - strengths * depths)).reshape(-1, 3)
    # Pillow matches colours to six bits a channel, so the palest tints would tinge the paper.
    colours = np.vstack([(255, 255, 255), colours[colours.min(axis=1) < 248]])
    palette = Image.new("P", (1, 1))
    palette.putpalette(colours.astype(np.uint8).tobytes())
    return palette


def _path(renderer: RendererAgg, path: Path, to_pixels: Affine2D) -> None:
    style, pen = renderer.new_gc(), path.pen or Pen(width=0)
    style.set_foreground(pen.colour)
    style.set_linewidth(pen.width)
    style.set_dashes(0, pen.dashes or None)
    points = np.vstack([path.points, path.points[:1]]) if path.fill else path.points
    fill = to_rgba(path.fill, path.opacity) if path.fill else None
    renderer.draw_path(style, matplotlib.path.Path(points, closed=bool(fill)), to_pixels, fill)


def _text(drawing: ImageDraw.ImageDraw, text: Text, scale: float) -> None:
    """Letter by letter, since rendering each one anew would take longer than all the rest."""
    x, y = (scale * place for place in text.start)
    for character in text.text:
        mask, left, top, advance = _letter(character, text.font, text.upward, scale)
        drawing.bitmap((round(x) + left, round(y) + top), mask, text.font.colour)
        x, y = (x, y - advance) if text.upward else (x + advance, y)


@lru_cache(2048)
def _letter(
    character: str, font: Font, upward: bool, scale: float
) -> tuple[Image.Image, int, int, float]:
    """Its mask, where that lies from the pen, and how far the pen then moves."""
    face, advance = _face(font, scale), scale * width_of(character, font.size, bold=font.bold)
    left, top, right, bottom = map(int, face.getbbox(character, anchor="ls"))
    mask = Image.new("L", (max(right - left, 1), max(bottom - top, 1)))
    ImageDraw.Draw(mask).text((-left, -top), character, 255, face, "ls")
    if upward:
        return mask.transpose(Image.Transpose.ROTATE_90), top, -right, advance
    return mask, left, top, advance


@lru_cache(32)
def _face(font: Font, scale: float) -> ImageFont.FreeTypeFont:
    file = FONT_FILES[BOLD if font.bold else REGULAR]
    return ImageFont.truetype(file, font.size * scale, layout_engine=ImageFont.Layout.BASIC)
