"""Limits under a cap: each API process may map only a little more than it has when idle."""

import gzip
import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.service.calls import JSON, problem, quick_spec
from tests.service.large_specs import cap_memory
from tests.support.processes import Roclab

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's prlimit"),
]

MB = 2**20
BODY_BYTES = 16 * MB  # an eighth of the default limits, to stay quick
HEADROOM = 600 * MB


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    settings = {"max_body_bytes": BODY_BYTES, "max_inflated_bytes": 8 * BODY_BYTES}
    with Roclab(tmp_path_factory.mktemp("capped"), "api", api_processes=1, **settings) as running:
        yield running


def at_once(api, bodies, headers=JSON):
    """The answers to bodies that are sent together, by a process that survives them."""
    [process] = api.children()
    cap_memory(process, HEADROOM)
    with ThreadPoolExecutor(len(bodies)) as pool:
        posts = [
            pool.submit(api.client.post, "/v1/analyses", content=body, headers=headers)
            for body in bodies
        ]
    assert api.children() == [process]
    return [post.result() for post in posts]


def test_many_largest_requests_at_once_take_turns(api):
    spec = quick_spec(1000)
    rows = [{"ill": a, "marker": b} for a, b in zip(*spec["data"].values(), strict=True)]
    body = json.dumps(spec | {"data": rows * 515}).encode()
    assert 0.95 * BODY_BYTES < len(body) <= BODY_BYTES
    assert [answer.status_code for answer in at_once(api, [body] * 10)] == [200] * 10


def test_gzip_bombs_are_stopped_at_the_limit(api):
    bomb = gzip.compress(b" " * 4 * MB) * 1000
    for answer in at_once(api, [bomb] * 10, JSON | {"Content-Encoding": "gzip"}):
        assert problem(answer, 413)["code"] == "body_too_large"


def test_json_that_would_swell_is_refused_unparsed(api):
    bodies = [b"[" * BODY_BYTES, b"[" + b"[]," * (BODY_BYTES // 3 - 2) + b"0]"] * 5
    for answer in at_once(api, bodies):
        assert problem(answer, 422)["code"] == "limit_exceeded"


@pytest.mark.parametrize(
    ("change", "setting"),
    [
        ({"bootstrap": {"replicates": 10**9}}, "REPLICATES"),
        ({"data": {f"c{number}": [1] for number in range(51_001)}}, "COLUMNS"),
        (
            {
                "data": {"ill": [0, 1] * 5000, "marker": [1] * 10_000, "site": [*range(10_000)]},
                "group": "site",
            },
            "CURVES",
        ),
    ],
    ids=["replicates", "columns", "curves"],
)
def test_a_small_request_for_much_work_is_refused_by_name(api, change, setting):
    cap_memory(*api.children(), HEADROOM)
    answer = api.client.post("/v1/jobs", json=quick_spec() | change)
    assert f"ROCLAB_MAX_{setting}" in problem(answer, 422)["detail"]


def test_running_out_of_memory_fails_only_that_request(start_roclab):
    api = start_roclab("api", api_processes=1)
    body = b"[" + b"0.5," * 3_500_000 + b"0]"
    cap_memory(*api.children(), 60 * MB)
    answer = api.client.post("/v1/analyses", content=body, headers=JSON)
    assert problem(answer, 413)["code"] == "out_of_memory"
    assert api.client.post("/v1/analyses", json=quick_spec()).status_code == 200
