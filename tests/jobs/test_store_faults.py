"""Stores that are down, frozen, full or badly set up."""

import fcntl
import random
import shutil
import signal
import sqlite3
import stat
import threading
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest

from roclab.analysis import work
from roclab.errors import InputError
from roclab.jobs import Status, StoreUnavailableError, worker
from roclab.jobs.stores.base import UNSCRUBBED, Change
from roclab.jobs.stores.redis import RedisStore
from roclab.jobs.stores.sqlite import SqliteStore
from roclab.settings import SetupError
from tests.support.bench import LARGE, SMALL, Bench
from tests.support.processes import DURABLE, Roclab, SmallDisk, eventually
from tests.support.studies import synthetic_spec

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ((), "appendonly yes"),
        (("--appendonly", "yes"), "appendfsync always"),
        ((*DURABLE, "--maxmemory-policy", "allkeys-lru"), "maxmemory-policy noeviction"),
        ((*DURABLE, "--rename-command", "CONFIG", ""), "ROCLAB_TRUST_REDIS"),
    ],
)
def test_a_redis_that_could_lose_jobs_is_refused_with_the_remedy(start_redis, options, remedy):
    url = start_redis(options).url
    with pytest.raises(SetupError, match=remedy):
        RedisStore(url).check()
    with pytest.raises(StoreUnavailableError, match=remedy):  # had it been down at the start
        Bench(RedisStore(url)).submit()
    assert Bench(RedisStore(url, trusted=True)).submit().status is Status.QUEUED


def test_a_wrong_redis_password_is_a_setup_error(start_redis):
    server = start_redis()
    server.client.config_set("requirepass", "right")
    with pytest.raises(SetupError, match="password"):
        RedisStore(server.url.replace("//", "//:wrong@")).check()


def test_a_later_format_is_refused(start_redis, tmp_path):
    server = start_redis()
    server.client.set("roclab:format", 3)
    with closing(sqlite3.connect(tmp_path / "jobs.sqlite3")) as database:
        database.execute("PRAGMA user_version = 3")
    for store in (RedisStore(server.url), SqliteStore(tmp_path)):
        with pytest.raises(SetupError, match="format 3"):
            store.check()


def test_a_frozen_or_dead_redis_is_unavailable_and_has_the_job_afterwards(start_redis):
    server = start_redis()
    bench = Bench(RedisStore(server.url))
    job = bench.submit()
    server.process.send_signal(signal.SIGSTOP)
    with pytest.raises(StoreUnavailableError):
        bench.latest(job)
    server.kill()
    with pytest.raises(StoreUnavailableError):
        bench.submit()
    server.start()
    bench.worker.work()
    assert bench.latest(job).status is Status.SUCCEEDED


def test_a_nearly_full_redis_refuses_jobs_but_finishes_and_deletes_those_it_has(start_redis):
    server = start_redis()
    bench = Bench(RedisStore(server.url))
    job = bench.submit()
    bench.jobs.datasets.add("lab", bytes(10 * 2**20))
    server.client.config_set("maxmemory", int(server.client.info()["used_memory"] * 1.1))
    with pytest.raises(StoreUnavailableError, match="full"):
        bench.submit()
    bench.worker.work()
    assert bench.latest(job).status is Status.SUCCEEDED
    server.client.config_set("maxmemory", 1)
    bench.jobs.delete("lab", job.id)
    assert bench.jobs.page("lab", limit=5).jobs == ()


def test_a_locked_sqlite_is_unavailable_for_writing_and_still_readable(tmp_path):
    bench = Bench(SqliteStore(tmp_path))
    job = bench.submit()
    with closing(sqlite3.connect(tmp_path / "jobs.sqlite3")) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(StoreUnavailableError):
            bench.submit()
        assert bench.latest(job).status is Status.QUEUED
    assert bench.submit().status is Status.QUEUED


def test_a_nearly_full_disk_refuses_jobs(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=2**20, total=2**30))
    with pytest.raises(StoreUnavailableError, match="full"):
        Bench(SqliteStore(tmp_path)).submit()


def test_the_data_folder_is_private(tmp_path):
    Bench(SqliteStore(tmp_path / "data")).submit()
    paths = [tmp_path / "data", *(tmp_path / "data").iterdir()]
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in paths} == {0}


