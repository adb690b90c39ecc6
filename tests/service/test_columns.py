"""Long columns of decimals or digits, which are parsed apart from the rest of a body."""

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


@pytest.mark.parametrize("fault", ["", ",", "1 2", "01", "-", "x"])
def test_a_fault_among_digits_is_left_to_the_plain_parse(fault):
    cells = ["1"] * LONG_LIST
    for place in (0, 7, len(cells)):
        column = ",".join([*cells[:place], fault, *cells[place:]])
        assert parsed(f'{{"data": {{"a": [{column}]}}}}'.encode()) is None


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("odd", [0, 9, 10, -1, None, True])
def test_digits_have_the_values_that_a_plain_parse_gives(odd, indent):
    digits = [*np.random.default_rng(1).integers(10, size=LONG_LIST).tolist(), odd]
    column = parsed(json.dumps({"data": {"a": digits}}, indent=indent).encode())["data"]["a"]
    assert isinstance(column, list) == (repr(odd) not in ("0", "9"))
    assert repr(column if isinstance(column, list) else column.to_pylist()) == repr(digits)


@pytest.mark.slow
@pytest.mark.parametrize(
    "keys",
    [
        {"group": "d", "count": "e"},
        {"cluster": "d", "where": [{"column": "e", "in": [1, 2, 3]}]},
        {"weight": "e", "split": {"column": "d", "derivation": [0, 1], "validation": 2}},
        {"markers": [{"column": "d", "direction": "lower", "levels": list(range(10))}]},
        {"markers": [{"column": "y", "positive": 1}], "missing": [9], "group": "d"},
        {"models": [{"name": "m", "predictors": ["d", "e", "m1"], "categorical": ["e"]}]},
        {"markers": [], "screen": {"direction": "higher"}},
    ],
)
def test_arrays_serve_in_any_role_in_jobs_batches_and_datasets(service, keys):
    rng, rows = np.random.default_rng(1), LONG_LIST // 2 + 1
    data = study(rows) | {"d": rng.integers(10, size=rows), "e": rng.integers(1, 4, size=rows)}
    own = spec(points="none") | keys

    def post(path, body, **headers):
        headers |= {"Content-Type": "application/json"}
        answer = service.client.post(path, content=as_json(body).content, headers=headers)
        return answer.raise_for_status().json()

    def figures(result):
        return result | {"provenance": result["provenance"]["input_sha256"]}

    plain = figures(post("/v1/analyses", own | {"data": data}, **{"Idempotency-Key": "1"}))
    dataset = post("/v1/datasets", {"data": data})["id"]
    batch = post("/v1/batches", {"studies": [{"id": "a", "data": data, **own}]})
    of_batch = {"links": {"self": f"/v1/jobs/{batch['items'][0]['job']}"}}
    assert figures(post("/v1/analyses", own | {"dataset": dataset})) == plain
    for job in (post("/v1/jobs", own | {"data": data}), of_batch):
        assert figures(service.finished(job)["result"]) == plain


def test_a_preview_shows_the_first_numbers_of_arrays_and_of_parquet(guarded):
    data = {"a": np.arange(40_000) + 0.5}
    for body in (
        {"json": {"data": {"a": data["a"].tolist()}}},
        {"files": {"file": as_parquet(data)}},
    ):
        answer = guarded.client.post("/v1/datasets/preview", headers=bearer("lab"), **body)
        assert answer.json()["cells"][0][:3] == ["0.5", "1.5", "2.5"]
