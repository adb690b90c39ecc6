"""Fixtures that run the real thing: gunicorn, a Celery worker, SQLite and Redis."""

import shutil
import signal
from contextlib import ExitStack

import pytest

from tests.support.processes import DURABLE, RedisServer, Roclab, SmallDisk

# A shell starts background commands with SIGINT ignored. The programs that the tests start would
# inherit that, and then could not be interrupted.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Each of these starts a server, or works on a real store.
SLOW_FIXTURES = {
    "service",
    "any_service",
    "needs_redis",
    "start_roclab",
    "guarded",
    "strict",
    "backing",
}


def pytest_itemcollected(item):
    if SLOW_FIXTURES.intersection(item.fixturenames):
        item.add_marker("slow")


@pytest.fixture(scope="session")
def needs_redis():
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not on PATH")


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """`roclab serve` with default settings, shared by all tests."""
    with Roclab(tmp_path_factory.mktemp("service")) as running:
        yield running


@pytest.fixture(scope="session")
def redis_service(needs_redis, tmp_path_factory):
    """The same on Redis."""
    with (
        RedisServer(tmp_path_factory.mktemp("redis")) as server,
        Roclab(tmp_path_factory.mktemp("service"), redis_url=server.url) as running,
    ):
        yield running


@pytest.fixture(params=["service", "redis_service"], ids=["sqlite", "redis"])
def any_service(request):
    """Runs a test once on each store."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def needs_small_disk():
    if not SmallDisk.is_possible():
        pytest.skip("this user cannot mount a tmpfs in a user namespace")


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start_redis(needs_redis, tmp_path_factory, cleanup):
    """Starts a Redis for this test alone."""
    return lambda options=DURABLE: cleanup.enter_context(
        RedisServer(tmp_path_factory.mktemp("redis"), options)
    )


@pytest.fixture
def start_roclab(tmp_path, cleanup):
    """Starts `roclab serve`, `api` or `worker` for this test alone. They share a data folder."""
    return lambda command="serve", **settings: cleanup.enter_context(
        Roclab(tmp_path, command, **settings)
    )
