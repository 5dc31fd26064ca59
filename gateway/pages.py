"""What a browser gets without a key: the dashboard's files and the API's documentation."""

from importlib.util import find_spec
from pathlib import Path

from fastapi import FastAPI, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

_DASHBOARD = Path(__file__).parent / "dashboard"
_FRESH = {"cache-control": "no-cache"}
# Plotly writes its own style sheets, and draws a heat map into an image.
_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


def _in_package(package: str, *parts: str) -> Path:
    """Without importing it."""
    spec = find_spec(package)
    assert spec and spec.origin
    return Path(spec.origin).parent.joinpath(*parts)


class _AlwaysChecked(StaticFiles):
    """A browser must not mix one version's scripts with another's."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_FRESH)
        return response


def add_pages(app: FastAPI) -> None:
    app.mount("/static/docs", StaticFiles(directory=_in_package("fastapi_offline", "static")))
    app.mount("/static/dashboard", _AlwaysChecked(directory=_DASHBOARD))

    @app.get("/", include_in_schema=False)
    async def dashboard() -> Response:
        headers = _FRESH | {"content-security-policy": _POLICY, "referrer-policy": "no-referrer"}
        return FileResponse(_DASHBOARD / "index.html", headers=headers)

    @app.get("/static/plotly.js", include_in_schema=False)
    async def plotly() -> Response:
        script = _in_package("plotly", "package_data", "plotly.min.js")
        return FileResponse(script, headers={"cache-control": "max-age=86400"})

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return get_swagger_ui_html(
            openapi_url="openapi.json",
            title="Railcast API",
            swagger_js_url="static/docs/swagger-ui-bundle.js",
            swagger_css_url="static/docs/swagger-ui.css",
            swagger_favicon_url="static/docs/favicon.png",
            swagger_ui_parameters={"validatorUrl": None},
        )
