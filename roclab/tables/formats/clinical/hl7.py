"""HL7 version 2 ORU messages, one after another or in a batch."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from roclab.errors import MOST_FAULTS, Fault, InputError
from roclab.limits import Limits
from roclab.tables.formats.clinical.ledger import (
    ALIAS_SEPARATOR,
    Ledger,
    Report,
    Result,
    Standing,
    Subject,
)
from roclab.tables.sheet import Sheet
from roclab.tables.spelling import quoted
from roclab.tables.values.times import iso_from_compact, iso_instant

# The field separator, then the component, repetition, escape and subcomponent characters.
HEADER = re.compile(r"[\s\x1c]*(?:MSH|FHS|BHS)([^\w\s])(?!\1)[^\w\s]{2,5}?\1")

# Table 0085, for OBX-11.
_STATUSES = {
    **dict.fromkeys("FABV", (Standing.FINAL, None)),
    **dict.fromkeys("PRS", (Standing.INTERIM, "preliminary")),
    **dict.fromkeys("DW", (Standing.RETRACTION, None)),
    **dict.fromkeys("NO", (Standing.INTERIM, "not performed")),
    "I": (Standing.INTERIM, "pending"),
    "U": (Standing.CONFIRMATION, None),
    "C": (Standing.CORRECTION, None),
    "X": (Standing.CORRECTION, "not obtained"),
}
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
_SEGMENT = re.compile(r"[A-Z][A-Z0-9]{2}(?:[^\w\s]|$)")
_NM = re.compile(r"[+-]?(?:[0-9]{1,300}(?:\.[0-9]*)?|\.[0-9]+)")
_FIELDS = 26


@dataclass
class _Message:
    """A message's delimiters, and the patient and order that its next OBX belongs to."""

    delimiters: str
    is_result: bool
    sent: str
    subject: Subject = field(default=Subject(None))
    order: tuple[str, ...] = ()
    collected: str | None = None
    version: tuple[float, ...] = (0,)
    order_status: str = ""

    def components(self, text: str) -> list[str]:
        """A field's components, unescaped, and enough empty ones to index freely."""
        parts = text.split(self.delimiters[1])
        if self.delimiters[3] in text:
            parts = list(map(self._unescaped, parts))
        return ["" if part == '""' else part.strip() for part in parts] + [""] * 5

    def time(self, text: str) -> str | None:
        """A time without a zone is in that of MSH-7."""
        stamp = self.components(text)[0]
        has_zone = "+" in stamp or "-" in stamp
        zone = self.sent[-5:] if self.sent[-5:-4] in ("+", "-") and not has_zone else ""
        return iso_from_compact(stamp + zone) or stamp or None

    def _unescaped(self, text: str) -> str:
        meanings = dict(zip("FSRET", self.delimiters, strict=True))
        escape = re.escape(self.delimiters[3])
        return re.sub(f"{escape}([FSRET]){escape}", lambda found: meanings[found[1]], text)


def read_hl7(text: str, limits: Limits, pointer: str) -> Sheet:
    ledger = Ledger(limits, pointer, newer_replaces=False)
    faults: list[Fault] = []
    message = None
    for line, segment in _segments(text):
        if segment.startswith("MSH"):
            message = _header(segment)
            if message is None:
                faults.append(
                    Fault("MSH-1 and MSH-2 do not give the delimiters.", pointer, row=line)
                )
        elif message is None:
            if segment.startswith("OBX") and not faults:
                faults.append(Fault("This OBX has no MSH before it.", pointer, row=line))
        elif segment.startswith(("PID", "OBR", "OBX")):
            fields = segment.split(message.delimiters[0], _FIELDS) + [""] * _FIELDS
            if fields[0] == "PID":
                message.subject, message.order = _patient(message, fields), ()
                message.collected, message.order_status = None, ""
            elif fields[0] == "OBR":
                _start_order(message, fields)
            elif not message.is_result:
                ledger.set_aside["not_a_result_message"] += 1
            elif problem := _post(ledger, message, fields, line):
                faults.append(Fault(problem, pointer, row=line))
        if len(faults) >= MOST_FAULTS:
            break
    for stray, result in ledger.stray_revisions():
        problem = (
            f"This seems to correct or retract the result in line {result.row}, but PID-3, "
            "the order number or OBX-4 differs. Make them agree, or remove one of the two."
        )
        faults.append(Fault(problem, pointer, row=stray.row))
    if faults:
        raise InputError("invalid_hl7", faults)
    return ledger.sheet("hl7", {}, {})


