"""One key uses all that it may of one API process. The other key must not have to wait for it.

The first key never lets go, so a test that passes needs no clock.
"""

import gzip
import json
import socket
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

import httpx
import psutil
import pytest

from tests.service.calls import KEY_ENTRIES, bearer, connect, post_head, problem, quick_spec
from tests.support.processes import Roclab, eventually

pytestmark = pytest.mark.slow

LAB, WARD = bearer("lab"), bearer("ward")
LARGE = quick_spec(50_000)
WIDE = quick_spec(2000) | {"markers": quick_spec()["markers"] * 400}  # 9 MB, more than buffers hold
SLOW = WIDE | {"cutoffs": [{"method": "closest_to_corner"}] * 25}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with Roclab(
        tmp_path_factory.mktemp("shared"),
        "api",
        api_keys=KEY_ENTRIES,
        api_processes=1,
        max_inflated_bytes=2**29,
        max_open_requests=12,
        max_long_polls=2,
        max_wait_seconds=600,
        socket_timeout=600,
    ) as running:
        yield running


def others_get_on(api):
    for spec in (quick_spec(), LARGE):
        assert api.client.post("/v1/analyses", json=spec, headers=WARD).status_code == 200


def start_request(api, cleanup, spec, path="/v1/analyses"):
    body = json.dumps(spec).encode()
    connection = cleanup.enter_context(connect(api))
    connection.sendall(post_head("lab", f"Content-Length: {len(body)}", path) + body)
    return connection


def forker_of(api):
    [process] = api.children()
    return min(process.children(), key=psutil.Process.create_time)


def test_unfinished_uploads(api, cleanup):
    for _ in range(2):
        connection = cleanup.enter_context(connect(api))
        connection.sendall(post_head("lab", "Transfer-Encoding: chunked") + b"4000000\r\n")
        connection.sendall(b" " * 20_000_000)
    others_get_on(api)


def test_answers_that_are_not_read(api, cleanup):
    for _ in range(5):
        assert start_request(api, cleanup, WIDE).recv(12, socket.MSG_PEEK) == b"HTTP/1.1 200"
    others_get_on(api)


def test_open_requests(api, cleanup):
    def refusal():
        cleanup.enter_context(connect(api)).sendall(post_head("lab", "Content-Length: 9"))
        answer = api.client.get("/v1/jobs", headers=LAB)
        return answer.is_error and problem(answer, 429)["detail"]

    assert "ROCLAB_MAX_OPEN_REQUESTS" in eventually(refusal)
    others_get_on(api)
    cleanup.close()
    eventually(lambda: api.client.get("/v1/jobs", headers=LAB).is_success)


def test_long_polls(api):
    ours, theirs = (
        api.client.post("/v1/jobs", json=quick_spec(), headers=key).headers["Location"]
        for key in (LAB, WARD)
    )
    with ThreadPoolExecutor(3) as pool:
        polls = [pool.submit(api.client.get, f"{ours}?wait=60", headers=LAB) for _ in range(3)]
        [refused], _ = wait(polls, return_when=FIRST_COMPLETED)
        answer = api.client.get(f"{theirs}?wait=0.01", headers=WARD)
        api.client.post(f"{ours}/cancel", headers=LAB)
    assert problem(refused.result(), 429)["code"] == "too_many_long_polls"
    assert answer.status_code == 200


def test_large_requests_run_apart_and_one_that_is_killed_fails_alone(api, cleanup):
    forker, stopped = forker_of(api), set()
    eventually(lambda: not forker.children())
    for _ in range(2):
        start_request(api, cleanup, SLOW)

    def stop_children():
        for child in set(forker.children()) - stopped:
            child.suspend()
            cleanup.callback(lambda child=child: child.is_running() and child.kill())
            stopped.add(child)
        return stopped

    eventually(stop_children)
    others_get_on(api)
    next(iter(stopped)).kill()
    eventually(lambda: '"status":503' in api.log)


def test_a_small_packed_file_does_not_wait_for_the_shared_memory(api, cleanup):
    forker = forker_of(api)
    eventually(lambda: not forker.children())
    start_request(api, cleanup, SLOW)
    [child] = eventually(forker.children)
    child.suspend()
    cleanup.callback(child.kill)
    spec = {key: value for key, value in quick_spec().items() if key != "data"}
    parts = {"file": gzip.compress(b"ill,marker\n1,2\n0,1\n"), "spec": json.dumps(spec)}
    assert api.client.post("/v1/analyses", files=parts, headers=WARD).status_code == 200


def test_a_stuck_renderer(api, cleanup):
    path = "/v1/analyses/plots/roc.svg"
    assert api.client.post(path, json=quick_spec(), headers=LAB).status_code == 200
    [renderer] = set(api.children()[0].children()) - {forker_of(api)}
    renderer.suspend()
    cleanup.callback(renderer.resume)
    for _ in range(4):
        start_request(api, cleanup, quick_spec(), path)
    others_get_on(api)
    assert api.client.post(path, json=LARGE, headers=WARD).status_code == 200


def test_a_child_process_gives_the_same_answers_and_ends_with_its_parent(start_roclab, service):
    api = start_roclab("api", api_keys=KEY_ENTRIES, api_processes=1)
    for path, spec in [
        ("/v1/analyses", LARGE),
        ("/v1/analyses", LARGE | {"confidence": 95}),
        ("/v1/analyses/cases.csv", LARGE),
    ]:
        apart, within = (each.client.post(path, json=spec, headers=LAB) for each in (api, service))
        assert (apart.status_code, apart.content) == (within.status_code, within.content)
        assert apart.headers["Content-Type"] == within.headers["Content-Type"]
    forker = forker_of(api)
    forker.parent().kill()
    eventually(lambda: not forker.is_running() or forker.status() == psutil.STATUS_ZOMBIE)

    eventually(lambda: api.children() and api.children()[0].children())
    forker_of(api).kill()
    eventually(lambda: _succeeds(api))


def _succeeds(api):
    try:
        return api.client.post("/v1/analyses", json=LARGE, headers=LAB).is_success
    except httpx.TransportError:
        return False


def test_a_child_process_can_submit_to_redis_and_serve_many_readers(start_redis, start_roclab):
    processes = {"api_processes": 1, "worker_processes": 1}
    client = start_roclab(redis_url=start_redis().url, api_keys=KEY_ENTRIES, **processes).client
    batch = {"studies": [{"id": "wide"} | WIDE]}
    job, batch = (
        client.post(f"/v1/{route}?wait=60", json=body, headers=LAB)
        for route, body in (("jobs", WIDE), ("batches", batch))
    )
    assert (job.status_code, job.json()["status"]) == (202, "succeeded")
    with ThreadPoolExecutor(8) as pool:
        read = pool.map(lambda _: client.get(job.headers["Location"], headers=LAB), range(8))
        assert {answer.content for answer in read} == {job.content}
    line = client.get(f"{batch.headers['Location']}/results.ndjson", headers=LAB).json()
    assert line["result"]["curves"] == job.json()["result"]["curves"]
