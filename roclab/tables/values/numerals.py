"""Numbers as laboratories write them: `12,5`, `1,234.5`, `< 0.01`, `4.2 mg/L`."""

import math
import re
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roclab.arrays import BoolArray, FloatArray
from roclab.tables.column import Texts, text_bytes, text_offsets
from roclab.tables.options import Mark
from roclab.tables.spelling import plain


class Sign(IntEnum):
    """The <, <=, >= or > before a number."""

    BELOW = -2
    AT_MOST = -1
    EXACT = 0
    AT_LEAST = 1
    ABOVE = 2


SIGNS = {
    spelling: sign
    for sign, spellings in {
        Sign.BELOW: ("<", "less than", "below", "lt", "kleiner"),
        Sign.AT_MOST: ("<=", "≤", "=<", "</=", "< or =", "le", "lte", "less than or equal to"),
        Sign.EXACT: ("", "=", "==", "eq", "equal", "equals", "gleich"),
        Sign.AT_LEAST: (">=", "≥", "=>", ">/=", "> or =", "ge", "gte", "greater than or equal to"),
        Sign.ABOVE: (">", "greater than", "more than", "above", "gt", "grösser", "größer"),
    }.items()
    for spelling in spellings
}
SYMBOLS = {Sign.BELOW: "<", Sign.AT_MOST: "<=", Sign.AT_LEAST: ">=", Sign.ABOVE: ">"}

_LONGEST = 400
_RESULT = re.compile(
    f"(?P<sign>{'|'.join(sorted(SIGNS, key=len, reverse=True))}) ?"
    r"(?P<minus>[+-]?)(?P<digits>[.,]?[0-9](?:[0-9.,']| (?=[0-9]{3}(?![0-9])))*)"
    r"(?:(?:e| ?[x×*] ?10[\^e](?=[+-]?[0-9]+$))(?P<exponent>[+-]?[0-9]+))? ?(?P<unit>.*)",
    re.IGNORECASE,
)
_UNGROUPED = re.compile(r"([0-9]*)(?:[.,]([0-9]*))?")
_GROUPED = re.compile(
    r"(?P<whole>[1-9][0-9]{0,2}(?P<gap>[.,' ])(?:[0-9]{2,3}(?P=gap))*[0-9]{3})"
    r"(?:(?!(?P=gap))[.,](?P<fraction>[0-9]*))?"
)
_EITHER_WAY = re.compile(r"[1-9][0-9]{0,2}([.,])[0-9]{3}")
_SIMPLE = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"
_IS_DIGIT = np.isin(np.arange(256), list(b"0123456789"))
_STARTS_NUMBER = _IS_DIGIT | np.isin(np.arange(256), list(b"+-."))


class AmbiguousNumberError(ValueError):
    """The text is one number with a decimal point and another with a decimal comma."""


class ParsedNumber(NamedTuple):
    """A number with the sign before it and the text after it."""

    sign: Sign
    value: float
    suffix: str  # whatever follows the number: a unit, or a typing error


def parse_number(text: str, mark: Mark | None) -> ParsedNumber | None:
    """Read one result. The decimal mark matters only where the text could go either way."""
    parts = _RESULT.fullmatch(plain(text)) if len(text) <= _LONGEST else None
    if not parts:
        return None
    digits, exponent = parts["digits"], parts["exponent"]
    either_way = None if exponent else _EITHER_WAY.fullmatch(digits)
    if either_way and mark is None:
        raise AmbiguousNumberError
    ungrouped = None if either_way and either_way[1] != mark else _UNGROUPED.fullmatch(digits)
    if ungrouped:
        whole, fraction = ungrouped.groups()
    elif grouped := _GROUPED.fullmatch(digits):
        whole, fraction = grouped["whole"].replace(grouped["gap"], ""), grouped["fraction"]
    else:
        return None
    value = float(f"{parts['minus']}0{whole}.{fraction or 0}e{exponent or 0}")
    sign = SIGNS.get(parts["sign"].lower())
    return (
        ParsedNumber(sign, value, parts["unit"])
        if math.isfinite(value) and sign is not None
        else None
    )


