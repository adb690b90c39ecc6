"""The results in HL7 v2 ORU and OUL messages, and the cancellations and merges that act on them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from operator import attrgetter
from typing import TypeAlias

from roclab.garbage import collection_paused
from roclab.limits import Limits
from roclab.tables.formats.clinical.collector import Collector
from roclab.tables.formats.clinical.hl7_fields import Fields
from roclab.tables.formats.clinical.hl7_orders import ABSENT, Order, split_orders
from roclab.tables.formats.clinical.hl7_segments import HEADER, Hl7File, Segment
from roclab.tables.formats.clinical.records import (
    CANCELED,
    CORRECTED,
    FINAL,
    PENDING,
    PRELIMINARY,
    REJECTED,
    RETRACTED,
    Action,
    ResultRecord,
    ResultStatus,
)
from roclab.tables.formats.clinical.revisions import REVISING, Revisions, seconds
from roclab.tables.sheet import Sheet
from roclab.tables.spelling import quoted

__all__ = ["HEADER", "read_hl7_files"]

# Table 0085, for OBX-11.
_STATUSES = {
    **dict.fromkeys("FBV", FINAL),
    **dict.fromkeys("CA", CORRECTED),
    **dict.fromkeys("PRS", PRELIMINARY),
    **dict.fromkeys("DW", RETRACTED),
    **dict.fromkeys("NO", ResultStatus(Action.INTERIM, "not performed")),
    "I": PENDING,
    "U": ResultStatus(Action.CONFIRMATION),
    "X": ResultStatus(Action.CORRECTION, "not obtained"),
}
# Table 0123, for OBR-25, which speaks for an OBX that has no status.
_ORDER_STATUSES = {
    **dict.fromkeys("PRAM", PRELIMINARY),
    **dict.fromkeys("OISN", PENDING),
    "F": FINAL,
    "C": CORRECTED,
}
_ORDER_CANCELED = ResultStatus(Action.RETRACTION, "canceled")
_CANCELLATIONS = ("CA", "CR", "OC")  # table 0119, for ORC-1
_NOT_A_PATIENTS = frozenset("BCEFGLOQRV")  # table 0369: controls, calibrators and pools
_PATIENT_MERGES = ("A18", "A30", "A34", "A36", "A39", "A40", "A46", "A47")
_VISIT_MERGES = ("A42", "A50")

# What a later message may name an order by: its filler's number, its placer's, the time of
# collection, and the service.
_OrderId: TypeAlias = tuple[str, str, str | None, str]


@collection_paused()
def read_hl7_files(files: Sequence[tuple[str, str]], limits: Limits, pointer: str) -> Sheet:
    """Read the text of each named file into one sheet."""
    reader = _MessageReader(limits, pointer)
    for name, text in files:
        reader.read(Hl7File(name if len(files) > 1 else "", text, pointer))
    return reader.sheet()


@dataclass(slots=True)
class _Message:
    file: str
    fields: Fields
    kind: str  # MSH-9
    sent: str  # MSH-7
    orders: list[Order]

    @property
    def is_result(self) -> bool:
        return self.fields.code(self.kind) in ("ORU", "OUL")


class _MessageReader:
    """Reads messages one by one, and applies merges and cancellations when all are there."""

    def __init__(self, limits: Limits, pointer: str) -> None:
        self._collector = Collector(
            "hl7", Revisions(_read_version, newer_replaces=False), limits, pointer
        )
        self._fields = cache(partial(Fields, universal_ids={}))
        self._count = 0
        self._training: list[_Message] = []
        self._orders: list[tuple[_OrderId, int, int]] = []  # each with the span of its records
        self._cancellations: list[tuple[_OrderId, ResultRecord]] = []

    def read(self, file: Hl7File) -> None:
        last = None
        for segments in file.messages():
            line, text = segments[0]
            if not HEADER.match(text):
                raise file.error("invalid_hl7", "MSH-1 and MSH-2 do not give the delimiters.", line)
            msh = text.split(text[3], 30)  # MSH-n is at n - 1, since MSH-1 is the separator
            msh += ABSENT
            fields = self._fields(text[3] + msh[1], msh[17])
            message = _Message(file.name, fields, msh[8], msh[6], split_orders(segments, text[3]))
            if fields.code(msh[10]) in ("T", "D"):
                self._training.append(message)
            else:
                self._read_message(message)
            last = message, segments[-1]
        if last:
            _require_whole(file, *last)

    def sheet(self) -> Sheet:
        collector = self._collector
        is_production = bool(collector.records)
        for message in self._training:
            if is_production:
                collector.set_aside["not_production"] += sum(len(x.results) for x in message.orders)
            else:  # there is nothing real to spoil: someone is trying out an interface
                self._read_message(message)
        collector.resolve_identifiers()
        histories = collector.histories([(x.subject, x.observation) for x in collector.records])
        if self._cancellations:
            self._apply_cancellations(histories)
        return collector.sheet(list(histories.values()))

    def _read_message(self, message: _Message) -> None:
        self._count += 1
        is_result = message.is_result
        for order in message.orders:
            if order.mrg is not ABSENT:
                self._read_merge(message, order)
            if not is_result:
                self._collector.set_aside["not_a_result_message"] += len(order.results)
                order.results = []
            if order.line or order.results:
                self._read_order(message, order)

    def _read_merge(self, message: _Message, order: Order) -> None:
        event = message.fields.components(message.kind)[1].upper()
        if event in _PATIENT_MERGES:
            registry = self._collector.patients
            texts = order.mrg[1] or order.mrg[4], order.pid[3] or order.pid[2]
        elif event in _VISIT_MERGES:
            registry, texts = self._collector.encounters, (order.mrg[5], order.pv1[19])
        else:
            return
        old, new = map(message.fields.identifier, texts)
        if old and new:
            registry.link(old, new)

    def _read_order(self, message: _Message, order: Order) -> None:
        fields, collector, orc, obr = message.fields, self._collector, order.orc, order.obr
        code, zone = fields.code, fields.zone(message.sent)
        collected, is_rejected = None, False
        is_control = obr[15] and code(fields.components(obr[15])[6]) in _NOT_A_PATIENTS
        if order.specimens:
            specimens = [spm for spm in order.specimens if code(spm[11]) not in _NOT_A_PATIENTS]
            times = {fields.time(spm[17], zone) for spm in specimens}
            collected = times.pop() if len(times) == 1 else None
            is_control = is_control or not specimens
            is_rejected = all(any(fields.components(spm[21])) for spm in specimens)
        if is_control:
            collector.set_aside["control_specimen"] += len(order.results)
            return
        collected = collected or fields.time(obr[7] or obr[8], zone)
        subject = fields.identifier(order.pid[3] or order.pid[2])
        encounter = fields.identifier(order.pv1[19])
        filler, placer = (
            fields.order_number(obr[3] or orc[3]),
            fields.order_number(obr[2] or orc[2]),
        )
        service = code(obr[4])
        order_id = filler[0], placer[0], collected, service
        number = filler if filler[0] else placer if placer[0] else collected
        file, count, version = message.file, self._count, (fields, obr[22], message.sent)

        order_status = (
            CANCELED if _is_canceled(fields, order) else _ORDER_STATUSES.get(code(obr[25]))
        )
        if order_status is CANCELED or code(orc[1]) == "UC":  # unable to cancel
            effect = _ORDER_CANCELED if order_status is CANCELED else RETRACTED
            notice = ResultRecord(
                file, order.line, count, None, version, effect, subject, None, None, ()
            )
            collector.add(notice)
            self._cancellations.append((order_id, notice))

        start = len(collector.records)
        is_overruled = is_rejected or order_status in (CANCELED, CORRECTED)
        for line, obx in order.results:
            stated = code(obx[11])
            status = _STATUSES.get(stated) if stated else order_status
            if status and is_overruled:
                status = _within_order(status, order_status, is_rejected)
            test = fields.concept(obx[3])
            value, sign = fields.value(code(obx[2]), obx[5])
            if obx[8] and not sign and type(value) is float:
                sign = fields.off_scale(obx[8])
            record = ResultRecord(
                file,
                line,
                count,
                (number, service, test.key, obx[4]),
                version,
                status or FINAL,
                subject,
                encounter,
                (obx[14] and fields.time(obx[14], zone)) or collected,
                ((test, value, sign, fields.unit(obx[6]), None),),
            )
            if status is None:
                record.mark_unreadable(
                    f"OBX-11 is {quoted(obx[11])}, not a result status such as F, C, P, X, D or W."
                )
            collector.add(record)
        self._orders.append((order_id, start, len(collector.records)))

    def _apply_cancellations(self, histories: dict[Hashable, list[ResultRecord]]) -> None:
        """Put each order's last cancellation among the records of each of its observations."""
        latest: dict[Hashable, ResultRecord] = {}
        names: list[tuple[str | None, ...]]
        for (filler, placer, collected, service), notice in self._cancellations:
            # Each key holds one number, and "" for a filler's number that the results must lack.
            names = [(filler, None, None), ("", placer, None)] if filler else [(None, placer, None)]
            for name in names if filler or placer else [(None, None, collected)]:
                key = notice.subject, service, name
                is_stale = key in latest and self._collector.revisions.is_later(latest[key], notice)
                if any(name) and not is_stale:
                    latest[key] = notice

        found: dict[Hashable, dict[int, ResultRecord]] = {}
        for (filler, placer, collected, service), start, stop in self._orders:
            records = self._collector.records[start:stop]
            names = [(filler, None, None), (filler, placer, None)]
            names += [(None, placer, None), (None, None, collected)]
            for key in product([x.subject for x in records[:1]], (service, ""), names):
                if key in latest and latest[key].status is _ORDER_CANCELED:
                    for record in records:
                        observation = record.subject, record.observation
                        histories.setdefault(observation, [record])
                        found.setdefault(observation, {})[id(latest[key])] = latest[key]
        for canceled, notices in found.items():
            histories[canceled] += notices.values()
            histories[canceled].sort(key=attrgetter("message", "row"))


