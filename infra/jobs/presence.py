"""Which workers are alive: for readiness, and to know whether a job is worth spreading."""

import uuid
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlmodel import Field, Session, SQLModel, col, delete, select

from infra.database import now
from infra.settings import settings

_THIS_PROCESS = uuid.uuid4().hex


class WorkerRow(SQLModel, table=True):
    __tablename__ = "worker"

    id: str = Field(primary_key=True)
    lane: str = Field(primary_key=True)
    until: datetime


def report(session: Session, lanes: Sequence[str]) -> None:
    """With no lanes, this worker is leaving."""
    session.exec(
        delete(WorkerRow).where((col(WorkerRow.id) == _THIS_PROCESS) | (col(WorkerRow.until) < now()))
    )
    until = now() + timedelta(seconds=settings().job_lease_seconds)
    session.add_all(WorkerRow(id=_THIS_PROCESS, lane=lane, until=until) for lane in lanes)


def workers_by_lane(session: Session) -> Counter[str]:
    return Counter(session.exec(select(WorkerRow.lane).where(WorkerRow.until > now())))


def forget_all(session: Session) -> None:
    session.exec(delete(WorkerRow))
