"""Calls to a service, through its public API alone."""

import logging
import math
import random
import secrets
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from http import HTTPStatus
from typing import TYPE_CHECKING, Any, Self

import httpx
import orjson

from roclab.errors import Fault, InputError
from roclab.library.progress import Progress, showing

if TYPE_CHECKING:
    from roclab.library.request import Request, SpecLike
    from roclab.library.result import Result

PASSING = (408, 429, 502, 503, 504)
FIRST_PAUSE, LONGEST_PAUSE = 0.2, 5.0
TIMEOUT = httpx.Timeout(300, connect=10)  # a batch is answered only once all of it has been read
POLL = {"wait": 1}

log = logging.getLogger("roclab")


class ServiceError(Exception):
    """A service could not be reached, or refused or failed a request.

    Attributes:
        problem: The service's answer, with its `status`, `code`, `detail` and `errors`. It is
            None if the client gave up on the service.
    """

    def __init__(self, message: str, problem: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.problem = problem


class Client:
    """A roclab service. Calls are tried again while it is busy or down, and do their work once.

    Args:
        url: The service's address, such as "http://127.0.0.1:8000".
        key: An API key, if the service needs one.
        patience: How many seconds to keep trying a service that is down. A service that only
            asks the client to wait its turn is waited for without end.
        on_wait: Called with a sentence when the client starts to wait. By default it is logged.

    Example:
        >>> with Client("http://127.0.0.1:8000") as client:  # doctest: +SKIP
        ...     result = client.analyze("sepsis.csv", "study.json")
    """

    def __init__(
        self,
        url: str,
        key: str | None = None,
        *,
        patience: float = 120,
        on_wait: Callable[[str], object] = log.warning,
    ) -> None:
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host:
            raise ValueError("The URL must be like http://127.0.0.1:8000.")
        key = (key or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise ValueError("The API key is not a key as `roclab key` prints it.")
        self._place = address.netloc.decode()
        self._patience, self._on_wait = patience, on_wait
        self._is_waiting = False
        self._http = httpx.Client(
            base_url=address,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=TIMEOUT,
            trust_env=address.host not in ("localhost", "127.0.0.1", "::1"),  # no proxy for these
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections."""
        self._http.close()

    def analyze(
        self,
        table: object,
        spec: "SpecLike",
        *,
        outcomes: object = None,
        progress: Progress = None,
        keep: bool = False,
    ) -> "Result":
        """Have the service analyse a study as a job, and wait for the result.

        Args:
            table: As for `roclab.analyze`. All its columns are sent.
            spec: As for `roclab.analyze`. It may also name a stored `dataset`.
            outcomes: As for `roclab.analyze`.
            progress: As for `roclab.analyze`.
            keep: Leave the job on the service until it expires. Otherwise it is erased at the end.

        Raises:
            InputError: The table or the spec cannot be analysed.
            ServiceError: Anything else went wrong.
        """
        from roclab.library.request import Request, noting_rows
        from roclab.library.result import Result

        with noting_rows():
            parts = _parts(Request.of(table, spec, outcomes))
            try:
                return Result.from_json(orjson.dumps(self._run_job(parts, progress, keep)))
            except ServiceError as error:
                if error.problem and error.problem["errors"]:
                    faults = (Fault(**fault) for fault in error.problem["errors"])
                    raise InputError(error.problem["code"], faults) from None
                raise

    def request(
        self, method: str, path: str, *, final: Collection[str] = (), **options: Any
    ) -> httpx.Response:
        """Call any route, and return its answer if that is a success.

        Args:
            method: Such as "GET". A POST that stores something needs an Idempotency-Key header.
            path: Such as "/v1/jobs".
            final: The codes of passing problems that should not be waited out.
            **options: Those of httpx, such as `params`, `json`, `files` and `headers`.

        Raises:
            ServiceError: The service refused the call, or stayed down.
        """
        pause, failing_since = FIRST_PAUSE, None
        while True:
            try:
                response = self._http.request(method, path, **options)
            except httpx.RequestError as error:
                cause, asked = str(error) or type(error).__name__, ""
            else:
                if response.is_success:
                    self._is_waiting = False
                    return response
                problem = self._problem(response)
                cause, asked = problem["detail"], response.headers.get("Retry-After", "")
                if response.status_code not in PASSING or problem["code"] in final:
                    raise ServiceError(cause, problem)
                if response.status_code == HTTPStatus.TOO_MANY_REQUESTS:
                    failing_since = None  # it is alive, and has only asked us to wait our turn
            if failing_since is None:
                failing_since = time.monotonic()
            elif time.monotonic() - failing_since >= self._patience:
                raise ServiceError(f"Gave up on {self._place}: {cause}")
            if not self._is_waiting:
                self._is_waiting = True
                self._on_wait(f"Waiting for {self._place}: {cause}")
            time.sleep(int(asked) if asked.isdecimal() else pause * random.uniform(0.5, 1))
            pause = min(2 * pause, LONGEST_PAUSE)

    def submit(self, path: str, idempotency_key: str, **options: Any) -> dict[str, Any]:
        """Post a job or a batch, and return it. With the same key, a repeat makes no second one."""
        headers = {"Idempotency-Key": idempotency_key}
        response = self.request("POST", path, headers=headers, **options)
        if response.status_code != HTTPStatus.ACCEPTED:
            raise ServiceError("Something other than roclab answers at that URL.")
        work: dict[str, Any] = orjson.loads(response.content)
        return work

    def erase(self, path: str) -> None:
        """Erase a job, a batch or a dataset, unless it is gone already."""
        try:
            self.request("DELETE", path)
        except ServiceError as error:
            if not error.problem or error.problem["status"] != HTTPStatus.NOT_FOUND:
                raise

    def _run_job(self, parts: list[Any], progress: Progress, keep: bool) -> object:
        job = self.submit("/v1/jobs", secrets.token_hex(16), files=parts)
        path = job["links"]["self"]
        try:
            with showing(progress) as on_progress:
                while not job["finished_at"]:
                    on_progress(job["progress"])
                    job = orjson.loads(self.request("GET", path, params=POLL).content)
                on_progress(1)
        except BaseException:
            if not keep:
                with suppress(httpx.HTTPError):  # one try, so that Ctrl-C is prompt
                    self._http.delete(path, timeout=2)
            raise
        if not keep:
            try:
                self.erase(path)
            except ServiceError as error:  # no reason to lose the result
                log.warning("%s stays on the service until it expires. %s", path, error)
        if job["status"] != "succeeded":
            problem = job["error"]
            raise ServiceError(problem["detail"] if problem else "The job was canceled.", problem)
        return job["result"]

    def _problem(self, response: httpx.Response) -> dict[str, Any]:
        if response.headers.get("Content-Type", "").startswith("application/problem+json"):
            return {"code": None, "detail": "", "errors": [], **response.json()}
        # From a proxy, or not from roclab at all.
        detail = f"{self._place} answered {response.status_code} {response.reason_phrase}."
        return {"status": response.status_code, "code": None, "detail": detail, "errors": []}


def _parts(request: "Request") -> list[tuple[str, tuple[str, bytes]]]:
    parts = [
        (part, (file.filename, file.content))
        for part, files in request.uploads.items()
        for file in files
    ]
    try:
        return [*parts, ("spec", ("spec", orjson.dumps(_sendable(request.body))))]
    except orjson.JSONEncodeError:
        message = "A cell must be a number of at most 64 bits, valid Unicode text, or missing."
        raise InputError("invalid_cell", Fault(message)) from None


def _sendable(value: Any) -> Any:
    """JSON has no infinite number, but the service reads one from its name."""
    if isinstance(value, float) and math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    if isinstance(value, dict):
        return {key: _sendable(inner) for key, inner in value.items()}
    if hasattr(value, "tolist"):  # orjson writes NaN as null
        value = value.tolist()
        return list(map(_sendable, value)) if math.inf in value or -math.inf in value else value
    return list(map(_sendable, value)) if isinstance(value, list) else value
