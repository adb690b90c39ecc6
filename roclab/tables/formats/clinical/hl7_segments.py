"""An HL7 v2 file as messages of segments, if it is all there."""

import io
import re
from collections.abc import Iterator
from typing import TypeAlias

from roclab.errors import Fault, InputError
from roclab.tables.spelling import quoted

Segment: TypeAlias = tuple[int, str]  # its line and its text

# The field separator, then the component, repetition, escape and subcomponent characters.
HEADER = re.compile(r"[\s\x1c]*(?:MSH|FHS|BHS)([^\w\s])(?!\1)[^\w\s]{2,5}?(?:\1|[\r\n]|\Z)")

_SEGMENT = re.compile(r"[A-Z][A-Z0-9]{2}(?:[^\w\s]|$)")
_PADDING = " \t\n\x0b\x1c\x1a"  # with MLLP's framing, and the mark at the end of a DOS file
_BOUNDARIES = frozenset(("MSH", "BHS", "BTS", "FHS", "FTS", "DSC"))
_EXPORT_AGAIN = "Export the messages again, or send the whole file."


class Hl7File:
    """One file of messages: bare, in batches or with MLLP's framing."""

    def __init__(self, name: str, text: str, pointer: str) -> None:
        self.name, self._text, self._pointer = name, text, pointer
        self.ends_in_mid_line = not text.rstrip(" \t").endswith(("\r", "\n", "\x1c", "\x1a"))
        self._open: dict[str, int] = {}  # the line of each header that awaits its trailer
        self._in_batch = self._in_file = self._batches = 0

    def messages(self) -> Iterator[list[Segment]]:
        for segments in self._runs():
            line, text = segments[0]
            self._pass_boundary(line, text)
            if text.startswith("MSH"):
                yield segments
            elif stray := next((x for x in segments if x[1].startswith("OBX")), None):
                raise self.error("invalid_hl7", "This OBX has no MSH before it.", stray[0])
        for header in self._open:
            raise self._lacks_trailer(header)
        if self._text.rfind("\x0bMSH") > self._text.rfind("\x1c") >= 0:
            sign = "The last message lacks the end of its MLLP frame."
            raise self.incomplete(sign, segments[-1][0])

    def error(self, code: str, message: str, line: int) -> InputError:
        place = f"In {quoted(self.name)}: " if self.name else ""
        return InputError(code, Fault(place + message, self._pointer, row=line))

    def incomplete(self, sign: str, line: int) -> InputError:
        return self.error("incomplete_file", f"{sign} {_EXPORT_AGAIN}", line)

    def _runs(self) -> Iterator[list[Segment]]:
        """Each boundary with the segments up to the next. Lines may end in CR, LF or both."""
        lines = io.TextIOWrapper(io.BytesIO(self._text.encode()), "utf-8")
        segments: list[Segment] = [(1, "")]
        continued: list[str] = []
        starts: set[str] = set()  # of the segments seen so far, which need no second look
        for number, line in enumerate(lines, 1):
            text = line.strip(_PADDING)
            if not continued and text.startswith("MSH|"):  # the usual boundary
                yield segments
                segments = []
            elif continued or text[:4] not in starts:
                if text.startswith("ADD") and _SEGMENT.match(text):  # a long segment goes on
                    continued.append(text[4:])
                    continue
                if not _SEGMENT.match(text):  # a line break within a field
                    continued += (" ", text) if text else ()
                    continue
                _extend_last(segments, continued)
                if text[:3] in _BOUNDARIES:
                    yield segments
                    segments = []
                else:
                    starts.add(text[:4])
            segments.append((number, text))
        _extend_last(segments, continued)
        yield segments

    def _pass_boundary(self, line: int, text: str) -> None:
        name = text[:3]
        if name == "MSH":
            self._in_batch += 1
            self._in_file += 1
            return
        if name not in _BOUNDARIES:
            return
        first = text[4:].partition(text[3:4] or "|")[0].strip()
        if name == "DSC":
            if first:
                raise self.incomplete("DSC says that this message goes on in another.", line)
            return
        if name in ("BHS", "FHS"):
            if name in self._open:
                raise self._lacks_trailer(name)
            self._open[name] = line
        elif name == "BTS":
            self._open.pop("BHS", None)
            self._batches += 1
            if re.fullmatch("[0-9]{1,18}", first) and int(first) != self._in_batch:
                sign = (
                    f"BTS-1 counts {int(first):,} messages, but the batch has {self._in_batch:,}."
                )
                raise self.incomplete(sign, line)
        else:
            self._open.pop("FHS", None)
            batches = self._batches + bool(self._in_batch)
            # Some senders count the messages here, and not the batches.
            if re.fullmatch("[0-9]{1,18}", first) and int(first) not in (batches, self._in_file):
                sign = f"FTS-1 counts {int(first):,} batches, but the file has {batches:,}."
                raise self.incomplete(sign, line)
        self._in_batch = 0
        if name in ("FHS", "FTS"):
            self._in_file = self._batches = 0

    def _lacks_trailer(self, header: str) -> InputError:
        sign = f"This {header} has no {header[0]}TS after it, so the file seems to be cut short."
        return self.incomplete(sign, self._open[header])


def _extend_last(segments: list[Segment], continued: list[str]) -> None:
    if continued:
        line, text = segments[-1]
        segments[-1] = line, text + "".join(continued)
        continued.clear()
