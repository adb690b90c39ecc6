"""Reports, plots and points: of a finished job, or of a quick analysis with nothing stored."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, make_dataclass
from functools import partial
from typing import Annotated, Any

from flask import Response, current_app
from flask_smorest import Blueprint

from roclab.analysis.figures import analyse
from roclab.analysis.spec import Spec
from roclab.jobs import Status
from roclab.reports.data import Report, Thresholds
from roclab.reports.formats.policy import POLICY
from roclab.reports.requests import (
    FORMATS,
    MEDIA_TYPES,
    PLOT_FORMATS,
    PLOT_KINDS,
    PlotOptions,
    RenderRequest,
    ThresholdOptions,
)
from roclab_service.http.answers import answer, read_query
from roclab_service.http.bodies import receive_body
from roclab_service.http.context import current, owner, request_state
from roclab_service.http.openapi import operation
from roclab_service.http.problems import Refusal
from roclab_service.http.turns import in_turn
from roclab_service.routes import examples
from roclab_service.routes.studies import quick_draft

blueprint = Blueprint("renderings", __name__, url_prefix="/v1", description=__doc__)

KIND = f"<any({', '.join(map(repr, PLOT_KINDS))}):kind>"


@dataclass(frozen=True)
class Rendering:
    """What the routes of one subject have in common."""

    subject: str
    formats: tuple[str, ...]
    noun: str  # for the summary of its operations
    description: str
    options: type | None = None
    data: type | None = None  # what its JSON holds


@dataclass(frozen=True, kw_only=True)
class JobQuery:
    provisional: Annotated[
        bool, "While the job is queued or running, render its quick figures instead of refusing."
    ] = False


RENDERINGS = (
    Rendering(
        "report",
        FORMATS["report"],
        "the report",
        "The findings, cases, tables, methods and provenance. HTML, PDF and DOCX hold the plots "
        "too. XLSX holds the figures as numbers, and JSON holds them as formatted text.",
        data=Report,
    ),
    Rendering(
        "plot",
        PLOT_FORMATS,
        "a plot",
        "A plot that the result cannot give is refused with the code `plot_unavailable`.",
        PlotOptions,
    ),
    Rendering("points", ("csv",), "the points", "A row for each point of each curve."),
    Rendering(
        "points",
        ("json",),
        "the table of thresholds",
        "A formatted row for each point of one curve.",
        ThresholdOptions,
        Thresholds,
    ),
)
SHOWN_IN_A_BROWSER = {"html", "json", "svg", "png"}
# A rendering's time follows the number of objects in the result's JSON, such as estimates.
OBJECT_BYTES, READING_SECONDS, REPORT_SECONDS = 150, 40e-6, 400e-6


def _finished_result(request: RenderRequest, job_id: str, provisional: bool) -> bytes:
    status, result = current().jobs.result(owner(), job_id)
    if not status.ended and not (provisional and result):
        detail = f"The job is {status}. Wait for it to end, with ?wait= on the job itself."
        raise Refusal(409, "not_finished", detail, retry_after=1)
    if (status.ended and status is not Status.SUCCEEDED) or result is None:
        raise Refusal(409, "no_result", f"The job’s status is {status}: it has nothing to render.")
    _require_affordable(request, result.count(b"{"))
    return result


@in_turn(with_body=True)
def _analyse(request: RenderRequest) -> Response:
    draft = quick_draft()
    _require_affordable(request, draft.cost.figure_bytes / OBJECT_BYTES)
    return answer(analyse(draft.prepare(for_figures=True)))


def _require_affordable(request: RenderRequest, objects: float) -> None:
    seconds = objects * (REPORT_SECONDS if request.subject == "report" else READING_SECONDS)
    advice = "Render a study with fewer curves, cutoffs or comparisons"
    current().limits.require("step_seconds", seconds, advice=advice)


def _quick_result(request: RenderRequest) -> bytes:
    result = _analyse(request).get_data()
    request_state().end_turn()
    return result


def _send(request: RenderRequest, result: Callable[[], bytes]) -> Response:
    content = current_app.extensions["renderers"].render(owner(), request, result)
    response = Response(content, mimetype=MEDIA_TYPES[request.format])
    disposition = "inline" if request.format in SHOWN_IN_A_BROWSER else "attachment"
    filename = f"{request.subject}.{request.format}"
    response.headers.set("Content-Disposition", disposition, filename=filename)
    if request.format == "html":
        response.headers["Content-Security-Policy"] = f"{POLICY}; frame-ancestors 'none'"
    return response


def _add_routes(rendering: Rendering, format_: str) -> None:
    """One operation to a format, so that a generated client knows what each returns."""
    subject, noun, description = rendering.subject, rendering.noun, rendering.description
    path, options = f"plots/{KIND}" if subject == "plot" else subject, rendering.options
    job_query: Any = JobQuery
    if options:
        job_query = make_dataclass("JobQuery", [], bases=(JobQuery, options), frozen=True)

    def of_job(job_id: str, kind: str | None = None) -> Response:
        query = asdict(read_query(job_query))
        provisional = query.pop("provisional")
        request = RenderRequest(kind or subject, format_, options(**query) if options else None)
        return _send(request, partial(_finished_result, request, job_id, provisional))

    def of_analysis(kind: str | None = None) -> Response:
        request = RenderRequest(kind or subject, format_, read_query(options) if options else None)
        receive_body()  # before the wait for a renderer, which a slow upload must not hold
        return _send(request, partial(_quick_result, request))

    of_job.__name__ = f"get_job_{subject}_{format_}"
    of_job.__doc__ = f"Get {noun} of a job, as {format_.upper()}\n\n{description}"
    of_analysis.__name__ = f"create_{subject}_{format_}"
    of_analysis.__doc__ = f"Analyse a study and get {noun}, as {format_.upper()}\n\n{description}"
    answers = {200: rendering.data if format_ == "json" else MEDIA_TYPES[format_]}
    describe = partial(operation, answers=answers, waits=True)
    blueprint.get(f"/jobs/<job_id>/{path}.{format_}")(
        describe(query=job_query, problems=(409, 422))(of_job)
    )
    blueprint.post(f"/analyses/{path}.{format_}")(
        describe(query=options, body=Spec, upload=True, example=examples.STUDY)(of_analysis)
    )


for _rendering in RENDERINGS:
    for _format in _rendering.formats:
        _add_routes(_rendering, _format)
