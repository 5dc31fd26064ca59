"""The gateway's own routes, behind the same gate as the services'."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI

from gateway import jobs, keys
from gateway.gate import Gate
from gateway.pages import add_pages
from gateway.proxy import Services
from infra.errors import Problem
from infra.settings import SERVICES, settings
from infra.web.app import APP_OPTIONS, render_errors

_ABOUT = """Predictive maintenance for railways. Make a fleet, upload its logs, reports and workshop orders,
define a failure type, train a model, and read each train's risk per day.

Send `Authorization: Bearer KEY`; each operation's `x-role` is the role that it needs. Long work answers 202
with
a job: follow it with `GET /v1/jobs/{job}?wait=30`. With `Accept: text/csv` a list comes whole, as CSV."""


@asynccontextmanager
async def _lifespan(_: FastAPI) -> AsyncIterator[None]:
    if key := settings().api_key:
        keys.install_first_key(key.get_secret_value())
    app.services = Services()
    yield
    await app.services.close()


own = FastAPI(title="Railcast", description=_ABOUT, openapi_url=None, lifespan=_lifespan, **APP_OPTIONS)
render_errors(own)
own.include_router(jobs.router, prefix="/v1")
own.include_router(keys.router, prefix="/v1")
add_pages(own)
app = Gate(own)


@own.get("/health", tags=["Health"], openapi_extra={"security": []})
async def health() -> dict[str, str]:
    """Needs no key. Answers 200 once every service does, and otherwise names those that do not."""
    answers = await asyncio.gather(*(app.services.get(name, "/health", seconds=2) for name in SERVICES))
    if silent := [name for name, answer in zip(SERVICES, answers, strict=True) if answer is None]:
        raise Problem(f"Not ready; no answer from: {', '.join(silent)}.", 503)
    await app.catalogue()
    return {"status": "ok"}


@own.get("/openapi.json", include_in_schema=False)
async def openapi() -> dict[str, Any]:
    return (await app.catalogue()).document
