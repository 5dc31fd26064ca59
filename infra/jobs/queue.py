"""A job's way through the jobs table: queued, claimed, and ended or queued again."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Generic, Literal, TypeVar, get_args

from pydantic import BaseModel
from sqlalchemy import ColumnElement, and_, event, exists, or_
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, select

from infra import store
from infra.api.jobs import UNFINISHED, JobState
from infra.database import now, reading, writing
from infra.errors import Problem
from infra.jobs.table import JobRow
from infra.logs import request_id
from infra.settings import settings

Lane = Literal["short", "long"]
LANES: tuple[Lane, ...] = get_args(Lane)
OWN_SHARE = 0.1
"""Of the progress of a job that has parts, what comes before them."""
A = TypeVar("A", bound=BaseModel)


class NoArguments(BaseModel):
    pass


@dataclass(frozen=True)
class JobKind(Generic[A]):
    name: str
    arguments: type[A]
    lane: Lane = "short"
    line: str | None = None
    """Jobs with the same line and fleet (or classifier) run one at a time, oldest first."""
    behind: str | None = None
    """The line of the same fleet whose older jobs go first."""


def enqueue(
    session: Session,
    kind: JobKind[A],
    arguments: A,
    *,
    fleet: str | None = None,
    classifier: str | None = None,
    files: Sequence[str] = (),
    parent: int | None = None,
) -> JobRow:
    """Add a job to the transaction. A worker is woken once that commits."""
    from infra.jobs.broker import wake  # Celery is slow to import, and much that imports this never sends.

    job = JobRow(
        kind=kind.name,
        lane=kind.lane,
        fleet=fleet,
        classifier=classifier,
        arguments=arguments.model_dump(mode="json", exclude_unset=True),
        files=list(files),
        parent=parent,
        line=kind.line and f"{kind.line}/{fleet or classifier}",
        behind=kind.behind and f"{kind.behind}/{fleet or classifier}",
        request_id=request_id.get(),
    )
    session.add(job)
    session.flush()
    event.listen(session, "after_commit", lambda _: wake(kind.lane), once=True)
    return job


def announce(session: Session, kind: JobKind[NoArguments], fleet: str) -> None:
    """Have a service catch up with a fleet, unless a job that will do so has yet to start."""
    waiting = select(JobRow.id).where(
        JobRow.state == "queued", JobRow.kind == kind.name, JobRow.fleet == fleet
    )
    if session.exec(waiting).first() is None:
        enqueue(session, kind, NoArguments(), fleet=fleet)


def end(session: Session, job: JobRow, state: JobState, error: Problem | None = None) -> None:
    """A job's parts end with it, and a part that does not succeed ends the whole."""
    if job.state not in UNFINISHED:
        return
    job.state, job.ended, job.step, job.lease_until = state, now(), None, None
    job.error = error.document().model_dump() if error else None
    store.discard(session, job.files, grace=timedelta(0))
    job.files = []
    if job.parent is None:
        job.handed = None
        drop_parts(session, job)
    elif state == "succeeded":
        count_parts(session, session.get_one(JobRow, job.parent))
    else:
        end(session, session.get_one(JobRow, job.parent), state, error)


def parts_of(session: Session, whole: int) -> Sequence[JobRow]:
    return session.exec(select(JobRow).where(JobRow.parent == whole).order_by(col(JobRow.id))).all()


def drop_parts(session: Session, whole: JobRow) -> None:
    for part in parts_of(session, whole.id):
        store.discard(session, part.files, grace=timedelta(0))
        session.delete(part)


def count_parts(session: Session, whole: JobRow) -> None:
    states = session.exec(select(JobRow.state).where(JobRow.parent == whole.id)).all()
    done = states.count("succeeded")
    whole.progress = max(
        whole.progress, round(OWN_SHARE + (0.99 - OWN_SHARE) * done / max(len(states), 1), 3)
    )
    whole.step = f"{done} of {len(states)} parts done"
    if done == len(states):
        whole.state = "queued"


def cancel(session: Session, job: int) -> None:
    if row := session.get(JobRow, job):
        end(session, row, "cancelled")


def state_of(session: Session, job: int) -> str | None:
    return session.exec(select(JobRow.state).where(JobRow.id == job)).first()


def cancel_all(session: Session, *, fleet: str | None = None, classifier: str | None = None) -> None:
    theirs = select(JobRow).filter_by(fleet=fleet, classifier=classifier, parent=None)
    for job in session.exec(theirs.where(col(JobRow.state).in_(UNFINISHED))).all():
        end(session, job, "cancelled")


def _ready() -> ColumnElement[bool]:
    other = aliased(JobRow)
    ahead = exists().where(
        col(other.state).in_(UNFINISHED),
        or_(
            and_(
                col(other.line) == JobRow.line, or_(col(other.id) < JobRow.id, col(other.state) == "running")
            ),
            and_(col(other.line) == JobRow.behind, col(other.id) < JobRow.id),
        ),
    )
    return and_(col(JobRow.state) == "queued", col(JobRow.not_before) <= now(), ~ahead)


def lanes_with_work() -> Sequence[str]:
    with reading() as session:
        return session.exec(select(JobRow.lane).where(_ready()).distinct()).all()


def claim(lane: str) -> JobRow | None:
    oldest = select(JobRow).where(_ready(), JobRow.lane == lane).limit(1)
    # A training need not wait for all the cells of a study.
    oldest = oldest.order_by(col(JobRow.parent).is_not(None), col(JobRow.id))
    with writing() as session:
        job = session.exec(oldest).first()
        if job:
            job.state, job.claims, job.step = "running", job.claims + 1, None
            extend_lease(job)
        return job


def extend_lease(job: JobRow) -> None:
    job.lease_until = now() + timedelta(seconds=settings().job_lease_seconds)


def queue_again(job: JobRow, *, after: timedelta = timedelta(0)) -> None:
    job.state, job.not_before = "queued", now() + after
    job.progress, job.step, job.lease_until = 0, None, None


def recover_lost(session: Session, *, all_running: bool = False) -> None:
    """Queue again the jobs whose worker has stopped renewing its lease."""
    leased = select(JobRow).where(JobRow.state == "running", col(JobRow.lease_until).is_not(None))
    expired = leased if all_running else leased.where(col(JobRow.lease_until) < now())
    # One at a time, since a part that is given up takes the other parts with it.
    while job := session.exec(expired).first():
        job.lost += 1
        if job.lost < settings().job_attempts:
            queue_again(job)
        else:
            cause = f"The worker died {job.lost} times on this job. Check that the machine has enough memory."
            end(session, job, "failed", Problem(cause, 500))
