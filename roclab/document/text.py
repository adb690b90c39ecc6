"""Users' text as it is shown."""

import re

# XML allows few of these, and the direction overrides would reverse the figures beside a name.
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")
_BREAKS = re.compile("[\t-\r\u2028\u2029]")


def visible(text: str) -> str:
    """For formats whose viewer finds a font: on one line, with control characters spelt out."""
    return _CONTROLS.sub(lambda found: code_point(found[0]), _BREAKS.sub(" ", text))


def shortened(text: str, most: int) -> str:
    """Cut in the middle, since related names differ at the end."""
    tail = most // 3
    return text if len(text) <= most else f"{text[: most - tail - 1]}…{text[len(text) - tail :]}"


def code_point(character: str) -> str:
    return f"[U+{ord(character):04X}]"
