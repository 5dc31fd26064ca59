from typing import Any

from sqlalchemy import JSON, BigInteger
from sqlmodel import Field, Session, SQLModel, col, delete, select

from infra import store
from infra.api.chronicles import Chronicle
from infra.errors import Problem
from model_service.alerts.life import withdraw


class ChronicleRow(SQLModel, table=True):
    __tablename__ = "chronicle"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: int = Field(default=None, primary_key=True)
    fleet: str = Field(index=True)
    failure_type: str
    enabled: bool
    switched: bool = False
    """By a person, whose choice then outlasts a new mining."""
    rank: int = 0
    mined_until: int | None = Field(default=None, sa_type=BigInteger)
    definition: dict[str, Any] = Field(sa_type=JSON)
    """The failure type's, on which its figures rest."""
    described: dict[str, Any] = Field(sa_type=JSON)

    def public(self) -> Chronicle:
        return Chronicle(id=self.id, enabled=self.enabled, **self.described)


class ForecastsRow(SQLModel, table=True):
    """One failure type's forecasts."""

    __tablename__ = "forecasts"

    fleet: str = Field(primary_key=True)
    failure_type: str = Field(primary_key=True)
    message: str | None = None
    """Of the latest mining."""
    file: str | None = None
    seen: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)


def chronicles_of(session: Session, fleet: str, failure_type: str) -> list[ChronicleRow]:
    theirs = select(ChronicleRow).filter_by(fleet=fleet, failure_type=failure_type)
    return list(session.exec(theirs.order_by(col(ChronicleRow.rank), col(ChronicleRow.id))))


def chronicle_or_raise(session: Session, fleet: str, failure_type: str, chronicle: int) -> ChronicleRow:
    row = session.get(ChronicleRow, chronicle)
    if row is None or (row.fleet, row.failure_type) != (fleet, failure_type):
        raise Problem(f"The failure type has no chronicle {chronicle}.", 404)
    return row


def forecasts_of(session: Session, fleet: str) -> list[ForecastsRow]:
    return list(session.exec(select(ForecastsRow).filter_by(fleet=fleet).order_by(ForecastsRow.failure_type)))


def forecasts_row(session: Session, fleet: str, failure_type: str) -> ForecastsRow:
    return session.get(ForecastsRow, (fleet, failure_type)) or session.merge(
        ForecastsRow(fleet=fleet, failure_type=failure_type)
    )


def delete_chronicles(session: Session, row: ForecastsRow) -> None:
    session.exec(delete(ChronicleRow).filter_by(fleet=row.fleet, failure_type=row.failure_type))
    withdraw(session, row.fleet, "chronicle", row.failure_type)
    store.discard(session, [row.file])
    session.delete(row)
