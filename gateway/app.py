"""The gateway's own routes, behind the same gate as the services'."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI

from gateway import audit, health, jobs, keys, metrics
from gateway.gate import Gate
from gateway.pages import add_pages
from gateway.proxy import Services
from infra.settings import settings
from infra.web.app import APP_OPTIONS, render_errors

_ABOUT = """Predictive maintenance for railways. Make a fleet, upload its logs, reports and workshop orders,
define a failure type, train a model, and read each train's risk per day.

Send `Authorization: Bearer KEY`; each operation's `x-role` is the role that it needs. Long work answers
202 with a job: follow it with `GET /v1/jobs/{job}?wait=30`.

With `Accept: text/csv` a list comes whole, as UTF-8 CSV behind a byte order mark. There a list within a cell
is joined by `; `, a reason is its text, and text that a spreadsheet would take for a formula begins with `'`.
The lists that can be very long also come whole with `Accept: application/vnd.apache.parquet`.

An error is a problem document. After 429 (too many requests) and 503 (a part is down), try again when
`Retry-After` says. `POST` an upload again if its answer was lost: its records are stored once."""


@asynccontextmanager
async def _lifespan(_: FastAPI) -> AsyncIterator[dict[str, object]]:
    if key := settings().api_key:
        keys.install_first_key(key.get_secret_value())
    app.services = Services()
    yield {"health": health.Health(app.services, app.catalogue)}
    await app.services.close()


own = FastAPI(title="Railcast", description=_ABOUT, openapi_url=None, lifespan=_lifespan, **APP_OPTIONS)
render_errors(own)
for _routes in (jobs, keys, audit):
    own.include_router(_routes.router, prefix="/v1")
own.include_router(health.router)
own.include_router(metrics.router)
add_pages(own)


@own.get("/openapi.json", include_in_schema=False)
async def openapi() -> dict[str, Any]:
    from gateway.payloads import with_payloads  # Only this needs every service's types.

    return with_payloads((await app.catalogue()).document)


app = Gate(own)
