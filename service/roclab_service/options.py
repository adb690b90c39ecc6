"""The API's own settings. Each field is read from ROCLAB_<FIELD>."""

import hashlib
import re
import socket
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from roclab.settings import SetupError, read_variables, usable_cores

KEY_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
KEY_ENTRY = re.compile(rf"({KEY_NAME.pattern}):([0-9a-f]{{64}})")
LOOPBACK = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)


def key_digest(key: str) -> str:
    """Hash a key. Keys are 256 random bits, so a fast hash hides them as well as a slow one."""
    return hashlib.sha256(key.encode()).hexdigest()


@dataclass(frozen=True, kw_only=True)
class HttpOptions:
    host: str = "127.0.0.1"
    port: int = 8000
    api_keys: tuple[str, ...] = field(default=(), repr=False)  # entries of name:digest
    api_processes: int = field(default_factory=lambda: min(usable_cores(), 4))
    max_requests_per_minute: int = 120_000  # for each key's name
    max_open_requests: int = 500  # at once, for each key's name in each process
    max_long_polls: int = 64  # likewise
    max_wait_seconds: float = 60.0
    socket_timeout: int = 30  # seconds for the headers, and the allowance of a ClientSocket
    min_bytes_per_second: int = 16_384  # the slowest that a body may be sent or an answer read

    @classmethod
    def from_env(cls) -> Self:
        return cls(**read_variables(cls(), "ROCLAB_"))

    def __post_init__(self) -> None:
        if not all(map(KEY_ENTRY.fullmatch, self.api_keys)):
            raise SetupError(
                "ROCLAB_API_KEYS takes NAME:DIGEST entries, separated by commas, "
                "as `roclab key NAME` prints them."
            )
        if not self.api_keys and not LOOPBACK.fullmatch(self.address):
            raise SetupError(
                f"Without API keys roclab listens on loopback only, not on {self.host}. "
                "Make a key with `roclab key NAME` and set ROCLAB_API_KEYS."
            )

    def require_free_address(self) -> None:
        """Raise SetupError if the address is taken. gunicorn would log it after five tries."""
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            socket.create_server((self.host.strip("[]"), self.port), family=family).close()
        except (OSError, OverflowError) as error:
            message = f"Cannot listen on {self.address}: {error}. Choose another --host or --port."
            raise SetupError(message) from None

    @cached_property
    def owners(self) -> dict[str, str]:
        """The name of each key, by its digest. Keys of one name see the same jobs."""
        return {digest: name for name, digest in (entry.split(":") for entry in self.api_keys)}

    @property
    def address(self) -> str:
        host = self.host.strip("[]")
        return f"[{host}]:{self.port}" if ":" in host else f"{host}:{self.port}"

    @property
    def url(self) -> str:
        return f"http://{self.address}"
