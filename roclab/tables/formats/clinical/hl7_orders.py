"""The orders of an HL7 v2 message: which segments belong together."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from roclab.tables.formats.clinical.hl7_segments import Segment

FieldTexts: TypeAlias = Sequence[str]  # a segment's name and fields, so that PID-3 is at 3

ABSENT: FieldTexts = ("",) * 26


@dataclass(slots=True)
class Order:
    """An order's segments, with those of its patient, visit and specimens."""

    pid: FieldTexts
    pv1: FieldTexts
    specimens: list[FieldTexts]
    line: int = 0  # of its ORC or OBR
    orc: FieldTexts = ABSENT
    obr: FieldTexts = ABSENT
    mrg: FieldTexts = ABSENT
    results: list[tuple[int, FieldTexts]] = field(default_factory=list)

    def takes(self, segment: FieldTexts) -> bool:
        """Whether an ORC or OBR belongs here. ORU sends the ORC first, and most OULs the OBR."""
        if not self.line:
            return not self.results
        own, other = (self.orc, self.obr) if segment[0] == "ORC" else (self.obr, self.orc)
        if own is not ABSENT or (self.results and other is self.obr):
            return False
        if other is self.orc:
            return True
        return all(segment[at] in ("", other[at]) or not other[at] for at in (2, 3))


def split_orders(segments: list[Segment], separator: str) -> list[Order]:
    """Group a message. A specimen comes before its orders in OUL^R22 and R23, and else after."""
    order = Order(ABSENT, ABSENT, [])
    orders = [order]
    specimen_leads = False
    for line, text in segments[1:]:
        segment = text.split(separator, 30)
        segment += ABSENT  # enough empty fields to index freely
        match segment[0]:
            case "OBX":
                order.results.append((line, segment))
            case "PID":
                specimen_leads = False
                if order.pid is not ABSENT or order.line or order.results:
                    orders.append(order := Order(ABSENT, ABSENT, []))
                order.pid = segment
            case "ORC" | "OBR" as name:
                if not order.takes(segment):
                    specimens = order.specimens if specimen_leads else []
                    orders.append(order := Order(order.pid, order.pv1, specimens))
                order.line = order.line or line
                setattr(order, name.lower(), segment)
            case "SPM" if specimen_leads or not order.line:
                specimen_leads = True
                orders.append(order := Order(order.pid, order.pv1, [segment]))
            case "SPM":
                order.specimens.append(segment)
            case "PV1":
                order.pv1 = segment
            case "MRG":
                if order.mrg is not ABSENT:
                    orders.append(order := Order(order.pid, ABSENT, []))
                order.mrg = segment
    return orders