def _segments(text: str) -> Iterator[tuple[int, str]]:
    """Each segment and its line. The standard ends one with CR; files have LF and CRLF too."""
    start = 1
    parts: list[str] = []
    for number, line in enumerate(_LINE.finditer(text), 1):
        content = line[1].strip(" \t\x0b\x1c")  # with what is left of MLLP's framing
        if _SEGMENT.match(content):
            yield start, " ".join(parts)
            start, parts = number, [content]
        elif content:  # a line break within a field
            parts.append(content)
    yield start, " ".join(parts)


def _header(segment: str) -> _Message | None:
    if not HEADER.match(segment):
        return None
    fields = segment.split(segment[3], _FIELDS) + [""] * _FIELDS  # MSH-n is at n - 1
    delimiters = segment[3] + (fields[1] + "\\&"[len(fields[1]) - 2 :])[:4]
    kind, sent = (fields[at].split(delimiters[1])[0].strip() for at in (8, 6))
    message = _Message(delimiters, kind.upper() in ("ORU", "OUL"), sent)
    message.version = (iso_instant(message.time(sent)) or 0,)
    return message


def _patient(message: _Message, fields: list[str]) -> Subject:
    """From PID-3: the medical record number if one is marked so, or else the first id."""
    listed = (fields[3] or fields[2]).split(message.delimiters[2])
    ids = [parts for parts in map(message.components, listed) if parts[0]]
    chosen = next((parts for parts in ids if parts[4] == "MR"), ids[0] if ids else None)
    return (
        Subject(chosen[0], chosen[3].split(message.delimiters[4])[0]) if chosen else Subject(None)
    )


def _start_order(message: _Message, fields: list[str]) -> None:
    number = message.components(fields[3])[0] or message.components(fields[2])[0]
    message.collected = message.time(fields[7])
    message.order = (number or message.collected or "", message.components(fields[4])[0])
    message.order_status = fields[25].strip()


def _post(ledger: Ledger, message: _Message, fields: list[str], line: int) -> str | None:
    """Post an OBX, or say what is wrong with it."""
    status = (fields[11].strip() or message.order_status).upper()
    if status not in _STATUSES:
        return f"OBX-11 is {quoted(status)}, not a result status such as F, C, P, X, D or W."
    code, name, _, alternate, *_ = message.components(fields[3])
    test = ALIAS_SEPARATOR.join(filter(None, (code, alternate))) or name
    if not test:
        return "OBX-3 does not say which test this is."
    standing, absence = _STATUSES[status]
    value, sign = _value(message, fields[2].strip().upper(), fields[5])
    flags = [message.components(flag)[0] for flag in fields[8].split(message.delimiters[2])]
    if isinstance(value, float) and not sign:  # table 0078: off the instrument's scale
        sign = next((flag for flag in flags if flag in ("<", ">")), None)
    unit = next(filter(None, message.components(fields[6])[:2]), None)
    time = message.time(fields[14]) if fields[14] else message.collected
    results = (Result(test, value, sign, unit),)
    identity = (message.subject, message.order, code or test, fields[4])
    ledger.post(
        identity, Report(line, message.version, standing, message.subject, time, results, absence)
    )
    return None


def _value(message: _Message, kind: str, text: str) -> tuple[float | str | None, str | None]:
    """OBX-5 as a number and its sign, or else as text for the usual rules to read."""
    parts = message.components(text)
    if kind == "SN":
        sign, first, joint, second, *_ = parts
        if (
            _NM.fullmatch(first)
            and not (joint or second)
            and sign in ("", "=", "<", "<=", ">=", ">")
        ):
            return float(first), None if sign in ("", "=") else sign
        return "".join((sign if sign != "=" else "", first, joint, second)) or None, None
    if kind in ("CE", "CWE", "CNE") and message.delimiters[2] not in text:
        return parts[1] or parts[0] or None, None
    whole = message.delimiters[1].join(parts).rstrip(message.delimiters[1])
    return (float(whole) if kind == "NM" and _NM.fullmatch(whole) else whole or None), None
