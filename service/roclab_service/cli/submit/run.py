"""Takes studies through the service, a few batches at a time."""

import asyncio
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, TypeVar

import orjson

from roclab.library.client import Client, ServiceError
from roclab_service.cli.submit.errors import Json
from roclab_service.cli.submit.folder import RESULT, Folder, Ticket, write
from roclab_service.cli.submit.studies import Recipe, StudyFile

BATCH_STUDIES, BATCH_BYTES = 100, 16 * 2**20
BATCHES_AT_ONCE = 3  # one being read, one being worked on, one being fetched
REPORTS_AT_ONCE = 4
PAST_A_LIMIT = "limit_exceeded", "queue_full"
POLL = {"wait": 1, "limit": 1}
ANALYSED = 0.5  # the share of a study's progress that comes before its downloads

Answer = TypeVar("Answer")

_PLACE_IN_BATCH = re.compile(r"^/(defaults|studies/\d+)(: )?")


@dataclass(kw_only=True)
class Run:
    recipe: Recipe
    folder: Folder
    client: Client
    keep: bool
    on_progress: Callable[[Sequence[StudyFile], float], None]
    _batch_turns: asyncio.Semaphore = field(
        default_factory=lambda: asyncio.Semaphore(BATCHES_AT_ONCE)
    )
    _report_turns: asyncio.Semaphore = field(
        default_factory=lambda: asyncio.Semaphore(REPORTS_AT_ONCE)
    )

    async def complete(self, studies: Sequence[StudyFile]) -> None:
        """Record each study, first taking up the batches that an earlier run left."""
        left = {(study.name, study.fingerprint): study for study in studies}
        try:
            async with asyncio.TaskGroup() as tasks:
                for ticket in self.folder.tickets():
                    if all(entry in left for entry in ticket.studies):
                        resumed = [left.pop(entry) for entry in ticket.studies]
                        tasks.create_task(self._take_turn(resumed, ticket))
                    else:
                        tasks.create_task(self._close(ticket))
                for batch in _batches(list(left.values())):
                    tasks.create_task(self._take_turn(batch, Ticket.of(batch)))
        except ExceptionGroup as group:
            raise _first(group) from None

    async def _take_turn(self, studies: Sequence[StudyFile], ticket: Ticket) -> None:
        async with self._batch_turns:
            await self._process(studies, ticket)

    async def _process(self, studies: Sequence[StudyFile], ticket: Ticket) -> None:
        try:
            batch = await self._send(studies, ticket)
        except ServiceError as refusal:
            await self._split(studies, ticket, refusal)
            return
        while not batch["finished_at"]:
            self.on_progress(studies, ANALYSED * batch["progress"])
            batch = orjson.loads(await self._get(batch["links"]["self"], params=POLL))
        self.on_progress(studies, ANALYSED)
        await self._collect(studies, batch)
        await self._close(ticket)

    async def _send(self, studies: Sequence[StudyFile], ticket: Ticket) -> Json:
        self.folder.note(ticket)
        batch = await _in_thread(
            self.client.submit,
            "/v1/batches",
            ticket.key,
            files=self.recipe.parts(studies),
            final=["queue_full"] if len(studies) > 1 else [],
        )
        if ticket.path != batch["links"]["self"]:  # so that no files of two analyses ever mix
            for study in studies:
                self.folder.clear(study)
            ticket.path = batch["links"]["self"]
            self.folder.note(ticket)
        return batch

    async def _split(
        self, studies: Sequence[StudyFile], ticket: Ticket, refusal: ServiceError
    ) -> None:
        """Halve a batch that is past a limit, down to the study that is past it alone."""
        problem = refusal.problem
        if not problem or (problem["status"] != 413 and problem["code"] not in PAST_A_LIMIT):
            raise refusal
        await self._close(ticket)
        if len(studies) == 1:
            self.folder.clear(studies[0])
            self.folder.record(studies[0], job=None, error=_within_spec(problem))
            self.on_progress(studies, 1)
            return
        for half in (studies[: len(studies) // 2], studies[len(studies) // 2 :]):
            await self._process(half, Ticket.of(half))

    async def _collect(self, studies: Sequence[StudyFile], batch: Json) -> None:
        lines = (await self._get(batch["links"]["results"])).splitlines()
        async with asyncio.TaskGroup() as tasks:
            saving = [
                tasks.create_task(self._save(study, orjson.loads(line)))
                for study, line in zip(studies, lines, strict=True)
            ]
        # Only now, since a batch is taken up again only while none of it counts as done.
        for study, task in zip(studies, saving, strict=True):
            job, error = task.result()
            self.folder.record(study, job=job, error=error and _within_spec(error))

    async def _save(self, study: StudyFile, item: Json) -> tuple[str | None, Json | None]:
        """Write a study's result and reports. Returns its job's id, and its problem if any."""
        error = item["error"]
        if item["status"] == "succeeded":
            write(self.folder.file(study, RESULT), orjson.dumps(item.pop("result")))
            try:
                await self._save_reports(study, item["job"])
            except ServiceError as refusal:
                if not refusal.problem or refusal.problem["status"] == 401:
                    raise
                error = refusal.problem
        elif error is None:
            error = {"code": "canceled", "detail": "The study was canceled.", "errors": []}
        self.on_progress([study], 1)
        return item["job"], error

    async def _save_reports(self, study: StudyFile, job: str) -> None:
        for name in self.recipe.reports:
            if not (file := self.folder.file(study, name)).exists():
                async with self._report_turns:
                    write(file, await self._get(f"/v1/jobs/{job}/{name}"))

    async def _close(self, ticket: Ticket) -> None:
        if ticket.path and not self.keep:
            await _in_thread(self.client.erase, ticket.path)
        self.folder.forget(ticket)

    async def _get(self, path: str, **options: Any) -> bytes:
        return (await _in_thread(self.client.request, "GET", path, **options)).content


async def _in_thread(call: Callable[..., Answer], *arguments: Any, **options: Any) -> Answer:
    """Like asyncio.to_thread, but an interrupted run does not wait for the call to end."""
    answer: Future[Answer] = Future()
    answer.set_running_or_notify_cancel()

    def work() -> None:
        try:
            answer.set_result(call(*arguments, **options))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return await asyncio.wrap_future(answer)


def _batches(studies: Sequence[StudyFile]) -> Iterator[list[StudyFile]]:
    batch: list[StudyFile] = []
    size = 0
    for study in studies:
        if batch and (len(batch) == BATCH_STUDIES or size + study.size > BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(study)
        size += study.size
    if batch:
        yield batch


def _within_spec(problem: Json) -> Json:
    """The problem with pointers into the user's spec, rather than into our batch."""
    errors = [
        fault | {"pointer": fault["pointer"] and _PLACE_IN_BATCH.sub("", fault["pointer"])}
        for fault in problem["errors"]
    ]
    return problem | {"detail": _PLACE_IN_BATCH.sub("", problem["detail"]), "errors": errors}


def _first(error: Exception) -> Exception:
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    return error
