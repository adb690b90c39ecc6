"""The job machinery in one process, on each store."""

import pytest

from roclab.analysis import work
from roclab.jobs.stores.redis import RedisStore
from roclab.jobs.stores.sqlite import SqliteStore
from tests.support.bench import Bench
from tests.support.processes import RedisServer


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    """Gives a job of many pieces without much work."""
    monkeypatch.setattr(work, "PIECE_SECONDS", 0.005)


@pytest.fixture(scope="session")
def shared_redis(needs_redis, tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(params=["sqlite", "redis"])
def backing(request, tmp_path):
    """An empty store, and the folder with its files."""
    if request.param == "sqlite":
        return SqliteStore(tmp_path / "data"), tmp_path / "data"
    server = request.getfixturevalue("shared_redis")
    server.client.flushall()
    return RedisStore(server.url), server.folder


@pytest.fixture
def store(backing):
    return backing[0]


@pytest.fixture
def bench(store):
    return Bench(store)


@pytest.fixture(params=["sqlite", "redis"])
def store_settings(request):
    """Settings that put real processes on a store of this test's own."""
    if request.param == "sqlite":
        return {}
    return {"redis_url": request.getfixturevalue("start_redis")().url}
