"""Tells a caller's system that a job or batch has ended, signed as Standard Webhooks.

A callback says only what ended and how: the result stays behind the caller's key.
"""

import asyncio
import logging
import re
import time
from datetime import UTC, datetime
from urllib.parse import unquote

import httpx
from standardwebhooks import Webhook

from roclab import logs
from roclab.errors import Fault, InputError
from roclab.jobs.lifecycle import counts_of
from roclab.jobs.records import CALLBACKS, BatchRecord, Submission, decode, owned, save
from roclab.jobs.stores.base import Store, Transaction, atomic
from roclab.jobs.views import counts_view, path_of, timestamp
from roclab.schemas.derive import to_json
from roclab.settings import Settings, SetupError

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 5  # from connecting to the end of the answer's headers
RETRY_SECONDS = (5, 30, 120, 600, 3600, 6 * 3600, 17 * 3600)
SECRET = re.compile(r"whsec_([A-Za-z0-9+/]{4}){8,}([A-Za-z0-9+/]{2,3}=*)?")


def check_settings(settings: Settings) -> None:
    if not settings.callback_urls:
        return
    if not all(map(_destination, settings.callback_urls)):
        raise SetupError("ROCLAB_CALLBACK_URLS must list http or https URLs, with commas between.")
    if not SECRET.fullmatch(settings.callback_secret):
        raise SetupError(
            "Callbacks need ROCLAB_CALLBACK_SECRET: whsec_ and then at least 24 random bytes in "
            "base64, as from `echo whsec_$(openssl rand -base64 32)`."
        )


def require_listed(url: str, settings: Settings) -> None:
    if not _is_listed(url, settings):
        message = (
            "Callbacks go only to destinations that the operator has listed. "
            "Use one of those, or have this one added to ROCLAB_CALLBACK_URLS."
        )
        raise InputError("callback_not_allowed", Fault(message))


def deliver_due(store: Store, settings: Settings, owner: str) -> None:
    """Send an owner's callbacks that are due. Each is tried until it arrives, for up to a day."""
    while due := store.scan(owned(CALLBACKS, owner), high=time.time(), limit=1):
        if submission := _begin_attempt(store, owner, due[0][0]):
            logs.request_id.set(submission.request_id)
            delivered = _send(store, submission, settings)
            _end_attempt(store, submission.key, delivered)
            logs.request_id.set(None)


@atomic
def _begin_attempt(transaction: Transaction, owner: str, key: str) -> Submission | None:
    """Put the callback off, which hides it from other workers and retries it if this one dies."""
    submission = _load(transaction, key)
    if submission is None or submission.callback_due is None:
        transaction.change.scores[owned(CALLBACKS, owner), key] = None
        return None
    if submission.callback_due > time.time():
        return None
    submission.callback_due = time.time() + 4 * TIMEOUT_SECONDS
    submission.callback_attempts += 1
    save(transaction, submission)
    return submission


@atomic
def _end_attempt(transaction: Transaction, key: str, delivered: bool) -> None:
    if submission := _load(transaction, key):
        pauses = () if delivered else RETRY_SECONDS[submission.callback_attempts - 1 :]
        submission.callback_due = time.time() + pauses[0] if pauses else None
        save(transaction, submission)


def _load(transaction: Transaction, key: str) -> Submission | None:
    [stored] = transaction.read([key])
    record = decode(key, stored) if stored else None
    return record if isinstance(record, Submission) else None


def _send(store: Store, submission: Submission, settings: Settings) -> bool:
    url = submission.callback_url or ""
    outcome: int | str = "no longer listed"
    if _is_listed(url, settings):
        body = _body(store, submission)
        headers = _signed_headers(f"msg_{submission.id}", body, settings.callback_secret)
        try:
            outcome = asyncio.run(_post(url, body, headers))
        except (httpx.HTTPError, TimeoutError) as error:
            outcome = type(error).__name__
    delivered = isinstance(outcome, int) and httpx.codes.is_success(outcome)
    fields: dict[str, object] = {submission.kind: submission.id, "key": submission.owner}
    fields["attempt"] = submission.callback_attempts
    if delivered:
        log.info("callback delivered", extra=fields)
    else:
        log.warning("callback not delivered", extra=fields | {"outcome": outcome})
    return delivered


async def _post(url: str, body: bytes, headers: dict[str, str]) -> int:
    """Post under one deadline, since httpx's own timeouts start again with each read."""
    async with (
        httpx.AsyncClient(timeout=None) as client,
        asyncio.timeout(TIMEOUT_SECONDS),
        client.stream("POST", url, content=body, headers=headers) as answer,
    ):
        return answer.status_code  # the answer's body is of no interest, and may be endless


def _body(store: Store, submission: Submission) -> bytes:
    data: dict[str, object] = {"id": submission.id, "status": submission.status}
    if isinstance(submission, BatchRecord):
        data["counts"] = counts_view(counts_of(store, submission))
    return to_json(
        {
            "type": f"{submission.kind}.{submission.status}",
            "timestamp": timestamp(submission.finished_at or 0),
            "data": data | {"links": {"self": path_of(submission)}},
        }
    )


def _signed_headers(message_id: str, body: bytes, secret: str) -> dict[str, str]:
    now = datetime.now(UTC)
    return {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(message_id, now, body),
    }


def _is_listed(url: str, settings: Settings) -> bool:
    wanted = _destination(url)
    listed = filter(None, map(_destination, settings.callback_urls))
    return wanted is not None and any(wanted[: len(each)] == each for each in listed)


def _destination(url: str) -> tuple[object, ...] | None:
    """Return the scheme, host, port and path segments, as the sending client reads them."""
    try:
        parsed = httpx.URL(url)
        segments = unquote(parsed.path).replace("\\", "/").rstrip("/").split("/")
        place = (parsed.scheme, parsed.host, parsed.port)
    except (httpx.InvalidURL, ValueError):
        return None
    climbs = any(segment.startswith("..") for segment in segments)
    if climbs or parsed.userinfo or not parsed.host or parsed.scheme not in ("http", "https"):
        return None
    return (*place, *segments)