def _is_canceled(fields: Fields, order: Order) -> bool:
    code = fields.code
    return (
        code(order.orc[1]) in _CANCELLATIONS
        or code(order.orc[5]) == "CA"
        or code(order.obr[25]) == "X"
    )


def _within_order(
    status: ResultStatus, order_status: ResultStatus | None, is_rejected: bool
) -> ResultStatus:
    """An OBX's status, where its order or its specimen overrules it."""
    if status.action in REVISING and status.reason:
        return status
    if order_status is CANCELED:
        return CANCELED
    if is_rejected:
        return REJECTED
    return CORRECTED if order_status is CORRECTED and status is FINAL else status


def _read_version(version: tuple[Fields, str, str]) -> tuple[float | None, ...]:
    """When the laboratory last changed the result (OBR-22), and when it sent it (MSH-7)."""
    fields, changed, sent = version
    return tuple(seconds(fields.time(time, fields.zone(sent))) for time in (changed, sent))


def _require_whole(file: Hl7File, message: _Message, last: Segment) -> None:
    """Refuse a file whose last message breaks off before it has said what its results are."""
    order, (line, text) = message.orders[-1], last
    has_order = order.line or order.results or order.specimens
    if message.is_result and not has_order:
        raise file.incomplete("The last message has neither an OBR nor an OBX.", line)
    status = order.results[-1][1][11] if order.results else _is_canceled(message.fields, order)
    lacks_status = message.is_result and not status and text[:3] in ("ORC", "OBR", "SPM", "OBX")
    if file.ends_in_mid_line and (lacks_status or text.startswith("MSH")):
        raise file.incomplete("The file ends in the middle of this segment.", line)
