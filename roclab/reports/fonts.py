"""The font of plots and PDF pages: what it can set, and how wide that is."""

import unicodedata
from collections.abc import Callable
from functools import lru_cache
from itertools import repeat
from pathlib import Path

import matplotlib
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

from roclab.document.text import code_point, shortened, visible

Spelling = Callable[[str], str]

REGULAR, BOLD = "DejaVuSans", "DejaVuSans-Bold"
FONT_FILES = {
    name: Path(matplotlib.get_data_path(), "fonts", "ttf", f"{name}.ttf")
    for name in (REGULAR, BOLD)
}
_WIDTHS: dict[str, dict[int, float]] = {}
for _name, _path in FONT_FILES.items():
    pdfmetrics.registerFont(_font := TTFont(_name, _path))
    _WIDTHS[_name] = _font.face.charWidths


def printable(text: str) -> str:
    """For formats that are set here. What the font cannot set is spelt out, never dropped."""
    text = visible(text)
    if text.isascii():
        return text
    return "".join(c if _can_set(c) else code_point(c) for c in unicodedata.normalize("NFC", text))


def runs_leftward(text: str) -> bool:
    """A viewer would reorder the signs and figures that follow such text on its line."""
    return not text.isascii() and any(unicodedata.bidirectional(c) in ("R", "AL") for c in text)


def width_of(text: str, size: float, *, bold: bool = False) -> float:
    return (
        sum(map(_WIDTHS[BOLD if bold else REGULAR].get, map(ord, text), repeat(1000))) * size / 1000
    )


def wrapped(text: str, width: float, size: float, most: int, *, bold: bool = False) -> list[str]:
    """At most so many lines of that width, shortened if need be."""
    if len(text) * size < 4 * width and width_of(text, size, bold=bold) <= width:
        return [text]
    length = min(len(text), int(4 * most * width / size))
    while True:
        lines = _lines(shortened(text, length), width, size, bold)
        if len(lines) <= most or length <= 2:
            return lines
        length = min(length - 1, int(length * (most + 0.9) / len(lines)))


def _lines(text: str, width: float, size: float, bold: bool) -> list[str]:
    widths, room = _WIDTHS[BOLD if bold else REGULAR], 1000 * width / size
    lines, start, used = [], 0, 0.0
    for place, character in enumerate(text):
        used += widths.get(ord(character), 1000)
        if used > room and place > start:
            space = text.rfind(" ", start, place + 1)
            at_space = space > start + (place - start) // 4  # else a word too long for any line
            lines.append(text[start : space if at_space else place])
            start = space + 1 if at_space else place
            used = width_of(text[start : place + 1], 1000, bold=bold)
    return [*lines, text[start:]]


@lru_cache(4096)
def _can_set(character: str) -> bool:
    """reportlab sets left to right, so it would print Hebrew and Arabic backwards."""
    code = ord(character)
    present = code <= 0xFFFF and all(code in widths for widths in _WIDTHS.values())
    return present and not runs_leftward(character)
