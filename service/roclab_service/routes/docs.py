"""The OpenAPI description, and Swagger UI at /docs. Its files come from an installed package."""

import base64
import hashlib
import re
from typing import cast

from flask import Blueprint, Response, current_app
from flask_swagger_ui import get_swaggerui_blueprint

from roclab_service.http.answers import answer
from roclab_service.http.description import description
from roclab_service.routes.page import POLICY

INLINE_SCRIPT = re.compile(rb"<script>(.*?)</script>", re.DOTALL)
CONFIG = {
    "app_name": "roclab API",
    "layout": "BaseLayout",  # the other layout lets a link load any site's description
    "validatorUrl": None,  # or the page would call swagger.io
    "oauth2RedirectUrl": "",  # or the request's own address would be written into the script
    "defaultModelsExpandDepth": 0,
    "tryItOutEnabled": True,
}

blueprint = Blueprint("docs", __name__)
swagger_ui: Blueprint = get_swaggerui_blueprint("/docs", "/openapi.json", CONFIG)


@blueprint.get("/openapi.json")
def get_description() -> Response:
    return answer(description(current_app.extensions["openapi"]))


@blueprint.get("/docs")
def get_docs() -> str:
    """The page at /docs itself, where Flask would redirect to /docs/."""
    return cast(str, current_app.view_functions["swagger_ui.show"]())


@blueprint.after_request
@swagger_ui.after_request
def allow_own_script(response: Response) -> Response:
    """Let the page run the package's files and its one inline script, and no other."""
    is_page = response.mimetype == "text/html" and not response.is_streamed
    if is_page and (script := INLINE_SCRIPT.search(response.data)):
        digest = base64.b64encode(hashlib.sha256(script[1]).digest()).decode()
        policy = POLICY.replace("script-src", f"script-src 'sha256-{digest}'")
        response.headers["Content-Security-Policy"] = policy
    return response