def parse_infinity(text: str) -> float | None:
    """Infinity as R, NumPy, pandas and JavaScript write it."""
    parts = re.fullmatch(r"([+-]?)(?:inf|infinity|∞)", plain(text), re.IGNORECASE | re.ASCII)
    return float(f"{parts[1]}inf") if parts else None


def is_grouped(text: str, mark: Mark) -> bool:
    """Whether this decimal mark makes a number 1,000 times larger, as a comma does for 1.250."""
    parts = _RESULT.fullmatch(plain(text)) if len(text) <= _LONGEST else None
    either_way = parts and not parts["exponent"] and _EITHER_WAY.fullmatch(parts["digits"])
    return bool(either_way and either_way[1] != mark)


def _proof_of(mark: str, other: str) -> str:
    """A pattern for the numbers that can only have this decimal mark."""
    forms = (
        rf"[0-9]*[{mark}]([0-9]{{1,2}}|[0-9]{{4,}})",
        rf"(0|[0-9]{{4,}})?[{mark}][0-9]+",
        rf"[0-9]{{1,3}}([{other}' ][0-9]{{3}})+[{mark}][0-9]+",
        rf"[0-9]{{1,3}}([{other}][0-9]{{3}}){{2,}}",
    )
    return rf"^[^A-Za-z0-9.,]*(&[lg][te];\s*)?({'|'.join(forms)})([^0-9.,].*)?$"


_PROOFS: dict[Mark, str] = {".": _proof_of(".", ","), ",": _proof_of(",", ".")}


def shown_marks(texts: Texts) -> set[Mark]:
    """The decimal marks that these texts prove to be in use."""
    everything = text_bytes(texts)
    has_comma = b"," in everything
    if not has_comma and b"." not in everything:
        return set()

    def shows(mark: Mark) -> bool:
        parts = (texts[:200], texts[200:]) if len(texts) > 200 else (texts,)
        return any(pc.match_substring_regex(part, _PROOFS[mark]).true_count for part in parts)

    likely: Mark = "," if has_comma else "."
    if not (has_comma and b"." in everything) and shows(likely):
        return {likely}
    return {mark for mark in _PROOFS if shows(mark)}


def sole(marks: Iterable[Mark]) -> Mark | None:
    """The decimal mark, if there is exactly one."""
    distinct = set(marks)
    return distinct.pop() if len(distinct) == 1 else None


def simple_numbers(texts: Texts, mark: Mark | None) -> FloatArray:
    """Correctly rounded doubles for the texts that are nothing but a number; NaN for the rest.

    This is the bulk path. `parse_number` gives the same value for each text that it reads.
    """
    everything = text_bytes(texts)
    if b" " in everything or b"\t" in everything:
        texts = pc.ascii_trim_whitespace(texts)
        everything = text_bytes(texts)
    if not everything:
        return np.full(len(texts), np.nan)
    if mark != ".":  # a point may then set off thousands, which `parse_number` decides
        everything = everything.translate(bytes.maketrans(b".,", b"_." if mark else b"__"))
    offsets = text_offsets(texts)
    offsets = offsets - offsets[0]
    characters = np.frombuffer(everything, np.uint8)
    first, last = (characters.take(at, mode="clip") for at in (offsets[:-1], offsets[1:] - 1))
    is_likely = (offsets[1:] > offsets[:-1]) & _STARTS_NUMBER[first] & _IS_DIGIT[last]
    if texts.null_count:
        is_likely &= texts.is_valid().to_numpy(zero_copy_only=False)

    def only(chosen: BoolArray) -> Texts:
        buffers = (offsets, everything, np.packbits(chosen, bitorder="little"))
        return pa.StringArray.from_buffers(len(chosen), *map(pa.py_buffer, buffers))

    try:
        doubles = only(is_likely).cast(pa.float64())
    except pa.ArrowInvalid:  # "1,234.5" or "1:40": worth the slower, exact test
        is_simple = pc.match_substring_regex(only(is_likely), _SIMPLE).fill_null(False)
        doubles = only(is_simple.to_numpy(zero_copy_only=False)).cast(pa.float64())
    numbers: FloatArray = doubles.to_numpy(zero_copy_only=False, writable=True)
    numbers[np.isinf(numbers)] = np.nan
    return numbers
