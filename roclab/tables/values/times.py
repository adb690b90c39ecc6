"""Dates and times, read together with what they leave uncertain.

A cell may lack its hour or its zone, and 01/02/2025 may be in either of two months. Nothing is
guessed. The time between two cells is a range, and a caller refuses if its answer depends on
where in that range the truth lies.
"""

import re
import zlib
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cache, cached_property
from typing import NamedTuple, get_args
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roclab.arrays import BoolArray, FloatArray, IntArray
from roclab.errors import Fault, InputError
from roclab.tables.column import Column, Texts, encode_array
from roclab.tables.options import DateOrder, TableOptions
from roclab.tables.spelling import label_key, quoted
from roclab.tables.values.absence import EMPTY_LABELS

HOUR, DAY = 3600, 86400
INSTANT = 1e-3  # times that are closer than this, in seconds, are the same

_EPOCH = datetime(1970, 1, 1)
_ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)
_WIDEST_OFFSET = 14 * HOUR
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATE = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?P<date>(?:19|20)\d{6}|\d{1,4}[./ -] ?\d\d?[./ -] ?\d{1,4}"
    r"|\d{1,4}[./ -]*[a-z]{3,9}[./ -]*\d{1,4}|[a-z]{3,9}\.? +\d\d?,? +\d{4})(?P<rest>.*)"
)
_CLOCK = re.compile(
    r"[ ,t:_]*(?:(\d\d?(?=[:.]| ?[ap]m)|\d\d)(?:[:.]?(\d\d)(?:[:.]?(\d\d)(?:[.,:](\d+))?)?)?"
    r" ?([ap]m\b)?)? ?(?:(?:utc|gmt)?([+-])(\d\d?):?(\d\d)?(?: \S+|\[\S+])?"
    r"|(z|utc|[a-z]{2,4}t|me?s?z|[a-z]+/\S+))?",
    re.ASCII,
)
# Hours ahead of UTC. CST, PST, IST, BST and AST each name several zones, so they are left out.
_OFFSETS = {
    name: hours
    for hours, names in {
        -7: "mst pdt",
        -6: "mdt",
        -5: "est cdt",
        -4: "edt",
        0: "z utc gmt wet",
        1: "cet mez west",
        2: "cest mesz eet",
        3: "eest",
        9: "jst kst",
        10: "aest",
        11: "aedt",
        12: "nzst",
        13: "nzdt",
    }.items()
    for name in names.split()
}


@dataclass(frozen=True)
class Times:
    """The time of each of some cells."""

    seconds: FloatArray  # since 1970, in a row for each order that the dates may have; NaN if empty
    spans: FloatArray  # how much later the true time may be: nearly a day for a date alone
    clocks: IntArray  # 0 for UTC. Cells in the same unknown zone share another number.

    @classmethod
    def of_numbers(cls, numbers: FloatArray) -> "Times":
        """Numbers that only put cells in order, such as visits."""
        return cls(numbers[None], np.zeros(len(numbers)), np.zeros(len(numbers), np.int64))

    @property
    def present(self) -> BoolArray:
        present: BoolArray = ~np.isnan(self.seconds[0])
        return present

    def take(self, cells: IntArray) -> "Times":
        return Times(self.seconds[:, cells], self.spans[cells], self.clocks[cells])

    def since(self, start: "Times", *, same_column: bool = False) -> tuple[FloatArray, FloatArray]:
        """The least and the most seconds that can have passed since `start`."""
        gaps = (
            self.seconds - start.seconds
            if same_column  # whose dates all have one order, whichever it is
            else np.concatenate([self.seconds - seconds for seconds in start.seconds])
        )
        zones = _WIDEST_OFFSET * (self.clocks != start.clocks)
        least, most = gaps.min(axis=0) - start.spans - zones, gaps.max(axis=0) + self.spans + zones
        return least.round(3), most.round(3)

    def doubt(self, start: "Times", cell: int) -> str:
        """Why the time since `start` is uncertain at this cell, and what would settle it."""
        if np.ptp(self.seconds[:, cell]) or np.ptp(start.seconds[:, cell]):
            return 'The order of day, month and year is not certain: state it with "date_order".'
        if self.clocks[cell] != start.clocks[cell]:
            return 'The two times are not in the same known zone: state it with "time_zone".'
        if max(self.spans[cell], start.spans[cell]) > HOUR:
            return "A date has no time of day."
        if self.spans[cell] or start.spans[cell]:
            return "A time has no minutes, or lies in the hour in which the clocks change."
        return "The two have the same time."


