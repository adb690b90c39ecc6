"""Real Redis and roclab processes, on free loopback ports."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

import httpx
import psutil
import redis

DURABLE = ("--appendonly", "yes", "--appendfsync", "always", "--save", "")
START_SECONDS = 300  # a first start compiles the kernels


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(look, seconds=30):
    """What `look()` returns, as soon as that is true."""
    deadline = time.monotonic() + seconds
    while not (seen := look()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.02)
    return seen


class Process:
    """A program whose output goes to `log_path`. It runs for the length of a `with` block."""

    def __init__(self, command, log_path, env=None):
        self.command, self.log_path, self.env = command, log_path, env
        self.process = None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def log(self):
        return self.log_path.read_text()

    def launch(self):
        self.log_path.parent.mkdir(parents=True, exist_ok=True)
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, env=self.env, stdout=log, stderr=log, start_new_session=True
            )

    def start(self):
        self.launch()
        eventually(self._has_started, START_SECONDS)

    def is_ready(self):
        return True

    def children(self, recursive=False):
        return psutil.Process(self.process.pid).children(recursive)

    def stop(self):
        """SIGTERM, and then the exit code."""
        if self.process.poll() is None:
            self.process.terminate()
            self.process.send_signal(signal.SIGCONT)
            try:
                self.process.wait(30)
            except subprocess.TimeoutExpired:
                self.kill()
        return self.process.returncode

    def kill(self):
        """kill -9, of the program and all its descendants."""
        for member in [psutil.Process(self.process.pid), *self.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        self.process.wait()

    def _has_started(self):
        assert self.process.poll() is None, f"{self.command} exited:\n{self.log}"
        return self.is_ready()


class RedisServer(Process):
    def __init__(self, folder, options=DURABLE):
        self.folder = folder
        port = str(free_port())
        self.url = f"redis://127.0.0.1:{port}/0"
        self.client = redis.Redis.from_url(self.url, retry=None)
        command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", folder, *options]
        super().__init__(command, folder / "redis.log")

    def is_ready(self):
        with suppress(redis.ConnectionError):
            return self.client.ping()
        return False


class Roclab(Process):
    """`roclab serve`, `api` or `worker`. `max_rows=5` sets ROCLAB_MAX_ROWS, and so on."""

    def __init__(self, folder, command="serve", **settings):
        self.subcommand = command
        self.data_dir = settings.setdefault("data_dir", folder / "data")
        self.port = settings.setdefault("port", free_port())
        self.url = f"http://127.0.0.1:{self.port}"
        self.client = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        env = {name: text for name, text in os.environ.items() if not name.startswith("ROCLAB_")}
        env |= {f"ROCLAB_{name.upper()}": str(value) for name, value in settings.items()}
        log_path = folder / f"{command}-{self.port}.log"
        super().__init__([sys.executable, "-m", "roclab_service", command], log_path, env)

    def __exit__(self, *_):
        self.client.close()
        self.stop()

    def launch(self):
        self._earlier_log = len(self.log) if self.log_path.exists() else 0
        super().launch()

    def is_ready(self):
        if self.subcommand == "worker":
            return "worker ready" in self.log[self._earlier_log :]
        with suppress(httpx.TransportError):
            path = "/readyz" if self.subcommand == "serve" else "/healthz"
            return self.client.get(path).status_code == 200
        return False

    def metric(self, name):
        """A Prometheus metric, summed over its labels."""
        lines = self.client.get("/metrics").text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(name))

    def finished(self, document, headers=None, seconds=120):
        """A job or batch, as it stands once it has ended."""

        def ended():
            answer = self.client.get(document["links"]["self"], params={"wait": 5}, headers=headers)
            latest = answer.raise_for_status().json()
            return latest["status"] not in ("queued", "running") and latest

        return eventually(ended, seconds)

    def run_job(self, spec, headers=None):
        answer = self.client.post("/v1/jobs", json=spec, headers=headers)
        assert answer.status_code == 202, answer.text
        return self.finished(answer.json(), headers)
