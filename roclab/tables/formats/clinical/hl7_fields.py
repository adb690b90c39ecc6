"""The data types of HL7 v2: identifiers, codes, times, units and values."""

import re
from functools import cache, lru_cache

from roclab.tables.formats.clinical.identifiers import Id, new_id
from roclab.tables.formats.clinical.records import Concept, ObservedValue, concept

_NUMBER = re.compile(r"[+-]?(?:[0-9]{1,300}(?:\.[0-9]*)?|\.[0-9]+)")
_TIME = re.compile(r"(\d{4})(\d\d)(\d\d)?(\d\d)?(\d\d)?(\d\d(?:\.\d+)?)?([+-]\d{4})?", re.ASCII)
# Table 0211, for MSH-18.
_ENCODINGS = {
    **{f"8859/{part}": f"iso8859_{part}" for part in (*range(1, 10), 15)},
    **dict.fromkeys(("UNICODE UTF-8", "UTF-8", "UNICODE"), "utf_8"),
}


def iso_time(stamp: str, zone: str) -> str | None:
    """202403011230+0100 in ISO 8601. `zone` is for a time of day that has none of its own."""
    if not (parts := _TIME.fullmatch(stamp)):
        return stamp or None
    year, month, day, hour, minute, second, own_zone = parts.groups()
    if not hour:
        return f"{year}-{month}-{day}" if day else f"{year}-{month}"
    return f"{year}-{month}-{day}T{hour}:{minute or '00'}:{second or '00'}{own_zone or zone}"


class Fields:
    """Reads fields with a message's delimiters. What recurs in a file is read only once."""

    def __init__(self, delimiters: str, character_set: str, universal_ids: dict[str, str]) -> None:
        """`delimiters` is MSH-1 and MSH-2. `universal_ids` collects each authority's, by name."""
        delimiters += "|^~\\&#"[len(delimiters) :]
        self._component, self._repetition, self._escape, self._subcomponent = list(delimiters[1:5])
        self._escapes = dict(zip("FSRETP", delimiters, strict=True)) | {"H": "", "N": ""}
        escape = re.escape(self._escape)
        self._escaped = re.compile(
            rf"{escape}([FSRETPHN]|X(?:[0-9A-Fa-f]{{2}})+|\.[a-z]{{2}}[ +\-0-9]*){escape}"
        )
        self._encoding = _ENCODINGS.get(
            character_set.partition(self._repetition)[0].upper(), "latin_1"
        )
        self._universal_ids = universal_ids
        self.code = cache(self._code)
        self.concept = cache(self._concept)
        self.unit = cache(self._unit)
        self.off_scale = cache(self._off_scale)
        self.identifier = cache(self._identifier)
        self.time = cache(self._time)
        self.zone = lru_cache(1)(self._zone)
        self._authority = cache(self._read_authority)

    def components(self, text: str) -> list[str]:
        """A field's components, unescaped, and enough empty ones to index freely."""
        parts = text.split(self._component)
        if self._escape in text:
            parts = [self._escaped.sub(self._unescape, part) for part in parts]
        if " " in text or '"' in text or self._escape in text:
            parts = ["" if part == '""' else part.strip() for part in parts]
        return [*parts, "", "", "", "", "", ""]

    def order_number(self, text: str) -> tuple[str, str]:
        """An EI field's number, and the application that gave it."""
        number, _, rest = text.partition(self._component)
        return ("", "") if number == '""' else (number.strip(), rest.partition(self._component)[0])

    def _zone(self, text: str) -> str:
        """The zone of MSH-7, which holds for every time in its message that has none."""
        zone = text.partition(self._component)[0].strip()[-5:]
        return zone if zone.startswith(("+", "-")) else ""

    def value(self, kind: str, text: str) -> tuple[ObservedValue, str | None]:
        """OBX-5 as a number and its sign, as a concept, or as text for the usual rules to read."""
        if kind == "NM" and _NUMBER.fullmatch(text):
            return float(text), None
        if kind in ("ED", "RP"):
            return f"({kind})", None  # a document or an image, which need not be kept
        if kind in ("CE", "CWE", "CNE", "CF") and self._repetition not in text:
            coded = self.concept(text)
            return coded if coded.code else coded.wording, None
        parts = self.components(text)
        if kind == "SN":
            sign, first, joint, second = parts[:4]
            sign = "" if sign == "=" else sign
            if (
                _NUMBER.fullmatch(first)
                and not joint + second
                and sign in ("", "<", "<=", ">=", ">")
            ):
                return float(first), sign or None
            return sign + first + joint + second or None, None
        whole = self._component.join(parts).rstrip(self._component)
        return (float(whole) if kind == "NM" and _NUMBER.fullmatch(whole) else whole or None), None

    def _code(self, text: str) -> str:
        """A code from one of HL7's own tables, which later versions send as F^Final^HL70085."""
        first = self.components(text.partition(self._repetition)[0])[0]
        return first.partition(self._subcomponent)[0].upper()

    def _concept(self, text: str) -> Concept:
        parts = [*self.components(text), "", ""]
        codes = [Id(parts[at], parts[at + 2]) for at in (0, 3) if parts[at]]
        return concept(codes, parts[1] or parts[4] or parts[8] or None)

    def _unit(self, text: str) -> str | None:
        parts = self.components(text)
        unit, following = parts[:2] if parts[0] else parts[1:3]
        # A caret that its sender forgot to escape, as in 10^9/L or kg/m^2.
        exponent = r"[+-]?\d" if unit.endswith("10") else r"(?:-\d|[234])(?:$|[/)])"
        return f"{unit}^{following}" if re.match(exponent, following) else unit or None

    def _off_scale(self, text: str) -> str | None:
        """The sign that table 0078 gives to a number beyond the instrument's scale."""
        flags = map(self.code, text.split(self._repetition))
        return next((flag for flag in flags if flag in ("<", ">")), None)

    def _identifier(self, text: str) -> Id | None:
        """The medical record number if one is marked so, or else the first identifier."""
        if text.isalnum():
            return new_id((text, "", False))
        chosen = None
        for repetition in text.split(self._repetition):
            parts = self.components(repetition)
            if parts[0] and parts[4].upper() == "MR":
                chosen = parts
                break
            chosen = chosen or (parts if parts[0] else None)
        return (
            new_id((chosen[0], self._authority(chosen[3] or chosen[5]), False)) if chosen else None
        )

    def _time(self, text: str, zone: str) -> str | None:
        """A time, or the start or else the end of a range."""
        start, end = (text, "") if text.isdecimal() else self.components(text)[:2]
        return iso_time((start or end).partition(self._subcomponent)[0], zone)

    def _read_authority(self, text: str) -> str:
        """An HD's name, with its universal id if the name is missing or another has it too."""
        name, universal = [*text.split(self._subcomponent), ""][:2]
        if name and universal and self._universal_ids.setdefault(name, universal) != universal:
            return f"{name}&{universal}"
        return name or universal

    def _unescape(self, found: re.Match[str]) -> str:
        if found[1].startswith("X"):
            return bytes.fromhex(found[1][1:]).decode(self._encoding, "replace")
        return self._escapes.get(found[1], " ")  # the others lay out text, as \.br\ does
