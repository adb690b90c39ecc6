"""The Compose file's own commands, settings and health checks, run as processes on loopback."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import httpx
import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.service.calls import KEY_ENTRIES, ROOT, bearer
from tests.support.processes import Process, eventually, free_port
from tests.support.studies import synthetic_spec

SECRETS = {"ROCLAB_API_KEYS": KEY_ENTRIES, "REDIS_PASSWORD": "a-password-for-tests"}
COMPOSE = (ROOT / "docker-compose.yml").read_text()
IMAGE = (ROOT / "Dockerfile").read_text().rpartition("FROM ")[2]


def services(replacements=()):
    """The services, with variables filled in as Compose does it."""
    text = re.sub(r"\$\{(\w+):[?-](.*?)\}", lambda found: SECRETS.get(*found.groups()), COMPOSE)
    for old, new in replacements:
        text = text.replace(old, new)
    return yaml.safe_load(text)["services"]


def test_no_secret_has_a_default_and_only_the_api_is_published():
    assert {mark for name in SECRETS for mark in re.findall(rf"\$\{{{name}(..)", COMPOSE)} == {":?"}
    ports = {name: service["ports"] for name, service in services().items() if "ports" in service}
    assert ports == {"api": ["127.0.0.1:8000:8000"]}
    assert re.findall(r"^USER (.*)", IMAGE, re.MULTILINE) == ["10001"]


def test_the_lock_pins_every_dependency_within_its_bounds_and_names_no_host():
    lines = (ROOT / "requirements.lock").read_text().splitlines()
    pins = dict(re.fullmatch(r"([\w.-]+)==([\w.]+)", x).groups() for x in lines if x[0] != "#")
    pins = {canonicalize_name(name): version for name, version in pins.items()}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for needed in map(Requirement, project["dependencies"]):
        assert pins[canonicalize_name(needed.name)] in needed.specifier


@pytest.mark.slow
def test_the_services_run_a_job_and_pass_their_health_checks(needs_redis, tmp_path, cleanup):
    api_port, redis_port = str(free_port()), str(free_port())
    local = services([("redis:6379", f"127.0.0.1:{redis_port}"), (":8000/", f":{api_port}/")])
    local["redis"]["healthcheck"]["test"][1] = local["redis"]["healthcheck"]["test"][1].replace(
        "redis-cli", f"redis-cli -p {redis_port}"
    )
    entrypoint = json.loads(re.search(r"^ENTRYPOINT (.*)", IMAGE, re.MULTILINE)[1])
    on_loopback = ["--bind", "127.0.0.1", "--port", redis_port, "--dir", tmp_path]
    (tmp_path / "docker-entrypoint.sh").write_text('#!/bin/sh\nexec "$@"')  # as in Redis's image
    (tmp_path / "docker-entrypoint.sh").chmod(0o700)
    leftovers = [tmp_path / "temp-rewriteaof-17.aof", tmp_path / "temp-17.rdb"]
    for leftover in leftovers:
        leftover.write_text("what a killed Redis was writing")
    in_container = {
        "PATH": f"{tmp_path}:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "ROCLAB_DATA_DIR": str(tmp_path / "data"),
        "ROCLAB_PORT": api_port,
        "TMPDIR": str(tmp_path),
    }

    def is_healthy(name):
        kind, *check = local[name]["healthcheck"]["test"]
        env = in_container | local[name]["environment"]
        ran = subprocess.run(check, shell=kind == "CMD-SHELL", env=env, capture_output=True)
        return ran.returncode == 0

    processes = {}
    for name in ("redis", "api", "worker"):
        command = local[name]["command"]
        if name == "redis":
            own_entrypoint = [part.replace("$$", "$") for part in local[name]["entrypoint"]]
            in_volume = ["sh", "-c", 'cd "$0" && exec "$@"', tmp_path]
            command = in_volume + own_entrypoint + shlex.split(command) + on_loopback
        else:
            command = entrypoint + command
        env = in_container | local[name]["environment"]
        processes[name] = cleanup.enter_context(Process(command, tmp_path / f"{name}.log", env))
    for name in processes:
        eventually(lambda name=name: is_healthy(name), 120)
    assert not any(leftover.exists() for leftover in leftovers)

    url = f"http://127.0.0.1:{api_port}/v1/jobs?wait=60"
    with httpx.Client(timeout=90, trust_env=False) as client:
        assert client.post(url, json=synthetic_spec()).status_code == 401
        job = client.post(url, json=synthetic_spec(), headers=bearer("lab")).json()
    assert job["status"] == "succeeded"

    for name in ("worker", "api", "redis"):
        assert processes[name].stop() == 0
        assert not is_healthy(name)
        assert SECRETS["REDIS_PASSWORD"] not in processes[name].log


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="docker-compose is not on PATH")
def test_compose_accepts_the_file_only_with_its_secrets():
    def config(secrets):
        command = ["docker-compose", "--env-file", os.devnull, "config", "--quiet"]
        return subprocess.run(command, cwd=ROOT, env={"PATH": os.environ["PATH"]} | secrets)

    assert config(SECRETS).returncode == 0
    assert config({}).returncode != 0
