import math
import uuid
from decimal import Decimal

import pyarrow as pa
import pytest

from roclab.limits import Limits
from roclab.tables.stored import pack_sheet
from tests.tables.reading import labels, parquet, refusal, shown, table_of
from tests.tables.test_stored import reopened, sheet_of


@pytest.mark.parametrize(
    "cells",
    [
        pa.array([0.1, 2, math.nan]),
        pa.array([0.1, 2, None], pa.float32()),
        pa.array([Decimal("0.10"), Decimal(2), None]),
        pa.array(["0.1", "2", None], pa.large_string()),
        pa.array(["0,1", "2", None]).dictionary_encode(),
        pa.array([b"0.1", b"2", None]),
    ],
    ids=lambda cells: str(cells.type),
)
def test_each_type_of_number_gives_the_same_doubles(cells):
    content = parquet({"nested": [{"p": 1, "q": [2]}] * 3, "a": cells}, row_group_size=2)
    assert shown(table_of(content)) == [0.1, 2, "missing"]


@pytest.mark.parametrize("cells", [[True, False, None], [1, 0, None], [1.0, 0.0, math.nan]])
def test_labels_match_across_types(cells):
    assert labels(table_of(parquet({"y": cells}))) == [1, 0, None]


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        ([2**62 + 1, 2**62], (str(2**62), str(2**62 + 1))),
        ([1e15, 7.0], ("1000000000000000", "7")),
        (pa.array([uuid.UUID(int=1).bytes] * 2, pa.uuid()), (str(uuid.UUID(int=1)),)),
    ],
)
def test_ids_keep_every_digit(cells, names):
    assert table_of(parquet({"id": cells})).identifiers("id", pointer="").names == names


@pytest.mark.parametrize(
    ("cells", "fault"),
    [
        ([[1], [2]], ("invalid_cell", [1, 2])),
        ([b"1", b"\xff"], ("invalid_cell", [1, 2])),
    ],
)
def test_what_is_no_result_is_refused(cells, fault):
    assert refusal(shown, table_of(parquet({"a": cells})))[:2] == fault


def test_too_many_rows_are_refused_from_the_footer():
    content = parquet({"a": pa.repeat(0, 10**6)})
    assert refusal(table_of, content, limits=Limits(rows=10**5))[0] == "limit_exceeded"


@pytest.mark.parametrize(
    "options", [{}, {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}]
)
def test_a_repeated_long_text_counts_at_its_full_size(options):
    content = parquet({"y": ["x" * 10_000] * 1000}, **options)
    table = table_of(content, limits=Limits(inflated_bytes=10**6))
    assert refusal(labels, table)[0] == "limit_exceeded"


def test_a_file_that_is_cut_short_is_refused():
    assert refusal(table_of, parquet({"a": [1]})[:-20])[0] == "unreadable_file"


def test_a_binary_column_that_is_not_used_does_no_harm():
    content = parquet({"a": [1, 2], "image": [b"\xff\xd8", b"\x89"]})
    assert shown(table_of(content)) == [1, 2]
    assert shown(reopened(pack_sheet(sheet_of(content), None))) == [1, 2]


def test_a_time_with_a_zone_is_kept_in_utc():
    times = pa.array([3600], pa.timestamp("s", "Europe/Berlin"))
    assert labels(table_of(parquet({"y": times}))) == ["1970-01-01 01:00:00.000Z"]
