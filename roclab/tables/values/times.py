"""Dates and times, read together with what they leave uncertain.

A cell may lack its hour or its zone, and 01/02/2025 may be in either of two months. Nothing is
guessed. The time between two cells is a range, and a caller refuses if its answer depends on
where in that range the truth lies.
"""

import re
import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roclab.arrays import BoolArray, FloatArray, IntArray
from roclab.errors import Fault, InputError
from roclab.tables.column import Column, Texts, encode_array
from roclab.tables.options import DateOrder, TableOptions
from roclab.tables.spelling import label_key, quoted
from roclab.tables.values.absence import EMPTY_LABELS
from roclab.tables.values.timestamps import (
    DAY,
    HOUR,
    ORDERS,
    read_clock,
    read_date,
    split_dates,
    zone_names,
    zone_offsets,
)

_WIDEST_OFFSET = 14 * HOUR
_ENDS_IN_YEAR = r"^(\d{3,4}|\d\d?[.,])(19|20)\d\d$"  # 31122024 and 12.2024 do not sort as numbers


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
        if self._zone and self._zone not in zone_names():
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
            are_dates = pc.all(pc.match_substring_regex(texts, _ENDS_IN_YEAR)).as_py()
            if np.isnan(numbers).sum() < is_bad.sum() and not are_dates:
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
        """These rows' times as they are written, with date and hour joined."""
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
        (date_codes, dates), (clock_codes, rests) = map(encode_array, split_dates(texts))
        clocks = list(map(read_clock, rests))
        of_day = np.array([clock.seconds for clock in clocks], float)[clock_codes]
        spans = np.array([clock.span for clock in clocks], float)[clock_codes]
        seconds = self._days(dates)[:, date_codes] * DAY + of_day
        zone_codes, zones = encode_array(pa.array([clock.zone for clock in clocks], pa.string()))
        zone_codes = zone_codes[clock_codes]
        unknown = np.array([zlib.crc32(zone.encode()) + 1 for zone in zones], np.int64)[zone_codes]
        order = np.argsort(zone_codes, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(zone_codes[order])) + 1)
        for written, cells in zip(zones, groups, strict=False):
            name, abbreviation = (written, "") if written in zone_names() else (self._zone, written)
            if written == "utc":
                unknown[cells] = 0
            elif name:
                cells = cells[~np.isnan(seconds[0, cells])]
                most, least = zone_offsets(seconds[:, cells], zone_names()[name], abbreviation)
                known = ~np.isnan(most).any(axis=0)
                seconds[:, cells[known]] -= most[:, known]
                spans[cells[known]] += (most - least).max(axis=0)[known]
                unknown[cells[known]] = 0
        return Times(seconds, spans, unknown)

    def _days(self, dates: list[str]) -> FloatArray:
        """Days since 1970, in a row for each order that the dates may have."""
        readings = list(map(read_date, dates))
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
        dates = pc.unique(split_dates(pc.unique(_trimmed(self.column)))[0]).to_pylist()
        readings = list(filter(None, map(read_date, dates)))
        orders = [order for order in ORDERS if all(order in reading for reading in readings)]
        if self._order and self._order in orders:
            return [self._order]
        if "dmy" in orders and not any(re.match(r"\d\d?[/ -]\d", text) for text in dates):
            return [order for order in orders if order != "mdy"]  # dots put the day first
        return orders


def _trimmed(column: Column) -> Texts:
    return pc.utf8_trim_whitespace(column.texts()).fill_null("")
