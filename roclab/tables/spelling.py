"""Compares labels and column names across spellings, and quotes them in messages."""

import html
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import TypeAlias

Label: TypeAlias = str | int | float | bool

EXACT_INTEGERS = 2**53
WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+")
_MOST_LISTED = 12
_NUMBER = re.compile(r"[+-]?(0|[1-9][0-9]{0,14})(\.[0-9]+|,[0-9]{1,2})?(e[+-][0-9]{1,2})?")
_GENOTYPE = re.compile(r"(?:([a-z])[/|]?\1 ?){1,8}")  # in AA, Aa and aa, the case is the allele
_QUOTED = re.compile(r'=?"([^"]*)"')  # ="007" is how exports keep Excel from reading a number
_SPACE_AT_SYMBOL = re.compile(r" (?=\W)|(?<=\W) ")
_LOOKALIKES = str.maketrans("−–—‘’⩽⩾≦≧", "---''≤≥≤≥", "\u200b\u200e\u200f\ufeff")


def tidy(text: str) -> str:
    """Text without stray spaces or the quotes that a sloppy export left around it."""
    text = " ".join(text.split())
    quoted = _QUOTED.fullmatch(text) if text.endswith('"') else None
    return quoted[1].strip() if quoted else text


def plain(text: str) -> str:
    """Tidy text with entities and typographic forms undone: `&lt; １`, `−3`."""
    if "&" in text:
        text = html.unescape(text)
    if not text.isascii():
        # NFKC would turn 10³ into 103.
        text = re.sub("(?<=[0-9])(?=[⁻⁰¹²³⁴-⁹])", "^", text)
        text = unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)
    return tidy(text)


def label_key(label: Label) -> Label:
    """What a label is compared by: `1`, `"1"` and `1.0` agree, as do `"Yes "` and `"yes"`."""
    if isinstance(label, float):
        if label.is_integer() and abs(label) < EXACT_INTEGERS:
            return int(label)
        return label if math.isfinite(label) else str(label)
    if not isinstance(label, str):
        return label if abs(label) < 10**15 else str(label)
    text = (written := plain(label)).casefold()
    if _GENOTYPE.fullmatch(text):
        return written
    if text.endswith(".") and text[-2:-1].isalpha():
        text = text[:-1]
    if text in ("true", "false"):
        return text == "true"
    if _NUMBER.fullmatch(text):
        return label_key(float(text.replace(",", ".")))
    return _SPACE_AT_SYMBOL.sub("", text) if " " in text else text


def name_key(name: str) -> str:
    """What a column's name is compared by: `Test_Name` is `test name`, and `# y` is `y`."""
    key = plain(name).casefold().replace(" ", "").replace("_", "")
    return key.lstrip("#") or key


def number_text(value: float) -> str:
    """The shortest text that reads back as the value: 1000, not 1000.0."""
    return repr(float(value)).removesuffix(".0")


def quoted(value: object) -> str:
    """A user's value, cut to a length that suits a message."""
    text = str(value)
    text = text if len(text) <= 60 else text[:60] + "…"
    return '"' + text.encode(errors="replace").decode() + '"'


def listed(values: Iterable[object]) -> str:
    """The first few of a user's values, for a message."""
    everything = list(values)
    more = len(everything) - _MOST_LISTED
    shown = ", ".join(map(quoted, everything[:_MOST_LISTED]))
    return f"{shown} and {more:,} more" if more > 0 else shown or "none"


def suggestion(wanted: str, known: Sequence[str]) -> str:
    """Sentences that suggest the closest known name and list the others."""
    by_key = {name.casefold()[:100]: name for name in known[:1000]}
    close = get_close_matches(wanted.casefold()[:100], by_key, n=1)
    guess = f"Did you mean {quoted(by_key[close[0]])}? " if close else ""
    return f"{guess}Found: {listed(known)}."
