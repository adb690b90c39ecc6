"""Telling a caller's system that a job or batch has ended, signed as Standard Webhooks.

A callback says only what ended and how: the result stays behind the caller's key.
"""

import logging
import re
import time
from datetime import UTC, datetime
from urllib.parse import unquote

import httpx
from standardwebhooks import Webhook

from roclab import logs
from roclab.errors import Fault, InputError
from roclab.jobs.lifecycle import save
from roclab.jobs.records import CALLBACKS, Submission, decode
from roclab.jobs.stores.base import Store, Transaction, atomic
from roclab.jobs.views import moment, path_of
from roclab.schemas.derive import to_json
from roclab.settings import Settings, SetupError

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 5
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


def deliver_due(store: Store, settings: Settings) -> None:
    """Send callbacks until none is due. Each arrives at least once, or is given up after a day."""
    while due := store.scan(CALLBACKS, high=time.time(), limit=1):
        if submission := _begin_attempt(store, due[0][0]):
            logs.request_id.set(submission.request_id)
            delivered = _send(submission, settings)
            _end_attempt(store, submission.key, delivered)
            logs.request_id.set(None)


@atomic
def _begin_attempt(transaction: Transaction, key: str) -> Submission | None:
    """Put the callback off, which hides it from other workers and retries it if this one dies."""
    submission = _load(transaction, key)
    if submission is None or submission.callback_due is None:
        transaction.change.scores[CALLBACKS, key] = None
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
    [stored] = transaction.read(key)
    record = decode(key, stored) if stored else None
    return record if isinstance(record, Submission) else None


def _send(submission: Submission, settings: Settings) -> bool:
    url = submission.callback_url or ""
    outcome: int | str = "no longer listed"
    if _is_listed(url, settings):
        body, headers = _signed_message(submission, settings.callback_secret)
        try:  # streamed, since the answer's body is of no interest and may be endless
            with httpx.stream(
                "POST", url, content=body, headers=headers, timeout=TIMEOUT_SECONDS
            ) as answer:
                outcome = answer.status_code
        except httpx.HTTPError as error:
            outcome = type(error).__name__
    delivered = isinstance(outcome, int) and httpx.codes.is_success(outcome)
    fields = {submission.kind: submission.id, "attempt": submission.callback_attempts}
    if delivered:
        log.info("callback delivered", extra=fields)
    else:
        log.warning("callback not delivered", extra=fields | {"outcome": outcome})
    return delivered


def _signed_message(submission: Submission, secret: str) -> tuple[bytes, dict[str, str]]:
    body = to_json(
        {
            "type": f"{submission.kind}.{submission.status}",
            "timestamp": moment(submission.finished_at or 0),
            "data": {
                "id": submission.id,
                "status": submission.status,
                "links": {"self": path_of(submission)},
            },
        }
    )
    message_id, now = f"msg_{submission.id}", datetime.now(UTC)
    return body, {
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
    """Scheme, host, port and path segments, as read by the client that will send the request."""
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
