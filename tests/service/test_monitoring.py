import json

from prometheus_client.parser import text_string_to_metric_families

from tests.service.calls import problem, quick_spec
from tests.support.processes import eventually


def metric(service, name, **labels):
    families = text_string_to_metric_families(service.client.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples if sample.name == name)
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def logged(service, **fields):
    lines = (json.loads(line) for line in service.log.splitlines() if line.startswith("{"))
    return [line for line in lines if fields.items() <= line.items()]


def test_an_api_without_a_worker_is_alive_but_not_ready(guarded):
    assert guarded.client.get("/healthz").json()["status"] == "alive"
    assert problem(guarded.client.get("/readyz"), 503)["code"] == "no_worker"


def test_requests_are_counted_over_all_processes_by_route(service):
    def count():
        return metric(service, "roclab_http_requests_total", route="/v1/jobs/<job_id>/cancel")

    before = count()
    for number in range(20):
        service.client.post(f"/v1/jobs/{number}/cancel", headers={"Connection": "close"})
    eventually(lambda: count() == before + 20, 5)


def test_job_figures_are_published(service):
    before = metric(service, "roclab_job_duration_seconds_count")
    service.run_job(quick_spec())
    assert metric(service, "roclab_job_duration_seconds_count") > before
    assert metric(service, "roclab_jobs_ended_total", status="succeeded") >= 1
    assert metric(service, "roclab_worker_processes") >= 1
    text = service.client.get("/metrics").text
    assert all(f"\nroclab_{name} " in text for name in ("queue_depth", "job_retries_total"))


def test_a_callers_request_id_follows_the_job_into_the_worker(service):
    headers = {"X-Request-Id": "order-17"}
    answer = service.client.post("/v1/jobs?wait=30", json=quick_spec(), headers=headers)
    assert answer.headers["X-Request-Id"] == "order-17"
    [access] = eventually(lambda: logged(service, request_id="order-17", message="request"))
    assert (access["route"], access["status"]) == ("/v1/jobs", 202)
    eventually(lambda: {e["pid"] for e in logged(service, request_id="order-17")} - {access["pid"]})


def test_nothing_that_a_caller_typed_reaches_the_log(service):
    spec = quick_spec()
    spec["data"]["marker"][0] = "Jane Doe"
    headers = {"X-Request-Id": "Jane Doe"}
    for answer in (
        service.client.post("/v1/analyses?name=Jane", json=spec, headers=headers),
        service.client.get("/v1/jobs/Jane"),
        service.client.request("JANE", "/Jane"),
    ):
        assert answer.is_client_error
        eventually(lambda sent=answer: logged(service, request_id=sent.headers["X-Request-Id"]))
    assert "jane" not in service.log.lower()


def test_answers_are_neither_cached_nor_sniffed(service):
    headers = service.client.post("/v1/analyses", json=quick_spec()).headers
    assert (headers["Cache-Control"], headers["X-Content-Type-Options"]) == ("no-store", "nosniff")
