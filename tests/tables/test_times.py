"""Times are read rightly, or refused with the cause."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roclab.errors import InputError
from roclab.tables import TableOptions
from roclab.tables.column import Column
from roclab.tables.values.times import TimeColumn
from tests.tables.reading import refusal, set_aside, shown, table_of

LAYOUT = {"subject": "id", "test": "test", "value": "result", "time": "when"}


def instants(*columns, **options):
    """The columns' times, which must each have a single reading."""
    cells = [Column("when", list(cells), range(1, len(cells) + 1), "") for cells in columns]
    (seconds,) = TimeColumn(TableOptions(**options), *cells).read(np.arange(len(cells[0]))).seconds
    return [datetime.fromtimestamp(one, UTC).replace(tzinfo=None) for one in seconds]


@pytest.mark.parametrize(
    "text",
    [
        "2025-03-25T14:30:00.000Z",
        "2025-03-25 15:30+01",
        "2025-03-25 14:30:00 UTC",
        "2025-03-25 10:30 EDT",
        "2025-03-25 15:30:00 +0100 CET",
        "2025-03-25 20:00 GMT+5:30",
        "2025-03-25 15:30 Europe/Berlin",
        "Tue, 25 Mar 2025 14:30:00 GMT",
        "25-MAR-25 02.30.00.000000000 PM",
        "25-MAR-25 10.30.00.000000 AM AMERICA/NEW_YORK",
        "25MAR2025:14:30:00",
        "Mar 25 2025  2:30PM",
        "3/25/2025, 2:30\u202fPM",
        "03/25/2025 1430",
        "03.25.2025 14:30",
        "25. 3. 2025 14.30",
        "202503250930-0500",
    ],
)
def test_common_timestamps(text):
    assert instants([text]) == [datetime(2025, 3, 25, 14, 30)]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.datetimes(datetime(2001, 1, 1), datetime(2025, 12, 31)), min_size=2, max_size=3),
    st.permutations(["%d", "%m", "%y"]).filter(
        lambda parts: parts[1] != "%y" and parts[:2] != ["%y", "%d"]
    ),
    st.sampled_from("/-"),
    st.booleans(),
)
def test_the_first_result_is_never_a_guess(moments, parts, separator, is_full):
    pattern = separator.join(parts).replace("%y", "%Y" if is_full else "%y") + " %H:%M:%S.%f"
    moments = sorted({moment.replace(microsecond=0) for moment in moments}, reverse=True)
    data = [
        {"id": 1, "test": "a", "result": rank, "when": moment.strftime(pattern)}
        for rank, moment in enumerate(moments)
    ]
    layout, order = LAYOUT | {"repeats": "first"}, "".join(part[1] for part in parts)
    assert shown(table_of(data, long=layout, date_order=order)) == [len(moments) - 1]
    try:
        assert shown(table_of(data, long=layout)) == [len(moments) - 1]
    except InputError as error:
        assert '"date_order"' in error.faults[0].message  # noqa: PT017


def test_dots_put_the_day_first_unless_a_date_shows_otherwise():
    assert instants(["04.01.2025"]) == [datetime(2025, 1, 4)]
    assert instants(["04.01.2025", "03.31.2025"])[0] == datetime(2025, 4, 1)
    assert instants(["04.01.2025"], date_order="mdy") == [datetime(2025, 4, 1)]


def test_two_digits_are_no_year_far_ahead():
    assert instants(["01-Jan-65"]) == [datetime(1965, 1, 1)]


@pytest.mark.parametrize(
    "hours", [["0830", "0005"], [830, 5], ["8:30", "1899-12-30 00:05:00"], ["8:30 AM", "12:05 AM"]]
)
def test_a_date_column_and_a_time_column(hours):
    assert instants(["2025-03-01", "2025-03-01 00:00:00"], hours) == [
        datetime(2025, 3, 1, 8, 30),
        datetime(2025, 3, 1, 0, 5),
    ]


@pytest.mark.parametrize(
    "texts",
    [
        ["2025-02-30"],
        ["2025-03-01 25:00"],
        ["2025-03-01 noon"],
        ["45717.5"],
        ["01/02/2025", "25/03/2025", "03/25/2025"],
    ],
)
def test_what_is_no_certain_time_is_refused_by_row(texts):
    assert refusal(instants, texts)[:2] == ("invalid_time", [1])


def windowed(times, anchor, hours=(0, 3), **options):
    """One subject for each time, all with the same anchor."""
    data = [
        {"id": id, "test": "a", "result": 1, "when": time, "admitted": anchor}
        for id, time in enumerate(times)
    ]
    window = {"anchor": "admitted", "from_hours": hours[0], "to_hours": hours[1]}
    return table_of(data, long=LAYOUT | {"window": window}, **options)


def test_a_window_includes_both_ends_and_counts_the_rest():
    start = datetime(2025, 3, 1, 23)
    times = [str(start + timedelta(seconds=after)) for after in (-1, 0, 10800, 10801)]
    table = windowed([*times, ""], str(start))
    assert shown(table) == ["outside_window", 1, 1, "outside_window", "missing_time"]
    assert set_aside(table) == {("outside_window", "a"): 2, ("missing_time", "a"): 1}
    assert shown(windowed(times[:1], "NA")) == ["missing_anchor"]


def test_whole_days_are_counted_between_bare_dates():
    days = [f"2025-03-0{day}" for day in (1, 2, 3, 4)]
    assert shown(windowed(days, days[1], (0, 24))) == ["outside_window", 1, 1, "outside_window"]


@pytest.mark.parametrize(
    ("time", "anchor", "cause"),
    [
        ("2025-03-01", "2025-03-01 08:00", "no time of day"),
        ("2025-03-01T08:30Z", "2025-03-01 08:00", '"time_zone"'),
        ("2025-03-01 08:30 CST", "2025-03-01 08:00 UTC", '"time_zone"'),
        ("03/01/2025 08:30", "2025-03-01 08:00", '"date_order"'),
    ],
)
def test_a_result_that_may_be_in_the_window_is_refused_with_the_cause(time, anchor, cause):
    code, rows, message = refusal(shown, windowed([time], anchor))
    assert (code, rows, cause in message) == ("invalid_time", [1], True)
    assert shown(windowed([time.replace("2025", "2024")], anchor)) == ["outside_window"]


def test_a_stated_zone_settles_offsets_and_summer_time():
    times = ["2025-03-30T00:30Z", "2025-03-30 04:30", "2025-03-30T04:30Z"]
    table = windowed(times, "2025-03-30 01:00", time_zone="Europe/Berlin")
    assert shown(table) == [1, 1, "outside_window"]
    assert instants(["2025-01-01 06:00 CST"], time_zone="America/Chicago")[0].hour == 12
    assert refusal(windowed, times, times[0], time_zone="Berlin")[0] == "invalid_spec"


def test_a_subject_has_one_anchor():
    data = [
        {"id": 1, "test": "a", "result": 1, "when": day, "admitted": day}
        for day in ("2025-03-01", "2025-04-01")
    ]
    layout = LAYOUT | {"window": {"anchor": "admitted", "to_hours": 24}}
    assert refusal(table_of, data, long=layout)[:2] == ("conflicting_values", [2])
