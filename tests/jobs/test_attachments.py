"""Large values, which are stored in chunks."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from roclab.jobs import Idempotency, Status, StoreUnavailableError, attachments, worker
from roclab.jobs.attachments import STAGED, Staging
from roclab.jobs.records import DatasetRecord
from roclab.jobs.stores.base import Transaction
from roclab.jobs.stores.redis import RedisStore
from tests.support.bench import LARGE, SMALL, Bench, as_json
from tests.support.processes import DURABLE


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(attachments, "CHUNK_BYTES", 5000)


def chunk_count(store):
    if isinstance(store, RedisStore):
        return len(store._redis.keys("roclab:chunk:*"))
    store.scrub()
    return store._query("SELECT count(*) FROM entries WHERE key LIKE 'chunk:%'")[0][0]


@pytest.mark.parametrize("size", [0, 5000, 5001, 10_000, 23_456])
def test_a_value_of_any_size_comes_back_and_is_erased(bench, small_chunks, size):
    datasets, content = bench.jobs.datasets, os.urandom(size)
    dataset = datasets.add("lab", content)
    assert datasets.get("lab", dataset.id).content == content
    datasets.delete("lab", dataset.id)
    assert chunk_count(bench.store) == bench.store.count(STAGED) == 0


def test_a_job_in_chunks_has_the_same_result_and_leaves_none_behind(bench, monkeypatch):
    whole = bench.submit(LARGE)
    bench.worker.work()
    monkeypatch.setattr(attachments, "CHUNK_BYTES", 5000)
    key = Idempotency("key", "content")
    with ThreadPoolExecutor(3) as threads:  # the tries that lose must erase what they staged
        job, *_ = threads.map(lambda _: bench.submit(LARGE, idempotency=key), range(3))
    bench.worker.work()
    assert as_json(bench.latest(job))["result"] == as_json(bench.latest(whole))["result"]
    assert chunk_count(bench.store) > 0
    bench.jobs.delete("lab", job.id)
    assert chunk_count(bench.store) == 0


def test_abandoned_chunks_are_erased_and_can_no_longer_be_attached(
    store, small_chunks, monkeypatch
):
    monkeypatch.setattr(attachments, "ABANDONED_SECONDS", 0)
    staged = Staging(store, lambda _: None).stage(bytes(12_000))
    assert chunk_count(store) == 3
    attachments.discard_abandoned(store)
    assert chunk_count(store) == 0
    record = DatasetRecord(owner="lab", created_at=0, expires_at=0)
    with pytest.raises(StoreUnavailableError):
        attachments.attach(Transaction(store), record, "content", staged)


def test_a_reader_whose_quick_figures_are_replaced_gets_the_result(bench, small_chunks):
    job = bench.submit(LARGE)

    def finish_the_job(_):
        attachments.before_reading.set(None)
        bench.worker.work()

    attachments.before_reading.set(finish_the_job)
    assert bench.latest(job).status is Status.SUCCEEDED


@pytest.mark.slow
def test_many_read_a_result_that_is_larger_than_redis_takes_at_once(start_redis, monkeypatch):
    server = start_redis((*DURABLE, "--proto-max-bulk-len", "2mb"))
    bench, result = Bench(RedisStore(server.url)), os.urandom(20 * 2**20)
    monkeypatch.setattr(worker, "to_json", lambda _: result)
    job = bench.submit()
    bench.worker.work()
    with ThreadPoolExecutor(12) as threads:
        assert all(threads.map(lambda _: bench.jobs.result("lab", job.id)[1] == result, range(12)))


@pytest.mark.slow
def test_a_download_outlasts_an_outage_and_a_deletion(start_redis):
    server = start_redis()
    bench = Bench(RedisStore(server.url))
    batch = bench.submit_batch([SMALL] * 3)
    bench.worker.work()
    download = bench.jobs.batch_results("lab", batch.id)
    first = next(download)
    bench.jobs.delete("lab", batch.items[2].job)
    server.kill()
    threading.Timer(0.3, server.start).start()
    assert [(item.status, result) for item, result in download] == [
        (Status.SUCCEEDED, first[1]),
        (Status.CANCELED, None),
    ]
