from datetime import datetime
from typing import Any

from sqlalchemy import JSON, Index, text
from sqlmodel import Field, SQLModel

from infra.api.jobs import Job
from infra.database import now

_RUNNING = text("state = 'running'")


class JobRow(SQLModel, table=True):
    __tablename__ = "job"
    __table_args__ = (
        Index(
            "one_running_job_per_line", "line", unique=True, sqlite_where=_RUNNING, postgresql_where=_RUNNING
        ),
        {"sqlite_autoincrement": True},
    )

    id: int = Field(default=None, primary_key=True)
    kind: str
    lane: str
    fleet: str | None = Field(default=None, index=True)
    classifier: str | None = None
    arguments: dict[str, Any] = Field(sa_type=JSON)
    files: list[str] = Field(sa_type=JSON)
    """Input in the file store, which is deleted when the job ends."""
    line: str | None = None
    """Jobs of one line run one at a time, oldest first."""
    behind: str | None = None
    """Another line, whose older jobs must have ended before this one starts."""
    parent: int | None = Field(default=None, index=True)
    """The job that this is a part of, which needs no worker or lease until its parts are done."""
    handed: dict[str, Any] | None = Field(default=None, sa_type=JSON)
    """What the whole needs after its parts: its own notes, or a part's result. It may name files."""
    state: str = Field(default="queued", index=True)
    claims: int = 0
    """How often a worker took the job. Only the latest claim may commit."""
    lost: int = 0
    not_before: datetime = Field(default_factory=now)
    lease_until: datetime | None = None
    progress: float = 0
    step: str | None = None
    result: dict[str, Any] | None = Field(default=None, sa_type=JSON)
    error: dict[str, Any] | None = Field(default=None, sa_type=JSON)
    request_id: str | None = None
    created: datetime = Field(default_factory=now)
    ended: datetime | None = None

    def public(self) -> Job:
        return Job.model_validate(self, from_attributes=True)
