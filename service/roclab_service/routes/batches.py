"""Many studies in one request, each of which succeeds or fails alone."""

import io
import sys
from collections.abc import Iterator, Set
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import orjson
from annotated_types import Ge, Le
from flask import Response

from roclab.analysis.study import Study
from roclab.errors import Fault, InputError
from roclab.jobs import Batch, BatchItem, BatchPage
from roclab.reports.summary import summary_csv
from roclab.schemas.batches import BatchSpec, split_batch
from roclab.schemas.derive import to_json
from roclab_service.http import audit
from roclab_service.http.answers import answer, no_content, read_query
from roclab_service.http.bodies import read_payload
from roclab_service.http.context import current, owner
from roclab_service.http.openapi import operation, resource
from roclab_service.http.room import require_room
from roclab_service.http.turns import in_turn
from roclab_service.routes import examples
from roclab_service.routes.jobs import Paging
from roclab_service.routes.studies import CostedStudy, StudyReader
from roclab_service.routes.submissions import (
    IDEMPOTENCY_KEY,
    Polling,
    Submitting,
    after_waiting,
    await_end,
    idempotency,
    report,
)

NDJSON = "application/x-ndjson"

blueprint = resource("batches", "/v1/batches", __doc__)


@dataclass(frozen=True, kw_only=True)
class ItemPaging(Polling):
    offset: Annotated[int, Ge(0), "How many items to skip."] = 0
    limit: Annotated[int, Ge(1), Le(1000), "The most items to show."] = 1000


@blueprint.post("")
@operation(
    body=BatchSpec,
    upload=True,
    example=examples.BATCH,
    query=Submitting,
    headers=[IDEMPOTENCY_KEY],
    answers={202: Batch},
)
def create_batch() -> Response:
    """Submit a batch

    A study that cannot be analysed becomes a failed item with its own problem, and the rest run.
    Sent as multipart, each study names its own part with the key `file`.
    """
    wait = read_query(Submitting).wait
    return after_waiting(_submit(), current().jobs.wait_for_batch, _read, wait)


@in_turn(with_body=True)
def _submit() -> Response:
    query, payload, jobs = read_query(Submitting), read_payload(), current().jobs
    defaults, studies = split_batch(payload.body, current().limits)
    specs = [
        {key: value for key, value in (defaults | own).items() if value is not None}
        for own in studies.values()
    ]
    # Every study's cost is known before any study is prepared.
    reader, makers = StudyReader(specs, payload.uploads), []
    for index, (study_id, own) in enumerate(studies.items()):
        place = f"/studies/{index}"
        draft: CostedStudy | InputError
        try:
            draft = reader.read(specs[index], place)
        except InputError as error:
            draft = error
        reader.require_affordable()
        makers.append((study_id, partial(_prepare, draft, defaults.keys() - own.keys(), place)))
    batch = jobs.submit_batch(
        owner(), makers, idempotency=idempotency(payload, query), callback_url=query.callback_url
    )
    audit.record("made", "job", *(item.job for item in batch.items if item.job))
    return report(batch, 202)


def _prepare(draft: CostedStudy | InputError, inherited: Set[str], place: str) -> Study:
    """Prepare one study. Its faults point to where each key was written."""

    def relocate(fault: Fault) -> Fault:
        pointer = (fault.pointer or "").removeprefix(place)
        key = pointer[1:].partition("/")[0]
        return replace(fault, pointer=("/defaults" if key in inherited else place) + pointer)

    try:
        if isinstance(draft, InputError):
            raise draft
        return draft.prepare()
    except InputError as error:
        raise InputError(error.code, map(relocate, error.faults)) from None


@blueprint.get("")
@operation(query=Paging, answers={200: BatchPage})
def list_batches() -> Response:
    """List your batches

    The newest comes first. Each has its counts, but not its items.
    """
    return answer(current().jobs.batch_page(owner(), **vars(read_query(Paging))))


@blueprint.get("/<batch_id>")
@operation(query=ItemPaging, answers={200: Batch})
def get_batch(batch_id: str) -> Response:
    """Read a batch

    With `wait`, the answer comes as soon as every study has ended. `links.next` leads to the
    next page of items, if there is one.
    """
    query = read_query(ItemPaging)
    await_end(current().jobs.wait_for_batch, batch_id, query.wait)
    return _read(batch_id, query.offset, query.limit)


@in_turn()
def _read(batch_id: str, offset: int = 0, limit: int = sys.maxsize) -> Response:
    batch = current().jobs.get_batch(owner(), batch_id)
    links, end = dict(batch.links), offset + limit
    if end < len(batch.items):
        links["next"] = f"{links['self']}?offset={end}&limit={limit}"
    return report(replace(batch, items=batch.items[offset:end], links=links))


@blueprint.get("/<batch_id>/results.ndjson")
@operation(answers={200: NDJSON})
def get_batch_results(batch_id: str) -> Response:
    """Download every result

    One line of JSON for each study, in the order sent: the item's `id`, `status`, `job` and
    `error`, and its `result`, which is null unless the study has succeeded.
    """
    require_room(0, is_slow=True)
    results = current().jobs.batch_results(owner(), batch_id)
    return Response((piece for each in results for piece in _line(*each)), content_type=NDJSON)


def _line(item: BatchItem, result: bytes | None) -> Iterator[bytes]:
    """One line of JSON. It comes in pieces, so that a large result is not copied whole."""
    yield to_json(item).removesuffix(b"}") + b',"result":'
    yield from iter(partial(io.BytesIO(result or b"null").read, 2**20), b"")
    yield b"}\n"


@blueprint.get("/<batch_id>/summary.csv")
@operation(answers={200: "text/csv"})
def get_batch_summary(batch_id: str) -> Response:
    """Download a summary table

    A row for each curve and cutoff, and one for each study that has no result.
    """
    require_room(0, is_slow=True)
    service, table = current(), io.BytesIO()
    results = service.jobs.batch_results(owner(), batch_id)
    items = (orjson.loads(b"".join(_line(*each))) for each in results)
    for rows in summary_csv(items):  # all before the answer begins, so that it is never cut short
        table.write(rows.encode())
        service.limits.require("result_bytes", table.tell(), advice="Download results.ndjson")
    headers = {"Content-Disposition": 'attachment; filename="summary.csv"'}
    return Response(table.getvalue(), headers=headers, mimetype="text/csv")


@blueprint.post("/<batch_id>/cancel")
@operation(answers={200: Batch})
def cancel_batch(batch_id: str) -> Response:
    """Cancel a batch

    Stops the studies that have not ended, and keeps the results of the others.
    """
    return report(current().jobs.cancel_batch(owner(), batch_id))


@blueprint.delete("/<batch_id>")
@operation(answers={204: None})
def delete_batch(batch_id: str) -> Response:
    """Erase a batch

    Stops the work, and erases every study's data and result.
    """
    current().jobs.delete_batch(owner(), batch_id)
    return no_content()
