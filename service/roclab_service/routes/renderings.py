"""Reports, plots and points: of a finished job, or of a quick analysis with nothing stored."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from annotated_types import MaxLen
from flask import Response, current_app
from flask_smorest import Blueprint

from roclab.analysis.figures import analyse
from roclab.analysis.spec import Spec
from roclab.errors import Fault, InputError
from roclab.jobs import Status
from roclab.reports.formats.policy import POLICY
from roclab.reports.orders import MEDIA_TYPES, PLOT_KINDS, Order, PlotKind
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
PLOT = "A plot that the result cannot give is refused with the code `plot_unavailable`."
# For each: its path, its formats, its name in a summary, and its description.
RENDERINGS = {
    "report": (
        "report",
        ("html", "pdf", "xlsx"),
        "the report",
        "The findings, cases, tables, methods and provenance. HTML and PDF hold the plots too; "
        "XLSX holds the figures as numbers.",
    ),
    "plot": (f"plots/{KIND}", ("svg", "png", "pdf"), "a plot", PLOT),
    "points": ("points", ("csv",), "the points", "A row for each point of each curve."),
}
SHOWN_IN_A_BROWSER = {"html", "svg", "png"}
# A rendering's time follows the number of objects in the result's JSON, such as estimates.
OBJECT_BYTES, READING_SECONDS, REPORT_SECONDS = 150, 40e-6, 400e-6


@dataclass(frozen=True, kw_only=True)
class Plotting:
    curves: Annotated[
        str | None,
        MaxLen(400),
        "Which curves to show, by their places in the result from 1, such as `1,4,5`. "
        "By default the first 12; in a forest plot 40, and in a flow diagram 4.",
    ] = None

    def numbers(self) -> tuple[int, ...]:
        try:
            return tuple(map(int, self.curves.split(","))) if self.curves else ()
        except ValueError:
            message = "Query curves: give whole numbers separated by commas, such as 1,4,5."
            raise InputError("invalid_query", Fault(message)) from None


def _order(subject: Any, format_: str, kind: PlotKind | None) -> Order:
    return Order(kind, format_, read_query(Plotting).numbers()) if kind else Order(subject, format_)


def _finished_result(order: Order, job_id: str) -> bytes:
    status, result = current().jobs.result(owner(), job_id)
    if not status.ended:
        detail = f"The job is {status}. Wait for it to end, with ?wait= on the job itself."
        raise Refusal(409, "not_finished", detail, retry_after=1)
    if status is not Status.SUCCEEDED or result is None:
        raise Refusal(409, "no_result", f"The job’s status is {status}: it has nothing to render.")
    _require_affordable(order, result.count(b"{"))
    return result


@in_turn(with_body=True)
def _analyse(order: Order) -> Response:
    draft = quick_draft()
    _require_affordable(order, draft.cost.figure_bytes / OBJECT_BYTES)
    return answer(analyse(draft.prepare(for_figures=True)))


def _require_affordable(order: Order, objects: float) -> None:
    seconds = objects * (REPORT_SECONDS if order.subject == "report" else READING_SECONDS)
    advice = "Render a study with fewer curves, cutoffs or comparisons"
    current().limits.require("step_seconds", seconds, advice=advice)


def _quick_result(order: Order) -> bytes:
    result = _analyse(order).get_data()
    request_state().end_turn()
    return result


def _send(order: Order, result: Callable[[], bytes]) -> Response:
    content = current_app.extensions["renderers"].render(owner(), order, result)
    response = Response(content, mimetype=MEDIA_TYPES[order.format])
    disposition = "inline" if order.format in SHOWN_IN_A_BROWSER else "attachment"
    filename = f"{order.subject}.{order.format}"
    response.headers.set("Content-Disposition", disposition, filename=filename)
    if order.format == "html":
        response.headers["Content-Security-Policy"] = f"{POLICY}; frame-ancestors 'none'"
    return response


def _add_routes(subject: str, format_: str) -> None:
    """One operation to a format, so that a generated client knows what each returns."""
    path, _, noun, description = RENDERINGS[subject]

    def of_job(job_id: str, kind: PlotKind | None = None) -> Response:
        order = _order(subject, format_, kind)
        return _send(order, partial(_finished_result, order, job_id))

    def of_analysis(kind: PlotKind | None = None) -> Response:
        order = _order(subject, format_, kind)
        receive_body()  # before the wait for a renderer, which a slow upload must not hold
        return _send(order, partial(_quick_result, order))

    of_job.__name__ = f"get_job_{subject}_{format_}"
    of_job.__doc__ = f"Get {noun} of a job, as {format_.upper()}\n\n{description}"
    of_analysis.__name__ = f"create_{subject}_{format_}"
    of_analysis.__doc__ = f"Analyse a study and get {noun}, as {format_.upper()}\n\n{description}"
    describe = partial(
        operation,
        answers={200: MEDIA_TYPES[format_]},
        query=Plotting if subject == "plot" else None,
        waits=True,
    )
    blueprint.get(f"/jobs/<job_id>/{path}.{format_}")(describe(problems=(409, 422))(of_job))
    blueprint.post(f"/analyses/{path}.{format_}")(
        describe(body=Spec, upload=True, example=examples.STUDY)(of_analysis)
    )


for _subject, (_, _formats, _, _) in RENDERINGS.items():
    for _format in _formats:
        _add_routes(_subject, _format)
