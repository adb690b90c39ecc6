"""Real Redis and roclab processes, on free loopback ports."""

import hashlib
import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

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


def keys_for(*names):
    """The value of ROCLAB_API_KEYS for these callers, and then the headers of each."""
    entries = ",".join(f"{name}:{hashlib.sha256(name.encode()).hexdigest()}" for name in names)
    return entries, *({"Authorization": f"Bearer {name}"} for name in names)


class Process:
    """A program whose output goes to `log_path`. It runs for the length of a `with` block."""

    def __init__(self, command, log_path, env=None, disk=None):
        self.command, self.log_path, self.env = command, log_path, env
        if disk:
            self.command = [*disk.enter_command, *command]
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


class SmallDisk(Process):
    """A tmpfs in a mount namespace of its own, which needs no root.

    A process that is given this disk finds it at `path`. The test finds it at `from_outside`.
    """

    UNSHARE = ("unshare", "--user", "--map-root-user", "--mount")

    def __init__(self, folder, megabytes):
        self.path = folder / "disk"
        self.path.mkdir(parents=True)
        script = f'mount -t tmpfs -o size={megabytes}m small "$0" && echo mounted && exec sleep 1d'
        super().__init__([*self.UNSHARE, "sh", "-c", script, self.path], folder / "disk.log")

    @classmethod
    def is_possible(cls):
        with suppress(FileNotFoundError):
            command = [*cls.UNSHARE, "mount", "-t", "tmpfs", "small", "/tmp"]
            return subprocess.run(command, capture_output=True).returncode == 0
        return False

    @property
    def enter_command(self):
        return ["nsenter", f"--target={self.process.pid}", "-U", "-m", "--preserve-credentials"]

    @property
    def from_outside(self):
        return Path(f"/proc/{self.process.pid}/root{self.path}")

    def is_ready(self):
        return "mounted" in self.log

    def fill(self):
        """Takes all the room, as another program might. Returns the file that holds it."""
        filler = self.from_outside / "filler"
        with suppress(OSError), filler.open("ab", buffering=0) as file:
            while file.write(bytes(2**20)):
                pass
        return filler


class RedisServer(Process):
    def __init__(self, folder, options=DURABLE, disk=None):
        self.folder = folder
        port = str(free_port())
        self.url = f"redis://127.0.0.1:{port}/0"
        self.client = redis.Redis.from_url(self.url, retry=None)
        command = ["redis-server", "--bind", "127.0.0.1", "--port", port, *options]
        command += ["--dir", disk.path if disk else folder]
        super().__init__(command, folder / "redis.log", disk=disk)

    def is_ready(self):
        with suppress(redis.ConnectionError):
            return self.client.ping()
        return False


class Roclab(Process):
    """`roclab serve`, `api` or `worker`. `max_rows=5` sets ROCLAB_MAX_ROWS, and so on."""

    def __init__(self, folder, command="serve", disk=None, **settings):
        self.subcommand = command
        self.data_dir = settings.setdefault("data_dir", (disk.path if disk else folder) / "data")
        self.port = settings.setdefault("port", free_port())
        self.url = f"http://127.0.0.1:{self.port}"
        self.client = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        env = {name: text for name, text in os.environ.items() if not name.startswith("ROCLAB_")}
        env |= {f"ROCLAB_{name.upper()}": str(value) for name, value in settings.items()}
        log_path = folder / f"{command}-{self.port}.log"
        super().__init__([sys.executable, "-m", "roclab_service", command], log_path, env, disk)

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

    def logged(self, message):
        """The log's lines with this message."""
        lines = (json.loads(line) for line in self.log.splitlines() if line.endswith("}"))
        return [line for line in lines if line["message"] == message]

    def metric(self, name, headers=None):
        """A Prometheus metric, summed over its labels."""
        lines = self.client.get("/metrics", headers=headers).text.splitlines()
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
