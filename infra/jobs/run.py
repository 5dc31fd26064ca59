"""One attempt at a job, as its handler sees it."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from pydantic import BaseModel
from sqlmodel import Session

from infra.database import reading, writing
from infra.errors import Outage, Problem
from infra.jobs import queue
from infra.jobs.presence import workers_by_lane
from infra.jobs.queue import A, JobKind
from infra.jobs.table import JobRow

Progress = Callable[[float, str], None]


class Superseded(Exception):
    """The job was cancelled, or its lease ran out and another worker has it."""


class Run:
    def __init__(self, job: JobRow) -> None:
        self.id = job.id
        self.fleet = job.fleet or ""
        self.classifier = job.classifier or ""
        self.notes = job.handed
        """None until the job has waited for its parts."""
        self._lane, self._claim = job.lane, job.claims
        self._reported = time.monotonic()

    def own_job(self, session: Session) -> JobRow | None:
        """While it is still this attempt's."""
        job = session.get(JobRow, self.id)
        return job if job and job.state == "running" and job.claims == self._claim else None

    @contextmanager
    def holding(self) -> Iterator[tuple[Session, JobRow]]:
        """A transaction that happens only while the job is still this attempt's."""
        with writing() as session:
            if (job := self.own_job(session)) is None:
                raise Superseded
            yield session, job

    def progress(self, share: float, step: str) -> None:
        """Call often: this is also where a cancelled job stops."""
        if time.monotonic() - self._reported >= 0.25:
            self._reported = time.monotonic()
            with suppress(Outage), self.holding() as (_, job):
                job.progress, job.step = round(max(job.progress, min(share, 0.99)), 3), step

    @contextmanager
    def finish(self, result: BaseModel | None = None, *, failure: Problem | None = None) -> Iterator[Session]:
        """The one commit in which the job's effects, its success and the jobs that follow become visible."""
        with self.holding() as (session, job):
            yield session
            job.progress, job.result = 1, result.model_dump(mode="json") if result else {}
            queue.end(session, job, "failed" if failure else "succeeded", failure)

    def has_company(self) -> bool:
        """Whether other workers could take parts of this job."""
        with reading() as session:
            return workers_by_lane(session)[self._lane] > 1

    @contextmanager
    def wait_for_parts(
        self, *, keeping: Sequence[str] = (), notes: BaseModel | None = None
    ) -> Iterator[Session]:
        """End this attempt by enqueuing parts.

        The handler runs again after them, and the files last so long.
        """
        with self.holding() as (session, job):
            queue.drop_parts(session, job)
            yield session
            job.files, job.lease_until, job.claims = [*job.files, *keeping], None, job.claims + 1
            job.handed = notes.model_dump(mode="json") if notes else {}
            queue.count_parts(session, job)

    def hand_over(self, result: BaseModel) -> None:
        """End a part."""
        with self.finish() as session:
            session.get_one(JobRow, self.id).handed = result.model_dump(mode="json")

    def gathered(self, result: type[A]) -> list[A]:
        """What the parts have handed over, in their order."""
        with reading() as session:
            return [result.model_validate(part.handed) for part in queue.parts_of(session, self.id)]


HANDLERS: dict[str, Callable[[Run, dict[str, Any]], None]] = {}
TICKS: list[Callable[[], None]] = []
WARM_UPS: list[Callable[[], None]] = []


def warms_up(prepare: Callable[[], None]) -> Callable[[], None]:
    """Register what the worker for short jobs does in the background when it starts."""
    WARM_UPS.append(prepare)
    return prepare


def every_tick(start_what_is_due: Callable[[], None]) -> Callable[[], None]:
    """Register a quick check that every worker makes every few seconds."""
    TICKS.append(start_what_is_due)
    return start_what_is_due


def handles(kind: JobKind[A]) -> Callable[[Callable[[Run, A], None]], Callable[[Run, A], None]]:
    """Register the function that does a kind of job. It must end with `run.finish`."""

    def register(handler: Callable[[Run, A], None]) -> Callable[[Run, A], None]:
        HANDLERS[kind.name] = lambda run, arguments: handler(run, kind.arguments.model_validate(arguments))
        return handler

    return register