class TimeColumn:
    """A column of times, perhaps with the time of day in a second column."""

    def __init__(self, options: TableOptions, dates: Column, hours: Column | None = None) -> None:
        self.column, self._hours, self._order = dates, hours, options.date_order
        self._zone = options.time_zone and options.time_zone.casefold()
        if self._zone and self._zone not in _zones():
            message = 'Name a zone of the IANA database, such as "Europe/Berlin" or "UTC".'
            raise InputError("invalid_spec", Fault(message, "/time_zone"))

    def read(self, rows: IntArray, *, to_order: bool = False) -> Times:
        """The times of these rows. To order rows, none may be empty, and visit numbers will do."""
        encoded = pc.dictionary_encode(self.texts(rows))
        texts, codes = encoded.dictionary, encoded.indices.to_numpy()
        times = self._parse(texts)
        is_bad = ~times.present
        if to_order and is_bad.any():
            keys = map(label_key, texts.to_pylist())
            numbers = np.array([np.nan if isinstance(key, str) else key for key in keys], float)
            if np.isnan(numbers).sum() < is_bad.sum():
                times, is_bad = Times.of_numbers(numbers), np.isnan(numbers)
        elif is_bad.any():
            is_empty = pc.is_in(pc.ascii_lower(texts), pa.array(EMPTY_LABELS))
            is_bad &= ~is_empty.to_numpy(zero_copy_only=False)
        if is_bad.any():
            raise self.column.error(
                "invalid_time",
                rows[is_bad[codes]],
                lambda row: (
                    f"{quoted(self.texts(np.array([row]))[0].as_py())} does not say for certain "
                    "when this was. Write year-month-day, as in 2024-03-01 14:30."
                ),
            )
        return times.take(codes)

    def texts(self, rows: IntArray) -> Texts:
        dates = _trimmed(self.column.take(rows))
        if self._hours is None:
            return dates
        # A spreadsheet gives a date the hour 00:00, and a time of day the date 1899-12-30.
        dates = pc.replace_substring_regex(dates, r"[ T]0?0:00(:00(\.0+)?)?$", "")
        hours = pc.replace_substring_regex(_trimmed(self._hours.take(rows)), r"^\d{4}-\S{5} ", "")
        hours = pc.if_else(pc.is_in(pc.ascii_lower(hours), pa.array(EMPTY_LABELS)), "", hours)
        if self._digits:  # as a number, 0830 has lost its zero
            is_number = pc.match_substring_regex(hours, r"^(0|[1-9]\d*)$")
            hours = pc.if_else(is_number, pc.utf8_lpad(hours, self._digits, "0"), hours)
        return pc.utf8_trim_whitespace(pc.binary_join_element_wise(dates, hours, " "))

    @cached_property
    def _digits(self) -> int:
        """The full width of times of day that are written as numbers."""
        assert self._hours
        texts = pc.unique(_trimmed(self._hours))
        widest = pc.max(pc.utf8_length(texts.filter(pc.ascii_is_decimal(texts)))).as_py() or 0
        return widest + widest % 2

    def _parse(self, texts: Texts) -> Times:
        """Dates and times of day are parsed apart, since few of either are distinct."""
        (date_codes, dates), (clock_codes, rests) = map(encode_array, _divide(texts))
        clocks = list(map(_read_clock, rests))
        of_day = np.array([clock.seconds for clock in clocks], float)[clock_codes]
        spans = np.array([clock.span for clock in clocks], float)[clock_codes]
        seconds = self._days(dates)[:, date_codes] * DAY + of_day
        zone_codes, zones = encode_array(pa.array([clock.zone for clock in clocks], pa.string()))
        zone_codes = zone_codes[clock_codes]
        unknown = np.array([zlib.crc32(zone.encode()) + 1 for zone in zones], np.int64)[zone_codes]
        order = np.argsort(zone_codes, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(zone_codes[order])) + 1)
        for written, cells in zip(zones, groups, strict=False):
            name, abbreviation = (written, "") if written in _zones() else (self._zone, written)
            if written == "utc":
                unknown[cells] = 0
            elif name:
                cells = cells[~np.isnan(seconds[0, cells])]
                most, least = _offsets(seconds[:, cells], _zones()[name], abbreviation)
                known = ~np.isnan(most).any(axis=0)
                seconds[:, cells[known]] -= most[:, known]
                spans[cells[known]] += (most - least).max(axis=0)[known]
                unknown[cells[known]] = 0
        return Times(seconds, spans, unknown)

    def _days(self, dates: list[str]) -> FloatArray:
        """Days since 1970, in a row for each order that the dates may have."""
        readings = list(map(_read_date, dates))
        is_open = any(len(set(reading.values())) > 1 for reading in readings)
        orders: list[DateOrder | None] = [*(self._orders if is_open else ())]

        def day(reading: dict[DateOrder, int], order: DateOrder | None) -> float:
            if len(days := set(reading.values())) == 1:
                return days.pop()
            return reading.get(order, np.nan) if order else np.nan

        return np.array([[day(one, order) for one in readings] for order in orders or [None]])

    @cached_property
    def _orders(self) -> list[DateOrder]:
        """The orders that fit every date of the column. One 25/03/2024 settles all the others."""
        dates = pc.unique(_divide(pc.unique(_trimmed(self.column)))[0]).to_pylist()
        readings = list(filter(None, map(_read_date, dates)))
        orders = [order for order in _ORDERS if all(order in reading for reading in readings)]
        if self._order and self._order in orders:
            return [self._order]
        if "dmy" in orders and not any(re.match(r"\d\d?[/ -]\d", text) for text in dates):
            return [order for order in orders if order != "mdy"]  # dots put the day first
        return orders


