"""DELETE and expiry leave nothing in the store's files."""

import gc
import random
import re
import time
import weakref

import pytest

from roclab.jobs import Idempotency, NotFoundError, removal, studies
from roclab.jobs.records import EXPIRY
from roclab.jobs.stores import sqlite
from roclab.jobs.stores.base import Change
from roclab.jobs.stores.redis import RedisStore
from roclab.jobs.stores.sqlite import SqliteStore
from tests.support.bench import LARGE, SMALL, Bench, maker
from tests.support.studies import synthetic_spec

TELLTALE = "Zq7xTelltale"
SPEC = synthetic_spec(40, replicates=100)
MARKED = maker({**SPEC, "data": {**SPEC["data"], "ward": [TELLTALE] * 40}, "group": "ward"})
REFUSED = maker({**SPEC, "data": {**SPEC["data"], "marker": [TELLTALE, *range(39)]}})


def files_with_telltale(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return [path.name for path in files if TELLTALE.encode() in path.read_bytes()]


def store_everything(bench):
    """A finished job, a waiting one, a batch with a refused study, and a dataset."""
    jobs, key = bench.jobs, Idempotency("key", "content")
    finished = bench.submit(MARKED, idempotency=key)
    bench.worker.work()
    return [
        (jobs.get, jobs.delete, finished.id),
        (jobs.get, jobs.delete, bench.submit(MARKED).id),
        (jobs.get_batch, jobs.delete_batch, bench.submit_batch([MARKED, REFUSED]).id),
        (jobs.datasets.get, jobs.datasets.delete, jobs.datasets.add("lab", TELLTALE.encode()).id),
    ]


@pytest.mark.parametrize("way", ["delete", "expire"])
def test_no_trace_is_left_in_the_files(backing, way):
    store, folder = backing
    stored = store_everything(Bench(store, retention_seconds=0.5 if way == "expire" else 3600))
    assert files_with_telltale(folder)
    time.sleep(0.5 if way == "expire" else 0)
    for get, delete, record_id in stored:
        if way == "delete":
            delete("lab", record_id)
        with pytest.raises(NotFoundError):
            get("lab", record_id)
    removal.erase_expired(store)
    store.scrub()
    assert files_with_telltale(folder) == []


@pytest.mark.parametrize("seed", [1, 2])
def test_sqlite_keeps_no_copy_of_a_row_that_it_had_moved(tmp_path, seed):
    store, chance, kept = SqliteStore(tmp_path), random.Random(seed), []
    for number in range(6000):
        if chance.random() < 0.7 or not kept:
            kept.append(number)
            value = b"<%06d>" % number * chance.choice([3, 10, 40, 100, 300])
            store.commit(Change(values={str(number): value}))
        else:
            store.commit(Change(values={str(kept.pop(chance.randrange(len(kept)))): None}))
    store.commit(Change(values=dict.fromkeys(map(str, kept[::2])), erases=True))
    files = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert set(map(int, re.findall(rb"<(\d{6})>", files))) == set(kept[1::2])


def test_no_key_is_left_in_redis_and_its_snapshot_is_made_afresh(start_redis):
    server = start_redis()
    server.client.config_set("save", "3600 1", "rdbcompression", "no")
    bench = Bench(RedisStore(server.url))
    stored = store_everything(bench)
    stored.append((None, bench.jobs.delete, bench.submit(LARGE).id))
    for _ in range(4):
        bench.run_one_piece()
    server.client.save()
    for _, delete, record_id in stored:
        delete("lab", record_id)
    bench.store.scrub()
    assert files_with_telltale(server.folder) == []
    assert set(server.client.keys()) == {
        b"roclab:index:queued jobs by owner",
        b"roclab:index:ready jobs by owner",
        b"roclab:index:stored bytes by owner",
        b"roclab:index:totals",
        b"roclab:scrubbing",
    }


def test_expiry_spares_a_later_job_under_the_same_idempotency_key(store):
    key, bench = Idempotency("key", "content"), Bench(store)
    expired = Bench(store, retention_seconds=1e-6).submit(idempotency=key)
    later = bench.submit(idempotency=key)
    removal.erase_expired(store)
    assert expired.id != later.id == bench.submit(idempotency=key).id


def test_the_cases_are_let_go_as_soon_as_a_job_ends(bench):
    key = f"job:{bench.submit(LARGE).id}"
    bench.worker.work()
    assert bench.store.read([f"{key}:content", f"{key}:output:0"]) == [None, None]


def test_a_busy_worker_lets_go_of_a_study_that_it_no_longer_works_on(bench, monkeypatch):
    monkeypatch.setattr(studies, "KEEP_SECONDS", 0)
    bench.submit_batch([SMALL, SMALL])
    recent = studies.RecentStudies(bench.store)
    first = weakref.ref(*recent.get(bench.claim().job))
    assert first()
    recent.get(bench.claim().job)
    gc.collect()
    assert first() is None


def test_records_that_cannot_be_erased_hold_up_no_other(store, caplog):
    damaged = {f"dataset:{number}": b"not JSON" for number in range(110)}
    due = {(EXPIRY, key): 0 for key in [*damaged, "job:removed by hand"]}
    store.commit(Change(values=damaged, scores=due))
    Bench(store, retention_seconds=1e-6).jobs.datasets.add("lab", TELLTALE.encode())
    removal.erase_expired(store)
    assert {key for key, _ in store.scan(EXPIRY, limit=200)} == set(damaged)
    assert caplog.text.count("could not be erased") == len(damaged)


@pytest.mark.parametrize("sizes", [[30_000_000], [300_000] * 100], ids=["one value", "many"])
def test_sqlite_erases_much_through_a_short_log(tmp_path, monkeypatch, sizes):
    """Format 1 kept each value in one row, and a job may have many outputs."""
    store, longest = SqliteStore(tmp_path), []
    values = {str(key): TELLTALE.encode() * (size // 12) for key, size in enumerate(sizes)}
    store.commit(Change(values=values | {"kept": b"kept"}, erases=True))
    empty_log = sqlite._empty_log

    def measure_and_empty(database):
        longest.append((tmp_path / "jobs.sqlite3-wal").stat().st_size)
        empty_log(database)

    monkeypatch.setattr(sqlite, "_empty_log", measure_and_empty)
    store._query("PRAGMA journal_size_limit = -1")  # so that the log keeps its greatest length
    store.commit(Change(values=dict.fromkeys(values), erases=True))
    assert max(longest) < sqlite.BALLAST_BYTES
    assert (files_with_telltale(tmp_path), store.read(["kept"])) == ([], [b"kept"])
    assert (tmp_path / "jobs.sqlite3").stat().st_size < 2**21


def test_a_value_in_sqlites_trash_is_absent_and_can_be_written_again(tmp_path):
    store, large = SqliteStore(tmp_path), bytes(range(256)) * 10_000
    store.commit(Change(values={"a": large, "b": large}))
    store.commit(Change(values={"a": None, "b": None}))
    assert store.commit(Change(expected={"a": None, "b": None}, values={"a": b"new"}))
    store.scrub()
    assert store.read(["a", "b"]) == [b"new", None]
