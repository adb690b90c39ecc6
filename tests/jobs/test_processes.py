"""The real commands: starting, stopping, and coming back."""

import signal
from contextlib import suppress

import httpx
import orjson
import psutil
import pytest

from benchmarks import chaos
from roclab.settings import Settings
from roclab_worker.main import worker_is_healthy
from tests.support.processes import Roclab, eventually
from tests.support.studies import synthetic_spec

LONG = synthetic_spec(20_000, replicates=100_000)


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
    huge = submit_and_await_progress(any_service, synthetic_spec(100_000, replicates=100_000))
    assert any_service.run_job(synthetic_spec())["status"] == "succeeded"
    assert any_service.client.post(huge["links"]["cancel"]).json()["status"] == "canceled"


def test_a_deploy_uses_up_no_attempt(start_roclab, store_settings):
    settings = {**store_settings, "max_attempts": 1}
    api, worker = start_roclab("api", **settings), start_roclab("worker", **settings)
    probe = Settings(data_dir=api.data_dir, **store_settings)
    job = submit_and_await_progress(api, LONG)
    assert worker_is_healthy(probe)
    assert worker.stop() == 0
    assert not worker_is_healthy(probe)
    assert api.client.get(job["links"]["self"]).json()["status"] == "running"
    worker.start()
    assert api.finished(job)["status"] == "succeeded"
    assert api.metric("roclab_job_retries") == 0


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
    job = submit_and_await_progress(api, synthetic_spec(500_000, replicates=100_000))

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
def test_no_job_is_lost_in_a_short_chaos_run(store, tmp_path, request):
    if store == "redis":
        request.getfixturevalue("needs_redis")
    outcome = chaos.run(store, tmp_path, jobs=24, kills=4, lease_seconds=2)
    assert (outcome.accepted, outcome.lost, outcome.different, outcome.doubled) == (24, 0, 0, 0)
