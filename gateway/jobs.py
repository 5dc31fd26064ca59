"""Following and cancelling the jobs of every service."""

import asyncio
import time
from typing import Annotated

from fastapi import APIRouter, Query, Response
from sqlmodel import Session, col, or_, select
from starlette.concurrency import run_in_threadpool

from infra.api.base import Id, Name
from infra.api.jobs import UNFINISHED, Job, JobState
from infra.database import reading, writing
from infra.errors import Problem
from infra.jobs import queue
from infra.jobs.table import JobRow
from infra.messages.jobs import FOLLOW_UPS
from infra.web.app import stopping
from infra.web.caller import Caller, CallerOfRequest
from infra.web.lists import Paged, page_of

router = APIRouter(tags=["Jobs"])


def _job_or_raise(session: Session, job: int, caller: Caller) -> JobRow:
    row = session.get(JobRow, job)
    if row is None or row.parent or not caller.reaches(fleet=row.fleet, classifier=row.classifier):
        raise Problem(f"There is no job {job}. GET /v1/jobs lists them.", 404)
    return row


@router.get("/jobs", **page_of(Job))
def list_jobs(
    caller: CallerOfRequest,
    page: Paged,
    fleet: Name | None = None,
    classifier: Name | None = None,
    state: Annotated[list[JobState] | None, Query(description="Repeat it for several states.")] = None,
) -> Response:
    """Newest first. Once a fleet has none queued or running, all that follows from its data is up to date."""
    query = select(JobRow).where(col(JobRow.parent).is_(None)).order_by(col(JobRow.id).desc())
    if caller.fleets is not None:
        reached = col(JobRow.fleet).in_(caller.fleets), col(JobRow.classifier).in_(caller.classifiers or [])
        query = query.where(or_(*reached))
    if fleet:
        query = query.where(JobRow.fleet == fleet)
    if classifier:
        query = query.where(JobRow.classifier == classifier)
    if state:
        query = query.where(col(JobRow.state).in_(state))
    return page.of_query(query, JobRow.public, Job)


@router.get("/jobs/{job}")
async def get_job(
    job: Id,
    caller: CallerOfRequest,
    wait: Annotated[float, Query(ge=0, le=300, description="Seconds to wait for the job's end.")] = 0,
) -> Job:
    def look() -> Job:
        with reading() as session:
            return _job_or_raise(session, job, caller).public()

    began = time.monotonic()
    while (found := await run_in_threadpool(look)).state in UNFINISHED:
        waited = time.monotonic() - began
        if waited >= wait or stopping.is_set():
            break
        await asyncio.sleep(min(0.01 + waited / 20, 0.2, wait - waited))
    return found


@router.delete("/jobs/{job}")
def cancel_job(job: Id, caller: CallerOfRequest) -> Job:
    """A cancelled job leaves nothing behind. One that has ended stays as it is."""
    with writing() as session:
        row = _job_or_raise(session, job, caller)
        if row.state in UNFINISHED:
            if row.kind in FOLLOW_UPS:
                raise Problem(
                    "This job completes a change that is already made, so it cannot be cancelled.", 409
                )
            queue.end(session, row, "cancelled")
        return row.public()
