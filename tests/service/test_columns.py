"""Long columns of decimals, which are parsed apart from the rest of a body."""

import json

import numpy as np
import orjson
import pytest

from benchmarks.inputs import as_json, as_parquet, spec, study
from roclab_service.http.columns import PIECE_BYTES, parse_with_arrays
from roclab_service.http.outline import LONG_LIST, outline
from tests.service.calls import bearer

DECIMALS = np.random.default_rng(1).normal(size=15_000).tolist()


def parsed(text):
    long_lists = outline(text).long_lists
    assert long_lists
    return parse_with_arrays(text, long_lists)


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize(
    "odd", [None, 7, -0.0, 1e-320, 1.7e308, 2**60 + 1, True, False, "<1", [1.5], {}]
)
def test_a_body_has_the_values_that_a_plain_parse_gives(odd, indent):
    ids, text = [2**60 + k for k in range(15_000)], json.dumps(DECIMALS)
    data = {"a": [*DECIMALS, odd], "b": [odd, *DECIMALS], "c": DECIMALS, "id": ids, text: [text]}
    nested = [{"data": {"data": {"a": DECIMALS}}}, {"data": {"resourceType": "x", "a": DECIMALS}}]
    body = {"studies": [{"data": data}, {"data": [DECIMALS]}], "horizons": DECIMALS}
    body["samples"] = nested
    found = parsed(json.dumps(body, indent=indent).encode())
    columns = found["studies"][0]["data"]
    assert isinstance(columns["c"], np.ndarray)
    assert isinstance(columns["a"], np.ndarray) == (repr(odd) in ("None", "7", "-0.0", "1e-320"))
    assert (found["horizons"], found["samples"]) == (DECIMALS, nested)
    assert orjson.loads(as_json(found).content) == body


@pytest.mark.parametrize("fault", ["", ",", "NaN", "01", "1.", "1 2", "1e999", "nul", "]"])
def test_a_fault_anywhere_in_a_column_is_left_to_the_plain_parse(fault):
    cells = ["0.5"] * (LONG_LIST // 4 + 2)
    for place in (0, *range(PIECE_BYTES // 4 - 1, PIECE_BYTES // 4 + 3), len(cells)):
        column = ",".join([*cells[:place], fault, *cells[place:]])
        text = f'{{"data": {{"a": [{column}], "b": {DECIMALS}}}}}'.encode()
        assert parsed(text) is None


def test_a_column_that_a_repeated_key_hides_is_still_checked():
    assert parsed(f'{{"data": {{"a": {DECIMALS[:-1]}'[:-1].encode() + b',], "a": []}}') is None


def test_a_study_has_one_result_however_its_columns_are_parsed(guarded):
    data = study(16_000)
    data["m1"][::50] = np.nan
    headers = bearer("lab") | {"Content-Type": "application/json"}
    as_arrays, plain = (
        guarded.client.post("/v1/analyses", content=as_json(spec(data=data)).content, headers=own)
        for own in (headers, headers | {"Idempotency-Key": "1"})
    )
    assert as_arrays.json()["curves"][0]["cases"]["excluded"] == 320
    assert as_arrays.json() == plain.json()


def test_a_preview_shows_the_first_numbers_of_arrays_and_of_parquet(guarded):
    data = {"a": np.arange(40_000) + 0.5}
    for body in (
        {"json": {"data": {"a": data["a"].tolist()}}},
        {"files": {"file": as_parquet(data)}},
    ):
        answer = guarded.client.post("/v1/datasets/preview", headers=bearer("lab"), **body)
        assert answer.json()["cells"][0][:3] == ["0.5", "1.5", "2.5"]
