"""The real commands: starting, stopping, and coming back."""

import signal
import sys
from contextlib import nullcontext, suppress

import httpx
import orjson
import psutil
import pytest

from benchmarks import chaos
from roclab.jobs.stores.sqlite import _write_lock
from roclab.settings import Settings
from roclab_worker.main import worker_is_healthy
from tests.support.processes import Roclab, eventually, keys_for
from tests.support.studies import slow_spec, synthetic_spec

pytestmark = pytest.mark.slow

SMALL, LONG = synthetic_spec(), slow_spec(20_000, replicates=100_000)
SPAWNING = """
import billiard, runpy
billiard.set_start_method("spawn")
runpy.run_module("roclab_service", run_name="__main__", alter_sys=True)
"""


def submit_and_await_progress(service, spec):
    job = service.client.post("/v1/jobs", json=spec).json()
    eventually(lambda: service.client.get(job["links"]["self"]).json()["progress"] > 0)
    return job


def test_the_request_id_follows_a_job_into_the_worker(any_service):
    job = any_service.run_job(synthetic_spec(), headers={"X-Request-ID": "follow-me"})

    def lines():
        found = [orjson.loads(line) for line in any_service.log.splitlines() if job["id"] in line]
        return {line["message"]: line for line in found}

    ended = eventually(lambda: lines().get("job ended"))
    assert (ended["request_id"], ended["status"]) == ("follow-me", "succeeded")
    assert ended["pid"] != lines()["job accepted"]["pid"]


def test_a_small_job_overtakes_a_huge_one(any_service):
    huge = submit_and_await_progress(any_service, slow_spec(100_000, replicates=100_000))
    assert any_service.run_job(synthetic_spec())["status"] == "succeeded"
    assert any_service.client.post(huge["links"]["cancel"]).json()["status"] == "canceled"


def test_a_deploy_uses_up_no_attempt(start_roclab, store_settings):
    settings = {**store_settings, "max_attempts": 1}
    api, worker = start_roclab("api", **settings), start_roclab("worker", **settings)
    probe = Settings(data_dir=api.data_dir, **store_settings)
    job = submit_and_await_progress(api, slow_spec(20_000, replicates=30_000))
    assert worker_is_healthy(probe)
    assert worker.stop() == 0
    assert not worker_is_healthy(probe)
    assert api.client.get(job["links"]["self"]).json()["status"] == "running"
    worker.start()
    assert api.finished(job)["status"] == "succeeded"
    assert api.metric("roclab_job_retries") == 0


def test_a_batch_comes_whole_through_the_death_of_its_worker(start_roclab, store_settings):
    settings = {**store_settings, "lease_seconds": 1}
    api, worker = start_roclab("api", **settings), start_roclab("worker", **settings)
    studies = [{"id": str(seed), **synthetic_spec(seed=seed)} for seed in range(600)]

    def results(batch):
        assert api.finished(batch)["counts"]["succeeded"] == len(studies)
        lines = api.client.get(batch["links"]["results"]).text.splitlines()
        return [orjson.loads(line)["result"] for line in lines]

    batch = api.client.post("/v1/batches", json={"studies": studies}).json()
    eventually(lambda: worker.log.count("job ended") > 60)
    worker.kill()
    worker.start()
    assert results(batch) == results(
        api.client.post("/v1/batches", json={"studies": studies}).json()
    )
    assert api.metric("roclab_job_retries") > 0


def test_serve_restarts_both_halves_and_leaves_nothing_behind(start_roclab):
    service = start_roclab()
    eventually(lambda: "worker ready" in service.log)
    orphans = service.children(recursive=True)
    for half in service.children():
        half.kill()

    def job_succeeds():
        with suppress(httpx.TransportError):
            return service.run_job(synthetic_spec())["status"] == "succeeded"

    eventually(lambda: service.log.count("worker ready") == 2 and job_succeeds(), 120)
    family = service.children(recursive=True)
    service.process.send_signal(signal.SIGINT)
    assert service.process.wait(30) == 0
    assert eventually(lambda: not any(map(is_alive, orphans + family)))


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_job_routes_say_503_while_redis_is_frozen_and_quick_analyses_go_on(
    start_redis, start_roclab
):
    redis, spec = start_redis(), synthetic_spec()
    service = start_roclab(redis_url=redis.url)
    redis.process.send_signal(signal.SIGSTOP)
    refusal = service.client.post("/v1/jobs", json=spec)
    assert (refusal.status_code, "Retry-After" in refusal.headers) == (503, True)
    quick = {key: value for key, value in spec.items() if key != "bootstrap"}
    assert service.client.post("/v1/analyses", json=quick).status_code == 200
    redis.process.send_signal(signal.SIGCONT)
    assert service.run_job(spec)["status"] == "succeeded"


