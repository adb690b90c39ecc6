"""The OpenAPI description, generated from the routes and the documents' schemas."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from http import HTTPStatus
from typing import Any, TypeVar, cast

import flask
import orjson
import yaml
from flask_smorest import Api, Blueprint

from roclab import __version__
from roclab.schemas.derive import schema_for
from roclab.schemas.fields import Either
from roclab.schemas.problems import Problem
from roclab_service.problems import PROBLEM_JSON

View = TypeVar("View", bound=Callable[..., Any])
Answer = type | str | tuple[str, ...] | None
Json = dict[str, Any]

INTRODUCTION = (
    "ROC analysis of diagnostic tests and classifiers. Quick analyses are answered at once; "
    "bootstraps and comparisons run as jobs, alone or in batches. Every error is an RFC 9457 "
    "problem with a stable `code`. Any request body may be sent with `Content-Encoding: gzip`."
)
PROBLEMS = {
    400: "The request cannot be read.",
    401: "The service has API keys, and the request bears none of them.",
    403: "The service has no API keys, and the Host or Origin is not its own.",
    404: "The id is unknown, has expired or belongs to another key.",
    408: "The body stopped arriving.",
    409: "The job has no finished result.",
    413: "The body is past the size limit.",
    415: "The body's type or encoding is not one that the route reads.",
    422: "The input is at fault or past a limit. `errors` says where.",
    429: "Past the limit on rate, long polls or queue depth. See `Retry-After`.",
    503: "The store, a worker or memory is not available just now. See `Retry-After`.",
}
LOCATION = {"Location": {"description": "The path to poll.", "schema": {"type": "string"}}}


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
) -> Callable[[View], View]:
    """Describe a view. The problems that follow from its key, body, query and path are implied."""

    def describe(view: View) -> View:
        takes_id = view.__code__.co_argcount > 0
        statuses = {403, *problems}
        statuses |= set() if public else {401, 429, 503}
        statuses |= {400, 408, 413, 415, 422} if body or upload else set()
        statuses |= {422} if query else set()
        statuses |= {404} if takes_id else set()
        responses = {str(status): _response(status, kind) for status, kind in answers.items()}
        responses |= {str(status): _problem_name(status) for status in sorted(statuses)}
        doc: Json = {"operationId": view.__name__, "responses": responses}
        if query or headers:
            in_query = [{"in": "query", "schema": schema_for(query)}] if query else []
            doc["parameters"] = [*in_query, *headers]
        if body or upload:
            doc["requestBody"] = {"required": True, "content": _bodies(body, upload, example)}
        if public:
            doc["security"] = []
        return cast(View, Blueprint.doc(**doc)(view))

    return describe


def _response(status: int, kind: Answer) -> Json:
    response: Json = {"description": HTTPStatus(status).phrase}
    if isinstance(kind, type):
        response["content"] = {"application/json": {"schema": schema_for(kind)}}
    elif kind:
        types = [kind] if isinstance(kind, str) else kind
        response["content"] = {name: {"schema": _file_schema(name)} for name in types}
    if status in (201, 202):
        response["headers"] = LOCATION
    return response


def _file_schema(media_type: str) -> Json:
    return {"type": "string"} | ({} if media_type.startswith("text/") else {"format": "binary"})


def _bodies(body: type | None, upload: bool, example: Json | None) -> Json:
    content: Json = {}
    parts: Json = {"file": _file_schema("") | {"description": "A table, as it was exported."}}
    if body:
        content["application/json"] = {"schema": schema_for(body)}
        content["application/json"] |= {"example": example} if example else {}
        parts["spec"] = schema_for(body)
    if upload:
        content["multipart/form-data"] = {
            "schema": {"type": "object", "properties": parts, "required": ["file"]},
            "encoding": {"spec": {"contentType": "application/json"}} if body else {},
        }
    return content


def _problem_name(status: int) -> str:
    return f"Problem{status}"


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
    app.error_handler_spec.clear()  # flask-smorest's errors are not problems
    converter = api.ma_plugin.converter
    converter.add_attribute_function(_describe_either)
    needed = "Needed if the operator has set ROCLAB_API_KEYS."
    scheme = {"type": "http", "scheme": "bearer", "description": needed}
    api.spec.components.security_scheme("apiKey", scheme)
    for status, meaning in PROBLEMS.items():
        content = {PROBLEM_JSON: {"schema": schema_for(Problem)}}
        response = {"description": meaning, "content": content}
        api.spec.components.response(_problem_name(status), response)
    for blueprint in blueprints:
        (api if isinstance(blueprint, Blueprint) else app).register_blueprint(blueprint)


def _describe_either(self: Any, field: Any, ret: Json) -> Json:
    if not isinstance(field, Either) or "anyOf" in ret:
        return {}
    members = [self.field2property(member) for member in field.members]
    return {"anyOf": members + [{"type": "null"}] * field.allow_none}


@cache
def description(api: Api) -> Json:
    """apispec's document, with what it cannot know about the schemas."""
    document: Json = orjson.loads(orjson.dumps(api.spec.to_dict()))
    schemas = document["components"]["schemas"]
    bodies = [node["requestBody"] for node in _objects(document["paths"]) if "requestBody" in node]
    read = _reachable(bodies, schemas)
    for name, schema in schemas.items():
        if name in read:
            schema["additionalProperties"] = False
        else:  # an answer always holds every key
            schema["required"] = list(schema["properties"])
        if name not in read or name == "BatchStudy":  # a default sent would hide the batch's own
            for member in schema["properties"].values():
                member.pop("default", None)
    for node in _objects(document):
        if isinstance(node.get("type"), list):
            node["type"] = list(dict.fromkeys(node["type"]))  # apispec says "null" once more
    order = ("openapi", "info", "security", "tags", "paths", "components")
    document["components"]["schemas"] = dict(sorted(schemas.items()))
    return {key: document[key] for key in order}


def as_yaml(app: flask.Flask) -> str:
    document = description(app.extensions["openapi"])
    text = yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=100)
    return f"# Generated by `roclab openapi`.\n{text}"


def _objects(node: Any) -> Iterator[Json]:
    if isinstance(node, dict):
        yield node
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from _objects(child)


def _reachable(root: Any, schemas: Json) -> set[str]:
    names = {node["$ref"].rpartition("/")[2] for node in _objects(root) if "$ref" in node}
    return names.union(*(_reachable(schemas[name], schemas) for name in names))
