"""Analyses with a bootstrap or comparisons, which workers carry out."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Le, MaxLen
from flask import Response

from roclab.analysis.spec import Spec
from roclab.jobs import Job, JobPage, Status
from roclab_service.http.answers import answer, no_content, read_query
from roclab_service.http.bodies import read_payload
from roclab_service.http.context import current, owner
from roclab_service.http.openapi import operation, resource
from roclab_service.http.turns import in_turn
from roclab_service.routes import examples
from roclab_service.routes.studies import submit_job
from roclab_service.routes.submissions import (
    IDEMPOTENCY_KEY,
    Polling,
    Submitting,
    after_waiting,
    await_end,
    idempotency,
    report,
)

blueprint = resource("jobs", "/v1/jobs", __doc__)


@dataclass(frozen=True, kw_only=True)
class Paging:
    limit: Annotated[int, Ge(1), Le(1000), "The most to list."] = 100
    cursor: Annotated[str | None, MaxLen(200), "The `next_cursor` of the page before."] = None


@dataclass(frozen=True, kw_only=True)
class JobPaging(Paging):
    status: Annotated[Status | None, "List only the jobs that have this status."] = None


@blueprint.post("")
@operation(
    body=Spec,
    upload=True,
    example=examples.JOB,
    query=Submitting,
    headers=[IDEMPOTENCY_KEY],
    answers={202: Job},
)
def create_job() -> Response:
    """Submit a job

    The whole spec is checked first. The answer comes once the job is stored durably, and its
    `result` already holds the quick figures, unless they would take over a second. With `wait`,
    it may hold the finished result.
    """
    query = read_query(Submitting)
    return after_waiting(_submit(query), current().jobs.wait_for_job, _read, query.wait)


@in_turn(with_body=True)
def _submit(query: Submitting) -> Response:
    payload = read_payload()
    return report(submit_job(payload, idempotency(payload, query), query.callback_url), 202)


@in_turn()
def _read(job_id: str) -> Response:
    return report(current().jobs.get(owner(), job_id))


@blueprint.get("")
@operation(query=JobPaging, answers={200: JobPage})
def list_jobs() -> Response:
    """List your jobs

    Newest first, without their results.
    """
    return answer(current().jobs.page(owner(), **vars(read_query(JobPaging))))


@blueprint.get("/<job_id>")
@operation(query=Polling, answers={200: Job})
def get_job(job_id: str) -> Response:
    """Read a job

    A failed job is a 200 too, with its `error`. With `wait`, the answer comes as soon as the
    job ends.
    """
    await_end(current().jobs.wait_for_job, job_id, read_query(Polling).wait)
    return _read(job_id)


@blueprint.post("/<job_id>/cancel")
@operation(answers={200: Job})
def cancel_job(job_id: str) -> Response:
    """Cancel a job

    Stops the work and keeps the record. A job that has ended stays as it is.
    """
    return report(current().jobs.cancel(owner(), job_id))


@blueprint.delete("/<job_id>")
@operation(answers={204: None})
def delete_job(job_id: str) -> Response:
    """Erase a job

    Stops the work, and erases the data and the result.
    """
    current().jobs.delete(owner(), job_id)
    return no_content()
