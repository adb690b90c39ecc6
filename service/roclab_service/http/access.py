"""Who may call: the holders of API keys or, where there are none, this machine alone."""

import hmac
from collections.abc import Mapping

from flask import request

from roclab_service.http.context import current, request_state
from roclab_service.http.problems import Refusal
from roclab_service.options import LOOPBACK, key_digest
from roclab_service.process.sockets import ClientSocket

PRIVATE_PATHS = ("/v1/", "/metrics")


def admit() -> None:
    """Check the caller's key and its limits. This runs before every view, and reads no body."""
    service, environ = current(), request.environ
    owners = service.options.owners
    if not owners:
        _require_local(environ.get("HTTP_HOST", "localhost"), environ.get("HTTP_ORIGIN"))
    if request.path.startswith(PRIVATE_PATHS):
        state = request_state()
        if owners:
            state.owner = _identify(environ.get("HTTP_AUTHORIZATION", ""), owners)
        service.rate_limit.spend(state.owner)
        state.held.enter_context(service.shares[state.owner].requests)
        if isinstance(client := environ.get("gunicorn.socket"), ClientSocket):
            client.has_key = True


def _identify(authorization: str, owners: Mapping[str, str]) -> str:
    scheme, _, key = authorization.partition(" ")
    offered = key_digest(key.strip())
    names = [name for known, name in owners.items() if hmac.compare_digest(known, offered)]
    if scheme.lower() != "bearer" or not names:
        detail = "Send a valid API key, as the header Authorization: Bearer KEY."
        raise Refusal(401, "unauthorized", detail, headers={"WWW-Authenticate": "Bearer"})
    return names[0]


def _require_local(host: str, origin: str | None) -> None:
    """Refuse what a page from elsewhere could make a browser on this machine send."""
    if not LOOPBACK.fullmatch(host):
        detail = "Without API keys, roclab answers only as localhost. Set ROCLAB_API_KEYS."
        raise Refusal(403, "foreign_host", detail)
    if origin not in (None, f"http://{host}"):
        detail = "Without API keys, roclab answers no other site's pages. Set ROCLAB_API_KEYS."
        raise Refusal(403, "foreign_origin", detail)
