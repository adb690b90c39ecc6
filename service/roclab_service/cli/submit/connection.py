"""Calls to the service, tried again for as long as that may help."""

import asyncio
import random
import time
from collections.abc import Collection
from typing import Any

import click
import httpx

from roclab_service.cli.submit.errors import BadArgumentsError, Json, RefusedError, UnfinishedError

PASSING = (408, 429, 502, 503, 504)
FIRST_PAUSE, LONGEST_PAUSE = 0.2, 5.0
TIMEOUT = httpx.Timeout(300, connect=10)  # a batch is answered only once all of it has been read


class Connection:
    def __init__(self, url: str, key: str, patience: float) -> None:
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host:
            raise BadArgumentsError("The URL must be like http://127.0.0.1:8000.")
        if not (key.isascii() and key.isprintable()):
            raise BadArgumentsError("ROCLAB_API_KEY is not a key as `roclab key` prints it.")
        self._place = address.netloc.decode()
        self._patience = patience
        self._is_waiting = False
        self.client = httpx.AsyncClient(
            base_url=address,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=TIMEOUT,
            trust_env=address.host not in ("localhost", "127.0.0.1", "::1"),  # no proxy for these
        )

    async def call(
        self, method: str, path: str, *, final: Collection[str] = (), **options: Any
    ) -> httpx.Response:
        """A successful answer. Problems whose code is in `final` are not waited out."""
        pause, failing_since = FIRST_PAUSE, None
        while True:
            try:
                response = await self.client.request(method, path, **options)
            except httpx.RequestError as error:
                cause, asked = str(error) or type(error).__name__, ""
            else:
                if response.is_success:
                    self._is_waiting = False
                    return response
                problem = self._passing_problem(response, final)
                cause, asked = problem["detail"], response.headers.get("Retry-After", "")
                if response.status_code == httpx.codes.TOO_MANY_REQUESTS:
                    failing_since = None  # it is alive, and has only asked us to wait our turn
            if failing_since is None:
                failing_since = time.monotonic()
            elif time.monotonic() - failing_since >= self._patience:
                raise UnfinishedError(f"Gave up on {self._place}: {cause}")
            if not self._is_waiting:
                self._is_waiting = True
                click.echo(f"Waiting for {self._place}: {cause}", err=True)
            await asyncio.sleep(int(asked) if asked.isdecimal() else pause * random.uniform(0.5, 1))
            pause = min(2 * pause, LONGEST_PAUSE)

    def _passing_problem(self, response: httpx.Response, final: Collection[str]) -> Json:
        status = response.status_code
        if response.headers.get("Content-Type", "").startswith("application/problem+json"):
            problem: Json = response.json()
        else:  # from a proxy, or not from roclab at all
            detail = f"{self._place} answered {status} {response.reason_phrase}."
            problem = {"status": status, "code": None, "detail": detail, "errors": []}
        if status == httpx.codes.UNAUTHORIZED:
            raise UnfinishedError("The service needs a valid key in ROCLAB_API_KEY.")
        if status not in PASSING or problem["code"] in final:
            raise RefusedError(problem)
        return problem
