"""What the operator can set. Each field is read from the variable ROCLAB_<FIELD>."""

import os
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from environs import Env, EnvError, validate

from roclab.limits import Limits

_POSITIVE = validate.Range(min=0, min_inclusive=False)


class SetupError(Exception):
    """The service must not start as it is set up. The message tells the operator what to change."""


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "roclab"


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The settings that the API and the workers share."""

    data_dir: Path = field(default_factory=_default_data_dir)
    redis_url: str = field(default="", repr=False)  # empty selects the embedded store
    trust_redis: bool = False  # start though Redis hides its configuration, as managed ones do
    worker_processes: int = field(default_factory=usable_cores)
    retention_seconds: float = 7 * 24 * 3600.0
    lease_seconds: float = 10.0  # how long a silent worker keeps its piece
    max_attempts: int = 5  # how often one piece may lose its worker
    max_job_seconds: float = 3600.0  # of CPU time, summed over all workers
    max_queue_depth: int = 10_000  # of each key's jobs that have not started
    max_batch_bytes: int = 256 * 2**20  # a batch's studies as stored; each has its own copy
    callback_urls: tuple[str, ...] = ()  # a callback must lie at or below one of these
    callback_secret: str = field(default="", repr=False)
    log_level: str = "INFO"
    limits: Limits = field(default_factory=Limits)  # ROCLAB_MAX_<FIELD>

    @classmethod
    def from_env(cls) -> "Settings":
        limits = Limits(**read_variables(Limits(), "ROCLAB_MAX_"))
        return cls(**read_variables(cls(), "ROCLAB_"), limits=limits)


def read_variables(defaults: Any, prefix: str) -> dict[str, Any]:
    """Return the fields whose variables are set and not empty, each parsed like its default."""
    env = Env()
    values: dict[str, Any] = {}
    for member in fields(defaults):
        variable = prefix + member.name.upper()
        if not os.environ.get(variable):
            continue
        try:
            match getattr(defaults, member.name):
                case bool():
                    values[member.name] = env.bool(variable)
                case int():
                    values[member.name] = env.int(variable, validate=_POSITIVE)
                case float():
                    values[member.name] = env.float(variable, validate=_POSITIVE)
                case Path():
                    values[member.name] = env.path(variable).expanduser().absolute()
                case tuple():
                    values[member.name] = tuple(filter(None, map(str.strip, env.list(variable))))
                case str():
                    values[member.name] = env.str(variable)
        except EnvError as error:
            raise SetupError(str(error)) from None
    return values
