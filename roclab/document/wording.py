"""How figures and rules are written, the same in plots, tables and sentences."""

import math
import re
from collections.abc import Callable, Sequence
from functools import partial

from roclab.stats.estimates import Interval
from roclab.tables import Label
from roclab.tables.spelling import number_text

Writer = Callable[[float], str]

ABSENT = "–"
MOST_LISTED = 12  # items in a sentence
_OPERATOR = re.compile(r"(?:^|(?<= and )|(?<=log odds ))[<>]= ")


def decimals(value: float, places: int = 3) -> str:
    """With more places where rounding would feign a perfect 1, or no difference at all."""
    more = range(places, places + 4)
    shown = next((p for p in more if round(value, p) not in (0, 1)), places)
    return _signed(f"{value:z.{shown}f}")


def percent(share: float) -> str:
    shown = next((p for p in range(1, 7) if round(100 * share, p) not in (0, 100)), 1)
    return _signed(f"{100 * share:z.{shown}f}%")


def stated_percent(share: float) -> str:
    """A share that the caller chose, as they would write it: 90%, 99.95%."""
    return f"{100 * share:.10g}%"


def significant(value: float) -> str:
    """Three significant digits, for ratios and coefficients."""
    if value and not 1e-4 <= abs(value) < 1e6:
        return _signed(f"{value:.2e}")
    places = max(2 - math.floor(math.log10(abs(value))), 0) if value else 0
    return _signed(f"{value:z.{places}f}")


def six_digits(value: float) -> str:
    return number_text(float(f"{value:.6g}"))


def p_text(p: float) -> str:
    if p < 0.001:
        return "<0.001"
    return f"{p:.4f}" if f"{p:.3f}" == "0.050" else f"{p:.3f}"


def p_clause(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p_text(p)}"


def limits(ci: Interval, write: Writer, unbounded: tuple[str, str] = ("−∞", "∞")) -> str:
    ends = zip(ci, unbounded, strict=True)
    return " to ".join(word if limit is None else write(limit) for limit, word in ends)


def with_interval(value: float, ci: Interval | None, confidence: float, places: int = 3) -> str:
    """Such as "0.83 (95% CI 0.75 to 0.91)", with more places if the limits would read alike."""
    if ci is None:
        return decimals(value, places)
    low, high = (limit or 0 for limit in ci)
    apart = (p for p in range(places, 6) if round(low, p) != round(high, p))
    write = partial(decimals, places=next(apart, places))
    return f"{write(value)} ({stated_percent(confidence)} CI {limits(ci, write)})"


def label_text(label: Label) -> str:
    if isinstance(label, bool):
        return str(label).lower()
    return number_text(label) if isinstance(label, float) else str(label)


def series(words: Sequence[str]) -> str:
    """As in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def reason_text(reason: str) -> str:
    special = {"missing": "missing result", "derivation": "in the derivation part", "qns": "QNS"}
    return special.get(reason, reason.replace("_", " "))


def typeset(condition: str) -> str:
    return _OPERATOR.sub(lambda found: "≥ " if found[0][0] == ">" else "≤ ", condition)


def _signed(number: str) -> str:
    return number.replace("-", "−")