def test_an_outage_does_not_count_as_a_jobs_time(start_redis, monkeypatch):
    server = start_redis()
    bench = Bench(RedisStore(server.url), max_job_seconds=1)
    bench.submit()
    bench.worker.work()  # so that no kernel is loaded in the job's time
    job, outages = bench.submit(LARGE), [threading.Timer(1.5, server.start)]

    def piece_with_an_outage(*arguments):
        if outages:
            server.kill()
            outages.pop().start()
        return work.run_piece(*arguments)

    monkeypatch.setattr(worker, "run_piece", piece_with_an_outage)
    bench.worker.work()
    assert bench.latest(job).status is Status.SUCCEEDED


def test_sqlite_neither_commits_nor_checkpoints_beside_another_writer(tmp_path):
    """That is the condition of the WAL-reset bug, which SQLite's own locks allow."""
    store = SqliteStore(tmp_path)
    store.commit(Change(values={UNSCRUBBED: b"1"}))
    log = (tmp_path / "jobs.sqlite3-wal").read_bytes()
    with (tmp_path / "writer.lock").open() as other_writer:
        fcntl.flock(other_writer, fcntl.LOCK_EX)
        for write in (store.scrub, lambda: store.commit(Change(values={"a": b"1"}))):
            with pytest.raises(StoreUnavailableError):
                write()
    assert (tmp_path / "jobs.sqlite3-wal").read_bytes() == log


def test_a_result_without_room_fails_its_job_at_once_and_others_go_on(start_redis, monkeypatch):
    server = start_redis((*DURABLE, "--maxmemory", "20mb"))
    bench, results = Bench(RedisStore(server.url)), iter([bytes(19 * 2**20), b"{}"])
    monkeypatch.setattr(worker, "to_json", lambda _: next(results))
    too_large, small = bench.submit(), bench.submit()
    bench.worker.work()
    assert bench.latest(too_large).error.code == "store_full"
    assert bench.latest(small).status is Status.SUCCEEDED
    with pytest.raises(InputError, check=lambda error: error.code == "limit_exceeded"):
        bench.jobs.datasets.add("lab", bytes(19 * 2**20))


def test_a_key_that_fills_the_store_leaves_room_for_another(start_redis, monkeypatch):
    bench = Bench(RedisStore(start_redis((*DURABLE, "--maxmemory", "20mb")).url))
    monkeypatch.setattr(worker, "to_json", lambda _: b" " * 500_000)
    monkeypatch.setattr(worker, "RETRY_SECONDS", 0)
    backlog = bench.submit_batch([SMALL] * 12, owner="greedy")  # whose results overfill the store
    with suppress(StoreUnavailableError):
        while bench.jobs.datasets.add("greedy", bytes(200_000)):
            pass
    with pytest.raises(StoreUnavailableError, match="full"):
        bench.jobs.require_accepting(["greedy"])
    bench.worker.work()
    assert bench.jobs.get_batch("greedy", backlog.id).items[-1].error.code == "store_full"
    job = bench.submit()
    bench.worker.work()
    assert bench.latest(job).status is Status.SUCCEEDED


def test_a_full_disk_is_not_ready_and_delete_frees_it(needs_small_disk, tmp_path, cleanup):
    disk = cleanup.enter_context(SmallDisk(tmp_path, 110))
    service = cleanup.enter_context(Roclab(tmp_path, disk=disk, api_processes=1))
    client, chance = service.client, random.Random(1)

    def upload(label, rows):
        text = "id,x\n" + "".join(f"{label}{chance.randbytes(200).hex()},1\n" for _ in range(rows))
        return client.post("/v1/datasets", files={"file": text})

    large, other = upload("Zq7xTelltale", 50_000), upload("other", 10_000)
    assert (large.status_code, other.status_code) == (201, 201)
    while (refusal := upload("filler", 2000)).is_success:
        pass
    assert (refusal.status_code, client.get("/readyz").status_code) == (503, 503)
    assert "nearly full" in service.logged("the store is unavailable")[0]["cause"]
    filler = disk.fill()
    assert client.delete(large.headers["Location"]).status_code == 204
    filler.unlink()
    files = [path for path in (disk.from_outside / "data").iterdir() if path.is_file()]
    assert not any(b"Zq7xTelltale" in path.read_bytes() for path in files)
    assert client.get(other.headers["Location"]).status_code == 200
    eventually(lambda: client.get("/readyz").is_success)
    assert upload("again", 40_000).status_code == 201
    assert service.run_job(synthetic_spec())["status"] == "succeeded"
