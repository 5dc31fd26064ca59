"""Which of the installation's parts are up."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from fastapi import APIRouter, Request

from gateway.proxy import Services
from infra.database import reading
from infra.errors import Outage, Problem
from infra.jobs import broker
from infra.jobs.presence import workers_by_lane
from infra.jobs.queue import LANES
from infra.settings import SERVICES, Service, settings
from infra.upkeep.identity import check_store, installation

router = APIRouter(tags=["Operations"])
_FRESH_SECONDS, _ANSWER_SECONDS = 0.1, 3


class Health:
    def __init__(self, services: Services, learn_routes: Callable[[], Awaitable[object]]) -> None:
        self._services, self.learn_routes, self._lock = services, learn_routes, asyncio.Lock()
        self._parts: dict[str, bool] = {}
        self._looked = -float("inf")
        with reading() as session:
            # Kept, so that the store can be checked while the database is down.
            self._installation = installation(session)

    async def parts(self) -> dict[str, bool]:
        """Anyone may ask, so callers share one look."""
        async with self._lock:
            if time.monotonic() - self._looked > _FRESH_SECONDS:
                found = await asyncio.gather(
                    *(self._service(name) for name in SERVICES),
                    _probe("database", self._database),
                    _probe("file store", self._store),
                    _probe("broker", lambda: {"broker": settings().broker_url is None or broker.answers()}),
                )
                self._parts = {name: up for some in found for name, up in some.items()}
                self._looked = time.monotonic()
        return self._parts

    async def _service(self, name: Service) -> dict[str, bool]:
        return {f"{name} service": bool(await self._services.get(name, "/health", seconds=2))}

    def _database(self) -> dict[str, bool]:
        with reading() as session:
            workers = workers_by_lane(session)
        return {f"worker for {lane} jobs": workers[lane] > 0 for lane in LANES}

    def _store(self) -> dict[str, bool]:
        check_store(self._installation)
        return {}


async def _probe(name: str, look: Callable[[], dict[str, bool]]) -> dict[str, bool]:
    try:
        return {name: True} | await asyncio.wait_for(asyncio.to_thread(look), _ANSWER_SECONDS)
    except (Problem, OSError):
        return {name: False}


@router.get("/health", openapi_extra={"security": []})
async def health(request: Request) -> dict[str, str]:
    """Needs no key. Answers 200 once every part is up, and otherwise names those that are down."""
    if down := [name for name, up in (await request.state.health.parts()).items() if not up]:
        raise Outage(f"Not ready. Down: {', '.join(down)}.")
    # Here, and not in the first caller's request.
    await request.state.health.learn_routes()
    return {"status": "ok"}


@router.get("/health/live", openapi_extra={"security": []})
async def live() -> dict[str, str]:
    """Needs no key. For a load balancer: this copy of the gateway answers, whatever else is down."""
    return {"status": "ok"}
