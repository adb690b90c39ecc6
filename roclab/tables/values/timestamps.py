"""The ways of writing a date, a time of day and a zone."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import cache
from typing import NamedTuple, get_args
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pyarrow.compute as pc

from roclab.arrays import FloatArray
from roclab.tables.column import Texts
from roclab.tables.options import DateOrder

HOUR, DAY = 3600, 86400
INSTANT = 1e-3  # times that are closer than this, in seconds, are the same
ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)

_EPOCH = datetime(1970, 1, 1)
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


def split_dates(texts: Texts) -> tuple[Texts, Texts]:
    """Each text's date, and what follows it."""
    # Most exports write ISO dates, which need no pattern to be cut off.
    heads = pc.utf8_slice_codeunits(texts, 0, 10)
    if pc.all(pc.match_substring_regex(pc.unique(heads), r"^(\d{4}-\d\d-\d\d)?$")).as_py():
        return heads, pc.utf8_slice_codeunits(texts, 10)
    parts = pc.extract_regex(texts, _DATE)
    dates, rests = (part.fill_null("") for part in parts.flatten())
    return dates, rests


def read_date(text: str) -> dict[DateOrder, int]:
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
    for order in ORDERS:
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


class Clock(NamedTuple):
    """A time of day. Without an hour, it spans the whole day."""

    seconds: float = np.nan  # since midnight; in UTC if the zone is "utc"
    span: float = 0
    zone: str = ""


def read_clock(text: str) -> Clock:
    """What follows a date. Its seconds are NaN if it cannot be read."""
    if not (parts := _CLOCK.fullmatch(" ".join(text.lower().split()))):
        return Clock()
    hour, minute, second, fraction, half, sign, zone_hours, zone_minutes, zone = parts.groups("")
    hours, minutes, seconds = int(hour or 0), int(minute or 0), float(f"0{second}.{fraction}")
    if half and hours <= 12:
        hours = hours % 12 + 12 * (half == "pm")
    seconds += hours * HOUR + minutes * 60
    if minutes > 59 or int(second or 0) > 60 or seconds > DAY:
        return Clock()
    span = 0 if minute else (HOUR if hour else DAY) - INSTANT
    if sign:
        offset = int(sign + zone_hours) * HOUR + int(sign + (zone_minutes or "0")) * 60
        return Clock(seconds - offset, span, "utc")
    if zone in _OFFSETS:
        return Clock(seconds - _OFFSETS[zone] * HOUR, span, "utc")
    return Clock(seconds, span, zone)


@cache
def zone_names() -> dict[str, str]:
    """The IANA zones, by their names in lower case."""
    return {name.casefold(): name for name in available_timezones() if "/" in name} | {"utc": "UTC"}


def zone_offsets(local: FloatArray, name: str, abbreviation: str) -> tuple[FloatArray, FloatArray]:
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
