"""Dates and times, which matter only for putting a subject's repeated results in order."""

import re
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np

from roclab.arrays import FloatArray, IntArray
from roclab.tables.column import Column, cell_text
from roclab.tables.spelling import label_key, plain, quoted

_COMPACT = re.compile(
    r"((?:19|20)\d\d)(\d\d)(\d\d)(\d\d)?(\d\d)?(\d\d(?:\.\d+)?)?([+-]\d{4})?", re.ASCII
)
_CLOCK = r"(?:[ ,T:]+(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?([ap]m)?)?"
_DATE = re.compile(
    rf"(\d{{1,4}})([./ -]?)(\d{{1,2}}(?=\D)|[a-z]{{3,9}})\2(\d{{1,4}}){_CLOCK}", re.I | re.A
)
_MONTH_FIRST = re.compile(r"([a-z]{3,9})\.? (\d{1,2}),? (\d{4})", re.I | re.A)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def iso_from_compact(text: str) -> str | None:
    """HL7's 202403011230+0100 in ISO 8601."""
    if not (parts := _COMPACT.fullmatch(text)):
        return None
    year, month, day, hour, minute, second, _ = parts.groups("00")
    return f"{year}-{month}-{day}T{hour}:{minute}:{second}{parts[7] or ''}"


def iso_instant(text: str | None) -> float | None:
    """Seconds since 1970. A time without a zone counts as UTC."""
    with suppress(ValueError):
        return _seconds(datetime.fromisoformat(text or ""))
    return None


def read_times(column: Column, needed: IntArray) -> FloatArray:
    """Values that order the needed cells: dates and times, or plain numbers such as visits."""
    codes, distinct = column.encode()
    texts = [plain(cell_text(cell) or "") for cell in distinct]
    used = np.unique(codes[needed]).tolist()
    times = np.full(len(texts), np.nan)
    # One date such as 25/03/2024 settles whether all the others have the day first.
    slashed = [parts for parts in map(_DATE.fullmatch, texts) if parts and _is_two_way(parts)]
    orders = {int(parts[1]) > 12 for parts in slashed if max(int(parts[1]), int(parts[3])) > 12}
    day_first = orders.pop() if len(orders) == 1 else None
    times[used] = [_instant(texts[code], day_first) for code in used]
    if np.isnan(times[used]).any():
        keys = [label_key(texts[code]) for code in used]
        numbers = np.array([np.nan if isinstance(key, str) else key for key in keys], np.float64)
        if np.isnan(numbers).sum() < np.isnan(times[used]).sum():
            times[used] = numbers

    ordered: FloatArray = times[codes[needed]]
    if np.isnan(ordered).any():
        raise column.error(
            "invalid_time",
            needed[np.isnan(ordered)],
            lambda index: (
                f"{quoted(texts[codes[index]])} does not say for certain when this repeated result "
                "was taken. Write year-month-day, as in 2024-03-01 14:30."
            ),
        )
    return ordered


def _is_two_way(parts: re.Match[str]) -> bool:
    return len(parts[1]) <= 2 and parts[2] != "." and parts[3].isdecimal()


def _instant(text: str, day_first: bool | None) -> float | None:
    if (seconds := iso_instant(iso_from_compact(text) or text)) is not None:
        return seconds
    if not (parts := _DATE.fullmatch(_MONTH_FIRST.sub(r"\2 \1 \3", text))):
        return None
    day, separator, month, year, hour, minute, second, half = parts.groups("0")
    if month.isdecimal() and not separator:
        return None
    if len(day) == 4:
        day, year = year, day
    elif _is_two_way(parts) and int(day) != int(month):
        if day_first is None:
            return None
        day, month = (day, month) if day_first else (month, day)
    with suppress(ValueError):
        return _seconds(
            datetime(
                int(year) if len(year) == 4 else datetime.strptime(year, "%y").year,
                int(month) if month.isdecimal() else _MONTHS.index(month[:3].lower()) + 1,
                int(day),
                int(hour) if half == "0" else int(hour) % 12 + 12 * (half.lower() == "pm"),
                int(minute),
                int(second),
            )
        )
    return None


def _seconds(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
