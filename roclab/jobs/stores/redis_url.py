"""Reads ROCLAB_REDIS_URL once, for the store and for Celery, so that both connect alike."""

from typing import Any
from urllib.parse import urlsplit

from redis.connection import parse_url

from roclab.settings import SetupError

OPTIONS = {
    *("db", "username", "password", "client_name", "protocol", "health_check_interval"),
    *("socket_timeout", "socket_connect_timeout", "socket_keepalive"),
}
TLS_OPTIONS = {
    *("ssl_ca_certs", "ssl_ca_path", "ssl_certfile", "ssl_keyfile", "ssl_password"),
    *("ssl_cert_reqs", "ssl_check_hostname", "ssl_min_version", "ssl_ciphers"),
}
VERIFIED = {"ssl_cert_reqs": "required", "ssl_check_hostname": True}


def connection_options(url: str) -> dict[str, Any]:
    """Return the arguments of a redis-py connection pool. TLS is always verified."""
    try:
        options: dict[str, Any] = parse_url(url)  # type: ignore[no-untyped-call]
        parts = urlsplit(url)
        if parts.scheme == "unix":
            is_whole = "path" in options and not parts.hostname
        else:
            is_whole = "host" in options and ("db" in options or parts.path in ("", "/"))
    except ValueError:
        is_whole = False
    if not is_whole or parts.fragment:
        raise SetupError(
            "ROCLAB_REDIS_URL must look like redis://user:password@host:6379/0, rediss://… or "
            "unix:///path/redis.sock?db=0, with any special characters percent-encoded."
        )
    known = OPTIONS | TLS_OPTIONS if parts.scheme == "rediss" else OPTIONS
    if unknown := options.keys() - known - {"host", "port", "path", "connection_class"}:
        raise SetupError(
            f"ROCLAB_REDIS_URL cannot have {', '.join(sorted(unknown))}. "
            f"A {parts.scheme}:// URL takes {', '.join(sorted(known))}."
        )
    if any(options.get(name, value) != value for name, value in VERIFIED.items()):
        raise SetupError(
            "roclab always verifies Redis's certificate and host name. For a private authority, "
            "give ssl_ca_certs=/path/ca.pem in ROCLAB_REDIS_URL instead of turning that off."
        )
    return options | VERIFIED if parts.scheme == "rediss" else options
