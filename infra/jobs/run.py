"""One attempt at a job, as its handler sees it."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pydantic import BaseModel
from sqlmodel import Session

from infra.database import writing
from infra.errors import Problem
from infra.jobs import queue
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
        self._claim = job.claims
        self._reported = time.monotonic()

    @contextmanager
    def holding(self) -> Iterator[tuple[Session, JobRow]]:
        """A transaction that happens only while the job is still this attempt's."""
        with writing() as session:
            job = queue.locked(session, self.id)
            if job is None or job.state != "running" or job.claims != self._claim:
                raise Superseded
            yield session, job

    def progress(self, share: float, step: str) -> None:
        """Call often: this is also where a cancelled job stops."""
        if time.monotonic() - self._reported >= 0.25:
            self._reported = time.monotonic()
            with self.holding() as (_, job):
                job.progress, job.step = round(max(job.progress, min(share, 0.99)), 3), step

    @contextmanager
    def finish(self, result: BaseModel | None = None, *, failure: Problem | None = None) -> Iterator[Session]:
        """The one commit in which the job's effects, its success and the jobs that follow become visible."""
        with self.holding() as (session, job):
            yield session
            job.progress, job.result = 1, result.model_dump(mode="json") if result else {}
            queue.end(session, job, "failed" if failure else "succeeded", failure)

    @contextmanager
    def wait_for_parts(self, *, keeping: Sequence[str]) -> Iterator[Session]:
        """End this attempt by enqueuing parts. The handler runs again after them, and the files last so
        long.
        """
        with self.holding() as (session, job):
            yield session
            job.files, job.lease_until, job.claims = [*job.files, *keeping], None, job.claims + 1
            queue.count_parts(session, job)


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
