import json
import time
import uuid
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

import pytest

from tests.service.calls import JSON, bearer, problem, quick_spec
from tests.support.studies import synthetic_spec

LAB = bearer("lab")


@pytest.mark.parametrize("key", ["bootstrap", "compare"])
def test_the_quick_route_sends_slow_work_to_jobs(service, key):
    spec = quick_spec() | {key: {}}
    spec["markers"] = [*spec["markers"], {"column": "marker", "direction": "lower", "name": "low"}]
    document = problem(service.client.post("/v1/analyses", json=spec), 422)
    assert (document["code"], document["errors"][0]["pointer"]) == ("needs_job", f"/{key}")
    assert "/v1/jobs" in document["detail"]


def test_a_job_holds_the_quick_figures_at_once_and_the_band_in_the_end(any_service):
    client = any_service.client
    quick = client.post("/v1/analyses", json=quick_spec()).json()["curves"][0]
    accepted = client.post("/v1/jobs", json=synthetic_spec(40))
    assert accepted.status_code == 202
    assert accepted.json()["result"]["curves"][0]["auc"] == quick["auc"]

    ended = client.get(accepted.headers["Location"], params={"wait": 30})
    assert (ended.json()["status"], ended.json()["progress"]) == ("succeeded", 1)
    assert len(ended.json()["result"]["curves"][0]["band"]["lower"]) == 101
    assert "Retry-After" not in ended.headers

    assert client.delete(accepted.headers["Location"]).status_code == 204
    assert problem(client.get(accepted.headers["Location"]), 404)["code"] == "not_found"


def test_a_submission_can_wait_for_its_result(service):
    answer = service.client.post("/v1/jobs?wait=30", json=synthetic_spec(40))
    assert (answer.status_code, answer.json()["status"]) == (202, "succeeded")


def test_jobs_are_listed_in_pages_newest_first(service):
    made = [service.client.post("/v1/jobs", json=quick_spec()).json()["id"] for _ in range(3)]
    first = service.client.get("/v1/jobs?limit=2").json()
    second = service.client.get(f"/v1/jobs?limit=1&cursor={first['next_cursor']}").json()
    assert [job["id"] for job in first["jobs"] + second["jobs"]] == made[::-1]


def test_a_retry_is_known_by_its_meaning_not_its_bytes(service):
    spec, headers = quick_spec(), JSON | {"Idempotency-Key": str(uuid.uuid4())}
    first, again, other = (
        service.client.post("/v1/jobs", content=body, headers=headers)
        for body in (
            json.dumps(spec),
            json.dumps(spec, indent=1, sort_keys=True),
            json.dumps(spec | {"confidence": 0.9}),
        )
    )
    assert (again.status_code, again.json()["id"]) == (202, first.json()["id"])
    assert problem(other, 422)["code"] == "idempotency_key_reused"


def test_a_retried_upload_is_known_whatever_its_boundary(service):
    spec = {"spec": json.dumps(quick_spec() | {"data": None})}
    headers = {"Idempotency-Key": str(uuid.uuid4())}
    first, again, other = (
        service.client.post("/v1/jobs", data=spec, files={"file": table}, headers=headers)
        for table in ["ill,marker\n0,1\n1,2\n"] * 2 + ["ill,marker\n0,1\n1,3\n"]
    )
    assert again.json()["id"] == first.json()["id"]
    assert problem(other, 422)["code"] == "idempotency_key_reused"


def test_a_callback_must_be_listed(service):
    query = {"callback_url": f"{service.url}/healthz"}
    answer = service.client.post("/v1/jobs", params=query, json=quick_spec())
    assert problem(answer, 422)["code"] == "callback_not_allowed"


def test_a_long_poll_is_cut_to_the_limit_and_says_when_to_ask_again(guarded):
    path = guarded.client.post("/v1/jobs", json=quick_spec(), headers=LAB).headers["Location"]
    started = time.monotonic()
    answer = guarded.client.get(path, params={"wait": 1000}, headers=LAB)
    assert time.monotonic() - started >= 2
    assert (answer.json()["status"], answer.headers["Retry-After"]) == ("queued", "1")


def test_long_polls_are_capped_and_leave_room_for_other_work(guarded):
    client = guarded.client
    path = client.post("/v1/jobs", json=quick_spec(), headers=LAB).headers["Location"]
    with ThreadPoolExecutor(3) as pool:
        polls = [pool.submit(client.get, f"{path}?wait=2", headers=LAB) for _ in range(3)]
        [refused], waiting = wait(polls, return_when=FIRST_COMPLETED)
        assert "ROCLAB_MAX_LONG_POLLS" in problem(refused.result(), 429)["detail"]
        assert client.post("/v1/analyses", json=quick_spec(), headers=LAB).status_code == 200
        assert client.post("/v1/jobs?wait=2", json=quick_spec(), headers=LAB).status_code == 202
        assert client.post(f"{path}/cancel", headers=LAB).json()["status"] == "canceled"
        assert [poll.result().json()["status"] for poll in waiting] == ["canceled"] * 2


def test_stopping_answers_the_long_polls_instead_of_dropping_them(start_roclab):
    api = start_roclab("api")
    path = api.client.post("/v1/jobs", json=quick_spec()).headers["Location"]
    with ThreadPoolExecutor(1) as pool:
        poll = pool.submit(api.client.get, f"{path}?wait=60")
        time.sleep(0.5)
        assert api.stop() == 0
        assert poll.result().json()["status"] == "queued"


def test_without_its_store_the_api_starts_and_still_analyses(start_redis, start_roclab):
    redis = start_redis()
    redis.stop()
    client = start_roclab("api", redis_url=redis.url).client
    assert client.post("/v1/analyses", json=quick_spec()).status_code == 200
    for answer in (client.post("/v1/jobs", json=quick_spec()), client.get("/readyz")):
        assert problem(answer, 503)["code"] == "store_unavailable"
        assert answer.headers["Retry-After"]
    assert "roclab_store_up 0" in client.get("/metrics").text
