"""The API explorer at /docs, and the description that it renders. It needs no network."""

from flask import Blueprint, Response, current_app

from roclab_service.http.answers import answer
from roclab_service.http.description import description

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' blob: data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

blueprint = Blueprint("explorer", __name__, static_folder="static", static_url_path="/docs")


@blueprint.get("/openapi.json")
def get_description() -> Response:
    return answer(description(current_app.extensions["openapi"]))


@blueprint.get("/docs")
def get_explorer() -> Response:
    response = blueprint.send_static_file("index.html")
    response.headers["Content-Security-Policy"] = POLICY
    return response
