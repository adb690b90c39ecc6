"""The OpenAPI description, generated from the routes and the documents' schemas."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from http import HTTPStatus
from typing import Any, TypeVar, cast

import flask
from flask_smorest import Api, Blueprint

from roclab import __version__
from roclab.schemas.derive import schema_for
from roclab.schemas.fields import Either
from roclab.schemas.problems import Problem
from roclab_service.http.answers import without_query
from roclab_service.http.problems import PROBLEM_JSON
from roclab_service.http.turns import in_turn

View = TypeVar("View", bound=Callable[..., Any])
Answer = type | str | tuple[str, ...] | None
Json = dict[str, Any]

INTRODUCTION = (
    "ROC analysis of diagnostic tests and classifiers. Quick analyses are answered at once; "
    "bootstraps and comparisons run as jobs, alone or in batches. Every error is an RFC 9457 "
    "problem with a stable `code`. Any request body may be sent with `Content-Encoding: gzip`."
)
PROBLEMS: dict[int | str, str] = {
    400: "The request cannot be read.",
    401: "The service has API keys, and the request bears none of them.",
    403: "The service has no API keys, and the Host or Origin is not its own.",
    404: "The id is unknown, has expired or belongs to another key.",
    408: "The request stopped arriving, or came too slowly.",
    409: "The job has no finished result.",
    413: "The body is past the size limit.",
    415: "The body's type or encoding is not one that the route reads.",
    422: "The input is at fault or past a limit. `errors` says where.",
    429: "Past the limit on rate, open requests, long polls or queue depth. See `Retry-After`.",
    503: "The store, a worker or memory is not available just now. See `Retry-After`.",
    "Other": "Any other problem, such as too long a path or header.",
}
BYTES = "application/octet-stream"
REQUEST_ID = {
    "in": "header",
    "name": "X-Request-Id",
    "description": "Your own id for this request, which the service's log will use.",
    "schema": {"type": "string"},
}
LOCATION = {"Location": {"description": "The path to poll.", "schema": {"type": "string"}}}


def resource(name: str, url_prefix: str, description: str | None) -> flask.Blueprint:
    """A blueprint whose views appear in the description, under its name as their tag."""
    blueprint = Blueprint(name, __name__, url_prefix=url_prefix, description=description)
    return cast(flask.Blueprint, blueprint)


def operation(
    *,
    answers: Mapping[int, Answer],
    body: type | None = None,
    upload: bool = False,
    example: Json | None = None,
    query: type | None = None,
    headers: Sequence[Json] = (),
    problems: Iterable[int] = (),
    public: bool = False,
    waits: bool = False,
) -> Callable[[View], View]:
    """Describe a view. The problems that follow from its key, body, query and path are implied.

    A view with a `query` reads it itself. Any other refuses one, unless it is public.
    A view that needs a key runs in a turn of that key. One that `waits`, or whose query has `wait`,
    must not hold a turn meanwhile, so it applies `in_turn` itself to the parts that do the work.
    """

    def describe(view: View) -> View:
        takes_id = view.__code__.co_argcount > 0
        statuses = {403, *problems}
        statuses |= set() if public else {401, 422, 429, 503}
        statuses |= {400, 408, 413, 415} if body or upload else set()
        statuses |= {404} if takes_id else set()
        responses: Json = {str(status): _response(status, kind) for status, kind in answers.items()}
        responses |= {str(status): f"Problem{status}" for status in sorted(statuses)}
        responses["default"] = "ProblemOther"
        doc: Json = {"operationId": view.__name__, "responses": responses}
        in_query = [{"in": "query", "schema": schema_for(query)}] if query else []
        doc["parameters"] = [*in_query, *headers]
        if body or upload:
            doc["parameters"].append(REQUEST_ID)
            doc["requestBody"] = {"required": True, "content": _bodies(body, upload, example)}
        if public:
            doc["security"] = []
        run: Callable[..., Any] = view
        if not (public or waits or hasattr(query, "wait")):
            run = in_turn(with_body=bool(body or upload))(view)
        return cast(View, Blueprint.doc(**doc)(run if query or public else without_query(run)))

    return describe


def _response(status: int, kind: Answer) -> Json:
    response: Json = {"description": HTTPStatus(status).phrase}
    if isinstance(kind, type):
        response["content"] = {"application/json": {"schema": schema_for(kind)}}
    elif kind:
        types = [kind] if isinstance(kind, str) else list(kind)
        if not all(name.startswith("text/") for name in types):
            types = [BYTES, *types]  # the one binary type that every client generator knows
        response["content"] = {name: {"schema": _file_schema(name)} for name in types}
    if status in (201, 202):
        response["headers"] = LOCATION
    return response


def _file_schema(media_type: str) -> Json:
    return {"type": "string"} | ({} if media_type.startswith("text/") else {"format": "binary"})


def _bodies(body: type | None, upload: bool, example: Json | None) -> Json:
    content: Json = {}
    file = _file_schema(BYTES)
    meaning = "A table, as it was exported. Several parts of this name are read as one table."
    parts: Json = {"file": file | {"description": meaning}}
    if body:
        content["application/json"] = {"schema": schema_for(body)}
        content["application/json"] |= {"example": example} if example else {}
        parts["spec"] = schema_for(body)
    if upload:
        content["multipart/form-data"] = {
            "schema": {"type": "object", "properties": parts, "additionalProperties": file},
            "encoding": {"spec": {"contentType": "application/json"}} if body else {},
        }
    return content


def register(app: flask.Flask, blueprints: Iterable[flask.Blueprint]) -> None:
    """Add the blueprints to the app, and flask-smorest's among them to its description."""
    api = app.extensions["openapi"] = Api(
        app,
        spec_kwargs={
            "title": "roclab",
            "version": __version__,
            "openapi_version": "3.1.0",
            "info": {"description": INTRODUCTION},
            "security": [{"apiKey": []}, {}],
        },
    )
    # flask-smorest's own errors are not problems.
    app.error_handler_spec.clear()
    api.DEFAULT_ERROR_RESPONSE_NAME = None
    converter = api.ma_plugin.converter
    converter.add_attribute_function(_describe_either)
    needed = "Needed if the operator has set ROCLAB_API_KEYS."
    scheme = {"type": "http", "scheme": "bearer", "description": needed}
    api.spec.components.security_scheme("apiKey", scheme)
    for status, meaning in PROBLEMS.items():
        content = {PROBLEM_JSON: {"schema": schema_for(Problem)}}
        response = {"description": meaning, "content": content}
        api.spec.components.response(f"Problem{status}", response)
    app.after_request(_label_as_bytes_if_asked)
    for blueprint in blueprints:
        (api if isinstance(blueprint, Blueprint) else app).register_blueprint(blueprint)


def _label_as_bytes_if_asked(response: flask.Response) -> flask.Response:
    asked = flask.request.environ.get("HTTP_ACCEPT") == BYTES
    if asked and response.status_code == 200 and not response.is_json:
        response.content_type = BYTES
    return response


def _describe_either(self: Any, field: Any, ret: Json) -> Json:
    if not isinstance(field, Either) or "anyOf" in ret:
        return {}
    members = [self.field2property(member) for member in field.members]
    return {"anyOf": members + [{"type": "null"}] * field.allow_none}
