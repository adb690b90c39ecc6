import json

import pytest

from tests.service.calls import KEY_ENTRIES, bearer, quick_spec

pytestmark = pytest.mark.slow


def test_the_log_says_which_key_did_what_even_when_it_leaves_out_requests(start_roclab):
    api = start_roclab("api", api_keys=KEY_ENTRIES, api_processes=1, log_level="WARNING")

    def call(method, path, body=None, key="lab"):
        answer = api.client.request(method, f"/v1/{path}", json=body, headers=bearer(key))
        return answer.json() if answer.headers.get("Content-Type") == "application/json" else None

    spec = quick_spec(20_000)  # large enough for a child process
    data = spec.pop("data") | {"name": ["Jane Doe"] * 20_000}
    dataset = call("POST", "datasets", {"data": data})["id"]
    job = call("POST", "jobs", spec | {"dataset": dataset})["id"]
    batch = call("POST", "batches", {"studies": [{"id": "Jane"} | quick_spec()]}, "ward")
    call("GET", f"jobs/{job}")
    call("GET", f"jobs/{job}", key="ward")
    call("GET", "jobs/Jane")
    call("POST", f"jobs/{job}/cancel")
    call("GET", f"batches/{batch['id']}/summary.csv", key="ward")
    call("GET", f"datasets/{dataset}")
    call("DELETE", f"jobs/{job}")
    call("DELETE", f"datasets/{dataset}")
    call("DELETE", f"batches/{batch['id']}", key="ward")

    lines = [json.loads(line) for line in api.log.splitlines() if '"roclab.audit"' in line]
    assert [(line["key"], line["action"], line["kind"], line["id"]) for line in lines] == [
        ("lab", "made", "dataset", dataset),
        ("lab", "read", "dataset", dataset),
        ("lab", "made", "job", job),
        ("ward", "made", "job", batch["items"][0]["job"]),
        ("ward", "made", "batch", batch["id"]),
        ("lab", "read", "job", job),
        ("lab", "canceled", "job", job),
        ("ward", "read", "batch", batch["id"]),
        ("lab", "read", "dataset", dataset),
        ("lab", "erased", "job", job),
        ("lab", "erased", "dataset", dataset),
        ("ward", "erased", "batch", batch["id"]),
    ]
    assert all(line["request_id"] for line in lines)
    assert "jane" not in api.log.lower()
