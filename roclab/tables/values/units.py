"""Units: recognising them, and bringing a marker's results into one."""

import re
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from roclab.arrays import FloatArray, IntArray
from roclab.tables.column import Column
from roclab.tables.options import Reading
from roclab.tables.spelling import listed, plain, quoted

_AMOUNT = r"[fpnumdck]?(?:g|l|mol|eq|osm|osmol|kat|i?u|ie|m)"
_COUNT = r"(?:[x×*]?10[\^*e]?[0-9]{1,2})"
_UNIT = re.compile(
    rf"(?:{_COUNT}|[a-z{{][a-z{{}}_]*)?/[0-9]*[a-z{{][\w{{}}./^*]*"  # mg/L, 10^9/L, /HPF
    rf"|(?![glmu]$){_AMOUNT}"  # not the L that flags a low result
    r"|%|‰|mmhg|kpa|°[cf]|s|sec|seconds|min|years|days|bpm|ratio|index|coi|concept[0-9]+"
)
_SURE_UNIT = re.compile(
    rf"[^/]*/(?:.*/)?[0-9]*(?:[fpnumd]?l|[mk]?g|m?mol|mm\^?3|cumm|[hl]pf|hr?|min)\b.*"
    rf"|(?:[fpnumk](?:g|l|mol|eq|iu)|i?u|g|{_COUNT})/.*"
    r"|(?![cdkmnp]u$|[cdfkp]m$|s$|eq$)[^/]*"
)
_SYMBOLS = [
    (re.compile(pattern), symbol)
    for pattern, symbol in {
        "percent": "%",
        "μ|micro|mc(?=g|mol)": "u",
        "(m)illi|(n)ano|(p)ico|(d)eci|(k)ilo|(f)emto": r"\1\2\3\4\5\6",
        "gram(me)?s?|gm(?=[/%])": "g",
        "lit(er|re)s?": "l",
        "moles?": "mol",
        "(?<=[a-z0-9])_?per_?(?=[a-z]?l$)": "/",
        "(?<=g)%$": "/dl",
        r"^([fpnum]?(?:g|mol|i?u|eq))[._·*]?([umd]?l)\^?-1$": r"\1/\2",
        r"^([fpnum](?:g|mol|iu|eq))[._-]?([umd]?l)$": r"\1/\2",
        "units?(?=/)": "u",
        r"^[x×*]?10(\^|\*\*?|e)(?=[0-9])": "10^",
    }.items()
]
_LONGEST = 60
_IN_BRACKETS = re.compile(r"(.+?) ?[(\[]([^()]+)[)\]]")


def unit_key(unit: str) -> str:
    """What units are compared by: µg/l, ug/L, MCG/L and "microgram per litre" are one unit.

    Letter case counts only in MU and MIU, since mega-units and milli-units are both in use.
    """
    written = plain(unit).replace(" ", "").replace("[", "").replace("]", "")
    key = written.casefold()
    for pattern, symbol in _SYMBOLS if len(key) <= _LONGEST else ():
        key = pattern.sub(symbol, key)
    return f"M{key[1:]}" if re.match("M[Ii]?[Uu]", written) else key


def looks_like_unit(text: str) -> bool:
    key = unit_key(text).lower()
    return len(key) <= 30 and key != "n/a" and _UNIT.fullmatch(key) is not None


def is_surely_unit(text: str) -> bool:
    """Stricter, for a column of unknown purpose: Med/Surg, M/F and CU are no units."""
    return looks_like_unit(text) and _SURE_UNIT.fullmatch(unit_key(text).lower()) is not None


def split_heading(name: str) -> tuple[str, str | None]:
    """A column's name and the unit in it: `CRP (mg/L)` is `CRP` and `mg/L`."""
    parts = _IN_BRACKETS.fullmatch(name) if name.endswith((")", "]")) and len(name) < 200 else None
    return (parts[1], parts[2]) if parts and looks_like_unit(parts[2]) else (name, None)


def convert(
    values: FloatArray, codes: IntArray, units: Sequence[str], reading: Reading, column: Column
) -> str | None:
    """Convert values in place, and return the one unit that they are in now.

    `codes` holds each row's index into `units`, or -1 where it states no unit.
    """
    present = ~np.isnan(values)
    frequencies = np.bincount(codes[present] + 1, minlength=len(units) + 1)[1:]
    used = sorted(
        np.flatnonzero(frequencies).tolist(), key=lambda code: (-frequencies[code], units[code])
    )
    if not used:
        return reading.unit
    target = reading.unit or units[used[0]]
    factors = {unit_key(unit): factor for unit, factor in (reading.conversions or {}).items()}
    factors[unit_key(target)] = 1

    strange = [code for code in used if unit_key(units[code]) not in factors]
    if strange:
        raise column.error(
            "mixed_units",
            np.flatnonzero(present & np.isin(codes, strange)),
            lambda index: (
                f"This result is in {quoted(units[codes[index]])}, not {quoted(target)}. Give the "
                f'marker "unit": {quoted(target)} and '
                f'"conversions": {{{quoted(units[codes[index]])}: FACTOR}}.'
            ),
        )
    by_factor: dict[float, list[int]] = {}
    for code in used:
        by_factor.setdefault(factors[unit_key(units[code])], []).append(code)
    unstated = np.flatnonzero(present & (codes < 0))
    if len(unstated) and set(by_factor) != {1}:
        found = listed(units[code] for code in used)
        message = f"This result has no unit, while others ({found}) are converted. Add its unit."
        raise column.error("mixed_units", unstated, message)
    for factor, alike in by_factor.items():
        if factor != 1:
            rows = present & np.isin(codes, alike)
            rows &= np.isfinite(values)
            values[rows] = multiply(values[rows], factor)
            if len(overflown := np.flatnonzero(rows & np.isinf(values))):
                message = "This result is too large once converted."
                raise column.error("invalid_value", overflown, message)
    return target


def multiply(values: FloatArray, factor: float) -> FloatArray:
    """Multiply as decimals: in doubles 0.007 × 10 is not 0.07, and a tie would break."""
    distinct, inverse = np.unique(values, return_inverse=True)
    multiplier = Decimal(repr(factor))
    products = [float(Decimal(repr(value)) * multiplier) for value in distinct.tolist()]
    return np.array(products)[inverse]
