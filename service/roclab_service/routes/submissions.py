"""What jobs and batches have in common: idempotent submission and long polls."""

import hashlib
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

import orjson
from annotated_types import Ge, MaxLen
from flask import Response, request
from werkzeug.exceptions import HTTPException

from roclab.jobs import Batch, Idempotency, Job, NotFoundError, StoreUnavailableError
from roclab_service.http.answers import answer
from roclab_service.http.bodies import Payload
from roclab_service.http.context import current, key_share, owner, request_state
from roclab_service.http.problems import Refusal

WaitFor = Callable[[str, str, float], bool]  # Jobs.wait_for_job or Jobs.wait_for_batch

KEY_PATTERN = "^[ -~]{1,255}$"
QUOTED = re.compile(r'"((?:[^"\\]|\\["\\])*)"')
IDEMPOTENCY_KEY = {
    "in": "header",
    "name": "Idempotency-Key",
    "description": "Makes a retry safe: the same key with the same content gives what the first "
    "request made, and with other content a 422.",
    "schema": {"type": "string", "pattern": KEY_PATTERN},
}


@dataclass(frozen=True, kw_only=True)
class Polling:
    wait: Annotated[
        float,
        Ge(0),
        "Seconds to hold the answer back until the work has ended; cut to the service's limit.",
    ] = 0


@dataclass(frozen=True, kw_only=True)
class Submitting(Polling):
    callback_url: Annotated[
        str | None,
        MaxLen(2000),
        "Where to post a signed notice when the work ends. The operator must have listed it.",
    ] = None


def idempotency(payload: Payload, query: Submitting) -> Idempotency | None:
    """The request's Idempotency-Key, with a hash of its content that ignores spacing and order."""
    key = request.headers.get("Idempotency-Key")
    if key is None:
        return None
    if not re.fullmatch(KEY_PATTERN, key):
        detail = "An Idempotency-Key has 1 to 255 printable ASCII characters."
        raise Refusal(400, "invalid_idempotency_key", detail)
    files = {
        name: ",".join(hashlib.sha256(file.content).hexdigest() for file in files)
        for name, files in payload.uploads.items()
    }
    meaning = [request.path, query.callback_url, payload.body, files]
    fingerprint = hashlib.sha256(orjson.dumps(meaning, option=orjson.OPT_SORT_KEYS))
    return Idempotency(key, fingerprint.hexdigest(), alias=_other_spelling(key))


def _other_spelling(key: str) -> str:
    """Add or remove the quotes of RFC 8941, which the header's draft has and many clients omit."""
    if quoted := QUOTED.fullmatch(key):
        return re.sub(r"\\(.)", r"\1", quoted[1])
    return '"' + re.sub(r'(["\\])', r"\\\1", key) + '"'


def await_end(wait_for: WaitFor, record_id: str, seconds: float) -> None:
    """Wait until a job or batch has ended, the time is up, or the service stops."""
    if not seconds:
        return
    service = current()
    deadline = time.monotonic() + min(seconds, service.options.max_wait_seconds)
    with key_share().long_polls:
        while (left := deadline - time.monotonic()) > 0 and not service.stopping.is_set():
            if wait_for(owner(), record_id, min(left, 1)):
                return


def after_waiting(
    submitted: Response, wait_for: WaitFor, read: Callable[[str], Response], seconds: float
) -> Response:
    """Answer a submission after its wait. The work is stored, so no failure may hide its id."""
    if seconds and "Retry-After" in submitted.headers:
        request_state().end_turn()
        with suppress(Refusal, HTTPException, NotFoundError, StoreUnavailableError):
            record_id = submitted.headers["Location"].rpartition("/")[2]
            await_end(wait_for, record_id, seconds)
            latest = read(record_id)
            latest.status_code, latest.location = 202, submitted.location
            return latest
    return submitted


def report(work: Job | Batch, status: int = 200) -> Response:
    """A job or batch as an answer, which says when to ask again if the work has not ended."""
    headers = {} if work.status.ended else {"Retry-After": "1"}
    return answer(
        work, status, headers | ({"Location": work.links["self"]} if status == 202 else {})
    )
