"""The web page at /. It is static, and calls the public API as any other client does."""

from flask import Blueprint, Response

from roclab_service.explorer import POLICY

blueprint = Blueprint("page", __name__, static_folder="../static", static_url_path="/static")


@blueprint.get("/")
def get_page() -> Response:
    response = blueprint.send_static_file("index.html")
    response.headers["Content-Security-Policy"] = POLICY
    return response
