from typing import Any

from sqlalchemy import JSON, BigInteger, UniqueConstraint
from sqlmodel import Field, Session, SQLModel, col, delete, select

from infra import store
from infra.api.monitors import Monitor, MonitorDefinition
from infra.errors import Problem, quoted
from model_service.alerts.life import withdraw


class MonitorRow(SQLModel, table=True):
    __tablename__ = "monitor"
    __table_args__ = (UniqueConstraint("fleet", "name"), {"sqlite_autoincrement": True})

    id: int = Field(default=None, primary_key=True)
    fleet: str
    name: str
    settings: dict[str, Any] = Field(sa_type=JSON)
    revision: int = 0
    """It rises with every new definition, so that a run of the former one is dropped."""
    resets: dict[str, list[int]] = Field(default_factory=dict, sa_type=JSON)
    seen: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
    """The state of the records that its outliers rest on."""

    @property
    def definition(self) -> MonitorDefinition:
        return MonitorDefinition.model_validate(self.settings)

    def public(self, job: int | None = None) -> Monitor:
        return Monitor(name=self.name, job=job, **self.settings)


class StreamRow(SQLModel, table=True):
    __tablename__ = "monitor_stream"

    monitor: int = Field(primary_key=True, foreign_key="monitor.id", ondelete="CASCADE")
    train: str = Field(primary_key=True)
    since: int = Field(primary_key=True, sa_type=BigInteger)
    course: dict[str, Any] = Field(sa_type=JSON)
    file: str | None
    outliers: int
    alerting: bool


def monitors_of(session: Session, fleet: str) -> list[MonitorRow]:
    return list(session.exec(select(MonitorRow).where(MonitorRow.fleet == fleet).order_by(MonitorRow.name)))


def find_monitor(session: Session, fleet: str, name: str) -> MonitorRow | None:
    return session.exec(select(MonitorRow).where(MonitorRow.fleet == fleet, MonitorRow.name == name)).first()


def monitor_or_raise(session: Session, fleet: str, name: str) -> MonitorRow:
    if (row := find_monitor(session, fleet, name)) is None:
        raise Problem(
            f"The fleet has no monitor {quoted(name)}. GET /v1/fleets/{fleet}/monitors lists them.", 404
        )
    return row


def forget_streams(session: Session, monitor: MonitorRow) -> None:
    store.discard(session, session.exec(select(StreamRow.file).where(StreamRow.monitor == monitor.id)).all())
    session.exec(delete(StreamRow).where(col(StreamRow.monitor) == monitor.id))
    monitor.seen = {}


def delete_monitor(session: Session, monitor: MonitorRow) -> None:
    forget_streams(session, monitor)
    withdraw(session, monitor.fleet, "monitor", monitor.name)
    session.delete(monitor)
