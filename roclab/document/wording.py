"""How figures and rules are written, the same in plots, tables and sentences."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from decimal import ROUND_FLOOR, Context, Decimal
from functools import partial

from roclab.stats.estimates import Interval
from roclab.tables import Label
from roclab.tables.spelling import number_text

Writer = Callable[[float], str]

ABSENT = "–"
UNBOUNDED = "−∞", "∞"
MOST_LISTED = 12  # items in a sentence
# A comparison in a rule, and then a minus sign or a label that itself starts like a comparison.
_COMPARISON = re.compile(
    r"(?:^|(?<= and )|(?<=log odds ))(?P<operator>[<>]=?) "
    r"(?:(?P<minus>-(?=\d))|(?P<label>[<>=≤≥].*?(?= and [<>]|$)))?"
)
_SYMBOLS = {">=": "≥", "<=": "≤", ">": ">", "<": "<"}
_IN_WORDS = {">=": "“{}” or above", "<=": "“{}” or below", ">": "above “{}”", "<": "below “{}”"}
_ROUNDING_DOWN = [Context(digits, ROUND_FLOOR) for digits in range(1, 17)]


def decimals(value: float, places: int = 3) -> str:
    """With more places where rounding would feign a perfect 1, or no difference at all."""
    text = f"{value:z.{places}f}"
    if float(text) in (0, 1):
        more = (p for p in range(places, places + 4) if round(value, p) not in (0, 1))
        text = f"{value:z.{next(more, places)}f}"
    return _signed(text)


def percent(share: float) -> str:
    """With one decimal, or more where that would feign none or all."""
    text = f"{100 * share:z.1f}"
    if text in ("0.0", "100.0"):
        more = (p for p in range(1, 7) if round(100 * share, p) not in (0, 100))
        text = f"{100 * share:z.{next(more, 1)}f}"
    return f"{_signed(text)}%"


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


def measured(value: float) -> str:
    """A result as the laboratory wrote it. One that was computed, such as a risk, is rounded."""
    if float(f"{value:.6g}") == value or (value.is_integer() and abs(value) < 1e15):
        return _signed(number_text(value))
    return decimals(value) if 0.1 <= value < 1 else significant(value)


def fewest_digits(above: float, at_most: float) -> float:
    """The number with the fewest significant digits in that range, and of those the greatest."""
    exact = Decimal(repr(float(at_most)))
    shorter = (float(context.plus(exact)) for context in _ROUNDING_DOWN)
    return next((number for number in shorter if number > above), at_most)


def ratio_writer(ci: Interval | None) -> Writer:
    """For a ratio and its limits: the same decimals, and enough to show how far they are from 1."""
    low, high = ci or (None, None)
    if low is None or high is None or not 0.1 <= low < high < 10:
        return significant
    places = min(max(1 - math.floor(math.log10(max(high - 1, 1 - low))), 2), 12)
    return partial(decimals, places=places)


def points_text(difference: float) -> str:
    """A difference between two shares, in percentage points."""
    return percent(difference).removesuffix("%")


def p_text(p: float) -> str:
    if p < 0.001:
        return "<0.001"
    return f"{p:.4f}" if f"{p:.3f}" == "0.050" else f"{p:.3f}"


def p_clause(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p_text(p)}"


def limit_texts(
    ci: Interval, write: Writer, unbounded: tuple[str, str] = UNBOUNDED
) -> tuple[str, str]:
    low, high = ci
    return unbounded[0] if low is None else write(low), unbounded[1] if high is None else write(
        high
    )


def limits(ci: Interval, write: Writer, unbounded: tuple[str, str] = UNBOUNDED) -> str:
    return " to ".join(limit_texts(ci, write, unbounded))


def with_interval(value: float, ci: Interval | None, confidence: float, places: int = 3) -> str:
    """Such as "0.83 (95% CI 0.75 to 0.91)", with more places if the limits would read alike."""
    if ci is None:
        return decimals(value, places)
    low, high = (limit or 0 for limit in ci)
    apart = (p for p in range(places, 6) if round(low, p) != round(high, p))
    return with_limits(value, ci, confidence, partial(decimals, places=next(apart, places)))


def with_limits(value: float, ci: Interval | None, confidence: float, write: Writer) -> str:
    """Like `with_interval`, for a figure that is not written with a fixed number of decimals."""
    level = stated_percent(confidence)
    return f"{write(value)} ({level} CI {limits(ci, write)})" if ci else write(value)


def label_text(label: Label) -> str:
    if isinstance(label, bool):
        return str(label).lower()
    return number_text(label) if isinstance(label, float) else str(label)


def degrees_text(df: float) -> str:
    return f"{round(df, 1):g} df"


def prevalences_text(stated: float | None, own: Iterable[float]) -> str:
    """The prevalence that predictive values are at: the stated one, or else the curves' own."""
    if stated:
        return f"a stated prevalence of {stated_percent(stated)}"
    texts = list(dict.fromkeys(map(percent, sorted(own))))
    if len(texts) > 1:
        return f"the prevalence among each curve’s cases, from {texts[0]} to {texts[-1]}"
    return f"the sample’s prevalence of {''.join(texts)}"


def series(words: Sequence[str]) -> str:
    """As in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def reason_text(reason: str) -> str:
    special = {"missing": "missing result", "derivation": "in the derivation part", "qns": "QNS"}
    return special.get(reason, reason.replace("_", " "))


def typeset(condition: str) -> str:
    """A rule for print: ">= -2" becomes "≥ −2", and ">= <5" becomes "“<5” or above"."""

    def set_in_type(found: re.Match[str]) -> str:
        if found["label"]:
            return _IN_WORDS[found["operator"]].format(found["label"])
        return f"{_SYMBOLS[found['operator']]} {'−' if found['minus'] else ''}"

    return _COMPARISON.sub(set_in_type, condition)


def _signed(number: str) -> str:
    return number.replace("-", "−")


def amount(value: float) -> str:
    """A count in full, or a sum of weights to one decimal or three digits."""
    if not isinstance(value, float):
        return f"{value:,}"
    return f"{value:,.1f}" if value >= 10 else f"{value:.3g}"
