"""What every service's app has: the internal secret, the request id, and errors as problem documents."""

import hmac
import threading
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from infra.api.base import ProblemDocument
from infra.errors import Outage, Problem, outage_behind
from infra.logs import log, request_id
from infra.settings import settings
from infra.upkeep.audit import CHANGE_HEADER, Change, audited

SECRET_HEADER = "x-railcast-secret"
REQUEST_ID_HEADER = "x-request-id"
PROBLEM_JSON = "application/problem+json"

stopping = threading.Event()
"""Set once the process has been told to stop, and only finishes its requests."""

READ = {"x-role": "read"}
"""For `openapi_extra`. Without a role, the gateway asks `read` for GET and `write` for the rest."""
ADMIN = {"x-role": "admin"}
ALL_FLEETS = {"x-all-fleets": True}
"""For what a key that is limited to some fleets or classifiers may not see."""

APP_OPTIONS: dict[str, Any] = {
    "version": version("railcast"),
    "redirect_slashes": False,
    # Keys travel in a header, so there is no cross-site request to guard against, and `curl -d` should work.
    "strict_content_type": False,
    "separate_input_output_schemas": False,
    "generate_unique_id_function": lambda route: route.name,
    "telemetry": {"tracing": False, "metrics": False, "logs": False, "operation_spans": False},
    "responses": {
        "default": {"model": ProblemDocument, "description": "A problem: its cause, and what to do."}
    },
}


def problem_response(problem: Problem) -> Response:
    headers = {401: {"www-authenticate": "Bearer"}, 503: {"retry-after": "2"}}.get(
        problem.status, problem.headers
    )
    body = problem.document().model_dump_json()
    return Response(body, problem.status, headers, PROBLEM_JSON)


def other_secret(service: str) -> Outage:
    """What a service's 401 means to the process that called it."""
    return Outage(f"The {service} service has another RAILCAST_INTERNAL_SECRET than its caller.")


def causes(faults: Sequence[Any], skip: int = 0) -> str:
    """Pydantic's complaints in plain words, without the first `skip` parts of each place."""
    found = []
    for fault in faults[:10]:
        place = ".".join(map(str, fault["loc"][skip:])) or "the body"
        if fault["type"] == "extra_forbidden":
            found.append(f"{place}: there is no such field")
        elif fault["type"] == "json_invalid":
            found.append(f"the body is not JSON: {fault['ctx']['error']} at character {place}")
        elif fault["type"] == "string_pattern_mismatch" and fault["loc"][0] == "path":
            found.append(f"{place}: a name has letters, digits, spaces, dots, hyphens and underscores only")
        elif fault["type"] == "value_error" and not fault["loc"][skip:]:
            found.append(fault["msg"].removeprefix("Value error, "))
        else:
            found.append(f"{place}: {fault['msg'].removeprefix('Value error, ')}")
    return "; ".join(found).encode(errors="replace").decode()


def _invalid(error: RequestValidationError) -> Problem:
    message = causes(error.errors(), skip=1)
    unknown_id = all(fault["loc"][0] == "path" and fault["type"] == "int_parsing" for fault in error.errors())
    return Problem(f"{message}.", 404 if unknown_id else 422)


async def _render(_: Request, error: Exception) -> Response:
    match outage_behind(error) or error:
        case Problem() as problem:
            return problem_response(problem)
        case RequestValidationError() as invalid:
            return problem_response(_invalid(invalid))
        case HTTPException() as refusal:
            return problem_response(Problem(f"{refusal.detail}.", refusal.status_code))
        case ClientDisconnect():
            return problem_response(Problem("The request broke off before its end. Nothing was stored.", 400))
    log.error("The request broke", exc_info=error)
    return problem_response(
        Problem(f"An internal error. The log has it under request {request_id.get()}.", 500)
    )


def render_errors(app: FastAPI) -> None:
    for kind in (Problem, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, _render)
    app.add_middleware(_RendersTheRest)


class _RendersTheRest:
    """Starlette would raise an error again after its handler, and the server would drop the connection."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        begun = scope["type"] != "http"

        async def noting(message: Message) -> None:
            nonlocal begun
            begun = True
            await send(message)

        try:
            await self._app(scope, receive, noting)
        except Exception as error:
            if begun:
                raise
            await (await _render(Request(scope), error))(scope, receive, send)


class _InternalOnly:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._secret = settings().secret().encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] == "http":
            headers = dict(scope["headers"])
            request_id.set(headers.get(REQUEST_ID_HEADER.encode(), b"").decode("latin-1") or None)
            if not hmac.compare_digest(headers.get(SECRET_HEADER.encode(), b""), self._secret):
                if SECRET_HEADER.encode() in headers:
                    log.warning("A caller has another RAILCAST_INTERNAL_SECRET.")
                answer = problem_response(Problem("This is an internal service. Call the gateway.", 401))
            elif change := headers.get(CHANGE_HEADER.encode()):
                receive = audited(Change.model_validate_json(change), scope, receive)
        await answer(scope, receive, send)


def service_app(name: str, public: Sequence[APIRouter], internal: Sequence[APIRouter] = ()) -> FastAPI:
    """The gateway routes what the OpenAPI document shows, so internal routes stay out of it."""
    app = FastAPI(title=name, docs_url=None, redoc_url=None, **APP_OPTIONS)
    render_errors(app)
    app.add_middleware(_InternalOnly)
    for router in public:
        app.include_router(router, prefix="/v1")
    for router in internal:
        app.include_router(router, prefix="/internal", include_in_schema=False)

    @app.get("/health", include_in_schema=False)
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    return app
