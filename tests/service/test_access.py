import os

import pytest

from roclab.settings import SetupError
from roclab_service.options import HttpOptions
from tests.service.calls import KEY_ENTRIES, KEYS, bearer, problem, quick_spec, roclab


@pytest.mark.parametrize(
    "authorization",
    ["", "Bearer", "Bearer wrong", f"Basic {KEYS['lab']}", f"Bearer {KEY_ENTRIES[4:68]}"],
)
@pytest.mark.parametrize("path", ["/v1/jobs", "/v1/jobs/1", "/%761/jobs", "/metrics"])
def test_only_key_holders_get_in(guarded, path, authorization):
    answer = guarded.client.get(path, headers={"Authorization": authorization})
    assert problem(answer, 401)["code"] == "unauthorized"
    assert answer.headers["WWW-Authenticate"] == "Bearer"


@pytest.mark.parametrize("path", ["//v1/jobs", "/docs/../v1/jobs", "/V1/jobs", "/v1%2Fjobs"])
def test_no_spelling_of_a_path_gets_round_the_key(guarded, path):
    answer = guarded.client.get(guarded.url, extensions={"target": path.encode()})
    assert answer.status_code in (401, 404)


@pytest.mark.parametrize("path", ["/healthz", "/docs", "/openapi.json"])
def test_health_and_the_description_need_no_key(guarded, path):
    assert guarded.client.get(path, headers={"Host": "roclab.example"}).status_code == 200


@pytest.mark.parametrize(
    ("resource", "body", "parts"),
    [
        ("jobs", quick_spec(), ["GET", "POST /cancel", "DELETE"]),
        ("datasets", {"data": quick_spec()["data"]}, ["GET", "DELETE"]),
        (
            "batches",
            {"studies": [{"id": "a"} | quick_spec()]},
            ["GET", "GET /results.ndjson", "GET /summary.csv", "POST /cancel", "DELETE"],
        ),
    ],
    ids=["jobs", "datasets", "batches"],
)
def test_another_keys_id_does_not_exist(guarded, resource, body, parts):
    made = guarded.client.post(f"/v1/{resource}", json=body, headers=bearer("lab"))
    assert guarded.client.get("/v1/jobs", headers=bearer("ward")).json()["jobs"] == []
    for method, _, suffix in (part.partition(" ") for part in parts):
        path = made.headers["Location"] + suffix
        problem(guarded.client.request(method, path, headers=bearer("ward")), 404)
        assert guarded.client.request(method, path, headers=bearer("lab")).is_success


def test_another_keys_dataset_cannot_be_analysed(guarded):
    spec, post = quick_spec(), guarded.client.post
    dataset = post("/v1/datasets", json={"data": spec.pop("data")}, headers=bearer("lab")).json()
    spec["dataset"] = dataset["id"]
    assert post("/v1/analyses", json=spec, headers=bearer("lab")).status_code == 200
    refused = post("/v1/analyses", json=spec, headers=bearer("ward"))
    assert problem(refused, 422)["code"] == "unknown_dataset"


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"Host": "roclab.example"}, "foreign_host"),
        ({"Host": "localhost.example"}, "foreign_host"),
        ({"Host": "127.0.0.1.example:80"}, "foreign_host"),
        ({"Origin": "https://roclab.example"}, "foreign_origin"),
        ({"Origin": "http://127.0.0.1:1"}, "foreign_origin"),
        ({"Origin": "null"}, "foreign_origin"),
    ],
)
def test_without_keys_other_sites_are_refused(service, headers, code):
    assert problem(service.client.get("/v1/jobs", headers=headers), 403)["code"] == code


@pytest.mark.parametrize("host", ["localhost:9000", "127.0.0.1", "[::1]:8000"])
def test_without_keys_the_services_own_pages_get_in(service, host):
    headers = {"Host": host, "Origin": f"http://{host}"}
    assert service.client.get("/v1/jobs", headers=headers).status_code == 200


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "127.0.0.1.example", "0"])
def test_only_keys_allow_an_address_beyond_loopback(host):
    with pytest.raises(SetupError, match="loopback only"):
        HttpOptions(host=host)
    assert HttpOptions(host=host, api_keys=tuple(KEY_ENTRIES.split(","))).host == host


@pytest.mark.slow
def test_a_key_set_in_place_of_its_entry_stops_the_start_and_is_not_echoed():
    ran = roclab("api", env=os.environ | {"ROCLAB_API_KEYS": "a-secret-key"})
    assert ran.returncode == 2
    assert "roclab key NAME" in ran.stderr
    assert "a-secret-key" not in ran.stderr


def test_new_keys_work_and_those_of_one_name_share_a_rate(start_roclab):
    first, second, other = (
        dict(line.split("=") for line in roclab("key", name).stdout.splitlines() if line[0] != "#")
        for name in ("lab", "lab", "ward")
    )
    entries = ",".join(made["ROCLAB_API_KEYS"] for made in (first, second, other))
    api = start_roclab("api", api_keys=entries, max_requests_per_minute=2, max_queue_depth=1)

    def submit(made):
        headers = {"Authorization": f"Bearer {made['ROCLAB_API_KEY']}", "Connection": "close"}
        return api.client.post("/v1/jobs", json=quick_spec(), headers=headers)

    assert submit(first).status_code == 202
    for made, setting in [(second, "QUEUE_DEPTH"), (first, "PER_MINUTE")]:
        answer = submit(made)
        assert setting in problem(answer, 429)["detail"]
        assert int(answer.headers["Retry-After"]) > 0
    assert submit(other).status_code == 202
    assert first["ROCLAB_API_KEY"] not in api.log + entries
