"""Stores that commit 9f63c52 wrote, in version 1 of the format, open whole."""

import json
import lzma
from itertools import product
from pathlib import Path

import pytest

from tests.support.processes import RedisServer, Roclab

pytestmark = pytest.mark.slow

FIXTURES = Path(__file__).with_name("version-1")
# These follow from the data alone. Limits and p-values depend on the release's methods.
STABLE = {"estimate", "tp", "fp", "tn", "fn", "threshold", "marker", "group", "seed", "replicates"}


def fixture(name):
    return lzma.decompress((FIXTURES / f"{name}.xz").read_bytes())


@pytest.fixture(scope="module", params=["sqlite", "redis"])
def upgraded(request, tmp_path_factory):
    """Today's service on an old store, and what was put into that store."""
    folder, made = tmp_path_factory.mktemp("upgrade"), json.loads(fixture(f"{request.param}.json"))
    if request.param == "sqlite":
        (folder / "jobs.sqlite3").write_bytes(fixture("jobs.sqlite3"))
        with Roclab(folder, data_dir=folder) as service:
            yield service, made
    else:
        request.getfixturevalue("needs_redis")
        (folder / "appendonly.aof").write_bytes(fixture("appendonly.aof"))
        with RedisServer(folder) as redis, Roclab(folder, redis_url=redis.url) as service:
            yield service, made


def leaves(node, path=()):
    if isinstance(node, dict | list):
        for key, value in node.items() if isinstance(node, dict) else enumerate(node):
            yield from leaves(value, (*path, key))
    elif node is not None:
        yield path, node


def assert_holds(new, old, names=None):
    """Every value of the old document, or each with one of these names, is in the new one."""
    wanted = {path: value for path, value in leaves(old) if not names or path[-1] in names}
    found = dict(leaves(new))
    assert wanted
    for path, value in wanted.items():
        assert found.get(path) == (pytest.approx(value) if type(value) is float else value), path


def test_what_had_ended_reads_as_it_did(upgraded):
    service, made = upgraded
    ended = [each for each in made if each["stored"].get("status") not in ("queued", "running")]
    assert len(ended) >= 13
    for each in ended:
        assert_holds(service.client.get(each["path"]).json(), each["stored"])


def test_queued_and_half_done_work_finishes_with_the_same_estimates(upgraded):
    service, made = upgraded
    unfinished = [each for each in made if each["stored"].get("status") in ("queued", "running")]
    assert sum(0 < each["stored"]["progress"] < 1 for each in unfinished) >= 5
    for each in unfinished:
        document = service.finished(each["stored"])
        assert document["status"] == "succeeded", (each["key"], document.get("error"))
        if "results" in each:
            lines = service.client.get(document["links"]["results"]).text.splitlines()
            assert_holds([json.loads(line)["result"] for line in lines], each["results"], STABLE)
        else:
            assert_holds(document["result"], each["result"], STABLE)


def test_old_results_can_be_drawn_and_summarised(upgraded):
    service, made = upgraded
    for each in made:
        if each["key"].startswith("finished"):
            for name in {"report", "plot", "points", "summary"} & each["stored"]["links"].keys():
                answer = service.client.get(each["stored"]["links"][name])
                assert answer.status_code == 200, (each["key"], name)


def test_old_datasets_can_be_analysed(upgraded):
    service, made = upgraded
    job = next(each for each in made if each["key"] == "finished model")
    for dataset in (each for each in made if each["post"] == "/v1/datasets"):
        spec = {key: value for key, value in job["body"].items() if key != "data"}
        again = service.run_job(spec | {"dataset": dataset["stored"]["id"]})
        assert_holds(again["result"], job["result"], STABLE)


def test_idempotency_keys_still_stand_for_their_jobs_and_batches(upgraded):
    service, made = upgraded
    for each, spelling in product(made, ["{}", '"{}"']):
        if each["post"] != "/v1/datasets":
            headers = {"Idempotency-Key": spelling.format(each["key"])}
            answer = service.client.post(each["post"], json=each["body"], headers=headers)
            assert answer.json()["id"] == each["stored"]["id"]


def test_old_jobs_are_listed(upgraded):
    service, made = upgraded
    listed = {job["id"] for job in service.client.get("/v1/jobs").json()["jobs"]}
    assert {each["stored"]["id"] for each in made if each["post"] == "/v1/jobs"} <= listed


def test_old_records_join_todays_lists_and_can_be_erased(upgraded):
    service, made = upgraded
    failed = next(each for each in made if each["key"] == "failed")
    listed = service.client.get("/v1/jobs", params={"status": "failed"}).json()["jobs"]
    assert [job["id"] for job in listed] == [failed["stored"]["id"]]
    for kind in ("batches", "datasets"):
        listed = {each["id"] for each in service.client.get(f"/v1/{kind}").json()[kind]}
        assert listed == {each["stored"]["id"] for each in made if each["post"] == f"/v1/{kind}"}
    for each in made:
        assert service.client.delete(each["path"]).status_code == 204
    assert service.client.get("/v1/batches").json()["batches"] == []
    assert service.metric("roclab_queue_depth") == service.metric("roclab_jobs_running") == 0
