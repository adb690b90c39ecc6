"""Redis URLs, TLS, ACLs and durability, for the store and for Celery."""

import subprocess

import kombu.pools
import pytest
import redis

from roclab.jobs.stores.base import Change
from roclab.jobs.stores.redis import ACL, RedisStore
from roclab.jobs.stores.redis_url import connection_options
from roclab.settings import Settings, SetupError
from roclab_worker.broker import create_app, wake
from tests.support.processes import DURABLE, eventually, free_port
from tests.support.studies import synthetic_spec

pytestmark = pytest.mark.slow

LEAN = {"api_processes": 1, "worker_processes": 1}
WAKE_UPS = "roclab:celery:wake-ups"


def send_wake_up(url):
    with create_app(Settings(redis_url=url)) as app:
        wake(app, 1)
    kombu.pools.reset()  # which would give the next app this one's TLS options


def add_user(server, rules=""):
    server.client.execute_command("ACL SETUSER roclab on >p@ss;/", *ACL.split(), *rules.split())
    return "roclab:p%40ss%3B%2F@"


@pytest.fixture
def tls_redis(start_redis, tmp_path):
    """A Redis whose own certificate names 127.0.0.1, its TLS port, and that certificate."""
    certificate, key, port = tmp_path / "redis.crt", tmp_path / "redis.key", free_port()
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    request += " -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-out", certificate, "-keyout", key], check=True)
    tls = ("--tls-port", str(port), "--tls-cert-file", certificate, "--tls-key-file", key)
    return start_redis((*DURABLE, *tls, "--tls-auth-clients", "no")), port, certificate


def test_neither_the_store_nor_celery_trusts_a_wrong_certificate(tls_redis):
    server, port, certificate = tls_redis
    trusting = f"?ssl_ca_certs={certificate}"
    for url in (f"rediss://127.0.0.1:{port}", f"rediss://localhost:{port}{trusting}"):
        with pytest.raises(SetupError, match="not trusted"):
            RedisStore(url).check()
        send_wake_up(url)
    assert server.client.llen(WAKE_UPS) == 0
    send_wake_up(f"rediss://127.0.0.1:{port}{trusting}")
    assert server.client.llen(WAKE_UPS) == 1


def test_a_job_runs_over_tls_with_options_and_the_documented_acl(tls_redis, start_roclab):
    server, port, certificate = tls_redis
    url = f"rediss://{add_user(server)}127.0.0.1:{port}/2?ssl_ca_certs={certificate}"
    service = start_roclab(redis_url=f"{url}&socket_timeout=5", **LEAN)
    job = service.run_job(synthetic_spec())
    assert job["status"] == "succeeded"
    service.client.delete(job["links"]["self"])
    eventually(lambda: server.client.info("persistence")["aof_rewrites"])
    assert (server.client.acl_log(), server.client.dbsize()) == ([], 0)

    add_user(server, "-info")
    assert service.client.get("/readyz").status_code == 503
    assert any("info" in line["cause"] for line in service.logged("the store is unavailable"))


def test_a_job_runs_over_a_unix_socket(start_redis, start_roclab, tmp_path_factory):
    path = tmp_path_factory.mktemp("unix") / "redis.sock"
    server = start_redis((*DURABLE, "--unixsocket", path))
    service = start_roclab(redis_url=f"unix://{add_user(server)}{path}?db=3", **LEAN)
    assert service.run_job(synthetic_spec())["status"] == "succeeded"
    assert list(server.client.info("keyspace")) == ["db3"]


@pytest.mark.parametrize(
    "options",
    ["protocol=2", "protocol=3", "client_name=lab&health_check_interval=5", "socket_keepalive=no"],
)
def test_the_store_and_celery_take_the_same_options(shared_redis, options):
    shared_redis.client.flushall()
    store = RedisStore(f"{shared_redis.url}?{options}")
    store.check()
    store.commit(Change(scores={("index", "member"): 1}))
    assert store.scan("index", limit=1) == [("member", 1)]
    send_wake_up(f"{shared_redis.url}?{options}")
    assert shared_redis.client.llen(WAKE_UPS) == 1


@pytest.mark.parametrize(
    ("url", "remedy"),
    [
        ("127.0.0.1:1", "must look like"),
        ("redis://127.0.0.1:port", "must look like"),
        ("redis://127.0.0.1:1/first", "must look like"),
        ("redis://:secret#@127.0.0.1:1", "percent-encoded"),
        ("redis://127.0.0.1:1?socket_timeout=soon", "must look like"),
        ("unix://relative.sock", "must look like"),
        ("redis://127.0.0.1:1?decode_responses=1", "cannot have decode_responses"),
        ("redis://127.0.0.1:1?ssl_ca_certs=ca.pem", "cannot have ssl_ca_certs"),
        ("rediss://127.0.0.1:1?ssl_cert_reqs=none", "always verifies"),
        ("rediss://127.0.0.1:1?ssl_check_hostname=false", "always verifies"),
    ],
)
def test_a_url_that_would_not_work_as_written_is_refused(url, remedy):
    with pytest.raises(SetupError, match=remedy) as refusal:
        connection_options(url)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("rule", ["-info", "resetchannels", "-brpop", "-evalsha"])
def test_an_acl_that_forbids_what_roclab_needs_is_refused_at_the_start(start_redis, rule):
    server = start_redis()
    with pytest.raises(SetupError, match="Give roclab's user"):
        RedisStore(server.url.replace("//", f"//{add_user(server, rule)}")).check()


def test_the_script_declares_every_key_that_it_touches(start_redis):
    server = start_redis()
    change = Change(expected={"a": None}, values={"b": b"1", "c": None}, erases=True)
    change.scores["d", "member"] = 1
    change.add("e", "member", 1)
    with redis.Redis.from_url(server.url).monitor() as monitor:
        RedisStore(server.url).commit(change)
        server.client.echo("end")
        seen = list(iter(lambda: monitor.next_command()["command"], "ECHO end"))
    last = max(place for place, command in enumerate(seen) if command.startswith("EVALSHA"))
    _, _, count, *arguments = seen[last].split()
    touched = {command.split()[1] for command in seen[last + 1 :] if "roclab:" in command}
    assert len(touched) == 6
    assert touched == set(arguments[: int(count)])


def test_a_redis_that_comes_back_without_its_log_is_noticed(start_redis, start_roclab):
    server = start_redis()
    service = start_roclab(redis_url=server.url, **LEAN)
    job, durable = service.run_job(synthetic_spec()), server.command
    server.stop()
    server.command = [*durable, "--appendonly", "no"]
    server.start()
    assert service.client.post("/v1/jobs", json=synthetic_spec()).status_code == 503
    assert service.client.get("/readyz").status_code == 503
    assert "appendonly yes" in service.log
    server.stop()
    server.command = durable
    server.start()
    eventually(lambda: service.client.get("/readyz").is_success)
    assert service.client.get(job["links"]["self"]).json() == job
