"""Small requests that ask for much work, sent to a real API process with little spare memory."""

import json

import numpy as np
import pytest

from tests.service.calls import JSON, problem, quick_spec
from tests.service.large_specs import cap_memory, large_request
from tests.support.processes import Roclab

pytestmark = pytest.mark.slow

MB = 2**20
MARKER = quick_spec()["markers"][0]
FIXED = {"method": "fixed", "threshold": 0.5}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    """The default limits. It has too little memory to do the work that it should refuse."""
    with Roclab(tmp_path_factory.mktemp("cost"), "api", api_processes=1) as running:
        cap_memory(*running.children(), 400 * MB)
        yield running


def refusal(api, path, body):
    document = problem(api.client.post(path, json=body), 422)
    return document["code"], document["detail"]


def many(curves, cutoffs, rows=40, name="", **options):
    markers = [MARKER | {"name": f"{name}{number}"} for number in range(curves)]
    return quick_spec(rows) | {"markers": markers, "cutoffs": [FIXED] * cutoffs} | options


def with_model(rows):
    spec = quick_spec(rows)
    spec["data"]["ward"] = [
        f"w{code}" for code in np.random.default_rng(1).integers(199, size=rows)
    ]
    return spec | {"models": [{"name": "model", "predictors": ["marker", "ward"]}]}


@pytest.mark.parametrize("path", ["/v1/analyses", "/v1/jobs", "/v1/analyses/report.pdf"])
def test_a_result_that_would_be_too_large_is_refused(api, path):
    code, detail = refusal(api, path, many(500, 200, pre_test=[0.1] * 20))
    assert code == "limit_exceeded"
    assert "ROCLAB_MAX_RESULT_BYTES" in detail


def test_long_names_count_in_every_comparison_at_every_cutoff(api):
    spec = many(100, 12, name="x" * 490, compare={})
    assert "ROCLAB_MAX_RESULT_BYTES" in refusal(api, "/v1/jobs", spec)[1]
    assert api.client.post("/v1/jobs", json=many(100, 12, compare={})).status_code == 202


def test_work_that_is_too_heavy_to_wait_for_becomes_a_job_without_quick_figures(api):
    spec = many(10, 200, rows=10_000, cluster="subject")
    spec["data"]["subject"] = [row // 2 for row in range(10_000)]
    code, detail = refusal(api, "/v1/analyses", spec)
    assert code == "needs_job"
    assert "/v1/jobs" in detail
    assert "ROCLAB_MAX_REQUEST_SECONDS" in detail
    accepted = api.client.post("/v1/jobs", json=spec)
    assert (accepted.status_code, accepted.json()["result"]) == (202, None)
    heavier = spec | {"markers": [MARKER] * 250}
    assert "ROCLAB_MAX_STEP_SECONDS" in refusal(api, "/v1/jobs", heavier)[1]


def test_a_batch_of_heavy_models_is_refused_whole(api):
    def batch(count):
        return {"defaults": with_model(10_000), "studies": [{"id": str(i)} for i in range(count)]}

    assert "ROCLAB_MAX_REQUEST_SECONDS" in refusal(api, "/v1/batches", batch(40))[1]
    assert api.client.post("/v1/batches", json=batch(1)).json()["counts"]["queued"] == 1


def test_a_study_that_is_too_large_fails_alone_in_its_batch(api):
    studies = [{"id": "large"} | many(500, 200, pre_test=[0.1] * 20), {"id": "small"} | many(1, 1)]
    large, small = api.client.post("/v1/batches", json={"studies": studies}).json()["items"]
    assert (large["error"]["code"], small["status"]) == ("limit_exceeded", "queued")


@pytest.mark.parametrize("source", ["file", "dataset", "data"])
def test_reading_one_table_for_every_study_counts(api, source):
    spec = quick_spec()
    table = {"ill": [0, 1] * 20} | {f"c{i}": [0.123456789] * 40 for i in range(5000)}
    table["marker"] = spec.pop("data")["marker"]
    rows = [table, *zip(*table.values(), strict=True)]
    files = {"file": "\n".join(",".join(map(str, row)) for row in rows)}
    if source != "file":
        stored = api.client.post("/v1/datasets", json={"data": table}).json()
        spec[source], files = {"dataset": stored["id"], "data": table}[source], {}
    batch = {"defaults": spec, "studies": [{"id": str(i)} for i in range(1000)]}
    answer = api.client.post("/v1/batches", files=files | {"spec": json.dumps(batch)})
    assert "ROCLAB_MAX_REQUEST_SECONDS" in problem(answer, 422)["detail"]


def test_a_spec_that_would_take_long_to_validate_is_refused_unread(api):
    sample = {"outcome": 1, "markers": [{"missing": [0] * 1000}] * 10}
    detail = refusal(api, "/v1/analyses", {"samples": [sample] * 100})[1]
    assert "ROCLAB_MAX_REQUEST_SECONDS" in detail


def test_a_rendering_that_would_take_too_long_is_refused(api):
    code, detail = refusal(api, "/v1/analyses/report.pdf", many(100, 150))
    assert code == "limit_exceeded"
    assert "ROCLAB_MAX_STEP_SECONDS" in detail


def test_a_job_that_is_too_large_for_a_report_can_still_be_plotted(start_roclab):
    service = start_roclab(api_processes=1, worker_processes=1, max_step_seconds=0.3)
    job = service.run_job(many(2, 100))["links"]["self"]
    assert "STEP_SECONDS" in problem(service.client.get(f"{job}/report.pdf"), 422)["detail"]
    assert service.client.get(f"{job}/plots/roc.svg").status_code == 200


def test_generated_specs_are_refused_or_stay_within_the_limits(start_roclab):
    """The limits are a thirty-second of the defaults, and so is the spare memory, nearly."""
    limits = {"max_result_bytes": 4 * MB, "max_request_seconds": 0.16, "max_step_seconds": 1}
    service = start_roclab(api_processes=1, worker_processes=1, **limits)
    api = next(child for child in service.children() if "api" in child.cmdline())
    cap_memory(*api.children(), 150 * MB)
    statuses = []
    for seed in range(60):
        path, body = large_request(seed, most_rows=3000)
        answer = service.client.post(path, content=body, headers=JSON)
        assert answer.status_code in (200, 202, 422), (seed, answer.text)
        statuses.append(answer.status_code)
        if path == "/v1/jobs" and answer.is_success:
            assert service.finished(answer.json())["status"] == "succeeded", seed
            answer = service.client.get(answer.headers["Location"])
        assert len(answer.content) <= limits["max_result_bytes"], seed
    assert min(map(statuses.count, (200, 202, 422))) >= 3
