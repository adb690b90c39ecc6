"""Stores that are down, frozen, full or badly set up."""

import shutil
import signal
import sqlite3
import stat
from contextlib import closing
from types import SimpleNamespace

import pytest

from roclab.jobs import Status, StoreUnavailableError
from roclab.jobs.stores.redis import RedisStore
from roclab.jobs.stores.sqlite import SqliteStore
from roclab.settings import SetupError
from tests.support.bench import Bench
from tests.support.processes import DURABLE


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
