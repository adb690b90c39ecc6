"""Columns of yes and no that say which results lie beyond a limit of the assay."""

import re
from typing import NamedTuple

from roclab.tables.spelling import WORD, name_key

CLUE = "lo[dq]|blq|dl|detect|quantif"  # one is in the `name_key` of every such heading

# A bare "below limit" may be about the normal range, and "above LOQ" means measurable.
_PHRASE = re.compile(
    r"\b(?:is )?(?:(?P<below>"
    r"(?:below|under|lt) ?(?:l? ?lo ?[dq]|dl|(?:limit of )?(?:detect|quantificat)ion(?: limit)?)"
    r"|non ?detect(?:s|ed)?|bdl|blo?q"
    r")|(?:above|over|gt) ?u ?lo ?q)(?: flag)?\b"
)
_NEGATION = re.compile(r"\b(?:not|non|no)\b")
_YES = "true", "t", "yes", "y", "1", "1.0", "x"
_NO = "false", "f", "no", "n", "0", "0.0"


class LimitFlag(NamedTuple):
    symbol: str
    stem: str  # the `name_key` of the rest of the heading, which may name the marker

    @classmethod
    def of(cls, heading: str) -> "LimitFlag | None":
        spelt = heading[:200].replace("<", " lt ").replace(">", " gt ")
        words = " ".join(WORD.findall(spelt)).lower()
        if not (phrase := _PHRASE.search(words)):
            return None
        rest = words[: phrase.start()] + words[phrase.end() :]
        return (
            None if _NEGATION.search(rest) else cls("<" if phrase["below"] else ">", name_key(rest))
        )

    def symbols(self, texts: list[str]) -> dict[str, str]:
        """The sign for each of a column's texts, if all are yes, no or a word such as BLQ."""
        yes = [t for t in texts if t.casefold() in _YES or self.of(t) == (self.symbol, "")]
        no = [text for text in texts if text.casefold() in _NO]
        is_flags = len(yes) + len(no) == len(texts)
        return dict.fromkeys(yes, self.symbol) | dict.fromkeys(no, "=") if is_flags else {}
