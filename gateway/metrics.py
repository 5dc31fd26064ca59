"""Prometheus metrics: this copy's requests, and the whole installation's parts and jobs."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from itertools import product

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Histogram, disable_created_metrics, generate_latest
from prometheus_client.core import GaugeMetricFamily
from sqlmodel import col, func, select
from starlette.concurrency import run_in_threadpool

from infra.api.jobs import UNFINISHED
from infra.database import now, reading
from infra.errors import Outage
from infra.jobs.presence import workers_by_lane
from infra.jobs.queue import LANES
from infra.jobs.table import JobRow
from infra.web.app import ALL_FLEETS

router = APIRouter(tags=["Operations"])
disable_created_metrics()  # type: ignore[no-untyped-call]
_SECONDS = Histogram(
    "railcast_request_seconds",
    "Until the answer began.",
    ["operation", "status"],
    buckets=(0.005, 0.025, 0.1, 0.5, 2.5, 10, 60),
)
_series = cache(_SECONDS.labels)


def answered(operation: str, status: int, seconds: float) -> None:
    _series(operation, status).observe(seconds)


def _gauge(
    name: str, meaning: str, labels: list[str], values: dict[tuple[str, ...], float]
) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"railcast_{name}", meaning, labels=labels)
    for label_values, value in values.items():
        family.add_metric(label_values, value)
    return family


@dataclass(frozen=True)
class _Installation:
    parts: dict[str, bool]

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield _gauge("up", "1 if the part is up.", ["part"], {(name,): up for name, up in self.parts.items()})
        with suppress(Outage):
            yield from _jobs()


def _jobs() -> list[GaugeMetricFamily]:
    lane, state, kind = col(JobRow.lane), col(JobRow.state), col(JobRow.kind)
    unfinished = select(lane, state, func.count(), func.min(JobRow.created)).where(state.in_(UNFINISHED))
    lately = select(kind, state, func.count()).where(col(JobRow.ended) > now() - timedelta(hours=1))
    with reading() as session:
        waiting = session.exec(unfinished.group_by(lane, state)).all()
        ended, workers = session.exec(lately.group_by(kind, state)).all(), workers_by_lane(session)
    none: dict[tuple[str, ...], float] = dict.fromkeys(product(LANES, UNFINISHED), 0)
    ages = {row[:2]: (now() - row[3]).total_seconds() for row in waiting}
    return [
        _gauge("workers", "Workers that are alive.", ["lane"], {(one,): workers[one] for one in LANES}),
        _gauge(
            "jobs",
            "Jobs that have not ended.",
            ["lane", "state"],
            none | {row[:2]: row[2] for row in waiting},
        ),
        _gauge("oldest_job_seconds", "The age of the oldest of those.", ["lane", "state"], none | ages),
        _gauge(
            "jobs_last_hour", "Jobs that ended in it.", ["kind", "state"], {row[:2]: row[2] for row in ended}
        ),
    ]


@router.get("/metrics", openapi_extra=ALL_FLEETS, response_class=PlainTextResponse)
async def metrics(request: Request) -> PlainTextResponse:
    """In Prometheus's text format."""
    whole = await run_in_threadpool(generate_latest, _Installation(await request.state.health.parts()))
    return PlainTextResponse(generate_latest() + whole, media_type=CONTENT_TYPE_PLAIN_0_0_4)
