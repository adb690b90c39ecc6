"""Every error becomes an RFC 9457 problem here."""

import logging
import math
from collections.abc import Mapping, Sequence

from flask import Response
from werkzeug.exceptions import HTTPException

from roclab.errors import Fault, InputError
from roclab.jobs import NotFoundError, QueueFullError, StoreUnavailableError
from roclab.schemas.derive import to_json
from roclab.schemas.problems import Problem

PROBLEM_JSON = "application/problem+json"

log = logging.getLogger(__name__)


class Refusal(Exception):  # noqa: N818
    """A refusal that is not about the study, such as for a missing key or a busy service."""

    def __init__(
        self,
        status: int,
        code: str,
        detail: str,
        *,
        faults: Sequence[Fault] = (),
        retry_after: float | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(code)
        self.problem = Problem.of(status, code, detail, faults)
        self.headers = dict(headers or {})
        if retry_after is not None:
            self.headers["Retry-After"] = str(math.ceil(retry_after))


def answer_error(error: Exception) -> Response:
    if isinstance(error, InputError):
        problem, headers = Problem.of_input(error), {}
    else:
        refusal = _as_refusal(error)
        problem, headers = refusal.problem, refusal.headers
    return Response(to_json(problem), problem.status, headers, content_type=PROBLEM_JSON)


def _as_refusal(error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case NotFoundError():
            return Refusal(404, "not_found", str(error))
        case QueueFullError():
            return Refusal(429, "queue_full", str(error), retry_after=10)
        case StoreUnavailableError():
            return Refusal(503, "store_unavailable", str(error), retry_after=5)
        case MemoryError():
            log.error("out of memory", exc_info=error)
            detail = "The service lacks the memory for this request. Send less at once."
            return Refusal(413, "out_of_memory", detail)
        case HTTPException(code=404):
            return Refusal(404, "not_found", "There is nothing at this path. /docs lists them all.")
        case HTTPException(code=int(status)) if status < 500:
            headers = {name: value for name, value in error.get_headers() if name == "Allow"}
            code = error.name.lower().replace(" ", "_")
            return Refusal(status, code, error.description or error.name, headers=headers)
    log.error("unexpected error", exc_info=error)
    detail = "The fault is the service's. Its log has more, under this answer's X-Request-Id."
    return Refusal(500, "internal_error", detail)
