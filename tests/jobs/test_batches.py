import orjson
import pytest

from roclab.errors import InputError
from roclab.jobs import Idempotency, Status, lifecycle, worker
from tests.support.bench import BAD, LARGE, SMALL, Bench, as_json


def test_a_bad_study_fails_alone(bench):
    batch = bench.submit_batch([SMALL, BAD, SMALL])
    assert (batch.status, batch.counts.queued, batch.counts.failed) == (Status.QUEUED, 2, 1)
    assert bench.jobs.get_batch("lab", batch.id) == batch
    bench.run_one_piece()
    midway = bench.jobs.get_batch("lab", batch.id)
    assert (midway.status, midway.progress) == (Status.RUNNING, pytest.approx(2 / 3))
    bench.worker.work()
    batch = bench.jobs.get_batch("lab", batch.id)
    assert (batch.status, batch.progress) == (Status.SUCCEEDED, 1)
    assert [item.status for item in batch.items] == ["succeeded", "failed", "succeeded"]
    assert batch.items[1].error.errors[0].pointer == "/outcome/column"


def test_a_batch_of_only_bad_studies_has_failed_at_once(bench):
    assert bench.submit_batch([BAD, BAD]).status is Status.FAILED


def test_results_come_in_order_and_equal_those_of_single_jobs(bench):
    batch = bench.submit_batch([LARGE, BAD, SMALL])
    singles = [bench.submit(LARGE), bench.submit(SMALL)]
    bench.worker.work()
    large, small = (as_json(bench.latest(job))["result"] for job in singles)
    results = bench.jobs.batch_results("lab", batch.id)
    assert [(item.id, result and orjson.loads(result)) for item, result in results] == [
        ("study 0", large),
        ("study 1", None),
        ("study 2", small),
    ]


def test_cancel_keeps_what_has_succeeded(bench):
    batch = bench.submit_batch([SMALL] * 4)
    bench.run_one_piece()
    bench.claim()
    batch = bench.jobs.cancel_batch("lab", batch.id)
    assert (batch.status, batch.counts.succeeded, batch.counts.canceled) == ("canceled", 1, 3)
    assert bench.claim() is None


def test_the_sweeper_ends_a_batch_whose_last_worker_died_before_it_could(bench, monkeypatch):
    monkeypatch.setattr(worker, "close_batches", lambda _: None)
    batch = bench.submit_batch([SMALL] * 2)
    bench.worker.work()
    assert bench.jobs.get_batch("lab", batch.id).status is Status.RUNNING
    lifecycle.close_batches(bench.store)
    assert bench.jobs.get_batch("lab", batch.id).status is Status.SUCCEEDED


def test_a_batch_ends_though_one_of_its_jobs_is_deleted(bench):
    batch = bench.submit_batch([SMALL, SMALL])
    bench.jobs.delete("lab", batch.items[0].job)
    bench.worker.work()
    batch = bench.jobs.get_batch("lab", batch.id)
    assert (batch.status, batch.items[0].error.code) == (Status.SUCCEEDED, "deleted")


def test_a_retried_batch_is_the_same_batch(bench):
    key = Idempotency("key", "content")
    first, second = (bench.submit_batch([SMALL], idempotency=key) for _ in range(2))
    assert first == second
    with pytest.raises(InputError, check=lambda error: error.code == "idempotency_key_reused"):
        bench.submit(idempotency=key)


def test_a_batch_past_its_size_is_refused_whole(store):
    bench = Bench(store, max_batch_bytes=100_000)
    with pytest.raises(InputError, check=lambda error: error.code == "limit_exceeded"):
        bench.submit_batch([SMALL, LARGE, LARGE])
    assert bench.claim() is None