def test_a_job_that_keeps_losing_its_worker_fails_and_others_go_on(start_roclab):
    settings = {"lease_seconds": 1, "max_attempts": 1, "worker_processes": 1}
    api, worker = start_roclab("api", **settings), start_roclab("worker", **settings)
    # A kill between two pieces costs no attempt, so the job must outlast several tries.
    job = submit_and_await_progress(api, slow_spec(100_000, replicates=100_000))

    def has_failed():
        for child in worker.children():
            with suppress(psutil.NoSuchProcess):
                child.kill()
        return api.client.get(job["links"]["self"], params={"wait": 7}).json()["error"]

    assert eventually(has_failed)["code"] == "worker_lost"
    assert api.run_job(synthetic_spec())["status"] == "succeeded"


def test_serve_stops_with_the_reason_when_redis_could_lose_jobs(start_redis, tmp_path):
    service = Roclab(tmp_path, redis_url=start_redis(options=()).url)
    with pytest.raises(AssertionError, match="appendonly yes"), service:
        pass
    assert service.process.returncode == 2


@pytest.mark.parametrize("store", ["sqlite", "redis"])
def test_no_job_is_lost_in_a_short_chaos_run(store, tmp_path, request, needs_small_disk):
    if store == "redis":
        request.getfixturevalue("needs_redis")
    settings = {"lease_seconds": 2, "worker_processes": 1, "api_processes": 1}
    outcome = chaos.run(store, tmp_path, jobs=10, kills=5, sizes=chaos.SIZES[:3], **settings)
    assert (outcome.accepted, outcome.lost, outcome.different, outcome.doubled) == (10, 0, 0, 0)
    assert (outcome.kills["disk"] > 0, outcome.erasures_refused) == (True, 0)


def test_jobs_run_and_stop_cleanly_when_processes_are_spawned(start_roclab, tmp_path, cleanup):
    """As on macOS, where billiard starts each process of the pool afresh."""
    api, worker = start_roclab("api"), Roclab(tmp_path, "worker", worker_processes=1)
    worker.command = [sys.executable, "-c", SPAWNING, "worker"]
    cleanup.enter_context(worker)
    assert api.run_job(synthetic_spec())["status"] == "succeeded"
    [ended] = eventually(lambda: worker.logged("job ended"))
    assert "spawn_main" in " ".join(psutil.Process(ended["pid"]).cmdline())
    job = submit_and_await_progress(api, slow_spec(100_000, replicates=100_000))
    assert worker.stop() == 0
    assert api.client.get(job["links"]["self"]).json()["status"] == "running"


def test_a_key_whose_pieces_never_end_leaves_a_process_for_another(start_roclab, store_settings):
    keys, first, second = keys_for("first", "second")
    settings = {"api_keys": keys, "worker_processes": 1, "lease_seconds": 600, **store_settings}
    service = start_roclab("api", max_queue_depth=3, api_processes=1, **settings)
    worker = start_roclab("worker", **settings)
    eventually(lambda: service.client.get("/readyz").is_success)
    answers = [service.client.post("/v1/jobs", json=LONG, headers=first) for _ in range(8)]
    assert answers[-1].status_code == 429
    busiest = max(worker.children(), key=cpu_share)
    # Frozen in the middle of a commit, it would lock SQLite for everyone.
    with nullcontext() if store_settings else _write_lock(service.data_dir):
        busiest.suspend()
        eventually(lambda: busiest.status() == psutil.STATUS_STOPPED)
    try:
        assert service.run_job(synthetic_spec(), second)["status"] == "succeeded"
    finally:
        busiest.resume()


def test_a_worker_that_hears_no_wake_up_calls_is_not_ready(start_roclab):
    api, worker = start_roclab("api"), start_roclab("worker", lease_seconds=1, worker_processes=1)
    eventually(lambda: api.client.get("/readyz").is_success)
    worker.process.send_signal(signal.SIGSTOP)  # its pool's processes live on
    eventually(lambda: api.client.get("/readyz").is_error)
    assert api.logged("not ready")
    worker.process.send_signal(signal.SIGCONT)
    eventually(lambda: api.client.get("/readyz").is_success)


def cpu_share(process):
    return process.cpu_percent(0.3)


def test_the_api_alone_erases_what_expires_and_logs_whose_it_was(start_roclab, store_settings):
    keys, lab = keys_for("lab")
    api, spec = start_roclab("api", retention_seconds=1, api_keys=keys, **store_settings), SMALL
    bodies = {
        "job": ("/v1/jobs", spec),
        "batch": ("/v1/batches", {"studies": [{"id": "one", **spec}]}),
        "dataset": ("/v1/datasets", {"data": spec["data"]}),
    }
    for kind, (path, body) in bodies.items():
        made = api.client.post(path, json=body, headers=lab).json()
        line = eventually(lambda kind=kind: api.logged(f"{kind} erased"))[0]
        assert (line[kind], line["key"], line["reason"]) == (made["id"], "lab", "expired")