def _trimmed(column: Column) -> Texts:
    return pc.utf8_trim_whitespace(column.texts()).fill_null("")


def _divide(texts: Texts) -> tuple[Texts, Texts]:
    """Each text's date, and what follows it."""
    # Most exports write ISO dates, which need no pattern to be cut off.
    heads = pc.utf8_slice_codeunits(texts, 0, 10)
    if pc.all(pc.match_substring_regex(pc.unique(heads), r"^(\d{4}-\d\d-\d\d)?$")).as_py():
        return heads, pc.utf8_slice_codeunits(texts, 10)
    parts = pc.extract_regex(texts, _DATE)
    dates, rests = (part.fill_null("") for part in parts.flatten())
    return dates, rests


def _read_date(text: str) -> dict[DateOrder, int]:
    """The day since 1970 under each order that makes a real date of the text."""
    parts = re.findall(r"\d+|[a-z]+", text.lower())
    if len(parts) == 1:
        parts = [text[:4], text[4:6], text[6:]]
    if len(parts) != 3:
        return {}
    # A month's name, or a leading year of four digits, leaves no doubt.
    plain = "ymd" if len(parts[0]) == 4 else "dmy" if parts[1].isalpha() else None
    plain = "mdy" if parts[0].isalpha() else plain
    days = {}
    for order in _ORDERS:
        year, month, day = (parts[(plain or order).index(letter)] for letter in "ymd")
        with suppress(ValueError):
            number = int(month) if month.isdecimal() else _MONTHS.index(month[:3]) + 1
            days[order] = (date(_year(year), number, int(day)) - _EPOCH.date()).days
    return days


def _year(text: str) -> int:
    """Two digits stand for the latest such year, up to next year."""
    if len(text) not in (2, 4):
        raise ValueError(text)
    latest = date.today().year + 1
    return int(text) if len(text) == 4 else latest - (latest - int(text)) % 100


class _Clock(NamedTuple):
    seconds: float = np.nan  # since midnight; in UTC if the zone is "utc"
    span: float = 0
    zone: str = ""


def _read_clock(text: str) -> _Clock:
    if not (parts := _CLOCK.fullmatch(" ".join(text.lower().split()))):
        return _Clock()
    hour, minute, second, fraction, half, sign, zone_hours, zone_minutes, zone = parts.groups("")
    hours, minutes, seconds = int(hour or 0), int(minute or 0), float(f"0{second}.{fraction}")
    if half and hours <= 12:
        hours = hours % 12 + 12 * (half == "pm")
    seconds += hours * HOUR + minutes * 60
    if minutes > 59 or int(second or 0) > 60 or seconds > DAY:
        return _Clock()
    span = 0 if minute else (HOUR if hour else DAY) - INSTANT
    if sign:
        offset = int(sign + zone_hours) * HOUR + int(sign + (zone_minutes or "0")) * 60
        return _Clock(seconds - offset, span, "utc")
    if zone in _OFFSETS:
        return _Clock(seconds - _OFFSETS[zone] * HOUR, span, "utc")
    return _Clock(seconds, span, zone)


@cache
def _zones() -> dict[str, str]:
    return {name.casefold(): name for name in available_timezones() if "/" in name} | {"utc": "UTC"}


def _offsets(local: FloatArray, name: str, abbreviation: str) -> tuple[FloatArray, FloatArray]:
    """The most and least that a zone can be ahead of UTC. NaN where it has another abbreviation."""
    half_hours, codes = np.unique(local.ravel() // (HOUR // 2), return_inverse=True)
    zone, limits = ZoneInfo(name), np.full((2, len(half_hours)), np.nan)
    for index, count in enumerate(half_hours.tolist()):
        with suppress(OverflowError, ValueError):
            start = _EPOCH + timedelta(minutes=30 * count)
            moments = (start.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
            offsets = [
                (moment.utcoffset() or timedelta()).total_seconds()
                for moment in moments
                if abbreviation in ("", (moment.tzname() or "").lower())
            ]
            limits[:, index] = max(offsets), min(offsets)
    most, least = limits[:, codes].reshape(2, *local.shape)
    return most, least
